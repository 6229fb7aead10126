"""The call graph, and the limit on what copying functions for each of their callers may make of it."""

from collections.abc import Mapping, Sequence
from itertools import filterfalse

from xdsl.dialects.func import FuncOp

from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.symbols import SymbolTable, references
from tfdialect.ir.traversal import post_order, reachable, walk

MAX_COPIED_OPS = 2_000_000
"""Thirty functions that each call the next twice would come to a billion."""


def call_graph(symbols: SymbolTable) -> dict[FuncOp, list[FuncOp]]:
    """The functions that each body refers to, once for each reference."""
    return {
        function: [
            callee for op in walk(function.body) for callee in map(symbols.get, references(op)) if callee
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
        component = reachable({root} - seen, lambda callee: filterfalse(seen.__contains__, callers[callee]))
        seen.update(component)
        if len(component) > 1 or root in graph[root]:
            recursive.update(component)
    return finished[::-1], recursive


def require_bounded(callers_first: Sequence[FuncOp], copied: Mapping[FuncOp, Sequence[FuncOp]]) -> None:
    """`copied` has, for each function, the callees of which each copy of it needs a copy."""
    uses = dict.fromkeys(callers_first, 0)
    total = 0
    for function in callers_first:
        copies = max(uses[function], 1)
        if copies > 1 and (total := total + (copies - 1) * sum(1 for _ in walk(function))) > MAX_COPIED_OPS:
            name = function.sym_name.data
            message = (
                f"@{name} would be copied {copies} times, which passes the limit of {MAX_COPIED_OPS} new ops"
            )
            raise CompileError(message, function)
        for callee in copied[function]:
            uses[callee] += copies
