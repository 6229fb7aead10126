"""`-tf-upgrade-retired-ops`."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.pattern_rewriter import RewritePattern

from tfdialect.dialects import tf
from tfdialect.rewrite.decomposition import decompose

from ..base import PatternPass


@dataclass(frozen=True)
class UpgradeRetiredOps(PatternPass):
    """Build the ops that TensorFlow has removed, and those of `tf.contrib`, from ops that it has today."""

    name = "tf-upgrade-retired-ops"

    def patterns_for(self, op: Operation) -> Sequence[RewritePattern]:
        return [decompose] if isinstance(op, tf.TFOp) and op.definition.retired else []
