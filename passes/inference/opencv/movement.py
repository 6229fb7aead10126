"""Ops that move elements, as the Reshape, Slice, ConcatV2 and Transpose that OpenCV reads rightly."""

from __future__ import annotations

from typing import cast

from xdsl.dialects.builtin import i32, i64
from xdsl.ir import SSAValue

from tfdialect.dialects import tf
from tfdialect.ir import attrs, elements, types
from tfdialect.ir.dims import require
from tfdialect.ops.subscripts import constant_subscripts, on_axes
from tfdialect.rewrite import values
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from .layouts import is_image, reshaped, sizes_of

_MOST_PIECES = 64


@pattern
def narrow_indices(
    op: tf.TransposeOp | tf.ReshapeOp | tf.PadOp | tf.MirrorPadOp | tf.SliceOp, rw: Rewriter
) -> Outcome:
    wide = {each: values.ints(each) for each in op.operands[1:] if types.element_type(each.type) == i64}
    if wide and all(items and values.fit(map(abs, items), i32) for items in wide.values()):
        narrow = {
            each: elements.from_numbers(wide[each] or [], values.static_shape(each) or (), i32)
            for each in wide
        }
        op.operands = [op.operands[0], *(rw.constant(narrow[each]) for each in op.operands[1:])]
        rw.modified()


@pattern
def narrow_axis(op: tf.ConcatV2Op, rw: Rewriter) -> Outcome:
    axis, rank = values.one_int(op.axis), values.rank(op.output)
    if axis is not None and rank and (axis < 0 or types.element_type(op.axis.type) != i32):
        return rw.ConcatV2(op.operands[:-1], axis % rank)


@pattern
def change_of_rank_as_reshape(op: tf.ExpandDimsOp | tf.SqueezeOp, rw: Rewriter) -> Outcome:
    if sizes := sizes_of(op.output):
        return rw.Reshape(op.input, sizes)
    if list(attrs.get_ints(op, "squeeze_dims") or ()) != [0, 1]:
        return reshaped(rw, op.input, [])


@pattern
def scalar_by_squeeze(op: tf.ReshapeOp, rw: Rewriter) -> Outcome:
    if values.rank(op.output) == 0:
        return reshaped(rw, op.tensor, [])


@pattern
def image_by_way_of_rows(op: tf.ReshapeOp, rw: Rewriter) -> Outcome:
    """OpenCV would take a tensor of a higher rank for an image still."""
    if is_image(op.tensor) and (values.rank(op.output) or 0) > 4:
        return reshaped(rw, op.tensor, sizes_of(op.output))


@pattern
def transpose_of_image(op: tf.TransposeOp, rw: Rewriter) -> Outcome:
    if is_image(op.x) and (order := values.ints(op.perm)):
        return rw.Reshape(rw.Transpose(rw.Reshape(op.x, [*sizes_of(op.x), 1]), [*order, 4]), sizes_of(op.y))


@pattern
def split_as_slices(op: tf.SplitOp | tf.SplitVOp, rw: Rewriter) -> Outcome:
    sizes, axis = sizes_of(op.value), values.one_int(op.split_dim)
    require(axis is not None and sizes[axis] > 0, "its axis is not known")
    begin, pieces = [0] * len(sizes), list[SSAValue]()
    for result in op.results:
        pieces.append(rw.Slice(op.value, begin, sizes_of(result)))
        begin[axis or 0] += sizes_of(result)[axis or 0]
    return pieces


@pattern
def subscript_as_slice(op: tf.StridedSliceOp, rw: Rewriter) -> Outcome:
    subscripts, begin, size = constant_subscripts(op), list[int](), list[int]()
    require(subscripts is not None and sizes_of(op.input), "its bounds are not known")
    for each, length in on_axes(subscripts or [], values.shape(op.input) or ()):
        if each is None:
            continue
        require(
            isinstance(each, int | slice) and (length or each == slice(None, None, 1) or each == slice(None)),
            "its bounds are not known",
        )
        taken = (
            range(length or 1)[each] if isinstance(each, slice) else range(length or 1)[cast(int, each) :][:1]
        )
        require(taken.step == 1 and taken, "it has a stride, or takes nothing")
        begin.append(taken.start)
        size.append(len(taken) if length else -1)
    piece = rw.Slice(op.input, begin, size)
    return piece if piece.type == rw.type else rw.Reshape(piece, sizes_of(op.output))


