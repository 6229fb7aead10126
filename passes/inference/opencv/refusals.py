"""What no rewrite has mended, and OpenCV would reject or get wrong."""

from xdsl.dialects.func import FuncOp

from tfdialect.dialects import tf
from tfdialect.dialects.base import terminator_of
from tfdialect.ir import attrs, dims
from tfdialect.ir.diagnostics import OpError
from tfdialect.ir.traversal import ops_of_type
from tfdialect.rewrite import values

from .convolutions import Convolution
from .layers import is_global_pool
from .layouts import is_image


def _parameters(op: tf.TFOp) -> list[bool]:
    """For each operand that OpenCV reads as it loads the file, whether it is a constant."""
    constant = [values.numbers(each) is not None for each in op.operands]
    if isinstance(op, tf.Conv2DBackpropInputOp):
        return constant[:2]
    takes_parameters = (
        Convolution
        | tf.FusedBatchNormOp
        | tf.FusedBatchNormV3Op
        | tf.ClipByValueOp
        | tf.PadOp
        | tf.SliceOp
        | tf.TransposeOp
        | tf.ArgMaxOp
        | tf.ArgMinOp
    )
    return constant[1:] if isinstance(op, takes_parameters) else []


def _fault(op: tf.TFOp) -> str | None:
    if not all(_parameters(op)):
        return "has weights or sizes that are computed, and OpenCV takes only constants"
    if isinstance(op, tf.MirrorPadOp) and op.mode != "REFLECT":
        return f"has the mode {op.mode}, which OpenCV takes for REFLECT"
    if isinstance(op, tf.MirrorPadOp) and values.rank(op.input) != 4:
        return "pads what is no image, which OpenCV cannot"
    if attrs.get_bool(op, "is_training") and dims.size_at(values.shape(op.operands[0]), 0) != 1:
        return "normalizes over the batch, and OpenCV over each image; give a batch of 1"
    if isinstance(op, tf.ArgMaxOp | tf.ArgMinOp) and values.rank(op.input) in (1, 2, 4):
        return "searches an axis of open size, which OpenCV gets wrong; give --input-shapes"
    if max(attrs.get_ints(op, "dilations") or [1]) > 1:
        return "has dilations, which OpenCV ignores"
    if isinstance(op, tf.MeanOp | tf.SumOp | tf.MaxOp) and not is_global_pool(op):
        return "reduces over axes or sizes that are open, which OpenCV cannot; give --input-shapes"
    if isinstance(op, tf.ReshapeOp) and values.rank(op.output) == 4 and not is_image(op.output):
        return "makes an image of open sizes, whose channels OpenCV misplaces; give --input-shapes"
    return None


def refuse_blocks(function: FuncOp) -> None:
    """Before the rewrites, which make these ops in the one form that OpenCV takes."""
    for op in ops_of_type(function, tf.TFOp):
        if isinstance(op, tf.SpaceToBatchNDOp | tf.BatchToSpaceNDOp):
            raise OpError(op, "is no part of a dilated convolution of known sizes, as OpenCV needs it to be")


def refuse_faults(function: FuncOp) -> None:
    for op in ops_of_type(function, tf.TFOp):
        if fault := _fault(op):
            raise OpError(op, fault)
    for result in terminator_of(function.body).operands:
        if isinstance(result.owner, tf.ConstOp):
            raise OpError(result.owner, "is an output, and OpenCV cannot give a constant; leave it out")
