"""The ops that only move elements."""

from collections.abc import Sequence
from math import prod

from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import operand_def, opt_prop_def, prop_def, result_def, var_operand_def, var_result_def

from ...ir import types
from ...ir.dims import ceil_divide, require
from .attributes import GatherDimensionsAttr
from .op import HloOp, element, hlo_op, require_axes, require_kinds, require_same, shape, without


class _Movement(HloOp):
    result = result_def()

    def shaped(self, sizes: Sequence[int]) -> Sequence[Attribute]:
        require(min(sizes, default=0) >= 0, f"would have the shape {list(sizes)}")
        return [types.with_shape(self.operands[0].type, sizes)]

    def per_axis(self, name: str) -> list[int]:
        return self.ints(name, len(shape(self.operands[0])))

    def require_within(self, what: str, sizes: Sequence[int]) -> None:
        whole = shape(self.operands[0])
        fits = len(sizes) == len(whole) and all(0 <= n <= m for n, m in zip(sizes, whole, strict=True))
        require(fits, f"has {what} {list(sizes)} outside the operand's shape {list(whole)}")

    def require_starts(self, starts: Sequence[SSAValue]) -> None:
        require(len(starts) == len(shape(self.operands[0])), "needs one start index for each dimension")
        for start in starts:
            require_kinds(start, "iu")
            require(start.type == starts[0].type and not shape(start), "needs scalar indices of one type")


@hlo_op
class IotaOp(HloOp):
    name = "stablehlo.iota"
    iota_dimension = prop_def()
    output = result_def()

    def infer(self) -> Sequence[Attribute]:
        require_kinds(self.stated, "iufc")
        require_axes("iota_dimension", [self.integer("iota_dimension")], len(shape(self.stated)))
        return [self.stated.type]


@hlo_op
class ReshapeOp(_Movement):
    name = "stablehlo.reshape"
    operand = operand_def()

    def infer(self) -> Sequence[Attribute]:
        require_same("number of elements", map(prod, (shape(self.operand), shape(self.stated))))
        return self.shaped(shape(self.stated))


@hlo_op
class BroadcastInDimOp(_Movement):
    name = "stablehlo.broadcast_in_dim"
    operand = operand_def()
    broadcast_dimensions = prop_def()

    def infer(self) -> Sequence[Attribute]:
        axes, source, target = self.per_axis("broadcast_dimensions"), shape(self.operand), shape(self.stated)
        require_axes("broadcast_dimensions", axes, len(target))
        fits = all(size in (1, target[axis]) for size, axis in zip(source, axes, strict=True))
        require(fits, f"cannot broadcast shape {list(source)} to {list(target)}")
        return self.shaped(target)


@hlo_op
class TransposeOp(_Movement):
    name = "stablehlo.transpose"
    operand = operand_def()
    permutation = prop_def()

    def infer(self) -> Sequence[Attribute]:
        require_axes("permutation", axes := self.per_axis("permutation"), len(axes))
        return self.shaped([shape(self.operand)[axis] for axis in axes])


@hlo_op
class ReverseOp(_Movement):
    name = "stablehlo.reverse"
    operand = operand_def()
    dimensions = prop_def()

    def infer(self) -> Sequence[Attribute]:
        require_axes("dimensions", self.ints("dimensions"), len(shape(self.operand)))
        return [self.operand.type]


@hlo_op
class SliceOp(_Movement):
    name = "stablehlo.slice"
    operand = operand_def()
    start_indices = prop_def()
    limit_indices = prop_def()
    strides = prop_def()

    def infer(self) -> Sequence[Attribute]:
        starts, limits, strides = map(self.per_axis, ("start_indices", "limit_indices", "strides"))
        self.require_within("limit_indices", limits)
        spans = list(zip(starts, limits, strides, strict=True))
        is_ordered = all(0 <= start <= limit and stride > 0 for start, limit, stride in spans)
        require(is_ordered, "needs starts from 0 to their limits, and positive strides")
        return self.shaped([ceil_divide(limit - start, stride) for start, limit, stride in spans])


@hlo_op
class DynamicSliceOp(_Movement):
    name = "stablehlo.dynamic_slice"
    operand = operand_def()
    start_indices = var_operand_def()
    slice_sizes = prop_def()

    def infer(self) -> Sequence[Attribute]:
        self.require_starts(self.operands[1:])
        self.require_within("slice_sizes", sizes := self.ints("slice_sizes"))
        return self.shaped(sizes)


