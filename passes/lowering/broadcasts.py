"""`-tf-broadcast-fold`."""

from dataclasses import dataclass

from tfdialect.dialects import tf
from tfdialect.dialects.inference import infer_results
from tfdialect.dialects.tf_type import Shape
from tfdialect.ir import attrs, dims, facts, types
from tfdialect.ir.dims import Contradiction, require
from tfdialect.rewrite import values
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from ..greedy import GreedyPass


def _broadcasts(op: tf.TFOp) -> bool:
    if isinstance(op, tf.EqualOp | tf.NotEqualOp):
        return attrs.get_bool(op, "incompatible_shape_error") is not False
    return op.is_declared("broadcasts") or isinstance(op, tf.BatchMatMulV2Op | tf.BatchMatMulV3Op)


@pattern
def broadcast_into_user(op: tf.TFOp, rw: Rewriter) -> Outcome:
    if not _broadcasts(op) or (shape := types.static_shape(rw.type)) is None:
        return None
    for index, value in enumerate(op.operands):
        if broadcast := rw.producer(value, tf.BroadcastToOp):
            operands = [*op.operands[:index], broadcast.input, *op.operands[index + 1 :]]
            require(all(values.static_shape(each) is not None for each in operands), "a shape is not static")
            fits = dims.kernel_can_broadcast(*(values.shape(each) or () for each in operands))
            if fits and _result_shape(op, [facts.of_type(each.type) for each in operands]) == shape:
                op.operands = operands
                return rw.modified()


def _result_shape(op: tf.TFOp, operands: list[facts.Fact]) -> Shape:
    try:
        return infer_results(op, operands)[0].shape
    except Contradiction:
        return None


@dataclass(frozen=True)
class BroadcastFold(GreedyPass):
    """Remove each BroadcastTo whose user would broadcast its operand anyway. The shapes must be static."""

    name = "tf-broadcast-fold"
    patterns = (broadcast_into_user,)
