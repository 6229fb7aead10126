"""`lower_bounded` for the ops that measure, cut, pad, join or reduce a tensor whose size depends on the data.

Any op that treats each row by itself needs none: `Hlo.by_rows` finds that out.
"""

from __future__ import annotations

from math import inf, prod
from typing import TYPE_CHECKING

from ..dialects import tf
from ..dialects.definitions import Hook
from ..ir import dims
from ..ir.arrays import np
from ..ir.dims import Contradiction, require
from .subscripts import decode, on_axes

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor
    from ..lowering.sizes import Extent


def shapes(hlo: Hlo, *inputs: Tensor) -> list[Tensor]:
    return [hlo.from_entries(hlo.extents(x)) for x in inputs]


def size(hlo: Hlo, x: Tensor) -> Tensor:
    return hlo.from_entries(prod(hlo.extents(x)))


def fill(hlo: Hlo, shape: Tensor, value: Tensor) -> Tensor:
    extents = hlo.entries(shape, [(0, inf)] * shape.size)
    return hlo.shaped(hlo.broadcast_to(value, [*map(hlo.upper_bound, extents)]), extents)


def range_(hlo: Hlo, start: Tensor, limit: Tensor, delta: Tensor) -> Tensor:
    require(start.kind == "i" and delta.scalar == 1, "its length depends on the data, and its step is not 1")
    (first,) = hlo.entries(start)
    count = hlo.entries(limit, [(first if isinstance(first, int) else -inf, inf)])[0] - first
    return hlo.prefix(hlo.iota([hlo.upper_bound(count)], 0, start.dtype) + start, 0, count)


def reshape(hlo: Hlo, x: Tensor, shape: Tensor, *, op: tf.TFOp) -> Tensor | list[Tensor]:
    """With the rows first, the true elements are the start of the padded ones."""
    given, wanted = hlo.extents(x), hlo.entries(shape)
    if x.bounded is not None and prod(x.bounded.padded.shape[: x.bounded.axis]) != 1:
        fixed = [n if isinstance(n, int) else -1 for n in wanted]
        return hlo.by_rows(op, [x, hlo.constant(fixed, shape.dtype)])
    if (missing := next((at for at, n in enumerate(wanted) if _is(n, -1)), None)) is not None:
        rest = -prod(wanted)
        if not isinstance(rest, int) or rest <= 0:
            raise Contradiction("the size to infer is not a whole multiple of another")
        wanted[missing] = prod(given) // rest
    require(
        all(isinstance(n, int) for n in [n for n in wanted if not _is(n, 1)][1:]), "its rows would be split"
    )
    bound = [*map(hlo.upper_bound, wanted)]
    return hlo.shaped(hlo.resized(hlo.padded(x).reshape([-1]), 0, prod(bound)).reshape(bound), wanted)


def _is(size: Extent, number: int) -> bool:
    return isinstance(size, int) and size == number


def pad(hlo: Hlo, x: Tensor, paddings: Tensor, value: Tensor | int = 0) -> Tensor:
    amounts = hlo.entries(paddings)
    before, extents = amounts[::2], hlo.extents(x)
    wanted = [low + n + high for low, n, high in zip(before, extents, amounts[1::2], strict=True)]
    return _placed(hlo, [(hlo.padded(x, value), before)], wanted, hlo.constant(value, x.dtype))


def _placed(hlo: Hlo, parts: list[tuple[Tensor, list[Extent]]], wanted: list[Extent], fill: Tensor) -> Tensor:
    """Each part at its offsets, over the padding of those before it."""
    ends = [[hlo.upper_bound(at) + n for at, n in zip(starts, x.shape, strict=True)] for x, starts in parts]
    whole = hlo.broadcast_to(fill, [*map(max, map(hlo.upper_bound, wanted), *ends)])
    for x, starts in parts:
        whole = hlo.dynamic_update_slice(whole, x, map(hlo.size_value, starts))
    return hlo.shaped(whole, wanted)


def concat(hlo: Hlo, *operands: Tensor, op: tf.TFOp) -> Tensor | list[Tensor]:
    axis, *inputs = operands if isinstance(op, tf.ConcatOp) else (operands[-1], *operands[:-1])
    wanted = hlo.extents(inputs[0])
    at, parts = dims.axis(axis.scalar, len(wanted)), list[tuple["Tensor", list["Extent"]]]()
    if any(x.bounded is not None and x.bounded.axis != at for x in inputs):
        return hlo.by_rows(op, operands)
    wanted[at] = 0
    for x in inputs:
        parts.append((hlo.padded(x), [wanted[at] if each == at else 0 for each in range(len(wanted))]))
        wanted[at] += hlo.extents(x)[at]
    return _placed(hlo, parts, wanted, hlo.constant(0, inputs[0].dtype))


def _cut(hlo: Hlo, x: Tensor, starts: list[Extent], extents: list[Extent]) -> Tensor:
    bound = [*map(hlo.upper_bound, extents)]
    room = [(0, max(hlo.upper_bound(at) + n - m, 0)) for at, n, m in zip(starts, bound, x.shape, strict=True)]
    return hlo.dynamic_slice(hlo.pad(x, room), map(hlo.size_value, starts), bound)


