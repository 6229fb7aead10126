"""Inferred shapes are those that the interpreter produces, on random programs with partly hidden inputs."""

import os
import random

import numpy as np
import pytest

import tfdialect
from tfdialect.dialects import tf
from tfdialect.ir import arrays, functions, types
from tfdialect.ir.symbols import SymbolTable
from tfdialect.runtime import kernels

SEEDS = int(os.environ.get("TFDIALECT_SEEDS", "40"))
ANY = "tensor<*xi32>"
LIBRARY = f"""
func.func private @same(%x: {ANY}) -> {ANY} {{
  return %x : {ANY}
}}
func.func private @doubled(%x: {ANY}) -> {ANY} {{
  %axis = "tf.Const"() {{value = dense<0> : tensor<i32>}} : () -> tensor<i32>
  %y = "tf.ConcatV2"(%x, %x, %axis) : ({ANY}, {ANY}, tensor<i32>) -> {ANY}
  return %y : {ANY}
}}
func.func private @short(%x: {ANY}) -> tensor<i1> {{
  %size = "tf.Size"(%x) : ({ANY}) -> tensor<i32>
  %limit = "tf.Const"() {{value = dense<9> : tensor<i32>}} : () -> tensor<i32>
  %less = "tf.Less"(%size, %limit) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  return %less : tensor<i1>
}}
"""
MASKS = "begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"
# Operands: t is any tensor, v a vector, s a scalar, a an axis, p a permutation, m a matrix of two columns.
OPS = """Shape:t Shape:t Shape:t Size:t Rank:t AddV2:tt Mul:vv Sub:vs Maximum:tt Reshape:tv Reshape:tv Fill:vs
ExpandDims:ta Squeeze:t Transpose:tp Tile:tv BroadcastTo:tv ConcatV2:tta ConcatV2:vva Pack:tt Pack:ss
Slice:tvv StridedSlice:tvvv StridedSlice:vvvv GatherV2:tva GatherV2:vsa GatherNd:tv Sum:tv Prod:va Max:ta
Pad:tm MatMul:tt BatchMatMulV2:tt Range:sss OneHot:tsss ReverseV2:tv Cumsum:ta Unpack:t Split:at SplitV:tva
Unique:v UnsortedSegmentSum:tvs SpaceToBatchND:tvm BatchToSpaceND:tvm BroadcastArgs:vv TopKV2:ts BiasAdd:tv"""


class Program:
    """Ops are drawn at random, and kept if their kernels accept the operands."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines, self.values, self.parameters, self.feeds = [], [], [], {}
        for index in range(4):
            value = self.array([self.random.randint(1, 4) for _ in range(self.random.randint(0, 3))], 0, 3)
            sizes = "".join(f"{self.random.choice([size, size, '?'])}x" for size in value.shape)
            type_ = ANY if self.random.random() < 0.1 else f"tensor<{sizes}i32>"
            self.parameters.append(f"%arg{index}: {type_}")
            self.values.append((f"%arg{index}", type_, value))
            self.feeds[f"arg{index}"] = value
        for _ in range(150):
            self.try_op(*self.random.choice(OPS.split()).split(":"))
        self.control_flow()

    def array(self, shape, low, high):
        items = [self.random.randint(low, high) for _ in range(int(np.prod(shape)))]
        return np.array(items, np.int32).reshape(shape)

    def operand(self, letter, rank):
        wanted = {"v": 1, "s": 0}.get(letter)
        fitting = [each for each in self.values if letter == "t" or each[2].ndim == wanted]
        if fitting and (letter == "t" or self.random.random() < 0.5):
            return self.random.choice(fitting)
        if letter == "p":
            value = np.array(self.random.sample(range(rank), rank), np.int32)
        else:
            length = self.random.choice([1, rank, rank])
            value = self.array({"v": [length], "m": [length, 2]}.get(letter, []), -(letter != "m"), 2)
        constant, name = arrays.from_array(value), f"%c{len(self.lines)}"
        self.lines.append(f'{name} = "tf.Const"() {{value = {constant}}} : () -> {constant.type}')
        return name, str(constant.type), value

    def try_op(self, kind, letters):
        operands = []
        for letter in letters:
            operands.append(self.operand(letter, operands[0][2].ndim if operands else 1))
        attributes = {"axis": self.random.randint(-1, 1)} if kind in ("Pack", "Unpack", "OneHot") else {}
        if kind == "StridedSlice":
            attributes = {name: self.random.choice([0, 0, 0, 1, 2]) for name in MASKS}
        if kind in ("Sum", "Prod", "Max"):
            attributes = {"keep_dims": self.random.random() < 0.5}
        count = 2 if kind in ("Unpack", "Split", "SplitV", "Unique", "TopKV2") else 1
        if any(value.size and abs(value).max() > 12 for _, _, value in operands):
            return
        probe = tf.create(kind, [], [arrays.from_array(np.int32(0)).type] * count, attributes)
        try:
            results = kernels.evaluate(probe, [value for _, _, value in operands])
        except kernels.KernelError:
            return
        if all(result.size < 200 and result.ndim < 6 for result in results):
            self.emit(
                kind, operands, ", ".join(f"{k} = {str(v).lower()}" for k, v in attributes.items()), results
            )

    def emit(self, kind, operands, attributes, results):
        name, (names, kinds, _) = f"%v{len(self.lines)}", zip(*operands, strict=True)
        signature = f"({', '.join(kinds)}) -> ({', '.join([ANY] * len(results))})"
        self.lines.append(
            f'{name}:{len(results)} = "tf.{kind}"({", ".join(names)}) {{{attributes}}} : {signature}'
        )
        self.values += [(f"{name}#{index}", ANY, result) for index, result in enumerate(results)]

    def control_flow(self):
        growable = [each for each in self.values if each[2].ndim and each[2].size]
        for kind, callees in self.random.sample(
            [
                ("While", "cond = @short, body = @doubled"),
                ("If", "then_branch = @same, else_branch = @doubled"),
            ]
            * 2,
            self.random.randint(0, 2) if growable else 0,
        ):
            operands = [self.values[0]] * (kind == "If") + [self.random.choice(growable)]
            self.emit(kind, operands, f"{callees}, is_stateless = true", [None])

    def text(self):
        names, kinds = (", ".join(each[column] for each in self.values) for column in (0, 1))
        body = "\n".join(self.lines)
        header = f"func.func @main({', '.join(self.parameters)}) -> ({kinds})"
        return f"{header} {{\n{body}\nreturn {names} : {kinds}\n}}{LIBRARY}"


@pytest.mark.parametrize("seed", range(SEEDS))
def test_inferred_shapes_are_those_of_a_run(seed):
    program = Program(seed)
    # As a graph, since TensorFlow takes a zero stride on a new axis and upstream's verifier does not.
    module = tfdialect.parse(f"module attributes {{tf.versions = {{}}}} {{\n{program.text()}}}")
    produced = list(tfdialect.run(module, program.feeds).values())
    tfdialect.run_passes(module, "tf-shape-inference")
    inferred = [types.shape_of(type_) for type_ in functions.output_types(SymbolTable(module).get("main"))]
    for (name, _, _), shape, value in zip(program.values, inferred, produced, strict=True):
        assert types.shapes_compatible(shape, value.shape), name
    assert sum(shape is not None for shape in inferred) > len(inferred) / 4
