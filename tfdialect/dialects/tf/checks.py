"""Verifies a `tf` op against its declaration in the op table."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import TYPE_CHECKING

from xdsl.ir import Attribute, SSAValue

from ...ir import attrs, functions, types
from ..base import Op
from ..leniency import was_graph
from ..op_table import Declaration, Group
from ..tf_type import Dims
from . import signature_checks
from .constraints import allows_type, describe
from .signature_checks import satisfies

if TYPE_CHECKING:
    from ...ir.symbols import SymbolTable
    from .op import TFOp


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


def _verify_types(op: "TFOp", groups: Sequence[Group], values: Sequence[SSAValue], noun: str) -> None:
    if any(group.variadic for group in groups):
        sizes = group_sizes(op, groups, len(values), noun)
        groups = [group for group, size in zip(groups, sizes, strict=True) for _ in range(size)]
    for index, (group, value) in enumerate(zip(groups, values, strict=True)):
        if not allows_type(group.constraint, describe(value.type)):
            if op.signature is not None and was_graph(op):  # TensorFlow may take more than its dialect does.
                return signature_checks.verify_types(op, op.signature)
            op.fail(f"{noun} #{index} must be {group.constraint}, but got '{value.type}'")
        if not types.is_tensor(value.type):
            op.fail(f"{noun} #{index} must be tensor, but got '{value.type}'")


def _verify_properties(op: "TFOp", declaration: Declaration) -> None:
    for name, declared in declaration.properties.items():
        value = op.properties.get(name)
        if not declared.required if value is None else satisfies(value, declared.constraint):
            continue
        stated = op.signature and op.signature.attrs.get(name)
        if value is None:
            if not stated or stated.default is None:
                op.require(name)
        elif stated and was_graph(op):
            signature_checks.verify_attribute(op, stated)
        else:
            op.require_kind(name, False, declared.constraint)


def _shape_text(shape: Dims) -> str:
    return "x".join("?" if size is None else str(size) for size in shape)


def verify_broadcast(op: Op) -> None:
    shapes = [shape for value in op.operands if (shape := types.shape_of(value.type)) is not None]
    result = reduce(lambda a, b: None if a is None else types.broadcast_dims(a, b), shapes, ())
    if result is None:
        op.fail("operands don't have broadcast-compatible shapes")
    stated = types.shape_of(op.results[0].type)
    if result and stated is not None and not types.shapes_compatible(stated[-len(result) :], result):
        operands = f"broadcasted operands's shapes '{_shape_text(result)}'"
        op.fail(f"result type '{_shape_text(stated)}' not broadcast compatible with {operands}")


def verify_declared(op: "TFOp", declaration: Declaration) -> None:
    if op.regions and op.TERMINATOR is None:
        op.fail("requires zero regions")
    operands = tuple(op.operands)
    _verify_counts(op, declaration.operands, operands, "operand")
    _verify_counts(op, declaration.results, op.results, "result")
    _verify_properties(op, declaration)
    _verify_types(op, declaration.operands, operands, "operand")
    _verify_types(op, declaration.results, op.results, "result")
    traits = declaration.traits
    if "broadcasts" in traits:
        verify_broadcast(op)
    if not traits.isdisjoint(("same_type", "same_element_type", "same_shape")):
        first = (op.results or operands)[0].type
        others = [value.type for value in operands if value.type is not first]
        fits = all(types.shapes_compatible(types.shape_of(first), types.shape_of(each)) for each in others)
        if not fits and ("same_type" in traits or ("same_shape" in traits and not was_graph(op))):
            op.fail("requires the same shape for all operands and results")
        has_one_element = "same_type" in traits or "same_element_type" in traits
        if has_one_element and not all(types.elements_compatible(first, each) for each in others):
            op.fail("requires compatible element types for all operands and results")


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
    entering = ("condition input", condition_inputs), ("body input", body_inputs)
    _require_pairs(op, "input", op.operand_types, "result", op.result_types, across)
    for each in entering:
        require_compatible(op, "input", op.operand_types, *each)
    require_compatible(op, "result", op.result_types, "body result", body_results)
    if not was_graph(op):  # TensorFlow holds no function to the shapes that another has noted.
        for each in entering:
            require_compatible(op, "result", op.result_types, *each)
        require_compatible(op, *entering[0], *entering[1])
    for each in entering:
        require_compatible(op, "body result", body_results, *each)


def verify_call(op: "TFOp", symbols: "SymbolTable", argument_count: int) -> None:
    name, is_legacy = attrs.get_symbol(op, "f"), op.kind == "LegacyCall"
    shown = name if is_legacy else f"@{name}"
    if (function := symbols.get(name)) is None:
        op.fail(f"'f' attribute refers to an undefined function: {shown}")
    for noun, found, expected in (
        ("argument", argument_count, functions.input_types(function)),
        ("result", len(op.results), functions.output_types(function)),
    ):
        if found != len(expected):
            counted = f"{found} {noun}{'(s)' if is_legacy else 's'}"
            op.fail(f"{noun} count mismatch: 'args' has {counted}, but '{shown}' expects {len(expected)}")