def slice_(hlo: Hlo, x: Tensor, begin: Tensor, size: Tensor) -> Tensor:
    whole = hlo.extents(x)
    most = [*map(hlo.upper_bound, whole)]
    starts = hlo.entries(begin, [(0, n) for n in most])
    extents = [
        hlo.if_negative(given, n - at + 1)
        for n, at, given in zip(whole, starts, hlo.entries(size, [(-1, n) for n in most]), strict=True)
    ]
    return hlo.shaped(_cut(hlo, hlo.padded(x), starts, extents), extents)


def strided_slice(hlo: Hlo, x: Tensor, begin: Tensor, end: Tensor, strides: Tensor, *, op: tf.TFOp) -> Tensor:
    whole = hlo.extents(x)
    most = max(map(hlo.upper_bound, whole), default=0)
    limits = [hlo.entries(each, [(-most, most)] * each.size) for each in (begin, end)]
    # Each bound stands as its place in `limits`, since a subscript holds only plain numbers.
    places = range(strides.size)
    padded, starts, extents, kept = hlo.padded(x), list["Extent"](), list["Extent"](), list["Extent"]()
    for subscript, _ in on_axes(decode(op, places, places, strides.ints), padded.shape):
        n = whole[len(starts)] if subscript is not None else 1
        if isinstance(subscript, slice):
            ends, step = (subscript.start, subscript.stop), subscript.step or 1
            first, last = (
                None if at is None else each[int(at)] for each, at in zip(limits, ends, strict=True)
            )
            if isinstance(n, int) and isinstance(first, int | None) and isinstance(last, int | None):
                padded = hlo.slice_along(padded, len(starts), first, last, step)
                first, last = 0, padded.shape[len(starts)]
            else:
                require(step == 1, "a slice whose size depends on the data has a stride")
                first = 0 if first is None else _position(hlo, first, n)
                last = n if last is None else _position(hlo, last, n)
            starts.append(first)
            extents.append(hlo.greatest(last - first, 0))
        elif isinstance(subscript, int):
            starts.append(_position(hlo, limits[0][subscript], n))
            extents.append(1)
        kept += [1] if subscript is None else extents[-1:] if isinstance(subscript, slice) else []
    return hlo.shaped(_cut(hlo, padded, starts, extents).reshape([*map(hlo.upper_bound, kept)]), kept)


def _position(hlo: Hlo, index: Extent, count: Extent) -> Extent:
    return hlo.least(hlo.greatest(hlo.if_negative(index, count), 0), count)


def gather(hlo: Hlo, x: Tensor, indices: Tensor, *others: Tensor, op: tf.TFOp) -> list[Tensor]:
    """Valid indices never reach the padding of the axes that they index."""
    if x.bounded is not None:
        if isinstance(op, tf.GatherNdOp):
            is_indexed = x.bounded.axis < hlo.padded(indices).shape[-1]
        else:
            is_indexed = x.bounded.axis == dims.axis(others[0].scalar if others else 0, x.bounded.padded.rank)
        x = hlo.padded(x, 0) if is_indexed else x
    return hlo.by_rows(op, [x, indices, *others])


def reduction(neutral: float) -> Hook:
    """An infinite `neutral` stands for the extreme of an integer type too."""

    def lower(hlo: Hlo, x: Tensor, axes: Tensor, *, op: tf.TFOp, keep_dims: bool) -> Tensor | list[Tensor]:
        padded = hlo.padded(x)
        reduced = {dims.axis(axis, padded.rank) for axis in axes.ints}
        if x.bounded is None or x.bounded.axis not in reduced:
            return hlo.by_rows(op, [x, axes])
        extreme = hlo.highest if neutral > 0 else hlo.lowest
        filled = hlo.padded(x, extreme(padded) if np.isinf(neutral) else neutral)
        if not isinstance(op, tf.MeanOp):
            return hlo.op(op.kind, filled, axes, keep_dims=keep_dims)
        total = hlo.sum(hlo.widened(filled), reduced, keep_dims)
        return total / hlo.size_value(prod(hlo.extents(x)[axis] for axis in reduced)).astype(total.dtype)

    return lower


def top_k(hlo: Hlo, x: Tensor, k: Tensor, *, op: tf.TFOp) -> list[Tensor]:
    """Equal elements keep their order, so the padding comes after all the true ones."""
    padded = hlo.padded(x)
    if x.bounded is not None and x.bounded.axis != padded.rank - 1:
        return hlo.by_rows(op, [x, k])
    (count,) = hlo.entries(k, [(0, padded.shape[-1])])
    most = hlo.constant(min(hlo.upper_bound(count), padded.shape[-1]), k.dtype)
    found = hlo.lower_as_static(op, [hlo.padded(x, hlo.lowest(padded)), most])
    return [hlo.prefix(each, -1, count) for each in found]


def scatter(indices_at: int, updates_at: int) -> Hook:
    """The updates in the padding get the index -1, and so are dropped."""

    def lower(hlo: Hlo, *operands: Tensor, op: tf.TFOp) -> list[Tensor]:
        given, indices = list(operands), operands[indices_at]
        require(
            indices.bounded and indices.kind == "i", "only the number of its updates may depend on the data"
        )
        given[indices_at], given[updates_at] = hlo.padded(indices, -1), hlo.padded(given[updates_at])
        return hlo.lower_as_static(op, given)

    return lower


def unsupported(hlo: Hlo, *operands: Tensor) -> None:
    """For an op whose padded form can look as if it kept the rows apart."""
    require(False, "it needs static shapes")
