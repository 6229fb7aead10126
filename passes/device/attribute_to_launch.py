"""`-tf-device-attribute-to-launch`."""

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp

from tfdialect.dialects.tf import TFOp, YieldOp
from tfdialect.ir import attrs
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type

from ..base import FunctionPass
from .launches import form_launches


@dataclass(frozen=True)
class DeviceAttributeToLaunch(FunctionPass):
    """Wrap each `tf` op that has a `device` attribute in a `tf_device.launch` of its own."""

    name = "tf-device-attribute-to-launch"

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        placed = [op for op in ops_of_type(function, TFOp) if attrs.get_str(op, "device")]
        form_launches(([op], op.results) for op in placed if not isinstance(op, YieldOp))
