"""Kernels that make, measure, reshape, join and pad tensors."""

import math
from typing import Any, Literal

import numpy as np

from ..dialects.tf_type import Shape
from ..ir.arrays import Array
from ..ir.limits import MAX_EXPANDED_SPLAT_BYTES
from ..ir.types import shapes_compatible
from .table import axis_of, indices_below, ints, is_integer, kernel, require, scalar


def zeros(shape: list[int] | tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    return np.full(shape, b"", dtype) if dtype.hasobject else np.zeros(shape, dtype)


@kernel("Const", "HostConst")
def const(*, value: Array) -> Array:
    require(type(value) is np.ndarray, "its values are elided, or in a form that cannot be read")
    fits = any(value.strides) or value.nbytes <= MAX_EXPANDED_SPLAT_BYTES
    require(
        fits, f"its one value would expand to {value.nbytes} bytes; the limit is {MAX_EXPANDED_SPLAT_BYTES}"
    )
    return value


@kernel("Identity", "Snapshot", "StopGradient", "PreventGradient", "DeepCopy", "GuaranteeConst")
def identity(x: Array) -> Array:
    return x


@kernel("IdentityN")
def identity_n(*values: Array) -> tuple[Array, ...]:
    return values


@kernel("EnsureShape")
def ensure_shape(x: Array, *, shape: Shape) -> Array:
    require(shapes_compatible(x.shape, shape), f"shape {list(x.shape)} is not the expected one")
    return x


@kernel("Shape", "ShapeN")
def shape_n(*values: Array) -> list[Array]:
    return [np.array(value.shape, np.int64) for value in values]


@kernel("Size")
def size(x: Array) -> int:
    return x.size


@kernel("Rank")
def rank(x: Array) -> int:
    return x.ndim


@kernel("Fill")
def fill(dims: Array, value: Array) -> Array:
    return np.broadcast_to(value.reshape(()), ints(dims))


@kernel("ZerosLike")
def zeros_like(x: Array) -> Array:
    return np.broadcast_to(zeros((), x.dtype), x.shape)


@kernel("OnesLike")
def ones_like(x: Array) -> Array:
    return np.broadcast_to(np.ones((), x.dtype), x.shape)


@kernel("Empty")
def empty(dims: Array, *, result_dtype: np.dtype[Any]) -> Array:
    return np.broadcast_to(zeros((), result_dtype), ints(dims))


@kernel("Range")
def range_(start: Array, limit: Array, delta: Array) -> Array:
    first, last, step = scalar(start), scalar(limit), scalar(delta)
    require(step != 0 and (last - first) * step >= 0, f"cannot go from {first} to {last} in steps of {step}")
    count = -((first - last) // step) if is_integer(start) else math.ceil(abs((limit - start) / delta))
    return start + indices_below(count).astype(start.dtype) * delta


@kernel("LinSpace")
def lin_space(start: Array, stop: Array, count: Array) -> Array:
    require(scalar(count) > 0, "the number of values must be positive")
    return np.linspace(float(scalar(start)), float(scalar(stop)), int(scalar(count)))


@kernel("Reshape")
def reshape(x: Array, shape: Array) -> Array:
    dims = ints(shape)
    require(shape.ndim <= 1 and min(dims, default=0) >= -1, f"{dims} is not a shape")
    if 0 in dims and dims.count(-1) == 1:  # TensorFlow infers the size from the sizes that are not zero.
        missing = math.prod(filter(None, x.shape)) // -math.prod(filter(None, dims))
        dims[dims.index(-1)] = missing
    return x.reshape(dims)


@kernel("ExpandDims")
def expand_dims(x: Array, axis: Array) -> Array:
    return np.expand_dims(x, axis_of(axis, x.ndim + 1))


@kernel("Squeeze")
def squeeze(x: Array, *, squeeze_dims: list[int]) -> Array:
    return x.squeeze(tuple({axis_of(axis, x.ndim) for axis in squeeze_dims}) or None)


@kernel("Transpose")
def transpose(x: Array, permutation: Array) -> Array:
    return x.transpose(ints(permutation))


@kernel("ConjugateTranspose")
def conjugate_transpose(x: Array, permutation: Array) -> Array:
    return transpose(x.conj() if x.dtype.kind == "c" else x, permutation)


@kernel("InvertPermutation")
def invert_permutation(x: Array) -> Array:
    require(x.ndim == 1 and sorted(ints(x)) == list(range(x.size)), "the input is not a permutation")
    return np.argsort(x)


@kernel("BroadcastTo")
def broadcast_to(x: Array, shape: Array) -> Array:
    return np.broadcast_to(x, ints(shape))


@kernel("BroadcastArgs")
def broadcast_args(a: Array, b: Array) -> Array:
    return np.array(np.broadcast_shapes(tuple(ints(a)), tuple(ints(b))), np.int64)


@kernel("BroadcastGradientArgs")
def broadcast_gradient_args(a: Array, b: Array) -> list[Array]:
    full = len(broadcast_args(a, b))
    padded = [np.array([1] * (full - shape.size) + ints(shape)) for shape in (a, b)]
    differ = ints(a) != ints(b)
    return [np.flatnonzero((shape == 1) & differ) for shape in padded]


@kernel("Tile")
def tile(x: Array, multiples: Array) -> Array:
    require(multiples.shape == (x.ndim,), f"expected {x.ndim} multiples")
    return np.tile(x, ints(multiples))


@kernel("ConcatV2")
def concat_v2(*inputs: Array) -> Array:
    return np.concatenate(inputs[:-1], axis_of(inputs[-1], inputs[0].ndim))


@kernel("Concat")
def concat(axis: Array, *values: Array) -> Array:
    return concat_v2(*values, axis)


@kernel("ConcatOffset")
def concat_offset(axis: Array, *shapes: Array) -> list[Array]:
    table = np.stack(shapes)
    along = indices_below(table.shape[1]) == axis_of(axis, table.shape[1])
    require(((table == table[0]) | along).all(), "the shapes differ off the axis")
    return list((np.cumsum(table, 0) - table) * along)


@kernel("Pack")
def pack(*values: Array, axis: int) -> Array:
    return np.stack(values, axis)


@kernel("Unpack")
def unpack(x: Array, *, axis: int) -> list[Array]:
    moved = np.moveaxis(x, axis, 0)
    return [moved[index, ...] for index in range(len(moved))]


@kernel("Split")
def split(axis: Array, x: Array, *, result_count: int) -> list[Array]:
    return np.split(x, result_count, axis_of(axis, x.ndim))


@kernel("SplitV")
def split_v(x: Array, sizes: Array, axis: Array) -> list[Array]:
    along, lengths = axis_of(axis, x.ndim), ints(sizes)
    if -1 in lengths:
        lengths[lengths.index(-1)] = x.shape[along] - sum(lengths) - 1
    require(min(lengths) >= 0 and sum(lengths) == x.shape[along], f"sizes {ints(sizes)} do not fit the input")
    return np.split(x, np.cumsum(lengths)[:-1], along)


@kernel("Pad", "PadV2")
def pad(x: Array, paddings: Array, value: Array | None = None) -> Array:
    require(paddings.shape == (x.ndim, 2) and (paddings >= 0).all(), "the paddings do not fit the input")
    padded = zeros(ints(paddings.sum(1) + x.shape), x.dtype) if x.ndim else x.copy()
    if value is not None:
        padded[...] = value
    padded[(*(slice(low, low + n) for low, n in zip(ints(paddings[:, 0]), x.shape, strict=True)), ...)] = x
    return padded


@kernel("MirrorPad")
def mirror_pad(x: Array, paddings: Array, *, mode: str) -> Array:
    style: Literal["reflect", "symmetric"] = "reflect" if mode == "REFLECT" else "symmetric"
    require((np.array(x.shape) - (mode == "REFLECT") >= paddings.T).all(), "the paddings exceed the input")
    return np.pad(x, paddings, style)


@kernel("ReverseV2")
def reverse(x: Array, axes: Array) -> Array:
    return np.flip(x, tuple(ints(axes))) if axes.size else x


@kernel("ReverseSequence")
def reverse_sequence(x: Array, lengths: Array, *, seq_dim: int, batch_dim: int) -> Array:
    result = x.copy()
    rows = np.moveaxis(result, (batch_dim, seq_dim), (0, 1))
    for row, length in zip(rows, ints(lengths), strict=True):
        require(0 <= length <= len(row), f"length {length} is out of range")
        row[:length] = row[:length][::-1].copy()
    return result


@kernel("Roll")
def roll(x: Array, shift: Array, axis: Array) -> Array:
    return np.roll(x, ints(shift), ints(axis))


@kernel("OneHot")
def one_hot(indices: Array, depth: Array, on: Array, off: Array, *, axis: int) -> Array:
    require(scalar(depth) >= 0, "the depth must not be negative")
    return np.moveaxis(np.where(indices[..., None] == indices_below(scalar(depth)), on, off), -1, axis)


@kernel("SpaceToBatchND")
def space_to_batch(x: Array, block_shape: Array, paddings: Array) -> Array:
    blocks, count = ints(block_shape), block_shape.size
    x = pad(x, np.pad(paddings, ((1, x.ndim - count - 1), (0, 0))))
    outer, rest = [n // block for n, block in zip(x.shape[1:], blocks, strict=False)], x.shape[count + 1 :]
    tiles = x.reshape(len(x), *(n for pair in zip(outer, blocks, strict=True) for n in pair), *rest)
    tiles = np.moveaxis(tiles, range(2, 2 * count + 1, 2), range(count))
    return tiles.reshape(len(x) * math.prod(blocks), *outer, *rest)


@kernel("BatchToSpaceND")
def batch_to_space(x: Array, block_shape: Array, crops: Array) -> Array:
    blocks, count = ints(block_shape), block_shape.size
    batch, sizes = len(x) // math.prod(blocks), ints(block_shape * x.shape[1 : count + 1])
    tiles = np.moveaxis(x.reshape(*blocks, batch, *x.shape[1:]), range(count), range(2, 2 * count + 1, 2))
    kept = [slice(low, n - high) for (low, high), n in zip(crops.tolist(), sizes, strict=True)]
    return tiles.reshape(batch, *sizes, *x.shape[count + 1 :])[(slice(None), *kept)]


@kernel("DepthToSpace")
def depth_to_space(x: Array, *, block_size: int, data_format: str) -> Array:
    require(data_format == "NHWC", f"the format {data_format} is not supported")
    (n, h, w, c), b = x.shape, block_size
    return x.reshape(n, h, w, b, b, c // b**2).swapaxes(2, 3).reshape(n, h * b, w * b, c // b**2)


@kernel("SpaceToDepth")
def space_to_depth(x: Array, *, block_size: int, data_format: str) -> Array:
    require(data_format == "NHWC", f"the format {data_format} is not supported")
    (n, h, w, c), b = x.shape, block_size
    return x.reshape(n, h // b, b, w // b, b, c).swapaxes(2, 3).reshape(n, h // b, w // b, c * b * b)
