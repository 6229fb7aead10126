"""Ops that find elements by their order: the extremes, the top k, and places in sorted lists."""

from __future__ import annotations

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from .elementwise import binary
from .support import axis_of, scalar


def _infer_position(x: Fact, axis: Fact) -> Inferred:
    if x.shape:
        return dims.unknown(len(x.shape) - 1) if axis.scalar is None else dims.replaced(x.shape, axis.scalar)


def _is_unordered(_: Array, k: Array, *, sorted: bool) -> bool:
    return not sorted and scalar(k) > 1


def top_k(x: Array, k: Array) -> tuple[Array, Array]:
    require(0 <= scalar(k) <= x.shape[-1], f"cannot take {k} of {x.shape[-1]} elements")
    # Sorting the reversed rows keeps the first of equal values first, with no negation to overflow.
    order = (x.shape[-1] - 1 - np.argsort(x[..., ::-1], kind="stable"))[..., ::-1][..., : scalar(k)]
    return np.take_along_axis(x, order, -1), order


define("ArgMax", infer=_infer_position, compute=binary(lambda x, axis: np.argmax(x, axis_of(axis, x.ndim))))
define("ArgMin", infer=_infer_position, compute=binary(lambda x, axis: np.argmin(x, axis_of(axis, x.ndim))))
define("TopKV2", infer="[*b,?] {k} -> [*b,k]", compute=top_k, ambiguous=_is_unordered)
define("TopK TopKUnique TopKWithUnique", infer="[*b,?] -> [*b,@k]")
define("NthElement", infer="[*b,?] -> *b")
define("InTopK InTopKV2", infer="[b,?] [b] -> [b]")
