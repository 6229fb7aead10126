"""`-tf-device-convert-launch-func-to-tf-call`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from tfdialect.dialects import tf
from tfdialect.dialects.device import LaunchFuncOp
from tfdialect.ir.symbols import SymbolTable
from tfdialect.rewrite.calls import call_attributes, call_kind
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from ..analysis.effects import Effects
from ..base import PatternPass


@pattern
def launch_func_to_call(op: LaunchFuncOp, rw: Rewriter, *, effects: Effects) -> Outcome:
    kind = call_kind(effects.has_effects(rw.symbols.callee(op, "func")))
    attributes = {**call_attributes(op.properties["func"]), "device": op.properties["device"]}
    return tf.create(kind, op.operands, op.result_types, attributes)


@dataclass(frozen=True)
class LaunchFuncToCall(PatternPass):
    """Replace each `tf_device.launch_func` by a `tf.PartitionedCall` on its device.

    A function with effects gets a `tf.StatefulPartitionedCall`, which TensorFlow neither merges nor drops.
    """

    name = "tf-device-convert-launch-func-to-tf-call"
    patterns = (launch_func_to_call,)

    def run(self, module: ModuleOp) -> None:
        self.rewrite(module, symbols := SymbolTable(module), effects=Effects(symbols))
