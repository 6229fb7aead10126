"""Chooses the boxes and arrows of a drawing: which scopes are open, and which edges are too many to draw."""

import heapq
import re
from collections import Counter
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import NamedTuple

from tfdialect.ir.diagnostics import CompileError

from .nodes import EdgeKind, Graph
from .scopes import Scope, scope_tree

DEFAULT_BOXES = 50
_MOST_NEIGHBOURS = 8
_MOST_ARROWS_A_SIDE = 4
_ARROWS_A_BOX = 1.6
_DISCOUNT = {"named": 1, "part": 3, "series": 10}
_HOUSEKEEPING = re.compile(
    r"(^|/)(gradients|gradient_tape|save|init|report_uninitialized_\w+|Initializer|ConstantFolding)(_\d+)?$"
)
"""Scopes that TensorFlow adds to a model. They are large, and seldom what a reader looks for."""


@dataclass(eq=False)
class Box:
    scope: Scope
    is_outside: bool = False
    """Whether it is only a neighbour of the scope that is drawn."""
    hidden_in: int = 0
    hidden_out: int = 0
    """The numbers of its arrows that are not drawn."""


class Arrow(NamedTuple):
    source: Box
    target: Box
    kind: EdgeKind


@dataclass
class Folding:
    top: Scope
    boxes: dict[Scope, Box]
    """The scopes under `top` that are drawn as one box. Those above them are open."""
    neighbours: list[Box] = field(default_factory=list[Box])
    arrows: dict[Arrow, list[str]] = field(default_factory=dict[Arrow, list[str]])
    """The label of each edge that an arrow stands for."""
    order: dict[Box, int] = field(default_factory=dict[Box, int])
    """Folding makes cycles. The arrows that run against this order are the ones to lay out backwards."""

    @property
    def is_folded(self) -> bool:
        return any(scope.children for scope in self.boxes)

    def is_wide(self) -> bool:
        """Whether more boxes lie side by side than one after another."""
        levels = dict.fromkeys(self.order, 0)
        for source, target, _ in sorted(self.arrows, key=lambda arrow: self.order[arrow.source]):
            if self.order[source] < self.order[target]:
                levels[target] = max(levels[target], levels[source] + 1)
        widths = Counter(levels.values())
        return max(widths.values(), default=0) > max(_MOST_NEIGHBOURS, 2 * len(widths))


def fold(graph: Graph, address: str | None, most_boxes: int) -> Folding:
    root = scope_tree(graph)
    top = root if address is None else _find(root, address)
    folding = Folding(top, {scope: Box(scope) for scope in _closed_scopes(top, most_boxes)})
    box_of = {number: box for box in folding.boxes.values() for number in box.scope.nodes}
    edges = [edge for edge in graph.edges if edge.source in box_of or edge.target in box_of]
    sources = _neighbours(root, top, [edge.source for edge in edges if edge.source not in box_of])
    targets = _neighbours(root, top, [edge.target for edge in edges if edge.target not in box_of])
    folding.neighbours = list(dict.fromkeys([*sources.values(), *targets.values()]))
    for edge in edges:
        source, target = (box_of.get(edge.source) or sources[edge.source]), box_of.get(edge.target)
        if source is not target or not source.scope.children:
            arrow = Arrow(source, target or targets[edge.target], edge.kind)
            folding.arrows.setdefault(arrow, []).append(edge.label)
    if folding.is_folded:
        folding.order = _order([*folding.boxes.values(), *folding.neighbours], folding.arrows)
        _thin_out(folding)
    else:
        inside = sorted(folding.boxes.values(), key=lambda box: box.scope.nodes[0])
        ordered = dict.fromkeys([*sources.values(), *inside, *targets.values()])
        folding.order = {box: index for index, box in enumerate(ordered)}
    return folding


def _order(boxes: list[Box], arrows: dict[Arrow, list[str]]) -> dict[Box, int]:
    """A topological order of all the arrows but the lightest of each cycle."""
    bits = {box: 1 << index for index, box in enumerate(boxes)}
    reached = dict(bits)
    for source, target, kind in sorted(arrows, key=lambda arrow: (arrow.kind != "data", -len(arrows[arrow]))):
        if kind != "back" and not reached[target] & bits[source] and not reached[source] & bits[target]:
            for box in boxes:
                if reached[box] & bits[source]:
                    reached[box] |= reached[target]
    return {box: -reached[box].bit_count() for box in boxes}


