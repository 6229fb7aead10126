"""Replicated TPU clusters that are not yet compiled, and the collectives in which replicas meet."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from xdsl.ir import Operation

from ..dialects import tf
from ..ir import attrs, types
from ..ir.arrays import np
from ..ir.marks import OUTSIDE_COMPILATION, computation_of
from ..ir.traversal import walk
from .control import own_environment, replicate, within_replica_limit
from .program import REWRAPPERS, Program, Step, Values, guarded
from .scheduler import Signal, Task, Wait
from .state import Context, Environment, Value, Variable, boxed


@dataclass(frozen=True)
class PerReplica:
    """A value in a replicated cluster that is not split out, where one op stands for all replicas."""

    values: Values


PACKED = "packed"


def item_of(value: Value) -> object:
    return value.item() if type(value) is not Variable and value.dtype.hasobject and not value.ndim else None


def of_replica(value: Value, replica: int) -> Value:
    item = item_of(value)
    return item.values[replica] if isinstance(item, PerReplica) else value


def _unshared(context: Context, cluster: str, count: int, value: Value) -> Value:
    """The first replica works on a variable that all share, and each other on a copy that is then dropped."""
    variable = item_of(value)
    if not isinstance(variable, Variable) or (PACKED, variable) in context.run.shared:
        return value
    if (key := (cluster, variable)) not in context.copies:
        copies = [Variable(variable.name, variable.value, variable) for _ in range(1, count)]
        context.copies[key] = [variable, *copies]
    return boxed(PerReplica(list(map(boxed, context.copies[key]))))


def _original(value: Value) -> Value:
    item = item_of(value)
    return boxed(item.original) if isinstance(item, Variable) and item.original else value


def _on_host(program: Program, step: Step) -> Step:
    """The copies are on the TPU. An op that is compiled outside uses the variable itself."""
    is_outside = attrs.get_str(step.op, OUTSIDE_COMPILATION)
    if not is_outside or not any(map(types.is_resource, step.op.operand_types)):
        return step

    def on_originals(
        context: Context, op: Operation, inputs: Values, environment: Environment
    ) -> Task[Values]:
        return _once(step, context, list(map(_original, inputs)), environment)

    return Step(step.op, step.operands, None, on_originals)


def _once(step: Step, context: Context, inputs: Values, environment: Environment) -> Task[Values]:
    if step.task is not None:
        return (yield from step.task(context, step.op, inputs, environment))
    assert step.call is not None
    return step.call(context, inputs)


def _replica_counts(program: Program, module: Operation) -> dict[str | None, int]:
    metadata = (op for op in walk(module) if isinstance(op, tf.TPUReplicateMetadataOp))
    return {
        computation_of(op): within_replica_limit(attrs.get_int(op, "num_replicas") or 1) for op in metadata
    }


def _for_each_replica(program: Program, step: Step) -> Step:
    """An op of a cluster with several replicas runs once for each."""
    cluster = computation_of(step.op)
    count = program.cached(_replica_counts, program.module).get(cluster, 1) if cluster else 1
    is_shared = isinstance(step.op, tf.ConstOp | tf.TPUReplicatedInputOp | tf.TPUReplicatedOutputOp)
    if not cluster or count == 1 or is_shared:
        return step
    forwards = tf.forwards(step.op) or isinstance(step.op, tf.VarHandleOp)
    uses_copies = not forwards and not attrs.get_str(step.op, OUTSIDE_COMPILATION)

    def for_all(context: Context, op: Operation, inputs: Values, environment: Environment) -> Task[Values]:
        if context.replica is not None:
            return (yield from _once(step, context, inputs, environment))

        captured = own_environment(context, op, environment)
        if uses_copies:
            inputs = [_unshared(context, cluster, count, value) for value in inputs]
            captured = {key: _unshared(context, cluster, count, value) for key, value in captured.items()}

        def start(strand: Context, replica: int) -> Task[Values]:
            own = {key: of_replica(value, replica) for key, value in captured.items()}
            return guarded(op, _once(step, strand, [of_replica(value, replica) for value in inputs], own))

        results = yield from replicate(context, count, {}, start)
        gathered = [_gathered(list(values)) for values in zip(*results, strict=True)]
        if forwards:  # A handle that the replicas share stays one handle, until an op uses its variable.
            for index, source in enumerate(inputs or results[0]):
                if isinstance(item_of(source), Variable):
                    gathered[index] = source
        return gathered

    return Step(step.op, step.operands, None, for_all)


def _gathered(values: Values) -> Value:
    """A predicate that all replicas agree on stays a plain tensor, so that a Switch can take it."""
    agreed = all(type(each) is not Variable and each.dtype == np.bool_ for each in values)
    agreed = agreed and all(np.array_equal(each, values[0]) for each in values)
    return values[0] if agreed else boxed(PerReplica(values))


REWRAPPERS.extend([_on_host, _for_each_replica])


@dataclass
class _Meeting:
    values: dict[int, Any] = field(default_factory=dict[int, Any])
    past: int = 0
    complete: Signal = field(default_factory=Signal)


def meet(
    context: Context, op: Operation, place: Hashable, members: list[int], me: int, value: Any
) -> Task[list[Any]]:
    """Wait until all `members` have come here as often as `me` has, and give what each brought."""
    shared = context.run.shared
    visits: Counter[int] = shared.setdefault(("visits", place), Counter[int]())
    visits[me] += 1
    key = "meeting", place, visits[me]
    meeting: _Meeting = shared.setdefault(key, _Meeting())
    meeting.values[me] = value
    meeting.past |= context.past
    if len(meeting.values) < len(members):
        yield Wait(meeting.complete, op, f"the others of {members}; it is number {me}")
    else:
        del shared[key]
        context.run.scheduler.wake(meeting.complete)
    context.past |= meeting.past
    return [meeting.values[member] for member in members]
