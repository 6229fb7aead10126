"""Replicated TPU clusters that are not yet compiled, and the collectives in which replicas meet."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
from xdsl.ir import Operation

from ..ir import attrs, types
from ..ir.arrays import Array
from ..ir.marks import OUTSIDE_COMPILATION, computation_of
from ..ir.traversal import walk
from ..kernels.table import ints, require
from .control import own_environment, replicate
from .program import REWRAPPERS, Program, Step, Values, call_function, control, guarded, stateful
from .scheduler import Signal, Task, Wait
from .state import Context, Environment, Value, Variable, boxed


@dataclass(frozen=True)
class PerReplica:
    """A value in a replicated cluster that is not split out, where one op stands for all replicas."""

    values: Values


_FORWARDS_HANDLES = "tf.VarHandleOp", "tf.Identity", "tf.IdentityN"
_PACKED = "packed"


def _item(value: Value) -> object:
    return value.item() if type(value) is not Variable and value.dtype.hasobject and not value.ndim else None


def _own(value: Value, replica: int) -> Value:
    item = _item(value)
    return item.values[replica] if isinstance(item, PerReplica) else value


def _unshared(context: Context, cluster: str, count: int, value: Value) -> Value:
    """The first replica works on a variable that all share, and each other on a copy that is then dropped."""
    variable = _item(value)
    if not isinstance(variable, Variable) or (_PACKED, variable) in context.run.shared:
        return value
    if (key := (cluster, variable)) not in context.copies:
        copies = [Variable(variable.name, variable.value, variable) for _ in range(1, count)]
        context.copies[key] = [variable, *copies]
    return boxed(PerReplica(list(map(boxed, context.copies[key]))))


def _original(value: Value) -> Value:
    item = _item(value)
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
    metadata = (op for op in walk(module) if op.name == "tf.TPUReplicateMetadata")
    return {computation_of(op): attrs.get_int(op, "num_replicas") or 1 for op in metadata}


def _for_each_replica(program: Program, step: Step) -> Step:
    """An op of a cluster with several replicas runs once for each."""
    cluster = computation_of(step.op)
    count = program.cached(_replica_counts, program.module).get(cluster, 1) if cluster else 1
    if (
        not cluster
        or count == 1
        or step.op.name in ("tf.Const", "tf.TPUReplicatedInput", "tf.TPUReplicatedOutput")
    ):
        return step
    forwards = step.op.name in _FORWARDS_HANDLES
    uses_copies = not forwards and not attrs.get_str(step.op, OUTSIDE_COMPILATION)

    def for_all(context: Context, op: Operation, inputs: Values, environment: Environment) -> Task[Values]:
        if context.replica is not None:
            return (yield from _once(step, context, inputs, environment))

        captured = own_environment(context, op, environment)
        if uses_copies:
            inputs = [_unshared(context, cluster, count, value) for value in inputs]
            captured = {key: _unshared(context, cluster, count, value) for key, value in captured.items()}

        def start(strand: Context, replica: int) -> Task[Values]:
            own = {key: _own(value, replica) for key, value in captured.items()}
            return guarded(op, _once(step, strand, [_own(value, replica) for value in inputs], own))

        results = yield from replicate(context, count, {}, start)
        gathered = [_gathered(list(values)) for values in zip(*results, strict=True)]
        if forwards:  # A handle that the replicas share stays one handle, until an op uses its variable.
            for index, source in enumerate(inputs or results[0]):
                if isinstance(_item(source), Variable):
                    gathered[index] = source
        return gathered

    return Step(step.op, step.operands, None, for_all)


def _gathered(values: Values) -> Value:
    """A predicate that all replicas agree on stays a plain tensor, so that a Switch can take it."""
    agreed = all(type(each) is not Variable and each.dtype == np.bool_ for each in values)
    return (
        values[0]
        if agreed and all(np.array_equal(each, values[0]) for each in values)
        else boxed(PerReplica(values))
    )


REWRAPPERS.extend([_on_host, _for_each_replica])


@control("TPUReplicatedInput")
def replicated_input(context: Context, op: Operation, inputs: Values, _: Environment) -> Task[Values]:
    yield from ()  # Unlike a stateful op's, the result of a task need not be of the op's element type.
    if attrs.get_bool(op, "is_packed") and isinstance(variable := _item(inputs[0]), Variable):
        context.run.shared[_PACKED, variable] = True
    return inputs if len(inputs) == 1 else [boxed(PerReplica(list(map(context.tensor, inputs))))]


@stateful("TPUReplicatedOutput")
def replicated_output(context: Context, op: Operation, value: Value) -> Values:
    return [_own(value, replica) for replica in range(len(op.results))]


@stateful("TPUCompilationResult")
def compilation_result(context: Context, op: Operation) -> bytes:
    return b""


@stateful("TPUOrdinalSelector", "XlaReplicaId")
def replica_id(context: Context, op: Operation) -> int:
    return context.replica or 0


@stateful("XlaSharding", "TPUCopyWithLayout")
def annotation(context: Context, op: Operation, value: Value, *_: Value) -> Value:
    return value


@control("_TPUReplicate")
def replicated_call(context: Context, op: Operation, inputs: Values, _: Environment) -> Task[Values]:
    function, count = context.run.program.callee(op, "computation"), attrs.get_int(op, "num_replicas") or 1
    own = (len(inputs) - len(function.function_type.inputs)) // (count - 1) if count > 1 else 0

    def start(strand: Context, replica: int) -> Task[Values]:
        arguments = inputs[replica * own : (replica + 1) * own] + inputs[count * own :]
        return guarded(op, call_function(strand, function, arguments))

    results = yield from replicate(context, count, {}, start)
    return [value for values in results for value in values]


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


_REDUCTIONS: dict[str, np.ufunc] = {"Min": np.minimum, "Max": np.maximum, "Mul": np.multiply}


@control("CrossReplicaSum", "XlaAllReduce")
def all_reduce(context: Context, op: Operation, inputs: Values, _: Environment) -> Task[Values]:
    me, (value, assignment) = context.replica or 0, inputs
    groups = [ints(row) for row in assignment] if assignment.size else [list(range(context.replicas))]
    members = next((group for group in groups if me in group), list[int]())
    require(members and max(members) < context.replicas, f"the groups do not fit {context.replicas} replicas")
    values: list[Array] = yield from meet(context, op, (context.team, *members), members, me, value)
    kind = attrs.get_str(op, "reduce_op") or "Add"
    total = reduce(_REDUCTIONS.get(kind, np.add), values)
    return [np.asarray(total / len(values) if kind == "Mean" else total).astype(value.dtype)]
