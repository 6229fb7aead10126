"""The clean-up for inference, the converters' workarounds, and the pipelines of a rescue."""

from growth import pass_case
from programs import (
    BOOL,
    FLOAT,
    IMAGE,
    INT,
    TO_DATAFLOW,
    TO_FUNCTIONS,
    TO_GRAPHS,
    branches,
    cases,
    chain,
    fan,
    functions,
    loops,
    nested_branches,
    nested_calls,
    nested_loops,
    shifting_loop,
    sine,
    wide_loop,
)

from tfdialect.translate.graphdef.exporter import export_graph
from tfdialect.translate.graphdef.importer import import_graph

from .layers import dequantization, layer, normalized_layer, softmax

MATRIX, OPEN = "tensor<4x2xf32>", "tensor<?x2x2x2xf32>"


def reimported(module):
    return import_graph(export_graph(module))


def identity(p, x):
    return p.op("Identity", x, attributes='device = "/gpu:0", _class = ["loc:@x"]')


def check(p, x):
    p.ops("Assert", [p.flag, x], [])
    return p.op("CheckNumerics", x, attributes='message = ""')


def noise(p, x):
    return p.op("RandomUniform", p.op("Shape", x, to="tensor<4xi32>"), to=IMAGE)


def dead_noise(p, x):
    noise(p, x)
    return sine(p, x)


def dropout(p, x):
    keep = p.constant(1.0, FLOAT)
    return p.op("Mul", p.op("RealDiv", x, keep), p.op("Floor", p.op("AddV2", noise(p, x), keep)))


def half_weights(p, x):
    return p.op("Mul", x, p.op("Cast", p.constant(0.5, "tensor<2xf16>"), to="tensor<2xf32>"))


def retired_op(p, x):
    return p.op("BatchMatrixInverse", x)


def suppression(p, x):
    boxes = p.op("Reshape", x, p.constant([2, 4]), to="tensor<2x4xf32>")
    limit = p.constant(0.5, FLOAT)
    p.ops(
        "NonMaxSuppressionV4",
        [boxes, p.constant(0.5, "tensor<2xf32>"), p.constant(2), limit, limit],
        ["tensor<?xi32>", INT],
    )
    return x


def product(p, x):
    rows = p.op("Reshape", x, p.constant([4, 2]), to=MATRIX)
    p.op("MatMul", rows, rows, to="tensor<4x4xf32>", attributes="transpose_b = true")
    return x


def empty_rows(p, x):
    operands = [
        p.constant(0, "tensor<2x2xi64>"),
        p.constant(1.0, "tensor<2xf32>"),
        p.constant(2, "tensor<2xi64>"),
        p.constant(0.0, FLOAT),
    ]
    results = ["tensor<?x2xi64>", "tensor<?xf32>", "tensor<2xi1>", "tensor<2xi64>"]
    return p.op("SelectV2", p.ops("SparseFillEmptyRows", operands, results)[2], x, x, to=IMAGE)


def dilated_convolution(p, x):
    block, none = p.constant([2, 2]), p.constant(0, "tensor<2x2xi32>")
    blocks = p.op("SpaceToBatchND", x, block, none, to="tensor<4x1x1x2xf32>")
    weights, window = p.constant(1.0, "tensor<1x1x2x2xf32>"), 'strides = [1, 1, 1, 1], padding = "VALID"'
    convolved = p.op("Conv2D", blocks, weights, attributes=window, to="tensor<4x1x1x2xf32>")
    return p.op("BatchToSpaceND", convolved, block, none, to=IMAGE)


def resize_of_bytes(p, x):
    size = p.op("Cast", p.constant([2, 2]), to="tensor<?xi32>")
    return p.op("ResizeBilinear", p.op("Cast", x, to="tensor<1x2x2x2xui8>"), size, to=IMAGE)


def integer_quotient(p, x):
    whole = p.op("Cast", x, to="tensor<1x2x2x2xi32>")
    return p.op("Cast", p.op("FloorDiv", whole, p.constant(3)), to=IMAGE)


def constant_mask(p, x):
    p.op("Where", p.op("Shape", x, to="tensor<4xi32>"), to="tensor<?x1xi64>")
    return sine(p, x)


def tiling(p, x):
    return p.op("Tile", x, p.op("Abs", p.constant([1, 1, 1, 1])))


def doubles(p, x):
    return p.op("Cast", sine(p, p.op("Cast", x, to="tensor<1x2x2x2xf64>")), to=IMAGE)


def new_axis(p, x):
    bounds = [p.constant([0]), p.constant([0]), p.constant([1])]
    vague = p.op("Cast", x, to=OPEN)
    wider = p.op("StridedSlice", vague, *bounds, to="tensor<1x?x2x2x2xf32>", attributes="new_axis_mask = 1")
    return p.op("Reshape", wider, p.constant([1, 2, 2, 2]), to=IMAGE)


def sharded_lookup(p, x):
    shards, parts = p.constant([1, 0]), ["tensor<?xi32>"] * 2
    places, ids = (p.ops("DynamicPartition", [p.constant(each), shards], parts) for each in ([0, 1], [0, 0]))
    rows = [p.op("Gather", x, each, to=OPEN) for each in ids]
    p.op("DynamicStitch", *places, *rows, to=OPEN)
    return x


