"""Which ops run functions, and on what."""

from collections.abc import Container, Mapping, Sequence

from xdsl.dialects import func
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import device, tf
from tfdialect.ir.symbols import SymbolTable, references
from tfdialect.ir.traversal import post_order, walk

_PLAIN_CALLS = (func.CallOp, device.ClusterFuncOp, device.LaunchFuncOp)


def call_arguments(op: Operation) -> Sequence[SSAValue] | None:
    """What a call, If, Case or While passes to its functions. None for any other op."""
    if isinstance(op, tf.FunctionalOp):
        return op.arguments
    return tuple(op.operands) if isinstance(op, _PLAIN_CALLS) else None


def called_functions(op: Operation, symbols: SymbolTable) -> list[FuncOp]:
    """The functions that get `call_arguments(op)`, in the op's order."""
    if isinstance(op, tf.FunctionalOp):
        return op.functions(symbols)
    if isinstance(op, _PLAIN_CALLS):
        return [symbols.callee(op, "callee" if isinstance(op, func.CallOp) else "func")]
    return []


def callees_first(root: FuncOp, symbols: SymbolTable, done: Container[FuncOp] = ()) -> list[FuncOp]:
    """`root` after all that it refers to at any depth, leaving out `done`. Cycles are cut."""
    return post_order(
        [root], lambda caller: (each for each in symbols.callees_within(caller) if each not in done)
    )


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
