"""The builder's ops that combine elements: reductions, windows, products, scatter and sort."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ..dialects import stablehlo
from ..dialects.stablehlo.op import Padding
from ..ir import dims, types
from .elementwise import Elementwise
from .emitter import Computation, element_of
from .shaping import Axes, axes_of, broadcast_shape
from .tensor import Operand, Tensor

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

Combiner = Callable[[Tensor, Tensor], Tensor]
_Ints = Sequence[int]


def _unless_ones(items: _Ints | None) -> _Ints | None:
    return None if items is None or set(items) <= {1} else items


def _unless_zeros(padding: Padding | None) -> Padding | None:
    return padding if padding is not None and any(map(any, padding)) else None


class Combining(Elementwise):
    def reduce_many(
        self, combine: Computation, inputs: Sequence[Tensor], initial: Sequence[Operand], axes: Axes = None
    ) -> list[Tensor]:
        """`combine(a0, a1, ..., b0, b1, ...)` must be commutative, and `initial` neutral for it."""
        starts = [self.constant(start, x.dtype) for x, start in zip(inputs, initial, strict=True)]
        body = self.scalar_region(combine, [*inputs, *inputs])
        reduced = axes_of(axes, inputs[0].rank)
        return self.emit_all(stablehlo.ReduceOp, *inputs, *starts, dimensions=reduced, regions=[body])

    def reduce(
        self, combine: Combiner, x: Tensor, initial: Operand, axes: Axes = None, keepdims: bool = False
    ) -> Tensor:
        reduced = axes_of(axes, x.rank)
        result = self.reduce_many(combine, [x], [initial], reduced)[0] if reduced else x
        return (
            result.reshape([1 if at in reduced else n for at, n in enumerate(x.shape)])
            if keepdims
            else result
        )

    def sum(self, x: Tensor, axes: Axes = None, keepdims: bool = False) -> Tensor:
        return self.reduce(self.add, self.widened(x), 0, axes, keepdims).astype(x.dtype)

    def prod(self, x: Tensor, axes: Axes = None, keepdims: bool = False) -> Tensor:
        return self.reduce(self.multiply, self.widened(x), 1, axes, keepdims).astype(x.dtype)

    def max(self, x: Tensor, axes: Axes = None, keepdims: bool = False) -> Tensor:
        return self.reduce(self.maximum, x, self.lowest(x), axes, keepdims)

    def min(self, x: Tensor, axes: Axes = None, keepdims: bool = False) -> Tensor:
        return self.reduce(self.minimum, x, self.highest(x), axes, keepdims)

    def any(self, x: Tensor, axes: Axes = None, keepdims: bool = False) -> Tensor:
        return self.reduce(self.or_, x, False, axes, keepdims)

    def all(self, x: Tensor, axes: Axes = None, keepdims: bool = False) -> Tensor:
        return self.reduce(self.and_, x, True, axes, keepdims)

    def reduce_window(
        self,
        combine: Combiner,
        x: Tensor,
        initial: Operand,
        window: _Ints,
        strides: _Ints | None = None,
        padding: Padding | None = None,
        *,
        base_dilations: _Ints | None = None,
        window_dilations: _Ints | None = None,
    ) -> Tensor:
        """Each list has an item for every axis. The padding holds `initial`."""
        return self.emit(
            stablehlo.ReduceWindowOp,
            *self.alike(x, initial),
            window_dimensions=window,
            window_strides=_unless_ones(strides),
            padding=_unless_zeros(padding),
            base_dilations=_unless_ones(base_dilations),
            window_dilations=_unless_ones(window_dilations),
            regions=[self.scalar_region(combine, [x, x])],
        )

    def select_and_scatter(
        self, keeps: Combiner, x: Tensor, source: Tensor, window: _Ints, strides: _Ints, padding: Padding
    ) -> Tensor:
        """Add each element of `source` at the place in its window that `keeps(earlier, later)` chooses."""
        return self.emit(
            stablehlo.SelectAndScatterOp,
            *self.alike(x, source, 0),
            window_dimensions=window,
            window_strides=strides,
            padding=padding,
            regions=[self.scalar_region(keeps, [x, x]), self.scalar_region(self.add, [x, x])],
        )

    def dot_general(
        self,
        a: Tensor,
        b: Tensor,
        contracting: Sequence[_Ints],
        batch: Sequence[_Ints] = ((), ()),
        dtype: DTypeLike | None = None,
    ) -> Tensor:
        """Both are pairs of lists of axes. The result has the batch, then the rest of `a`, then of `b`."""
        listed = zip([*batch, *contracting], (a, b, a, b), strict=True)
        numbers = tuple(tuple(dims.axis(axis, x.rank) for axis in axes) for axes, x in listed)
        return self.emit(
            stablehlo.DotGeneralOp,
            a,
            b,
            dot_dimension_numbers=stablehlo.DotDimensionsAttr(numbers),
            result_type=None if dtype is None else types.scalar_type(element_of(dtype)),
        )

    def matmul(self, a: Operand, b: Operand, transpose_a: bool = False, transpose_b: bool = False) -> Tensor:
        """Of matrices, or of batches of them, which broadcast."""
        lhs, rhs = self.alike(a, b)
        contracting = [-2 if transpose_a else -1], [-1 if transpose_b else -2]
        if rhs.rank == 2:
            return self.dot_general(lhs, rhs, contracting)
        batch = broadcast_shape(lhs.shape[:-2], rhs.shape[:-2])
        lhs, rhs = (self.broadcast_to(x, (*batch, *x.shape[-2:])) for x in (lhs, rhs))
        return self.dot_general(lhs, rhs, contracting, [range(len(batch))] * 2)

    def convolution(
        self,
        x: Tensor,
        kernel: Tensor,
        layouts: Sequence[str],
        strides: _Ints | None = None,
        padding: Padding | None = None,
        *,
        lhs_dilation: _Ints | None = None,
        rhs_dilation: _Ints | None = None,
        feature_groups: int = 1,
        batch_groups: int = 1,
    ) -> Tensor:
        """`layouts` is `("b01f", "01io", "b01f")` for NHWC. The lists are of the spatial axes."""
        return self.emit(
            stablehlo.ConvolutionOp,
            x,
            kernel,
            dimension_numbers=stablehlo.ConvDimensionsAttr(tuple(map(tuple, layouts))),
            window_strides=_unless_ones(strides),
            padding=_unless_zeros(padding),
            lhs_dilation=_unless_ones(lhs_dilation),
            rhs_dilation=_unless_ones(rhs_dilation),
            feature_group_count=feature_groups,
            batch_group_count=batch_groups,
        )

    def scatter(
        self, combine: Combiner | None, x: Tensor, indices: Tensor, updates: Tensor, **numbers: _Ints | int
    ) -> Tensor:
        """With the specification's names for `numbers`. An update out of range is dropped.

        With no `combine`, an update replaces the element, and which of several does is up to the consumer.
        """
        if not x.size or not updates.size:
            return x
        return self.emit(
            stablehlo.ScatterOp,
            x,
            indices,
            updates,
            scatter_dimension_numbers=stablehlo.ScatterDimensionsAttr.of(**numbers),
            regions=[self.scalar_region(combine or _second, [x, x])],
        )

    def scatter_nd(self, combine: Combiner | None, x: Tensor, indices: Tensor, updates: Operand) -> Tensor:
        """As `tf.TensorScatterAdd` and the like. `updates` broadcasts."""
        *batch, depth = indices.shape
        if not depth:
            return self.scatter_nd(combine, x[None], self.full((*batch, 1), 0), updates)[0]
        shape = (*batch, *x.shape[depth:])
        return self.scatter(
            combine,
            x,
            indices,
            self.broadcast_to(self.constant(updates, x.dtype), shape),
            update_window_dims=range(len(batch), len(shape)),
            inserted_window_dims=range(depth),
            scatter_dims_to_operand_dims=range(depth),
            index_vector_dim=len(batch),
        )

    def sort(self, comes_first: Computation, inputs: Sequence[Tensor], axis: int = -1) -> list[Tensor]:
        """Stable. `comes_first(a0, b0, a1, b1, ...)` gets a pair of scalars for each input."""
        comparator = self.scalar_region(comes_first, [x for x in inputs for _ in range(2)])
        at = dims.axis(axis, inputs[0].rank)
        return self.emit_all(stablehlo.SortOp, *inputs, dimension=at, is_stable=True, regions=[comparator])

    def fft(self, x: Tensor, kind: str, lengths: _Ints) -> Tensor:
        """`kind` is FFT, IFFT, RFFT or IRFFT."""
        return self.emit(stablehlo.FftOp, x, fft_type=stablehlo.FftTypeAttr(kind), fft_length=lengths)


def _second(old: Tensor, new: Tensor) -> Tensor:
    return new
