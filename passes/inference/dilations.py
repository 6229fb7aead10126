"""`-tf-fuse-dilated-convolutions`."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.ir.dims import require
from tfdialect.rewrite import values
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from ..base import PatternPass


def _across_row(rw: Rewriter, value: SSAValue) -> SSAValue:
    """What `value` is made from, by adding or dropping the axis that makes a sequence an image of one row."""
    op: Operation | None = rw.producer(value, (tf.ExpandDimsOp, tf.SqueezeOp, tf.ReshapeOp))
    if op is None:
        return rw.reject("no sequence becomes an image")
    sequence, image = sorted((values.shape(each) or () for each in (value, op.operands[0])), key=len)
    require(
        len(sequence) == 3 and None not in sequence[1:] and image[1:] == (1, *sequence[1:]),
        "no sequence becomes an image of one row",
    )
    return op.operands[0]


@pattern
def dilated_convolution(op: tf.BatchToSpaceNDOp, rw: Rewriter) -> Outcome:
    rates, crops = values.ints(op.block_shape) or [], values.ints(op.crops)
    require(len(rates) in (1, 2) and values.rank(op.input) == len(rates) + 2, "it has other axes")
    is_sequence = len(rates) == 1
    convolution = rw.producer(
        _across_row(rw, op.input) if is_sequence else op.input, (tf.Conv2DOp, tf.DepthwiseConv2dNativeOp)
    )
    if convolution is None or convolution.padding != "VALID" or convolution.data_format != "NHWC":
        return None
    require({*convolution.strides, *convolution.dilations} == {1}, "it has strides or dilations")
    blocks = _across_row(rw, convolution.input) if is_sequence else convolution.input
    split = rw.producer(blocks, tf.SpaceToBatchNDOp)
    if split is None or values.ints(split.block_shape) != rates:
        return None
    if crops is None or (padded := values.ints(split.paddings)) is None:
        return None
    pads = [added - cropped for added, cropped in zip(padded, crops, strict=True)]
    require(min(pads) >= 0, "it crops more than it pads")
    result = rw.build(
        convolution.kind,
        rw.ExpandDims(split.input, 1) if is_sequence else split.input,
        convolution.filter,
        strides=[1] * 4,
        dilations=[1] * (3 - len(rates)) + [*rates, 1],
        padding="EXPLICIT",
        explicit_paddings=[0] * (6 - len(pads)) + [*pads, 0, 0],
    )
    return rw.Squeeze(result, squeeze_dims=[1]) if is_sequence else result


@dataclass(frozen=True)
class FuseDilatedConvolutions(PatternPass):
    """Give `dilations` to a 1-D or 2-D convolution, in place of a SpaceToBatchND and a BatchToSpaceND."""

    name = "tf-fuse-dilated-convolutions"
    patterns = (dilated_convolution,)
