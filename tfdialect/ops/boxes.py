"""Ops on bounding boxes, such as non-max suppression."""

from __future__ import annotations

from collections.abc import Callable
from heapq import heappop, heappush
from math import inf
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import i32
from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.tf_type import Dims
from ..ir import dims, types
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .eager import EAGER, Value, Xp
from .support import scalar, widened

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor

_Overlaps = Callable[[Value, Value], Value]
"""Those of the box at one index with the boxes at some others."""


def _intersections(xp: Xp, boxes: Value, scores: Value) -> _Overlaps:
    """As a share of the union."""
    require(len(scores.shape) == 1 and boxes.shape == (*scores.shape, 4), "needs four corners for each score")
    boxes = xp.widened(boxes)
    low, high = xp.minimum(boxes[:, :2], boxes[:, 2:]), xp.maximum(boxes[:, :2], boxes[:, 2:])
    areas = (high - low)[:, 0] * (high - low)[:, 1]

    def overlaps(one: Value, others: Value) -> Value:
        def pair(x: Value) -> tuple[Value, Value]:
            return xp.take(x, one, 0), x if others is None else xp.take(x, others, 0)

        sides, (own, theirs) = xp.maximum(xp.minimum(*pair(high)) - xp.maximum(*pair(low)), 0), pair(areas)
        shared = sides[:, 0] * sides[:, 1]
        return xp.select((own > 0) & (theirs > 0), shared / (own + theirs - shared), 0)

    return overlaps


def _ranked(scores: Array, least: Array | float) -> Array:
    order = np.argsort(-widened(scores), kind="stable")
    return order[scores[order] > least]


def _suppress(
    overlaps: _Overlaps, scores: Array, most: int, threshold: Array | float, least: Array | float
) -> Array:
    order, chosen = _ranked(scores, least), list[int]()
    while order.size and len(chosen) < most:
        chosen.append(order[0])
        order = order[1:][~(overlaps(order[0], order[1:]) > threshold)]
    return np.array(chosen, np.int32)


def _suppress_softly(
    overlaps: _Overlaps, scores: Array, most: int, least: Array, sigma: Array
) -> tuple[Array, Array]:
    """A box's score decays with its overlaps, but only once it is the best that is left."""
    queue = [(-scores[at], at, 0) for at in _ranked(scores, least)]
    chosen, decayed = list[int](), list[float]()
    while queue and len(chosen) < most:
        negated, at, seen = heappop(queue)
        score = -negated * np.exp(-0.5 / sigma * overlaps(at, np.array(chosen[seen:], int)) ** 2).prod()
        if score == -negated:
            chosen.append(at)
            decayed.append(score)
        elif score > least:
            heappush(queue, (-score, at, len(chosen)))
    return np.array(chosen, np.int32), np.array(decayed, scores.dtype)


def _non_max_suppression(
    boxes: Array,
    scores: Array,
    most: Array,
    *given: Array,
    iou_threshold: float = 0.5,
    pad_to_max_output_size: bool = False,
    result_count: int,
) -> list[Array]:
    """Each version takes one more of the operands in `given`."""
    defaults = [np.array(each) for each in (iou_threshold, -inf, 0)]
    threshold, least, sigma = (
        np.array(scalar(each), np.float32) for each in (*given, *defaults[len(given) :])
    )
    require(
        0 <= threshold <= 1 and sigma >= 0, "needs an overlap in [0, 1], and a sigma that is not negative"
    )
    overlaps, limit = _intersections(EAGER, boxes, scores), scalar(most)
    if sigma > 0:
        chosen, kept = _suppress_softly(overlaps, widened(scores), limit, least, sigma)
    else:
        kept = scores[chosen := _suppress(overlaps, scores, limit, threshold, least)]
    padding = [(0, max(limit - len(chosen), 0) * pad_to_max_output_size)]
    listed = [EAGER.pad(each, padding) for each in (chosen, kept)]
    return listed[:1] if result_count == 1 else [*listed[: result_count - 1], np.array(len(chosen))]


def _with_overlaps(overlaps: Array, scores: Array, most: Array, threshold: Array, least: Array) -> Array:
    require(
        scores.ndim == 1 and overlaps.shape == scores.shape * 2, "needs an overlap for each pair of scores"
    )
    return _suppress(lambda one, others: overlaps[others, one], scores, scalar(most), threshold, least)


