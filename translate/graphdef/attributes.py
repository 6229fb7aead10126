"""Attribute values, between protos and MLIR. A graph repeats few values many times, so both ways cache."""

from collections.abc import Container, Mapping
from functools import cache
from typing import Any, cast

from xdsl.dialects.builtin import (
    ArrayAttr,
    BytesAttr,
    DenseArrayBase,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
    UnitAttr,
)
from xdsl.ir import Attribute

from tfdialect.dialects.tf_type import FuncAttr, PlaceholderAttr, ShapeAttr
from tfdialect.ir import attrs, dtypes, elements, types
from tfdialect.ir.diagnostics import CompileError

from .. import protos
from ..protos import Message
from . import tensors
from .conventions import Conventions

_LIST_FIELDS = ("s", "i", "f", "b", "type", "shape", "tensor", "func")
MANGLED = (b"tfdtype$", b"tfshape$", tensors.TENSOR_PREFIX)


def dimensions(value: Message) -> list[Message]:
    """Those of all the shapes in an AttrValue."""
    return [dim for shape in (value.shape, value.tensor.tensor_shape, *value.list.shape) for dim in shape.dim]


def _is_short(dims: Message) -> bool:
    """Scalars and short vectors repeat. Weights do not, and a key for them would be a copy."""
    return not dims or (len(dims) == 1 and dims[0].size <= 16)


class AttributeReader:
    def __init__(self, symbols: Mapping[str, str]):
        self._symbols = symbols
        """The symbol of each library function."""
        self._cache: dict[bytes, Attribute] = {}
        self.string = cache(attrs.string)
        self.has_oddities = False
        """Whether a dimension has had a name, or a string has looked like another kind of value."""

    def read_all(self, values: Message) -> dict[str, Attribute]:
        """A map of AttrValues, in the order of its keys."""
        found: dict[str, Attribute] = {}
        for key in sorted(values):
            try:
                found[key] = self.read(values[key])
            except CompileError as error:
                raise error.reworded(f"attribute '{key}': ") from None
        return found

    def read(self, value: Message) -> Attribute:
        if value.HasField("tensor") and not _is_short(dims := value.tensor.tensor_shape.dim):
            self.has_oddities |= any(dim.name for dim in dims)
            return tensors.read_tensor(value.tensor)
        key = value.SerializeToString()
        if (found := self._cache.get(key)) is None:
            field = value.WhichOneof("value")
            found = attrs.UNIT if field is None else self._item(field, getattr(value, field))
            self._cache[key] = found
            self.has_oddities |= value.s.startswith(MANGLED) or any(dim.name for dim in dimensions(value))
        return found

    def _item(self, field: str, item: Any) -> Attribute:
        match field:
            case "list":
                listed = [self._item(name, each) for name in _LIST_FIELDS for each in getattr(item, name)]
                return attrs.array(map(_bare_symbol, listed))
            case "type":
                return tensors.read_dtype(item)
            case "shape":
                return ShapeAttr(tensors.read_shape(item))
            case "tensor":
                return tensors.read_tensor(item)
            case "func":
                return FuncAttr(self._symbols.get(item.name, item.name), self.read_all(item.attr))
            case "placeholder":
                return PlaceholderAttr(item)
            case _:
                return attrs.to_attribute(item)


def _bare_symbol(item: Attribute) -> Attribute:
    plain = isinstance(item, FuncAttr) and not item.attributes.data and attrs.as_symbol(item)
    return cast(FuncAttr, item).symbol if plain else item


class AttributeWriter:
    def __init__(self, names: Mapping[str, str], conventions: Conventions):
        self._names = names
        """The name in the library of each function whose symbol is not that."""
        self._conventions = conventions
        self._cache: dict[int, tuple[Attribute, Message]] = {}

    def write_all(
        self, attributes: Mapping[str, Attribute], values: Message, plain: Container[str] = ()
    ) -> None:
        """A string among `plain` is written as it is, whatever it starts with."""
        for key, attribute in attributes.items():
            try:
                if key in plain and (text := attrs.as_bytes(attribute)) is not None:
                    values[key].s = text
                else:
                    self._write(attribute, values[key])
            except CompileError as error:
                raise error.reworded(f"attribute '{key}': ") from None
            except ValueError as error:  # Such as an integer that 64 bits cannot hold.
                raise CompileError(f"attribute '{key}': {error}") from None

    def _write(self, attribute: Attribute, value: Message) -> None:
        if (cached := self._cache.get(id(attribute))) is not None:
            value.CopyFrom(cached[1])
        elif elements.is_elements(attribute):
            tensors.write_tensor(attribute, value.tensor, self._conventions)
        else:
            self._fill(attribute, value)
            self._cache[id(attribute)] = attribute, value  # Holding the attribute keeps its id its own.

    def _fill(self, attribute: Attribute, value: Message) -> None:
        if isinstance(attribute, StringAttr | BytesAttr):
            _write_string(attrs.as_bytes(attribute) or b"", value)
        elif attrs.is_bool(attribute):
            value.b = attrs.as_bool(attribute)
        elif isinstance(attribute, IntegerAttr):
            value.i = attribute.value.data
        elif isinstance(attribute, FloatAttr):
            value.f = attribute.value.data
        elif isinstance(attribute, ShapeAttr):
            tensors.write_shape(attribute.data, value.shape)
        elif isinstance(attribute, SymbolRefAttr | FuncAttr):
            symbol = attrs.as_symbol(attribute) or ""
            value.func.name = self._names.get(symbol, symbol)
            if isinstance(attribute, FuncAttr):
                self.write_all(attribute.attributes.data, value.func.attr)
        elif isinstance(attribute, PlaceholderAttr):
            value.placeholder = attribute.data
        elif isinstance(attribute, DenseArrayBase):
            numbers: list[int | float] = list(cast(Any, attribute).get_values())
            self._fill(attrs.to_attribute(numbers), value)
        elif isinstance(attribute, ArrayAttr):
            self._fill_list(cast(ArrayAttr[Attribute], attribute).data, value.list)
        elif types.is_type(attribute):
            value.type = tensors.dtype_number(attribute)
        elif not isinstance(attribute, UnitAttr):
            raise CompileError(f"a GraphDef has no kind of attribute for {str(attribute)[:80]}")

    def _fill_list(self, items: tuple[Attribute, ...], listed: Message) -> None:
        listed.SetInParent()
        for item in items:
            self._write(item, value := protos.new("AttrValue"))
            if (field := value.WhichOneof("value")) not in _LIST_FIELDS:
                raise CompileError(f"a list in a GraphDef cannot hold {str(item)[:80]}")
            getattr(listed, field).append(getattr(value, field))


def _write_string(text: bytes, value: Message) -> None:
    """Older MLIR text spells types, shapes and tensors as strings with a prefix."""
    prefix, _, rest = text.partition(b"$") if text.startswith(MANGLED) else (b"", b"", b"")
    if prefix == b"tfdtype" and (dtype := dtypes.by_name.get(rest.decode(errors="replace"))):
        value.type = dtype.number
    elif prefix == b"tfshape":
        protos.merge_line(rest, value.shape).SetInParent()
    elif prefix == b"tftensor":
        protos.merge_line(rest, value.tensor).SetInParent()
    else:
        value.s = text
