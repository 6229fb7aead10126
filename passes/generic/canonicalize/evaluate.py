"""Constant folding with the interpreter's kernels, within limits on size."""

from collections.abc import Iterable, Sequence
from math import prod

from xdsl.ir import Attribute, Operation
from xdsl.traits import NoMemoryEffect

from tfdialect.dialects import tf
from tfdialect.ir import elements, types
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.elements import Elements
from tfdialect.rewrite import values

from .rules import Match, Outcome, Rule

SMALL_RESULT_BYTES = 8 << 10
"""Results up to this size are always folded. Larger ones may be at most twice their operands."""

MAX_GROWTH_BYTES = 64 << 10
"""The most that one fold may add to a module. Without it, a chain of folds could double at every step."""

MAX_OPERAND_BYTES = 128 << 20

_SELECTIONS = ("BroadcastGradientArgs", "DynamicPartition", "ListDiff", "Unique", "UniqueWithCounts", "Where")
"""Only running these tells the shapes of their results, but those are in proportion to the operands."""


def _is_foldable(op: Operation) -> bool:
    if not isinstance(op, tf.TFOp) or isinstance(op, tf.ConstOp | tf.FunctionalOp | tf.RegionOp | tf.YieldOp):
        return False
    if op.declaration is None:
        return op.signature is not None and not op.signature.stateful and "Random" not in op.kind
    return op.has_trait(NoMemoryEffect) and not op.is_declared("no_constant_fold")


def _bytes(tensors: Iterable[Attribute]) -> int:
    """With every element written out. A string counts as a pointer."""
    return sum(
        (types.element_count(type_) or 0)
        * (elements.item_size(types.element_type(type_)) if values.is_number(type_) else 8)
        for type_ in tensors
    )


def _stored_bytes(constant: Elements | None) -> int:
    if isinstance(constant, elements.StringElementsAttr):
        return sum(len(item.data) + 8 for item in constant.values)
    return len(constant.data.data) if elements.is_numbers(constant) else 0


def _freed_bytes(m: Match) -> int:
    """Of the operands that nothing else uses."""
    own = (value for value in set(m.operands) if all(use.operation is m.op for use in value.uses))
    return sum(_stored_bytes(tf.constant_value(value)) for value in own)


def _is_foreseen_within(op: Operation, inputs: Sequence[Elements], limit: int) -> bool:
    """A kernel runs only once its results are known to be small: two scalars can ask Range for a terabyte."""
    from tfdialect.ir import dims

    from ...analysis.shapes import rules

    assert isinstance(op, tf.TFOp)
    try:
        found = rules.results_of(op, list(map(tf.known_fact, op.operands)))
    except dims.Contradiction:
        return False
    foreseen = [
        stated if fact.shape is None or None in fact.shape else types.with_shape(stated, fact.shape)
        for stated, fact in zip(op.result_types, found, strict=True)
    ]
    is_known = all(types.static_shape(type_) is not None for type_ in foreseen)
    return (is_known or op.kind in _SELECTIONS) and _bytes(foreseen) <= limit


def no_elements(m: Match) -> Outcome:
    shapes = [types.static_shape(type_) for type_ in m.op.result_types]
    empty = [dims for dims in shapes if dims is not None and prod(dims) == 0]
    if m.op.results and len(empty) == len(shapes) and all(map(values.is_number, m.op.result_types)):
        return [values.filled(0, dims, type_) for dims, type_ in zip(empty, m.op.result_types, strict=True)]


def constant_fold(m: Match) -> Outcome:
    inputs: list[Elements] = []
    for value in m.operands:
        if (constant := tf.constant_value(value)) is None:
            return None
        inputs.append(constant)
    if not inputs or not m.op.results or (given := _bytes(each.type for each in inputs)) > MAX_OPERAND_BYTES:
        return None
    from tfdialect import kernels
    from tfdialect.ir import arrays

    allowed = max(SMALL_RESULT_BYTES, 2 * given)
    if not kernels.has_kernel(m.kind) or not _is_foreseen_within(m.op, inputs, allowed):
        return None
    try:
        computed = kernels.evaluate(m.op, [arrays.to_array(each) for each in inputs])
        if sum(array.nbytes for array in computed) > allowed:
            return None
        results = [
            arrays.from_array(array, types.element_type(type_))
            for array, type_ in zip(computed, m.op.result_types, strict=True)
        ]
    except CompileError:
        return None  # An op that fails may be in a branch that never runs.
    stored = sum(map(_stored_bytes, results))
    return results if stored <= MAX_GROWTH_BYTES or stored <= MAX_GROWTH_BYTES + _freed_bytes(m) else None


NO_ELEMENTS = Rule(no_elements, lambda op: _is_foldable(op) and op.has_trait(NoMemoryEffect))
CONSTANT_FOLD = Rule(constant_fold, _is_foldable)
