"""Where fetches are separate, an op may wait only for the ops that run whenever it does."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence

from xdsl.ir import Operation

from tfdialect.ir import attrs
from tfdialect.ir.marks import BRANCH_IDS

from ..analysis.fetches import MOST_NAMED, members
from ..analysis.ordering import Resource


class FetchSequences:
    """`accesses` has the ops with effects, in program order, and `needed` the fetches that need each."""

    def __init__(
        self, accesses: Mapping[Operation, Mapping[Resource, bool]], needed: Mapping[Operation, int]
    ):
        self._accesses, self._needed = accesses, needed
        self._position = {op: index for index, op in enumerate(accesses)}
        self._by_fetch: dict[int, list[Operation]] = {}
        self._widely_needed: list[Operation] = []
        self._sealed: set[Operation] = set()
        """Each of these may wait for every earlier op that shares a fetch with it."""
        self._has_branches = any(attrs.has(op, BRANCH_IDS) for op in accesses)
        boundaries = 0
        for op in accesses:
            fetches = needed[op]
            if fetches.bit_count() > MOST_NAMED:
                self._widely_needed.append(op)
            else:
                for index in members(fetches):
                    self._by_fetch.setdefault(index, []).append(op)
            ends = fetches ^ (fetches << 1)
            if ends.bit_count() == 2 and not boundaries & fetches & (fetches << 1):
                self._sealed.add(op)
            boundaries |= ends

    def __iter__(self) -> Iterator[tuple[Sequence[Operation], Sequence[Operation]]]:
        """For each set of fetches: enough of the ops that it needs to put its own in order, and its own."""
        groups: dict[int, list[Operation]] = {}
        for op in self._accesses:
            groups.setdefault(self._needed[op], []).append(op)
        for fetches, own in groups.items():
            yield (self._visible(fetches, own) if fetches else own), own

    def _visible(self, fetches: int, own: Sequence[Operation]) -> list[Operation]:
        needed, position, wide = self._needed, self._position, self._widely_needed
        lists = (self._by_fetch[index] for index in members(fetches))
        narrow = min(lists, key=len) if fetches.bit_count() <= MOST_NAMED else []
        found = [op for op in narrow if not fetches & ~needed[op]]
        # Nothing matters from before sealed writes of all that `own` touches, so a chain takes linear time.
        unwritten = {resource for op in own for resource in self._accesses[op]}
        may_stop = not self._has_branches and all(op in self._sealed or needed[op] == fetches for op in found)
        end = bisect_right(wide, position[own[-1]], key=position.__getitem__) if may_stop else len(wide)
        for op in (wide[index] for index in reversed(range(end)) if not fetches & ~needed[wide[index]]):
            found.append(op)
            may_stop &= op in self._sealed or needed[op] == fetches
            if may_stop and position[op] < position[own[0]]:
                unwritten -= {resource for resource, writes in self._accesses[op].items() if writes}
                if not unwritten:
                    break
        return sorted(found, key=position.__getitem__)
