"""Random networks in NCHW give the same results after the layout passes and batch norm folding."""

import random

import numpy as np
import pytest
from xdsl.dialects.builtin import ModuleOp, f32
from xdsl.ir import Block, Region

import tfdialect
from tfdialect.dialects import tf
from tfdialect.ir import arrays, functions, types
from tfdialect.ir.traversal import walk
from tfdialect.ir.verifier import verify
from tfdialect.passes.fusion.batch_norms import FoldBatchNorms
from tfdialect.passes.layout.optimization import LayoutOptimization
from tfdialect.rewrite import values
from tfdialect.rewrite.builder import Builder

SHAPE = (3, 3, 3, 3)  # A mix-up of dimensions then shows only in the numbers.
WINDOW = {"strides": [1, 1, 1, 1], "padding": "SAME", "data_format": "NCHW"}


def network(seed):
    choose, numbers = random.Random(seed).choice, np.random.default_rng(seed)
    block = Block([end := functions.make_return([])], arg_types=[types.tensor_type(SHAPE, f32)])
    b, made = Builder(end), [block.args[0]]

    def constant(*shape, low=-1):
        return b.constant(arrays.from_array(numbers.uniform(low, 1, shape), f32))

    def norm(x):
        vectors = constant(3), constant(3), constant(3), constant(3, low=0.5)
        return b.add(
            tf.FusedBatchNormV3Op(x, *vectors, is_training=choose([False, True]), data_format="NCHW")
        ).y

    def joined_and_split(x):
        joined = b.ConcatV2([x, choose(made)], axis := choose([0, 1, 2, -1]))
        return choose(b.add(tf.SplitOp(b.constant(axis), joined, num_split=2)).results)

    def weighted(x):
        return choose(
            [
                b.Conv2D(x, constant(2, 1, 3, 3), **WINDOW),
                b.DepthwiseConv2dNative(x, constant(1, 2, 3, 1), **WINDOW),
            ]
        )

    def by_constant(x):
        return b.build(
            choose(["Mul", "AddV2", "Sub"]), x, constant(*choose([(), (3,), (3, 1, 1), (1, 3, 1, 1), (3, 1)]))
        )

    layers = [
        lambda x: norm(weighted(x)),
        lambda x: by_constant(by_constant(weighted(x))),
        lambda x: b.BiasAdd(x, constant(3), data_format="NCHW"),
        lambda x: b.build(choose(["MaxPool", "AvgPool"]), x, ksize=[1, 1, 2, 3], **WINDOW),
        lambda x: b.Slice(b.Pad(x, [[0, 0], [1, 0], [0, 2], [0, 0]]), [0, 0, 1, 0], [3, 3, 3, -1]),
        lambda x: b.Sub(x, b.Mean(x, choose([[1], [2, -1], [0, 3]]), keep_dims=choose([False, True]))),
        lambda x: b.Transpose(x, choose([[0, 2, 3, 1], [0, 3, 1, 2], [1, 0, 3, 2]])),
        lambda x: b.AddV2(x, choose(made)),
        b.Tanh, b.Softmax, norm, by_constant, joined_and_split,
    ]  # fmt: skip
    for _ in range(10):
        made.append(choose(layers)(choose(made[-2:])))
    end.operands = [made[-1], choose(made[1:])]
    assert values.static_shape(made[-1]) == SHAPE
    type_ = functions.function_type(block.arg_types, end.operand_types)
    return ModuleOp([functions.make_function("main", type_, Region(block), private=False)])


@pytest.mark.parametrize("seed", range(25))
def test_results_stay(seed):
    module, feeds = network(seed), {"arg0": np.random.default_rng(seed).normal(size=SHAPE).astype(np.float32)}
    expected = tfdialect.run(module, feeds)
    steps = [LayoutOptimization("NHWC"), FoldBatchNorms()]
    for step in steps if seed % 2 else reversed(steps):
        step.run(module)
        verify(module)
    assert "NCHW" not in {getattr(op, "data_format", None) for op in walk(module)}
    for name, result in tfdialect.run(module, feeds).items():
        np.testing.assert_allclose(result, expected[name], rtol=1e-3, atol=1e-4)
