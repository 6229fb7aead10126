"""Branches, loops and calls in their functional and region forms, and the regions of `tf_device`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from ..dialects import device, tf
from ..ir import attrs
from ..ir.traversal import captured_values
from ..kernels.elementwise import to_bool
from ..kernels.table import require, scalar
from .program import Program, Values, call_function, control, run_region, stateful
from .scheduler import Task
from .state import Context, Environment, Value, boxed, unboxed

CALLEE_ATTRIBUTES = {
    "func.call": "callee",
    "tf.PartitionedCall": "f",
    "tf.StatefulPartitionedCall": "f",
    "tf.LegacyCall": "f",
    "tf.XlaLaunch": "function",
    "tf.XlaLaunchV2": "function",
    "tf_device.cluster_func": "func",
    "tf_device.launch_func": "func",
    "tf_device.remote_run": "callee",
}


def _is_true(context: Context, values: Values) -> bool:
    return to_bool(context.tensor(values[0]))


def _branch(context: Context, op: Operation, selector: Value, count: int) -> int:
    if op.name not in ("tf.Case", "tf.CaseRegion"):
        return 0 if _is_true(context, [selector]) else 1
    index = int(scalar(context.tensor(selector)))
    return index if 0 <= index < count else count - 1


def on_device(context: Context, name: str | None, task: Task[Values]) -> Task[Values]:
    previous = context.device
    context.device = context.aliases.get(name, name) if name else previous
    results = yield from task
    context.device = previous
    return results


@control(*CALLEE_ATTRIBUTES)
def call(context: Context, op: Operation, inputs: Values, _: Environment) -> Task[Values]:
    function = context.run.program.callee(op, CALLEE_ATTRIBUTES[op.name])
    return on_device(context, attrs.get_str(op, "device"), call_function(context, function, inputs))


@control("TPUPartitionedCall")
def call_with_ordinal(context: Context, op: Operation, inputs: Values, _: Environment) -> Task[Values]:
    return call_function(context, context.run.program.callee(op, "f"), inputs[:-1])


@stateful("func.constant")
def function_value(context: Context, op: Operation) -> Value:
    return boxed(context.run.program.callee(op, "value"))


@control("func.call_indirect")
def call_indirect(context: Context, op: Operation, inputs: Values, _: Environment) -> Task[Values]:
    return call_function(context, unboxed(inputs[0], FuncOp), inputs[1:])


@control("If", "Case")
def choose_function(context: Context, op: tf.FunctionalOp, inputs: Values, _: Environment) -> Task[Values]:
    references = op.function_references()
    chosen = references[_branch(context, op, inputs[0], len(references))]
    return (yield from call_function(context, context.run.program.callee(op, chosen), inputs[1:]))


@control("IfRegion", "CaseRegion", "scf.if")
def choose_region(context: Context, op: Operation, inputs: Values, environment: Environment) -> Task[Values]:
    chosen = op.regions[_branch(context, op, inputs[0], len(op.regions))]
    return (yield from run_region(context, chosen, [], environment))


@control("While")
def loop_on_functions(context: Context, op: tf.WhileOp, values: Values, _: Environment) -> Task[Values]:
    condition, body = (context.run.program.callee(op, each) for each in op.function_references())
    while _is_true(context, (yield from call_function(context, condition, values))):
        context.run.step(op)
        values = yield from call_function(context, body, values)
    return values


@control("WhileRegion", "scf.while")
def loop_on_regions(
    context: Context, op: Operation, values: Values, environment: Environment
) -> Task[Values]:
    while True:
        context.run.step(op)
        decision = yield from run_region(context, op.regions[0], values, environment)
        if len(decision) > 1 or op.name == "scf.while":
            values = decision[1:]
        if not _is_true(context, decision):
            return values
        values = yield from run_region(context, op.regions[1], values, environment)


@control("scf.for")
def counted_loop(context: Context, op: Operation, inputs: Values, environment: Environment) -> Task[Values]:
    values = inputs[3:]
    require(inputs[2] > 0, "the step must be positive")
    for index in range(*map(int, inputs[:3])):
        context.run.step(op)
        counter = np.array(index, inputs[0].dtype)
        values = yield from run_region(context, op.regions[0], [counter, *values], environment)
    return values


@control("tf_device.launch", "tf_device.cluster", "scf.execute_region")
def enter_region(context: Context, op: Operation, inputs: Values, environment: Environment) -> Task[Values]:
    return on_device(
        context, attrs.get_str(op, "device"), run_region(context, op.regions[0], [], environment)
    )


def side_by_side(
    context: Context, changes: Sequence[dict[str, Any]], start: Callable[[Context, int], Task[Values]]
) -> Task[list[Values]]:
    """Run one strand for each set of changes to `context`, and wait for them all."""
    strands = [context.fork(**each) for each in changes]
    results = yield from context.run.scheduler.together(list(map(start, strands, range(len(strands)))))
    for strand in strands:
        context.past |= strand.past
    return results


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
        for n in range(count)
    ]
    return side_by_side(context, changes, start)


@control("tf_device.parallel_execute")
def parallel_execute(
    context: Context, op: Operation, inputs: Values, environment: Environment
) -> Task[Values]:
    lanes = [{"lane": object()} for _ in op.regions]
    results = yield from side_by_side(
        context, lanes, lambda strand, index: run_region(strand, op.regions[index], [], environment)
    )
    return [value for values in results for value in values]


def _captured(program: Program, op: Operation) -> list[SSAValue]:
    return captured_values(*op.regions)


def own_environment(context: Context, op: Operation, environment: Environment) -> Environment:
    """What the regions of `op` see, for one of several strands that run them at once."""
    return {value: environment.get(value) for value in context.run.program.cached(_captured, op)}


@control("tf_device.replicate")
def run_replicas(
    context: Context, op: device.ReplicateOp, _: Values, environment: Environment
) -> Task[Values]:
    def start(strand: Context, replica: int) -> Task[Values]:
        arguments = [environment[op.operand_of(argument, replica)] for argument in op.block.args]
        return run_region(strand, op.regions[0], arguments, own_environment(context, op, environment))

    results = yield from replicate(context, op.n, op.devices, start)
    return [value for values in zip(*results, strict=True) for value in values]
