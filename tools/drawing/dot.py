"""A module as a Graphviz drawing. Boxes have made-up identifiers, so users' text is only ever in labels."""

import html
import math
import re
from collections import Counter
from collections.abc import Iterable
from importlib import import_module
from itertools import count, cycle, takewhile
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from tfdialect.ir.diagnostics import CompileError

from .folding import DEFAULT_BOXES, Arrow, Box, Folding, fold
from .nodes import ARGUMENT, RESULT, EdgeKind, Graph, read_graph
from .scopes import Scope

graphviz: Any = import_module("graphviz")  # It has no type information.

_CLUSTER_FILLS = (
    *("#a9d1f7", "#ffcf99", "#b5e6a8", "#f7b3c2", "#d3c2f2", "#fbee8f"),
    *("#9fe3dc", "#ddc3ab", "#f1b8ee", "#d5e08b", "#b7c0dd", "#ffb09c"),
)
_DEVICE_BORDERS = ("#1f5fbf", "#1e8449", "#b9530b", "#8e3bb0", "#0e8388", "#a8325a")
_GREY = "#59626b"
_EDGES: dict[EdgeKind, tuple[str, dict[str, str]]] = {
    "data": ("", {}),
    "control": (
        "- - - control edge",
        {"color": "#c0392b", "style": "dashed", "arrowhead": "empty", "arrowtail": "empty"},
    ),
    "back": ("——— back edge", {"color": "#1f5fbf"}),
    "call": ("· · · · call", {"color": "#8e3bb0", "style": "dotted", "arrowhead": "vee"}),
}
_ENDS = frozenset({ARGUMENT, RESULT, "Placeholder", "PlaceholderWithDefault", "_Arg", "_Retval"})
_CONTROL_FLOW = frozenset({"Switch", "_SwitchN", "Merge", "Enter", "Exit", "NextIteration", "LoopCond"})
_LONGEST_TEXT = 48
_SMALLEST_FRAME = 4
_MOST_LISTED = 3
_LEGEND_COLUMNS = 4


def to_dot(module: ModuleOp, scope: str | None = None, most_boxes: int | None = None) -> bytes:
    graph = read_graph(module)
    return _Drawing(graph, fold(graph, scope, most_boxes or DEFAULT_BOXES)).source().encode()


def to_svg(dot: bytes) -> bytes:
    try:
        return graphviz.pipe("dot", "svg", dot, quiet=True)
    except graphviz.ExecutableNotFound:
        raise CompileError("writing SVG needs Graphviz, and its command 'dot' is not on the PATH").note(
            "install Graphviz, or write a .dot file, which needs nothing"
        ) from None
    except graphviz.CalledProcessError as error:
        said = error.stderr.decode(errors="replace").strip() or f"exit status {error.returncode}"
        raise CompileError(f"Graphviz could not lay out the drawing: {said}") from None


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length // 3]}…{text[-(length * 2 // 3) :]}"


def _text(text: str, size: int = 9, color: str = _GREY) -> str:
    """One line of a label. What cannot be printed is spelled as in Python: `\\n`, `\\xff`."""
    shown = "".join(
        char if char.isprintable() else repr(char.encode(errors="surrogateescape"))[2:-1]
        for char in _shortened(text, _LONGEST_TEXT)
    )
    return f'<font point-size="{size}" color="{color}">{html.escape(graphviz.escape(shown or " "))}</font>'


def _cell(content: str, attributes: str = "") -> str:
    return f"<td{attributes}>{content}</td>"


def _table(rows: list[str], spacing: int = 0) -> str:
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<table border="0" cellspacing="{spacing}" cellpadding="1">{body}</table>'


def _tooltip(text: str) -> str:
    """Versions of Graphviz differ in how often they unescape a tooltip, so it gets nothing to unescape."""
    return graphviz.nohtml(re.sub(r"[^ -~]|[\\&]", "?", _shortened(text, 1000)))


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _common_scope(names: list[str]) -> str:
    """What all the names start with, up to and with a slash."""
    columns = zip(*(name.split("/")[:-1] for name in names), strict=False)
    return "".join(f"{words[0]}/" for words in takewhile(lambda words: len(set(words)) == 1, columns))


def _short_devices(devices: list[str]) -> dict[str, str]:
    """`GPU:0` for `/job:a/task:0/device:GPU:0`, wherever that tells the devices apart."""
    tails = [device.rpartition("/")[2].removeprefix("device:") for device in devices]
    counts, common = Counter(tails), _common_scope(devices)
    return {
        device: tail if tail and counts[tail] == 1 else device.removeprefix(common) or device
        for device, tail in zip(devices, tails, strict=True)
    }


