"""Tensors whose size depends on the data, lowered padded, against TensorFlow."""

from functools import cache

import numpy as np
import pytest

import tfdialect
from support.jaxlib import compiled
from support.tensorflow import tf
from tfdialect.dialects.definitions import all_definitions
from tfdialect.ir import attrs
from tfdialect.ir.node_names import FETCHES

raw = tf.raw_ops


def kept(x):
    """The rows that start with a positive number."""
    return tf.gather(x, tf.where(x[:, 0] > 0)[:, 0])


def padded(y, rows=8):
    return tf.pad(y, [[0, rows - tf.shape(y)[0]]] + [[0, 0]] * (y.shape.rank - 1))


def boxes(x):
    return tf.concat([x[:, :2], x[:, :2] + 1 + abs(x[:, 2:])], 1)


def count(x):
    return tf.reduce_sum(tf.cast(x[:, 0] > 0, tf.int32))


def whole(x):
    return tf.cast(x[:, 0] * 2, tf.int32)


def places(x):
    return tf.where(x[:, 0] > 0)


CASES = {
    "masked": lambda x: padded(tf.boolean_mask(x, x[:, 1] < 0)),
    "where": lambda x: padded(tf.where(x > 0), 24),
    "twice": lambda x: padded(kept(-kept(x)[:, 1:])),
    "rows": lambda x: padded(tf.nn.softmax(tf.matmul(tf.exp(y := kept(x)), x, transpose_b=True) + y[:, :1])),
    "zeros": lambda x: [padded(raw.ZerosLike(x=kept(x)) + 2), padded(raw.OnesLike(x=kept(x)))],
    "reductions": lambda x: [
        reduce(kept(x), axis)
        for reduce in (tf.reduce_sum, tf.reduce_prod, tf.reduce_max, tf.reduce_min, tf.reduce_mean)
        for axis in (0, None)
    ],
    "truths": lambda x: [
        tf.reduce_any(kept(x) > 1),
        tf.reduce_all(kept(x) > -1),
        padded(tf.reduce_sum(kept(x), 1)),
    ],
    "sizes": lambda x: [raw.Size(input=kept(x)), *raw.ShapeN(input=[kept(x), x]), tf.rank(kept(x))],
    "pad before": lambda x: raw.PadV2(
        input=(y := kept(x)), paddings=[[7 - tf.shape(y)[0], 0], [1, 0]], constant_values=-1.0
    ),
    "join and cut": lambda x: tf.concat([kept(x), kept(-x), x], 0)[:5],
    "fill up": lambda x: raw.Concat(
        concat_dim=0, values=[y := kept(x), tf.fill([6 - tf.shape(y)[0], 4], 9.0)]
    ),
    "side by side": lambda x: padded(tf.concat([y := kept(x), -y], 1)),
    "clip": lambda x: padded(kept(x)[:2], 2),
    "from the end": lambda x: [
        padded(kept(x)[-2:]),
        padded(kept(x)[1:-1, None, ::2]),
        tf.concat([x, kept(x)], 0)[-1],
    ],
    "to a count": lambda x: [padded(x[: count(x)] * x[: count(x)]), padded(x[count(x) - 3 :])],
    "slice": lambda x: [
        padded(tf.slice(x, [0, 1], [count(x), -1])),
        padded(tf.slice(kept(x), [0, 1], [-1, 2])),
    ],
    "reshape": lambda x: padded(tf.reshape(kept(x), [-1, 2]), 12),
    "range": lambda x: padded(tf.range(1, tf.shape(kept(x))[0] + 1)),
    "limited": lambda x: padded(tf.range(tf.maximum(tf.minimum(3, tf.shape(kept(x))[0]), 1))),
    "counted": lambda x: [
        padded(tf.range(tf.where(count(x) > 2, count(x) - 1, 4))),
        padded(tf.fill([tf.minimum(abs(whole(x)[0]), 2)], 7.0)),
    ],
    "gather": lambda x: [
        padded(raw.Gather(params=(y := kept(x)), indices=tf.where(y[:, 1] > 0)[:, 0])),
        padded(tf.gather_nd(y, tf.where(y > 0)), 24),
    ],
    "scatter": lambda x: [
        tf.scatter_nd(at := places(x), y := tf.gather_nd(x, at), [6, 4]),
        *(
            update(tensor=-x, indices=at, updates=y)
            for update in (raw.TensorScatterUpdate, raw.TensorScatterAdd, raw.TensorScatterSub)
        ),
        raw.ScatterNdNonAliasingAdd(input=-x, indices=at, updates=y),
        raw.TensorScatterMin(tensor=-x, indices=at, updates=y),
        raw.TensorScatterMax(tensor=-x, indices=at, updates=y),
    ],
    "top": lambda x: [
        *map(padded, tf.math.top_k(y := kept(x)[:, 1], tf.size(y))),
        padded(tf.math.top_k(x[:, 0], count(x)).indices),
        padded(tf.math.top_k(kept(x), 2).values),
    ],
    "normalized": lambda x: padded(tf.transpose(tf.nn.softmax(tf.transpose(kept(x))))),
    "partition": lambda x: [*map(padded, tf.dynamic_partition(x, whole(x) % 2, 2))],
    "unique": lambda x: [
        padded(tf.unique(whole(x)).y),
        (found := tf.unique_with_counts(tf.round(x[:, 1]))).idx,
        padded(found.count),
    ],
    "suppression": lambda x: [
        padded(raw.NonMaxSuppression(boxes=boxes(x), scores=x[:, 0], max_output_size=8, iou_threshold=0.1)),
        padded(raw.NonMaxSuppressionV2(boxes=boxes(x), scores=x[:, 0], max_output_size=3, iou_threshold=0.1)),
        padded(tf.gather(x, tf.image.non_max_suppression(boxes(x), x[:, 0], count(x), 0.2, -0.5))),
        padded(tf.image.non_max_suppression(boxes(y := kept(x)), y[:, 1], 4, 0.1)),
        padded(tf.image.non_max_suppression_overlaps(abs(x @ tf.transpose(x)), x[:, 0], 4, 2.0)),
    ],
    "padded suppression": lambda x: [
        op(
            boxes=boxes(x),
            scores=x[:, 0],
            max_output_size=7,
            iou_threshold=0.1,
            score_threshold=-1.0,
            **given,
        )
        for op, given in (
            (raw.NonMaxSuppressionV4, {"pad_to_max_output_size": True}),
            (raw.NonMaxSuppressionV5, {"pad_to_max_output_size": True, "soft_nms_sigma": 0.0}),
            (raw.NonMaxSuppressionV5, {"pad_to_max_output_size": True, "soft_nms_sigma": 0.3}),
        )
    ],
}
REFUSED = {
    "an output": kept,
    "reversed": lambda x: padded(tf.reverse(kept(x), [0])),
    "rolled": lambda x: padded(tf.roll(kept(x), 6, 0)),
    "summed from the end": lambda x: padded(tf.cumsum(kept(x), reverse=True)),
    "maybe broadcast": lambda x: kept(x) + x,
    "of other sizes": lambda x: padded(kept(x) + kept(-x)),
}


