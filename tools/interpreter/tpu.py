"""TPU programs, simulated: replicated clusters before and after they are split out, and their collectives.

A program that is sharded over several cores runs once, on whole tensors.
"""

import re
from collections import Counter, deque
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from tfdialect import attrs, types
from tfdialect.arrays import Array
from tfdialect.diagnostics import CompileError, OpError
from tfdialect.kernels.table import ints, require
from tfdialect.passes.analysis import tpu_protos
from tfdialect.passes.analysis.devices import parse_device
from tfdialect.symbols import SymbolTable
from tfdialect.text.parser import parse_module
from tfdialect.traversal import walk

from . import sharding
from .channels import device_of
from .control import own_environment, replicate
from .program import REWRAPPERS, Program, Step, Values, call_function, control, guarded, stateful
from .scheduler import Signal, Task, Wait
from .state import Context, Environment, Value, Variable, boxed, unboxed

_CLUSTER_ATTRIBUTES = "_tpu_replicate", "_replication_info"


@dataclass(frozen=True)
class PerReplica:
    """A value in a replicated cluster that is not split out, where one op stands for all replicas."""

    values: Values


def _own(value: Value, replica: int) -> Value:
    item: object = (
        value.item() if type(value) is not Variable and value.dtype.hasobject and not value.ndim else None
    )
    return item.values[replica] if isinstance(item, PerReplica) else value


def _cluster_of(op: Operation) -> str | None:
    return next(filter(None, (attrs.get_str(op, name) for name in _CLUSTER_ATTRIBUTES)), None)


def _replica_counts(program: Program, module: Operation) -> dict[str | None, int]:
    metadata = (op for op in walk(module) if op.name == "tf.TPUReplicateMetadata")
    return {_cluster_of(op): attrs.get_int(op, "num_replicas") or 1 for op in metadata}


def _for_each_replica(program: Program, step: Step) -> Step:
    """An op of a cluster with several replicas runs once for each."""
    cluster = _cluster_of(step.op)
    count = program.cached(_replica_counts, program.module).get(cluster, 1) if cluster else 1
    if count == 1 or step.op.name in ("tf.Const", "tf.TPUReplicatedInput", "tf.TPUReplicatedOutput"):
        return step

    def once(context: Context, inputs: Values, environment: Environment) -> Task[Values]:
        if step.task is not None:
            return (yield from step.task(context, step.op, inputs, environment))
        assert step.call is not None
        return step.call(context, inputs)

    def for_all(context: Context, op: Operation, inputs: Values, environment: Environment) -> Task[Values]:
        if context.replica is not None:
            return (yield from once(context, inputs, environment))

        def start(strand: Context, replica: int) -> Task[Values]:
            own = {
                key: _own(value, replica) for key, value in own_environment(context, op, environment).items()
            }
            return guarded(op, once(strand, [_own(value, replica) for value in inputs], own))

        results = yield from replicate(context, count, {}, start)
        return [_gathered(list(values)) for values in zip(*results, strict=True)]

    return Step(step.op, step.operands, None, for_all)


def _gathered(values: Values) -> Value:
    """A predicate that all replicas agree on stays a plain tensor, so that a Switch can take it."""
    agreed = all(type(each) is not Variable and each.dtype == np.bool_ for each in values)
    return (
        values[0]
        if agreed and all(np.array_equal(each, values[0]) for each in values)
        else boxed(PerReplica(values))
    )


REWRAPPERS.append(_for_each_replica)


@control("TPUReplicatedInput")
def replicated_input(context: Context, op: Operation, inputs: Values, _: Environment) -> Task[Values]:
    yield from ()  # Unlike a stateful op's, the result of a task need not be of the op's element type.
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


