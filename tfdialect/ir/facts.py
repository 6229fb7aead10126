"""What is known of one tensor, and how two such facts combine."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, cast

from xdsl.dialects.builtin import NoneAttr
from xdsl.ir import Attribute

from ..dialects.tf_type import HandleType, Shape
from . import dims, types
from .dims import Contradiction

Item = int | float | None
"""One element of a tensor. None is an element that is not known."""


class Fact(NamedTuple):
    shape: Shape = None
    subtypes: tuple[Attribute, ...] = ()
    """The types of the tensors inside a resource or variant."""
    items: tuple[Item, ...] | None = None
    """The elements in order, for a small tensor of static shape of which some are known."""

    def without_items(self) -> "Fact":
        return self if self.items is None else Fact(self.shape, self.subtypes)


UNKNOWN = Fact()
SCALAR = Fact(())


def with_items(shape: Shape, items: Sequence[Item]) -> Fact:
    is_informative = not items or any(item is not None for item in items)
    return Fact(shape, (), tuple(items) if is_informative else None)


def of_type(type_: Attribute) -> Fact:
    return Fact(types.shape_of(type_), types.subtypes(type_))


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
        return Fact(shape, subtypes)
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
    return Fact(dims.merge(stated.shape, found.shape), subtypes, items)


def known_items(fact: Fact) -> tuple[int | float, ...] | None:
    """The elements, if all of them are known."""
    return None if fact.items is None or None in fact.items else cast(tuple[int | float, ...], fact.items)
