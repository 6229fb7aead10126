"""Writes examples/old_model.pbtxt, a frozen TensorFlow 1 model with a cond and a loop. Needs TensorFlow.

out = x, with dropout if is_training, then halved until its largest element is at most 1
"""

from pathlib import Path

import tensorflow as tf

v1 = tf.compat.v1
v1.disable_control_flow_v2()

with tf.Graph().as_default() as graph:
    x = v1.placeholder(tf.float32, [3], "x")
    is_training = v1.placeholder(tf.bool, [], "is_training")

    def dropped():
        return x * tf.floor(tf.raw_ops.RandomUniform(shape=[3], dtype=tf.float32) * 2.0)

    kept = v1.cond(is_training, dropped, lambda: x * 0.5, name="dropout")
    shrunk = v1.while_loop(lambda y: tf.reduce_max(y) > 1.0, lambda y: y * 0.5, [kept], name="shrink")
    tf.identity(shrunk, "out")

Path(__file__).parent.parent.joinpath("examples/old_model.pbtxt").write_text(str(graph.as_graph_def()))
