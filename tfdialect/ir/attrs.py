"""Reading and writing an op's attributes as Python values, whether they are properties or not.

A reader gives None for an attribute that is absent or of another kind. The classes of attributes are
final, and `type(a) is C` is several times quicker than `isinstance` on xDSL's abstract bases.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar, cast

from xdsl.dialects.builtin import (
    ArrayAttr,
    BytesAttr,
    DenseArrayBase,
    DictionaryAttr,
    FloatAttr,
    IntegerAttr,
    IntegerType,
    StringAttr,
    SymbolRefAttr,
    UnitAttr,
    f32,
    i1,
    i32,
    i64,
)
from xdsl.ir import Attribute, Operation

from ..dialects.tf_type import FuncAttr, ShapeAttr
from .identity import by_identity
from .xdsl_internals import unchecked

Value = Attribute | bool | int | float | str | bytes | Sequence["Value"] | Mapping[str, "Value"]
"""What `to_attribute` takes. As in a GraphDef, an int is 64 bits wide and a float 32."""

UNIT = UnitAttr()
TRUE, FALSE = IntegerAttr(1, i1), IntegerAttr(0, i1)
_AttributeT = TypeVar("_AttributeT", bound=Attribute)


@lru_cache(maxsize=4096)
def integer(value: int, type_: IntegerType = i64) -> IntegerAttr[IntegerType]:
    return IntegerAttr(value, type_)


def string(value: str | bytes) -> StringAttr | BytesAttr:
    """Bytes that are not UTF-8 need xDSL's BytesAttr. Both kinds print as string literals."""
    try:
        return unchecked(StringAttr, data=value if isinstance(value, str) else value.decode())
    except UnicodeDecodeError:
        return unchecked(BytesAttr, data=value)


def array(items: Iterable[Attribute]) -> ArrayAttr[Attribute]:
    return unchecked(ArrayAttr, data=tuple(items))


def segment_sizes(sizes: Sequence[int]) -> Attribute:
    """The value of `operandSegmentSizes` or `resultSegmentSizes`."""
    return DenseArrayBase.from_list(i32, sizes)


def to_attribute(value: Value) -> Attribute:
    if isinstance(value, str | bytes):
        return string(value)
    if isinstance(value, bool):
        return TRUE if value else FALSE
    if isinstance(value, int):
        return integer(value)
    if isinstance(value, Attribute):
        return value
    if isinstance(value, float):
        return FloatAttr(value, f32)
    if isinstance(value, Mapping):
        return DictionaryAttr({key: to_attribute(item) for key, item in value.items()})
    return array(map(to_attribute, value))


def as_str(attribute: Attribute | None) -> str | None:
    if type(attribute) is BytesAttr:
        return attribute.data.decode(errors="surrogateescape")
    return attribute.data if type(attribute) is StringAttr else None


def as_bytes(attribute: Attribute | None) -> bytes | None:
    if type(attribute) is StringAttr:
        return attribute.data.encode(errors="surrogateescape")
    return attribute.data if type(attribute) is BytesAttr else None


@by_identity
def _is_i1(type_: Attribute) -> bool:
    return type_ == i1


def is_bool(attribute: Attribute | None) -> bool:
    return type(attribute) is IntegerAttr and _is_i1(cast("IntegerAttr[Any]", attribute).type)


def as_int(attribute: Attribute | None) -> int | None:
    if type(attribute) is not IntegerAttr:
        return None
    value = attribute.value.data
    return 1 if value == -1 and is_bool(cast(Attribute, attribute)) else value  # xDSL's true is -1.


def as_bool(attribute: Attribute | None) -> bool | None:
    """A unit attribute is true by being there."""
    if type(attribute) is UnitAttr:
        return True
    return attribute.value.data != 0 if type(attribute) is IntegerAttr else None


def as_float(attribute: Attribute | None) -> float | None:
    return attribute.value.data if type(attribute) is FloatAttr else None


def as_list(attribute: Attribute | None) -> tuple[Attribute, ...] | None:
    listed: Any = attribute
    return listed.data if type(attribute) is ArrayAttr else None


def as_ints(attribute: Attribute | None) -> list[int] | None:
    if type(attribute) is DenseArrayBase:
        return list(cast("DenseArrayBase[IntegerType]", attribute).get_values())
    if (items := as_list(attribute)) is None:
        return None
    values = [value for item in items if (value := as_int(item)) is not None]
    return values if len(values) == len(items) else None


def as_strs(attribute: Attribute | None) -> list[str] | None:
    if (items := as_list(attribute)) is None:
        return None
    values = [value for item in items if (value := as_str(item)) is not None]
    return values if len(values) == len(items) else None


def as_symbol(attribute: Attribute | None) -> str | None:
    """The name in `@name` or in `#tf_type.func<@name, {}>`."""
    if type(attribute) is FuncAttr:
        attribute = attribute.symbol
    return attribute.root_reference.data if type(attribute) is SymbolRefAttr else None


def to_python(attribute: Attribute) -> Any:
    """A number, text, a shape or a list of those as a Python value. Any other attribute stays as it is."""
    if is_bool(attribute) or type(attribute) is UnitAttr:
        return as_bool(attribute)
    if type(attribute) is ShapeAttr:
        return attribute.data
    if (items := as_list(attribute)) is not None:
        return [to_python(item) for item in items]
    for read in as_int, as_str, as_float, as_ints:
        if (value := read(attribute)) is not None:
            return value
    return attribute


def get(op: Operation, name: str) -> Attribute | None:
    found = op.properties.get(name)
    return op.attributes.get(name) if found is None else found


def has(op: Operation, name: str) -> bool:
    return name in op.attributes or name in op.properties


def get_typed(op: Operation, name: str, kind: type[_AttributeT]) -> _AttributeT | None:
    found = get(op, name)
    return found if isinstance(found, kind) else None


def get_str(op: Operation, name: str) -> str | None:
    return as_str(get(op, name))


def get_bytes(op: Operation, name: str) -> bytes | None:
    return as_bytes(get(op, name))


def get_int(op: Operation, name: str) -> int | None:
    return as_int(get(op, name))


def get_bool(op: Operation, name: str) -> bool | None:
    return as_bool(get(op, name))


def get_float(op: Operation, name: str) -> float | None:
    return as_float(get(op, name))


def get_list(op: Operation, name: str) -> tuple[Attribute, ...] | None:
    return as_list(get(op, name))


def get_ints(op: Operation, name: str) -> list[int] | None:
    return as_ints(get(op, name))


def get_strs(op: Operation, name: str) -> list[str] | None:
    return as_strs(get(op, name))


def get_symbol(op: Operation, name: str) -> str | None:
    return as_symbol(get(op, name))


def all_of(op: Operation) -> dict[str, Attribute]:
    """A copy of the op's attributes and properties together."""
    return op.attributes | op.properties


def put(op: Operation, name: str, value: Value) -> None:
    """Set an attribute, as a property where the op declares one of that name."""
    declared = name in op.properties or name in getattr(op, "PROPERTY_NAMES", ())
    (op.properties if declared else op.attributes)[name] = to_attribute(value)


def remove(op: Operation, name: str) -> Attribute | None:
    found = op.properties.pop(name, None)
    return op.attributes.pop(name, None) if found is None else found
