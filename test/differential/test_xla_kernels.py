"""The kernels of XLA's ops and of projective transforms, against TensorFlow's."""

import numpy as np
import pytest

import tfdialect
from support.kernel_cases import COVERED, Cases, assert_same, f, i
from support.tensorflow import tf

xla = pytest.importorskip("tensorflow.compiler.tf2xla.python.xla")
xla_data = pytest.importorskip("tensorflow.compiler.xla.xla_data_pb2")
cases = Cases()
TRANSFORMS = np.float32(
    [[0.9, 0.3, -7.2, -0.4, 1.1, 2.3, 0.01, 0.02], [2.1, 0, 1.3, 0.2, -1.7, 9.1, -0.5, 0]]
)
for interpolation in "NEAREST", "BILINEAR":
    cases.add(
        "ImageProjectiveTransformV2", f(2, 4, 5, 2), TRANSFORMS[:1], i([3, 9]), interpolation=interpolation
    )
    for fill_mode in "CONSTANT", "NEAREST", "REFLECT", "WRAP":
        options = {"interpolation": interpolation, "fill_mode": fill_mode, "_tolerance": 1e-4}
        cases.add("ImageProjectiveTransformV3", f(2, 4, 5, 2), TRANSFORMS, i([8, 9]), f(), **options)
test_kernel = cases.test()

NUMBERS = xla_data.ConvolutionDimensionNumbers(
    input_batch_dimension=1,
    input_feature_dimension=0,
    input_spatial_dimensions=[3, 2],
    kernel_input_feature_dimension=3,
    kernel_output_feature_dimension=0,
    kernel_spatial_dimensions=[1, 2],
    output_batch_dimension=2,
    output_feature_dimension=1,
    output_spatial_dimensions=[0, 3],
)
X = f(4, 2, 6, 5)


def convolution(features, **options):
    filters = f(6, 2, 3, features)
    return lambda x: xla.conv(x, filters, [2, 1], [[1, -1], [0, 2]], [2, 1], [1, 2], NUMBERS, **options)


def reducer(count):
    def larger(*values):
        return [tf.maximum(a, b) for a, b in zip(values, values[count:], strict=False)]

    return tf.function(larger).get_concrete_function(*[tf.TensorSpec([])] * 2 * count)


PROGRAMS = {
    "XlaConv": convolution(2, feature_group_count=2),
    "XlaConvV2": convolution(4, batch_group_count=2, use_v2=True),
    "XlaDynamicUpdateSlice": lambda x: xla.dynamic_update_slice(x, x[:2, :1, :3], [3, -1, 2, 0]),
    "XlaSplitND": lambda x: tf.raw_ops.XlaSplitND(input=x[0, 0], N=4, num_splits=[2, 2], paddings=[0, 1])[3],
    "XlaConcatND": lambda x: tf.raw_ops.XlaConcatND(
        inputs=tf.unstack(x[:, 0]), num_concats=[2, 2], paddings=[0, 1]
    ),
    "XlaReduce": lambda x: xla.reduce(x, -9.0, [0, 2], reducer(1)),
    "XlaVariadicReduceV2": lambda x: xla.variadic_reduce([x, -x], [-9.0, 0.0], [3, 1], reducer(2))[1],
}
COVERED.update(PROGRAMS)


@pytest.mark.parametrize("kind", PROGRAMS)
def test_xla_op(kind, tmp_path):
    function = tf.function(PROGRAMS[kind], jit_compile=True, autograph=False)
    graph = function.get_concrete_function(tf.TensorSpec(X.shape, name="x")).graph
    assert kind in {op.type for op in graph.get_operations()}
    (tmp_path / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    (ours,) = tfdialect.run(tfdialect.load(tmp_path / "graph.pb"), {"x": X}, graph.outputs[0].name).values()
    assert_same(ours, function(X).numpy())