@cache
def traced(function):
    spec = tf.TensorSpec([6, 4], name="x")
    return tf.function(lambda x: tf.nest.flatten(function(x)), autograph=False).get_concrete_function(spec)


def lowered(function, path):
    path.write_bytes(traced(function).graph.as_graph_def().SerializeToString())
    module = tfdialect.load(path)
    outputs = [each.op.name for each in traced(function).graph.outputs]
    attrs.put(module, FETCHES, outputs)
    tfdialect.run_passes(module, "tf-close-graph,tf-executor-to-functional-conversion,cse,tf-to-stablehlo")
    return tfdialect.to_text(module)


@pytest.mark.parametrize("name", CASES)
def test_bounded(name, tmp_path):
    run, random = compiled(lowered(CASES[name], tmp_path / "graph.pb")), np.random.default_rng(1)
    samples = [random.uniform(-2, 2, (6, 4)).astype(np.float32) for _ in range(6)]
    for x in *samples, abs(samples[0]), -abs(samples[0]):
        for ours, theirs in zip(run([x]), tf.nest.flatten(CASES[name](tf.constant(x))), strict=True):
            np.testing.assert_allclose(ours, theirs.numpy(), rtol=1e-4, atol=1e-6, strict=True)


@pytest.mark.parametrize("name", REFUSED)
def test_what_the_padding_would_change_is_refused(name, tmp_path):
    with pytest.raises(tfdialect.CompileError, match=r"depends on .*(data|finds)"):
        lowered(REFUSED[name], tmp_path / "graph.pb")


def test_every_bounded_lowering_has_a_case():
    seen = {
        op.type for each in (*CASES.values(), *REFUSED.values()) for op in traced(each).graph.get_operations()
    }
    assert not [
        kind for kind, defined in all_definitions().items() if defined.lower_bounded and kind not in seen
    ]
