"""Ops that add a border to a tensor."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from xdsl.ir import SSAValue

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.layouts import Layout
from ..dialects.tf_type import Shape
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import Size, require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter
from . import bounded
from .scattering import scatter
from .support import indices_below, ints, zeros

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


def padded_shape(shape: Shape, paddings: Sequence[Size] | None, sign: int = 1) -> Shape:
    """`paddings` has two amounts for each axis. With a negative `sign`, they are taken off."""
    if paddings is None:
        return dims.same_rank(shape)
    require(len(paddings) % 2 == 0, "needs two paddings for each dimension")
    signed = [None if amount is None else sign * amount for amount in paddings]
    sizes = dims.with_rank(shape, len(paddings) // 2)
    return tuple(map(dims.total, zip(sizes, signed[::2], signed[1::2], strict=True)))


def _verify_pad(x: SSAValue, paddings: SSAValue, value: SSAValue | None = None) -> None:
    require(values.may_have_rank(paddings, 2), "failed to verify that operand 1 is 2-D")


def _infer_pad(x: Fact, paddings: Fact, value: Fact | None = None) -> Inferred:
    return padded_shape(x.shape, paddings.entries)


def pad(x: Array, paddings: Array, value: Array | None = None) -> Array:
    require(paddings.shape == (x.ndim, 2) and (paddings >= 0).all(), "the paddings do not fit the input")
    padded = zeros(ints(paddings.sum(1) + x.shape), x.dtype) if x.ndim else x.copy()
    if value is not None:
        require(value.ndim == 0, "the value to pad with must be a scalar")
        padded[...] = value
    padded[(*(slice(low, low + n) for low, n in zip(ints(paddings[:, 0]), x.shape, strict=True)), ...)] = x
    return padded


def _decompose_pad(rw: Rewriter, x: SSAValue, paddings: SSAValue) -> Outcome:
    require(values.is_number(x.type), "its elements are not numbers")
    return rw.PadV2(x, paddings, 0)


def _lower_pad(hlo: Hlo, x: Tensor, paddings: Tensor, value: Tensor | None = None) -> Tensor:
    return hlo.pad(x, paddings.array.tolist(), 0 if value is None else value)


_PADS: dict[str, Any] = {
    "verify": _verify_pad,
    "infer": _infer_pad,
    "compute": pad,
    "moves": slice(0, None, 2),
    "views": True,
    "computes_sizes": True,
    "lower": _lower_pad,
    "lower_bounded": bounded.pad,
    "layout": Layout(per_dimension=("paddings",)),
}
define("Pad", decompose=_decompose_pad, **_PADS)
define("PadV2", **_PADS)


def _mirrored_places(size: int, low: int, high: int, mode: str) -> Array:
    """Which element each element of a padded axis is."""
    require(
        0 <= min(low, high) <= max(low, high) <= size - (mode == "REFLECT"), "the paddings exceed the input"
    )
    return np.pad(indices_below(size), (low, high), "reflect" if mode == "REFLECT" else "symmetric")


def _mirror_pad(x: Array, paddings: Array, *, mode: str) -> Array:
    require(paddings.shape == (x.ndim, 2), "the paddings do not fit the input")
    for axis, (low, high) in enumerate(paddings.tolist()):
        x = np.take(x, _mirrored_places(x.shape[axis], low, high, mode), axis)
    return x


def _mirror_pad_grad(dy: Array, paddings: Array, *, mode: str) -> Array:
    require(paddings.shape == (dy.ndim, 2), "the paddings do not fit the input")
    for axis, (low, high) in enumerate(paddings.tolist()):
        rows = np.moveaxis(dy, axis, 0)
        places = _mirrored_places(size := len(rows) - low - high, low, high, mode)
        dy = np.moveaxis(scatter(np.add, zeros((size, *rows.shape[1:]), dy.dtype), places, rows), 0, axis)
    return dy


def _infer_unpad(x: Fact, paddings: Fact) -> Inferred:
    return padded_shape(x.shape, paddings.entries, -1)


def _lower_mirror_pad(hlo: Hlo, x: Tensor, paddings: Tensor, *, mode: str) -> Tensor:
    edge = int(mode == "REFLECT")
    for axis, (low, high) in enumerate(paddings.array.tolist()):
        end = x.shape[axis] - edge
        require(max(low, high) <= end, "the paddings exceed the input")
        first, last = hlo.slice_along(x, axis, edge, edge + low), hlo.slice_along(x, axis, end - high, end)
        x = hlo.concatenate([hlo.reverse(first, axis), x, hlo.reverse(last, axis)], axis)
    return x


def _lower_mirror_pad_grad(hlo: Hlo, dy: Tensor, paddings: Tensor, *, mode: str) -> Tensor:
    for axis, (low, high) in enumerate(paddings.array.tolist()):
        rows, size = hlo.moveaxis(dy, axis, 0), dy.shape[axis] - low - high
        places = hlo.constant(_mirrored_places(size, low, high, mode)[:, None], np.int32)
        sums = hlo.scatter_nd(hlo.add, hlo.full((size, *rows.shape[1:]), 0, dy.dtype), places, rows)
        dy = hlo.moveaxis(sums, 0, axis)
    return dy


define(
    "MirrorPad",
    verify=_verify_pad,
    infer=_infer_pad,
    compute=_mirror_pad,
    moves=slice(1),
    views=True,
    lower=_lower_mirror_pad,
    layout=Layout(per_dimension=("paddings",)),
)
define(
    "MirrorPadGrad",
    verify=_verify_pad,
    infer=_infer_unpad,
    compute=_mirror_pad_grad,
    lower=_lower_mirror_pad_grad,
)
