"""Within one block, turns the reads and assignments of a variable into plain values."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce

from xdsl.ir import Attribute, Block, Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.ir import types
from tfdialect.ir.traversal import captured_values
from tfdialect.rewrite import edit

from ..transforms.inline import cast_to
from .accesses import Access


@dataclass
class Usage:
    """What a block does with one handle."""

    value_types: list[Attribute] = field(default_factory=list[Attribute])
    reads_initial_value: bool = False
    writes: bool = False
    escapes: bool = False
    """Some op but a read or an assignment of this very block uses it."""


def usages(block: Block, ignored: Container[Operation] = ()) -> dict[SSAValue, Usage]:
    """By handle, in the order of first use."""
    found: dict[SSAValue, Usage] = {}
    for op in block.ops:
        if isinstance(op, Access):
            usage, writes = found.setdefault(op.resource, Usage()), isinstance(op, tf.AssignVariableOp)
            usage.value_types.append(op.value.type)
            usage.writes |= writes
            usage.reads_initial_value |= not usage.writes
        elif op not in ignored:
            for value in captured_values(op):
                if types.is_resource(value.type):
                    found.setdefault(value, Usage()).escapes = True
    return found


def _known_sizes(type_: Attribute) -> int:
    shape = types.shape_of(type_)
    return -1 if shape is None else sum(size is not None for size in shape)


def value_type(handle: SSAValue, found: Iterable[Usage]) -> Attribute:
    """The most precise of the types that a variable has or is accessed with, unless its shape changes."""
    seen = [type_ for usage in found for type_ in usage.value_types] + list(types.subtypes(handle.type)[:1])
    best = max(seen, key=_known_sizes)
    return (
        best if all(types.cast_compatible(best, type_) for type_ in seen) else reduce(types.join_types, seen)
    )


def _replace_read(read: Operation, value: SSAValue) -> None:
    result = read.results[0]
    # A tf op takes a more precise type than it was given. Anything else may depend on the very type.
    tolerant = all(isinstance(use.operation, tf.TFOp) for use in result.uses)
    if not (tolerant and _known_sizes(value.type) >= _known_sizes(result.type)):
        value = cast_to(value, result.type, read)
    edit.replace_op(read, [value])


def promote(block: Block, initial: Mapping[SSAValue, SSAValue | None]) -> dict[SSAValue, SSAValue | None]:
    """Remove the accesses of these handles, given their values on entry. Returns their values on exit."""
    current = dict(initial)
    for op in list(block.ops):
        if isinstance(op, tf.AssignVariableOp) and op.resource in current:
            current[op.resource] = op.value
            edit.erase([op])
        elif isinstance(op, tf.ReadVariableOp) and op.resource in current:
            value = current[op.resource]
            assert value is not None
            _replace_read(op, value)
    return current


def final_values(values: Mapping[SSAValue, SSAValue | None], handles: Sequence[SSAValue]) -> list[SSAValue]:
    """From the result of `promote`, for handles that had a value on entry or were assigned."""
    return [value for handle in handles if (value := values[handle]) is not None]
