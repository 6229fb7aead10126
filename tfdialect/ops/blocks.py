"""Ops that move blocks of an image into its batch or its channels, and back."""

from __future__ import annotations

import math
from collections.abc import Sequence

from xdsl.dialects.builtin import i64
from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.layouts import CHANNELS
from ..dialects.tf_type import Dims
from ..ir import dims, facts, types
from ..ir.arrays import Array, np
from ..ir.dims import Contradiction, require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .padding import pad, padded_shape
from .support import ints


def _verify_space_to_batch_nd(x: SSAValue, block_shape: SSAValue, paddings: SSAValue) -> None:
    for name, value, rank in ("block_shape", block_shape, 1), ("paddings", paddings, 2):
        require(
            values.may_have_rank(value, rank), f"requires rank of {name} = {rank}; got {values.rank(value)}"
        )
    (rows, columns), count = dims.with_rank(values.shape(paddings), 2), types.element_count(block_shape.type)
    require(columns in (None, 2), f"requires paddings.shape[1] to be 2; got {columns}")
    require(
        None in (count, rows) or count == rows, "requires block_shape.shape[0] must equal paddings.shape[0]"
    )
    shape = values.shape(x)
    require(shape is None or len(shape) > (count or rows or 0), "requires rank of input >= 1 + rank of block")
    blocks, amounts = values.ints(block_shape) or [], values.ints(paddings) or []
    for at, block in enumerate(blocks):
        require(block >= 1, f"requires all values of block_shape to be >= 1; failed for dimension {at}")
    for at, amount in enumerate(amounts):
        require(amount >= 0, f"requires all values of paddings to be >= 0; failed for dimension {at // 2}")
    axes = zip(dims.tail(shape) or (), blocks, amounts[::2], amounts[1::2], strict=False)
    for at, (size, block, low, high) in enumerate(axes):
        wanted = "requires block_shape[i] divides input_shape[i + 1] + paddings[i, 0] + paddings[i, 1]"
        require(size is None or (size + low + high) % block == 0, f"{wanted}; failed for i={at}")


def _verify_batch_to_space_nd(x: SSAValue, block_shape: SSAValue, crops: SSAValue) -> None:
    if (blocks := values.static_shape(block_shape)) and (shape := values.static_shape(crops)) is not None:
        given = ", ".join(map(str, shape))
        require(shape == (blocks[0], 2), f"crops should have shape [{blocks[0]}, 2] instead of {given}")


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


def _check_blocks(x: Array, block_shape: Array, amounts: Array) -> None:
    fits = block_shape.ndim == 1 and amounts.shape == (block_shape.size, 2) and x.ndim > block_shape.size
    require(fits and (block_shape > 0).all() and (amounts >= 0).all(), "the blocks do not fit the input")


