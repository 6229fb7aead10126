"""If, Case, While and calls lowered to Switch and Merge, run in a Session beside their originals."""

import numpy as np
import pytest

from support.conversion import check_lowered_again, converted, op_kinds
from support.tensorflow import session, tf, v1

LOWER = "tf-lower-functional-control-flow"


@pytest.mark.parametrize("seed", range(4))
def test_random_program(seed, tmp_path):
    assert not check_lowered_again(seed, tmp_path)


def traced():
    with tf.Graph().as_default() as graph:
        x, n = v1.placeholder(tf.float32, [None], "x"), v1.placeholder(tf.int32, [], "n")
        tally = v1.Variable(0.0, name="tally", use_resource=True)

        @tf.function
        def count(value):
            tally.assign(tally * 2 + 1)
            return value + tally, tf.constant(5)

        def step(i, grown):
            branches = [lambda: count(grown)[0], lambda: tf.concat([grown, x], 0), lambda: -grown]
            return i + 1, tf.switch_case(i - 1, branches)

        shapes = [tf.TensorShape([]), tf.TensorShape([None])]
        tf.identity(tf.while_loop(lambda i, _: i < n, step, [0, x], shapes)[1], "out")
        # A call with a dead input does nothing, though it does not use that input.
        skipped, taken = tf.raw_ops.Switch(data=x, pred=n > 2)
        called = tf.function(lambda _: count(tf.ones([1]))[0])(taken)
        tf.identity(tf.raw_ops.Merge(inputs=[skipped, called])[0], "merged")
        tf.identity(tally, "read")
    return graph.as_graph_def()


def test_effects_dead_inputs_and_growing_shapes(tmp_path):
    def results(graph_def):
        with session(graph_def) as running:
            running.run("tally/Assign")
            feeds = [{"x:0": [1.0, 2.0], "n:0": n} for n in (0, 2, 5)]
            return [running.run(name, given) for given in feeds for name in ("out:0", "merged:0", "read:0")]

    lowered = converted(original := traced(), tmp_path, LOWER)
    assert not lowered.library.function
    assert {"Switch", "_SwitchN", "Enter"} <= set(op_kinds(lowered))
    again = converted(lowered, tmp_path)
    for expected, *found in zip(*map(results, (original, lowered, again)), strict=True):
        np.testing.assert_array_equal(found, [expected] * 2)
