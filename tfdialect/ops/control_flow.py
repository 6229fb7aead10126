"""Branches, loops and calls: how they run, and what makes them simpler."""

from collections.abc import Sequence
from functools import partial
from math import prod

from xdsl.ir import Operation, SSAValue

from ..dialects import tf
from ..dialects.base import terminator_of
from ..dialects.definitions import define
from ..dialects.effects import Effect, Effects
from ..dialects.tf import checks
from ..ir import attrs, elements
from ..ir.elements import Elements
from ..ir.symbols import SymbolTable
from ..ir.traversal import defining_block
from ..rewrite import edit, values
from ..rewrite.builder import Builder, inherit_placement
from ..rewrite.calls import branch_call
from ..rewrite.loops import build_if
from ..rewrite.pattern import Outcome, Rewriter, pattern
from ..runtime.control import branch_taken, calling, choose_region, is_true, loop_on_regions
from ..runtime.program import Values, call_function
from ..runtime.scheduler import Task
from ..runtime.state import Context, Value
from .control_lowering import lower_branches, lower_call, lower_loop, lower_unused


def constant_branch(op: tf.TFOp, selector: Elements | None, count: int) -> int | None:
    """Which of its `count` branches an If or a Case takes on this selector."""
    if not elements.is_numbers(selector) or not values.is_number(selector.type):
        return None
    is_case, dims = isinstance(op, tf.CaseOp | tf.CaseRegionOp), elements.shape(selector)
    if dims and not is_case:
        return int(0 in dims)  # Any tensor but a scalar is true if it has elements, even [False].
    if prod(dims) != 1 or not (numbers := elements.to_ints(selector)):
        return None
    return int(not numbers[0]) if not is_case else numbers[0] if 0 <= numbers[0] < count else count - 1


@pattern
def constant_branch_to_call(op: tf.IfOp | tf.CaseOp, rw: Rewriter) -> Outcome:
    branches = op.function_references()
    if (taken := constant_branch(op, tf.constant_value(op.operands[0]), len(branches))) is not None:
        kind, given = branch_call(op, branches[taken], rw.symbols)
        return tf.create(kind, op.arguments, op.result_types, given)


@pattern
def drop_output_shapes(op: tf.IfOp | tf.CaseOp, rw: Rewriter) -> Outcome:
    """The result types say the same."""
    if attrs.remove(op, "output_shapes") is not None:
        rw.modified()


@pattern
def inline_constant_branch(op: tf.IfRegionOp | tf.CaseRegionOp, rw: Rewriter) -> Outcome:
    if (taken := constant_branch(op, tf.constant_value(op.operands[0]), len(op.regions))) is not None:
        *body, last = op.regions[taken].block.ops
        inherit_placement(op, body)
        rw.hoist(body)
        return [rw.cast(value, type_) for value, type_ in zip(last.operands, op.result_types, strict=True)]


@pattern
def same_in_every_branch(op: tf.IfRegionOp | tf.CaseRegionOp, rw: Rewriter) -> Outcome:
    yields = [terminator_of(region) for region in op.regions]
    forwarded = {
        result.index: first
        for result, first, *rest in zip(op.results, *(each.operands for each in yields), strict=True)
        if first.type == result.type
        and defining_block(first) is not yields[0].parent
        and all(value is first for value in rest)
    }
    if forwarded:
        for each in yields:
            edit.drop_operands(each, forwarded)
        rw.drop_results(forwarded, forwarded)


@pattern
def cast_loop_operands(op: tf.WhileRegionOp, rw: Rewriter) -> Outcome:
    """Operands take the types that the regions give them, so that they can stand for the arguments."""
    condition, body = (region.block.arg_types for region in op.regions)
    operands = tuple(
        rw.cast(value, first) if first == second else value
        for value, first, second in zip(op.operands, condition, body, strict=True)
    )
    if operands != tuple(op.operands):
        op.operands = operands
        rw.modified()


def _before_identities(rw: Rewriter, value: SSAValue) -> SSAValue:
    while identity := rw.producer(value, tf.IdentityOp):
        value = identity.input
    return value


