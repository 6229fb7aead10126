"""The builder's ops that make or move elements. Axes may count from the end."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from math import prod
from typing import TYPE_CHECKING, cast

import numpy as np

from ..dialects import stablehlo
from ..ir import dims, types
from ..ir.dims import require
from .emitter import Emitter, element_of
from .tensor import Operand, Tensor

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

Axes = int | Iterable[int] | None
"""One axis, several, or None for all."""


def axes_of(axes: Axes, rank: int) -> list[int]:
    """In order, each once."""
    listed = range(rank) if axes is None else axes if isinstance(axes, Iterable) else [axes]
    return sorted({dims.axis(int(axis), rank) for axis in listed})


def broadcast_shape(*shapes: Sequence[int]) -> tuple[int, ...]:
    return cast(tuple[int, ...], reduce(dims.broadcast, map(tuple, shapes), ()))


def _is_uniform(x: Tensor) -> bool:
    return x.constant is not None and x.size > 0 and (x.size == 1 or not any(x.constant.strides))


class Shaping(Emitter):
    def full(self, shape: Sequence[int], value: Operand, dtype: DTypeLike | None = None) -> Tensor:
        return self.broadcast_to(self.constant(value, dtype), shape)

    def full_like(self, x: Tensor, value: Operand) -> Tensor:
        return self.full(x.shape, value, x.dtype)

    def iota(self, shape: Sequence[int], axis: int = 0, dtype: DTypeLike = np.int32) -> Tensor:
        """Each element is its index along `axis`."""
        type_ = types.tensor_type(shape, element_of(dtype))
        return self.emit(stablehlo.IotaOp, iota_dimension=dims.axis(axis, len(shape)), result_type=type_)

    def reshape(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        """One size may be -1."""
        rest = prod(size for size in shape if size != -1)
        sizes = tuple(int(size) if size != -1 else x.size // max(rest, 1) for size in shape)
        if sizes == x.shape:
            return x
        if x.constant is not None:
            return self.constant(x.constant.reshape(sizes))
        if x.value is not None and isinstance(earlier := x.value.owner, stablehlo.ReshapeOp):
            return self.reshape(self.wrap(earlier.operand), sizes)
        return self.emit(stablehlo.ReshapeOp, x, result_type=types.with_shape(x.type, sizes))

    def expand_dims(self, x: Tensor, axis: int) -> Tensor:
        at = dims.axis(axis, x.rank + 1)
        return self.reshape(x, (*x.shape[:at], 1, *x.shape[at:]))

    def transpose(self, x: Tensor, permutation: Sequence[int]) -> Tensor:
        order = [dims.axis(int(axis), x.rank) for axis in permutation]
        if order == list(range(x.rank)):
            return x
        if x.constant is not None:
            return self.constant(x.constant.transpose(order))
        return self.emit(stablehlo.TransposeOp, x, permutation=order)

    def moveaxis(self, x: Tensor, source: int, destination: int) -> Tensor:
        order = list(range(x.rank))
        order.insert(dims.axis(destination, x.rank), order.pop(dims.axis(source, x.rank)))
        return self.transpose(x, order)

    def broadcast_in_dim(self, x: Tensor, shape: Sequence[int], axes: Sequence[int]) -> Tensor:
        """Dimension `i` of `x` becomes `axes[i]` of the result."""
        placed = [dims.axis(axis, len(shape)) for axis in axes]
        if tuple(shape) == x.shape and placed == list(range(x.rank)):
            return x
        if _is_uniform(x) and all(size in (1, shape[at]) for size, at in zip(x.shape, placed, strict=True)):
            return self.constant(np.broadcast_to(np.asarray(x.array[(0,) * x.rank], x.dtype), tuple(shape)))
        type_ = types.with_shape(x.type, shape)
        return self.emit(stablehlo.BroadcastInDimOp, x, broadcast_dimensions=placed, result_type=type_)

    def broadcast_to(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        require(x.rank <= len(shape), f"cannot broadcast shape {list(x.shape)} to {list(shape)}")
        return self.broadcast_in_dim(x, shape, range(len(shape) - x.rank, len(shape)))

    def broadcast(self, *operands: Tensor) -> list[Tensor]:
        shape = broadcast_shape(*(each.shape for each in operands))
        return [self.broadcast_to(each, shape) for each in operands]

    def reverse(self, x: Tensor, axes: Axes) -> Tensor:
        turned = [axis for axis in axes_of(axes, x.rank) if x.shape[axis] > 1]
        return self.emit(stablehlo.ReverseOp, x, dimensions=turned) if turned else x

    def slice(
        self, x: Tensor, starts: Sequence[int], limits: Sequence[int], strides: Sequence[int] | None = None
    ) -> Tensor:
        """`x[a:b, c]` is often handier."""
        steps = [1] * x.rank if strides is None else list(strides)
        if not any(starts) and tuple(limits) == x.shape and set(steps) <= {1}:
            return x
        if x.constant is not None and all(
            0 <= a <= b <= n for a, b, n in zip(starts, limits, x.shape, strict=True)
        ):
            return self.constant(x.constant[(*map(slice, starts, limits, steps), ...)])
        return self.emit(stablehlo.SliceOp, x, start_indices=starts, limit_indices=limits, strides=steps)

    def slice_along(self, x: Tensor, axis: int, start: int | None, stop: int | None, step: int = 1) -> Tensor:
        """`x[start:stop:step]` on one axis."""
        return x[(*[slice(None)] * dims.axis(axis, x.rank), slice(start, stop, step))]

    def _starts(self, starts: Iterable[Operand], rank: int) -> list[Tensor]:
        given = list(starts)
        return self.alike(*given, *[0] * (rank - len(given))) if rank else []

    def dynamic_slice(self, x: Tensor, starts: Iterable[Operand], sizes: Sequence[int]) -> Tensor:
        """`starts` are scalars or a vector, and zero for the last axes. They are clamped so that it fits."""
        if tuple(sizes) == x.shape:
            return x
        return self.emit(stablehlo.DynamicSliceOp, x, *self._starts(starts, x.rank), slice_sizes=sizes)

    def dynamic_update_slice(self, x: Tensor, update: Tensor, starts: Iterable[Operand]) -> Tensor:
        if update.shape == x.shape:
            return update
        return self.emit(stablehlo.DynamicUpdateSliceOp, x, update, *self._starts(starts, x.rank))

    def concatenate(self, parts: Sequence[Operand], axis: int = 0) -> Tensor:
        tensors = self.alike(*parts)
        at = dims.axis(axis, tensors[0].rank)
        kept = [each for each in tensors if each.shape[at]] or tensors[:1]
        return kept[0] if len(kept) == 1 else self.emit(stablehlo.ConcatenateOp, *kept, dimension=at)

    def stack(self, parts: Sequence[Operand], axis: int = 0) -> Tensor:
        return self.concatenate([self.expand_dims(each, axis) for each in self.alike(*parts)], axis)

    def pad(
        self,
        x: Tensor,
        padding: Sequence[Sequence[int]],
        value: Operand = 0,
        interior: Sequence[int] | None = None,
    ) -> Tensor:
        """A low and a high amount for each axis. A negative one crops."""
        low, high, gaps = (
            [each[0] for each in padding],
            [each[1] for each in padding],
            interior or [0] * x.rank,
        )
        if not any([*low, *high, *gaps]):
            return x
        return self.emit(
            stablehlo.PadOp,
            *self.alike(x, value),
            edge_padding_low=low,
            edge_padding_high=high,
            interior_padding=gaps,
        )

    def gather(
        self, x: Tensor, indices: Tensor, sizes: Sequence[int], **numbers: Sequence[int] | int
    ) -> Tensor:
        """With the specification's names for `numbers`. An index out of range is clamped."""
        dimensions = stablehlo.GatherDimensionsAttr.of(**numbers)
        return self.emit(stablehlo.GatherOp, x, indices, dimension_numbers=dimensions, slice_sizes=sizes)

    def take(self, x: Tensor, indices: Operand, axis: int = 0, batch_dims: int = 0) -> Tensor:
        """As `tf.GatherV2`, but an index out of range is clamped. With no rows to take, it gives zeros."""
        rows, at = self.constant(indices), dims.axis(axis, x.rank)
        shape = (*x.shape[:at], *rows.shape[batch_dims:], *x.shape[at + 1 :])
        if not x.size or not rows.size:
            return self.full(shape, 0, x.dtype)
        if not rows.rank:
            one = self.dynamic_slice(x, [*[0] * at, rows], (*x.shape[:at], 1, *x.shape[at + 1 :]))
            return self.reshape(one, shape)
        return self.gather(
            x,
            rows,
            [1 if each == at or each < batch_dims else size for each, size in enumerate(x.shape)],
            offset_dims=[*range(batch_dims, at), *range(at + rows.rank - batch_dims, len(shape))],
            collapsed_slice_dims=[at],
            operand_batching_dims=range(batch_dims),
            start_indices_batching_dims=range(batch_dims),
            start_index_map=[at],
            index_vector_dim=rows.rank,
        )

    def gather_nd(self, x: Tensor, indices: Tensor) -> Tensor:
        """As `tf.GatherNd`, with the edge cases of `take`."""
        *batch, depth = indices.shape
        shape = (*batch, *x.shape[depth:])
        if not x.size or not indices.size:
            return self.full(shape, 0, x.dtype) if depth else self.broadcast_to(x, shape)
        return self.gather(
            x,
            indices,
            [*[1] * depth, *x.shape[depth:]],
            offset_dims=range(len(batch), len(shape)),
            collapsed_slice_dims=range(depth),
            start_index_map=range(depth),
            index_vector_dim=len(batch),
        )
