"""What is known of one tensor, and how two such facts combine."""

import struct
from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import NamedTuple, cast

from xdsl.dialects.builtin import IntegerType, NoneAttr, f32, f64
from xdsl.ir import Attribute

from ..dialects.tf_type import HandleType, Shape
from . import dims, elements, types
from .dims import Contradiction, Size
from .identity import by_identity

Item = int | float | None
"""One element of a tensor. None is an element that is not known."""


MOST_ITEMS = 256
_MOST_FLOATS = 8
_MOST_CACHED_BYTES = 128
"""The cache keeps a constant alive, so it takes no weights."""
_FLOAT_CODES: dict[Attribute, str] = {f32: "f", f64: "d"}


class ListFact(NamedTuple):
    """What has been put into a TensorList, which may be more than its type says."""

    length: Size
    written: tuple[Shape, ...] = ()
    """The one shape that covers the elements that are set. It is empty if none is."""

    def joined(self, other: "ListFact") -> "ListFact":
        shapes = self.written + other.written
        length = self.length if self.length == other.length else None
        return ListFact(length, (reduce(types.join_shapes, shapes),) if shapes else ())


class Fact(NamedTuple):
    """What a shape rule sees of an operand. Each reader gives None for what is not known."""

    shape: Shape = None
    subtypes: tuple[Attribute, ...] = ()
    """The types of the tensors inside a resource or variant."""
    items: tuple[Item, ...] | None = None
    """The elements in order, for a small tensor of static shape of which some are known."""
    as_list: ListFact | None = None
    """Only where inference has been asked to follow lists."""

    def without_items(self) -> "Fact":
        return self if self.items is None else Fact(self.shape, self.subtypes)

    def size(self, axis: int) -> Size:
        return dims.size_at(self.shape, axis)

    @property
    def inner_shape(self) -> Shape:
        """The shape of the tensor inside a resource or variant."""
        return types.shape_of(self.subtypes[0]) if self.subtypes else None

    @property
    def entries(self) -> list[Size] | None:
        """The elements of a short integer tensor, if at least their number is known."""
        if self.items is not None:
            return [item if isinstance(item, int) else None for item in self.items]
        count = dims.product(self.shape)
        return None if count is None or count > 2 * dims.MAX_RANK else list[Size]([None] * count)

    @property
    def ints(self) -> list[int] | None:
        items = known_items(self)
        return None if items is None else [int(item) for item in items]

    @property
    def scalar(self) -> int | None:
        values = self.ints
        return values[0] if values is not None and len(values) == 1 else None

    @property
    def as_size(self) -> Size:
        value = self.scalar
        return None if value is None or value < 0 else value

    @property
    def as_shape(self) -> Shape:
        """The shape that a vector of sizes stands for. A scalar may be the -1 that means any rank."""
        if (entries := self.entries) is None or self.shape == ():
            return None
        return tuple(None if size is None or size < 0 else size for size in entries)


UNKNOWN = Fact()
SCALAR = Fact(())
NEVER = Fact()
"""From a shape rule: the op fails on all that has reached it so far. Compare with `is`."""


def with_items(shape: Shape, items: Sequence[Item]) -> Fact:
    is_informative = not items or any(item is not None for item in items)
    return Fact(shape, (), tuple(items) if is_informative else None)


@by_identity
def of_type(type_: Attribute) -> Fact:
    return Fact(types.shape_of(type_), types.subtypes(type_))


def is_small(type_: Attribute, count: int | None) -> bool:
    """Whether a fact holds the elements of `count` numbers of this type."""
    element = types.element_type(type_)
    most = MOST_ITEMS if isinstance(element, IntegerType) else _MOST_FLOATS if element in _FLOAT_CODES else -1
    return count is not None and count <= most


def of_constant(constant: elements.Elements) -> Fact:
    is_short = elements.is_numbers(constant) and len(constant.data.data) <= _MOST_CACHED_BYTES
    return _of_short_constant(constant) if is_short else _of_constant(constant)


def _of_constant(constant: elements.Elements) -> Fact:
    shape, element = elements.shape(constant), elements.element_of(constant)
    if not elements.is_numbers(constant) or not is_small(element, count := dims.product(shape)):
        return Fact(shape)
    if (values := elements.to_ints(constant)) is not None:
        return with_items(shape, values)
    return with_items(shape, struct.unpack(f"<{count}{_FLOAT_CODES[element]}", elements.to_bytes(constant)))


_of_short_constant = by_identity(_of_constant)


@lru_cache(maxsize=1024)
def _handle(kind: type[HandleType], subtypes: tuple[Attribute, ...]) -> HandleType:
    return kind(subtypes)


def to_type(fact: Fact, like: Attribute) -> Attribute:
    """The type that says what `fact` does, of a tensor with the same kind of element as `like`."""
    if not isinstance(getattr(like, "encoding", None), NoneAttr | None):
        return like  # Such as XLA's bounds, which go with the shape that it has.
    element = types.element_type(like)
    if isinstance(element, HandleType) and element.subtypes.data != fact.subtypes:
        element = _handle(type(element), fact.subtypes)
    return types.tensor_type(fact.shape, element)


def _join_subtypes(a: tuple[Attribute, ...], b: tuple[Attribute, ...]) -> tuple[Attribute, ...]:
    if a == b:
        return a
    if list(map(types.plain_element, a)) != list(map(types.plain_element, b)):
        return ()
    return tuple(map(types.join_types, a, b))


def join(a: Fact, b: Fact) -> Fact:
    """What holds of a tensor of which one of the two holds."""
    if a == b:
        return a
    shape, subtypes = types.join_shapes(a.shape, b.shape), _join_subtypes(a.subtypes, b.subtypes)
    if a.items is None or b.items is None or a.shape != b.shape:
        return Fact(shape, subtypes, None, a.as_list and b.as_list and a.as_list.joined(b.as_list))
    return with_items(shape, [m if m == n else None for m, n in zip(a.items, b.items, strict=True)])


def _meet_subtype(a: Attribute, b: Attribute) -> Attribute:
    try:
        return to_type(meet(of_type(a), of_type(b)), a)
    except Contradiction:
        return a


def meet(stated: Fact, found: Fact) -> Fact:
    """What holds of a tensor of which both hold. Where subtypes disagree, those `stated` stand."""
    if stated == UNKNOWN:
        return found
    subtypes = stated.subtypes or found.subtypes
    if len(subtypes) == len(found.subtypes) and subtypes != found.subtypes:
        subtypes = tuple(map(_meet_subtype, subtypes, found.subtypes))
    items = stated.items if found.items is None else found.items
    return Fact(dims.merge(stated.shape, found.shape), subtypes, items, found.as_list)


def known_items(fact: Fact) -> tuple[int | float, ...] | None:
    """The elements, if all of them are known."""
    return None if fact.items is None or None in fact.items else cast("tuple[int | float, ...]", fact.items)
