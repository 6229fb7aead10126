"""Inferred shapes are those that a Session produces, for each family of rules and its gradients."""

import random

import numpy as np
import pytest

import tfdialect
from support.random_programs import differences, random_program, v1_graph
from support.tensorflow import session, tf, v1
from tfdialect.dialects import tf as dialect
from tfdialect.ir import types
from tfdialect.ir.locations import node_name
from tfdialect.ir.traversal import ops_of_type
from tfdialect.ops import bytecode as stablehlo

SHAPES = {
    "image": (2, 9, 8, 4),
    "volume": (1, 5, 6, 4, 2),
    "square": (2, 3, 3),
    "matrix": (4, 6),
    "vector": (4,),
}
raw, nn, linalg = tf.raw_ops, tf.nn, tf.linalg


def windows(image, volume, vector, **_):
    kernel, explicit = tf.ones([3, 2, 4, 5]), [[0, 0], [1, 2], [0, 3], [0, 0]]
    for padding in "SAME", "VALID":
        yield nn.conv2d(image, kernel, [1, 2, 3, 1], padding)
        yield nn.depthwise_conv2d(image, kernel, [1, 2, 2, 1], padding)
        yield nn.atrous_conv2d(image, kernel, 2, padding)
        yield nn.conv3d(volume, tf.ones([2, 3, 1, 2, 3]), [1, 2, 1, 2, 1], padding)
        yield nn.max_pool2d(image, [2, 3], [2, 1], padding) + nn.avg_pool2d(image, [2, 3], [2, 1], padding)
        yield nn.max_pool3d(volume, 2, 2, padding) + nn.avg_pool3d(volume, 2, 2, padding)
        yield nn.max_pool_with_argmax(image, 3, 2, padding)[0]
        yield nn.dilation2d(image, tf.ones([2, 3, 4]), [1, 2, 1, 1], padding, "NHWC", [1, 2, 2, 1])
        yield tf.stop_gradient(
            tf.image.extract_patches(image, [1, 2, 3, 1], [1, 2, 1, 1], [1, 2, 2, 1], padding)
        )
    yield nn.conv2d(image, kernel, 2, explicit)
    yield nn.conv2d_transpose(image, tf.ones([3, 3, 2, 4]), [2, 18, 16, 2], 2)
    yield v1.nn.fused_batch_norm(image, vector, vector)[0]
    yield v1.nn.fused_batch_norm(image, vector, vector, vector, vector, is_training=False)[0]
    yield nn.lrn(nn.bias_add(image, vector))
    yield nn.depth_to_space(nn.space_to_depth(image[:, 1:], 2), 4)
    for method in "bilinear", "nearest", "bicubic", "lanczos3":
        yield tf.image.resize(image, [5, 7], method)
    yield tf.image.crop_and_resize(image, tf.reshape(vector, [-1, 4]), [1], [3, 2])


def algebra(square, matrix, vector, **_):
    positive = tf.matmul(square, square, adjoint_b=True) + tf.eye(3)
    yield from (linalg.cholesky(positive), linalg.inv(positive), linalg.det(positive), *linalg.eigh(positive))
    yield from (linalg.solve(positive, square[..., :2]), linalg.diag(vector), linalg.diag_part(matrix))
    yield from (*linalg.qr(matrix), *linalg.svd(matrix), linalg.band_part(matrix, 1, 0))
    linalg.svd(matrix, full_matrices=True), linalg.qr(matrix, full_matrices=True), linalg.lu(positive)
    yield tf.einsum("...ij,jk->...ki", square, matrix[:3])
    yield tf.matmul(square, matrix[:3])
    yield tf.signal.irfft2d(tf.signal.rfft2d(matrix))
    yield tf.tensordot(matrix, vector, [[0], [0]])
    yield linalg.tensor_diag_part(linalg.tensor_diag(matrix))


def indexing(image, matrix, vector, **_):
    ids = tf.constant([0, 0, 2, 3])
    yield from (tf.gather(image, [[1, 0, 2], [2, 2, 1]], axis=axis, batch_dims=1) for axis in (1, 2, -1))
    yield from (tf.gather_nd(image, [[0, 1], [1, 2], [1, 1]]), image[..., None, ::-3, 1], image[1:, -2:100])
    yield tf.dynamic_stitch([[0, 5], [1, 2, 3, 4]], [matrix[:2], matrix])
    yield from tf.dynamic_partition(matrix, ids, 4)
    yield from (tf.math.segment_max(matrix, ids), tf.math.unsorted_segment_sum(matrix, ids, 7))
    yield from (tf.sparse.segment_mean(matrix, ids, ids), tf.sparse.segment_sum(matrix, ids, ids, 5))
    yield from (tf.scatter_nd(ids[:, None], matrix, [5, 6]), tf.math.top_k(matrix, 2)[0])
    yield from tf.split(matrix, [1, -1, 2], 1)
    yield from (tf.pad(matrix, [[1, 2], [0, 3]], "REFLECT"), tf.tile(matrix, [2, 3]), tf.roll(matrix, 1, 0))
    yield from (v1.where(vector > 0.5, matrix, -matrix), tf.boolean_mask(matrix, vector > 0.5))
    yield nn.softmax_cross_entropy_with_logits(matrix, matrix)
    yield nn.sparse_softmax_cross_entropy_with_logits(ids, matrix)
    yield tf.reduce_prod(image, [1, -1])
    tf.bitcast(tf.bitcast(matrix, tf.uint8), tf.int32), tf.unique_with_counts(vector), tf.math.bincount(ids)
    (
        tf.random.gamma([2], vector + 1),
        tf.random.categorical(matrix, 3),
        tf.random.stateless_normal([3], [1, 2]),
    )
    tf.one_hot(ids, 5, axis=0), tf.searchsorted(matrix, matrix[:, :2]), tf.range(0.0, 7.0, 2.0)


