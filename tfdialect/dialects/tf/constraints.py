"""Upstream's constraints on types and attributes. The op table has their words, and this reads them."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from xdsl.dialects import builtin
from xdsl.dialects.builtin import IntegerAttr, IntegerType, NoneType, SymbolRefAttr
from xdsl.ir import Attribute

from ...ir import attrs, dtypes, elements, types
from ...ir.identity import by_identity
from ..tf_type import ShapeAttr


class Tensor(NamedTuple):
    """All that constraints ask of a type. It is far quicker to hash."""

    dtype: str
    """`FLOAT` for `DT_FLOAT` and its ref. `?` if the graph does not say, and empty if it has no dtype."""
    rank: int | None


@by_identity
def describe(type_: Attribute) -> Tensor:
    element, shape = types.plain_element(type_), types.shape_of(type_)
    name = "DT_?" if isinstance(element, NoneType) else getattr(dtypes.dtype_of(element), "name", "")
    return Tensor(name[3:] if types.is_tensor(type_) else "", None if shape is None else len(shape))


_FLOAT, _SIGNED, _UNSIGNED = r"HALF|BFLOAT16|DOUBLE|FLOAT.*", r"INT\d+", r"UINT\d+"
_ELEMENTS = {
    "tf.dtype": ".+",
    "any type": ".*",
    "number": rf"{_FLOAT}|Q?U?INT\d+|COMPLEX\d+",
    "floating-point": _FLOAT,
    "integer": f"{_SIGNED}|{_UNSIGNED}",
    "signed integer": _SIGNED,
    "unsigned integer": _UNSIGNED,
    "quantized": r"QU?INT\d+",
    "complex": r"COMPLEX\d+",
    "bool": "BOOL",
    "1-bit signless integer": "BOOL",
    "16-bit float": "HALF",
    "32-bit float": "FLOAT",
    "64-bit float": "DOUBLE",
    "32/64-bit float": "FLOAT|DOUBLE",
}
_SIZED = re.compile(r"([\d/]+)-bit (quantized )?(unsigned )?(?:sign\w+ )?(integer|complex)")


def _element_pattern(words: str) -> str:
    if words not in _ELEMENTS and (sized := _SIZED.fullmatch(words)):
        bits, quantized, unsigned, kind = sized.groups()
        stem = "Q" * bool(quantized) + "U" * bool(unsigned) + ("INT" if kind == "integer" else "COMPLEX")
        return f"{stem}({bits.replace('/', '|')})"
    return _ELEMENTS.get(words) or words.upper()


@cache
def allows_type(words: str, tensor: Tensor) -> bool:
    """`words` are such as `variadic of 1D tensor of bool or 32-bit float values`."""
    if tensor.dtype == "?" or not words:
        return True
    for rank, listed in re.findall(r"(?:(\d)D )?tensor of (.*?) values", words):
        pattern = "|".join(map(_element_pattern, listed.split(" or ")))
        if re.fullmatch(pattern, tensor.dtype) and rank in ("", str(tensor.rank)):
            return True
    return False


_Test = Callable[[Any], bool]


def _is_integer(width: int) -> _Test:
    expected = IntegerType(width)
    return lambda value: type(value) is IntegerAttr and value.type == expected


def _is_a(kind: type) -> _Test:
    return lambda value: isinstance(value, kind)


_VALUES: dict[str, _Test] = {
    "": lambda value: True,
    "32-bit float": _is_a(builtin.FloatAttr),
    "32-bit integer": _is_integer(32),
    "64-bit integer": _is_integer(64),
    "64-bit signless integer": _is_integer(64),
    "bool": attrs.is_bool,
    "constant vector/tensor": elements.is_elements,
    "dictionary": _is_a(builtin.DictionaryAttr),
    "flat symbol reference": _is_a(SymbolRefAttr),
    "float": _is_a(builtin.FloatAttr),
    "integer": lambda value: type(value) is IntegerAttr,
    "i1 dense": _is_a(builtin.DenseArrayBase),
    "string": lambda value: attrs.as_str(value) is not None,
    "symbol ref": lambda value: attrs.as_symbol(value) is not None,
    "symbol reference": lambda value: attrs.as_symbol(value) is not None,
    "shape": _is_a(ShapeAttr),
    "type": types.is_type,
    "unit": _is_a(builtin.UnitAttr),
}


@cache
def attribute_test(words: str) -> _Test:
    """`words` are such as `64-bit integer array attribute with at least 4 elements`."""
    kind, _, listed = words.partition(" whose value is ")
    if choices := re.findall(r"'(\w+)'", words) or (listed and listed.split(", or ")):
        return lambda value: attrs.as_str(value) in choices
    kind, _, minimum = kind.partition(" whose minimum value is ")
    kind, _, length = kind.lower().removesuffix(" elements").partition(" with at least ")
    item = re.sub(r"\b(array( of)?|attributes?|any|tensorflow)\b", "", kind).strip()
    holds = _VALUES[item]
    if minimum:
        return lambda value: holds(value) and value.value.data >= int(minimum)
    if "array" not in kind or "dense" in kind:
        return holds
    return lambda value: (
        (items := attrs.as_list(value)) is not None
        and len(items) >= int(length or 0)
        and all(map(holds, items))
    )


_WORDS = {
    "int": "integer",
    "shape": "TensorFlow shape",
    "type": "any type",
    "tensor": "constant vector/tensor",
    "func": "symbol reference",
}


def attribute_words(kind: str, allowed: list[str], minimum: int | None) -> str:
    """What upstream would say of an attribute of a signature."""
    item = kind.removeprefix("list(").removesuffix(")")
    if item != kind:
        words = f"{_WORDS.get(item, item)} array attribute"
        return f"{words} with at least {minimum} elements" if minimum else words
    words = f"{_WORDS.get(kind, kind)} attribute"
    if allowed:
        return f"{words} whose value is {', or '.join(allowed)}"
    return words if minimum is None else f"{words} whose minimum value is {minimum}"


def type_words(allowed: list[dtypes.DType]) -> str:
    """What upstream would say of a tensor of one of these types, or of any if there are none."""

    def named(name: str) -> str:
        if sized := re.fullmatch(r"(Q?)(U?)(INT|COMPLEX)(\d+)", name):
            quantized, unsigned, kind, bits = sized.groups()
            adjectives = "quantized " * bool(quantized) + "unsigned " * bool(unsigned)
            return f"{bits}-bit {adjectives}{'integer' if kind == 'INT' else 'complex'}"
        return next((words for words, pattern in _ELEMENTS.items() if pattern == name), name.lower())

    return f"tensor of {' or '.join(named(each.name[3:]) for each in allowed) or 'tf.dtype'} values"
