"""Bounds on integers and on the lengths of lists, and from those how often a loop runs.

A loop variable that each iteration moves by a bounded step is its first value plus so many steps. A condition
that compares such a variable with a bounded value bounds the trips. Integers are taken not to wrap around.
"""

from collections.abc import Callable, Generator, Iterable, Mapping
from math import inf
from typing import Any, NamedTuple, TypeVar, cast

from xdsl.dialects.builtin import i32, i64
from xdsl.ir import Block, Operation, OpResult, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.base import terminator_of
from tfdialect.dialects.value_flow import ValueFlow
from tfdialect.ir import types
from tfdialect.ir.facts import UNKNOWN, Fact


class Range(NamedTuple):
    """From `low` to `high`, both included. Each is an int, or infinite."""

    low: float
    high: float

    @property
    def exact(self) -> int | None:
        return int(self.low) if self.low == self.high else None

    def plus(self, other: "Range") -> "Range":
        return Range(self.low + other.low, self.high + other.high)

    def negated(self) -> "Range":
        return Range(-self.high, -self.low)

    def times(self, other: "Range") -> "Range":
        products = [a * b if a and b else 0 for a in self for b in other]
        return Range(min(products), max(products))

    def at_least(self, other: "Range") -> "Range":
        return Range(max(self.low, other.low), max(self.high, other.high))

    def at_most(self, other: "Range") -> "Range":
        return Range(min(self.low, other.low), min(self.high, other.high))


ANY, COUNT, ZERO, ONE = Range(-inf, inf), Range(0, inf), Range(0, 0), Range(1, 1)


def _hull(ranges: Iterable[Range]) -> Range:
    lows, highs = zip(*ranges, strict=True)
    return Range(min(lows), max(highs))


class _Offset(NamedTuple):
    """A value is `base` plus `step`, or else a write past the end of a list has raised it."""

    base: SSAValue
    step: Range = ZERO
    raised_to: float = -inf
    """The most that such writes have made it."""
    written: SSAValue | None = None
    """An index that is sure to have been written."""

    def moved(self, step: Range) -> "_Offset":
        raised_to = self.raised_to if self.raised_to == -inf else self.raised_to + step.high
        return _Offset(self.base, self.step.plus(step), raised_to, self.written if step.low >= 0 else None)

    def then(self, later: "_Offset") -> "_Offset":
        moved = self.moved(later.step)
        return moved._replace(raised_to=max(moved.raised_to, later.raised_to))


_Answer = TypeVar("_Answer")
_Steps = Generator[Any, Any, _Answer]
"""Yields `(method, subject)` to ask for what it depends on, so a long chain of ops needs no recursion."""
_SAME_NUMBERS = (
    *(tf.ReshapeOp, tf.SqueezeOp, tf.ExpandDimsOp, tf.StridedSliceOp, tf.ReverseV2Op, tf.TensorListLengthOp),
)
_COMPARISONS: dict[type[Operation], tuple[bool, int]] = {
    tf.LessOp: (False, 0),
    tf.LessEqualOp: (False, 1),
    tf.GreaterOp: (True, 0),
    tf.GreaterEqualOp: (True, 1),
}
"""Each as `x < y + slack`: whether its operands are swapped, and the slack."""


def _is_counted(value: SSAValue) -> bool:
    return types.element_type(value.type) in (i32, i64) or types.is_variant(value.type)


def _copied(value: SSAValue) -> SSAValue | None:
    """The operand that has the same numbers, or the same length."""
    if not isinstance(value, OpResult) or not isinstance(op := value.op, tf.TFOp):
        return None
    if op.definition.forwards and not types.is_ref(op.operands[value.index].type):
        return op.operands[value.index]
    if isinstance(op, tf.CastOp):
        elements = types.plain_element(op.x.type), types.plain_element(value.type)
        return op.x if elements[0] == elements[1] or elements == (i32, i64) else None
    keeps_length = isinstance(op, tf.AddNOp | tf.ZerosLikeOp) and types.is_variant(value.type)
    if isinstance(op, tf.TensorListSetItemOp):
        keeps_length = not op.resize_if_index_out_of_bounds
    return op.operands[0] if keeps_length else None


def _before_copies(value: SSAValue) -> SSAValue:
    while isinstance(op := value.owner, tf.IdentityOp | tf.CastOp):
        value = op.operands[0]
    return value


