"""`-strip-debuginfo` and `-symbol-privatize`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import UNKNOWN_LOC, ModuleOp, StringAttr

from tfdialect.dialects import tf
from tfdialect.ir import attrs
from tfdialect.ir.diagnostics import warn
from tfdialect.ir.locations import node_name
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import blocks_of, walk

from ..base import Pass


@dataclass(frozen=True)
class StripDebugInfo(Pass):
    """Make every location unknown.

    A node's name is its location, so this warns if there are any. A variable that is known by its node's name
    gets that as its `shared_name`, so that it stays the same variable.
    """

    name = "strip-debuginfo"

    def run(self, module: ModuleOp) -> None:
        named = [op for op in walk(module) if isinstance(op, tf.TFOp) and node_name(op)]
        if named:
            warn(
                "its name goes with its location, as all others do; a graph file will have new names",
                named[0],
            )
        for op in named:
            if isinstance(op, tf.VarHandleOp | tf.VariableV2Op | tf.VariableOp) and not op.shared_name:
                attrs.put(op, "shared_name", node_name(op) or "")
        for op in walk(module):
            for each in op, *(argument for block in blocks_of(op) for argument in block.args):
                each.location = UNKNOWN_LOC


@dataclass(frozen=True)
class SymbolPrivatize(Pass):
    """Make every function private but those in `exclude`, so that `-symbol-dce` and `-inline` may drop it."""

    name = "symbol-privatize"

    exclude: tuple[str, ...] = ()

    def run(self, module: ModuleOp) -> None:
        for function in SymbolTable(module).functions():
            if function.sym_name.data not in self.exclude:
                function.sym_visibility = StringAttr("private")
