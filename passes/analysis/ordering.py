"""Orders a run of ops by the last writer and the readers of each resource."""

from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from xdsl.ir import Operation

from tfdialect.dialects.op_effects import Channel

from .aliases import UNKNOWN

Resource = int | Channel


@dataclass
class _History:
    """Of one resource. An access of an unknown resource is an access of all, and is recorded once."""

    writers: list[Operation] = field(default_factory=list[Operation])
    """One op, except after parallel branches."""
    readers: list[Operation] = field(default_factory=list[Operation])
    unknown_reads_seen: int = 0
    """How many reads of the unknown resource the writers already follow."""

    def last(self) -> list[Operation]:
        return self.readers or self.writers

    def copy(self) -> "_History":
        return _History(list(self.writers), list(self.readers), self.unknown_reads_seen)


def _is_isolated(resource: Resource) -> bool:
    return isinstance(resource, Channel) and resource.is_isolated


@dataclass
class Moment:
    """What later ops may have to follow. A parallel branch writes to a layer of its own over the others."""

    unknown: _History = field(default_factory=_History)
    known: ChainMap[Resource, _History] = field(default_factory=ChainMap[Resource, _History])
    """The resources that were touched since the last write of an unknown one."""
    isolated: ChainMap[Resource, _History] = field(default_factory=ChainMap[Resource, _History])
    touched_unknown: bool = False

    def history(self, resource: Resource) -> _History:
        layers = self.isolated if _is_isolated(resource) else self.known
        if resource not in layers.maps[0]:
            layers[resource] = layers[resource].copy() if resource in layers else _History()
        return layers[resource]

    def frontier(self) -> list[Operation]:
        """What a write of an unknown resource must follow."""
        histories = list(self.known.values())
        seen = max((each.unknown_reads_seen for each in histories), default=0)
        last = [op for history in histories for op in history.last()]
        return last + self.unknown.readers[seen:] or self.unknown.writers

    def restart(self, writers: list[Operation]) -> None:
        self.unknown, self.known, self.touched_unknown = _History(writers), ChainMap(), True

    def fork(self) -> "Moment":
        return Moment(self.unknown.copy(), self.known.new_child(), self.isolated.new_child())

    def join(self, branches: Sequence["Moment"]) -> None:
        """Go on after all of `branches`, which are forks of this."""
        layers = [branch.isolated.maps[0] for branch in branches]
        if any(branch.touched_unknown for branch in branches):
            busy = [branch for branch in branches if branch.touched_unknown or branch.known.maps[0]]
            self.restart(list(dict.fromkeys(op for branch in busy for op in branch.frontier())))
        else:
            layers += [branch.known.maps[0] for branch in branches]
        touched: dict[Resource, list[_History]] = {}
        for layer in layers:
            for resource, history in layer.items():
                touched.setdefault(resource, []).append(history)
        for resource, histories in touched.items():
            joined = self.history(resource)
            last = list(dict.fromkeys(op for history in histories for op in history.last()))
            if all(history.writers == joined.writers for history in histories):
                joined.readers = last
            else:
                joined.writers, joined.readers = last, []


class Timeline:
    """Feed it ops in program order. Set `now` to a fork for a stretch that runs beside others."""

    def __init__(self) -> None:
        self.now = Moment()
        self._position: dict[Operation, int] = {}
        self._followed: set[Operation] = set()

    def add(self, op: Operation, accesses: Mapping[Resource, bool]) -> list[Operation]:
        """Record `op`, and return those that it must directly follow."""
        if not accesses:
            return []
        self._position[op] = len(self._position)
        earlier: list[Operation] = []
        unknown = accesses.get(UNKNOWN)
        if unknown is not None:
            earlier += self._access_unknown(op, unknown)
        for resource, writes in accesses.items():
            if _is_isolated(resource) or unknown is None or (writes and not unknown):
                earlier += self._access(op, resource, writes)
        found = self._sorted(each for each in earlier if each is not op)
        self._followed.update(found)
        return found

    def sinks(self) -> list[Operation]:
        """The ops that the end of the run must wait for."""
        return [op for op in self._position if op not in self._followed]

    def _sorted(self, ops: Iterable[Operation]) -> list[Operation]:
        return sorted(set(ops), key=self._position.__getitem__)

    def _access(self, op: Operation, resource: Resource, writes: bool) -> list[Operation]:
        history = self.now.history(resource)
        unknown = _History() if _is_isolated(resource) else self.now.unknown
        if writes:
            earlier = history.last() + unknown.readers[history.unknown_reads_seen :]
            history.writers, history.readers, history.unknown_reads_seen = [op], [], len(unknown.readers)
        else:
            earlier = history.writers
            history.readers.append(op)
        return earlier or unknown.writers

    def _access_unknown(self, op: Operation, writes: bool) -> list[Operation]:
        now = self.now
        if writes:
            earlier = now.frontier()
            now.restart([op])
            return earlier
        now.unknown.readers.append(op)
        now.touched_unknown = True
        return [each for history in now.known.values() for each in history.writers] or now.unknown.writers
