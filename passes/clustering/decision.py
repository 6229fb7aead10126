"""Decides a graph's clusters, and keeps the reason for every node that is left out. It edits nothing."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from graphlib import CycleError

from xdsl.dialects.func import FuncOp

from tfdialect.dialects import tf
from tfdialect.dialects.executor import GraphOp, IslandOp, graph_of
from tfdialect.dialects.executor.graph_view import GraphView
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.node_names import MAIN
from tfdialect.ir.symbols import SymbolTable, is_private

from ..analysis.aliases import Aliases
from ..analysis.frames import Frames
from ..analysis.predicates import Liveness
from .candidates import CandidateOptions, Reason, compile_request, exclusions, requires_compilation
from .contraction import ContractibleGraph
from .joining import JoinPolicy, Traits, node_traits
from .races import racing_updates

CLUSTER = "_XlaCluster"
_SHAPE_CONSUMERS = (tf.ShapeOp, tf.RankOp, tf.SizeOp)
FREE_OPS = (tf.IdentityOp, tf.ConstOp)  # They cost nothing to run, so they do not count towards a size.


@dataclass(frozen=True)
class Options(CandidateOptions):
    min_cluster_size: int = 4
    max_cluster_size: int | None = None
    strict_scopes: bool = False


@dataclass(frozen=True)
class Decision:
    view: GraphView
    clusters: dict[str, list[int]]
    reasons: dict[int, Reason]
    """For each node that is in no cluster."""
    groups: dict[int, list[int]]
    """What each candidate was joined with, also where that came to no cluster."""
    traits: dict[int, Traits]
    """Those of each candidate's group."""
    dependencies: list[list[int]]
    policy: JoinPolicy


def graphs_to_cluster(symbols: SymbolTable) -> list[tuple[FuncOp, GraphOp]]:
    """`main`, or with none, the public functions.

    TensorFlow may inline a library function twice, and the copies of a cluster in it would then be one.
    """
    main = symbols.get(MAIN)
    found: list[tuple[FuncOp, GraphOp]] = []
    public = [function for function in symbols.functions() if not is_private(function)]
    for function in public if main is None else [main]:
        if function.is_declaration:
            continue
        graph = graph_of(function)
        if graph is None or any(isinstance(op, IslandOp) and not op.wrapped_op() for op in graph.block.ops):
            raise CompileError(
                f"@{function.sym_name.data} must be a graph with one op in each island to be clustered",
                function,
            ).note("run -tf-dialect-to-executor-v2 first")
        found.append((function, graph))
    return found


def dependencies(view: GraphView, frames: Frames) -> list[list[int]]:
    """The predecessors of each node, and then of a vertex for each loop: an Exit waits for every Enter."""
    predecessors = [list(each) for each in view.predecessors]
    for frame in frames.root.with_descendants()[1:]:
        for node in frame.exits:
            predecessors[node].append(len(predecessors))
        predecessors.append(frame.enters)
    return predecessors


def _phases(view: GraphView, candidates: Collection[int]) -> list[list[tuple[int, int]]]:
    """The edges between candidates, in the order to contract them. An early join can rule out a later one.

    A shape is best taken where its tensor is made, and a constant belongs with its users, not with the node
    that its control edge hangs it on.
    """
    to_shapes, data, control = phases = [list[tuple[int, int]]() for _ in range(3)]
    for node in candidates:
        operands = {edge.node for edge in view.inputs[node]}
        carrying = to_shapes if view.is_a(node, *_SHAPE_CONSUMERS) else data
        for source in sorted(view.predecessors[node], reverse=True):
            if source in candidates:
                (carrying if source in operands else control).append((source, node))
    return phases


def _contract(
    graph: ContractibleGraph, pending: list[tuple[int, int]], traits: list[Traits], policy: JoinPolicy
) -> list[tuple[int, int]]:
    """Returns the edges that another path blocks. Each may be free once that path has been contracted."""
    while True:
        blocked: dict[tuple[int, int], None] = {}
        for edge in pending:
            source, target = graph.find(edge[0]), graph.find(edge[1])
            if source == target or policy.conflict(traits[source], traits[target]) is not None:
                continue
            if (source, target) not in blocked and graph.contract(source, target):
                traits[graph.find(source)] = traits[source].joined(traits[target])
            else:
                blocked[source, target] = None
        if len(blocked) == len(pending):
            return pending
        pending = list(blocked)


def _trimmings(view: GraphView, group: Sequence[int], symbols: SymbolTable) -> dict[int, Reason]:
    """Nodes at the edge of a group that would only make a large tensor cross it."""
    inside = set(group)
    taken_in = {
        edge for node in group if not view.is_a(node, *_SHAPE_CONSUMERS) for edge in view.inputs[node]
    }
    found: dict[int, Reason] = {}
    for node in group:
        users = view.successors[node]
        if view.is_a(node, *_SHAPE_CONSUMERS) and inside.isdisjoint(view.predecessors[node]):
            if taken_in.isdisjoint(view.inputs[node]):
                found[node] = Reason("it needs only the shape of a tensor from outside the cluster")
        elif view.is_a(node, tf.FillOp) and users and inside.isdisjoint(users):
            found[node] = Reason("it fills a tensor that is used only outside the cluster")
    return {node: reason for node, reason in found.items() if not compile_request(view.ops[node], symbols)}


def _too_small(
    view: GraphView, group: Sequence[int], traits: Traits, symbols: SymbolTable, least: int
) -> Reason | None:
    ops = [view.ops[node] for node in group if not view.is_a(node, *FREE_OPS)]
    if len(ops) >= least or requires_compilation(traits.device):
        return None
    if any(isinstance(op, tf.ControlFlowOp) or compile_request(op, symbols) for op in ops):
        return None
    detail = f"{len(ops)} besides Const and Identity, and `min-cluster-size` is {least}"
    return Reason("its cluster would have too few ops", detail)


def decide(
    function: FuncOp, graph: GraphOp, symbols: SymbolTable, options: Options, first_number: int = 0
) -> Decision:
    view = GraphView(graph)
    liveness = Liveness(view)
    racing = racing_updates(view, liveness.frames, Aliases(symbols))
    reasons = exclusions(function, view, symbols, options, racing)
    candidates = dict.fromkeys(node for node in range(len(view)) if node not in reasons)
    predecessors = dependencies(view, liveness.frames)
    try:
        contractible = ContractibleGraph(predecessors)
    except CycleError:
        raise CompileError("a loop needs one of its own results before it can start", function) from None
    traits, policy = node_traits(view, liveness), JoinPolicy(options.max_cluster_size, options.strict_scopes)
    blocked: list[tuple[int, int]] = []
    for edges in _phases(view, candidates):
        blocked = _contract(contractible, edges + blocked, traits, policy)
    groups: dict[int, list[int]] = {}
    for node in candidates:
        groups.setdefault(contractible.find(node), []).append(node)
    clusters: dict[str, list[int]] = {}
    for root, group in groups.items():
        if not requires_compilation(traits[root].device):
            reasons |= _trimmings(view, group, symbols)
        kept = [node for node in group if node not in reasons]
        if (reason := _too_small(view, kept, traits[root], symbols, options.min_cluster_size)) is not None:
            reasons.update(dict.fromkeys(kept, reason))
        elif kept:
            clusters[f"cluster_{first_number + len(clusters)}"] = kept
    roots = {node: contractible.find(node) for node in candidates}
    group_of = {node: groups[root] for node, root in roots.items()}
    traits_of = {node: traits[root] for node, root in roots.items()}
    return Decision(view, clusters, reasons, group_of, traits_of, predecessors, policy)
