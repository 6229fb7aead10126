"""The call graph."""

from collections.abc import Mapping, Sequence

from xdsl.dialects.func import FuncOp

from tfdialect.ir.symbols import SymbolTable, references
from tfdialect.ir.traversal import post_order, walk


def call_graph(symbols: SymbolTable) -> dict[FuncOp, list[FuncOp]]:
    """The functions that each body refers to, once for each reference."""
    return {
        function: [
            callee for op in walk(function.body) for name in references(op) if (callee := symbols.get(name))
        ]
        for function in symbols.functions()
    }


def callers_first(graph: Mapping[FuncOp, Sequence[FuncOp]]) -> tuple[list[FuncOp], set[FuncOp]]:
    """The functions, each before its callees as far as cycles allow, and those that are on a cycle."""
    finished = post_order(reversed(list(graph)), graph.__getitem__)
    callers: dict[FuncOp, list[FuncOp]] = {function: [] for function in graph}
    for function, callees in graph.items():
        for callee in callees:
            callers[callee].append(function)
    # Kosaraju: in this order, a caller that has not been seen yet closes a cycle.
    recursive: set[FuncOp] = set()
    seen: set[FuncOp] = set()
    for root in reversed(finished):
        component = [] if root in seen else [root]
        seen.add(root)
        for function in component:
            component += (found := [each for each in dict.fromkeys(callers[function]) if each not in seen])
            seen.update(found)
        if len(component) > 1 or root in graph[root]:
            recursive.update(component)
    return finished[::-1], recursive
