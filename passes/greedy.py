"""A pattern pass that tidies up as MLIR's greedy driver does."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.pattern_rewriter import RewritePattern
from xdsl.transforms.dead_code_elimination import is_trivially_dead

from tfdialect.dialects import tf
from tfdialect.dialects.buffers import Buffers
from tfdialect.ir.symbols import SymbolTable
from tfdialect.rewrite.canonical import canonical_patterns
from tfdialect.rewrite.constants import gather_constants
from tfdialect.rewrite.driver import Driver

from .base import PatternPass


def _is_dead(op: Operation) -> bool:
    return (isinstance(op, tf.TFOp) or op.name == "arith.constant") and is_trivially_dead(op)


@dataclass(frozen=True)
class GreedyPass(PatternPass):
    """It also folds ops, erases the unused ones and merges constants."""

    def rewrite(self, root: Operation, symbols: SymbolTable, **analyses: object) -> None:
        def with_folds(op: Operation) -> Sequence[RewritePattern]:
            every = canonical_patterns(type(op)) if isinstance(op, tf.TFOp) else []
            others = op.definition.patterns if isinstance(op, tf.TFOp) else ()
            folds = [each for each in every if each not in others and not getattr(each, "caveat", "")]
            return [*folds, *self.patterns_for(op)]

        Driver(with_folds, symbols, Buffers(root), _is_dead, gather_constants, top_down=False).run(root)
