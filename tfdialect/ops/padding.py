"""Ops that add a border to a tensor."""

from __future__ import annotations

from collections.abc import Sequence

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.layouts import Layout
from ..dialects.tf_type import Shape
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import Size, require
from ..ir.facts import Fact
from .support import ints, zeros


def padded_shape(shape: Shape, paddings: Sequence[Size] | None, sign: int = 1) -> Shape:
    """`paddings` has two amounts for each axis. With a negative `sign`, they are taken off."""
    if paddings is None:
        return dims.same_rank(shape)
    require(len(paddings) % 2 == 0, "needs two paddings for each dimension")
    signed = [None if amount is None else sign * amount for amount in paddings]
    sizes = dims.with_rank(shape, len(paddings) // 2)
    return tuple(map(dims.total, zip(sizes, signed[::2], signed[1::2], strict=True)))


def _infer_pad(x: Fact, paddings: Fact, value: Fact | None = None) -> Inferred:
    return padded_shape(x.shape, paddings.entries)


def pad(x: Array, paddings: Array, value: Array | None = None) -> Array:
    require(paddings.shape == (x.ndim, 2) and (paddings >= 0).all(), "the paddings do not fit the input")
    padded = zeros(ints(paddings.sum(1) + x.shape), x.dtype) if x.ndim else x.copy()
    if value is not None:
        padded[...] = value
    padded[(*(slice(low, low + n) for low, n in zip(ints(paddings[:, 0]), x.shape, strict=True)), ...)] = x
    return padded


define(
    "Pad PadV2",
    infer=_infer_pad,
    compute=pad,
    moves=slice(0, None, 2),
    views=True,
    computes_sizes=True,
    layout=Layout(per_dimension=("paddings",)),
)


def _mirror_pad(x: Array, paddings: Array, *, mode: str) -> Array:
    require((np.array(x.shape) - (mode == "REFLECT") >= paddings.T).all(), "the paddings exceed the input")
    return np.pad(x, paddings, "reflect" if mode == "REFLECT" else "symmetric")


def _infer_unpad(x: Fact, paddings: Fact) -> Inferred:
    return padded_shape(x.shape, paddings.entries, -1)


define(
    "MirrorPad",
    infer=_infer_pad,
    compute=_mirror_pad,
    moves=slice(1),
    views=True,
    layout=Layout(per_dimension=("paddings",)),
)
define("MirrorPadGrad", infer=_infer_unpad)
