"""Layout, fusion, decomposition, and lowering to StableHLO."""

from programs import (
    FLOAT,
    IMAGE,
    TO_FUNCTIONS,
    branches,
    cases,
    chain,
    fan,
    functions,
    loops,
    nested_branches,
    nested_calls,
    nested_loops,
    sine,
    wide_loop,
)

VECTOR = "tensor<2xf32>"


def convolution(p, x, data_format="NHWC"):
    window = f'strides = [1, 1, 1, 1], padding = "SAME", data_format = "{data_format}"'
    return p.op("Conv2D", x, p.constant(0.5, "tensor<1x1x2x2xf32>"), attributes=window)


def layer(p, x):
    return p.op("Relu", p.op("BiasAdd", convolution(p, x), p.constant(0.5, VECTOR)))


def normalized_layer(p, x, data_format="NHWC"):
    operands = [convolution(p, x, data_format), *[p.constant(0.5, VECTOR)] * 4]
    attributes = f'is_training = false, data_format = "{data_format}"'
    return p.op("Relu", p.ops("FusedBatchNormV3", operands, [IMAGE, *[VECTOR] * 5], attributes)[0])


def scaled_layer(p, x):
    return p.op("Mul", convolution(p, x), p.constant(0.5, VECTOR))


def residual_layer(p, x):
    return p.op("AddV2", x, layer(p, x))


def transposed(p, x):
    return p.op("Transpose", p.op("Tanh", x), p.constant([0, 3, 1, 2]))


def between_transposes(p, x, step, count):
    x = p.op("Transpose", x, order := p.constant([0, 3, 1, 2]))
    return p.op("Transpose", chain(p, x, step, count), order)


def softmax(p, x):
    return p.op("Softmax", x)


def dequantization(p, x):
    codes = p.op("Cast", x, to="tensor<1x2x2x2x!tf_type.quint8>")
    return p.op("Dequantize", codes, p.constant(0.0, FLOAT), p.constant(6.0, FLOAT), to=IMAGE)


def einsum(p, x):
    return p.op("Einsum", x, x, attributes='equation = "abij,abkj->abik"')


def batch_product(p, x):
    return p.op("BatchMatMulV2", x, x)


def broadcast(p, x):
    return p.op("Mul", x, p.op("BroadcastTo", p.constant(0.5, VECTOR), p.constant([1, 2, 2, 2]), to=IMAGE))


TO_NCHW = "{force-data-format=NCHW}"
CASES = [
    *cases(f"tf-layout-assignment{TO_NCHW}", layer, {chain: 30}),
    *cases("tf-move-transposes", transposed, {chain: 30, fan: 100}),
    *cases("tf-move-transposes", sine, {between_transposes: 100}),
    *cases("tf-move-transposes{direction=end}", transposed, {chain: 100}),
    *cases(f"tf-layout-optimization{TO_NCHW}", residual_layer, {chain: 20, fan: 20}),
    *cases("tf-fold-batch-norms", normalized_layer, {chain: 30}),
    *cases("tf-fused-kernel-matcher", layer, {chain: 50, fan: 50}),
    *cases("tf-optimize", scaled_layer, {chain: 50}),
    *cases("tf-decompose-ops{ops=Softmax}", softmax, {functions: 40}),
    *cases("test-tf-lower-tf", softmax, {fan: 50}),
    *cases("tf-lower-quantized", dequantization, {chain: 50}),
    *cases("tf-einsum", einsum, {chain: 50}),
    *cases("tf-batch-matmul-to-tf-einsum", batch_product, {fan: 150}),
    *cases("tf-unroll-batch-matmul", batch_product, {chain: 20}),
    *cases("tf-broadcast-fold", broadcast, {chain: 100}),
    *cases("tf-to-stablehlo", layer, {chain: 30}),
    *cases(
        "tf-to-stablehlo",
        sine,
        {fan: 100, nested_calls: 12, branches: 50, nested_branches: 10, wide_loop: 100},
    ),
    *cases("tf-to-stablehlo", sine, {loops: 20, nested_loops: 10}, after=TO_FUNCTIONS),
]
