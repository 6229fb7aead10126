"""The ops that choose a number of elements by the data, as bounded tensors."""

from __future__ import annotations

from math import prod
from typing import TYPE_CHECKING

from ..ir.arrays import np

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
    which = hlo.scatter_nd(
        None, zeros, origins[:, None], hlo.take(numbered(is_first), hlo.take(firsts, runs))
    )
    order, count = _chosen(hlo, is_first)
    counts = hlo.scatter_nd(hlo.add, zeros, which[:, None], 1)
    return [hlo.prefix(hlo.take(x, order), 0, count), which, hlo.prefix(counts, 0, count)][:result_count]
