"""Rescued models go through tf2onnx and TFLite, and give the numbers that TensorFlow gives of the original.

They need `pip install ".[converters]"`.
"""

import pytest

pytest.importorskip("tf2onnx")
pytest.importorskip("onnxruntime")

import numpy as np
import onnxruntime
from tf2onnx.convert import from_graph_def

import tfdialect
from support.commands import ROOT
from support.tensorflow import read_graph_def, tf, v1


def through_tf2onnx(path, shapes, outputs):
    names = [[f"{name}:0" for name in each] for each in (shapes, outputs)]
    model, _ = from_graph_def(read_graph_def(path), None, *names, opset=17)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return lambda feeds: session.run(names[1], {f"{name}:0": value for name, value in feeds.items()})


def through_tflite(path, shapes, outputs):
    model = v1.lite.TFLiteConverter.from_frozen_graph(str(path), list(shapes), outputs, shapes).convert()

    def run(feeds):
        interpreter = tf.lite.Interpreter(model_content=model)
        interpreter.allocate_tensors()
        for detail in interpreter.get_input_details():
            interpreter.set_tensor(detail["index"], feeds[detail["name"]])
        interpreter.invoke()
        return [interpreter.get_tensor(detail["index"]) for detail in interpreter.get_output_details()]

    return run


CONVERTERS = {"tf2onnx": through_tf2onnx, "tflite": through_tflite}
each_converter = pytest.mark.parametrize("target", CONVERTERS)


def assert_rescued(target, session, path, name, shape, outputs, folder):
    """`session` has the original. Only TFLite is told the shape."""
    shapes = {name: list(shape)}
    fixed = shapes if target == "tflite" else None
    tfdialect.save(
        tfdialect.rescue(path, outputs=outputs, input_shapes=fixed, target=target), folder / "out.pb"
    )
    run = CONVERTERS[target](folder / "out.pb", shapes, outputs)
    x = np.random.default_rng(0).uniform(-1, 1, shape).astype(np.float32)
    for value in x, -x:
        expected = session.run([f"{each}:0" for each in outputs], {f"{name}:0": value})
        for got, want in zip(run({name: value}), expected, strict=True):
            np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-4, strict=True)


@each_converter
def test_the_example(target, tmp_path):
    prefix = ROOT / "examples/checkpoint/model"
    with tf.Graph().as_default(), v1.Session() as session:
        v1.train.import_meta_graph(f"{prefix}.meta").restore(session, str(prefix))
        assert_rescued(target, session, prefix, "series", (2, 5), ["probabilities"], tmp_path)


def weights(*shape):
    return v1.Variable(np.random.default_rng(shape).normal(0, 0.5, shape).astype(np.float32))


def convolutions_under_a_flag(x):
    is_training = v1.placeholder_with_default(False, [], "is_training")
    y = tf.nn.conv2d(x[..., None], weights(3, 3, 1, 4), 1, "SAME")
    scale, variance = weights(4), tf.abs(weights(4)) + 0.5
    y = tf.cond(
        is_training,
        lambda: tf.nn.dropout(v1.nn.fused_batch_norm(y, scale, scale)[0], 0.5),
        lambda: v1.nn.fused_batch_norm(y, scale, scale, scale, variance, is_training=False)[0],
    )
    return [v1.image.resize_area(y, [2, 3]), v1.image.resize_bicubic(y, [7, 2])]


def block_lstm(x):
    w, b, peep, blank = weights(7, 12), weights(12), weights(3), tf.zeros([tf.shape(x)[1], 3])
    given = {"x": x, "cs_prev": blank, "h_prev": blank, "w": w, "wci": peep, "wcf": peep, "wco": peep, "b": b}
    return [tf.raw_ops.BlockLSTM(seq_len_max=tf.shape(x, tf.int64)[0], use_peephole=True, **given).h]