@pattern
def loop_invariant_or_unused(op: tf.WhileRegionOp, rw: Rewriter) -> Outcome:
    condition, body = (region.block for region in op.regions)
    test, step = terminator_of(condition), terminator_of(body)
    forwarded = tuple(test.operands)[1:]
    if forwarded and forwarded != condition.args:
        return None
    invariant: dict[SSAValue, SSAValue] = {}
    for initial, following, *copies in zip(
        op.operands, step.operands, body.args, condition.args, op.results, strict=True
    ):
        if _before_identities(rw, following) in (initial, copies[0]):
            invariant.update({copy: initial for copy in copies if copy.type == initial.type})

    def is_needed(value: SSAValue) -> bool:
        return value not in invariant and any(
            use.operation is not test or use.index == 0 for use in value.uses
        )

    carried = zip(body.args, condition.args, op.results, strict=True)
    dropped = {index for index, copies in enumerate(carried) if not any(map(is_needed, copies))}
    arguments = condition.args
    test.operands = test.operands[:1]
    rw.substitute(invariant)
    if forwarded:
        test.operands = [test.operands[0], *(each for each in arguments if each.index not in dropped)]
    if dropped:
        edit.drop_operands(step, dropped)
        edit.erase_arguments(condition, dropped)
        edit.erase_arguments(body, dropped)
        edit.drop_operands(rw.drop_results(dropped), dropped)


def _choose_function(context: Context, selector: Value, *inputs: Value, op: tf.FunctionalOp) -> Task[Values]:
    references = op.function_references()
    chosen = references[branch_taken(context, op, selector, len(references))]
    return (yield from call_function(context, context.run.program.callee(op, chosen), list(inputs)))


def _loop_on_functions(context: Context, *inputs: Value, op: tf.WhileOp) -> Task[Values]:
    condition, body = (context.run.program.callee(op, each) for each in op.function_references())
    values = list(inputs)
    while is_true(context, (yield from call_function(context, condition, values))[0]):
        context.run.step(op)
        values = yield from call_function(context, body, values)
    return values


def _call_with_ordinal(context: Context, *inputs: Value, op: Operation) -> Task[Values]:
    return (yield from call_function(context, context.run.program.callee(op, "f"), list(inputs[:-1])))


def _decompose_case(rw: Rewriter, index: SSAValue, *arguments: SSAValue, op: tf.CaseOp) -> Outcome:
    """IfRegions that halve the branches. An index that is out of range takes the last."""
    branches = op.function_references()
    chosen = rw.SelectV2(rw.Less(index, 0), len(branches), index)

    def choose(builder: Builder, start: int, end: int) -> Sequence[SSAValue]:
        if end - start == 1:
            kind, attributes = branch_call(op, branches[start], rw.symbols)
            return builder.add(tf.create(kind, arguments, op.result_types, attributes)).results
        middle = (start + end) // 2
        halves = partial(choose, start=start, end=middle), partial(choose, start=middle, end=end)
        return build_if(builder, builder.Less(chosen, middle), *halves, is_stateless=op.is_stateless)

    return choose(rw, 0, len(branches))


_BRANCH_PATTERNS = [constant_branch_to_call, drop_output_shapes]
define("If", execute=_choose_function, patterns=_BRANCH_PATTERNS, lower=lower_branches)
define(
    "Case",
    execute=_choose_function,
    patterns=_BRANCH_PATTERNS,
    decompose=_decompose_case,
    lower=lower_branches,
)
define(
    "IfRegion CaseRegion",
    execute=choose_region,
    patterns=[inline_constant_branch, same_in_every_branch],
    lower=lower_branches,
)
define("While", execute=_loop_on_functions, lower=lower_loop)
define(
    "WhileRegion",
    execute=loop_on_regions,
    patterns=[cast_loop_operands, loop_invariant_or_unused],
    lower=lower_loop,
)
define("PartitionedCall StatefulPartitionedCall LegacyCall", execute=calling("f"), lower=lower_call)


def _verify_callee(op: tf.TFOp, symbols: SymbolTable) -> None:
    checks.verify_call(op, symbols, len(op.operands) - 1)  # The last is the device's ordinal.


define("TPUPartitionedCall", verify_callees=_verify_callee, execute=_call_with_ordinal)
define(
    "XlaLaunch",
    execute=calling("function"),
    effects=Effects(Effect.WRITES, writes_handles=True),
    lower=lower_call,
)
define("XlaLaunchV2", execute=calling("function"), lower=lower_call)
define("_XlaRun", effects=Effects(writes_handles=True, writes=("XLA run",)))
define("FakeParam", lower=lower_unused)
