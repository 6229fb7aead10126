"""The driver as a library, and the rules against the kernels on random programs."""

import os
import random

import numpy as np
import pytest
from xdsl.dialects.builtin import ModuleOp, f32, i1, i32
from xdsl.ir import Block, Region
from xdsl.pattern_rewriter import GreedyRewritePatternApplier, PatternRewriteWalker, RewritePattern

from tfdialect.dialects import tf
from tfdialect.ir import arrays, functions, types
from tfdialect.ir.traversal import walk
from tfdialect.passes.generic.canonicalize import Canonicalize
from tfdialect.passes.manager import run_passes
from tfdialect.rewrite.canonical import all_patterns
from tfdialect.runtime import kernels
from tfdialect.text.parser import parse_module

T = "tensor<2xf32>"
SEEDS = int(os.environ.get("TFDIALECT_SEEDS", "150"))


def function_of(*lines, returned, type_=T):
    return parse_module(
        f"func.func @f(%x: {T}) -> {type_} {{\n" + "\n".join(lines) + f"\nreturn {returned} : {type_}\n}}"
    )


def kinds(module):
    return [op.kind for op in walk(module) if isinstance(op, tf.TFOp)]


def test_a_callers_pattern_works_with_ours():
    class Negate(RewritePattern):
        def match_and_rewrite(self, op, rewriter):
            if op.name == "tf.MyNegate":
                rewriter.replace(op, tf.create("Neg", op.operands, op.result_types))

    module = function_of(
        f'%0 = "tf.Neg"(%x) : ({T}) -> {T}', f'%1 = "tf.MyNegate"(%0) : ({T}) -> {T}', returned="%1"
    )
    run_passes(module, [Canonicalize(patterns=(Negate(),))])
    assert kinds(module) == []


def test_our_rules_work_in_the_stock_walker():
    module = function_of(f'%0 = "tf.Add"(%x, %x) : ({T}, {T}) -> {T}', returned="%0")
    PatternRewriteWalker(GreedyRewritePatternApplier(all_patterns())).rewrite_module(module)
    assert kinds(module) == ["AddV2"]


@pytest.mark.parametrize(
    "options", [{}, {"top_down": False}, {"max_num_rewrites": 100, "max_iterations": -1}]
)
def test_operands_of_a_wide_op_are_replaced_in_order(options):
    count = 300
    lines = [f'%c{i} = "tf.Const"() {{value = dense<{i}.0> : {T}}} : () -> {T}' for i in range(count)]
    lines += [f'%n{i} = "tf.Add"(%c{i}, %c1) : ({T}, {T}) -> {T}' for i in range(count)]
    parts = ", ".join(f"%n{i}" for i in range(count))
    packed = f"tensor<{count}x2xf32>"
    lines += [f'%p = "tf.Pack"({parts}) : ({", ".join([T] * count)}) -> {packed}']
    module = function_of(*lines, returned="%p", type_=packed)
    run_passes(module, [Canonicalize(test_convergence=True, **options)])
    (constant, _) = module.body.block.first_op.body.ops
    assert arrays.to_array(constant.value)[:, 0].tolist() == list(range(1, count + 1))


def test_a_chain_of_folds_cannot_keep_doubling():
    any_size = "tensor<?xi32>"
    lines = [
        '%axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>',
        f'%v0 = "tf.Const"() {{value = dense<[1, 2]> : tensor<2xi32>}} : () -> {any_size}',
    ]
    signature = f"({any_size}, {any_size}, tensor<i32>) -> {any_size}"
    lines += [f'%v{i + 1} = "tf.ConcatV2"(%v{i}, %v{i}, %axis) : {signature}' for i in range(40)]
    module = function_of(*lines, returned="%v40", type_=any_size)
    run_passes(module, [Canonicalize()])
    sizes = [arrays.to_array(op.value).nbytes for op in walk(module) if isinstance(op, tf.ConstOp)]
    assert 8 << 10 < sum(sizes) < 256 << 10


UNARY = ["Neg", "Neg", "Abs", "Relu", "Relu6", "Square", "Sign", "Floor", "Identity", "ZerosLike"]
BINARY = ["Add", "AddV2", "Sub", "Mul", "Maximum", "Minimum", "MulNoNan", "DivNoNan", "RealDiv"]
SHAPES = [(), (), (1,), (3,), (2, 1), (2, 1), (2, 3), (1, 3)]


