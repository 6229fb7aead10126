"""Ops that find elements by their order: the extremes, the top k, and places in sorted lists."""

from __future__ import annotations

from functools import partial
from typing import Literal

from xdsl.ir import SSAValue

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..rewrite import values
from .support import axis_of, scalar, widened


def _infer_position(x: Fact, axis: Fact) -> Inferred:
    if x.shape:
        return dims.unknown(len(x.shape) - 1) if axis.scalar is None else dims.replaced(x.shape, axis.scalar)


def _position(function: str, worst: float, x: Array, axis: Array) -> Array:
    """The first of the best. A NaN never is."""
    x = widened(x)
    if x.dtype.kind == "f":
        x = np.where(np.isnan(x), worst, x)
    return getattr(np, function)(x, axis_of(axis, x.ndim))


define("ArgMax", infer=_infer_position, compute=partial(_position, "argmax", -float("inf")))
define("ArgMin", infer=_infer_position, compute=partial(_position, "argmin", float("inf")))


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
    is_target = np.arange(predictions.shape[1]) == targets[:, None]
    better = predictions > np.where(is_target, predictions, 0).sum(1, keepdims=True)
    return is_target.any(1) & np.isfinite(predictions).all(1) & (better.sum(1) < k)


def _in_top_k_v2(predictions: Array, targets: Array, k: Array) -> Array:
    return _in_top_k(predictions, targets, k=scalar(k))


define("TopK", infer="[*b,?] -> [*b,@k]", compute=_top_k, ambiguous=_is_unordered)
define(
    "TopKV2", verify=_verify_top_k, infer="[*b,?] {k} -> [*b,k]", compute=_top_k_v2, ambiguous=_is_unordered
)
define("TopKUnique TopKWithUnique", infer="[*b,?] -> [*b,@k]")
define("NthElement", infer="[*b,?] -> *b", compute=_nth_element)
define("InTopK", infer="[b,?] [b] -> [b]", compute=_in_top_k)
define("InTopKV2", infer="[b,?] [b] -> [b]", compute=_in_top_k_v2)


def _search(side: Literal["left", "right"], rows: Array, sought: Array) -> Array:
    require(rows.ndim == sought.ndim == 2 and len(rows) == len(sought), "needs two matrices of equal height")
    found = [np.searchsorted(*pair, side) for pair in zip(widened(rows), widened(sought), strict=True)]
    return np.array(found, np.int64).reshape(sought.shape)


def _is_unsorted(rows: Array, _: Array) -> bool:
    return bool((rows[..., 1:] < rows[..., :-1]).any())


def _bucketize(x: Array, *, boundaries: list[float]) -> Array:
    require(boundaries == sorted(boundaries), "the boundaries must be sorted")
    compared = x if x.dtype == np.float64 else x.astype(np.float32)
    return np.searchsorted(np.array(boundaries, np.float32), compared, "right")


define("LowerBound", infer="[b,?] [b,n] -> [b,n]", compute=partial(_search, "left"), ambiguous=_is_unsorted)
define("UpperBound", infer="[b,?] [b,n] -> [b,n]", compute=partial(_search, "right"), ambiguous=_is_unsorted)
define("Bucketize", compute=_bucketize)