def _meet(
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
    values: list[Array] = yield from _meet(context, op, (context.team, *members), members, me, value)
    kind = attrs.get_str(op, "reduce_op") or "Add"
    total = reduce(_REDUCTIONS.get(kind, np.add), values)
    return [np.asarray(total / len(values) if kind == "Mean" else total).astype(value.dtype)]


@dataclass(frozen=True, eq=False)
class Compiled:
    """What a `_TPUCompileMlir` compiles."""

    main: FuncOp
    metadata: Any
    cores: int


def compiled(program: Program, op: Operation) -> Compiled:
    try:
        module = parse_module(attrs.get_str(op, "mlir_module") or "", "<mlir_module>")
    except CompileError as error:
        raise OpError(op, "has an 'mlir_module' that cannot be read").also(error) from None
    if (main := SymbolTable(module).get("main")) is None:
        raise OpError(op, "has an 'mlir_module' with no @main")
    return Compiled(main, _metadata(op), len(op.results) - 1)


def _metadata(op: Operation) -> Any:
    """For debugging, `-tf-tpu-rewrite` can write it as text."""
    from google.protobuf import text_format

    data = attrs.get_bytes(op, "metadata") or b""
    message = tpu_protos.new(tpu_protos.COMPILE_METADATA)
    try:
        return text_format.Parse(data, message)
    except (text_format.ParseError, UnicodeDecodeError):
        return tpu_protos.decode(tpu_protos.COMPILE_METADATA, data) or message


class _CoreProgram(bytes):
    """A program key. To any op but an execute it is an empty string, as its placeholder is."""

    whole: Compiled
    core: int


@stateful("_TPUCompileMlir")
def compile_(context: Context, op: Operation, *shapes: Value) -> Values:
    whole = context.run.program.cached(compiled, op)
    keys = [_CoreProgram() for _ in range(whole.cores)]
    for core, key in enumerate(keys):
        key.whole, key.core = whole, core
    return [b"", *(np.repeat(boxed(key), 3) for key in keys)]


def _tpu_order(program: Program, module: Operation) -> list[tuple[int, int]]:
    """The task and ordinal of each TPU that anything is placed on."""
    names = (parse_device(attrs.get_str(op, "device") or "") for op in walk(module))
    return sorted({(name.task or 0, name.id or 0) for name in names if name and name.type == "TPU"})


def _replica_of(context: Context, op: Operation, whole: Compiled) -> int:
    """Once replicas are ops of their own, the lowering's mark or else the device tells them apart."""
    if context.replica is not None or whole.metadata.num_replicas < 2:
        return context.replica or 0
    for holder in op, op.parent_op() or op:
        if marks := re.findall(r"r\d+:(\d+)", attrs.get_str(holder, "_parallel_execution_ids") or ""):
            return int(marks[-1])
    name, program = device_of(context, op), context.run.program
    return program.cached(_tpu_order, program.module).index((name.task or 0, name.id or 0)) // whole.cores


@control("TPUExecute", "TPUExecuteAndUpdateVariables")
def execute(context: Context, op: Operation, inputs: Values, _: Environment) -> Task[Values]:
    key, world = unboxed(inputs[-1], _CoreProgram), context.run.world
    reads, updates = (attrs.get_ints(op, f"device_var_{name}_indices") or [] for name in ("reads", "updates"))
    arguments, whole = inputs[:-1], key.whole
    for index in reads:
        like = types.subtypes(op.operands[index].type) or whole.main.function_type.inputs.data[index:]
        arguments[index] = world.read(context, unboxed(inputs[index], Variable), like[0])
    strand = context.fork(
        device=str(device_of(context, op)),
        replica=_replica_of(context, op, whole),
        replicas=max(whole.metadata.num_replicas, context.replicas),
        team=context.team or whole,
        lane=object(),
    )
    if whole.cores == 1:
        results = yield from call_function(strand, whole.main, arguments)
    else:
        results = yield from _execute_sharded(strand, op, key, arguments)
    context.past |= strand.past
    for index, output in zip(reads, updates, strict=True):
        if output >= 0:
            world.write(context, unboxed(inputs[index], Variable), results[output])
    return [value for index, value in enumerate(results) if index not in updates]


def _execute_sharded(context: Context, op: Operation, key: _CoreProgram, arguments: Values) -> Task[Values]:
    whole, cores = key.whole, list(range(key.whole.cores))
    place = whole, context.team, context.replica
    brought: list[Values] = yield from _meet(context, op, place, cores, key.core, arguments)
    results: Values = []
    if key.core == 0:
        shards = [deque(each) for each in brought]
        joined = [
            sharding.joined(
                arg.sharding, {n: shards[n].popleft() for n in sharding.holders(arg.sharding, cores)}, type_
            )
            for arg, type_ in zip(whole.metadata.args, whole.main.function_type.inputs, strict=True)
        ]
        results = yield from call_function(context, whole.main, joined)
    results = (yield from _meet(context, op, place, cores, key.core, results))[0]
    return [
        sharding.shard(retval.sharding, value, key.core)
        for retval, value in zip(whole.metadata.retvals, results, strict=True)
        if key.core in sharding.holders(retval.sharding, cores)
    ]
