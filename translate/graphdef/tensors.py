"""Data types, shapes and tensors, between protos and MLIR. Values move as bytes, so they stay bit-exact."""

import struct
from collections.abc import Iterator
from math import prod

from xdsl.dialects.builtin import BytesAttr, NoneType
from xdsl.ir import Attribute

from tfdialect.dialects import tf_type
from tfdialect.dialects.derived import UNKNOWN_ELEMENT
from tfdialect.dialects.tf_type import Shape
from tfdialect.ir import dtypes, elements, types
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.elements import Elements, StringElementsAttr, TensorProtoAttr
from tfdialect.ir.limits import MAX_EXPANDED_SPLAT_BYTES, MAX_SIZE
from tfdialect.ir.marks import PACKED

from .. import protos
from ..protos import Message
from .conventions import OURS, Conventions

TENSOR_PREFIX = b"tftensor$"
_FLOAT_FIELDS = {
    "DT_FLOAT": ("float_val", "f"),
    "DT_DOUBLE": ("double_val", "d"),
    "DT_COMPLEX64": ("scomplex_val", "f"),
    "DT_COMPLEX128": ("dcomplex_val", "d"),
}
_INTEGER_FIELDS = {
    "DT_HALF": ("half_val", "H"),
    "DT_BFLOAT16": ("half_val", "H"),
    "DT_BOOL": ("bool_val", "B"),
    "DT_INT64": ("int64_val", "q"),
    "DT_UINT32": ("uint32_val", "I"),
    "DT_UINT64": ("uint64_val", "Q"),
    **dict.fromkeys(("DT_INT32", "DT_QINT32"), ("int_val", "i")),
    **dict.fromkeys(("DT_INT16", "DT_QINT16"), ("int_val", "h")),
    **dict.fromkeys(("DT_UINT16", "DT_QUINT16"), ("int_val", "H")),
    **dict.fromkeys(("DT_INT8", "DT_QINT8", "DT_INT4", "DT_INT2"), ("int_val", "b")),
    **dict.fromkeys(("DT_UINT8", "DT_QUINT8", "DT_UINT4", "DT_UINT2"), ("int_val", "B")),
}
"""The repeated field that holds a data type's values, and the `struct` code of one."""
_NARROW_BITS = {"DT_INT4": 4, "DT_INT2": 2, "DT_UINT4": 4, "DT_UINT2": 2}
_LARGEST_SPELLED_SPLAT = 16
_LARGEST_SPELLED_STRINGS = 4096


def read_dtype(number: int) -> Attribute:
    if number == 0:
        return UNKNOWN_ELEMENT
    if number not in dtypes.by_number:
        raise CompileError(f"{number} is not the number of a data type")
    return dtypes.by_number[number].element


def dtype_number(type_: Attribute) -> int:
    if isinstance(types.element_type(type_), NoneType):
        return 0
    if (dtype := dtypes.dtype_of(type_)) is None:
        raise CompileError(f"TensorFlow has no data type for '{type_}'")
    return dtype.number


def read_shape(shape: Message) -> Shape:
    return None if shape.unknown_rank else tuple([None if dim.size < 0 else dim.size for dim in shape.dim])


def write_shape(shape: Shape, proto: Message) -> None:
    proto.unknown_rank = shape is None
    for size in shape or ():
        proto.dim.add(size=-1 if size is None else size)


def listed_numbers(tensor: Message, dtype: str) -> bytes:
    """The bytes of the values in the repeated field that `dtype` uses."""
    if dtype in _FLOAT_FIELDS:
        # A packed field's wire form is the bits themselves. Python's floats would quieten a NaN.
        field, code = _FLOAT_FIELDS[dtype]
        size = len(getattr(tensor, field)) * struct.calcsize(code)
        alone = protos.copy(tensor)
        alone.DiscardUnknownFields()
        for other, _ in alone.ListFields():
            if other.name != field:
                alone.ClearField(other.name)
        return alone.SerializeToString()[-size:] if size else b""
    if dtype not in _INTEGER_FIELDS:
        return tensor.float8_val
    field, code = _INTEGER_FIELDS[dtype]
    values, mask = getattr(tensor, field), 256 ** struct.calcsize(code) - 1
    return struct.pack(f"<{len(values)}{code.upper()}", *[value & mask for value in values])