def _choose(
    hlo: Hlo, overlaps: _Overlaps, scores: Tensor, most: Tensor, room: int, *limits: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """How many boxes are chosen, and their indices and scores, padded with zeros to `room`.

    Each step takes the best box that is left, and takes out or decays those that it overlaps.
    """
    (threshold, least, sigma), places = limits, hlo.iota(scores.shape)

    def goes_on(count: Tensor, left: Tensor, *_: Tensor) -> Tensor:
        return (count < hlo.minimum(most, room)) & hlo.any(left > least)

    def step(count: Tensor, left: Tensor, *found: Tensor) -> list[Tensor]:
        score = hlo.max(left)
        best = hlo.min(hlo.select(left == score, places, scores.size))
        near = overlaps(best, None)
        if sigma.scalar > 0:
            left = left * hlo.exponential(-0.5 / sigma.scalar * near * near)
        else:
            left = hlo.select(near > threshold, -inf, left)
        found = tuple(map(hlo.dynamic_update_slice, found, (best[None], score[None]), [[count]] * 2))
        return [count + 1, hlo.select((left > least) & (places != best), left, -inf), *found]

    state = [
        hlo.constant(0),
        hlo.select(scores > least, scores, -inf),
        hlo.full([room], 0),
        hlo.full([room], 0, scores.dtype),
    ]
    count, _, chosen, kept = hlo.while_loop(goes_on, step, *state) if room else state
    return count, chosen, kept


def _lower(
    hlo: Hlo,
    boxes: Tensor,
    scores: Tensor,
    most: Tensor,
    *given: Tensor,
    op: tf.TFOp,
    iou_threshold: float = 0.5,
    pad_to_max_output_size: bool = False,
) -> list[Tensor]:
    table, scores = hlo.padded(boxes), hlo.widened(hlo.padded(scores, -inf))

    def from_table(one: Tensor, others: None) -> Tensor:
        return hlo.take(table, one, 1)

    has_table = isinstance(op, tf.NonMaxSuppressionWithOverlapsOp)
    overlaps = from_table if has_table else _intersections(hlo, table, scores)
    limits = [
        hlo.constant(each).astype(scores.dtype) for each in (*given, *(iou_threshold, -inf, 0)[len(given) :])
    ]
    room = min(hlo.upper_bound(hlo.entries(most, [(0, scores.size)])[0]), scores.size)
    count, *found = _choose(hlo, overlaps, scores, most, room, *limits)
    size = hlo.unknown(count, 0, room)
    listed = [hlo.prefix(each, 0, most.scalar if pad_to_max_output_size else size) for each in found]
    return listed[:1] if len(op.results) == 1 else [*listed[: len(op.results) - 1], hlo.from_entries(size)]


def _cost(_: Array, scores: Array, most: Array, *rest: Array, op: tf.TFOp) -> int:
    """Each box that is chosen meets all the others of its image and class, one at a time if they decay."""
    count = scores.shape[scores.ndim // 2]
    steps = scores.size if isinstance(op, tf.NonMaxSuppressionV5Op) else scores.size // max(count, 1)
    return (1 + max(min(count, scalar(most)), 0)) * (20 * scores.size + 50_000 * steps)


def _infer_padded(
    _boxes: Fact, _scores: Fact, most: Fact, *_: Fact, pad_to_max_output_size: bool, result_count: int
) -> Inferred:
    return [*[(most.as_size if pad_to_max_output_size else None,)] * (result_count - 1), ()]


@pattern
def non_max_suppression_to_v4(op: tf.NonMaxSuppressionV3Op, rw: Rewriter) -> Outcome:
    return rw.become(
        "NonMaxSuppressionV4", more_results=[types.scalar_type(i32)], pad_to_max_output_size=False
    )


def _with_thresholds(rw: Rewriter, *operands: SSAValue, iou_threshold: float = 0.5) -> Outcome:
    overlap = operands[3] if len(operands) > 3 else rw.constant(iou_threshold)
    return rw.NonMaxSuppressionV3(*operands[:3], overlap, float("-inf"))


define(
    "NonMaxSuppression NonMaxSuppressionV2",
    decompose=_with_thresholds,
    infer="-> [?]",
    compute=_non_max_suppression,
    selects=True,
    cost=_cost,
    lower_bounded=_lower,
)
define(
    "NonMaxSuppressionV3",
    infer="-> [?]",
    compute=_non_max_suppression,
    selects=True,
    patterns=[non_max_suppression_to_v4],
    cost=_cost,
    lower_bounded=_lower,
)
define(
    "NonMaxSuppressionV4 NonMaxSuppressionV5",
    infer=_infer_padded,
    compute=_non_max_suppression,
    cost=_cost,
    selects=True,
    lower_bounded=_lower,
)
define(
    "NonMaxSuppressionWithOverlaps",
    infer="-> [?]",
    compute=_with_overlaps,
    selects=True,
    cost=_cost,
    lower_bounded=_lower,
)


def _infer_combined(
    boxes: Fact, scores: Fact, per_class: Fact, most: Fact, *_: Fact, pad_per_class: bool
) -> Inferred:
    batch, count = (
        dims.same(dims.with_rank(boxes.shape, 4)[0], dims.with_rank(scores.shape, 3)[0]),
        most.as_size,
    )
    if pad_per_class and count is not None:
        room = dims.product([per_class.as_size, scores.size(2)])
        count = None if room is None else min(count, room)
    return [(batch, count, 4), (batch, count), (batch, count), (batch,)]


def _combined(
    boxes: Array,
    scores: Array,
    per_class: Array,
    most: Array,
    threshold: Array,
    least: Array,
    *,
    pad_per_class: bool,
    clip_boxes: bool,
) -> list[Array]:
    (batch, count, classes), each, size = scores.shape, scalar(per_class), scalar(most)
    require(each > 0 and size > 0 and 0 <= threshold <= 1, "needs positive sizes, and an overlap in [0, 1]")
    size, boxes = (
        min(size, each * classes) if pad_per_class else size,
        np.broadcast_to(boxes, (batch, count, classes, 4)),
    )
    results = [np.zeros((batch, size, *rest), np.float32) for rest in ([4], [], [])] + [
        np.zeros(batch, np.int32)
    ]
    for image, (corners, table) in enumerate(zip(boxes, scores, strict=True)):
        pairs = [
            (row, label)
            for label, column in enumerate(table.T)
            for row in _suppress(
                _intersections(EAGER, corners[:, label], column), column, each, threshold, least
            )
        ]
        found = np.array(pairs, int).reshape(-1, 2)
        rows, labels = found[_ranked(table[*found.T], -inf)[:size]].T
        kept = np.clip(corners[rows, labels], 0, 1) if clip_boxes else corners[rows, labels]
        for result, values in zip(results, (kept, table[rows, labels], labels), strict=False):
            result[image, : len(rows)] = values
        results[-1][image] = len(rows)
    return results


def _lower_combined(
    hlo: Hlo, boxes: Tensor, scores: Tensor, *limits: Tensor, clip_boxes: bool, result_shapes: list[Dims]
) -> list[Tensor]:
    (batch, count, classes), (per_class, _, threshold, least) = scores.shape, limits
    room, size = min(per_class.scalar, count), result_shapes[1][1]
    require(size is not None, "the number of its boxes must be a constant")
    corners = (
        hlo.broadcast_to(boxes, (batch, count, classes, 4)).transpose([0, 2, 1, 3]).reshape([-1, count, 4])
    )
    columns = scores.transpose([0, 2, 1]).reshape([-1, count])

    def step(at: Tensor, *found: Tensor) -> list[Tensor]:
        own, column = hlo.take(corners, at), hlo.take(columns, at)
        overlaps = _intersections(hlo, own, column)
        total, chosen, kept = _choose(
            hlo, overlaps, column, per_class, room, threshold, least, hlo.constant(0)
        )
        new = hlo.take(own, chosen), hlo.select(hlo.iota([room]) < total, kept, -inf)
        return [hlo.dynamic_update_slice(x, row[None], [at]) for x, row in zip(found, new, strict=True)]

    empty = (hlo.full((batch * classes, room, *rest), 0.0) for rest in ([4], []))
    found, kept = hlo.for_loop(batch * classes, step, *empty)
    kept, order = hlo.op("TopKV2", kept.reshape([batch, -1]), min(size or 0, classes * room))
    found, is_valid = hlo.take(found.reshape([batch, -1, 4]), order, 1, batch_dims=1), kept > -inf
    found = hlo.select(is_valid[..., None], hlo.clamp(0, found, 1) if clip_boxes else found, 0)
    listed = found, hlo.select(is_valid, kept, 0), hlo.select(is_valid, order / room, 0)
    return [*(hlo.resized(each, 1, size or 0) for each in listed), hlo.sum(is_valid.astype(np.int32), 1)]


def _has_ties(_: Array, scores: Array, *rest: Array) -> bool:
    return len(np.unique(scores)) < scores.size


define(
    "CombinedNonMaxSuppression",
    infer=_infer_combined,
    compute=_combined,
    cost=_cost,
    ambiguous=_has_ties,
    lower=_lower_combined,
)
define("DrawBoundingBoxes DrawBoundingBoxesV2", infer="*s -> *s")
define(
    "SampleDistortedBoundingBox SampleDistortedBoundingBoxV2 StatelessSampleDistortedBoundingBox",
    infer="-> [3] [3] [1,1,4]",
)