def _space_to_batch_nd(x: Array, block_shape: Array, paddings: Array) -> Array:
    blocks, count = ints(block_shape), block_shape.size
    _check_blocks(x, block_shape, paddings)
    x = pad(x, np.pad(paddings, ((1, x.ndim - count - 1), (0, 0))))
    outer, rest = [n // block for n, block in zip(x.shape[1:], blocks, strict=False)], x.shape[count + 1 :]
    tiles = x.reshape(len(x), *(n for pair in zip(outer, blocks, strict=True) for n in pair), *rest)
    tiles = np.moveaxis(tiles, range(2, 2 * count + 1, 2), range(count))
    return tiles.reshape(len(x) * math.prod(blocks), *outer, *rest)


def _batch_to_space_nd(x: Array, block_shape: Array, crops: Array) -> Array:
    blocks, count = ints(block_shape), block_shape.size
    _check_blocks(x, block_shape, crops)
    batch, sizes = len(x) // math.prod(blocks), ints(block_shape * x.shape[1 : count + 1])
    tiles = np.moveaxis(x.reshape(*blocks, batch, *x.shape[1:]), range(count), range(2, 2 * count + 1, 2))
    kept = [slice(low, n - high) for (low, high), n in zip(crops.tolist(), sizes, strict=True)]
    require(all(each.start <= each.stop for each in kept), "the crops exceed the input")
    return tiles.reshape(batch, *sizes, *x.shape[count + 1 :])[(slice(None), *kept)]


define(
    "SpaceToBatchND",
    verify=_verify_space_to_batch_nd,
    infer=_infer_space_to_batch_nd,
    compute=_space_to_batch_nd,
    moves=slice(1),
    views=True,
)
define(
    "BatchToSpaceND",
    verify=_verify_batch_to_space_nd,
    infer=_infer_batch_to_space_nd,
    compute=_batch_to_space_nd,
    moves=slice(1),
    views=True,
)


def _ranked(name: str, value: SSAValue, rank: int) -> Dims:
    if not values.may_have_rank(value, rank):
        raise Contradiction(f"requires {name} to be a {rank}D tensor, but got '{value.type}'")
    return dims.with_rank(values.shape(value), rank)


def _verify_cropped(axis: int, before: int, after: int, crops: list[int] | None, block_size: int) -> None:
    name, first, last = ("height", "top", "bottom") if axis == 1 else ("width", "left", "right")
    wanted, whole = (
        f"requires output {name} (dimension {axis}) to be",
        f"input {name} (dimension {axis}) * block_size",
    )
    given, block = f"but got output {name} {after}, input {name} {before}", f"and block_size {block_size}"
    if crops is None:
        require(after <= before * block_size, f"{wanted} less than or equal to {whole}, {given}, {block}")
    else:
        low, high = crops[2 * axis - 2 : 2 * axis]
        amounts = f"crop_{first} {low}, crop_{last} {high}"
        message = f"{wanted} equal to {whole} - crop_{first} - crop_{last}, {given}, {amounts}, {block}"
        require(after == before * block_size - low - high, message)


def _verify_batch_to_space(x: SSAValue, crops: SSAValue, *, block_size: int, op: tf.BatchToSpaceOp) -> None:
    require(block_size > 0, "requires a positive block_size")
    before, area = _ranked("input", x, 4), "(block_size * block_size)"
    wanted = f"requires input batch (dimension 0) to be evenly divisible by {area}"
    given = f"but got input batch {before[0]} and block_size {block_size}"
    require((before[0] or 0) % block_size**2 == 0, f"{wanted}, {given}")
    if not types.shapes_compatible(_ranked("crops", crops, 2), (2, 2)):
        raise Contradiction(f"requires crops to be a tensor<2x2>, but got '{crops.type}'")
    if min((amounts := values.ints(crops)) or [0]) < 0:
        raise Contradiction(f"requires all crop values to be nonnegative, but got {tf.constant_value(crops)}")
    for axis, (m, n) in enumerate(zip(before, _ranked("output", op.output, 4), strict=True)):
        if m is None or n is None:
            continue
        if axis == 0:
            wanted = f"requires output batch (dimension 0) to be equal to input batch (dimension 0) / {area}"
            given = f"but got output batch {n}, input batch {m}, and block_size {block_size}"
            require(n * block_size**2 == m, f"{wanted}, {given}")
        elif axis == 3:
            wanted = "requires output depth (dimension 3) to be equal to input depth (dimension 3)"
            require(m == n, f"{wanted}, but got output depth {n} and input depth {m}")
        else:
            _verify_cropped(axis, m, n, amounts if amounts and len(amounts) == 4 else None, block_size)


def _square_blocks(x: Array, amounts: Array, *, block_size: int, op: tf.TFOp) -> Array:
    require(x.ndim == 4, "the input must have rank 4")
    kernel = _space_to_batch_nd if isinstance(op, tf.SpaceToBatchOp) else _batch_to_space_nd
    return kernel(x, np.array([block_size] * 2), amounts)


def _infer_square_blocks(x: Fact, amounts: Fact, *, block_size: int, op: tf.TFOp) -> Inferred:
    rule = _infer_space_to_batch_nd if isinstance(op, tf.SpaceToBatchOp) else _infer_batch_to_space_nd
    return rule(Fact(dims.with_rank(x.shape, 4)), facts.with_items((2,), [block_size] * 2), amounts)


@pattern
def batch_to_space_to_nd(op: tf.BatchToSpaceOp, rw: Rewriter) -> Outcome:
    if values.rank(op.input) == 4 and values.rank(op.crops) == 2:
        return rw.BatchToSpaceND(op.input, values.vector([op.block_size] * 2, i64), op.crops)


define("SpaceToBatch", infer=_infer_square_blocks, compute=_square_blocks, moves=slice(1))
define(
    "BatchToSpace",
    verify=_verify_batch_to_space,
    infer=_infer_square_blocks,
    compute=_square_blocks,
    moves=slice(1),
    patterns=[batch_to_space_to_nd],
)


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


define(
    "DepthToSpace SpaceToDepth",
    infer=_infer_space_and_depth,
    compute=_space_and_depth,
    moves=slice(1),
    layout=CHANNELS,
)
