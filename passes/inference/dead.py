"""`-tf-remove-dead-ops`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tfdialect.dialects import tf
from tfdialect.dialects.effects import Effect
from tfdialect.dialects.op_effects import Channel
from tfdialect.ir import attrs
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk

from ..analysis.effects import Effects
from ..base import Pass
from ..transforms.bodies import Bodies, erasing_orphans
from ..transforms.dead_values import erase_dead_values


def _is_idle(effects: Effects, op: Operation) -> bool:
    """Nothing is lost if it does not run, but for the random numbers that a later op would draw."""
    if effects.is_removable(op) or isinstance(op, tf.NoOp):
        return True
    summary = effects.summary(op)
    written = {target for target, writes in summary.accesses.items() if writes}
    return not summary.effect & (Effect.MUST_RUN | Effect.CHECKS) and written <= {Channel("random")}


@dataclass(frozen=True)
class RemoveDeadOps(Pass):
    """Erase the ops of plain functions that no result needs, and that change no state.

    Unlike `-canonicalize`, this also erases random ops, whole branches and loops, and their unused
    variables. An If, Case or While that is left with no effects is marked stateless.
    """

    name = "tf-remove-dead-ops"

    def run(self, module: ModuleOp) -> None:
        with erasing_orphans(module):
            erase_dead_values(Bodies(module), _is_idle)
        if len((symbols := SymbolTable(module)).functions()) == 1:
            return
        effects = Effects(symbols)
        for function in symbols.functions():
            if not function.is_declaration and effects.is_pure(function):
                attrs.remove(function, "tf.signature.is_stateful")
            for op in walk(function.body):
                if isinstance(op, tf.IfOp | tf.CaseOp | tf.WhileOp) and effects.is_pure(op):
                    attrs.put(op, "is_stateless", True)