@hlo_op
class DynamicUpdateSliceOp(_Movement):
    name = "stablehlo.dynamic_update_slice"
    operand = operand_def()
    update = operand_def()
    start_indices = var_operand_def()

    def infer(self) -> Sequence[Attribute]:
        require_same("element type for the operand and the update", map(element, self.operands[:2]))
        self.require_starts(self.operands[2:])
        self.require_within("an update of shape", shape(self.update))
        return [self.operand.type]


@hlo_op
class PadOp(_Movement):
    name = "stablehlo.pad"
    operand = operand_def()
    padding_value = operand_def()
    edge_padding_low = prop_def()
    edge_padding_high = prop_def()
    interior_padding = prop_def()

    def infer(self) -> Sequence[Attribute]:
        is_scalar = self.padding_value.type == types.with_shape(self.operand.type, ())
        require(is_scalar, "needs a scalar of the operand's element type to pad with")
        lows, highs, gaps = map(self.per_axis, ("edge_padding_low", "edge_padding_high", "interior_padding"))
        require(min(gaps, default=0) >= 0, "cannot have negative interior_padding")
        each = zip(shape(self.operand), lows, highs, gaps, strict=True)
        return self.shaped([low + size + max(size - 1, 0) * gap + high for size, low, high, gap in each])


@hlo_op
class ConcatenateOp(HloOp):
    name = "stablehlo.concatenate"
    inputs = var_operand_def()
    dimension = prop_def()
    result = result_def()

    def infer(self) -> Sequence[Attribute]:
        require(self.operands, "needs an operand")
        axis, shapes = self.integer("dimension"), [shape(value) for value in self.operands]
        require_same("element type for all operands", map(element, self.operands))
        require_same("rank for all operands", map(len, shapes))
        require_axes("dimension", [axis], len(shapes[0]))
        require_same("sizes in the other dimensions", (without(sizes, [axis]) for sizes in shapes))
        joined = (*shapes[0][:axis], sum(sizes[axis] for sizes in shapes), *shapes[0][axis + 1 :])
        return [types.with_shape(self.operands[0].type, joined)]


def index_sizes(operand: SSAValue, indices: SSAValue, numbers: Sequence[Sequence[int]]) -> list[int]:
    """Check the dimension numbers of a gather or scatter, and give the shape of its batch of indices."""
    window, collapsed, batching, index_batching, index_map, (vector_axis,) = numbers
    sizes, given = shape(operand), shape(indices)
    require_kinds(indices, "iu")
    require(0 <= vector_axis <= len(given), f"has index_vector_dim {vector_axis} out of range")
    require(
        (*given, 1)[vector_axis] == len(index_map), "needs one mapped dimension for each item of an index"
    )
    is_covered = len(sizes) == len(window) + len(collapsed) + len(batching)
    require(is_covered, "needs each dimension of the operand to be in the window, collapsed or batched")
    is_sorted = all(sorted(axes) == list(axes) for axes in (window, collapsed, batching))
    require(is_sorted, "needs its window, collapsed and batching dimensions to be sorted")
    require_axes("collapsed and batching dimensions", [*collapsed, *batching], len(sizes))
    require_axes("indexed and batching dimensions", [*index_map, *batching], len(sizes))
    require_axes("batching dimensions of the indices", index_batching, len(given))
    require(vector_axis not in index_batching, "cannot batch over index_vector_dim")
    require_same(
        "batch sizes", [[sizes[axis] for axis in batching], [given[axis] for axis in index_batching]]
    )
    batch = without(given, [vector_axis])
    require_axes("window dimensions", window, len(batch) + len(window))
    return batch


@hlo_op
class GatherOp(_Movement):
    name = "stablehlo.gather"
    operand = operand_def()
    start_indices = operand_def()
    dimension_numbers = prop_def(GatherDimensionsAttr)
    slice_sizes = prop_def()
    indices_are_sorted = opt_prop_def()

    def infer(self) -> Sequence[Attribute]:
        offsets, collapsed, batching, *_ = numbers = self.typed(
            "dimension_numbers", GatherDimensionsAttr
        ).data
        result = index_sizes(self.operand, self.start_indices, numbers)
        self.require_within("slice_sizes", sizes := self.ints("slice_sizes"))
        dropped = (*collapsed, *batching)
        require(all(sizes[axis] <= 1 for axis in dropped), "cannot collapse a slice of more than one element")
        for axis, size in zip(offsets, without(sizes, dropped), strict=True):
            result.insert(axis, size)
        return self.shaped(result)


@hlo_op
class OptimizationBarrierOp(HloOp):
    name = "stablehlo.optimization_barrier"
    inputs = var_operand_def()
    outputs = var_result_def()

    def infer(self) -> Sequence[Attribute]:
        return self.operand_types
