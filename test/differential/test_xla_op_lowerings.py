"""The ops that stand for XLA's own have no kernel here, so TensorFlow's XLA judges their lowerings."""

import tfdialect
from support.jaxlib import compiled
from support.kernel_cases import assert_same, f, i
from support.tensorflow import tf

XLA_KINDS = set(
    """XlaBroadcastHelper XlaConv XlaConvV2 XlaDot XlaDotV2 XlaDynamicSlice
    XlaDynamicUpdateSlice XlaGather XlaIf XlaKeyValueSort XlaOptimizationBarrier XlaPad XlaReduce
    XlaReducePrecision XlaReduceWindow XlaScatter XlaSelectAndScatter XlaSetBound XlaSharding XlaSort
    XlaVariadicReduce XlaVariadicReduceV2 XlaVariadicSort XlaWhile""".split()  # noqa: SIM905
)


def every_op(x, at):
    from tensorflow.compiler.tf2xla.ops import gen_xla_ops as ops
    from tensorflow.compiler.tf2xla.python import xla
    from tensorflow.compiler.xla import xla_data_pb2 as data

    def on(function, *like):
        return tf.function(function, autograph=False).get_concrete_function(
            *map(tf.TensorSpec.from_tensor, like)
        )

    zero, matrix = tf.constant(0.0), x[0]
    add, is_above = on(lambda a, b: a + b, zero, zero), on(lambda a, b: a > b, zero, zero)
    twice, square = on(lambda a: a + a, x), on(lambda a: a * a, x)
    dot = data.DotDimensionNumbers(
        lhs_contracting_dimensions=[2],
        rhs_contracting_dimensions=[2],
        lhs_batch_dimensions=[0],
        rhs_batch_dimensions=[0],
    )
    conv = data.ConvolutionDimensionNumbers(
        input_feature_dimension=2,
        input_spatial_dimensions=[1],
        kernel_input_feature_dimension=2,
        kernel_output_feature_dimension=1,
        kernel_spatial_dimensions=[0],
        output_feature_dimension=1,
        output_spatial_dimensions=[2],
    )
    gather = data.GatherDimensionNumbers(
        offset_dims=[1], collapsed_slice_dims=[0], start_index_map=[0], index_vector_dim=1
    )
    scatter = data.ScatterDimensionNumbers(
        update_window_dims=[1], inserted_window_dims=[0], scatter_dims_to_operand_dims=[0], index_vector_dim=1
    )
    branched = ops.xla_if(at[0] > 0, [x], twice, square, [tf.float32])
    branched[0].op._set_shape_list_attr(
        "output_shapes", [x.shape]
    )  # Its kernel wants what its signature lacks.
    windows = [1, 2, 1], [1, 2, 1]
    return [
        *ops.xla_broadcast_helper(x, matrix[0], [2]),
        ops.xla_conv(x, x, [2], [[1, 0]], [1], [2], 1, conv.SerializeToString(), b""),
        xla.conv(x, x, [1], [[0, 1]], [2], [1], conv, use_v2=True),
        ops.xla_dot(x, x, dot.SerializeToString(), b""),
        xla.dot_general(x, x, dot, use_v2=True),
        xla.dynamic_slice(x, at, [1, 2, 2]),
        xla.dynamic_update_slice(x, x[:1, :2], at),
        xla.gather(matrix, at, gather, [1, 2]),
        *branched,
        *xla.key_value_sort(x, x * x),
        *xla.optimization_barrier(x),
        xla.pad(x, zero, [1, 0, -1], [0, 2, 0], [0, 1, 0]),
        xla.reduce(x, zero, [1], add),
        xla.reduce_precision(x, 5, 4),
        xla.reduce_window(x, zero, add, *windows, padding=[[0, 0], [1, 0], [0, 0]]),
        xla.scatter(matrix, at, x[1, :3], add, scatter),
        xla.select_and_scatter(x, *windows, [[0, 0]] * 3, x[:, :2], zero, is_above, add),
        xla.set_bound(at[0], 10),
        ops.xla_sharding(x),
        xla.sort(x),
        *ops.xla_variadic_reduce([x], [zero], [0, 2], add),
        *xla.variadic_reduce([x], [zero], [0], add),
        *xla.variadic_sort([x], 1, is_above, True),
        *xla.while_loop([x], on(lambda a: tf.reduce_sum(a * a) < 1000.0, x), twice),
    ]


def test_xla_ops(tmp_path):
    inputs, path = [f(2, 4, 3), i([1, 3, 0])], tmp_path / "graph.pb"
    expected = tf.function(every_op, jit_compile=True, autograph=False)(*inputs)
    graph = tf.function(every_op, autograph=False).get_concrete_function(*map(tf.constant, inputs)).graph
    graph_def = graph.as_graph_def()
    assert {node.op for node in graph_def.node} >= XLA_KINDS
    path.write_bytes(graph_def.SerializeToString())
    names = [each.name for each in graph.outputs]
    module = tfdialect.rescue(path, inputs=["x", "at"], outputs=names, target="stablehlo")
    for ours, theirs in zip(compiled(tfdialect.to_text(module))(inputs), expected, strict=True):
        assert_same(ours, theirs.numpy())
