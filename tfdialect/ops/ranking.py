"""Ops that find elements by their order: the extremes, the top k, and places in sorted lists."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Literal

from xdsl.dialects.builtin import f32, f64, i32
from xdsl.ir import SSAValue

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir import dims, types
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter
from . import bounded
from .support import axis_of, indices_below, scalar, widened

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


def _infer_position(x: Fact, axis: Fact) -> Inferred:
    if x.shape:
        return dims.unknown(len(x.shape) - 1) if axis.scalar is None else dims.replaced(x.shape, axis.scalar)


def _position(function: str, worst: float, x: Array, axis: Array) -> Array:
    """The first of the best. A NaN never is."""
    x = widened(x)
    if x.dtype.kind == "f":
        x = np.where(np.isnan(x), worst, x)
    return getattr(np, function)(x, axis_of(axis, x.ndim))


def first_place(hlo: Hlo, found: Tensor, axis: int) -> Tensor:
    """The least index along `axis` at which `found` is true."""
    return hlo.min(hlo.select(found, hlo.iota(found.shape, axis), found.shape[axis]), axis)


def _lower_position(method: str, hlo: Hlo, x: Tensor, axis: Tensor) -> Tensor:
    along = dims.axis(axis.scalar, x.rank)
    require(x.shape[along], "the axis has no elements")
    if x.kind == "f":
        x = hlo.select(hlo.is_nan(x), hlo.lowest(x) if method == "max" else hlo.highest(x), x)
    return first_place(hlo, x == getattr(hlo, method)(x, along, keepdims=True), along)


define(
    "ArgMax",
    infer=_infer_position,
    compute=partial(_position, "argmax", -float("inf")),
    lower=partial(_lower_position, "max"),
)
define(
    "ArgMin",
    infer=_infer_position,
    compute=partial(_position, "argmin", float("inf")),
    lower=partial(_lower_position, "min"),
)


def _verify_top_k(x: SSAValue, k: SSAValue) -> None:
    require(values.rank(x) != 0, "requires input operand to have at least 1 dimension")
    require(not values.rank(k), "requires k operand to be 0D tensor")


def _top_k(x: Array, *, k: int) -> tuple[Array, Array]:
    require(x.ndim > 0 and 0 <= k <= x.shape[-1], f"cannot take the top {k} of shape {list(x.shape)}")
    # Sorting the reversed rows keeps the first of equal values first, with no negation to overflow.
    order = (x.shape[-1] - 1 - np.argsort(widened(x)[..., ::-1], kind="stable"))[..., ::-1][..., :k]
    return np.take_along_axis(x, order, -1), order


def _top_k_v2(x: Array, k: Array) -> tuple[Array, Array]:
    return _top_k(x, k=scalar(k))


def _is_unordered(*_: Array, sorted: bool) -> bool:
    return not sorted


def _nth_element(x: Array, n: Array, *, reverse: bool) -> Array:
    require(x.ndim > 0 and 0 <= scalar(n) < x.shape[-1], f"shape {list(x.shape)} has no element {n}")
    place = x.shape[-1] - 1 - scalar(n) if reverse else scalar(n)
    return np.partition(widened(x), place)[..., place]


def _in_top_k(predictions: Array, targets: Array, *, k: int) -> Array:
    """Ties count for the target. A row that is not finite, or a target out of range, gives false."""
    require(predictions.ndim == 2 and targets.shape == predictions.shape[:1], "needs one target for each row")
    is_target: Array = np.equal.outer(targets, indices_below(predictions.shape[1]))
    better = predictions > np.where(is_target, predictions, 0).sum(1, keepdims=True)
    return is_target.any(1) & np.isfinite(predictions).all(1) & (better.sum(1) < k)


def _in_top_k_v2(predictions: Array, targets: Array, k: Array) -> Array:
    return _in_top_k(predictions, targets, k=scalar(k))


def descending(hlo: Hlo, x: Tensor) -> list[Tensor]:
    """The rows sorted, with NaN first and equal elements in their order, and where each element was."""

    def comes_first(a: Tensor, b: Tensor, *_: Tensor) -> Tensor:
        return (a > b) | (hlo.is_nan(a) & ~hlo.is_nan(b)) if x.kind == "f" else a > b

    return hlo.sort(comes_first, [x, hlo.iota(x.shape, -1)])


def _lower_top_k(hlo: Hlo, x: Tensor, *, k: int) -> list[Tensor]:
    return [each[..., :k] for each in descending(hlo, x)]


def _lower_top_k_v2(hlo: Hlo, x: Tensor, k: Tensor) -> list[Tensor]:
    return _lower_top_k(hlo, x, k=k.scalar)


def _lower_nth_element(hlo: Hlo, x: Tensor, n: Tensor, *, reverse: bool) -> Tensor:
    return hlo.take(descending(hlo, x)[0], n if reverse else x.shape[-1] - 1 - n, -1)


def _lower_in_top_k(hlo: Hlo, predictions: Tensor, targets: Tensor, *, k: Tensor | int) -> Tensor:
    is_target = hlo.iota(predictions.shape, 1, targets.dtype) == targets[:, None]
    better = predictions > hlo.sum(hlo.select(is_target, predictions, 0), 1, keepdims=True)
    is_decided = hlo.any(is_target, 1) & hlo.all(hlo.is_finite(predictions), 1)
    return is_decided & (hlo.sum(better.astype(targets.dtype), 1) < k)


def _lower_in_top_k_v2(hlo: Hlo, predictions: Tensor, targets: Tensor, k: Tensor) -> Tensor:
    return _lower_in_top_k(hlo, predictions, targets, k=k)


def _to_top_k_v2(rw: Rewriter, x: SSAValue, *, k: int) -> Outcome:
    return rw.become("TopKV2", [x, rw.constant(k)])


define(
    "TopK",
    infer="[*b,?] -> [*b,@k]",
    compute=_top_k,
    ambiguous=_is_unordered,
    decompose=_to_top_k_v2,
    lower=_lower_top_k,
    retired=True,
)
define(
    "TopKV2",
    verify=_verify_top_k,
    infer="[*b,?] {k} -> [*b,k]",
    compute=_top_k_v2,
    ambiguous=_is_unordered,
    lower=_lower_top_k_v2,
    lower_bounded=bounded.top_k,
)
define("TopKUnique TopKWithUnique", infer="[*b,?] -> [*b,@k]")
define("NthElement", infer="[*b,?] -> *b", compute=_nth_element, lower=_lower_nth_element)
define("InTopK", infer="[b,?] [b] -> [b]", compute=_in_top_k, lower=_lower_in_top_k)
define("InTopKV2", infer="[b,?] [b] -> [b]", compute=_in_top_k_v2, lower=_lower_in_top_k_v2)


def _search(side: Literal["left", "right"], rows: Array, sought: Array) -> Array:
    require(rows.ndim == sought.ndim == 2 and len(rows) == len(sought), "needs two matrices of equal height")
    pairs: Iterable[tuple[Array, Array]] = zip(widened(rows), widened(sought), strict=True)
    found = [row.searchsorted(each, side) for row, each in pairs]
    return np.array(found, np.int64).reshape(sought.shape)


def _is_unsorted(rows: Array, _: Array) -> bool:
    return bool((rows[..., 1:] < rows[..., :-1]).any())


def _bucketize(x: Array, *, boundaries: list[float]) -> Array:
    require(boundaries == sorted(boundaries), "the boundaries must be sorted")
    compared = x if x.dtype == np.float64 else x.astype(np.float32)
    return np.searchsorted(np.array(boundaries, np.float32), compared, "right")


def bisect(side: Literal["left", "right"], hlo: Hlo, rows: Tensor, sought: Tensor) -> Tensor:
    """Finds the bits of each place, from the highest down."""
    length, place = rows.shape[1], hlo.full(sought.shape, 0)
    row_starts, flat = hlo.iota(sought.shape) * length, rows.reshape([-1])
    for power in reversed(range(length.bit_length())):
        tried = place + (1 << power)
        last = hlo.take(flat, row_starts + tried - 1)
        is_before = last < sought if side == "left" else ~(sought < last)
        place = hlo.select(is_before & (tried <= length), tried, place)
    return place


def _lower_bucketize(hlo: Hlo, x: Tensor, *, boundaries: list[float]) -> Tensor:
    sought = (x if x.dtype == np.float64 else x.astype(np.float32)).reshape([1, -1])
    return bisect("right", hlo, hlo.constant([boundaries], sought.dtype), sought).reshape(x.shape)


define(
    "LowerBound",
    infer="[b,?] [b,n] -> [b,n]",
    compute=partial(_search, "left"),
    ambiguous=_is_unsorted,
    lower=partial(bisect, "left"),
)
define(
    "UpperBound",
    infer="[b,?] [b,n] -> [b,n]",
    compute=partial(_search, "right"),
    ambiguous=_is_unsorted,
    lower=partial(bisect, "right"),
)


def count_boundaries(rw: Rewriter, x: SSAValue, boundaries: SSAValue) -> SSAValue:
    """How many of the vector `boundaries` are not above each element of `x`. None is above a NaN."""
    above = rw.Cast(rw.Less(rw.ExpandDims(x, -1), boundaries), DstT=i32)
    return rw.Sub(rw.Size(boundaries), rw.Sum(above, -1))


def _decompose_bucketize(rw: Rewriter, x: SSAValue, *, boundaries: list[float]) -> Outcome:
    require(boundaries == sorted(boundaries), "the boundaries must be sorted")
    compared = x if types.element_type(x.type) in (f32, f64) else rw.Cast(x, DstT=f32)
    return count_boundaries(rw, compared, rw.constant(boundaries, compared.type))


define("Bucketize", compute=_bucketize, decompose=_decompose_bucketize, lower=_lower_bucketize)
