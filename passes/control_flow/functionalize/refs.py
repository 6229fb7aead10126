"""An If or a While passes only the value of a ref, so the refs that cross into one become resources."""

from collections.abc import Sequence

from xdsl.ir import Operation

from tfdialect.dialects.executor import GraphOp, MergeOp
from tfdialect.dialects.executor.graph_view import GraphView
from tfdialect.dialects.executor.interface import NESTING_STEPS
from tfdialect.ir.diagnostics import advise
from tfdialect.ir.symbols import SymbolTable

from ...analysis.webs import Web
from ...transforms.refs import RefVariable, choose_webs, has_resource_form, ref_users, to_resources


def convert_crossing_refs(graphs: Sequence[GraphOp], symbols: SymbolTable) -> None:
    inside: set[Operation] = set()
    for view in map(GraphView, graphs):
        inside.update(op for op, depth in zip(view.ops, view.depths(NESTING_STEPS), strict=True) if depth)

    def crosses(web: Web) -> bool:
        is_used_inside = any(op in inside for op in ref_users(web)) and inside.isdisjoint(web.makers)
        owners = (value.owner for value in web.values)
        is_chosen = any(isinstance(op, MergeOp) and op.parent_op() in graphs for op in owners)
        return (is_used_inside or is_chosen) and all(map(has_resource_form, web.sources))

    webs = choose_webs(symbols, crosses)
    variables = [op for web in webs for op in web.makers if isinstance(op, RefVariable)]
    to_resources(symbols, webs)
    if variables:
        others = f", as do {len(variables) - 1} more" if len(variables) > 1 else ""
        advise(
            f"a branch or a loop takes this variable by reference, so it becomes a resource{others}",
            variables[0],
        )
