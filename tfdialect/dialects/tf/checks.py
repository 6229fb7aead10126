"""Verifies a `tf` op against its declaration in the op table."""

from collections.abc import Callable, Sequence
from functools import reduce

from xdsl.dialects.builtin import ArrayAttr, FloatAttr, IntegerAttr, SymbolRefAttr, UnitAttr
from xdsl.ir import Attribute, SSAValue

from ...ir import attrs, elements, types
from .. import op_table
from ..base import Op
from ..op_table import Declaration, Group
from ..tf_type import ShapeAttr

_KINDS: dict[str, tuple[Callable[[Attribute], bool], str]] = {
    "Array": (lambda value: isinstance(value, ArrayAttr), "array attribute"),
    "Bool": (attrs.is_bool, "bool attribute"),
    "Elements": (elements.is_elements, "constant vector/tensor attribute"),
    "FlatSymbolRef": (lambda value: isinstance(value, SymbolRefAttr), "flat symbol reference attribute"),
    "Float": (lambda value: isinstance(value, FloatAttr), "float attribute"),
    "Integer": (lambda value: isinstance(value, IntegerAttr), "integer attribute"),
    "Shape": (lambda value: isinstance(value, ShapeAttr), "TensorFlow shape attribute"),
    "String": (lambda value: attrs.as_str(value) is not None, "string attribute"),
    "Type": (types.is_type, "any type attribute"),
    "Unit": (lambda value: isinstance(value, UnitAttr), "unit attribute"),
}


def group_sizes(op: Op, groups: Sequence[Group], count: int, noun: str) -> list[int]:
    """Divide operands or results among `groups`: by the segment sizes if given, or else evenly."""
    sizes = attrs.get_ints(op, f"{noun}SegmentSizes")
    if sizes is None:
        variadic = sum(group.variadic for group in groups)
        each = (count - len(groups) + variadic) // max(variadic, 1)
        sizes = [each if group.variadic else 1 for group in groups]
        if variadic:  # Upstream accepts groups that are declared equal and are not.
            last = max(index for index, group in enumerate(groups) if group.variadic)
            sizes[last] += count - sum(sizes)
    if len(sizes) != len(groups) or min(sizes, default=0) < 0 or sum(sizes) != count:
        op.fail(f"{noun} count ({count}) does not match the sizes of its {len(groups)} groups")
    return sizes


def _verify_counts(op: Op, groups: Sequence[Group], values: Sequence[SSAValue], noun: str) -> None:
    fixed = sum(not group.variadic for group in groups)
    op.require_count(noun, len(values), fixed, or_more=fixed < len(groups))
    if len(groups) - fixed > 1:
        group_sizes(op, groups, len(values), noun)
    for index, value in enumerate(values):
        if not types.is_tensor(value.type):
            op.fail(f"{noun} #{index} must be tensor, but got '{value.type}'")


def _verify_properties(op: Op, declaration: Declaration) -> None:
    for name, declared in declaration.properties.items():
        value = op.properties.get(name)
        if value is None:
            if declared.required and not _has_default(op, name):
                op.require(name)
        elif declared.kind in _KINDS and value.name != "tf_type.placeholder":
            holds, description = _KINDS[declared.kind]
            op.require_kind(name, holds(value), description)


def _has_default(op: Op, name: str) -> bool:
    signature = op_table.signature(op.name.removeprefix("tf."))
    return signature is not None and name in signature.attrs and signature.attrs[name].default is not None


def _verify_broadcast(op: Op) -> None:
    shapes = [shape for value in op.operands if (shape := types.shape_of(value.type)) is not None]
    result = reduce(lambda a, b: None if a is None else types.broadcast_dims(a, b), shapes, ())
    if result is None:
        op.fail("operands don't have broadcast-compatible shapes")
    declared = types.shape_of(op.results[0].type)
    if (
        declared is not None
        and shapes
        and not types.shapes_compatible(declared[-len(result) :], result)
        and result
    ):
        op.fail(
            f"result type '{op.results[0].type}' not broadcast compatible with broadcasted operands's shapes"
        )


def verify_declared(op: Op, declaration: Declaration) -> None:
    if op.regions and op.TERMINATOR is None:
        op.fail("requires zero regions")
    operands = tuple(op.operands)
    _verify_counts(op, declaration.operands, operands, "operand")
    _verify_counts(op, declaration.results, op.results, "result")
    _verify_properties(op, declaration)
    traits = declaration.traits
    if "same_type" in traits or "same_element_type" in traits:
        first = (op.results or operands)[0].type
        if "same_type" in traits and not all(types.cast_compatible(first, value.type) for value in operands):
            op.fail("requires compatible types for all operands and results")
        if not all(types.elements_compatible(first, value.type) for value in operands):
            op.fail("requires compatible element types for all operands and results")
    if "broadcasts" in traits:
        _verify_broadcast(op)


def require_scalar(op: Op, type_: Attribute, name: str) -> None:
    if types.shape_of(type_) not in (None, ()):
        op.fail(f"expects '{name}' to be a scalar, but got '{type_}'")


def require_compatible(
    op: Op, first_name: str, first: Sequence[Attribute], second_name: str, second: Sequence[Attribute]
) -> None:
    _require_pairs(op, first_name, first, second_name, second, types.cast_compatible)


def _require_pairs(
    op: Op,
    first_name: str,
    first: Sequence[Attribute],
    second_name: str,
    second: Sequence[Attribute],
    agree: Callable[[Attribute, Attribute], bool],
) -> None:
    if len(first) != len(second):
        op.fail(
            f"{first_name}s (size = {len(first)}) should have the same number of values as "
            f"{second_name}s (size = {len(second)})"
        )
    for index, (a, b) in enumerate(zip(first, second, strict=True)):
        if not agree(a, b):
            op.fail(f"{first_name} type {a} is incompatible with {second_name} type {b} at index {index}")


def verify_loop(
    op: Op,
    condition_inputs: Sequence[Attribute],
    body_inputs: Sequence[Attribute],
    body_results: Sequence[Attribute],
) -> None:
    """With `shape_invariant`, shapes may change from one iteration to the next."""
    across = types.elements_compatible if attrs.has(op, "shape_invariant") else types.cast_compatible
    for name, inputs in ("condition input", condition_inputs), ("body input", body_inputs):
        require_compatible(op, "input", op.operand_types, name, inputs)
        require_compatible(op, "body result", body_results, name, inputs)
    _require_pairs(op, "input", op.operand_types, "result", op.result_types, across)
    require_compatible(op, "body result", body_results, "result", op.result_types)
