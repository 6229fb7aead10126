"""The table of shape rules, and what a rule sees of its op.

A rule takes a `Site` and returns a shape or a `Fact` for all of the op's results, or a list with one for
each. It raises a `Contradiction` where the op must fail. Most ops need only a line for `patterns.define`.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

from xdsl.ir import Attribute

from tfdialect.dialects.tf import TFOp
from tfdialect.dialects.tf_type import Shape, ShapeAttr
from tfdialect.ir import attrs, dims, types
from tfdialect.ir.dims import Size
from tfdialect.ir.facts import Fact, known_items


class Site:
    """An op, with what is known of its operands. A reader gives None for what is not known."""

    __slots__ = ("facts", "op")

    def __init__(self, op: TFOp, facts: Sequence[Fact]):
        self.op, self.facts = op, facts

    def shape(self, operand: int) -> Shape:
        return self.facts[operand].shape

    def shapes(self) -> list[Shape]:
        return [fact.shape for fact in self.facts]

    def size(self, operand: int, axis: int) -> Size:
        return dims.size_at(self.shape(operand), axis)

    def inner_shape(self, operand: int) -> Shape:
        """The shape of the tensor inside a resource or variant."""
        subtypes = self.facts[operand].subtypes
        return types.shape_of(subtypes[0]) if subtypes else None

    def entries(self, operand: int) -> list[Size] | None:
        """The elements of a short integer tensor, if at least their number is known."""
        fact = self.facts[operand]
        if fact.items is not None:
            return [item if isinstance(item, int) else None for item in fact.items]
        count = dims.product(fact.shape)
        return None if count is None or count > 2 * dims.MAX_RANK else list[Size]([None] * count)

    def ints(self, operand: int) -> list[int] | None:
        items = known_items(self.facts[operand])
        return None if items is None else [int(item) for item in items]

    def scalar(self, operand: int) -> int | None:
        values = self.ints(operand)
        return values[0] if values is not None and len(values) == 1 else None

    def count(self, operand: int) -> Size:
        """A scalar that is a size."""
        value = self.scalar(operand)
        return None if value is None or value < 0 else value

    def as_shape(self, operand: int) -> Shape:
        """The shape that a vector of sizes stands for. A scalar may be the -1 that means any rank."""
        entries = self.entries(operand)
        if entries is None or self.shape(operand) == ():
            return None
        return tuple(None if size is None or size < 0 else size for size in entries)

    def attribute(self, name: str) -> Attribute | None:
        return self.op.attribute_or_default(name)

    def flag(self, name: str) -> bool:
        return bool(attrs.as_bool(self.attribute(name)))

    def int_attribute(self, name: str) -> int:
        if (value := attrs.as_int(self.attribute(name))) is None:
            raise LookupError(name)
        return value

    def ints_attribute(self, name: str) -> list[int]:
        return attrs.as_ints(self.attribute(name)) or []

    def text(self, name: str) -> str:
        return attrs.as_str(self.attribute(name)) or ""

    def shape_attribute(self, name: str) -> Shape:
        found = attrs.get_typed(self.op, name, ShapeAttr)
        return None if found is None else found.data

    def shapes_attribute(self, name: str) -> list[Shape]:
        listed = attrs.get_list(self.op, name) or ()
        return [each.data if isinstance(each, ShapeAttr) else None for each in listed]


Result = Shape | Fact
Results = Result | list[Result] | list[Shape] | list[Fact]
Rule = Callable[[Site], Results]
_RuleT = TypeVar("_RuleT", bound=Rule)

RULES: dict[str, Rule] = {}


def rule(kinds: str) -> Callable[[_RuleT], _RuleT]:
    """Make a function the rule of the ops that `kinds` names, with spaces between them."""

    def register(function: _RuleT) -> _RuleT:
        RULES.update(dict.fromkeys(kinds.split(), function))
        return function

    return register
