"""TensorFlow inlines a call or a branch, and then prunes whatever fed only an argument that it does not use.

A pass may have removed the last use, so an effect behind such an argument needs a control edge.
"""

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.executor import graph_of
from tfdialect.dialects.executor.graph_view import OUTSIDE, GraphView
from tfdialect.ir.symbols import SymbolTable

from ..analysis.effects import Effects
from ..transforms.dependencies import Dependencies


def wait_for_unused_arguments(symbols: SymbolTable) -> None:
    effects, unused = Effects(symbols), dict[FuncOp, set[int]]()

    def ignores(op: Operation, index: int) -> bool:
        if not isinstance(op, tf.FunctionalOp):
            return False
        return all(index - op.first_argument in unused.get(callee, ()) for callee in op.functions(symbols))

    for function in symbols.callees_first():
        if (graph := graph_of(function)) is None:
            continue
        view = GraphView(graph)
        ignored: dict[int, list[SSAValue]] = {
            node: values
            for node, op in enumerate(view.ops)
            if (values := [value for index, value in enumerate(op.operands) if ignores(op, index)])
        }
        unused[function] = {
            each.index
            for each in function.args
            if all(ignores(use.operation, use.index) for use in each.uses)
        }
        if not ignored:
            continue
        follows_effect: list[bool] = []
        for op, earlier in zip(view.ops, view.predecessors, strict=True):
            follows_effect.append(
                any(follows_effect[each] for each in earlier) or not effects.is_removable(op)
            )
        dependencies = Dependencies(graph, effects)
        for node, values in ignored.items():
            inside = (
                each for each in values if (at := view.edge(each).node) != OUTSIDE and follows_effect[at]
            )
            dependencies.wait_for(view.nodes[node], inside)
