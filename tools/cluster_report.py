"""Puts the decisions of auto-clustering into words."""

import json
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TypedDict

from tfdialect.ir import attrs
from tfdialect.ir.diagnostics import CompileError, suggestion
from tfdialect.passes.clustering.decision import Decision

_MOST_LISTED = 8
_THIS_MACHINE = "/job:localhost/replica:0/task:0/device:"


class _Tally(TypedDict):
    size: int
    ops: dict[str, int]
    nodes: list[str]


def _listed(items: Sequence[str]) -> str:
    rest = len(items) - _MOST_LISTED
    return ", ".join(items[:_MOST_LISTED]) + (f", and {rest} more" if rest > 0 else "")


def _place(decision: Decision, node: int) -> str:
    traits = decision.traits[node]
    loop = "" if traits.frame.parent is None else f" in {traits.frame}"
    return f"on {str(traits.device).removeprefix(_THIS_MACHINE)}{loop}"


def _tally(members: Iterable[tuple[Decision, int]]) -> _Tally:
    found = [(decision.view.kind(node), decision.view.name(node)) for decision, node in members]
    kinds = Counter(kind for kind, _ in found)
    return _Tally(size=len(found), ops=dict(kinds.most_common()), nodes=[name for _, name in found])


def _tallies(decisions: Sequence[Decision]) -> tuple[dict[str, _Tally], dict[str, _Tally]]:
    """The clusters by name, and the other nodes by reason, the commonest first."""
    clusters = {
        name: _tally((decision, node) for node in nodes)
        for decision in decisions
        for name, nodes in decision.clusters.items()
    }
    by_reason: dict[str, list[tuple[Decision, int]]] = {}
    for decision in decisions:
        for node, reason in sorted(decision.reasons.items()):
            if node not in decision.view.source_of:  # With its Source, a Sink is one node.
                by_reason.setdefault(reason.summary, []).append((decision, node))
    ordered = sorted(by_reason.items(), key=lambda item: -len(item[1]))
    return clusters, {reason: _tally(members) for reason, members in ordered}


def report_json(decisions: Sequence[Decision], explanations: Sequence[str]) -> str:
    clusters, unclustered = _tallies(decisions)
    extra = {"explanations": explanations} if explanations else {}
    return json.dumps({"clusters": clusters, "unclustered": unclustered, **extra}, indent=1)


def report_text(decisions: Sequence[Decision]) -> str:
    def entry(title: str, group: _Tally) -> list[str]:
        return [
            f"{group['size']:7}  {title}",
            " " * 11 + _listed([f"{n} {kind}" for kind, n in group["ops"].items()]),
        ]

    clusters, unclustered = _tallies(decisions)
    inside, outside = (sum(group["size"] for group in groups.values()) for groups in (clusters, unclustered))
    plural = "" if len(clusters) == 1 else "s"
    lines = [f"Clustered: {inside} of {inside + outside} nodes, in {len(clusters)} cluster{plural}"]
    for decision in decisions:
        for name, nodes in decision.clusters.items():
            lines += entry(f"{name}, {_place(decision, nodes[0])}", clusters[name])
            lines.append(" " * 11 + f"ends at '{clusters[name]['nodes'][-1]}'")
    lines += [f"Not clustered: {outside}"]
    for reason, group in unclustered.items():
        lines += [*entry(reason, group), " " * 11 + f"such as '{group['nodes'][0]}'"]
    return "\n".join(lines)


def _find(decisions: Sequence[Decision], name: str) -> tuple[Decision, int]:
    nodes = {
        d.view.name(node): (d, node) for d in reversed(decisions) for node in reversed(range(len(d.view)))
    }
    if name not in nodes:
        raise CompileError(f"--explain: there is no node '{name}'{suggestion(name, list(nodes))}")
    return nodes[name]