def random_program(rng):
    """A module and its inputs. Each op is run as it is made, and its type then tells part of its shape."""
    inputs = [
        np.float32(rng.choices([-3, 0, 0.5, 2, 7], k=int(np.prod(dims)))).reshape(dims) for dims in SHAPES
    ]

    def type_of(array):
        dims = [None if rng.random() < 0.15 else size for size in array.shape]
        element = {"f": f32, "b": i1, "i": i32}[array.dtype.kind]
        return types.tensor_type(None if rng.random() < 0.05 else dims, element)

    block = Block(arg_types=map(type_of, inputs))
    known = dict(zip(block.args, inputs, strict=True))

    def constant(value, element=i32):
        block.add_op(op := tf.ConstOp(arrays.from_array(value, element)))
        known[op.results[0]] = arrays.to_array(op.value)
        return op.results[0]

    def emit(kind, *operands, element=f32):
        trial = tf.create(kind, operands, [types.unranked_type(element)])
        trial.drop_all_references()
        (array,) = kernels.evaluate(trial, [known[value] for value in operands])
        ranked = kind not in (*BINARY, "Less", "Equal") or None not in [
            types.shape_of(x.type) for x in operands
        ]
        block.add_op(op := tf.create(kind, operands, [type_of(array) if ranked else trial.results[0].type]))
        known[op.results[0]] = array
        return op.results[0]

    pool = list(block.args)

    def pick():
        if rng.random() < 0.3:
            return constant(np.full(rng.choice(SHAPES), rng.choice([0, 1, 1, 2, 6])), f32)
        return rng.choice(pool[-3:] if rng.random() < 0.6 else pool)

    def columns():
        kind, side = rng.choice(["Mul", "Sub", "AddV2"]), rng.choice([1, -1])
        parts = [
            emit(kind, *[rng.choice(block.args[4:6]), rng.choice(block.args[:2])][::side]) for _ in range(2)
        ]
        return emit("ConcatV2", *parts, block.args[4], constant(1))

    steps = [
        lambda x: emit(rng.choice(UNARY), x),
        lambda x: emit(rng.choice(UNARY), x),
        lambda x: emit(rng.choice(BINARY), x, pick()),
        lambda x: emit(rng.choice(BINARY), x, pick()),
        lambda x: emit("AddN", x, constant(np.zeros(known[x].shape), f32)),
        lambda x: emit(
            "Tile",
            x,
            constant(
                [
                    n if size == 1 else 1
                    for size, n in zip(known[x].shape, (2, 3)[2 - known[x].ndim :], strict=True)
                ]
            ),
        ),
        lambda x: emit("Reshape", emit("Pack", x), emit("Shape", x, element=i32)),
        lambda x: emit(
            "Cast", emit("LogicalNot", emit(rng.choice(["Less", "Equal"]), x, pick(), element=i1), element=i1)
        ),
        lambda _: columns(),
    ]
    for _ in range(25):
        pool.append(rng.choice(steps)(pick()))
    returned = rng.sample(pool[len(inputs) :], 8)
    block.add_op(functions.make_return(returned))
    signature = functions.function_type(block.arg_types, [value.type for value in returned])
    return (
        ModuleOp([functions.make_function("f", signature, Region(block))]),
        inputs,
        [known[v] for v in returned],
    )


def results_of(module, inputs):
    *ops, returned = (block := module.body.block.first_op.body.block).ops
    known = dict(zip(block.args, inputs, strict=True))
    for op in ops:
        operands = [known[value] for value in op.operands]
        computed = (
            [arrays.to_array(op.value)] if isinstance(op, tf.ConstOp) else kernels.evaluate(op, operands)
        )
        known.update(zip(op.results, computed, strict=True))
    return [known[value] for value in returned.operands]


def test_exact_rules_keep_values_and_shapes():
    for seed in range(SEEDS):
        module, inputs, expected = random_program(random.Random(seed))
        run_passes(module, [Canonicalize(exact=True, test_convergence=True)])
        for found, wanted in zip(results_of(module, inputs), expected, strict=True):
            # The sign of a zero is not kept, so nor is that of a quotient by zero.
            found, wanted = (np.where(np.isinf(each), np.inf, each) for each in (found, wanted))
            np.testing.assert_array_equal(found, wanted, err_msg=f"seed {seed}", strict=True)
