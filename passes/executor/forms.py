"""The forms of function that the executor passes need, and `-tf-verify-for-export`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from tfdialect.dialects.executor import FORM_RULE, GraphOp, IslandOp, graph_of, graph_problem
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.symbols import SymbolTable

from ..base import Pass

UNORDERED = "tf_executor.unordered"
"""Inside the export pipeline, on a graph made from plain ops that has yet to get its control edges."""


def require_graph(function: FuncOp) -> GraphOp:
    if (graph := graph_of(function)) is None:
        advice = "run -tf-functional-to-executor-conversion first"
        raise CompileError(f"expected function to contain only a graph_op; {advice}", function)
    return graph


def require_exportable(function: FuncOp) -> GraphOp:
    if (problem := graph_problem(function)) is None:
        return require_graph(function)
    reason, at = problem
    remedy = "-tf-executor-break-up-islands" if isinstance(at, IslandOp) else "-tf-dialect-to-executor-v2"
    advice = f"; run {remedy} first" if len(function.body.blocks) == 1 else ""
    raise CompileError(f"{FORM_RULE}: {reason}{advice}", at)


@dataclass(frozen=True)
class VerifyForExport(Pass):
    """Check that every function is one graph whose islands each wrap one op, as a GraphDef needs."""

    name = "tf-verify-for-export"

    def run(self, module: ModuleOp) -> None:
        for function in SymbolTable(module).functions():
            require_exportable(function)