def _item(rw: Rewriter, x: SSAValue, axis: int, index: int) -> SSAValue:
    begin, size = [0] * len(sizes := sizes_of(x)), list(sizes)
    require(0 <= index < sizes[axis], "an index is out of range, or the size is open")
    begin[axis], size[axis] = index, 1
    return rw.Slice(x, begin, size)


def _joined(rw: Rewriter, pieces: list[SSAValue], axis: int) -> SSAValue:
    require(0 < len(pieces) <= _MOST_PIECES, "it would take too many pieces, or none")
    return rw.ConcatV2(pieces, axis % len(sizes_of(pieces[0]))) if len(pieces) > 1 else pieces[0]


@pattern
def unpack_as_slices(op: tf.UnpackOp, rw: Rewriter) -> Outcome:
    return [rw.Reshape(_item(rw, op.value, op.axis, each.index), sizes_of(each)) for each in op.results]


@pattern
def pack_as_concat(op: tf.PackOp, rw: Rewriter) -> Outcome:
    require(all(values.numbers(each) is None for each in op.operands), "it packs a constant")
    sizes = sizes_of(op.output)
    sizes[op.axis] = 1
    return rw.ConcatV2([rw.Reshape(each, sizes) for each in op.operands], op.axis % len(sizes))


@pattern
def gather_as_slices(op: tf.GatherV2Op, rw: Rewriter) -> Outcome:
    indices, axis = values.ints(op.indices), values.one_int(op.axis)
    if indices is not None and axis is not None and not op.batch_dims:
        taken = _joined(rw, [_item(rw, op.params, axis, index) for index in indices], axis)
        return taken if values.rank(op.indices) == 1 else rw.Reshape(taken, sizes_of(op.output))


@pattern
def reverse_as_slices(op: tf.ReverseV2Op, rw: Rewriter) -> Outcome:
    if (axis := values.one_int(op.axis)) is not None and 0 < (
        size := sizes_of(op.tensor)[axis]
    ) <= _MOST_PIECES:
        return _joined(rw, [_item(rw, op.tensor, axis, index) for index in reversed(range(size))], axis)


@pattern
def tile_as_concat(op: tf.TileOp, rw: Rewriter) -> Outcome:
    tiled = op.input
    for axis, count in enumerate(values.ints(op.multiples) or rw.reject("its multiples are not known")):
        tiled = _joined(rw, [tiled] * min(count, _MOST_PIECES + 1), axis)
    return tiled


@pattern
def mirror_as_slices(op: tf.MirrorPadOp, rw: Rewriter) -> Outcome:
    """OpenCV reflects only the rows and columns of an image, and never repeats the edge."""
    amounts, padded = values.ints(op.paddings) or rw.reject("its paddings are not known"), op.input
    skipped = int(op.mode == "REFLECT")
    if skipped and len(amounts) == 8 and not any(amounts[:2] + amounts[6:]):
        return None
    for axis, size in enumerate(sizes_of(op.input)):
        before, after = amounts[2 * axis : 2 * axis + 2]
        head = [_item(rw, padded, axis, skipped + index) for index in reversed(range(before))]
        tail = [_item(rw, padded, axis, size - 1 - skipped - index) for index in range(after)]
        padded = _joined(rw, [*head, padded, *tail], axis)
    return padded


@pattern
def pad_with_zeros(op: tf.PadV2Op, rw: Rewriter) -> Outcome:
    if values.is_all(op.constant_values, 0):
        return rw.Pad(op.input, op.paddings)


PATTERNS = (
    pad_with_zeros,
    narrow_indices,
    narrow_axis,
    change_of_rank_as_reshape,
    scalar_by_squeeze,
    image_by_way_of_rows,
    transpose_of_image,
    split_as_slices,
    subscript_as_slice,
    unpack_as_slices,
    pack_as_concat,
    gather_as_slices,
    reverse_as_slices,
    tile_as_concat,
    mirror_as_slices,
)
