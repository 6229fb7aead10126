"""Which ops run functions, and on what."""

from collections.abc import Container, Iterator, Sequence

from xdsl.dialects import func
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import device, tf
from tfdialect.symbols import SymbolTable
from tfdialect.traversal import walk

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

    def callees(function: FuncOp) -> Iterator[FuncOp]:
        return (callee for op in walk(function) for callee in symbols.callees(op))

    order: list[FuncOp] = []
    seen, pending = {root}, [(root, callees(root))]
    while pending:
        callee = next((each for each in pending[-1][1] if each not in seen and each not in done), None)
        if callee is None:
            order.append(pending.pop()[0])
        else:
            seen.add(callee)
            pending.append((callee, callees(callee)))
    return order
