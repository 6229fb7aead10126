"""Writes examples/tpu_model.pbtxt: out = tanh(cos(sin(x))) on a TPU, cosine on the host. Needs TensorFlow."""

from pathlib import Path

import tensorflow as tf

v1 = tf.compat.v1


def computation(x):
    return tf.tanh(v1.tpu.outside_compilation(tf.cos, tf.sin(x)))


with tf.Graph().as_default() as graph:
    (result,) = v1.tpu.rewrite(computation, [v1.placeholder(tf.float32, [], "x")])
    tf.identity(result, "out")

Path(__file__).parent.parent.joinpath("examples/tpu_model.pbtxt").write_text(str(graph.as_graph_def()))
