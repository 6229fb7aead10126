"""`-tf-remove-checks`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tfdialect.dialects import tf
from tfdialect.dialects.effects import Effect
from tfdialect.dialects.executor import graph_of
from tfdialect.dialects.op_effects import own_effects
from tfdialect.ir.diagnostics import warn
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk

from ..base import Pass
from ..transforms.unwrap import bypass_all


def _is_check(op: Operation) -> bool:
    if isinstance(op, tf.AssertOp | tf.PrintOp | tf.PrintV2Op):
        return True
    return isinstance(op, tf.TFOp) and op.definition.forwards and bool(own_effects(op).effect & Effect.CHECKS)


@dataclass(frozen=True)
class RemoveChecks(Pass):
    """Remove Assert, CheckNumerics, EnsureShape and Print from plain functions, with a warning.

    The results are the same for every input that passed the checks. Other inputs no longer fail.
    """

    name = "tf-remove-checks"

    def run(self, module: ModuleOp) -> None:
        plain = [function for function in SymbolTable(module).functions() if graph_of(function) is None]
        checks = {function: list(filter(_is_check, walk(function.body))) for function in plain}
        if found := [op for ops in checks.values() for op in ops]:
            others = f", with {len(found) - 1} more checks and prints" if len(found) > 1 else ""
            warn(
                f"this {tf.kind_of(found[0])} is removed{others}; the model no longer checks its input",
                found[0],
            )
        for function, ops in checks.items():
            bypass_all(function, ops)
