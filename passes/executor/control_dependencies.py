"""`-tf-executor-update-control-dependencies`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from tfdialect.dialects.effects import Effect
from tfdialect.dialects.executor import GraphOp, IslandOp, graph_of
from tfdialect.dialects.executor.graph_view import GraphView
from tfdialect.ir import attrs
from tfdialect.ir.diagnostics import CompileError, OpError
from tfdialect.ir.marks import BRANCH_IDS, FETCHED_BY
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk
from tfdialect.rewrite import edit

from ..analysis.effects import Effects
from ..analysis.ordering import Moment, Resource, Timeline
from ..base import Pass
from ..transforms import islands
from ..transforms.pruning import prune
from .entry_fetches import EntryFetches
from .forms import UNORDERED, require_exportable


def _branches_of(op: Operation) -> dict[str, str]:
    """The branch that `op` is in, for each parallel execution (`p0:1`) and replication (`r0:1`) around it."""
    if not attrs.has(op, BRANCH_IDS):
        return {}
    text = attrs.get_str(op, BRANCH_IDS) or ""
    if not re.fullmatch(r"[pr]\d+:\d+(,[pr]\d+:\d+)*", text):
        raise CompileError(f"Malformed {BRANCH_IDS} attribute: expected a list like 'r0:1,p2:0'", op)
    return {group: branch for group, _, branch in (each.partition(":") for each in text.split(","))}


@dataclass
class _ParallelGroup:
    name: str
    branch: str
    start: Moment
    finished: list[Moment] = field(default_factory=list[Moment])


def _order(
    accesses: Mapping[Operation, Mapping[Resource, bool]], ops: Sequence[Operation]
) -> dict[Operation, list[Operation]]:
    """What each of `ops` must follow. Different branches of one parallel group do not wait for each other."""
    ids = [_branches_of(op) for op in ops]
    end = {group: index for index, groups in enumerate(ids) for group in groups}
    timeline = Timeline()
    inside: list[_ParallelGroup] = []
    predecessors: dict[Operation, list[Operation]] = {}
    for op, branches in zip(ops, ids, strict=True):
        depth = next(
            (i for i, each in enumerate(inside) if branches.get(each.name) != each.branch), len(inside)
        )
        while len(inside) > depth:
            group = inside[-1]
            group.finished.append(timeline.now)
            if len(inside) == depth + 1 and group.name in branches:
                group.branch, timeline.now = branches[group.name], group.start.fork()
                break
            timeline.now = inside.pop().start
            timeline.now.join(group.finished)
        # Of two groups that start together, the one that ends later is the outer one.
        for name in sorted(
            branches.keys() - {each.name for each in inside}, key=lambda n: (end[n], n), reverse=True
        ):
            inside.append(_ParallelGroup(name, branches[name], timeline.now))
            timeline.now = timeline.now.fork()
        predecessors[op] = timeline.add(op, accesses[op])
    return predecessors


def _drop_joins(graph: GraphOp) -> None:
    """Expanding device regions leaves empty islands, which gather edges that are about to be replaced."""
    empty = [node for node in graph.body_ops() if isinstance(node, IslandOp) and not node.body_ops()]
    for node in graph.block.ops:
        islands.set_controls(node, ())
    for island in empty:
        edit.replace_values(dict(zip(island.outputs, island.last_op.operands, strict=True)))
    edit.erase(empty)


def _drop_unused_copies(graph: GraphOp, effects: Effects) -> None:
    """Each replica got a copy of every op, whether its result is used or not."""
    view = GraphView(graph)
    prune(
        view, [n for n, op in enumerate(view.ops) if not (attrs.has(op, BRANCH_IDS) and effects.is_pure(op))]
    )


class _Ordering:
    def __init__(self, function: FuncOp, graph: GraphOp, effects: Effects):
        for node in graph.body_ops():
            if not isinstance(node, IslandOp):
                raise OpError(node, "depends on its control edges; run -tf-functionalize-control-flow first")
        self.view = view = GraphView(graph)
        for op in view.ops:
            _branches_of(op)
        accesses = {op: found for op in view.ops if (found := effects.accesses(op))}
        self.fetches = EntryFetches(function, view, effects)
        self.predecessors: dict[Operation, list[Operation]] = {}
        for visible, own in self.fetches.sequences(accesses):
            found = _order(accesses, visible)
            self.predecessors.update(self.fetches.bridged(found, own))
        self.checks = [op for op in view.ops if effects.summary(op).effect & Effect.CHECKS]
        self.changes_state = not effects.is_removable(graph)

    def apply(self, is_called: bool) -> None:
        view = self.view
        control = {op: node.control for op, node in zip(view.ops, view.nodes, strict=True)}
        for op, node in zip(view.ops, view.nodes, strict=True):
            node.operands = [control[each] for each in self.predecessors.get(op, ())]
        followed = {each for earlier in self.predecessors.values() for each in earlier}
        ends = {*self.predecessors, *self.checks} - followed
        sinks = [control[op] for op in view.ops if op in ends]
        islands.set_controls(view.graph.fetch, sinks)
        if is_called and self.changes_state and sinks:
            islands.delay_results(view.graph, sinks)
        view.graph.attributes.pop(UNORDERED, None)
        self.fetches.tie()


@dataclass(frozen=True)
class UpdateControlDependencies(Pass):
    """Replace all control edges by those that keep effects in the order in which the islands stand.

    Ops in different branches of one `_parallel_execution_ids` group stay unordered. The fetch waits for the
    last effects. So do the named outputs of an entry function, since a Session runs only what they need.
    """

    name = "tf-executor-update-control-dependencies"

    for_export: bool = field(default=False, metadata={"option": False})
    """Take only the graphs that are marked as `UNORDERED`."""

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        effects = Effects(symbols)
        functions = symbols.functions()
        if self.for_export:
            graphs = {each: graph for each in functions if (graph := graph_of(each))}
            functions = [each for each, graph in graphs.items() if UNORDERED in graph.attributes]
            for function in functions:
                _drop_joins(graphs[function])
        plans = [_Ordering(function, require_exportable(function), effects) for function in functions]
        called = symbols.users()
        for plan in plans:
            plan.apply(self.for_export and plan.fetches.function.sym_name.data in called)
            if self.for_export:
                _drop_unused_copies(plan.view.graph, effects)
        for op in walk(module):
            op.attributes.pop(FETCHED_BY, None)
