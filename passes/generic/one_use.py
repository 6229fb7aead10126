"""`-tf-guarantee-all-funcs-one-use`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.symbols import SymbolTable, rename_references
from tfdialect.ir.traversal import walk

from ..analysis.calls import call_graph, callers_first, require_bounded
from ..base import Pass
from ..transforms.signatures import clone_function


@dataclass(frozen=True)
class GuaranteeAllFuncsOneUse(Pass):
    """Copy functions until each is referred to at most once, so that a pass may fit it to its caller.

    The first reference keeps the original, and the others get private copies. Declarations are not copied.
    Recursion is an error.
    """

    name = "tf-guarantee-all-funcs-one-use"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        graph = call_graph(symbols)
        order, recursive = callers_first(graph)
        if recursive:
            name = next(function.sym_name.data for function in graph if function in recursive)
            raise CompileError(f"recursive call graph cannot be transformed: @{name} calls itself", module)
        require_bounded(order, graph)
        pending = symbols.functions()
        taken: set[str] = set()
        originals: dict[str, str] = {}

        def claim(name: str) -> str:
            function = symbols.get(name)
            if function is not None and name in taken and not function.is_declaration:
                # A copy of a copy is named after the original, so that suffixes do not pile up.
                original = originals.get(name, name)
                pending.append(copy := clone_function(function, symbols, name=original))
                originals[name := copy.sym_name.data] = original
            taken.add(name)
            return name

        for function in pending:
            for op in walk(function.body):
                rename_references(op, claim)
