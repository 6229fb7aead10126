"""The ops that choose a number of elements by the data, as bounded tensors."""

from __future__ import annotations

from math import prod
from typing import TYPE_CHECKING

from ..dialects import tf
from ..ir.arrays import np
from ..ir.dims import require

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor
    from ..lowering.sizes import Extent


def _chosen(hlo: Hlo, mask: Tensor) -> tuple[Tensor, Extent]:
    """The positions of a vector, with those where it is true first, and how many those are."""

    def is_earlier(a: Tensor, b: Tensor, *positions: Tensor) -> Tensor:
        return a > b

    flags = mask.astype(np.int32)
    return hlo.sort(is_earlier, [flags, hlo.iota(mask.shape)])[1], hlo.unknown(hlo.sum(flags), 0, mask.size)


def where(hlo: Hlo, condition: Tensor) -> Tensor:
    mask = hlo.padded(condition, 0).astype(bool)
    order, count = _chosen(hlo, mask.reshape([-1]))
    steps = [prod(mask.shape[axis + 1 :]) for axis in range(mask.rank)]
    return hlo.prefix(hlo.remainder(order[:, None] / steps, mask.shape).astype(np.int64), 0, count)


def partition(hlo: Hlo, x: Tensor, partitions: Tensor, *, result_count: int) -> list[Tensor]:
    rows, flat = x.reshape([partitions.size, *x.shape[partitions.rank :]]), partitions.reshape([-1])
    chosen = (_chosen(hlo, flat == index) for index in range(result_count))
    return [hlo.prefix(hlo.take(rows, order), 0, count) for order, count in chosen]


def unique(hlo: Hlo, x: Tensor, *, result_count: int) -> list[Tensor]:
    def is_less(a: Tensor, b: Tensor, *positions: Tensor) -> Tensor:
        return hlo.compare(hlo.select(a == 0, 0, a), hlo.select(b == 0, 0, b), "LT", total=True)

    def numbered(flags: Tensor) -> Tensor:
        return hlo.op("Cumsum", flags.astype(np.int32), 0) - 1

    zeros = hlo.full(x.shape, 0)
    ordered, origins = hlo.sort(is_less, [x, hlo.iota(x.shape)])
    starts_run = hlo.concatenate([hlo.constant([True]), ordered[1:] != ordered[:-1]])
    runs = numbered(starts_run)
    firsts = hlo.scatter_nd(hlo.minimum, hlo.full(x.shape, x.size), runs[:, None], origins)
    is_first = hlo.scatter_nd(None, zeros, origins[:, None], starts_run.astype(np.int32))
    which = hlo.scatter_nd(None, zeros, origins[:, None], hlo.take(numbered(is_first), hlo.take(firsts, runs)))
    order, count = _chosen(hlo, is_first)
    counts = hlo.scatter_nd(hlo.add, zeros, which[:, None], 1)
    return [hlo.prefix(hlo.take(x, order), 0, count), which, hlo.prefix(counts, 0, count)][:result_count]


def _overlaps(hlo: Hlo, boxes: Tensor, index: Tensor) -> Tensor:
    """The intersection over union of each box with one of them."""
    low, high = hlo.minimum(boxes[:, :2], boxes[:, 2:]), hlo.maximum(boxes[:, :2], boxes[:, 2:])
    areas = hlo.prod(high - low, 1)
    sides = hlo.minimum(high, hlo.take(high, index)) - hlo.maximum(low, hlo.take(low, index))
    shared, own = hlo.prod(hlo.maximum(sides, 0), 1), hlo.take(areas, index)
    return hlo.select((areas <= 0) | (own <= 0), 0, shared / (areas + own - shared))


def non_max_suppression(
    hlo: Hlo,
    boxes: Tensor,
    scores: Tensor,
    most: Tensor,
    *thresholds: Tensor,
    op: tf.TFOp,
    pad_to_max_output_size: bool = False,
    iou_threshold: float = 0.5,
) -> list[Tensor]:
    """Each step takes the best box that is left, and takes out those that it overlaps."""
    has_overlaps = isinstance(op, tf.NonMaxSuppressionWithOverlapsOp)
    corners, left = hlo.widened(hlo.padded(boxes)), hlo.widened(hlo.padded(scores, -np.inf))
    given = [x.astype(left.dtype) for x in thresholds]
    overlap, least, sigma = *given, *hlo.alike(left, iou_threshold, -np.inf, 0)[1 + len(given) :]
    require(sigma.scalar == 0, "it suppresses softly")
    room = min(hlo.upper_bound(hlo.entries(most, [(0, left.size)])[0]), left.size)
    places, limit = hlo.iota(left.shape), hlo.minimum(most, room)

    def goes_on(count: Tensor, alive: Tensor, chosen: Tensor) -> Tensor:
        return (count < limit) & hlo.any(alive)

    def step(count: Tensor, alive: Tensor, chosen: Tensor) -> list[Tensor]:
        is_best = alive & (left == hlo.max(hlo.select(alive, left, -np.inf)))
        best = hlo.min(hlo.select(is_best, places, left.size))
        near = hlo.take(corners.transpose([1, 0]), best) if has_overlaps else _overlaps(hlo, corners, best)
        alive = alive & ~(near > overlap) & (places != best)
        return [count + 1, alive, hlo.dynamic_update_slice(chosen, best[None], [count])]

    count, chosen = hlo.constant(0), hlo.full([room], 0)
    if room:
        count, _, chosen = hlo.while_loop(goes_on, step, count, left > least, chosen)
    results = [chosen, hlo.select(hlo.iota([room]) < count, hlo.take(left, chosen), 0)]
    size = hlo.unknown(count, 0, room)
    results = [hlo.prefix(x, 0, most.scalar if pad_to_max_output_size else size) for x in results]
    return [*results[: max(len(op.results) - 1, 1)], hlo.from_entries(size)][: len(op.results)]
