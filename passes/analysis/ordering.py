"""Orders a run of ops by the last writer and the readers of each resource."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from xdsl.ir import Operation

from .aliases import UNKNOWN
from .op_effects import Channel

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


class Timeline:
    """Feed it ops in program order. `fork` and `join` make stretches that are not ordered with each other."""

    def __init__(self) -> None:
        self._position: dict[Operation, int] = {}
        self._followed: set[Operation] = set()
        self._unknown = _History()
        self._since_unknown_write: dict[Resource, _History] = {}
        self._isolated: dict[Resource, _History] = {}

    def add(self, op: Operation, accesses: Mapping[Resource, bool]) -> list[Operation]:
        """Record `op`, and return those that it must directly follow."""
        if not accesses:
            return []
        self._position[op] = len(self._position)
        earlier: list[Operation] = []
        unknown = accesses.get(UNKNOWN)
        if unknown is not None:
            earlier += self._write_unknown(op) if unknown else self._read_unknown(op)
        for resource, writes in accesses.items():
            if _is_isolated(resource):
                earlier += self._access(op, self._isolated.setdefault(resource, _History()), writes)
            elif unknown is None or (writes and not unknown):
                earlier += self._access_known(op, resource, writes)
        found = self._sorted(each for each in earlier if each is not op)
        self._followed.update(found)
        return found

    def sinks(self) -> list[Operation]:
        """The ops that the end of the run must wait for."""
        return [op for op in self._position if op not in self._followed]

    def _sorted(self, ops: Iterable[Operation]) -> list[Operation]:
        return sorted(set(ops), key=self._position.__getitem__)

    @staticmethod
    def _access(op: Operation, history: _History, writes: bool) -> list[Operation]:
        if not writes:
            history.readers.append(op)
            return history.writers
        earlier = history.last()
        history.writers, history.readers = [op], []
        return earlier

    def _access_known(self, op: Operation, resource: Resource, writes: bool) -> list[Operation]:
        history, unknown = self._since_unknown_write.setdefault(resource, _History()), self._unknown
        earlier = self._access(op, history, writes)
        if writes:
            earlier = earlier + unknown.readers[history.unknown_reads_seen :]
            history.unknown_reads_seen = len(unknown.readers)
        return earlier or unknown.writers

    def _read_unknown(self, op: Operation) -> list[Operation]:
        self._unknown.readers.append(op)
        writers = [each for history in self._since_unknown_write.values() for each in history.writers]
        return writers or self._unknown.writers

    def _write_unknown(self, op: Operation) -> list[Operation]:
        histories = self._since_unknown_write.values()
        earlier = [each for history in histories for each in history.last()]
        earlier += self._unknown.readers[max((each.unknown_reads_seen for each in histories), default=0) :]
        earlier = earlier or self._unknown.writers
        self._unknown, self._since_unknown_write = _History([op]), {}
        return earlier
