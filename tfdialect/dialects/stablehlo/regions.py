"""The ops that hold a computation: reductions, scatter, sort and control flow."""

from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import i1, i32
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.irdl import (
    SameVariadicOperandSize,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    var_operand_def,
    var_region_def,
    var_result_def,
)
from xdsl.traits import IsTerminator, NoMemoryEffect, RecursiveMemoryEffect

from ...ir import dims, types
from ...ir.dims import Contradiction, require
from ..base import terminator_of, traits_of
from .attributes import ScatterDimensionsAttr
from .movement import index_sizes
from .op import HloOp, element, hlo_op, require_axes, require_same, shape, window_counts, without

_PREDICATE = types.scalar_type(i1)


@hlo_op
class ReturnOp(HloOp):
    name = "stablehlo.return"
    traits = traits_of(IsTerminator(), NoMemoryEffect())
    values = var_operand_def()

    def infer(self) -> Sequence[Attribute]:
        return ()


class _RegionOp(HloOp):
    traits = traits_of(RecursiveMemoryEffect())
    TERMINATOR: ClassVar[type[Operation] | None] = ReturnOp
    REGION_COUNT: ClassVar[int | None] = 1


def _require_type(
    name: str, region: Region, inputs: Sequence[Attribute], outputs: Sequence[Attribute]
) -> None:
    if (region.block.arg_types, terminator_of(region).operand_types) != (tuple(inputs), tuple(outputs)):
        taken, given = (", ".join(map(str, each)) for each in (inputs, outputs))
        raise Contradiction(f"needs its {name} to have the type ({taken}) -> ({given})")


def _scalars(values: Sequence[SSAValue]) -> list[Attribute]:
    return [types.scalar_type(element(value)) for value in values]


class _Reduction(_RegionOp):
    irdl_options = (SameVariadicOperandSize(),)
    inputs = var_operand_def()
    init_values = var_operand_def()
    body = region_def()
    outputs = var_result_def()

    def input_shape(self) -> Sequence[int]:
        require(self.operands and len(self.operands) % 2 == 0, "needs one initial value for each input")
        scalars = _scalars(self.inputs)
        require_same("shape for all inputs", map(shape, self.inputs))
        is_matched = [value.type for value in self.init_values] == scalars
        require(is_matched, "needs initial values that are scalars of the inputs' element types")
        _require_type("body", self.regions[0], scalars * 2, scalars)
        return shape(self.operands[0])

    def shaped(self, sizes: Sequence[int]) -> Sequence[Attribute]:
        return [types.with_shape(value.type, sizes) for value in self.inputs]


@hlo_op
class ReduceOp(_Reduction):
    name = "stablehlo.reduce"
    dimensions = prop_def()

    def infer(self) -> Sequence[Attribute]:
        sizes, axes = self.input_shape(), self.ints("dimensions")
        require_axes("dimensions", axes, len(sizes))
        return self.shaped(without(sizes, axes))


def _windows(op: HloOp, sizes: Sequence[int]) -> list[int]:
    window, strides, *dilations = (
        op.ints(name, len(sizes))
        for name in ("window_dimensions", "window_strides", "base_dilations", "window_dilations")
    )
    require(min(window, default=1) > 0, "needs positive window_dimensions")
    return window_counts(sizes, window, strides, op.pairs(len(sizes)), *dilations)


@hlo_op
class ReduceWindowOp(_Reduction):
    name = "stablehlo.reduce_window"
    window_dimensions = prop_def()
    window_strides = opt_prop_def()
    base_dilations = opt_prop_def()
    window_dilations = opt_prop_def()
    padding = opt_prop_def()

    def infer(self) -> Sequence[Attribute]:
        return self.shaped(_windows(self, self.input_shape()))


@hlo_op
class SelectAndScatterOp(_RegionOp):
    name = "stablehlo.select_and_scatter"
    REGION_COUNT: ClassVar[int | None] = 2
    operand = operand_def()
    source = operand_def()
    init_value = operand_def()
    window_dimensions = opt_prop_def()
    window_strides = opt_prop_def()
    padding = opt_prop_def()
    select = region_def()
    scatter = region_def()
    result = result_def()

    def infer(self) -> Sequence[Attribute]:
        scalar = _scalars([self.operand])
        require_same("element type for all operands", map(element, self.operands))
        require(not shape(self.init_value), "needs a scalar initial value")
        counts = _windows(self, shape(self.operand))
        require_same("shape for the source as for the windows", [list(shape(self.source)), counts])
        _require_type("select", self.select, scalar * 2, [_PREDICATE])
        _require_type("scatter", self.scatter, scalar * 2, scalar)
        return [self.operand.type]


