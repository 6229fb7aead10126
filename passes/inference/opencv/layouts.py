"""OpenCV holds a tensor of rank 4 as NCHW, and any other as TensorFlow does.

It guesses from the `data_format` of the ops near it which is which, so ops that change nothing must tell it.
"""

from __future__ import annotations

from math import prod
from typing import cast

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.ir import attrs, dims
from tfdialect.ir.dims import require
from tfdialect.ir.traversal import ops_of_type
from tfdialect.rewrite import edit, values
from tfdialect.rewrite.builder import Builder
from tfdialect.rewrite.pattern import Rewriter


def is_image(value: SSAValue) -> bool:
    shape = values.shape(value) or ()
    return len(shape) == 4 and None not in shape[1:]


def sizes_of(value: SSAValue) -> list[int]:
    """With -1 for an open batch."""
    shape = values.shape(value)
    require(shape is not None and None not in shape[1:], "more than its batch size is open")
    return [-1 if size is None else size for size in shape or ()]


def as_rows(rw: Rewriter, value: SSAValue, width: int) -> SSAValue:
    return value if sizes_of(value)[1:] == [width] else rw.Reshape(value, [-1, width])


def reshaped(rw: Rewriter, value: SSAValue, sizes: list[int]) -> SSAValue:
    """By way of a matrix, after which OpenCV takes it for no image."""
    if values.shape(value) == tuple(None if size < 0 else size for size in sizes) and len(sizes) == 2:
        return value
    if not sizes:  # It cannot read an empty shape.
        return rw.Squeeze(rw.Reshape(value, [1, 1]), squeeze_dims=[0, 1])
    width = sizes[-1] if len(sizes) > 1 else 1
    return rw.Reshape(value if values.rank(value) == 2 else rw.Reshape(value, [-1, width]), sizes)


def as_planes(rw: Rewriter, value: SSAValue, sizes: list[int]) -> SSAValue:
    """With these last three sizes, for an NCHW op. Its elements stay in TensorFlow's order."""
    return rw.Reshape(as_rows(rw, value, prod(sizes)), [-1, *sizes])


def marked_as_image(builder: Builder, value: SSAValue) -> SSAValue:
    return builder.MaxPool(value, ksize=[1] * 4, strides=[1] * 4, padding="VALID", data_format="NHWC")


def _is_taken_as(value: SSAValue, data_format: str) -> bool:
    return all(attrs.get_str(use.operation, "data_format") == data_format for use in value.uses)


def _as_pixel(builder: Builder, op: tf.ReshapeOp) -> SSAValue:
    """OpenCV moves the channels in a Reshape from an image only. One pixel is the same in both layouts."""
    pixel = builder.Reshape(op.tensor, [-1, 1, 1, dims.product(sizes_of(op.output)[1:])])
    # Without the bias, it would take `op.tensor` for an image too.
    return marked_as_image(builder, builder.BiasAdd(pixel, [0], data_format="NCHW"))


def _make_image(op: tf.ReshapeOp) -> SSAValue:
    """OpenCV leaves the channels where they are in a Reshape to one row, so that becomes a column, turned."""
    batch, height, width, depth = sizes_of(op.output)
    is_row = height == 1 and width > 1 and depth > 1
    sizes = [batch, width, 1, depth] if is_row else [batch, height, width, depth]
    builder = Builder(op)
    image = builder.Reshape(op.tensor if values.rank(op.tensor) == 4 else _as_pixel(builder, op), sizes)
    if is_row:
        image = builder.Transpose(marked_as_image(builder, image), [0, 3, 2, 1])
        image = builder.Transpose(image, [0, 2, 3, 1])
    cast(Operation, image.owner).location = op.location
    return image if _is_taken_as(op.output, "NHWC") else marked_as_image(builder, image)


def mark_images(function: FuncOp) -> None:
    for op in ops_of_type(function, tf.ReshapeOp):
        if is_image(op.output) and not _is_taken_as(op.output, "NCHW"):
            edit.replace_op(op, [_make_image(op)])
    for image in filter(is_image, function.args):
        if (first := function.body.block.first_op) and not _is_taken_as(image, "NHWC"):
            users = [use.operation for use in image.uses]
            edit.remap_operands(users, {image: marked_as_image(Builder(first), image)})