def decoder_that_stops_early(x):
    def step(time, state, written):
        return time + 1, state * 1.5, written.write(time, state)

    def goes_on(time, state, _):
        return (time < 9) & (tf.reduce_max(state) < 3)

    array = tf.TensorArray(tf.float32, 0, dynamic_size=True)
    return [tf.while_loop(goes_on, step, (0, x[0], array))[2].stack()]


def last_output_as_keras_reads_it(x):
    def step(time, state, written):
        state = tf.tanh(state + x[:, time])
        return time + 1, state, written.write(time, state)

    array = tf.TensorArray(tf.float32, 5, infer_shape=False)
    time, _, written = tf.while_loop(lambda time, *_: time < 5, step, (0, x[:, 0], array))
    return [written.read(time - 1)]


def relu_in_a_branch(x):
    w = weights(4, 4)
    return [tf.cond(x[0, 0, 0] > 0, lambda: tf.nn.relu(x[0] @ w), lambda: x[1])]


def negative_integers(x):
    numbers = tf.cast(x * 9, tf.int32)
    return [numbers // 4, numbers % -4, tf.one_hot(numbers, 3)]


def sharded_embedding(x):
    return [
        tf.nn.embedding_lookup(
            [weights(3, 2), weights(3, 2) + 1, weights(2, 2)], tf.cast(x * 4 + 4, tf.int32)
        )
    ]


def repeated_indices(x):
    return [tf.scatter_nd([[1], [1]], x, [3, 5, 4])]


def unchosen_nan(x):
    return [tf.where(x > 0, tf.math.log(x), x)]


def size_of_a_resized_image(x):
    image = v1.image.resize_bilinear(x[..., None], [7, 3])
    return [tf.pad(image, [[0, 0], [2, 1], [0, 3], [0, 0]], "SYMMETRIC")]


def empty_segments(x):
    return [tf.sparse.segment_mean(x[0], [3, 0, 3], [0, 2, 2]), tf.math.unsorted_segment_sum(x, [-1, 1], 3)]


def reduction_over_no_axes(x):
    return [tf.reduce_min(x, []) * tf.reduce_prod(x, [])]


def boxes_that_do_not_touch(x):
    boxes = tf.concat([(rows := tf.reshape(x, [10, 4]))[:, :2], rows[:, :2] + tf.abs(rows[:, 2:])], 1)
    return [tf.image.non_max_suppression(boxes, rows[:, 0], 10, 0.0)]


def strided_row_filter(x):
    return [tf.nn.conv2d(x[:, :4, :, None], weights(1, 3, 1, 2), 2, "SAME")]


def doubles(x):
    return [tf.scan(lambda total, step: tf.tanh(total) + step, tf.cast(x, tf.float64))]


@pytest.fixture
def dataflow():
    was_enabled = v1.control_flow_v2_enabled()
    v1.disable_control_flow_v2()
    yield
    if was_enabled:
        v1.enable_control_flow_v2()


@each_converter
@pytest.mark.parametrize(
    "build",
    [
        convolutions_under_a_flag,
        block_lstm,
        decoder_that_stops_early,
        last_output_as_keras_reads_it,
        relu_in_a_branch,
        negative_integers,
        sharded_embedding,
        repeated_indices,
        unchosen_nan,
        size_of_a_resized_image,
        empty_segments,
        reduction_over_no_axes,
        boxes_that_do_not_touch,
        strided_row_filter,
        doubles,
    ],
)
def test_model(build, target, dataflow, tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        results = build(v1.placeholder(tf.float32, [None, 5, 4], "x"))
        outputs = [tf.identity(each, "out").op.name for each in results]
        session.run(v1.global_variables_initializer())
        v1.train.Saver(allow_empty=True).save(session, str(tmp_path / "model"))
        v1.train.export_meta_graph(path := str(tmp_path / "model.meta"))
        assert_rescued(target, session, path, "x", (2, 5, 4), outputs, tmp_path)
