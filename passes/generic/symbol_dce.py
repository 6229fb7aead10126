"""`-symbol-dce`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from tfdialect.ir.symbols import SymbolTable, is_private

from ..base import Pass


@dataclass(frozen=True)
class SymbolDCE(Pass):
    """Erase the private functions that no public one can reach."""

    name = "symbol-dce"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        roots = [op for op in module.ops if not (isinstance(op, FuncOp) and is_private(op))]
        for inner in (op for op in roots if isinstance(op, ModuleOp)):
            self.run(inner)
        roots = [*(op for op in roots if not isinstance(op, ModuleOp)), *symbols.callees(module)]
        live = dict.fromkeys(symbols.reachable(roots))  # Smaller than a set, which grows fourfold at a time.
        for function in symbols.functions():
            if function not in live:
                symbols.erase(function)
