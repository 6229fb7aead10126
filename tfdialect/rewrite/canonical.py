"""The canonicalization patterns of a `tf` op: those of its definition, and those that its traits imply."""

from xdsl.pattern_rewriter import RewritePattern

from ..dialects import tf
from ..dialects.definitions import all_definitions, definition
from .folding import constant_fold, is_foldable, no_elements
from .pattern import Outcome, Pattern, Rewriter, pattern


@pattern
def involution(op: tf.TFOp, rw: Rewriter) -> Outcome:
    if inner := rw.producer(op.operands[0], type(op)):
        return rw.forward(inner.operands[0])


@pattern
def idempotent(op: tf.TFOp, rw: Rewriter) -> Outcome:
    if rw.producer(op.operands[0], type(op)):
        return rw.forward(op.operands[0])


@pattern
def constants_last(op: tf.TFOp, rw: Rewriter) -> Outcome:
    operands = tuple(op.operands)
    if (ordered := tuple(sorted(operands, key=lambda each: tf.constant_value(each) is not None))) != operands:
        op.operands = ordered
        rw.modified()


def canonical_patterns(cls: type[tf.TFOp]) -> list[RewritePattern]:
    """In the order in which they are tried."""
    defined, folds = definition(cls.kind), is_foldable(cls)
    implied = (
        (involution, cls.is_declared("involution")),
        (idempotent, cls.is_declared("idempotent")),
        (constants_last, cls.is_declared("commutative")),
        (no_elements, folds and cls.is_declared("pure")),
        (constant_fold, folds),
    )
    return [*defined.folds, *(each for each, applies in implied if applies), *defined.patterns]


def all_patterns() -> list[Pattern]:
    """Of every op. This loads all the definitions."""
    defined = (each for one in all_definitions().values() for each in (*one.folds, *one.patterns))
    found = involution, idempotent, constants_last, no_elements, constant_fold, *defined
    return list(dict.fromkeys(each for each in found if isinstance(each, Pattern)))
