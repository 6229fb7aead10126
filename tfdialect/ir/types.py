"""Making, taking apart and comparing tensor types."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import zip_longest
from math import prod
from typing import Any, TypeGuard, cast

from xdsl.dialects.builtin import DYNAMIC_INDEX, TensorType, UnrankedTensorType
from xdsl.ir import Attribute, TypeAttribute

from ..dialects.tf_type import REF_TYPES, Dims, HandleType, RefType, ResourceType, Shape, VariantType
from .identity import by_identity

AnyTensorType = TensorType[Attribute] | UnrankedTensorType[Attribute]
_TENSORS = frozenset[type]([TensorType, UnrankedTensorType])


@lru_cache(maxsize=1 << 16)
def _interned(shape: Shape, element: Attribute) -> AnyTensorType:
    if shape is None:
        return UnrankedTensorType(element)
    return TensorType(element, [DYNAMIC_INDEX if size is None else int(size) for size in shape])


def tensor_type(shape: Iterable[int | None] | None, element: Attribute) -> AnyTensorType:
    """`tensor<shape x element>`, interned: building a type is slow, and comparing the same object is fast."""
    return _interned(None if shape is None else tuple(shape), element)


def scalar_type(element: Attribute) -> AnyTensorType:
    return _interned((), element)


def unranked_type(element: Attribute) -> AnyTensorType:
    return _interned(None, element)


def is_tensor(type_: Attribute) -> TypeGuard[AnyTensorType]:
    return type(type_) is TensorType or type(type_) is UnrankedTensorType


def is_type(attribute: Attribute) -> bool:
    return isinstance(attribute, TypeAttribute)


def element_type(type_: Attribute) -> Attribute:
    """The element type of a tensor; any other type is its own."""
    tensor: Any = type_
    return tensor.element_type if type(type_) in _TENSORS else type_


@by_identity
def shape_of(type_: Attribute) -> Shape:
    if type(type_) is not TensorType:
        return None
    return tuple([None if size.data < 0 else size.data for size in type_.shape.data])


def static_shape(type_: Attribute) -> tuple[int, ...] | None:
    """The shape, if all of it is known."""
    shape = shape_of(type_)
    return None if shape is None or None in shape else cast("tuple[int, ...]", shape)


def element_count(type_: Attribute) -> int | None:
    shape = static_shape(type_)
    return None if shape is None else prod(shape)


def with_shape(type_: Attribute, shape: Iterable[int | None] | None) -> AnyTensorType:
    return tensor_type(shape, element_type(type_))


def with_element(type_: Attribute, element: Attribute) -> Attribute:
    return tensor_type(shape_of(type_), element) if is_tensor(type_) else element


@by_identity
def is_resource(type_: Attribute) -> bool:
    return isinstance(element_type(type_), ResourceType)


@by_identity
def is_variant(type_: Attribute) -> bool:
    return isinstance(element_type(type_), VariantType)


@by_identity
def is_ref(type_: Attribute) -> bool:
    return isinstance(element_type(type_), RefType)


def subtypes(type_: Attribute) -> tuple[Attribute, ...]:
    """The types of the tensors inside a resource or variant, where they are known."""
    element = element_type(type_)
    return element.subtypes.data if isinstance(element, HandleType) else ()


def without_ref(type_: Attribute) -> Attribute:
    element = element_type(type_)
    return with_element(type_, element.VALUE_TYPE) if isinstance(element, RefType) else type_


def without_subtypes(type_: Attribute) -> Attribute:
    element = element_type(type_)
    if isinstance(element, HandleType) and element.subtypes.data:
        return with_element(type_, type(element)())
    return type_


@by_identity
def plain_element(type_: Attribute) -> Attribute:
    """The element type with no ref and no subtypes: what TensorFlow calls the base dtype."""
    return without_subtypes(without_ref(element_type(type_)))


@by_identity
def as_ref(type_: Attribute) -> Attribute:
    return with_element(type_, REF_TYPES[plain_element(type_)])


def shapes_compatible(a: Shape, b: Shape) -> bool:
    """Whether one tensor could have both shapes."""
    if a is None or b is None:
        return True
    return len(a) == len(b) and all(m is None or n is None or m == n for m, n in zip(a, b, strict=True))


def broadcast_dims(a: Dims, b: Dims) -> Dims | None:
    """The shape that broadcasting gives, or None where the two do not broadcast."""
    result: list[int | None] = []
    for m, n in zip_longest(reversed(a), reversed(b), fillvalue=1):
        if m == 1 or (m is None and n != 1):
            result.append(n)
        elif n == 1 or n is None or m == n:
            result.append(m)
        else:
            return None
    return tuple(reversed(result))


def elements_compatible(a: Attribute, b: Attribute) -> bool:
    """Whether two types hold the same kind of element, refs aside and as far as subtypes are known."""
    first, second = without_ref(element_type(a)), without_ref(element_type(b))
    if first is second or first == second:
        return True
    if not isinstance(first, HandleType) or type(first) is not type(second):
        return False
    # A variant's subtypes are a hint that TensorFlow does not hold ops to.
    if isinstance(first, VariantType) or not subtypes(first) or not subtypes(second):
        return True
    return len(subtypes(first)) == len(subtypes(second)) and all(
        map(cast_compatible, subtypes(first), subtypes(second))
    )


def cast_compatible(a: Attribute, b: Attribute) -> bool:
    """Whether one value could have both types."""
    if a is b:
        return True
    if not is_tensor(a) or not is_tensor(b):
        return a == b
    return elements_compatible(a, b) and shapes_compatible(shape_of(a), shape_of(b))


def join_shapes(a: Shape, b: Shape) -> Shape:
    """What is known of a tensor that has either shape."""
    if a is None or b is None or len(a) != len(b):
        return None
    return tuple(m if m == n else None for m, n in zip(a, b, strict=True))


def join_types(a: Attribute, b: Attribute) -> Attribute:
    """The most precise type that covers both. They hold the same kind of element."""
    if a is b or a == b:
        return a
    element = element_type(a) if element_type(a) == element_type(b) else plain_element(a)
    return tensor_type(join_shapes(shape_of(a), shape_of(b)), element)
