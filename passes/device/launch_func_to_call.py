"""`-tf-device-convert-launch-func-to-tf-call`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.device import LaunchFuncOp
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type
from tfdialect.rewrite import edit
from tfdialect.rewrite.calls import call_attributes

from ..analysis.effects import Effects
from ..base import Pass


@dataclass(frozen=True)
class LaunchFuncToCall(Pass):
    """Replace each `tf_device.launch_func` by a `tf.PartitionedCall` on its device.

    A function with effects gets a `tf.StatefulPartitionedCall`, which TensorFlow neither merges nor drops.
    """

    name = "tf-device-convert-launch-func-to-tf-call"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        effects = Effects(symbols)
        launches = ops_of_type(module, LaunchFuncOp)
        stateful = [effects.has_effects(symbols.callee(op, "func")) for op in launches]
        results: dict[SSAValue, SSAValue] = {}
        for op, has_effects in zip(launches, stateful, strict=True):
            kind = "StatefulPartitionedCall" if has_effects else "PartitionedCall"
            attributes = {**call_attributes(op.properties["func"]), "device": op.properties["device"]}
            call = tf.create(kind, op.operands, op.result_types, attributes, op.location)
            results.update(zip(op.results, edit.insert_before(op, call).results, strict=True))
        edit.replace_values(results)
        edit.erase(launches)
