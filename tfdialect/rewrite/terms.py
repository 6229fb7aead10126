"""Lets an update be a formula: each operator on a `Term` adds one op, in the order of evaluation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

from xdsl.dialects.builtin import i1
from xdsl.ir import Attribute, Operation, SSAValue

from ..dialects import tf
from ..dialects.definitions import Hook
from ..dialects.tf_type import Shape
from ..ir import arrays, attrs, types
from . import edit
from .builder import helper_location, placement
from .pattern import Outcome, Rewriter


def _broadcast(a: Shape, b: Shape) -> Shape:
    return None if a is None or b is None else types.broadcast_dims(a, b)


class TermBuilder:
    """Adds ops in front of the one that they replace."""

    def __init__(self, rw: Rewriter, op: tf.TFOp):
        self.rw, self.op = rw, op
        self._placement = placement(op)
        self._constants: dict[Attribute, Term] = {}

    def flag(self, name: str) -> bool:
        return bool(attrs.as_bool(self.op.attribute_or_default(name)))

    def add(self, op: Operation) -> Operation:
        op.attributes.update(self._placement)
        self.rw.made.append(op)
        op.location = helper_location(self.op, tf.kind_of(op) or "")
        return edit.insert_before(self.op, op)

    def call(
        self,
        kind: str,
        operands: Sequence["Term"],
        type_: Attribute,
        attributes: Mapping[str, attrs.Value] = {},
    ) -> "Term":
        values = [operand.value for operand in operands]
        return Term(self, self.add(tf.create(kind, values, [type_], attributes)).results[0])

    def elementwise(self, kind: str, *operands: "Term", element: Attribute | None = None) -> "Term":
        shape = reduce(_broadcast, [types.shape_of(operand.value.type) for operand in operands])
        return self.call(kind, operands, types.tensor_type(shape, element or operands[-1].element))

    def constant(self, number: int, element: Attribute) -> "Term":
        """A scalar, at the start of the block."""
        value = arrays.from_array(number, element)
        if value not in self._constants:
            assert self.op.parent is not None and self.op.parent.first_op is not None
            constant = tf.ConstOp(value, location=helper_location(self.op, "Const"))
            edit.insert_before(self.op.parent.first_op, constant)
            self._constants[value] = Term(self, constant.results[0])
        return self._constants[value]


@dataclass(frozen=True)
class Term:
    builder: TermBuilder
    value: SSAValue

    @property
    def element(self) -> Attribute:
        return types.plain_element(self.value.type)

    def apply(self, kind: str, *others: "Term | int") -> "Term":
        return self.builder.elementwise(kind, self, *map(self.lift, others))

    def compare(self, kind: str, other: "Term | int") -> "Term":
        return self.builder.elementwise(kind, self, self.lift(other), element=i1)

    def select(self, if_true: "Term", if_false: "Term") -> "Term":
        return self.builder.elementwise("SelectV2", self, if_true, if_false)

    def cast(self, element: Attribute) -> "Term":
        return self.builder.call(
            "Cast", [self], types.with_element(self.value.type, element), {"Truncate": False}
        )

    def lift(self, other: "Term | int") -> "Term":
        return other if isinstance(other, Term) else self.builder.constant(other, self.element)

    def __add__(self, other: "Term | int") -> "Term":
        return self.apply("AddV2", other)

    def __sub__(self, other: "Term") -> "Term":
        return self.apply("Sub", other)

    def __rsub__(self, other: int) -> "Term":
        return self.lift(other) - self

    def __mul__(self, other: "Term | int") -> "Term":
        return self.apply("Mul", other)

    def __truediv__(self, other: "Term") -> "Term":
        return self.apply("Div", other)

    def __pow__(self, other: "Term") -> "Term":
        return self.apply("Pow", other)

    def __neg__(self) -> "Term":
        return self.apply("Neg")


@dataclass(frozen=True)
class Handle:
    builder: TermBuilder
    value: SSAValue
    element: Attribute
    """What it holds, for a handle whose type does not say."""

    def read(self) -> Term:
        type_ = next(iter(types.subtypes(self.value.type)), types.unranked_type(self.element))
        read = self.builder.add(tf.ReadVariableOp(self.value, result_types=[type_]))
        return Term(self.builder, read.results[0])

    def assign(self, term: Term) -> Term:
        self.builder.add(tf.AssignVariableOp(self.value, term.value, validate_shape=False))
        return term


def in_terms(formula: Callable[..., Term | None]) -> Hook:
    """A `decompose` hook. `formula` gets a `Handle` for each resource and a `Term` for each other operand."""

    def decompose(rw: Rewriter, *operands: SSAValue, op: tf.TFOp) -> Outcome:
        assert op.signature is not None
        for index, (value, declared) in enumerate(zip(operands, op.signature.inputs, strict=True)):
            if types.is_resource(value.type) != (
                declared.type is not None and types.is_resource(declared.type)
            ):
                op.fail(f"operand #{index} ('{declared.name}') cannot be of type '{value.type}'")
        builder, element = TermBuilder(rw, op), types.plain_element((op.results or operands)[-1].type)
        result = formula(
            *(
                Handle(builder, each, element) if types.is_resource(each.type) else Term(builder, each)
                for each in operands
            )
        )
        return [] if result is None else result.value

    return decompose


def sqrt(term: Term) -> Term:
    return term.apply("Sqrt")


def square(term: Term) -> Term:
    return term.apply("Square")