class _Drawing:
    def __init__(self, graph: Graph, folding: Folding):
        self.nodes, self.folding = graph.nodes, folding
        # Colours come from the whole graph, so that they are the same in a drawing of any scope.
        clusters, devices = self._tally(range(len(self.nodes)))
        self.fills = dict(zip(dict(clusters.most_common()), cycle(_CLUSTER_FILLS)))
        self.borders = dict(zip(devices, cycle(_DEVICE_BORDERS)))
        self.short_devices = _short_devices(list(devices))
        self.has_one_device = len({self.nodes[number].device for number in folding.top.nodes}) == 1
        self.numbers = count()
        self.ids: dict[Box, str] = {}
        self.frames: dict[str, str] = {}
        """The identifier of each open scope's frame."""

    def _tally(self, numbers: Iterable[int]) -> tuple[Counter[str], Counter[str]]:
        nodes = [self.nodes[number] for number in numbers]
        return Counter(n.cluster for n in nodes if n.cluster), Counter(n.device for n in nodes if n.device)

    def source(self) -> str:
        top, font = self.folding.top, {"fontname": "Helvetica"}
        dot = graphviz.Digraph("tfdialect")
        dot.attr(compound="true", nodesep="0.2", ranksep="0.25", pad="0.15", tooltip=" ", **font)
        dot.attr(newrank="true", rankdir="LR" if self.folding.is_wide() else "TB")
        dot.attr("node", shape="box", height="0.3", margin="0.09,0.04", color=_GREY, **font)
        dot.attr("edge", color=_GREY, arrowsize="0.6", fontsize="9", tooltip=" ", **font)
        self._add_scope(dot, top, "")
        for box in self.folding.neighbours:
            self._add_box(dot, box, "")
        for arrow, labels in self.folding.arrows.items():
            self._add_arrow(dot, arrow, labels)
        dot.attr(label=self._legend(), labelloc="b")  # Last, or every frame would inherit it.
        return dot.source

    def _add_scope(self, dot: Any, scope: Scope, around: str) -> None:
        if scope in self.folding.boxes:
            self._add_box(dot, self.folding.boxes[scope], around)
            return
        frame = dot
        is_function = not around and self.nodes[scope.nodes[0]].function is not None if scope.nodes else False
        if scope.kind == "named" and (is_function or len(scope.nodes) >= _SMALLEST_FRAME):
            color = _EDGES["call"][1]["color"] if is_function else "#aab2ba"
            frame = graphviz.Digraph(f"cluster_frame{next(self.numbers)}")
            frame.attr(label=f"<{_text(_relative(scope.address, around), 11)}>", labeljust="l", color=color)
            frame.attr(style="rounded,filled", fillcolor="#5060700c", tooltip=_tooltip(scope.address))
            self.frames[scope.address], around = frame.name, scope.address
        for child in scope.children:
            self._add_scope(frame, child, around)
        if frame is not dot:
            dot.subgraph(frame)

    def _add_box(self, dot: Any, box: Box, around: str) -> None:
        scope, name = box.scope, _relative(box.scope.address, around)
        hidden = {"in": box.hidden_in, "out": box.hidden_out}
        notes = [_text(f"+ {_count(number, 'arrow')} {side}") for side, number in hidden.items() if number]
        if box.is_outside:
            rows, look = [_cell(_text(name or "others", 10))], {"style": "dashed,rounded"}
        else:
            rows, look = self._folded(scope, name) if scope.children else self._node(scope.nodes[0], name)
            devices = [device for device, _ in self._tally(scope.nodes)[1].most_common()]
            if devices and not self.has_one_device:
                names = [_text(self.short_devices[each], 9, self.borders[each]) for each in devices]
                notes.insert(0, " ".join(names[:_MOST_LISTED]) + (" …" if names[_MOST_LISTED:] else ""))
            if len(devices) == 1:
                look["color"] = self.borders[devices[0]]
        self.ids[box] = f"n{len(self.ids)}"
        label = _table([*rows, *map(_cell, notes)])
        dot.node(self.ids[box], f"<{label}>", tooltip=_tooltip(scope.address or " "), **look)

    def _node(self, number: int, name: str) -> tuple[list[str], dict[str, str]]:
        node = self.nodes[number]
        details = [node.kind] if name.rpartition("/")[2] != node.kind else []
        look = {"style": "rounded,filled", "fillcolor": self.fills.get(node.cluster, "white")}
        if node.cluster and len(self.fills) > len(_CLUSTER_FILLS):  # The colours have come round again.
            details.append(node.cluster)
        if node.kind in _ENDS or node.kind in _CONTROL_FLOW:
            look.update(shape="ellipse" if node.kind in _ENDS else "octagon", style="filled", margin="0")
        return [_cell(line) for line in (_text(name, 11, "black"), *map(_text, details))], look

    def _folded(self, scope: Scope, name: str) -> tuple[list[str], dict[str, str]]:
        title = f"<b>{_text(f'{name}/' if scope.kind == 'named' else name, 12, 'black')}</b>"
        rows = [_cell(title)]
        if scope.kind == "part":
            rows.append(_cell(_text(_largest_members(scope))))
        rows.append(_cell(_text(_count(len(scope.nodes), "node"), 10, "black")))
        clusters = self._tally(scope.nodes)[0].most_common()
        rows += [self._swatch(cluster, size) for cluster, size in clusters[:_MOST_LISTED]]
        if others := clusters[_MOST_LISTED:]:
            total = sum(size for _, size in others)
            rows.append(_cell(_text(f"{_count(len(others), 'more cluster')}: {total:,}")))
        return rows, {"shape": "box3d", "style": "filled", "fillcolor": "white", "margin": "0.1,0.07"}

    def _swatch(self, cluster: str, size: int) -> str:
        return _cell(_text(f"{cluster}: {size:,}", 10, "black"), f' bgcolor="{self.fills[cluster]}"')

    def _add_arrow(self, dot: Any, arrow: Arrow, labels: list[str]) -> None:
        ends, look = [self.ids[arrow.source], self.ids[arrow.target]], dict(_EDGES[arrow.kind][1])
        if arrow.kind == "call":
            caller, callee = (self.nodes[box.scope.nodes[0]].function for box in (arrow.source, arrow.target))
            if caller != callee and not arrow.target.is_outside and f"@{callee}" in self.frames:
                look |= {"lhead": self.frames[f"@{callee}"], "minlen": "2"}
        elif arrow.kind == "back" or self.folding.order[arrow.source] > self.folding.order[arrow.target]:
            ends.reverse()
            look["dir"] = "back"
        if arrow.source.scope.children or arrow.target.scope.children:
            look["tooltip"] = _count(len(labels), "edge")
            look["penwidth"] = f"{min(3, 1 + math.log10(len(labels))):.1f}"
        if not arrow.source.scope.children and any(labels):
            look["label"] = f"<{_text(' ' + ', '.join(filter(None, dict.fromkeys(labels))))}>"
        dot.edge(*ends, **look)

    def _legend(self) -> str:
        top = self.folding.top
        clusters, devices = self._tally(top.nodes)
        kinds = {arrow.kind for arrow in self.folding.arrows}
        summary = _count(len(top.nodes), "node")
        if clusters:
            summary += f", {clusters.total():,} in {_count(len(clusters), 'cluster')}"
        whole_row = f' colspan="{_LEGEND_COLUMNS}"'
        rows = [_cell(_text(summary, 12, "black"), whole_row)]
        fills = [self._swatch(name, size) for name, size in clusters.most_common(len(_CLUSTER_FILLS))]
        borders = [
            _cell(_text(name, 10, self.borders[name]), f' border="1" color="{self.borders[name]}"')
            for name, _ in devices.most_common(len(_DEVICE_BORDERS))
        ]
        lines = [
            _cell(_text(sample, 10, look["color"]))
            for kind, (sample, look) in _EDGES.items()
            if sample and kind in kinds
        ]
        for cells in fills, borders, lines:
            rows += [
                "".join(cells[at : at + _LEGEND_COLUMNS]) for at in range(0, len(cells), _LEGEND_COLUMNS)
            ]
        if self.folding.is_folded:
            rows.append(_cell(_text("To look inside a folded box: --draw-scope NAME", 10), whole_row))
        return f"<{_table(rows, spacing=4)}>"


def _relative(address: str, around: str) -> str:
    """The name inside the frame of `around`."""
    if address == around:
        return address.rpartition("/")[2]
    return address.removeprefix(f"{around}/") if around else address


def _largest_members(part: Scope) -> str:
    addresses = [member.address for member in sorted(_members(part), key=lambda member: -len(member.nodes))]
    start = len(_common_scope(addresses))
    names = [_shortened(address[start:].partition("/")[0], 21) for address in addresses[:2]]
    return ", ".join(names + ["…"] * (len(addresses) > 2))


def _members(part: Scope) -> list[Scope]:
    return [
        each for child in part.children for each in (_members(child) if child.kind == "part" else [child])
    ]
