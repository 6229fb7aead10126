"""What rules ask of operands, and the constants that they make. NumPy is loaded only for what needs it."""

from collections.abc import Iterable, Sequence
from math import prod

from xdsl.dialects.builtin import AnyFloat, ComplexType, IntegerType, i32, i64
from xdsl.ir import Attribute, OpResult, SSAValue

from ..dialects import executor, tf, tf_type
from ..ir import arrays, dtypes, elements, types
from ..ir.arrays import Array, np
from ..ir.elements import Elements

_LONGEST_INDEX_LIST = 1024


def shape(value: SSAValue) -> tf_type.Shape:
    return types.shape_of(value.type)


def static_shape(value: SSAValue) -> tuple[int, ...] | None:
    return types.static_shape(value.type)


def rank(value: SSAValue) -> int | None:
    dims = shape(value)
    return None if dims is None else len(dims)


def origin(value: SSAValue) -> SSAValue:
    """The tensor `value`, or what it is a copy of."""
    while isinstance(value, OpResult):
        if isinstance(value.op, executor.IslandOp):
            value = value.op.last_op.operands[value.index]
        elif tf.forwards(value.op):
            value = value.op.operands[value.index]
        else:
            break
    return value


def may_have_rank(value: SSAValue, *ranks: int) -> bool:
    return rank(value) in (None, *ranks)


def is_float(type_: Attribute) -> bool:
    return isinstance(types.element_type(type_), AnyFloat)


def is_number(type_: Attribute) -> bool:
    is_numeric = isinstance(types.element_type(type_), AnyFloat | IntegerType | ComplexType)
    return is_numeric and dtypes.dtype_of(type_) is not None


def numbers(value: SSAValue) -> elements.NumberElements | None:
    constant = tf.constant_value(value)
    return constant if elements.is_numbers(constant) and is_number(constant.type) else None


def ints(value: SSAValue) -> list[int] | None:
    """The elements of a short integer or bool constant, such as a shape or an axis."""
    constant = numbers(value)
    if constant is None or prod(elements.shape(constant)) > _LONGEST_INDEX_LIST:
        return None
    return elements.to_ints(constant)


def one_int(value: SSAValue) -> int | None:
    found = ints(value)
    return found[0] if found is not None and len(found) == 1 else None


def distinct_numbers(value: SSAValue) -> Array | None:
    """The elements of a constant, or just one of them if it is a splat."""
    if (constant := numbers(value)) is None:
        return None
    repeated = elements.splat_bytes(constant)
    return arrays.to_array(constant if repeated is None else _repeated(repeated, (), constant.type))


def is_all(value: SSAValue, number: int) -> bool:
    """Whether `value` is a constant that repeats `number`. -0.0 is not taken for 0."""
    constant = numbers(value)
    if constant is None or (repeated := elements.splat_bytes(constant)) is None:
        return False
    if number == 0 or not any(repeated):
        return number == 0 and not any(repeated)
    found = distinct_numbers(value)
    return found is not None and found.item() == number


def _repeated(data: bytes, dims: Iterable[int], like: Attribute) -> Elements:
    return elements.from_bytes(types.with_shape(like, dims), data)


def spread(value: SSAValue, dims: Sequence[int] | None) -> Elements | None:
    """A constant of shape `dims`, if `value` is a constant that repeats one number."""
    constant = numbers(value)
    if constant is None or dims is None or min(dims, default=0) < 0:
        return None
    repeated = elements.splat_bytes(constant)
    return None if repeated is None else _repeated(repeated, dims, constant.type)


def filled(number: int, dims: Sequence[int], like: Attribute) -> Elements:
    """`number` throughout, with the element type of `like`, which holds numbers."""
    element = types.element_type(like)
    if number == 0:
        return _repeated(bytes(elements.item_size(element)), dims, like)
    one = arrays.from_array(number, element)
    assert elements.is_numbers(one)
    return _repeated(elements.to_bytes(one), dims, like)


def scalar(number: int, like: Attribute = i32) -> Elements:
    return elements.from_numbers([number], (), types.element_type(like))


def vector(items: Sequence[int], like: Attribute = i32) -> Elements:
    return elements.from_numbers(items, [len(items)], types.element_type(like))


def fit(items: Iterable[int], like: Attribute) -> bool:
    """Whether these sizes can be held in the element type of `like`."""
    element = types.element_type(like)
    return isinstance(element, IntegerType) and max(items, default=0) < 1 << (element.bitwidth - 1)


def never_broadcasts(value: SSAValue, other: SSAValue) -> bool:
    """Whether an elementwise op on the two is sure to have the shape of `value`."""
    mine, theirs = shape(value), static_shape(other)
    if theirs == ():
        return True
    if mine is None or theirs is None or len(theirs) > len(mine):
        return False
    return all(n in (1, m) for m, n in zip(reversed(mine), reversed(theirs), strict=False))


def is_float8(type_: Attribute) -> bool:
    return is_float(type_) and elements.item_size(types.element_type(type_)) == 1


def is_index(type_: Attribute) -> bool:
    return types.element_type(type_) in (i32, i64)


def like(value: SSAValue, distinct: Array) -> Elements:
    """The constant `value` with other numbers, given as `distinct_numbers` gives them."""
    constant = numbers(value)
    assert constant is not None
    converted = np.asarray(distinct).astype(arrays.numpy_type(value.type))
    return arrays.from_array(
        np.broadcast_to(converted, elements.shape(constant)), types.element_type(value.type)
    )


def is_complex(type_: Attribute) -> bool:
    return isinstance(types.element_type(type_), ComplexType)


def is_handle(type_: Attribute) -> bool:
    """A resource or a variant."""
    return isinstance(types.plain_element(type_), tf_type.HandleType)
