"""Sizes that are computed from the shape of a tensor, and what follows though they are not known."""

from collections.abc import Mapping

from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.ir.dims import Size
from tfdialect.ir.facts import Fact
from tfdialect.rewrite import values
from tfdialect.rewrite.values import origin


def measured_by(size: SSAValue) -> tuple[SSAValue, int] | None:
    """The tensor and the axis, if `size` is `tf.shape(tensor)[axis]`."""
    op = origin(size).owner
    if not isinstance(op, tf.StridedSliceOp) or op.shrink_axis_mask != 1:
        return None
    if op.begin_mask or op.ellipsis_mask or op.new_axis_mask:
        return None
    shape, axis = origin(op.input).owner, values.one_int(origin(op.begin))
    return (origin(shape.input), axis) if isinstance(shape, tf.ShapeOp) and axis is not None else None


def _parts(value: SSAValue) -> tuple[int, list[SSAValue]]:
    op = origin(value).owner
    return (op.axis, list(op.values)) if isinstance(op, tf.PackOp) else (0, [])


def _padded_size(op: Operation, axis: int, known: Mapping[SSAValue, Fact]) -> Size:
    along, parts = _parts(op.operands[1])
    row, column = (1, axis) if along else (axis, 1)
    entries = _parts(parts[row])[1] if row < len(parts) else []
    added = origin(entries[column]).owner if column < len(entries) else None
    if not isinstance(added, tf.SubOp) or measured_by(added.y) != (origin(op.operands[0]), axis):
        return None
    before = (known[op.operands[1]].entries or [None] * (2 * axis + 1))[2 * axis]
    size = known[added.x].as_size
    return None if before is None or size is None else before + size


def padded_shape(op: Operation, known: Mapping[SSAValue, Fact]) -> Fact | None:
    """For a Pad that fills a tensor up to a fixed size, as a detector does with its boxes."""
    shape = known[op.results[0]].shape
    found = shape and tuple(
        _padded_size(op, axis, known) if size is None else size for axis, size in enumerate(shape)
    )
    return None if found == shape else Fact(found)
