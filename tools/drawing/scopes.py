"""The tree of name scopes by which a drawing folds. No scope has more children than a picture can show."""

import heapq
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median_low
from typing import Literal

from .nodes import Graph

_MOST_CHILDREN = 16
_MOST_LANDMARKS = 10
_PARTS = 8
_SHORTEST_SERIES = 4
_DEEPEST = 24
"""What a name has past this many slashes counts as one word."""
_NUMBERED = re.compile(r"(?<=.)_\d+$")
ScopeKind = Literal["named", "series", "part"]


@dataclass(eq=False)
class Scope:
    """A function, a name scope, a group of siblings, or with no children one node."""

    address: str
    """What `--draw-scope` calls it."""
    nodes: list[int]
    depth: int
    """How far along the flow of data its last node is."""
    children: list["Scope"] = field(default_factory=list["Scope"])
    kind: ScopeKind = "named"
    """A series such as `Abs*` and a part such as `#2` are groups that are in no node's name."""

    def walk(self) -> Iterator["Scope"]:
        pending: list[Scope] = [self]
        while pending:
            yield (scope := pending.pop())
            pending += reversed(scope.children)


def scope_tree(graph: Graph) -> Scope:
    return _TreeBuilder(graph).root()


def _depths(graph: Graph) -> tuple[list[int], list[int]]:
    """The longest path to each node; then the same with each node moved down to just above its first user."""
    edges = [edge for edge in graph.edges if edge.kind in ("data", "control")]
    depths = [0] * len(graph.nodes)
    for edge in edges:  # They are in the order of their targets, which come after their sources.
        depths[edge.target] = max(depths[edge.target], depths[edge.source] + 1)
    latest: dict[int, int] = {}
    for edge in reversed(edges):
        above = latest.get(edge.target, depths[edge.target]) - 1
        latest[edge.source] = min(latest.get(edge.source, above), above)
    return depths, [latest.get(number, depth) for number, depth in enumerate(depths)]


def _join(address: str, word: str) -> str:
    return f"{address}/{word}" if address else word


def _in_order(scopes: list[Scope]) -> list[Scope]:
    return sorted(scopes, key=lambda scope: (scope.depth, scope.nodes[0]))


class _TreeBuilder:
    def __init__(self, graph: Graph):
        self.nodes = graph.nodes
        self.earliest, self.depths = _depths(graph)
        self.words = [(node.name or node.kind).split("/", _DEEPEST) for node in graph.nodes]

    def root(self) -> Scope:
        by_function: dict[str | None, list[int]] = {}
        for number, node in enumerate(self.nodes):
            by_function.setdefault(node.function, []).append(number)
        top = self._inside("", by_function.pop(None, []), 0)
        library = [
            Scope(f"@{name}", members, 0, self._inside(f"@{name}", members, 0))
            for name, members in by_function.items()
        ]
        if len(library) > 1:
            library = [self._group("@*", library, self._narrowed("@*", library), "series")]
        return Scope("", list(range(len(self.nodes))), 0, top + library, "part")

    def _leaf(self, number: int) -> Scope:
        node = self.nodes[number]
        address = _join("" if node.function is None else f"@{node.function}", node.name or node.kind)
        return Scope(address, [number], self.depths[number])

    def _inside(self, address: str, members: list[int], level: int) -> list[Scope]:
        words = self.words
        by_word: dict[str, list[int]] = {words[n][level]: [] for n in members if len(words[n]) > level + 1}
        found: list[Scope] = []
        for number in members:  # The node `w` goes in the scope `w/`, with its initializer and its read.
            if len(words[number]) > level and words[number][level] in by_word:
                by_word[words[number][level]].append(number)
            else:
                found.append(self._leaf(number))
        for word, inner in by_word.items():
            path, depth = _join(address, word), self.depths[max(inner, key=self.earliest.__getitem__)]
            children = self._inside(path, inner, level + 1) if len(inner) > 1 else [self._leaf(inner[0])]
            is_wrapper = len(children) == 1 and children[0].kind == "named"
            found.append(children[0] if is_wrapper else Scope(path, inner, depth, children))
        return self._narrowed(address, _in_order(found))

    def _group(self, address: str, members: list[Scope], children: list[Scope], kind: ScopeKind) -> Scope:
        nodes = sorted(number for member in members for number in member.nodes)
        return Scope(address, nodes, median_low(member.depth for member in members), children, kind)

    def _narrowed(self, address: str, siblings: list[Scope]) -> list[Scope]:
        """Of too many siblings, numbered ones that run side by side become a series, and the rest parts."""
        if len(siblings) <= _MOST_CHILDREN:
            return siblings
        by_stem: dict[str, list[Scope]] = {}
        start = 0 if address in ("", "@*") else len(address) + 1
        for scope in siblings:
            word = scope.address[start:].partition("/")[0]
            by_stem.setdefault(scope.address[:start] + _NUMBERED.sub("", word), []).append(scope)
        found: list[Scope] = []
        for stem, members in by_stem.items():
            if len(members) >= _SHORTEST_SERIES and members[-1].depth - members[0].depth <= 2:
                members = [self._group(f"{stem}*", members, self._in_parts(f"{stem}*", members), "series")]
            found += members
        return self._in_parts(address, _in_order(found))

    def _in_parts(self, address: str, siblings: list[Scope]) -> list[Scope]:
        """Those that are much larger than most stay by themselves, and the runs between them are parts."""
        if len(siblings) <= _MOST_CHILDREN:
            return siblings
        large = 4 * median_low(len(scope.nodes) for scope in siblings) + _MOST_CHILDREN
        largest = heapq.nlargest(_MOST_LANDMARKS, siblings, key=lambda scope: len(scope.nodes))
        landmarks = {scope for scope in largest if len(scope.nodes) >= large}
        length = max(_PARTS, -(-len(siblings) // _PARTS))
        runs: list[list[Scope]] = []
        for scope in siblings:
            if not runs or len(runs[-1]) == length or scope in landmarks or runs[-1][0] in landmarks:
                runs.append([])
            runs[-1].append(scope)
        names = (_join(address, f"#{index}") for index in range(1, len(runs) + 1))
        return [self._part(next(names), run) if len(run) > 1 else run[0] for run in runs]

    def _part(self, address: str, run: list[Scope]) -> Scope:
        return self._group(address, run, self._in_parts(address, run), "part")
