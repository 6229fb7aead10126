"""OpenCV holds a tensor of rank 4 as NCHW, and any other as TensorFlow does.

It guesses from the `data_format` of the ops near it which is which, so ops that change nothing must tell it.
"""

from __future__ import annotations

from math import prod

from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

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
    require(shape and None not in shape[1:], "more than its batch size is open")
    return [-1 if size is None else size for size in shape or ()]


def as_rows(rw: Rewriter, value: SSAValue, width: int) -> SSAValue:
    return value if sizes_of(value)[1:] == [width] else rw.Reshape(value, [-1, width])


def reshaped(rw: Rewriter, value: SSAValue, sizes: list[int]) -> SSAValue:
    """By way of a matrix, after which OpenCV takes it for no image."""
    return rw.Reshape(value if values.rank(value) == 2 else rw.Reshape(value, [-1, sizes[-1]]), sizes)


def as_planes(rw: Rewriter, value: SSAValue, sizes: list[int]) -> SSAValue:
    """With these last three sizes, for an NCHW op. Its elements stay in TensorFlow's order."""
    return rw.Reshape(as_rows(rw, value, prod(sizes)), [-1, *sizes])


def _marked_as_image(builder: Builder, value: SSAValue) -> SSAValue:
    return builder.MaxPool(value, ksize=[1] * 4, strides=[1] * 4, padding="VALID", data_format="NHWC")


def _is_taken_as(value: SSAValue, data_format: str) -> bool:
    return all(attrs.get_str(use.operation, "data_format") == data_format for use in value.uses)


def _make_image_from_pixel(op: tf.ReshapeOp) -> None:
    """OpenCV moves the channels in a Reshape from an image only. One pixel is the same in both layouts."""
    builder = Builder(op)
    pixel = builder.Reshape(op.tensor, [-1, 1, 1, dims.product(sizes_of(op.output)[1:])])
    shielded = builder.BiasAdd(
        pixel, [0], data_format="NCHW"
    )  # Or it would take `op.tensor` for an image too.
    op.operands = [_marked_as_image(builder, shielded), op.shape]


def mark_images(function: FuncOp) -> None:
    ops = ops_of_type(function, tf.TFOp)
    reshapes = [op for op in ops if isinstance(op, tf.ReshapeOp) and is_image(op.output)]
    reshapes = [op for op in reshapes if not _is_taken_as(op.output, "NCHW")]
    for op in reshapes:
        if values.rank(op.tensor) != 4:
            _make_image_from_pixel(op)
    starts = [(each, function.body.block.first_op) for each in function.args if is_image(each)]
    for image, following in (*starts, *((op.output, op.next_op) for op in reshapes)):
        if following is not None and not _is_taken_as(image, "NHWC"):
            users = [use.operation for use in image.uses]
            edit.remap_operands(users, {image: _marked_as_image(Builder(following), image)})
