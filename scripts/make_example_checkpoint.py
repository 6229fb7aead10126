"""Trains the model in examples/checkpoint, as TensorFlow 1 code would have. Needs TensorFlow.

It tells whether a series of numbers rises or falls. It has batch norm and dropout under a training flag, a
recurrent loop, a loss and an optimizer, and it is saved with no signature.
"""

from pathlib import Path

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1
v1.disable_v2_behavior()
v1.set_random_seed(0)
WIDTH = 8


def dense(x, width, name):
    kernel = v1.get_variable(f"{name}/kernel", [x.shape[-1], width])
    bias = v1.get_variable(f"{name}/bias", [width], initializer=v1.zeros_initializer())
    return tf.nn.bias_add(x @ kernel, bias)


def batch_norm(x, is_training):
    mean = v1.get_variable("moving_mean", initializer=tf.zeros(WIDTH), trainable=False)
    variance = v1.get_variable("moving_variance", initializer=tf.ones(WIDTH), trainable=False)

    def from_batch():
        moments = tf.nn.moments(x, [0])
        pairs = zip((mean, variance), moments, strict=True)
        with tf.control_dependencies([v1.assign_sub(old, 0.1 * (old - new)) for old, new in pairs]):
            return tf.identity_n(list(moments))

    center, spread = tf.cond(is_training, from_batch, lambda: [mean + 0, variance + 0], name="batch_norm")
    return tf.nn.batch_normalization(x, center, spread, None, None, 1e-3)


series = v1.placeholder(tf.float32, [None, None], "series")
labels = v1.placeholder(tf.int32, [None], "labels")
is_training = v1.placeholder_with_default(False, [], "is_training")

state = tf.foldl(
    lambda state, step: tf.tanh(dense(tf.concat([state, step], 1), WIDTH, "cell")),
    tf.transpose(series)[..., None],
    tf.zeros([tf.shape(series)[0], WIDTH]),
    name="rnn",
)
hidden = tf.nn.relu(batch_norm(dense(state, WIDTH, "hidden"), is_training))
hidden = tf.cond(is_training, lambda: tf.nn.dropout(hidden, 0.1), lambda: hidden, name="dropout")
logits = dense(hidden, 2, "logits")
tf.nn.softmax(logits, name="probabilities")
loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits), name="loss")
train = v1.train.GradientDescentOptimizer(0.2).minimize(loss)

random = np.random.default_rng(0)
with v1.Session() as session:
    session.run(v1.global_variables_initializer())
    for _ in range(300):
        rises = random.integers(2, size=32)
        steps = np.sort(random.uniform(0, 1, (32, random.integers(3, 8))))
        session.run(
            train, {series: np.where(rises[:, None], steps, steps[:, ::-1]), labels: rises, is_training: True}
        )
    folder = Path(__file__).parent.parent / "examples/checkpoint"
    v1.train.Saver(save_relative_paths=True).save(session, str(folder / "model"))
