"""Constant folding with the kernels, where there is one answer and it is cheap to find and to keep."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import prod

from xdsl.ir import Attribute

from ..dialects import tf
from ..dialects.definitions import Hook
from ..dialects.inference import infer_results
from ..dialects.op_effects import is_pure_kind
from ..ir import arrays, elements, facts, types
from ..ir.arrays import Array, np
from ..ir.diagnostics import CompileError
from ..ir.dims import Contradiction, require
from ..ir.elements import Elements
from ..runtime import kernels
from . import values
from .pattern import Outcome, Rewriter, pattern

SMALL_RESULT_BYTES = 8 << 10
"""Results up to this size are always folded. Larger ones may be at most twice their operands."""

MAX_GROWTH_BYTES = 64 << 10
"""The most that one fold may add to a module. Without it, a chain of folds could double at every step."""

MAX_SPLAT_BYTES = 2 << 20
"""The most that writing out the operands' repeated elements may add to them."""

FREE_WORK, WORK_PER_STORED_BYTE = 20_000_000, 16
"""A kernel may touch this many elements, and more for operands that the module really holds."""


def is_foldable(cls: type[tf.TFOp]) -> bool:
    if issubclass(cls, tf.ConstOp | tf.FunctionalOp | tf.RegionOp | tf.YieldOp):
        return False
    return is_pure_kind(cls.kind) and not cls.is_declared("no_constant_fold")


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


def _freed_bytes(op: tf.TFOp) -> int:
    """Of the operands that nothing else uses."""
    own = (value for value in set(op.operands) if all(use.operation is op for use in value.uses))
    return sum(max(_stored_bytes(tf.constant_value(value)), _bytes([value.type])) for value in own)


def _is_foreseen_within(op: tf.TFOp, inputs: Sequence[Elements], limit: int) -> bool:
    """A kernel runs only once its results are known to be small: two scalars can ask Range for a terabyte."""
    found = infer_results(op, list(map(facts.of_constant, inputs)))
    foreseen = [
        stated if fact.shape is None or None in fact.shape else types.with_shape(stated, fact.shape)
        for stated, fact in zip(op.result_types, found, strict=True)
    ]
    is_known = all(types.static_shape(type_) is not None for type_ in foreseen)
    is_custom = op.is_unknown or bool(op.definition.signature)
    return (is_known or op.definition.selects or is_custom) and _bytes(foreseen) <= limit


def _holds_special_floats(array: Array, *, nan: bool) -> bool:
    """TensorFlow flushes subnormals to zero or not, and passes NaN on or not, by kernel and by machine."""
    if array.dtype.kind == "c":  # Each library has its own complex infinities too.
        parts: tuple[Array, Array] = np.real(array), np.imag(array)
        return not np.isfinite(array).all() or any(_holds_special_floats(part, nan=nan) for part in parts)
    if array.dtype.kind != "f" and array.dtype.name != "bfloat16":
        return False
    if array.size and not any(array.strides):
        array = array.flat[:1]
    size = np.abs(array if array.itemsize >= 4 else array.astype(np.float32))
    with np.errstate(all="ignore"):
        return bool((size[size < np.finfo(size.dtype).tiny]).any() or (nan and np.isnan(size).any()))


def ask(hook: Hook | None, op: tf.TFOp, inputs: Sequence[Array]) -> int:
    try:
        return 0 if hook is None else hook(*inputs, **kernels.keyword_values(op, hook))
    except kernels.FAILURES as error:
        raise kernels.failure(op, error) from None


def one_answer(op: tf.TFOp, inputs: Sequence[Array], work: int = FREE_WORK) -> list[Array]:
    """The results of `op`. Raises a Contradiction unless TensorFlow gives them too, on any machine."""
    defined = op.definition
    only_moves = defined.forwards or defined.moves is not None
    require(ask(defined.cost, op, inputs) <= work, "computing it is too much work")
    is_special = not only_moves and any(_holds_special_floats(each, nan=True) for each in inputs)
    require(not is_special and not ask(defined.ambiguous, op, inputs), "it has no one answer")
    results = kernels.evaluate(op, inputs)
    is_special = not only_moves and any(_holds_special_floats(each, nan=False) for each in results)
    require(not is_special, "its result depends on the machine")
    return results


@pattern
def no_elements(op: tf.TFOp, rw: Rewriter) -> Outcome:
    shapes = [types.static_shape(type_) for type_ in op.result_types]
    empty = [dims for dims in shapes if dims is not None and prod(dims) == 0]
    if op.results and len(empty) == len(shapes) and all(map(values.is_number, op.result_types)):
        return [values.filled(0, dims, type_) for dims, type_ in zip(empty, op.result_types, strict=True)]


def folded(op: tf.TFOp, most_bytes: int | None = None) -> list[Elements] | None:
    """The results, if the operands are constants. A Contradiction says what else is in the way."""
    inputs: list[Elements] = []
    for value in op.operands:
        if (constant := tf.constant_value(value)) is None:
            return None
        inputs.append(constant)
    return evaluated(op, inputs, most_bytes)


def evaluated(op: tf.TFOp, inputs: Sequence[Elements], most_bytes: int | None) -> list[Elements] | None:
    """As `folded`, if the operands were `inputs`."""
    if not inputs or not op.results or not kernels.has_kernel(op.kind):
        return None
    if any(map(values.is_handle, op.result_types)):
        return None
    given, held = _bytes(each.type for each in inputs), sum(map(_stored_bytes, inputs))
    require(given <= held + MAX_SPLAT_BYTES, "its operands are large and only repeat an element")
    allowed = most_bytes or max(SMALL_RESULT_BYTES, 2 * given)
    require(_is_foreseen_within(op, inputs, allowed), "its results may be large")
    try:
        work = FREE_WORK + WORK_PER_STORED_BYTE * held
        computed = one_answer(op, list(map(arrays.to_array, inputs)), work)
        require(sum(array.nbytes for array in computed) <= allowed, "its results are large")
        results = [
            arrays.from_array(array, types.element_type(type_))
            for array, type_ in zip(computed, op.result_types, strict=True)
        ]
    except CompileError as error:  # An op that fails may be in a branch that never runs.
        raise Contradiction(str(error)) from None
    return results


@pattern
def constant_fold(op: tf.TFOp, rw: Rewriter) -> Outcome:
    if (results := folded(op)) is None:
        return None
    stored = sum(map(_stored_bytes, results))
    require(
        stored <= MAX_GROWTH_BYTES or stored <= MAX_GROWTH_BYTES + _freed_bytes(op), "the module would grow"
    )
    return results
