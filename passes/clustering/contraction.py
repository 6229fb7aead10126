"""The mechanism: a directed acyclic graph whose edges can be contracted for as long as it stays acyclic."""

from collections.abc import Generator, Iterable, Sequence
from graphlib import TopologicalSorter

from tfdialect.ir.traversal import find_root

_SMALLEST_GAP = 1e-6


class ContractibleGraph:
    """Each vertex has a position that rises along every edge, which confines the search for a cycle.

    Raises graphlib.CycleError for a graph that has one to begin with.
    """

    def __init__(self, predecessors: Sequence[Iterable[int]]):
        # Dictionaries, for their order.
        self._predecessors = [dict.fromkeys(each) for each in predecessors]
        self._successors: list[dict[int, None]] = [{} for _ in predecessors]
        for vertex, sources in enumerate(self._predecessors):
            for source in sources:
                self._successors[source][vertex] = None
        self._parent = list(range(len(predecessors)))
        self._position = [0.0] * len(predecessors)
        self._spread(TopologicalSorter(dict(enumerate(self._predecessors))).static_order())

    def _spread(self, order: Iterable[int]) -> None:
        for position, vertex in enumerate(order):
            self._position[vertex] = position

    def find(self, vertex: int) -> int:
        """The vertex that `vertex` has become part of."""
        return find_root(self._parent, vertex)

    def contract(self, source: int, target: int) -> bool:
        """Join the two ends of an edge, unless another path joins them too.

        It searches from both ends in turns, so it costs as much as the cheaper side does.
        """
        if len(self._successors[source]) == 1:
            return self._join(source, target, self._position[target])
        if len(self._predecessors[target]) == 1:
            return self._join(source, target, self._position[source])
        searches = [
            (self._search(source, target, 1), target, 1),
            (self._search(target, source, -1), source, -1),
        ]
        while True:
            for search, goal, direction in searches:
                try:
                    next(search)
                except StopIteration as end:
                    between: list[int] | None = end.value
                    if between is None:
                        return False
                    self._move_past(goal, between, direction)
                    return self._join(source, target, self._position[goal])

    def _neighbours(self, direction: int) -> list[dict[int, None]]:
        return self._successors if direction > 0 else self._predecessors

    def _search(self, start: int, goal: int, direction: int) -> Generator[None, None, list[int] | None]:
        """What `start` reaches short of the goal's position, or None if it reaches the goal.

        It yields at each edge.
        """
        neighbours, position = self._neighbours(direction), self._position
        reached, seen = [start], {start, goal}
        for vertex in reached:
            for other in neighbours[vertex]:
                yield
                if other not in seen and direction * (position[other] - position[goal]) <= 0:
                    if goal in neighbours[other]:
                        return None
                    seen.add(other)
                    reached.append(other)
        return reached[1:]

    def _move_past(self, goal: int, vertices: list[int], direction: int) -> None:
        """Put `vertices` just beyond the goal, in their order, and short of all else that they lead to."""
        if not vertices:
            return
        neighbours, position, moved = self._neighbours(direction), self._position, set(vertices)
        beyond = [other for vertex in vertices for other in neighbours[vertex] if other not in moved]

        def gap() -> float:
            room = min((abs(position[other] - position[goal]) for other in beyond), default=1.0)
            return room / (len(vertices) + 1)

        if gap() < _SMALLEST_GAP:
            self._spread(sorted(range(len(position)), key=position.__getitem__))
        step = direction * gap()
        for count, vertex in enumerate(sorted(vertices, key=lambda each: direction * position[each]), 1):
            position[vertex] = position[goal] + count * step

    def _join(self, source: int, target: int, position: float) -> bool:
        del self._successors[source][target], self._predecessors[target][source]
        gone, kept = sorted(
            (source, target), key=lambda v: len(self._successors[v]) + len(self._predecessors[v])
        )
        for outward, inward in (self._successors, self._predecessors), (self._predecessors, self._successors):
            for other in outward[gone]:
                del inward[other][gone]
                inward[other][kept] = outward[kept][other] = None
            outward[gone] = {}
        self._parent[gone], self._position[kept] = kept, position
        return True