def _find(root: Scope, address: str) -> Scope:
    """The outermost scope at `address`. One that holds only another is not in the tree, so look below too."""
    wanted = address.rstrip("/")
    if wanted in ("", "@main"):
        return root
    scopes = list(root.walk())
    for scope in scopes:
        if scope.address == wanted or (scope.address.startswith(f"{wanted}/") and scope.kind == "named"):
            return scope
    close = get_close_matches(wanted, [scope.address for scope in scopes if scope.children], 1)
    raise CompileError(f"there is no scope '{address}' to draw" + "".join(f"; try '{c}'" for c in close))


def _closed_scopes(top: Scope, most_boxes: int) -> list[Scope]:
    """Open `top`, then the largest scope that fits, again and again, while that is worth the room."""
    closed: list[Scope] = []
    pending: list[tuple[float, int, Scope]] = []
    least = 3 * (len(top.nodes) / most_boxes - 1)

    def offer(scopes: list[Scope]) -> None:
        for scope in scopes:
            heapq.heappush(pending, (-_interest(scope), scope.nodes[0], scope))

    opened = top
    while len(opened.children) == 1:
        opened = opened.children[0]
    offer(opened.children or ([opened] if opened.nodes else []))
    while pending:
        scope = heapq.heappop(pending)[2]
        fits = len(closed) + len(pending) + len(scope.children) <= most_boxes
        if scope.children and fits and _interest(scope) > least:
            offer(scope.children)
        else:
            closed.append(scope)
    return closed


def _is_housekeeping(scope: Scope) -> bool:
    return _HOUSEKEEPING.search(scope.address) is not None


def _interest(scope: Scope) -> float:
    return len(scope.nodes) / (50 if _is_housekeeping(scope) else _DISCOUNT[scope.kind])


def _neighbours(root: Scope, top: Scope, ends: list[int]) -> dict[int, Box]:
    """A box for each of these nodes outside `top`: the largest scope that holds it and not `top`."""
    scope_of: dict[int, Scope] = {}
    around = root
    while ends and around is not top:
        siblings = around.children
        around = next(scope for scope in siblings if top.nodes[0] in scope.nodes)
        scope_of.update({number: scope for scope in siblings for number in scope.nodes})
    busiest = Counter(scope_of[number] for number in ends).most_common(_MOST_NEIGHBOURS)
    boxes, others = {scope: Box(scope, is_outside=True) for scope, _ in busiest}, Box(root, is_outside=True)
    return {number: boxes.get(scope_of[number], others) for number in ends}


def _thin_out(folding: Folding) -> None:
    """A saver or an optimizer touches every layer. Drawn, its arrows would hide the model."""
    arrows = folding.arrows
    for arrow in [arrow for arrow in arrows if arrow.kind == "control"]:
        is_folded = arrow.source.scope.children or arrow.target.scope.children
        if is_folded and arrow._replace(kind="data") in arrows:
            del arrows[arrow]
    sides: dict[tuple[Box, bool], list[Arrow]] = {}
    for arrow in arrows:
        sides.setdefault((arrow.source, False), []).append(arrow)
        sides.setdefault((arrow.target, True), []).append(arrow)
    degree = Counter(box for arrow in arrows for box in (arrow.source, arrow.target))
    hubs = [
        (box, is_input, side) for (box, is_input), side in sides.items() if len(side) > _MOST_ARROWS_A_SIDE
    ]
    for box, is_input, side in sorted(
        hubs, key=lambda hub: (not _is_housekeeping(hub[0].scope), -len(hub[2]))
    ):
        if len(arrows) <= _ARROWS_A_BOX * len(folding.order):
            break
        drawn = sorted((arrow for arrow in side if arrow in arrows), key=lambda arrow: -len(arrows[arrow]))
        for arrow in drawn[1 if _is_housekeeping(box.scope) else _MOST_ARROWS_A_SIDE :]:
            if degree[arrow.source if is_input else arrow.target] > 1:  # Leave no box adrift.
                del arrows[arrow]
                degree.subtract((arrow.source, arrow.target))
                box.hidden_in += is_input
                box.hidden_out += not is_input
