"""`-tf-fold-batch-norms`."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.forms import Form
from tfdialect.ir.arrays import Array, np
from tfdialect.ir.dims import require
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from ..base import PatternPass
from .layers import Layer, find_layer, finite_constant, with_constant


def _rebuilt(rw: Rewriter, layer: Layer, scale: Array | None, shift: Array | None) -> SSAValue:
    """The layer times `scale`, plus `shift`."""
    with np.errstate(all="ignore"):
        result = layer.scaled(rw, scale)
        if layer.bias is not None:
            shift = layer.bias * (1 if scale is None else scale) + (0 if shift is None else shift)
    if shift is None:
        return result
    data_format = "NHWC" if layer.channel == layer.rank - 1 else "NCHW"
    return rw.BiasAdd(result, finite_constant(rw, shift, layer.weights.type), data_format=data_format)


def _normalized(
    rw: Rewriter, layer: Layer, scale: Array | float, offset: Array, mean: Array, variance: Array
) -> SSAValue:
    with np.errstate(all="ignore"):
        factor = scale / np.sqrt(variance)
        return _rebuilt(rw, layer, factor, offset - mean * factor)


@pattern
def fold_fused_batch_norm(
    op: tf.FusedBatchNormOp | tf.FusedBatchNormV2Op | tf.FusedBatchNormV3Op, rw: Rewriter
) -> Outcome:
    if op.is_training or (layer := find_layer(rw, op.x)) is None:
        return None
    require(not any(each.first_use for each in op.results[1:]), "its statistics are used")
    scale, offset, mean, variance = (layer.per_channel(each, op.data_format) for each in op.operands[1:])
    result = rw.cast(_normalized(rw, layer, scale, offset, mean, variance + op.epsilon), op.y.type)
    rw.made[-1].location = op.location
    rw.substitute({op.y: result})
    rw.erase()
    return None


@pattern
def fold_global_batch_norm(op: tf.BatchNormWithGlobalNormalizationOp, rw: Rewriter) -> Outcome:
    if (layer := find_layer(rw, op.x)) is not None:
        mean, variance, offset = (layer.per_channel(each, "NHWC") for each in (op.m, op.v, op.beta))
        scale = layer.per_channel(op.gamma, "NHWC") if op.scale_after_normalization else 1
        return _normalized(rw, layer, scale, offset, mean, variance + op.variance_epsilon)


@pattern
def fold_scale(op: tf.MulOp | tf.RealDivOp, rw: Rewriter) -> Outcome:
    if (pair := with_constant(op)) and (layer := find_layer(rw, pair[0])):
        scale = layer.per_channel(pair[1])
        require(isinstance(op, tf.MulOp) or scale.all(), "it divides by zero")
        return _rebuilt(rw, layer, scale if isinstance(op, tf.MulOp) else 1 / scale, None)


@pattern
def fold_shift(op: tf.BiasAddOp | tf.AddOp | tf.AddV2Op | tf.SubOp, rw: Rewriter) -> Outcome:
    if (pair := with_constant(op)) and (layer := find_layer(rw, pair[0])) and layer.bias is not None:
        return _rebuilt(rw, layer, None, layer.addend(op, pair[1]))


@dataclass(frozen=True)
class FoldBatchNorms(PatternPass):
    """Fold a batch norm for inference into the weights and the bias of the layer before it.

    The norm may be fused, or be products and sums with a constant for each channel. The layer may be a
    convolution (plain, depthwise, transposed, 3-D, or dilated through BatchToSpaceND) or a matrix product.
    Its weights must be constants, so freeze and `-canonicalize` first, and nothing else may use its result.
    Results change by rounding. A fold that would make a weight infinite is left out.
    """

    name = "tf-fold-batch-norms"
    requires = Form.FUNCTIONAL | Form.REGION
    patterns = (fold_fused_batch_norm, fold_global_batch_norm, fold_scale, fold_shift)
