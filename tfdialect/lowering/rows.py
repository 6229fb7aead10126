"""Follows a padded axis through StableHLO ops that never mix the elements along it.

Where they do not, a `tf` op gives the same rows for a padded operand as for the true one.
"""

from collections.abc import Iterable, Sequence
from math import prod

from xdsl.ir import Operation, SSAValue

from ..dialects import stablehlo
from ..dialects.stablehlo.op import shape, without
from ..ir.traversal import captured_values

Axes = dict[SSAValue, int]


def _reshaped(before: Sequence[int], after: Sequence[int], axis: int) -> int | None:
    wanted = prod(before[:axis]), before[axis]
    return next((at for at, size in enumerate(after) if (prod(after[:at]), size) == wanted), None)


def _position(axis: int, rank: int, dropped: Sequence[int]) -> int | None:
    return None if axis in dropped else without(range(rank), dropped).index(axis)


def _through_gather(op: stablehlo.GatherOp, axes: Axes) -> int | None:
    offsets, collapsed, batching, index_batching, indexed, (vector,) = op.dimension_numbers.data
    source, chooser = axes.get(op.operand), axes.get(op.start_indices)
    if chooser is None:
        assert source is not None
        is_whole = source not in indexed and op.ints("slice_sizes")[source] == shape(op.operand)[source]
        at = _position(source, len(shape(op.operand)), [*collapsed, *batching])
        return offsets[at] if is_whole and at is not None else None
    at = _position(chooser, len(shape(op.start_indices)), [vector])
    if at is None or source != dict(zip(index_batching, batching, strict=True)).get(chooser):
        return None
    return without(range(len(shape(op.result))), offsets)[at]


def _through_product(op: stablehlo.DotGeneralOp, axes: Axes) -> int | None:
    batches, contracted = op.dot_dimension_numbers.data[:2], op.dot_dimension_numbers.data[2:]
    found: set[int | None] = set()
    start = len(batches[0])
    for value, batch, inner in zip(op.operands, batches, contracted, strict=True):
        free = without(range(len(shape(value))), [*batch, *inner])
        if (axis := axes.get(value)) is not None:
            found.add(
                batch.index(axis) if axis in batch else start + free.index(axis) if axis in free else None
            )
        start += len(free)
    return found.pop() if len(found) == 1 else None


def _is_untouched(op: Operation, axis: int) -> bool:
    """For an op whose results have the axes of its operands."""
    if isinstance(op, stablehlo.ReverseOp):
        return axis not in op.ints("dimensions")
    if isinstance(op, stablehlo.SortOp | stablehlo.ConcatenateOp):
        return axis != op.integer("dimension")
    if isinstance(op, stablehlo.PadOp):
        return not any(op.ints(name)[axis] for name in op.properties)
    if isinstance(op, stablehlo.ReduceWindowOp):
        return op.ints("window_dimensions")[axis] == 1 and not any(op.pairs(len(shape(op.inputs[0])))[axis])
    is_slice = isinstance(op, stablehlo.SliceOp | stablehlo.DynamicSliceOp)
    return is_slice or type(op).__module__ == stablehlo.elementwise.__name__


def _result_axis(op: Operation, axes: Axes) -> int | None:
    if isinstance(op, stablehlo.GatherOp):
        return _through_gather(op, axes)
    if isinstance(op, stablehlo.DotGeneralOp):
        return _through_product(op, axes)
    axis, *others = {axes[value] for value in op.operands if value in axes} or [None]
    if axis is None or others:
        return None
    if isinstance(op, stablehlo.ConvolutionOp):
        image, _, result = op.dimension_numbers.data
        return result.index("b") if op.rhs not in axes and image[axis] == "b" else None
    if isinstance(op, stablehlo.BroadcastInDimOp):
        return op.ints("broadcast_dimensions")[axis]
    if isinstance(op, stablehlo.TransposeOp):
        return op.ints("permutation").index(axis)
    if isinstance(op, stablehlo.ReshapeOp):
        return _reshaped(shape(op.operand), shape(op.result), axis)
    if isinstance(op, stablehlo.ReduceOp):
        return _position(axis, len(shape(op.inputs[0])), op.ints("dimensions"))
    return axis if _is_untouched(op, axis) else None


def follow(ops: Iterable[Operation], axes: Axes, bound: int) -> bool:
    """Add the axis of each result to `axes`. False if some op mixes, moves or drops the elements along it."""
    for op in ops:
        if any(value in axes for value in captured_values(op)):
            axis = _result_axis(op, axes)
            if axis is None or any(shape(result)[axis : axis + 1] != (bound,) for result in op.results):
                return False
            axes.update(dict.fromkeys(op.results, axis))
    return True
