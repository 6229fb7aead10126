"""`-tf-remove-dead-ops`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tfdialect.dialects import tf
from tfdialect.dialects.effects import Effect
from tfdialect.dialects.executor import graph_of
from tfdialect.dialects.op_effects import Channel
from tfdialect.ir import attrs
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk
from tfdialect.rewrite import edit

from ..analysis.effects import Effects
from ..base import Pass
from ..transforms.signatures import Signatures


def _is_idle(op: Operation, effects: Effects) -> bool:
    """Nothing is lost if it does not run, but for the random numbers that a later op would draw."""
    if effects.is_removable(op) or isinstance(op, tf.NoOp):
        return True
    summary = effects.summary(op)
    written = {target for target, writes in summary.accesses.items() if writes}
    return not summary.effect & (Effect.MUST_RUN | Effect.CHECKS) and written <= {Channel("random")}


def _is_unused(value_owner: Operation) -> bool:
    return all(value.first_use is None for value in value_owner.results)


def _erase_unused_results(op: Operation, signatures: Signatures) -> None:
    if unused := [value.index for value in op.results if value.first_use is None]:
        signatures.edit(op).erase_results(unused)


def _erase_unused_arguments(op: tf.FunctionalOp, signatures: Signatures) -> None:
    branches = op.functions(signatures.symbols)
    unused = [
        index for index in range(len(op.arguments)) if all(each.args[index].first_use is None for each in branches)
    ]
    if unused:
        signatures.edit(op).erase_arguments(unused)


@dataclass(frozen=True)
class RemoveDeadOps(Pass):
    """Erase the ops of plain functions that no result needs, and that change no state.

    Unlike `-canonicalize`, this also erases random ops, whole branches and loops, and the unused results and
    arguments of an If or a Case. An If, Case or While that is left with no effects is marked stateless.
    """

    name = "tf-remove-dead-ops"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        while self._sweep(symbols):
            pass
        effects = Effects(symbols)
        for function in symbols.functions():
            if not function.is_declaration and effects.is_pure(function):
                attrs.remove(function, "tf.signature.is_stateful")
            for op in walk(function.body):
                if isinstance(op, tf.IfOp | tf.CaseOp | tf.WhileOp) and effects.is_pure(op):
                    attrs.put(op, "is_stateless", True)

    def _sweep(self, symbols: SymbolTable) -> bool:
        """Says whether a signature changed, which may have left more ops unused."""
        effects, signatures, changed = Effects(symbols), Signatures(symbols), False
        for function in reversed(symbols.callees_first()):
            if function.is_declaration or graph_of(function) is not None:
                continue
            for op in reversed(list(walk(function.body))):
                if not isinstance(op, tf.TFOp) or isinstance(op, tf.YieldOp):
                    continue
                if _is_unused(op) and _is_idle(op, effects):
                    edit.erase([op])
                elif isinstance(op, tf.IfOp | tf.CaseOp):
                    if any(branch.is_declaration or graph_of(branch) for branch in op.functions(symbols)):
                        continue
                    before = len(op.operands)
                    _erase_unused_arguments(op, signatures)
                    changed |= len(op.operands) < before
                    _erase_unused_results(op, signatures)
                    changed |= op.parent is None
        return changed