def _title(decision: Decision, node: int) -> str:
    if node >= len(decision.view):
        frame = attrs.get_str(decision.view.ops[decision.dependencies[node][0]], "frame_name")
        return f"the loop '{frame}'"
    return f"'{decision.view.name(node)}' ({decision.view.kind(node)})"


def _placement(decision: Decision, node: int) -> str:
    if node in decision.reasons:
        return f"{_title(decision, node)} is in no cluster: {decision.reasons[node]}"
    name, members = next(item for item in decision.clusters.items() if node in item[1])
    return f"{_title(decision, node)} is in {name}, of size {len(members)}, {_place(decision, node)}"


def _detour(decision: Decision, source: int, target: int) -> list[int] | None:
    """The shortest path from one node's group to the other's through something else. A group is one step."""
    start, goal = decision.groups[source], decision.groups[target]
    following: dict[int, int | None] = dict.fromkeys(goal)
    pending = deque(goal)
    while pending:
        node = pending.popleft()
        for earlier in decision.dependencies[node]:
            group = decision.groups.get(earlier, [earlier])
            if group is start and following[node] is not None:
                path = [earlier, node]
                while (step := following[path[-1]]) is not None:
                    path.append(step)
                return path
            if group is not start and earlier not in following:
                following.update(dict.fromkeys(group, earlier))
                following[earlier] = node
                pending.extend(group)
    return None


def _separation(decision: Decision, a: int, b: int) -> str:
    if (barred := next((node for node in (a, b) if node not in decision.groups), None)) is not None:
        return f"{_title(decision, barred)} may not be clustered: {decision.reasons[barred]}"
    if decision.groups[a] is decision.groups[b]:
        return str(decision.reasons.get(a) or decision.reasons[b])
    if (conflict := decision.policy.conflict(decision.traits[a], decision.traits[b])) is not None:
        return conflict
    if (path := _detour(decision, a, b) or _detour(decision, b, a)) is not None:
        steps = [_title(decision, path[0])]
        for before, node in pairwise(path):
            is_edge = before in decision.dependencies[node]
            steps.append(f"{'->' if is_edge else 'joined with'} {_title(decision, node)}")
            if node in decision.reasons:
                steps[-1] += f", in no cluster: {decision.reasons[node].summary}"
        return "\n      ".join(["one cluster of both would wait for itself, along this path:", *steps])
    return "no edge joins their clusters"


def _are_together(decision: Decision, a: int, b: int) -> bool:
    return (
        a not in decision.reasons and b not in decision.reasons and decision.groups[a] is decision.groups[b]
    )


def _neighbours(decision: Decision, node: int) -> list[str]:
    """What became of each of a candidate's edges."""
    joined: list[str] = []
    apart: list[int] = []
    for other in decision.view.predecessors[node] + decision.view.successors[node]:
        is_left_out = node not in decision.reasons and other in decision.reasons
        if decision.groups.get(other) is decision.groups[node] and not is_left_out:
            joined.append(f"  joined with {_title(decision, other)}")
        else:
            apart.append(other)
    lines = joined[:_MOST_LISTED]
    for other in apart[:_MOST_LISTED]:
        why = _separation(decision, node, other) if other in decision.groups else decision.reasons[other]
        lines.append(f"  apart from {_title(decision, other)}: {why}")
    unlisted = len(joined) + len(apart) - len(lines)
    return lines + [f"  and {unlisted} more"] * (unlisted > 0)


def explain(decisions: Sequence[Decision], names: Sequence[str]) -> str:
    """Why one node is where it is, or why two are apart."""
    (decision, node), *others = [_find(decisions, name) for name in names]
    lines = [_placement(decision, node)]
    for elsewhere, other in others:
        lines.append(_placement(elsewhere, other))
        if elsewhere is not decision:
            lines.append("They are apart: they are in different functions")
        elif _are_together(decision, node, other):
            lines.append("They are in the same cluster")
        else:
            lines.append(f"They are apart: {_separation(decision, node, other)}")
    if not others and node in decision.groups:
        lines += _neighbours(decision, node)
    return "\n".join(lines)
