"""The pattern that applies an op's `decompose`."""

from ..dialects import hooks, tf
from .pattern import Outcome, Rewriter, pattern


@pattern
def decompose(op: tf.TFOp, rw: Rewriter) -> Outcome:
    if (hook := op.definition.decompose) is None:
        return rw.reject("it has no decomposition")
    return hook(rw, *op.operands, **hooks.keywords(op, hook, leading=1))
