"""The form of function that a GraphDef can hold: one graph, with one op in each island."""

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from . import GraphOp, IslandOp, graph_of

FORM_RULE = "functions must be of a single Graph with single op Islands"


def graph_problem(function: FuncOp) -> tuple[str, Operation] | None:
    """Why `function` does not have that form, and where. None if it does."""
    if len(function.body.blocks) != 1:
        return "only single block functions are supported", function
    first = function.body.block.first_op
    if not isinstance(first, GraphOp):
        return "first op in function is not a tf_executor.graph", first or function
    if graph_of(function) is None or function.get_return_op() is None:
        return "function does not only contain a single tf_executor.graph", function
    for node in first.block.ops:
        if isinstance(node, IslandOp) and node.wrapped_op() is None:
            return "tf_executor.island must perfectly wrap a single op", node
    return None