def _number_bytes(tensor: Message, dtype: str, type_: Attribute, size: int, count: int) -> bytes:
    """The bytes of every element, or of one that is repeated."""
    if content := tensor.tensor_content:
        if len(content) != size * count:
            raise CompileError(f"{len(content)} bytes do not fit '{type_}', which takes {size * count}")
        return content
    data = listed_numbers(tensor, dtype)[: size * count]  # TensorFlow ignores any more.
    if len(data) % size:
        raise CompileError(f"{-(-len(data) // size)} values do not fit '{type_}', which takes {count}")
    if len(data) <= size:
        return data or bytes(size if count else 0)
    _check_padding(type_, size * count, len(data))
    return data + data[-size:] * (count - len(data) // size)  # The last value fills the rest.


def _check_padding(type_: Attribute, needed: int, given: int) -> None:
    if needed > max(given, MAX_EXPANDED_SPLAT_BYTES):
        raise CompileError(
            f"'{type_}' would expand to {needed} bytes; the limit is {MAX_EXPANDED_SPLAT_BYTES}"
        )


def _packed_strings(content: bytes, count: int) -> Iterator[bytes]:
    """The strings in `tensor_content`: all their lengths as varints, then all their bytes."""
    lengths: list[int] = []
    position = length = shift = 0
    while len(lengths) < count and position < len(content) and shift < 64:
        length |= (content[position] & 0x7F) << shift
        shift += 7
        if content[position] < 0x80:
            lengths.append(length)
            length = shift = 0
        position += 1
    if len(lengths) != count or position + sum(lengths) != len(content):
        raise CompileError(f"{len(content)} bytes do not fit a tensor of {count} strings")
    for length in lengths:
        yield content[position : position + length]
        position += length


def _read_strings(tensor: Message, type_: Attribute, count: int) -> Elements:
    if tensor.tensor_content:
        return elements.from_strings(type_, list(_packed_strings(tensor.tensor_content, count)))
    values = (list(tensor.string_val) or [b""])[:count]
    if 1 < len(values) < count:
        _check_padding(type_, count * (len(values[-1]) + 256), 0)  # Each string is an object in memory.
        values += values[-1:] * (count - len(values))
    return elements.from_strings(type_, values)


def _widening_table(dtype: str) -> bytes:
    bits = _NARROW_BITS[dtype]
    sign = 0 if dtype.startswith("DT_U") else 1 << bits - 1
    return bytes((((byte % (1 << bits)) ^ sign) - sign) & 0xFF for byte in range(256))


def read_tensor(tensor: Message) -> Elements:
    element, shape = types.without_ref(read_dtype(tensor.dtype)), read_shape(tensor.tensor_shape)
    type_ = types.tensor_type(shape, element)
    count, dtype = types.element_count(type_), dtypes.dtype_of(element)
    if count is None or count > MAX_SIZE:
        raise CompileError(f"a constant cannot have the shape of '{type_}'")
    if element == tf_type.string:
        return _read_strings(tensor, type_, count)
    if dtype is None or isinstance(element, tf_type.ElementType):
        if dtype is not None and isinstance(element, tf_type.QuantizedType):
            _number_bytes(tensor, dtype.name, type_, elements.item_size(element.STORAGE), count)
        return TensorProtoAttr(type_, BytesAttr(TENSOR_PREFIX + protos.to_line(tensor).encode()))
    data = _number_bytes(tensor, dtype.name, type_, elements.item_size(element), count)
    if dtype.name in _NARROW_BITS:
        data = data.translate(_widening_table(dtype.name))
    return elements.from_bytes(type_, data)


def _list_numbers(data: bytes, dtype: str, tensor: Message) -> None:
    if dtype in _FLOAT_FIELDS:
        number = tensor.DESCRIPTOR.fields_by_name[_FLOAT_FIELDS[dtype][0]].number
        framed = type(tensor)(tensor_content=data).SerializeToString()  # A packed field looks the same.
        tensor.MergeFromString(bytes([number << 3 | 2]) + framed[1:] if data else b"")
    elif dtype in _INTEGER_FIELDS:
        field, code = _INTEGER_FIELDS[dtype]
        values = [value for (value,) in struct.iter_unpack(f"<{code}", data)]
        getattr(tensor, field).extend(map(bool, values) if dtype == "DT_BOOL" else values)
    else:
        tensor.float8_val = data


def _is_nan(item: bytes, dtype: str) -> bool:
    code = _FLOAT_FIELDS.get(dtype, ("", ""))[1]
    return bool(code) and any(value != value for (value,) in struct.iter_unpack(f"<{code}", item))


def usual_count(constant: Elements, conventions: Conventions = OURS) -> int:
    """How many values are listed, the last of which fills the rest; or PACKED."""
    count, dtype = prod(elements.shape(constant)), dtypes.by_number[dtype_number(constant.type)].name
    if isinstance(constant, StringElementsAttr):
        is_long = (
            len(constant.values) == 1
            and count * (len(constant.values.data[0].data) + 1) > _LARGEST_SPELLED_STRINGS
        )
        return 1 if is_long else count
    item = elements.splat_bytes(constant) if elements.is_numbers(constant) else None
    is_listed = conventions.lists_repeated_values
    if not count or (item is not None and is_listed and not any(item)):
        return 0
    # As a number in a text file, a NaN would lose its payload.
    if item is not None and (is_listed or count == 1 or count > _LARGEST_SPELLED_SPLAT):
        return PACKED if _is_nan(item, dtype) and not isinstance(constant, elements.SplatElementsAttr) else 1
    return count if is_listed and dtype in ("DT_HALF", "DT_BFLOAT16") else PACKED


def stated_count(tensor: Message, constant: Elements) -> int:
    """As `usual_count`, for the `tensor` that `constant` was read from."""
    dtype = dtypes.by_number[dtype_number(constant.type)].name
    field = (_FLOAT_FIELDS | _INTEGER_FIELDS).get(
        dtype, ["string_val" if dtype == "DT_STRING" else "float8_val"]
    )[0]
    listed, count = len(getattr(tensor, field)) // (1 + ("complex" in field)), prod(elements.shape(constant))
    return min(listed, count) if listed or not count or not tensor.tensor_content else PACKED


def write_values(constant: Elements, tensor: Message, listed: int) -> bool:
    """Say whether that many values tell them all. If not, write nothing."""
    dtype, count = dtypes.by_number[tensor.dtype].name, prod(elements.shape(constant))
    if isinstance(constant, StringElementsAttr):
        values = [value.data for value in constant.values]
        values = values * listed if len(values) == 1 and listed else values
        if fits := 0 <= listed <= count and set(values[listed:]) <= {values[listed - 1] if listed else b""}:
            tensor.string_val.extend(values[:listed])
        return fits
    assert elements.is_numbers(constant)
    if listed == PACKED:
        data, bits = elements.to_bytes(constant), 1 if dtype == "DT_BOOL" else _NARROW_BITS.get(dtype)
        tensor.tensor_content = data.translate(bytes(n % (1 << bits) for n in range(256))) if bits else data
        return True
    size = elements.item_size(elements.element_of(constant))
    data = constant.data.data if listed < 2 else elements.to_bytes(constant)
    head, rest = data[: listed * size], data[listed * size :]
    if fits := 0 <= listed <= count and rest == (head[-size:] or bytes(size)) * (len(rest) // size):
        _list_numbers(head, dtype, tensor)
    return fits


def write_tensor(constant: Elements, tensor: Message, conventions: Conventions = OURS) -> None:
    if isinstance(constant, elements.ElidedElementsAttr):
        raise CompileError("the values of this constant were elided when the text was printed").note(
            "print the module again without -mlir-elide-elementsattrs-if-larger"
        )
    if isinstance(constant, TensorProtoAttr):
        protos.merge_line(constant.data.data.removeprefix(TENSOR_PREFIX), tensor)
        return
    if isinstance(constant, elements.SparseElementsAttr):
        from tfdialect.ir import arrays  # NumPy is slow to import.

        constant = arrays.from_array(arrays.to_array(constant), elements.element_of(constant))
    tensor.dtype = dtype_number(constant.type)
    write_shape(elements.shape(constant), tensor.tensor_shape)
    if 0 not in elements.shape(constant):
        write_values(constant, tensor, usual_count(constant, conventions))
