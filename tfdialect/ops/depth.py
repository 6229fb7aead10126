"""Ops that move blocks of an image into its channels, and back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.layouts import CHANNELS
from ..ir import dims
from ..ir.arrays import Array
from ..ir.dims import require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter

if TYPE_CHECKING:
    pass


def _infer_space_and_depth(x: Fact, *, block_size: int, data_format: str, op: tf.TFOp) -> Inferred:
    if len(data_format) != 4:
        return None
    shrunk, factors = "HW" if isinstance(op, tf.SpaceToDepthOp) else "C", {"N": 1, "C": block_size**2}
    return tuple(
        dims.divide(size, factor) if letter in shrunk else dims.product([size, factor])
        for letter, size in zip(data_format, dims.with_rank(x.shape, 4), strict=True)
        for factor in [factors.get(letter, block_size)]
    )


def _depth_steps(shape: Sequence[int], block: int, data_format: str, op: tf.TFOp) -> tuple[list[int], ...]:
    """A shape to take, the order to put its axes in, and the shape to end with."""
    require(data_format in ("NHWC", "NCHW"), f"the format {data_format} is not supported")
    require(len(shape) == 4, "the input must have rank 4")
    # The letters i and j are the row and the column within a block.
    spread = ["Hi" if axis == "H" else "Wj" if axis == "W" else axis for axis in data_format]
    deep = ["ijC" if axis == "C" else axis for axis in data_format]
    before, after = (spread, deep) if isinstance(op, tf.SpaceToDepthOp) else (deep, spread)
    sizes = {"i": block, "j": block}
    for group, size in zip(before, shape, strict=True):
        sizes[group.strip("ij")] = dims.divide(size, block ** (len(group) - 1)) or 0
    letters = "".join(before)
    order = [letters.index(letter) for letter in "".join(after)]
    return [sizes[letter] for letter in letters], order, [math.prod(map(sizes.__getitem__, g)) for g in after]


def _space_and_depth(x: Array, *, block_size: int, data_format: str, op: tf.TFOp) -> Array:
    split, order, shape = _depth_steps(x.shape, block_size, data_format, op)
    return x.reshape(split).transpose(order).reshape(shape)


def _decompose_space_and_depth(
    rw: Rewriter, x: SSAValue, *, block_size: int, data_format: str, op: tf.TFOp
) -> Outcome:
    batch, *sizes = dims.with_rank(values.shape(x), 4)
    require(all(sizes), "the sizes of an image are not known")
    split, order, shape = _depth_steps(
        [-1 if batch is None else batch, *filter(None, sizes)], block_size, data_format, op
    )
    return rw.Reshape(rw.Transpose(rw.Reshape(x, split), order), shape)


define(
    "DepthToSpace SpaceToDepth",
    infer=_infer_space_and_depth,
    compute=_space_and_depth,
    moves=slice(1),
    decompose=_decompose_space_and_depth,
    layout=CHANNELS,
)
