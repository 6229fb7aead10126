"""If and Case on a constant, and values that only pass through control flow."""

from collections.abc import Collection, Mapping

from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.base import terminator_of
from tfdialect.ir import attrs, elements
from tfdialect.ir.traversal import defining_block
from tfdialect.rewrite import edit, values

from ...analysis.fetches import inherit_fetches
from ...transforms.calls import branch_call
from ...transforms.inline import PLACEMENT
from .rules import Match, Outcome, rule


def _branch_taken(m: Match, count: int) -> int | None:
    selector = m.operands[0]
    if m.kind.startswith("Case"):
        index = values.one_int(selector)
        return index if index is None or 0 <= index < count else count - 1
    if (constant := values.numbers(selector)) is None:
        return None
    if dims := elements.shape(constant):
        return int(0 in dims)  # Any tensor but a scalar is true if it has elements, even [False].
    truth = values.one_int(selector)
    return None if truth is None else int(not truth)


@rule("If", "Case")
def constant_branch_to_call(m: Match) -> Outcome:
    assert isinstance(m.op, tf.FunctionalOp)
    branches = m.op.function_references()
    if (taken := _branch_taken(m, len(branches))) is not None:
        kind, given = branch_call(m.op, branches[taken], m.rewriter.symbols)
        call = m.new_op(kind, m.op.arguments, m.op.result_types, given)
        call.location = m.op.location
        return call.results


@rule("If", "Case")
def drop_output_shapes(m: Match) -> Outcome:
    """The result types say the same."""
    if attrs.remove(m.op, "output_shapes") is not None:
        m.modified()


@rule("IfRegion", "CaseRegion")
def inline_constant_branch(m: Match) -> Outcome:
    if (taken := _branch_taken(m, len(m.op.regions))) is not None:
        *body, last = m.op.regions[taken].block.ops
        inherited = {name: value for name, value in m.op.attributes.items() if name in PLACEMENT}
        for op in filter(tf.kind_of, body):
            op.attributes.update(
                {name: value for name, value in inherited.items() if not attrs.get_str(op, name)}
            )
        inherit_fetches(m.op, [op for op in body if not tf.kind_of(op) or op.regions])
        m.hoist(body)
        return [m.cast(value, type_) for value, type_ in zip(last.operands, m.op.result_types, strict=True)]


def drop_results(m: Match, dropped: Collection[int], forwarded: Mapping[int, SSAValue] = {}) -> Operation:
    """The matched op without some results. Each is unused, or has its value in `forwarded`."""
    kept = [result for result in m.op.results if result.index not in dropped]
    smaller = edit.with_results(m.op, [result.type for result in kept])
    m.modified(smaller)
    replacements: dict[SSAValue, SSAValue] = {
        m.op.results[index]: value for index, value in forwarded.items()
    }
    m.substitute(replacements | dict(zip(kept, smaller.results, strict=True)))
    m.rewriter.erase(m.op)
    return smaller


def drop_operands(op: Operation, dropped: Collection[int]) -> None:
    op.operands = [value for index, value in enumerate(op.operands) if index not in dropped]


@rule("IfRegion", "CaseRegion")
def same_in_every_branch(m: Match) -> Outcome:
    yields = [terminator_of(region) for region in m.op.regions]
    forwarded = {
        result.index: first
        for result, first, *rest in zip(m.op.results, *(op.operands for op in yields), strict=True)
        if first.type == result.type
        and defining_block(first) is not yields[0].parent
        and all(value is first for value in rest)
    }
    if forwarded:
        for op in yields:
            drop_operands(op, forwarded)
        drop_results(m, forwarded, forwarded)


@rule("WhileRegion")
def cast_loop_operands(m: Match) -> Outcome:
    """Operands take the types that the regions give them, so that they can stand for the arguments."""
    condition, body = (region.block.arg_types for region in m.op.regions)
    operands = tuple(
        m.cast(value, first) if first == second else value
        for value, first, second in zip(m.operands, condition, body, strict=True)
    )
    if operands != m.operands:
        m.op.operands = operands
        m.modified()


def _before_identities(m: Match, value: SSAValue) -> SSAValue:
    while identity := m.producer(value, "Identity"):
        value = identity.operands[0]
    return value


@rule("WhileRegion")
def loop_invariant_or_unused(m: Match) -> Outcome:
    condition, body = (region.block for region in m.op.regions)
    test, step = terminator_of(condition), terminator_of(body)
    passed_on = tuple(test.operands)[1:]
    if passed_on and passed_on != condition.args:
        return None
    invariant: dict[SSAValue, SSAValue] = {}
    for initial, following, *copies in zip(
        m.operands, step.operands, body.args, condition.args, m.op.results, strict=True
    ):
        if _before_identities(m, following) in (initial, copies[0]):
            invariant.update({copy: initial for copy in copies if copy.type == initial.type})

    def is_needed(value: SSAValue) -> bool:
        return value not in invariant and any(
            use.operation is not test or use.index == 0 for use in value.uses
        )

    carried = zip(body.args, condition.args, m.op.results, strict=True)
    dropped = {index for index, copies in enumerate(carried) if not any(map(is_needed, copies))}
    arguments = condition.args
    test.operands = test.operands[:1]
    m.substitute(invariant)
    if passed_on:
        test.operands = [test.operands[0], *(each for each in arguments if each.index not in dropped)]
    if dropped:
        drop_operands(step, dropped)
        edit.erase_arguments(condition, dropped)
        edit.erase_arguments(body, dropped)
        drop_operands(drop_results(m, dropped), dropped)
