"""The canonicalization patterns of a `tf` op: those of its definition, and those that its traits imply."""

from xdsl.pattern_rewriter import RewritePattern

from ..dialects import tf
from ..dialects.definitions import definition


def canonical_patterns(cls: type[tf.TFOp]) -> list[RewritePattern]:
    """In the order in which they are tried."""
    defined = definition(cls.kind)
    return [*defined.folds, *defined.patterns]
