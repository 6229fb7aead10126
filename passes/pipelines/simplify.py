"""`-tf-simplify-for-inference`."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp

from tfdialect.dialects import tf
from tfdialect.ir.traversal import ops_of_type, walk

from ..base import Pass
from ..generic.canonicalize import Canonicalize
from ..generic.cse import CSE
from ..generic.inline import Inline
from ..generic.symbol_dce import SymbolDCE
from ..inference.dead import RemoveDeadOps
from ..inference.dropout import RemoveDropout
from ..inference.identities import RemoveIdentities
from ..inference.weights import FoldWeights
from ..loops.simplify import SimplifyLoops
from ..shapes.inference import ShapeInference


def _fingerprint(module: ModuleOp) -> list[Hashable]:
    return [(op, *op.operands, *map(id, op.result_types)) for op in walk(module)]


@dataclass(frozen=True)
class SimplifyForInference(Pass):
    """Inline, infer shapes, fold, merge equal ops, and remove identities, idle dropout and dead ops.

    It goes round until nothing changes, or `max-iterations` times.
    """

    name = "tf-simplify-for-inference"

    max_iterations: int = 12
    _settled: list[Hashable] = field(default_factory=list[Hashable], init=False, compare=False, repr=False)
    """The module as this pass last left it. A pipeline runs it after steps that often change nothing."""

    def run(self, module: ModuleOp) -> None:
        if (before := _fingerprint(module)) == self._settled:
            return
        fold = Canonicalize(exact=True)
        for number in range(self.max_iterations):
            if ops_of_type(module, tf.CallOp):
                Inline(default_pipeline="").run(module)
            loops = [SimplifyLoops()] if ops_of_type(module, tf.FunctionalOp) else []
            for step in RemoveIdentities(), *loops, RemoveDeadOps(), SymbolDCE(), ShapeInference():
                step.run(module)
            is_idle = _fingerprint(module) == before
            if is_idle and number:
                break
            for step in fold, RemoveDropout(), CSE(), FoldWeights():
                step.run(module)
            start, before = before, _fingerprint(module)
            if is_idle and set(before) == set(start):  # At most, constants have moved.
                break
        self._settled[:] = _fingerprint(module)