def structures(matrix, vector, **_):
    sparse = tf.sparse.from_dense(matrix)
    (
        tf.sparse.fill_empty_rows(sparse, 0.0),
        tf.sparse.reshape(sparse, [2, 3, 4]),
        tf.sparse.add(sparse, sparse),
    )
    tf.sparse.split(sparse, 2, axis=1), tf.sparse.concat(0, [sparse, sparse]), tf.sparse.softmax(sparse)
    tf.io.deserialize_many_sparse(tf.io.serialize_many_sparse(sparse), tf.float32)
    words = tf.strings.as_string(vector)
    tf.strings.split(words, ".").to_tensor(), tf.io.decode_raw(words, tf.uint8), tf.strings.join([words, "a"])
    features = {"a": tf.io.VarLenFeature(tf.int64), "b": tf.io.FixedLenFeature([2], tf.int64, [1, 2])}
    tf.io.parse_example(tf.strings.substr(words, 0, 0), features)
    nn.ctc_beam_search_decoder(matrix[:, None], [4], top_paths=2), nn.ctc_greedy_decoder(matrix[:, None], [4])
    raw.Mfcc(
        spectrogram=raw.AudioSpectrogram(input=tf.tile(matrix, [20, 1]), window_size=20, stride=7),
        sample_rate=16000,
    )
    items = raw.TensorListFromTensor(tensor=matrix, element_shape=-1)
    items = raw.TensorListPushBack(input_handle=items, tensor=matrix[0])
    raw.TensorListStack(input_handle=items, element_shape=-1, element_dtype=tf.float32)
    raw.TensorListConcat(input_handle=items, element_dtype=tf.float32)
    yield tf.sparse.sparse_dense_matmul(sparse, matrix, adjoint_a=True)
    yield tf.TensorArray(tf.float32, 4, element_shape=[6]).unstack(matrix).gather([0, 2])


@pytest.mark.parametrize("hidden", [0, 0.4])
@pytest.mark.parametrize("family", [windows, algebra, indexing, structures])
def test_rules_agree_with_a_session(family, hidden, tmp_path):
    draw, numbers = random.Random(1), np.random.default_rng(0)
    with v1_graph() as graph:
        inputs = {name: v1.placeholder(tf.float32, shape, name) for name, shape in SHAPES.items()}
        tf.gradients(list(family(**inputs)), list(inputs.values()))
    graph_def = graph.as_graph_def()
    for node in graph_def.node[: len(SHAPES)]:
        for dim in node.attr["shape"].shape.dim:
            dim.size = -1 if draw.random() < hidden else dim.size
    (tmp_path / "in.pb").write_bytes(graph_def.SerializeToString())
    module = tfdialect.load(tmp_path / "in.pb")
    tfdialect.run_passes(module, "tf-shape-inference")
    inferred = {
        f"{node_name(op)}:{result.index}": types.shape_of(result.type)
        for op in ops_of_type(module, dialect.TFOp)
        for result in op.results
        if not types.is_resource(result.type)
        and not types.is_variant(result.type)
        and "/cond" not in node_name(op)
    }
    feeds = {f"{name}:0": numbers.random(shape) for name, shape in SHAPES.items()}
    produced = session(graph_def).run({name: name for name in inferred}, feeds)
    shapes = {name: (shape, np.shape(produced[name])) for name, shape in inferred.items()}
    assert {name: pair for name, pair in shapes.items() if not types.shapes_compatible(*pair)} == {}
    if not hidden:
        theirs = {name: graph.get_tensor_by_name(name).shape for name in inferred}
        assert [
            name for name, shape in inferred.items() if shape is None and theirs[name].rank is not None
        ] == []


@pytest.mark.parametrize("seed", range(3))
def test_refined_control_flow_still_runs_in_tensorflow(seed, tmp_path):
    program = random_program(seed)
    (tmp_path / "in.pb").write_bytes(program.graph_def.SerializeToString())
    module = tfdialect.load(tmp_path / "in.pb")
    tfdialect.run_passes(module, "tf-shape-inference,tf-functionalize-control-flow,tf-shape-inference")
    tfdialect.save(module, tmp_path / "out.pb")
    assert differences(program, v1.GraphDef.FromString((tmp_path / "out.pb").read_bytes())) == []


@pytest.mark.parametrize("version", ["0.9.0", "1.8.0"])
def test_result_shapes_are_read_from_stablehlo(version):
    from tensorflow.compiler.mlir.stablehlo import stablehlo as serializer

    kinds = "tensor<300x?xf32>, tensor<i32>"
    text = (
        f"func.func @main(%a: tensor<i32>, %b: tensor<300x?xf32>) -> ({kinds}) {{ return %b, %a : {kinds} }}"
    )
    data = serializer.serialize_portable_artifact_str(text, version)
    assert stablehlo.result_shapes(data) == [(300, None), ()]
    assert all(stablehlo.result_shapes(data[:end]) in (None, [(300, None), ()]) for end in range(len(data)))
