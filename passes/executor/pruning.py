"""`-tf-executor-graph-pruning`."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from tfdialect.dialects.effects import Effect
from tfdialect.dialects.executor import GraphOp
from tfdialect.dialects.executor.graph_view import GraphView
from tfdialect.dialects.executor.interface import fed_names
from tfdialect.dialects.op_effects import own_effects
from tfdialect.ir.locations import node_name
from tfdialect.ir.node_names import MAIN, EntryNames
from tfdialect.ir.symbols import SymbolTable, is_private
from tfdialect.ir.traversal import blocks_of, walk_inner_first
from tfdialect.rewrite import edit

from ..analysis.effects import Effects
from ..base import Pass


def prune(view: GraphView, kept: Iterable[int]) -> None:
    """Erase the nodes that neither the fetch nor `kept` depends on."""
    needed = view.needed_by([*kept, *(edge.node for edge in view.fetched), *view.fetched_controls])
    edit.erase(node for number, node in enumerate(view.nodes) if number not in needed)


def inner_ops(node: Operation) -> list[Operation]:
    return [op for block in blocks_of(node) for op in block.ops]


def prune_function(function: FuncOp, effects: Effects, preserved: Collection[str] = ()) -> None:
    fed = set(fed_names(function))

    def stays(op: Operation) -> bool:
        if op.name in preserved or own_effects(op).effect & Effect.MUST_RUN or (name := node_name(op)) in fed:
            return True
        is_library_node = name is not None and is_private(function)
        return is_library_node and bool(effects.summary(op).effect & (Effect.WRITES | Effect.MUST_RUN))

    for graph in walk_inner_first(function):
        if isinstance(graph, GraphOp):
            view = GraphView(graph)
            prune(
                view, [number for number, node in enumerate(view.nodes) if any(map(stays, inner_ops(node)))]
            )


@dataclass(frozen=True)
class GraphPruning(Pass):
    """Erase the nodes of each graph that its fetch does not depend on.

    These stay too: ops that must run, such as TPUCompilationResult; those named in `ops-to-preserve`, as in
    `tf.TPUReplicateMetadata`; and nodes that change state in an imported library function, since TensorFlow
    runs those. A `main` with no `tf.entry_function` is left alone, as any of its nodes may be fetched:
    `--outputs` says which are.
    """

    name = "tf-executor-graph-pruning"

    ops_to_preserve: tuple[str, ...] = ()

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        effects = Effects(symbols)
        for function in symbols.functions():
            if function.sym_name.data != MAIN or EntryNames.of(function) is not None:
                prune_function(function, effects, self.ops_to_preserve)
