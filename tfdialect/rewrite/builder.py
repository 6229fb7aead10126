"""Builds the ops that serve or replace an op, with the one policy for their device, marks and location."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar, cast

from xdsl.dialects.builtin import IntegerType, LocationAttr, f32, i1, i32
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.traits import IsTerminator

from ..dialects import op_table, tf
from ..ir import arrays, attrs, elements, types
from ..ir.locations import node_location, node_name
from ..ir.marks import FETCHED_BY, PLACEMENT
from ..ir.traversal import walk
from . import edit

_OpT = TypeVar("_OpT", bound=Operation)
Literal = bool | int | float | Sequence["Literal"]
"""A number, or lists of them, where a tensor is expected."""


def inherited_attributes(op: Operation, *, whole: bool = False) -> dict[str, Attribute]:
    """What the ops that take over the work of `op` get from it: its device and its underscored attributes.

    Its `_output_shapes` go only to an op that stands for the `whole` of it.
    """
    return {
        name: value
        for name, value in attrs.all_of(op).items()
        if name == "device" or (name.startswith("_") and (whole or name != "_output_shapes"))
    }


def placement(op: Operation) -> dict[str, Attribute]:
    """Of those, the ones that say where and when it runs."""
    return {name: value for name in PLACEMENT if attrs.as_str(value := op.attributes.get(name)) and value}


def inherit_placement(source: Operation, ops: Sequence[Operation]) -> None:
    """`ops` come from a body of `source`. Those with no device or cluster of their own take its."""
    for name, value in placement(source).items():
        for op in ops if name != "device" else (inner for each in ops for inner in walk(each)):
            if isinstance(op, tf.TFOp) and not isinstance(op, tf.YieldOp) and not attrs.get_str(op, name):
                attrs.put(op, name, value)
    inherit_fetches(source, [op for op in ops if not isinstance(op, tf.TFOp) or op.regions])


def inherit_fetches(source: Operation, ops: Iterable[Operation]) -> None:
    """`ops`, and those in them, take over part of the work of `source`, and so run when it would have."""
    if (mark := source.attributes.get(FETCHED_BY)) is not None:
        for op in (inner for each in ops for inner in walk(each)):
            if not isinstance(op, tf.ConstOp) and not op.has_trait(IsTerminator):
                op.attributes[FETCHED_BY] = mark


def helper_location(op: Operation, kind: str) -> LocationAttr:
    """For a new op of `kind` that serves `op`, and must not take its name in a GraphDef."""
    name = node_name(op)
    return op.location if name is None else node_location(kind, f"{name}/{kind}")


def _flattened(value: Literal) -> tuple[list[int], list[Any]]:
    if not isinstance(value, Sequence):
        return [], [value]
    rows = [_flattened(item) for item in value]
    return [len(rows), *(rows[0][0] if rows else ())], [item for _, row in rows for item in row]


def literal(value: Literal, element: Attribute | None = None) -> elements.Elements:
    """Without `element`, an int is an i32 and a float an f32. Integers need no NumPy."""
    shape, items = _flattened(value)
    if element is None:
        kinds = {item.__class__ for item in items}
        element = f32 if float in kinds else i1 if kinds == {bool} else i32
    if isinstance(element, IntegerType):
        return elements.from_numbers(items, shape, cast(Attribute, element))
    return arrays.from_array(cast(Any, value), element)


class Builder:
    """Adds ops just before `op`.

    `builder.Mul(x, 2)` adds a `tf` op that has one result, and gives that result. Its type is inferred
    unless `result_type` says it. A number or a list becomes a constant of the type that the op needs there.
    `add` takes any op.
    """

    def __init__(self, op: Operation):
        self.op = op
        self.made: list[Operation] = []

    def add(self, new: _OpT) -> _OpT:
        if isinstance(new, tf.TFOp) and not isinstance(new, tf.ConstOp):
            for name, value in inherited_attributes(self.op).items():
                if not attrs.has(new, name):
                    attrs.put(new, name, value)
        new.location = helper_location(self.op, new.name.partition(".")[2])
        self.made.append(new)
        return edit.insert_before(self.op, cast(_OpT, new))

    def constant(self, value: elements.Elements | Literal, like: Attribute | None = None) -> SSAValue:
        """A number or a list gets the element type of `like`."""
        if not isinstance(value, Attribute):
            value = literal(value, like and types.plain_element(like))
        return self.add(tf.ConstOp(value)).output

    def cast(self, value: SSAValue, type_: Attribute) -> SSAValue:
        """`value` with another shape or other subtypes."""
        if value.type is type_ or value.type == type_:
            return value
        made = self.add(tf.CastOp(value, Truncate=False, result_types=[type_]))
        attrs.remove(made, "device")
        return made.y

    def __getattr__(self, kind: str) -> Callable[..., SSAValue]:
        if kind not in op_table.known_ops():
            raise AttributeError(f"no op is called '{kind}'; did you mean '{tf.nearest_kind(kind, 0)}'?")
        return partial(self.build, kind)

    def build(
        self, kind: str, *operands: Any, result_type: Attribute | None = None, **given: Any
    ) -> SSAValue:
        """`builder.build("Mul", x, y)` is `builder.Mul(x, y)`."""
        result_types = None if result_type is None else [result_type]
        made = tf.op_class(kind)(*self.as_values(kind, operands), result_types=result_types, **given)
        return SSAValue.get(self.add(made))

    def as_values(self, kind: str, operands: Sequence[Any]) -> Sequence[Any]:
        if (signature := op_table.signature(kind)) is None or len(signature.inputs) != len(operands):
            return operands
        runs = [
            list(run) if arg.is_list else [run] for arg, run in zip(signature.inputs, operands, strict=True)
        ]
        bound = {
            arg.type_attr: cast(SSAValue, value).type
            for arg, run in zip(signature.inputs, runs, strict=True)
            for value in run
            if arg.type_attr and isinstance(value, SSAValue)
        }
        return [
            [
                value
                if isinstance(value, tf.Input)
                else self.constant(value, arg.type or bound.get(arg.type_attr))
                for value in run
            ]
            for arg, run in zip(signature.inputs, runs, strict=True)
        ]