def used_outputs(count):
    names, types = ",".join(f"y{i}" for i in range(count)), ", ".join([FLOAT] * count)
    ops = "".join(f'%v{i + 1} = "tf.Sin"(%v{i}) : ({FLOAT}) -> {FLOAT} loc("y{i}")\n' for i in range(count))
    entry = f'attributes {{tf.entry_function = {{inputs = "x", outputs = "{names}"}}}}'
    results = ", ".join(f"%v{i + 1}" for i in range(count))
    return f"func.func @main(%v0: {FLOAT}) -> ({types}) {entry} {{\n{ops}return {results} : {types}\n}}"


def open_batch(shape):
    def of_open_batch(p, x, step, count):
        return shape(p, p.op("Cast", x, to=OPEN), step, count)

    of_open_batch.__name__ = shape.__name__
    return of_open_batch


def repeated_results(p, x, step, count):
    return p.op("AddN", *p.branch(lambda: [step(p, x)] * count, lambda: [x] * count, [IMAGE] * count))


def constant_branch(p, x):
    """Which way it goes is known only once the shape of what the one before gives is."""
    vague = p.op("Cast", x, to="tensor<*xf32>")
    flag, p.flag = p.flag, p.op("Equal", p.op("Rank", vague, to=INT), p.constant(4), to=BOOL)
    result, p.flag = p.branch(lambda: [sine(p, x)], lambda: [x])[0], flag
    return result


def trained_layer(p, x):
    return dropout(p, identity(p, normalized_layer(p, x, "NCHW")))


_FROM_FILE = {"after": TO_DATAFLOW, "then": reimported}
_FUNCTIONAL = {"after": TO_FUNCTIONS}
CASES = [
    *cases("tf-vary-constant-masks", constant_mask, {chain: 60}),
    *cases("tf-clamp-sizes", tiling, {chain: 100}),
    *cases("tf-restate-image-sizes", resize_of_bytes, {chain: 60}),
    *cases("tf-resize-floats", resize_of_bytes, {chain: 60}),
    *cases("tf-avoid-negative-integers", integer_quotient, {chain: 30}),
    *cases("tf-avoid-misread-ops{converter=tflite}", suppression, {chain: 60}),
    *cases("tf-narrow-doubles", doubles, {chain: 100}),
    *cases("tf-split-subscripts", new_axis, {chain: 40}),
    *cases("tf-join-sharded-lookups", sharded_lookup, {chain: 30}),
    pass_case("tf-end-results", "used outputs", used_outputs),
    *cases("tf-close-graph", sine, {fan: 300}, after=TO_GRAPHS, then=reimported),
    *cases("tf-strip-annotations", identity, {functions: 200}),
    *cases("tf-upgrade-retired-ops", retired_op, {chain: 300}),
    *cases("tf-remove-identities", identity, {chain: 500, fan: 500}),
    *cases("tf-remove-checks", check, {chain: 300, functions: 100}),
    *cases(
        "tf-remove-dead-ops",
        dead_noise,
        {chain: 200, wide_loop: 100, shifting_loop: 100, nested_branches: 20},
    ),
    *cases("tf-remove-dead-ops", dead_noise, {loops: 30, nested_loops: 15}, **_FUNCTIONAL),
    *cases("tf-remove-dropout", dropout, {chain: 40}),
    *cases("tf-fold-weights", half_weights, {fan: 130}),
    *cases("tf-decompose-unsupported-ops{converter=opencv}", dequantization, {fan: 50}),
    *cases("tf-require-supported-ops{converter=tflite}", layer, {chain: 200}),
    *cases("tf-trim-suppression", suppression, {chain: 60}),
    *cases("tf-batch-variable-matmuls", product, {chain: 80}),
    *cases("tf-restate-loop-shapes", sine, {open_batch(loops): 30, open_batch(wide_loop): 50}, **_FUNCTIONAL),
    *cases("tf-separate-results", sine, {repeated_results: 300}, **_FUNCTIONAL),
    *cases("tf-name-nodes-apart", sine, {functions: 200}),
    *cases("tf-recount-empty-rows", empty_rows, {chain: 40}),
    *cases("tf-fuse-dilated-convolutions", dilated_convolution, {chain: 30}),
    *cases("tf-fit-opencv", softmax, {chain: 30}),
    *cases("tf-count-loop-iterations", sine, {loops: 50, wide_loop: 300}, **_FUNCTIONAL),
    *cases("tf-spell-out", layer, {functions: 100}),
    *cases("tf-simplify-for-inference", trained_layer, {chain: 8, fan: 10}),
    *cases("tf-simplify-for-inference", constant_branch, {chain: 20}),
    *cases(
        "tf-simplify-for-inference",
        sine,
        {nested_calls: 50, loops: 5, nested_loops: 5, nested_branches: 15, wide_loop: 50, shifting_loop: 50},
        **_FUNCTIONAL,
    ),
    *cases("tf-rescue-pipeline{target=tflite}", trained_layer, {chain: 3}, **_FROM_FILE),
    *cases(
        "tf-rescue-pipeline{target=tf2onnx}",
        sine,
        {fan: 80, loops: 2, branches: 5, wide_loop: 20, nested_branches: 6},
        **_FROM_FILE,
    ),
    *cases("tf-rescue-pipeline{target=opencv}", sine, {loops: 2}, **_FROM_FILE),
    *cases("tf-rescue-pipeline{target=stablehlo}", layer, {functions: 10}, after=TO_GRAPHS, then=reimported),
]
