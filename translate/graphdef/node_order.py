"""Puts nodes after their inputs. A NextIteration's users do not wait for it: theirs is a back edge."""

from collections.abc import Container, Mapping, Sequence
from heapq import heappop, heappush

from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.traversal import post_order

from .nodes import Node, Tensor

NEXT_ITERATION = ("NextIteration", "RefNextIteration")


class NodeOrder:
    def __init__(self, nodes: Mapping[str, Node], given: Container[Tensor], feeds: Mapping[Tensor, str]):
        """`feeds` names a node for some of the `given` tensors. It takes part, and is then left out."""
        self._nodes = list(nodes.values())
        self._names = [*nodes, *feeds.values()]
        self._devices = [node.proto.device for node in self._nodes] + [""] * len(feeds)
        fed = {tensor: n for n, tensor in enumerate(feeds, len(nodes))}
        number = {node.name: n for n, node in enumerate(self._nodes) if node.kind not in NEXT_ITERATION}
        self._sources: list[list[int]] = []
        self._users: list[list[int]] = [[] for _ in self._names]
        for user, node in enumerate(self._nodes):
            names = [tensor[0] for tensor in node.inputs if tensor not in given] + node.controls
            self._sources.append([number[name] for name in names if name in number])
            self._sources[-1] += [fed[tensor] for tensor in node.inputs if tensor in fed]
            for source in self._sources[-1]:
                self._users[source].append(user)
        self._waiting = [len(sources) for sources in self._sources] + [0] * len(feeds)
        self._roots = [node for node, count in enumerate(self._waiting) if not count]

    def _release(self, users: Sequence[int]) -> list[int]:
        ready: list[int] = []
        for user in users:
            self._waiting[user] -= 1
            if not self._waiting[user]:
                ready.append(user)
        return ready

    def as_in_file(self) -> list[Node]:
        ready, order = list(self._roots), list[int]()
        while ready:
            order.append(heappop(ready))
            for user in self._release(self._users[order[-1]]):
                heappush(ready, user)
        return self._complete(order)

    def depth_first(self) -> list[Node]:
        """Depth first in the order of names, staying on one device for as long as possible."""
        visited = self._post_order()
        position = {node: index for index, node in enumerate(visited)}
        ready: dict[str, list[int]] = {"": []} | {self._devices[node]: [] for node in visited}
        order: list[int] = []
        released = sorted(self._roots, key=position.__getitem__)
        current: list[int] | None = None
        while True:
            for node in released:
                ready[self._devices[node]].append(node)
            if not (current := current or next(filter(None, ready.values()), None)):
                return self._complete(order)
            order.append(current.pop())
            released = self._release(sorted(self._users[order[-1]], key=position.__getitem__))

    def _post_order(self) -> list[int]:
        def by_name(nodes: Sequence[int]) -> list[int]:
            return sorted(nodes, key=self._names.__getitem__)[::-1]

        return post_order(by_name(self._roots), lambda node: by_name(self._users[node]))

    def _complete(self, order: Sequence[int]) -> list[Node]:
        if len(order) == len(self._names):
            return [self._nodes[node] for node in order if node < len(self._nodes)]
        node, path = next(node for node, count in enumerate(self._waiting) if count), dict[int, None]()
        while node not in path:
            path[node] = None
            node = next(source for source in self._sources[node] if self._waiting[source])
        cycle = [self._nodes[each].name for each in list(path)[list(path).index(node) :]]
        shown = " <- ".join([*cycle[:8], cycle[0] if len(cycle) <= 8 else "..."])
        raise CompileError(f"is on a cycle with no NextIteration: {shown}", cycle[0])
