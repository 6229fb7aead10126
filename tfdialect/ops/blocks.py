"""Ops that move blocks of an image into its batch, and back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial, reduce
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import i64
from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.tf_type import Dims, Shape
from ..ir import dims, facts, types
from ..ir.arrays import Array, np
from ..ir.dims import Contradiction, require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .padding import pad, padded_shape
from .shapes import static_sizes
from .support import ints

if TYPE_CHECKING:
    pass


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


def _infer_batch_to_space_nd(x: Fact, block_shape: Fact, crops: Fact) -> Shape:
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


def _as_int64(rw: Rewriter, x: SSAValue) -> SSAValue:
    return x if types.element_type(x.type) == i64 else rw.Cast(x, DstT=i64, Truncate=False)


def _elements_of(rw: Rewriter, x: SSAValue, count: int) -> Sequence[SSAValue]:
    """Each as a vector of one."""
    return rw.add(tf.SplitOp(rw.constant(0), x, num_split=count)).output


def _decompose_space_to_batch_nd(
    rw: Rewriter, x: SSAValue, block_shape: SSAValue, paddings: SSAValue
) -> Outcome:
    shape, count = values.static_shape(x), types.element_count(block_shape.type)
    if shape is None or not count or values.static_shape(paddings) is None or not values.is_number(x.type):
        return rw.reject("it needs static shapes and numbers")
    require(len(shape) <= 8, "TensorFlow pads no more than 8 dimensions")
    rest, first = len(shape) - count - 1, rw.constant(0, i64)
    no_padding, given = rw.constant([[0, 0]], i64), tf.known_fact(paddings).entries or [None] * 2 * count
    amounts = rw.ConcatV2([no_padding, _as_int64(rw, paddings), *[no_padding] * rest], first)
    padded_type = types.with_shape(x.type, padded_shape(shape, [0, 0, *given, *[0, 0] * rest]))
    padded = rw.PadV2(x, amounts, 0, result_type=padded_type)
    low, high = rw.add(tf.UnpackOp(amounts, axis=1, num=2)).output
    batch, *sizes = _elements_of(rw, rw.AddV2(rw.AddV2(low, high), shape), len(shape))
    blocks = _elements_of(rw, _as_int64(rw, block_shape), count)
    outer = [rw.Div(size, block) for size, block in zip(sizes, blocks, strict=False)]
    tiled = [batch, *(each for pair in zip(outer, blocks, strict=True) for each in pair), *sizes[count:]]
    order = [*range(2, 2 * count + 1, 2), 0, *range(1, 2 * count, 2), *range(2 * count + 1, len(tiled))]
    tiles = rw.Transpose(rw.Reshape(padded, rw.ConcatV2(tiled, first)), values.vector(order, i64))
    return rw.Reshape(tiles, rw.ConcatV2([reduce(rw.Mul, blocks, batch), *outer, *sizes[count:]], first))


def _decompose_batch_to_space_nd(
    rw: Rewriter, x: SSAValue, block_shape: SSAValue, crops: SSAValue
) -> Outcome:
    shape, blocks, amounts = values.static_shape(x), values.ints(block_shape), values.ints(crops)
    if shape is None or blocks is None or amounts is None:
        return rw.reject("it needs a static shape, and constant blocks and crops")
    require(len(shape) <= 8, "TensorFlow slices no more than 8 dimensions")
    result = static_sizes(_infer_batch_to_space_nd(*map(tf.known_fact, (x, block_shape, crops))))
    count, batch, long = len(blocks), result[0], partial(values.vector, like=i64)
    order = [
        count,
        *(axis for at in range(count) for axis in (count + 1 + at, at)),
        *range(2 * count + 1, count + len(shape)),
    ]
    tiles = rw.Transpose(rw.Reshape(x, long([*blocks, batch, *shape[1:]])), long(order))
    spread = [
        batch,
        *(size * block for size, block in zip(shape[1:], blocks, strict=False)),
        *shape[count + 1 :],
    ]
    starts = [0, *amounts[::2], *[0] * (len(shape) - count - 1)]
    return rw.Slice(rw.Reshape(tiles, long(spread)), long(starts), long(result))


define(
    "SpaceToBatchND",
    verify=_verify_space_to_batch_nd,
    infer=_infer_space_to_batch_nd,
    compute=_space_to_batch_nd,
    moves=slice(1),
    views=True,
    decompose=_decompose_space_to_batch_nd,
)
define(
    "BatchToSpaceND",
    verify=_verify_batch_to_space_nd,
    infer=_infer_batch_to_space_nd,
    compute=_batch_to_space_nd,
    moves=slice(1),
    views=True,
    decompose=_decompose_batch_to_space_nd,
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


def _decompose_square_blocks(
    rw: Rewriter, x: SSAValue, amounts: SSAValue, *, block_size: int, op: tf.TFOp
) -> Outcome:
    return rw.build(f"{op.kind}ND", x, values.vector([block_size] * 2, i64), amounts)


define(
    "SpaceToBatch",
    infer=_infer_square_blocks,
    compute=_square_blocks,
    moves=slice(1),
    decompose=_decompose_square_blocks,
)
define(
    "BatchToSpace",
    verify=_verify_batch_to_space,
    infer=_infer_square_blocks,
    compute=_square_blocks,
    moves=slice(1),
    patterns=[batch_to_space_to_nd],
    decompose=_decompose_square_blocks,
)
