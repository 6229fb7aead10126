"""`-tf-fold-weights`."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.pattern_rewriter import RewritePattern

from tfdialect.dialects import tf
from tfdialect.ir import types
from tfdialect.rewrite.folding import folded, is_foldable
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from ..base import PatternPass

_SMALL_RESULT_BYTES = 1 << 20
_WIDEST_NUMBER = 8


@pattern
def fold_weights(op: tf.TFOp, rw: Rewriter) -> Outcome:
    largest = max((types.element_count(type_) or 0 for type_ in op.operand_types), default=0)
    counts = [types.element_count(type_) for type_ in op.result_types]
    keeps_size = None not in counts and sum(filter(None, counts)) <= largest
    return folded(op, max(_SMALL_RESULT_BYTES, _WIDEST_NUMBER * largest * keeps_size))


@dataclass(frozen=True)
class FoldWeights(PatternPass):
    """Fold the ops on constants that `-canonicalize` leaves because the module would grow.

    Such are Dequantize and Cast of weights, a Transpose of shared weights, and a detector's anchors. A result
    may take 1 MiB, or have as many elements as the largest operand.
    """

    name = "tf-fold-weights"

    def patterns_for(self, op: Operation) -> Sequence[RewritePattern]:
        return [fold_weights] if isinstance(op, tf.TFOp) and is_foldable(type(op)) else []
