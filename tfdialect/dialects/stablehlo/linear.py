"""Products, convolution, solvers and the Fourier transform."""

from collections.abc import Sequence
from typing import Any, cast

from xdsl.dialects.builtin import ComplexType, f32, f64
from xdsl.ir import Attribute
from xdsl.irdl import operand_def, opt_prop_def, prop_def, result_def

from ...ir import attrs, types
from ...ir.dims import divide, require
from .attributes import ConvDimensionsAttr, DotDimensionsAttr, FftTypeAttr, TransposeAttr
from .op import (
    HloOp,
    element,
    hlo_op,
    real_element,
    require_axes,
    require_kinds,
    require_same,
    shape,
    window_counts,
    without,
)


class _Product(HloOp):
    lhs = operand_def()
    rhs = operand_def()
    precision_config = opt_prop_def()
    result = result_def()

    def shaped(self, sizes: Sequence[int]) -> Sequence[Attribute]:
        """The result may have a wider element type, in which the sums are then taken."""
        require_same("element type for both operands", map(element, self.operands))
        return [types.with_shape((self.stated if self.results else self.lhs).type, sizes)]


@hlo_op
class DotGeneralOp(_Product):
    name = "stablehlo.dot_general"
    dot_dimension_numbers = prop_def(DotDimensionsAttr)

    def infer(self) -> Sequence[Attribute]:
        numbers = self.typed("dot_dimension_numbers", DotDimensionsAttr).data
        paired: list[tuple[list[int], list[int]]] = []
        free: list[int] = []
        for sizes, batch, contracting in zip(
            map(shape, self.operands), numbers[:2], numbers[2:], strict=True
        ):
            require_axes("batching and contracting dimensions", [*batch, *contracting], len(sizes))
            paired.append(([sizes[axis] for axis in batch], [sizes[axis] for axis in contracting]))
            free += without(sizes, [*batch, *contracting])
        require_same("batch and contracted sizes on both sides", paired)
        return self.shaped([*paired[0][0], *free])


@hlo_op
class ConvolutionOp(_Product):
    name = "stablehlo.convolution"
    dimension_numbers = prop_def(ConvDimensionsAttr)
    window_strides = opt_prop_def()
    padding = opt_prop_def()
    lhs_dilation = opt_prop_def()
    rhs_dilation = opt_prop_def()
    window_reversal = opt_prop_def()
    feature_group_count = prop_def()
    batch_group_count = prop_def()

    def infer(self) -> Sequence[Attribute]:
        labels = self.typed("dimension_numbers", ConvDimensionsAttr).data
        require_same(
            "rank for operands and dimension numbers", map(len, (*map(shape, self.operands), *labels))
        )
        spatial = [str(axis) for axis in range(len(labels[0]) - 2)]
        for found, others in zip(labels, ("bf", "io", "bf"), strict=True):
            require(sorted(found) == sorted([*spatial, *others]), f"has bad dimensions [{', '.join(found)}]")
        image, kernel = (dict(zip(labels[at], shape(self.operands[at]), strict=True)) for at in (0, 1))
        features, batches = self.integer("feature_group_count"), self.integer("batch_group_count")
        require(min(features, batches) == 1, "needs positive group counts, of which one is 1")
        require_same("input features in the kernel and a group", [kernel["i"], divide(image["f"], features)])
        divide(kernel["o"], features * batches)
        counts = window_counts(
            [image[axis] for axis in spatial],
            [kernel[axis] for axis in spatial],
            self.ints("window_strides", len(spatial)),
            self.pairs(len(spatial)),
            self.ints("lhs_dilation", len(spatial)),
            self.ints("rhs_dilation", len(spatial)),
        )
        sizes = dict(zip(spatial, counts, strict=True), b=divide(image["b"], batches) or 0, f=kernel["o"])
        return self.shaped([sizes[label] for label in labels[2]])


def _require_square(sizes: Sequence[int]) -> None:
    require(
        len(sizes) >= 2 and sizes[-1] == sizes[-2], f"needs square matrices, but gets shape {list(sizes)}"
    )


@hlo_op
class CholeskyOp(HloOp):
    name = "stablehlo.cholesky"
    a = operand_def()
    lower = opt_prop_def()
    result = result_def()

    def infer(self) -> Sequence[Attribute]:
        require_kinds(self.a, "fc")
        _require_square(shape(self.a))
        return [self.a.type]


@hlo_op
class TriangularSolveOp(HloOp):
    name = "stablehlo.triangular_solve"
    a = operand_def()
    b = operand_def()
    left_side = prop_def()
    lower = prop_def()
    unit_diagonal = prop_def()
    transpose_a = prop_def(TransposeAttr)
    result = result_def()

    def infer(self) -> Sequence[Attribute]:
        a, b = shape(self.a), shape(self.b)
        self.typed("transpose_a", TransposeAttr)
        require_kinds(self.a, "fc")
        require_same("element type for both operands", map(element, self.operands))
        _require_square(a)
        require_same("rank and batch sizes for both operands", [(len(a), a[:-2]), (len(b), b[:-2])])
        require_same("number of equations", [a[-1], b[-2 if attrs.get_bool(self, "left_side") else -1]])
        return [self.b.type]


@hlo_op
class FftOp(HloOp):
    name = "stablehlo.fft"
    operand = operand_def()
    fft_type = prop_def(FftTypeAttr)
    fft_length = prop_def()
    result = result_def()

    def infer(self) -> Sequence[Attribute]:
        kind, lengths = self.typed("fft_type", FftTypeAttr).data, self.ints("fft_length")
        sizes, real = shape(self.operand), real_element(self.operand.type)
        require(1 <= len(lengths) <= min(3, len(sizes)), "transforms 1 to 3 dimensions of its operand")
        require_kinds(self.operand, "f" if kind == "RFFT" else "c")
        require(real in (f32, f64), f"needs f32 or f64 parts, but gets '{self.operand.type}'")
        halved = [*lengths[:-1], lengths[-1] and lengths[-1] // 2 + 1]
        batch, inner = sizes[: -len(lengths)], list(sizes[-len(lengths) :])
        if kind == "RFFT":
            require_same("sizes as fft_length", [lengths, inner])
            return [types.tensor_type([*batch, *halved], ComplexType(cast(Any, real)))]
        if kind == "IRFFT":
            require_same("sizes as fft_length implies", [halved, inner])
            return [types.tensor_type([*batch, *lengths], real)]
        return [self.operand.type]
