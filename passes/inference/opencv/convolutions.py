"""Dilated and padded convolutions, in the forms that OpenCV reads rightly."""

from __future__ import annotations

from xdsl.ir import SSAValue

from tfdialect.dialects import tf
from tfdialect.ir import arrays, types
from tfdialect.ir.arrays import np
from tfdialect.ir.dims import require
from tfdialect.rewrite import values
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from .layouts import marked_as_image, sizes_of

Convolution = tf.Conv2DOp | tf.DepthwiseConv2dNativeOp


def _is_dilated(op: Convolution) -> bool:
    return max(op.dilations) > 1 and op.data_format == "NHWC"


def _overruns(op: Convolution, image: SSAValue) -> bool:
    height, width, depth, _ = sizes_of(op.filter)
    is_depthwise = isinstance(op, tf.DepthwiseConv2dNativeOp) or depth == 1
    return is_depthwise and height == width == 3 and 1 in (values.shape(image) or ())[1:3]


@pattern
def dilation_by_blocks(op: Convolution, rw: Rewriter) -> Outcome:
    """OpenCV ignores `dilations`. It finds them in a SpaceToBatchND, whose pads and crops it misreads."""
    if not _is_dilated(op) or max(op.strides) > 1:
        return None
    rates, wanted, pads = op.dilations[1:3], sizes_of(op.output), [[0, 0] for _ in range(4)]
    for axis, rate in enumerate(rates, 1):
        reach = (sizes_of(op.filter)[axis - 1] - 1) * rate
        if op.padding != "VALID":
            pads[axis][0] = reach // 2 if op.padding == "SAME" else op.explicit_paddings[2 * axis]
        whole_blocks = wanted[axis] + -wanted[axis] % rate
        pads[axis][1] = whole_blocks + reach - sizes_of(op.input)[axis] - pads[axis][0]
    padded, none = rw.Pad(op.input, pads) if any(map(any, pads)) else op.input, [[0, 0], [0, 0]]
    blocks = rw.build(
        op.kind, rw.SpaceToBatchND(padded, rates, none), op.filter, strides=[1] * 4, padding="VALID"
    )
    result = rw.BatchToSpaceND(blocks, rates, none)
    return result if sizes_of(result) == wanted else rw.Slice(result, [0] * 4, wanted)


@pattern
def dilation_in_filter(op: Convolution, rw: Rewriter) -> Outcome:
    if _is_dilated(op) and (found := values.numbers(op.filter)) is not None:
        weights, (rows, columns) = arrays.to_array(found), op.dilations[1:3]
        height, width, *depths = weights.shape
        spread = np.zeros([(height - 1) * rows + 1, (width - 1) * columns + 1, *depths], weights.dtype)
        spread[::rows, ::columns] = weights
        filters = rw.constant(arrays.from_array(spread, types.element_type(op.filter.type)))
        return rw.become(op.kind, [op.input, filters], dilations=[1] * 4)


@pattern
def padded_line(op: Convolution, rw: Rewriter) -> Outcome:
    """OpenCV's 3x3 depthwise kernel reads beyond an image of one row or column that it has to pad."""
    if op.padding == "VALID" or op.data_format != "NHWC" or not _overruns(op, op.input):
        return None
    pads = [*op.explicit_paddings] or [0] * 8
    for axis in (1, 2) if op.padding == "SAME" else ():
        missing = (sizes_of(op.output)[axis] - 1) * op.strides[axis] + 3 - sizes_of(op.input)[axis]
        pads[2 * axis : 2 * axis + 2] = max(missing, 0) // 2, (max(missing, 0) + 1) // 2
    padded = rw.Pad(op.input, [pads[at : at + 2] for at in range(0, 8, 2)])
    return rw.become(op.kind, [padded, op.filter], padding="VALID", explicit_paddings=[])


@pattern
def apart_from_pad(op: Convolution, rw: Rewriter) -> Outcome:
    """OpenCV puts a Pad of rows and columns in the place of the convolution's padding, and drops the Pad."""
    if isinstance(pad := op.input.owner, tf.PadOp):
        amounts = values.ints(pad.paddings) or [1]
        is_plain = (
            op.padding == "VALID" and not any(amounts[:2] + amounts[6:]) and not _overruns(op, pad.input)
        )
        require(not (is_plain and op.input.has_one_use()), "OpenCV may fuse the two")
        return rw.become(op.kind, [marked_as_image(rw, op.input), op.filter])


PATTERNS = (dilation_by_blocks, dilation_in_filter, padded_line, apart_from_pad)
