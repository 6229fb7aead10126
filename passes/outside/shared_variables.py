"""Finds the host ops that must keep their place among the device's, because the two share a variable."""

from collections.abc import Iterator, Sequence

from xdsl.ir import Operation, SSAValue

from ..analysis.aliases import UNKNOWN
from ..analysis.effects import Effects
from .marks import is_marked


def sharing_variables(ops: Sequence[Operation], effects: Effects) -> set[Operation]:
    """The marked `ops` that touch a variable that an unmarked one does too, if either writes it."""
    on_device: dict[int, bool] = {}
    for op in ops:
        for resource, writes in () if is_marked(op) else _variables(op, effects):
            on_device[resource] = writes or on_device.get(resource, False)
    if not on_device:
        return set()
    any_write = any(on_device.values())

    def conflicts(resource: int, writes: bool) -> bool:
        if resource == UNKNOWN:
            return writes or any_write
        return any(writes or on_device[each] for each in (resource, UNKNOWN) if each in on_device)

    return {op for op in filter(is_marked, ops) if any(conflicts(*each) for each in _variables(op, effects))}


def _variables(op: Operation, effects: Effects) -> Iterator[tuple[int, bool]]:
    """Only what it reaches by a handle counts: an op with unknown effects may have none on variables."""
    for target, writes in effects.summary(op).accesses.items():
        if isinstance(target, SSAValue):
            yield from ((resource, writes) for resource in effects.aliases.resources(target))
        elif isinstance(target, int) and target != UNKNOWN:
            yield target, writes
