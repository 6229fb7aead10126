"""Branches, loops and calls in their functional and region forms, and the regions of `tf_device`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from ..dialects import device, tf
from ..ir import attrs
from ..ir.arrays import np
from ..ir.dims import require
from ..ir.traversal import captured_values
from ..ops.support import scalar
from .program import Handler, Program, Values, call_function, handles, run_region
from .scheduler import Task
from .state import Context, Environment, Unsupported, Value, boxed, unboxed

MAX_REPLICAS = 1024


def is_true(context: Context, value: Value) -> bool:
    """A scalar is true unless it is zero or an empty string; any other tensor, unless it is empty."""
    tensor = context.tensor(value)
    return bool(tensor.item()) if tensor.ndim == 0 else tensor.size > 0


def branch_taken(context: Context, op: Operation, selector: Value, count: int) -> int:
    if not isinstance(op, tf.CaseOp | tf.CaseRegionOp):
        return 0 if is_true(context, selector) else 1
    index = int(scalar(context.tensor(selector)))
    return index if 0 <= index < count else count - 1


def on_device(context: Context, name: str | None, task: Task[Values]) -> Task[Values]:
    previous = context.device
    context.device = context.aliases.get(name, name) if name else previous
    results = yield from task
    context.device = previous
    return results


def calling(attribute: str) -> Handler:
    """The handler of an op that calls the function in `attribute`."""

    def call(context: Context, *inputs: Value, op: Operation) -> Task[Values]:
        task = call_function(context, context.run.program.callee(op, attribute), list(inputs))
        return (yield from on_device(context, attrs.get_str(op, "device"), task))

    return call


handles("func.call", "tf_device.remote_run")(calling("callee"))
handles("tf_device.cluster_func", "tf_device.launch_func")(calling("func"))


@handles("func.constant")
def function_value(context: Context, *, op: Operation) -> Value:
    return boxed(context.run.program.callee(op, "value"))


@handles("func.call_indirect")
def call_indirect(context: Context, function: Value, *inputs: Value) -> Task[Values]:
    return (yield from call_function(context, unboxed(function, FuncOp), list(inputs)))


@handles("scf.if")
def choose_region(context: Context, selector: Value, *, op: Operation) -> Task[Values]:
    chosen = op.regions[branch_taken(context, op, selector, len(op.regions))]
    return (yield from run_region(context, chosen, [], context.environment))


@handles("scf.while")
def loop_on_regions(context: Context, *inputs: Value, op: Operation) -> Task[Values]:
    values, environment = list(inputs), context.environment
    while True:
        context.run.step(op)
        decision, *passed = yield from run_region(context, op.regions[0], values, environment)
        if passed or not isinstance(op, tf.WhileRegionOp):
            values = passed
        if not is_true(context, decision):
            return values
        values = yield from run_region(context, op.regions[1], values, environment)


@handles("scf.for")
def counted_loop(
    context: Context, start: Value, end: Value, step: Value, *inputs: Value, op: Operation
) -> Task[Values]:
    values, environment = list(inputs), context.environment
    require(step > 0, "the step must be positive")
    for index in range(int(start), int(end), int(step)):
        context.run.step(op)
        values = yield from run_region(
            context, op.regions[0], [np.array(index, start.dtype), *values], environment
        )
    return values


@handles("tf_device.launch", "tf_device.cluster", "scf.execute_region")
def enter_region(context: Context, *, op: Operation) -> Task[Values]:
    task = run_region(context, op.regions[0], [], context.environment)
    return (yield from on_device(context, attrs.get_str(op, "device"), task))


def side_by_side(
    context: Context, changes: Sequence[dict[str, Any]], start: Callable[[Context, int], Task[Values]]
) -> Task[list[Values]]:
    """Run one strand for each set of changes to `context`, and wait for them all."""
    strands = [context.fork(**each) for each in changes]
    results = yield from context.run.scheduler.together(list(map(start, strands, range(len(strands)))))
    for strand in strands:
        context.past |= strand.past
    return results


def within_replica_limit(count: int) -> int:
    if count > MAX_REPLICAS:
        raise Unsupported(f"it has {count} replicas, and at most {MAX_REPLICAS} can be simulated")
    return count


def replicate(
    context: Context, count: int, devices: dict[str, list[str]], start: Callable[[Context, int], Task[Values]]
) -> Task[list[Values]]:
    team = object()
    changes: list[dict[str, Any]] = [
        {
            "replica": n,
            "replicas": count,
            "team": team,
            "aliases": {key: on[n] for key, on in devices.items()},
        }
        for n in range(within_replica_limit(count))
    ]
    return side_by_side(context, changes, start)


@handles("tf_device.parallel_execute")
def parallel_execute(context: Context, *, op: Operation) -> Task[Values]:
    lanes, environment = [{"lane": object()} for _ in op.regions], context.environment
    results = yield from side_by_side(
        context, lanes, lambda strand, index: run_region(strand, op.regions[index], [], environment)
    )
    return [value for values in results for value in values]


def _captured(program: Program, op: Operation) -> list[SSAValue]:
    return captured_values(*op.regions)


def own_environment(context: Context, op: Operation, environment: Environment) -> Environment:
    """What the regions of `op` see, for one of several strands that run them at once."""
    return {value: environment.get(value) for value in context.run.program.cached(_captured, op)}


@handles("tf_device.replicate")
def run_replicas(context: Context, *inputs: Value, op: device.ReplicateOp) -> Task[Values]:
    environment = context.environment

    def start(strand: Context, replica: int) -> Task[Values]:
        arguments = [environment[op.operand_of(argument, replica)] for argument in op.block.args]
        return run_region(strand, op.regions[0], arguments, own_environment(context, op, environment))

    results = yield from replicate(context, op.n, op.devices, start)
    return [value for values in zip(*results, strict=True) for value in values]