@hlo_op
class ScatterOp(_RegionOp):
    name = "stablehlo.scatter"
    irdl_options = (SameVariadicOperandSize(),)
    inputs = var_operand_def()
    scatter_indices = operand_def()
    updates = var_operand_def()
    scatter_dimension_numbers = prop_def(ScatterDimensionsAttr)
    indices_are_sorted = opt_prop_def()
    unique_indices = opt_prop_def()
    update_computation = region_def()
    outputs = var_result_def()

    def infer(self) -> Sequence[Attribute]:
        require(len(self.operands) > 1 and len(self.operands) % 2, "needs one update for each input")
        numbers = self.typed("scatter_dimension_numbers", ScatterDimensionsAttr).data
        (window, inserted, batching, *_), scalars = numbers, _scalars(self.inputs)
        require_same("shape for all inputs", map(shape, self.inputs))
        require_same("shape for all updates", map(shape, self.updates))
        require(scalars == _scalars(self.updates), "needs updates of the inputs' element types")
        batch, given = index_sizes(self.inputs[0], self.scatter_indices, numbers), shape(self.updates[0])
        room = without(shape(self.inputs[0]), [*inserted, *batching])
        fits = len(given) == len(batch) + len(window) and without(given, window) == batch
        fits = fits and all(given[axis] <= size for axis, size in zip(window, room, strict=True))
        require(fits, f"has updates of shape {list(given)}, which do not fit the indices and the input")
        _require_type("update_computation", self.update_computation, scalars * 2, scalars)
        return [value.type for value in self.inputs]


@hlo_op
class SortOp(_RegionOp):
    name = "stablehlo.sort"
    inputs = var_operand_def()
    dimension = opt_prop_def()
    is_stable = opt_prop_def()
    comparator = region_def()
    outputs = var_result_def()

    def infer(self) -> Sequence[Attribute]:
        require(self.operands, "needs an operand")
        require_same("shape for all inputs", map(shape, self.operands))
        dims.axis(-1 if self.dimension is None else self.integer("dimension"), len(shape(self.operands[0])))
        pairs = [scalar for scalar in _scalars(self.operands) for _ in range(2)]
        _require_type("comparator", self.comparator, pairs, [_PREDICATE])
        return self.operand_types


def _branch_types(op: HloOp, selector: Attribute) -> Sequence[Attribute]:
    require(op.operands[0].type == selector, f"needs a '{selector}' to choose by")
    require(op.regions, "needs a branch")
    given = terminator_of(op.regions[0]).operand_types
    for index, region in enumerate(op.regions):
        _require_type(f"branch #{index}", region, (), given)
    return given


@hlo_op
class IfOp(_RegionOp):
    name = "stablehlo.if"
    REGION_COUNT: ClassVar[int | None] = 2
    pred = operand_def()
    true_branch = region_def()
    false_branch = region_def()
    outputs = var_result_def()

    def infer(self) -> Sequence[Attribute]:
        return _branch_types(self, _PREDICATE)


@hlo_op
class CaseOp(_RegionOp):
    name = "stablehlo.case"
    REGION_COUNT: ClassVar[int | None] = None
    index = operand_def()
    branches = var_region_def()
    outputs = var_result_def()

    def infer(self) -> Sequence[Attribute]:
        return _branch_types(self, types.scalar_type(i32))


@hlo_op
class WhileOp(_RegionOp):
    name = "stablehlo.while"
    REGION_COUNT: ClassVar[int | None] = 2
    inputs = var_operand_def()
    cond = region_def()
    body = region_def()
    outputs = var_result_def()

    def infer(self) -> Sequence[Attribute]:
        _require_type("cond", self.cond, self.operand_types, [_PREDICATE])
        _require_type("body", self.body, self.operand_types, self.operand_types)
        return self.operand_types
