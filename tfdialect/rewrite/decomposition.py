"""The pattern that applies an op's `decompose`."""

from ..dialects import hooks, tf
from ..dialects.definitions import Hook
from .pattern import Outcome, Rewriter, pattern


def decomposed(op: tf.TFOp, rw: Rewriter, hook: Hook | None = None) -> Outcome:
    if (hook := hook or op.definition.decompose) is None:
        return rw.reject("it has no decomposition")
    return hook(rw, *op.operands, **hooks.keywords(op, hook, leading=1))


@pattern
def decompose(op: tf.TFOp, rw: Rewriter) -> Outcome:
    return decomposed(op, rw)
