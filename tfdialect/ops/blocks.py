"""Ops that move blocks of an image into its batch or its channels, and back."""

from __future__ import annotations

import math

from xdsl.dialects.builtin import i64

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.layouts import CHANNELS
from ..dialects.tf_type import Dims
from ..ir import dims, facts
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .padding import pad, padded_shape
from .support import ints


def _spatial(shape: Dims, count: int) -> Dims:
    require(len(shape) > count, f"needs a tensor of rank {count + 1} or more, but gets {dims.text(shape)}")
    return shape[1 : count + 1]


def _infer_space_to_batch_nd(x: Fact, block_shape: Fact, paddings: Fact) -> Inferred:
    if x.shape is None or (block := block_shape.entries) is None:
        return dims.same_rank(x.shape)
    padded = padded_shape(_spatial(x.shape, len(block)), paddings.entries) or ()
    return (dims.product([x.size(0), *block]), *map(dims.divide, padded, block), *x.shape[len(block) + 1 :])


def _infer_batch_to_space_nd(x: Fact, block_shape: Fact, crops: Fact) -> Inferred:
    if x.shape is None or (block := block_shape.entries) is None:
        return dims.same_rank(x.shape)
    spread = tuple(map(dims.product, zip(_spatial(x.shape, len(block)), block, strict=True)))
    cropped = padded_shape(spread, crops.entries, -1) or ()
    return (dims.divide(x.size(0), dims.product(block)), *cropped, *x.shape[len(block) + 1 :])


def _space_to_batch_nd(x: Array, block_shape: Array, paddings: Array) -> Array:
    blocks, count = ints(block_shape), block_shape.size
    x = pad(x, np.pad(paddings, ((1, x.ndim - count - 1), (0, 0))))
    outer, rest = [n // block for n, block in zip(x.shape[1:], blocks, strict=False)], x.shape[count + 1 :]
    tiles = x.reshape(len(x), *(n for pair in zip(outer, blocks, strict=True) for n in pair), *rest)
    tiles = np.moveaxis(tiles, range(2, 2 * count + 1, 2), range(count))
    return tiles.reshape(len(x) * math.prod(blocks), *outer, *rest)


def _batch_to_space_nd(x: Array, block_shape: Array, crops: Array) -> Array:
    blocks, count = ints(block_shape), block_shape.size
    batch, sizes = len(x) // math.prod(blocks), ints(block_shape * x.shape[1 : count + 1])
    tiles = np.moveaxis(x.reshape(*blocks, batch, *x.shape[1:]), range(count), range(2, 2 * count + 1, 2))
    kept = [slice(low, n - high) for (low, high), n in zip(crops.tolist(), sizes, strict=True)]
    return tiles.reshape(batch, *sizes, *x.shape[count + 1 :])[(slice(None), *kept)]


define(
    "SpaceToBatchND", infer=_infer_space_to_batch_nd, compute=_space_to_batch_nd, moves=slice(1), views=True
)
define(
    "BatchToSpaceND", infer=_infer_batch_to_space_nd, compute=_batch_to_space_nd, moves=slice(1), views=True
)


def _infer_square_blocks(x: Fact, amounts: Fact, *, block_size: int, op: tf.TFOp) -> Inferred:
    rule = _infer_space_to_batch_nd if isinstance(op, tf.SpaceToBatchOp) else _infer_batch_to_space_nd
    return rule(Fact(dims.with_rank(x.shape, 4)), facts.with_items((2,), [block_size] * 2), amounts)


@pattern
def batch_to_space_to_nd(op: tf.BatchToSpaceOp, rw: Rewriter) -> Outcome:
    if values.rank(op.input) == 4 and values.rank(op.crops) == 2:
        return rw.BatchToSpaceND(op.input, values.vector([op.block_size] * 2, i64), op.crops)


define("SpaceToBatch", infer=_infer_square_blocks)
define("BatchToSpace", infer=_infer_square_blocks, patterns=[batch_to_space_to_nd])


def _infer_space_and_depth(x: Fact, *, block_size: int, data_format: str, op: tf.TFOp) -> Inferred:
    if len(data_format) != 4:
        return None
    shrunk, factors = "HW" if isinstance(op, tf.SpaceToDepthOp) else "C", {"N": 1, "C": block_size**2}
    return tuple(
        dims.divide(size, factor) if letter in shrunk else dims.product([size, factor])
        for letter, size in zip(data_format, dims.with_rank(x.shape, 4), strict=True)
        for factor in [factors.get(letter, block_size)]
    )


def _depth_to_space(x: Array, *, block_size: int, data_format: str) -> Array:
    require(data_format == "NHWC", f"the format {data_format} is not supported")
    (n, h, w, c), b = x.shape, block_size
    return x.reshape(n, h, w, b, b, c // b**2).swapaxes(2, 3).reshape(n, h * b, w * b, c // b**2)


def _space_to_depth(x: Array, *, block_size: int, data_format: str) -> Array:
    require(data_format == "NHWC", f"the format {data_format} is not supported")
    (n, h, w, c), b = x.shape, block_size
    return x.reshape(n, h // b, b, w // b, b, c).swapaxes(2, 3).reshape(n, h // b, w // b, c * b * b)


define("DepthToSpace", infer=_infer_space_and_depth, compute=_depth_to_space, moves=slice(1), layout=CHANNELS)
define("SpaceToDepth", infer=_infer_space_and_depth, compute=_space_to_depth, moves=slice(1), layout=CHANNELS)
