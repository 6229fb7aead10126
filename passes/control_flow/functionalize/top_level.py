"""Plans one graph: reads it, decides what stays reachable by name, and arranges it."""

from bisect import bisect_left
from functools import reduce
from typing import NamedTuple

from tfdialect.dialects import tf
from tfdialect.dialects.executor import ExitOp
from tfdialect.dialects.executor.graph_view import Edge
from tfdialect.ir.diagnostics import warn
from tfdialect.ir.traversal import dependency_order

from ...analysis.fetches import united
from ...analysis.predicates import is_switch
from . import refusals
from .arrange import Level
from .facts import GraphFacts
from .loops import read_frame
from .plan import Body, Item, OriginalOp, Phi, Value, make_op, needed_by
from .trace import Tracer


class Plan(NamedTuple):
    facts: GraphFacts
    body: Body
    outside: Item
    """Its outputs are the values from outside the graph."""
    results: list[Value]
    awaited: list[Item]


def plan_graph(facts: GraphFacts) -> Plan:
    """Raises a CompileError if the graph cannot be converted. The IR is not touched."""
    tracer, view = Tracer(facts), facts.view
    read_frame(tracer, facts.frames.root)
    results = [_result(tracer, edge) for edge in view.fetched]
    awaited = tracer.waits_of(
        (tracer.controls[_outside_loops(tracer, node)] for node in view.fetched_controls), tracer.top
    )
    roots = [*tracer.named.values(), *(value.item for value in results), *awaited]
    needed = needed_by(roots)
    loose = [item for item in tracer.items if item.is_observable and item not in needed]
    targets = _keep_targets(tracer, loose)
    needed = needed_by([*roots, *loose, *targets])
    items = _with_effects_attached(facts, [item for item in tracer.items if item in needed], loose)
    level = Level(facts, items, 0)
    reaching_effects = level.reaching_effects() if facts.by_name else None
    body = level.body(reaching_effects)
    if reaching_effects is not None:
        _warn_of_new_effects(tracer, level, reaching_effects, targets)
        _warn_of_lost_ends(tracer)
    return Plan(facts, body, tracer.outside, results, awaited)


def _outside_loops(tracer: Tracer, node: int) -> int:
    frames = tracer.facts.frames
    if node not in tracer.named and frames.of_outputs(node) is not frames.root:
        raise refusals.output_in_loop(tracer.view, node)
    return node


def _result(tracer: Tracer, edge: Edge) -> Value:
    if edge.node >= 0:
        _outside_loops(tracer, edge.node)
    stream = tracer.stream(edge)
    if stream.dead or stream.guard is not tracer.top:
        raise refusals.conditional_output(tracer.view, edge.node, stream.guard, stream.dead)
    return tracer.typed(edge.node, tracer.top, stream.live_value, edge)


def _keep_targets(tracer: Tracer, loose: list[Item]) -> list[Item]:
    """A node in a branch that is run for its effects leaves a NoOp with its name, which runs that
    branch's If."""
    facts, view = tracer.facts, tracer.view
    if not facts.by_name:
        return []
    wanted = {item.node: None for item in loose if isinstance(item, OriginalOp)}
    for node in *facts.fed, *facts.fetched:
        if _outside_loops(tracer, node) not in tracer.named:
            if view.nodes[node].outputs:
                stream = tracer.outputs[node][-1]
                raise refusals.conditional_output(view, node, stream.guard, stream.dead)
            wanted[node] = None
    for node in facts.frames.root.nodes:
        if not view.successors[node] and node not in tracer.named and not is_switch(view, node):
            waits = tracer.controls[node].waits()
            if view.is_a(node, tf.NoOp) or any(item.is_observable and item.guard.forks for item in waits):
                wanted[node] = None
    targets: list[Item] = []
    for node in wanted:
        if facts.names[node] is not None:
            after = tracer.waits_of([tracer.controls[node]], tracer.top)
            tracer.take_name(target := make_op("NoOp", node, tracer.top, after=after))
            targets.append(target)
    return targets


def _with_effects_attached(facts: GraphFacts, items: list[Item], loose: list[Item]) -> list[Item]:
    """Make the Merges of a cond wait for those of its effects that feed none of them, unless they use
    its results."""
    if not loose or facts.left_alone:
        return items
    by_fork: dict[object, list[Phi]] = {}
    by_scope: dict[tuple[object, str], list[Phi]] = {}
    for item in items:
        if isinstance(item, Phi) and not item.guard.forks:
            by_fork.setdefault(item.fork.key, []).append(item)
            by_scope.setdefault((item.fork.key, facts.scope(item.node)), []).append(item)
    for phis in by_fork.values():
        phis.sort(key=lambda phi: phi.node)
    soft_edges: dict[Item, list[Item]] = {}
    for effect in loose:
        if not effect.guard.forks or (key := effect.guard.forks[0].key) not in by_fork:
            continue
        scope = facts.scope(effect.node)
        while scope and (key, scope) not in by_scope:
            scope = scope.rpartition("/")[0]
        following = min(
            bisect_left(by_fork[key], effect.node, key=lambda phi: phi.node), len(by_fork[key]) - 1
        )
        for phi in by_scope[key, scope] if scope else [by_fork[key][following]]:
            soft_edges.setdefault(phi, []).append(effect)
    order = dependency_order(
        items,
        lambda item: item.dependencies() + [fork.selector.item for fork in item.guard.forks],
        soft_edges,
    )
    position = {item: index for index, item in enumerate(order)}
    for phi, effects in soft_edges.items():
        phi.after += [effect for effect in effects if position[effect] < position[phi]]
    return order


def _warn_of_new_effects(
    tracer: Tracer, level: Level, reaching_effects: list[int], targets: list[Item]
) -> None:
    """A While cannot run in part, as a v1 loop does when only some of its results are fetched."""
    facts, view = tracer.facts, tracer.view
    named = [tracer.named[node] for node in sorted(tracer.named.keys() - {item.node for item in targets})]
    unreported = reduce(united, (facts.reaching_effects[item.node] for item in named), 0)
    nodes = list(facts.effect_numbers)
    for item in named:
        gained = reaching_effects[level.number[item]] & ~facts.reaching_effects[item.node] & unreported
        if gained and (facts.is_used(item.node) or not view.is_a(item.node, ExitOp)):
            unreported &= ~gained
            other = nodes[gained.bit_length() - 1]
            name = view.name(other)
            what = f"runs '{name}'" if facts.is_observable[other] else f"needs '{name}' to be fed"
            warn(
                f"fetching this node now also {what}, since a While or an If runs as a whole; "
                "--outputs removes the parts that are not needed",
                view.ops[item.node],
            )


def _warn_of_lost_ends(tracer: Tracer) -> None:
    """Unused nodes in branches are common, but one whose Switch has no Merge at all may have been an
    output."""
    facts, view = tracer.facts, tracer.view
    closed = {item.fork.key for item in tracer.items if isinstance(item, Phi)}
    for node in facts.frames.root.nodes if not facts.fetched else ():
        guard = tracer.controls[node].guard
        if guard.forks and guard.forks[0].key not in closed and not view.successors[node]:
            is_pivot = (facts.names[node] or "").rpartition("/")[2].startswith("switch_")
            if node not in tracer.named and not is_pivot and not is_switch(view, node):
                closed.add(guard.forks[0].key)
                cause = f"it is alive only under {refusals.describe(view, guard)}, and feeds no Merge"
                warn(f"this node is removed: {cause}", view.ops[node])
