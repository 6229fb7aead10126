"""`-symbol-dce`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from tfdialect.ir.symbols import SymbolTable, is_private
from tfdialect.ir.traversal import walk

from ..base import Pass


@dataclass(frozen=True)
class SymbolDCE(Pass):
    """Erase the private functions that no public one can reach."""

    name = "symbol-dce"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        pending = [op for op in module.ops if not (isinstance(op, FuncOp) and is_private(op))]
        pending += symbols.callees(module)
        live = dict.fromkeys(pending)  # Smaller than a set, which grows fourfold at a time.
        for root in pending:
            if isinstance(root, ModuleOp):
                self.run(root)
                continue
            for op in walk(root):
                pending += (found := [callee for callee in symbols.callees(op) if callee not in live])
                live.update(dict.fromkeys(found))
        for function in symbols.functions():
            if function not in live:
                symbols.erase(function)
