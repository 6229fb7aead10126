"""The forms of function that the executor passes need, and `-tf-verify-for-export`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from tfdialect.diagnostics import CompileError
from tfdialect.dialects.base import terminator_of
from tfdialect.dialects.executor import GraphOp, IslandOp, graph_of
from tfdialect.symbols import SymbolTable

from ..base import Pass

UNORDERED = "tf_executor.unordered"
"""Inside the export pipeline, on a graph made from plain ops that has yet to get its control edges."""


def require_graph(function: FuncOp) -> GraphOp:
    if (graph := graph_of(function)) is None:
        advice = "run -tf-functional-to-executor-conversion first"
        raise CompileError(f"expected function to contain only a graph_op; {advice}", function)
    return graph


def _unfit(reason: str, at: Operation, advice: str = "") -> CompileError:
    return CompileError(
        f"functions must be of a single Graph with single op Islands: {reason}"
        + (advice and f"; run {advice} first"),
        at,
    )


def require_exportable(function: FuncOp) -> GraphOp:
    if len(function.body.blocks) != 1:
        raise _unfit("only single block functions are supported", function)
    first = function.body.block.first_op or terminator_of(function.body)
    if not isinstance(first, GraphOp):
        raise _unfit("first op in function is not a tf_executor.graph", first, "-tf-dialect-to-executor-v2")
    if graph_of(function) is None:
        reason = "function does not only contain a single tf_executor.graph"
        raise _unfit(reason, function, "-tf-dialect-to-executor-v2")
    for node in first.block.ops:
        if isinstance(node, IslandOp) and node.wrapped_op() is None:
            reason = "tf_executor.island must perfectly wrap a single op"
            raise _unfit(reason, node, "-tf-executor-break-up-islands")
    return first


@dataclass(frozen=True)
class VerifyForExport(Pass):
    """Check that every function is one graph whose islands each wrap one op, as a GraphDef needs."""

    name = "tf-verify-for-export"

    def run(self, module: ModuleOp) -> None:
        for function in SymbolTable(module).functions():
            require_exportable(function)
