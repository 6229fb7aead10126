"""Reads upstream's flags `-tf-input-arrays`, `-tf-input-data-types` and `-tf-input-shapes`."""

import re

from xdsl.ir import Attribute

from tfdialect.dialects.tf_type import HandleType, Shape
from tfdialect.ir import dtypes, types
from tfdialect.ir.diagnostics import CompileError

from .boundary import Feed

_DATA_TYPE = re.compile(r"(\w+)(?:\((?:([^:()]*):)?(\w+)\))?")
_COMMA_OUTSIDE_PARENTHESES = re.compile(r",(?![^(]*\))")


def parse_feeds(names: str, data_types: str, shapes: str) -> list[Feed]:
    arrays = [name.strip() for name in names.split(",") if name.strip()]
    elements = _COMMA_OUTSIDE_PARENTHESES.split(data_types) if data_types else [""] * len(arrays)
    sizes = shapes.split(":") if shapes else [""] * len(arrays)
    for noun, given in ("data types", elements), ("shapes", sizes):
        if len(given) != len(arrays):
            raise CompileError(f"there are {len(arrays)} input arrays, but {len(given)} {noun}")
    return list(map(Feed, arrays, map(_element, elements), map(_shape, sizes)))


def _shape(text: str) -> Shape:
    if text.strip() == "*":
        return None
    sizes = [size.strip() for size in text.split(",") if size.strip()]
    if not all(re.fullmatch(r"\?|-1|[0-9]{1,18}", size) for size in sizes):
        raise CompileError(f"'{text}' is not a shape, such as 1,?,3")
    return tuple(int(size) if size.isdecimal() else None for size in sizes)


def _named(name: str) -> Attribute:
    if name.upper() not in dtypes.by_name:
        raise CompileError(f"'{name}' is not a data type, such as DT_FLOAT")
    return dtypes.by_name[name.upper()].element


def _element(text: str) -> Attribute | None:
    if text.strip() in ("", "DT_INVALID"):
        return None
    match = _DATA_TYPE.fullmatch(text.strip())
    element = _named(match[1] if match else text)
    if match is None or match[3] is None:
        return element
    if not isinstance(element, HandleType):
        raise CompileError(f"'{text}' is not a data type: only DT_RESOURCE and DT_VARIANT hold another")
    return type(element)([types.tensor_type(_shape(match[2] or ""), _named(match[3]))])