class Ranges:
    """Answers are found on demand and kept. `flows` are the ops that have the only use of their bodies."""

    def __init__(self, flows: Iterable[ValueFlow], facts: Mapping[SSAValue, Fact]):
        self._facts = facts
        self._flows: dict[Operation | Block, ValueFlow] = {
            owner: flow for flow in flows for owner in (flow.op, *flow.bodies)
        }
        self._answers: dict[tuple[Callable[..., Any], object], Any] = {}

    def of(self, value: SSAValue) -> Range:
        """Of each element of an integer tensor, or of the length of a list."""
        return self._solve(self._range, value)

    def trips(self, loop: Operation) -> Range:
        """How often the body runs."""
        return self._solve(self._trips, loop)

    def appends(self, write: tf.TensorListSetItemOp) -> bool:
        """Whether this is a loop's one write to a list, and fills all of it in order."""
        held, index = (self._solve(self._offset, value) for value in (write.input_handle, write.index))
        loop = self._flows.get(held.base.owner)
        if (
            loop is None
            or not loop.is_loop
            or {write.parent, held.base.owner, index.base.owner} != {loop.bodies[1]}
        ):
            return False
        start, step = loop.entering(held.base)[0], self._solve(self._offset, loop.leaving(index.base)[0])
        is_new = isinstance(_before_copies(start).owner, tf.TensorListReserveOp | tf.EmptyTensorListOp)
        is_only = (
            _before_copies(write.input_handle) is held.base
            and _before_copies(loop.leaving(held.base)[0]) is write.output_handle
        )
        counts = (step.base, step.step) == (index.base, ONE) and self.of(loop.entering(index.base)[0]).plus(
            index.step
        ) == ZERO
        return is_new and is_only and counts and self.of(start).high <= self.trips(loop.op).low

    def _solve(self, method: Callable[[Any], _Steps[_Answer]], subject: object) -> _Answer:
        answers, wanted = self._answers, (method, subject)
        open_questions: list[tuple[Any, _Steps[Any]]] = []
        question: Any = wanted
        while True:
            answer = answers.get(question)
            if answer is None:
                ask, about = question
                # A question that depends on itself gets the answer that says nothing.
                answers[question] = (
                    _Offset(about) if ask == self._offset else COUNT if ask == self._trips else ANY
                )
                open_questions.append((question, ask(about)))
            elif not open_questions:
                return answer
            try:
                question = open_questions[-1][1].send(answer)
            except StopIteration as done:
                question, _ = open_questions.pop()
                answers[question] = done.value

    def _known(self, value: SSAValue) -> Range | None:
        fact = self._facts.get(value, UNKNOWN)
        if fact.as_list is not None and (length := fact.as_list.length) is not None:
            return Range(length, length)
        return Range(min(ints), max(ints)) if (ints := fact.ints) else None

    def _range(self, value: SSAValue) -> _Steps[Range]:
        if not _is_counted(value):
            return ANY
        if (found := self._known(value)) is not None:
            return found
        if (source := _copied(value)) is not None:
            return (yield self._range, source)
        if (flow := self._flows.get(value.owner)) is None:
            found = (
                (yield from self._computed(value.op))
                if isinstance(value, OpResult) and not value.index
                else ANY
            )
        elif flow.is_loop and (offset := (yield from self._step(flow, value))) is not None:
            found = yield from self._after_steps(flow, value, offset)
        else:
            found = _hull((yield from self._ranges(flow.into(value))) or [ANY])
        if types.is_variant(value.type):
            return found.at_least(ZERO)
        limit = 1 << (63 if types.element_type(value.type) == i64 else 31)
        return ANY if any(limit <= abs(end) < inf for end in found) else found

    def _ranges(self, values: Iterable[SSAValue]) -> _Steps[list[Range]]:
        found: list[Range] = []
        for value in values:
            found.append((yield self._range, value))
        return found

    def _computed(self, op: Operation) -> _Steps[Range]:
        def operands(*indices: int) -> _Steps[list[Range]]:
            return self._ranges(op.operands[index] for index in indices)

        match op:
            case tf.AddOp() | tf.AddV2Op() | tf.SubOp():
                x, y = yield from operands(0, 1)
                return x.plus(y.negated() if isinstance(op, tf.SubOp) else y)
            case tf.MulOp():
                return Range.times(*(yield from operands(0, 1)))
            case tf.MaximumOp():
                return Range.at_least(*(yield from operands(0, 1)))
            case tf.MinimumOp():
                return Range.at_most(*(yield from operands(0, 1)))
            case tf.SelectOp() | tf.SelectV2Op():
                return _hull((yield from operands(1, 2)))
            case tf.RangeOp():
                start, limit, delta = yield from operands(0, 1, 2)
                return (
                    Range(start.low, max(start.low, limit.high - 1))
                    if delta.low > 0
                    else _hull([start, limit])
                )
            case tf.MaxOp() | tf.MinOp():  # That of no elements is the type's own limit.
                (x,) = yield from operands(0)
                if all(self._facts.get(op.operands[0], UNKNOWN).shape or [None]):
                    return x
                return Range(-inf, x.high) if isinstance(op, tf.MaxOp) else Range(x.low, inf)
            case tf.ShapeOp() | tf.SizeOp():
                return COUNT
            case tf.TensorListReserveOp() | tf.TensorListResizeOp():
                return (yield self._range, op.operands[1])
            case tf.TensorListPushBackOp() | tf.TensorListPopBackOp():
                (length,) = yield from operands(0)
                return length.plus(ONE if isinstance(op, tf.TensorListPushBackOp) else ONE.negated())
            case tf.TensorListSetItemOp():
                length, index = yield from operands(0, 1)
                return length.at_least(index.plus(ONE))
            case tf.TensorListScatterIntoExistingListOp():
                length, indices = yield from operands(0, 2)
                return length.at_least(Range(0, indices.high + 1))
            case tf.TensorListScatterOp() | tf.TensorListScatterV2Op():
                indices, *count = yield from operands(1, *range(3, len(op.operands)))
                return Range(0, indices.high + 1).at_least(count[0] if count else ZERO)
            case _:
                return (yield self._range, op.operands[0]) if isinstance(op, _SAME_NUMBERS) else ANY

    def _step(self, loop: ValueFlow, variable: SSAValue) -> _Steps[_Offset | None]:
        """What one iteration does to a variable, if it only moves it."""
        index, (condition, body) = cast(OpResult, variable).index, loop.bodies
        returned, *passed_on = loop.leaving(loop.op.results[index])
        offset: _Offset = yield self._offset, returned
        return (
            offset if offset.base is body.args[index] and passed_on in ([], [condition.args[index]]) else None
        )

    def _after_steps(self, loop: ValueFlow, variable: SSAValue, offset: _Offset) -> _Steps[Range]:
        first: Range = yield self._range, loop.entering(variable)[0]
        if offset.step == ZERO and offset.raised_to == -inf:
            return first
        trips: Range = yield self._trips, loop.op
        is_result = variable.owner is loop.op
        steps = trips if is_result else Range(0, max(0, trips.high - (variable.owner is loop.bodies[1])))
        found = first.plus(steps.times(offset.step))
        if offset.raised_to > -inf:
            raised = offset.raised_to + max(0, steps.times(offset.step).high)
            found = Range(found.low, max(found.high, raised))
        if is_result and offset.written is not None and trips.low > 0:
            # The last iteration wrote there.
            index: _Offset = yield self._offset, offset.written
            if index.base.owner is loop.bodies[1] and (step := (yield from self._step(loop, index.base))):
                start: Range = yield self._range, loop.entering(index.base)[0]
                last = start.plus(trips.plus(ONE.negated()).times(step.step)).plus(index.step)
                found = Range(max(found.low, last.low + 1), found.high)
        return found

    def _offset(self, value: SSAValue) -> _Steps[_Offset]:
        if not isinstance(value, OpResult) or not _is_counted(value):
            return _Offset(value)
        op, source = value.op, _copied(value)
        if source is not None or isinstance(op, tf.TensorListLengthOp):
            return (yield self._offset, source or op.operands[0])
        if (flow := self._flows.get(op)) is not None:
            return (yield from (self._across_loop if flow.is_loop else self._across_branches)(flow, value))
        if isinstance(op, tf.AddOp | tf.AddV2Op | tf.SubOp):
            x, y = op.operands
            if (step := self._known(y)) is not None:
                return (yield self._offset, x).moved(step.negated() if isinstance(op, tf.SubOp) else step)
            if (step := self._known(x)) is not None and not isinstance(op, tf.SubOp):
                return (yield self._offset, y).moved(step)
        elif isinstance(op, tf.TensorListPushBackOp | tf.TensorListPopBackOp) and value.index == 0:
            step = ONE if isinstance(op, tf.TensorListPushBackOp) else ONE.negated()
            return (yield self._offset, op.operands[0]).moved(step)
        elif isinstance(op, tf.TensorListSetItemOp):
            old: _Offset = yield self._offset, op.input_handle
            end: _Offset = (yield self._offset, op.index).moved(ONE)
            if end.base is old.base:
                return _Offset(old.base, old.step.at_least(end.step), max(old.raised_to, end.raised_to))
            index: Range = yield self._range, op.index
            return _Offset(old.base, old.step, max(old.raised_to, index.high + 1), op.index)
        return _Offset(value)

    def _across_loop(self, loop: ValueFlow, result: OpResult) -> _Steps[_Offset]:
        if (offset := (yield from self._step(loop, result))) is None:
            return _Offset(result)
        is_invariant = offset.step == ZERO
        total = ZERO if is_invariant else offset.step.times((yield self._trips, loop.op))
        raised_to = offset.raised_to if offset.raised_to == -inf else offset.raised_to + max(0, total.high)
        return (yield self._offset, loop.entering(result)[0]).then(_Offset(result, total, raised_to))

    def _across_branches(self, flow: ValueFlow, result: OpResult) -> _Steps[_Offset]:
        found: list[_Offset] = []
        for returned in flow.leaving(result):
            offset: _Offset = yield self._offset, returned
            if offset.base.owner in flow.bodies:
                offset = (yield self._offset, flow.entering(offset.base)[0]).then(offset)
            found.append(offset)
        if len({each.base for each in found}) != 1:
            return _Offset(result)
        return _Offset(
            found[0].base, _hull(each.step for each in found), max(each.raised_to for each in found)
        )

    def _trips(self, op: Operation) -> _Steps[Range]:
        loop = self._flows[op]
        predicate = terminator_of(loop.bodies[0]).operands[0]
        if self._facts.get(predicate, UNKNOWN).shape != ():
            return COUNT  # Any other tensor is true if it has elements.
        trips = Range(inf, inf)
        # Each must have this truth for the loop to go on. A late one is the last iteration's, in the body.
        terms = [(predicate, True, False)]
        seen: set[tuple[SSAValue, bool, bool]] = set()
        for value, truth, is_late in (each for each in terms if each not in seen):
            seen.add((value, truth, is_late))
            term, found = value.owner, COUNT
            if (known := self._facts.get(value, UNKNOWN).scalar) is not None:
                found = Range(inf, inf) if bool(known) == truth else ZERO
            elif isinstance(term, tf.LogicalAndOp if truth else tf.LogicalOrOp):
                terms += [(each, truth, is_late) for each in term.operands]
                continue
            elif (source := _copied(value)) is not None:
                terms.append((source, truth, is_late))
                continue
            elif isinstance(term, tf.LogicalNotOp):
                terms.append((term.x, not truth, is_late))
                continue
            elif isinstance(term, tf.AllOp) and not truth:
                terms.append((term.input, truth, is_late))
            elif term is loop.bodies[0]:
                terms.append((loop.leaving(value)[0], truth, True))
            elif isinstance(term, Operation) and type(term) in _COMPARISONS:
                found = yield from self._trips_while(loop, term, truth, loop.bodies[is_late])
            found = Range(0, found.high + 1) if is_late else found
            trips = trips.at_most(found)
            if found == ZERO:
                break
        return COUNT if trips.low == inf else trips

    def _trips_while(
        self, loop: ValueFlow, comparison: Operation, truth: bool, block: Block
    ) -> _Steps[Range]:
        """In how many iterations, from the first on, a comparison has this truth."""
        if any(
            self._facts.get(each, UNKNOWN).shape != () or not _is_counted(each)
            for each in comparison.operands
        ):
            return COUNT
        is_swapped, slack = _COMPARISONS[type(comparison)]
        lesser, greater = comparison.operands[::-1] if is_swapped == truth else comparison.operands
        slack = slack if truth else 1 - slack
        for counter, other, sign in (lesser, greater, ONE), (greater, lesser, ONE.negated()):
            offset: _Offset = yield self._offset, counter
            moves = (yield from self._step(loop, offset.base)) if offset.base.owner is block else None
            if moves is None or max(moves.raised_to, offset.raised_to) > -inf:
                continue
            if (step := moves.step.times(sign)).low > 0:
                start, limit = yield from self._ranges([loop.entering(offset.base)[0], other])
                gap = limit.plus(start.plus(offset.step).negated()).times(sign).plus(Range(slack, slack))
                return Range(_steps_in(gap.low, step.high), _steps_in(gap.high, step.low))
        return COUNT


def _steps_in(distance: float, step: float) -> float:
    if distance <= 0 or distance == inf:
        return max(distance, 0)
    return 1 if step == inf else -(-distance // step)
