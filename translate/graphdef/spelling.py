"""How a node spelt its attributes, where MLIR's values do not say and we would spell them otherwise."""

from collections.abc import Mapping

from xdsl.dialects.builtin import DictionaryAttr
from xdsl.ir import Attribute

from tfdialect.dialects import op_table
from tfdialect.ir import attrs, elements

from .. import protos
from ..protos import Message
from . import marks, tensors
from .attributes import MANGLED, AttributeReader, dimensions
from .nodes import Node


def _has_values(attribute: Attribute | None) -> bool:
    return elements.is_numbers(attribute) or isinstance(attribute, elements.StringElementsAttr)


def marks_of(node: Node, reader: AttributeReader) -> dict[str, Attribute]:
    found: dict[str, attrs.Value] = {}
    stated = node.proto.attr
    if elements.is_elements(value := node.attributes.get("value")) and _has_values(value):
        listed = tensors.stated_count(stated["value"].tensor, value)
        found |= {} if listed == tensors.usual_count(value) else {marks.LISTED_VALUES: listed}
    if reader.has_oddities:
        names = {key: [dim.name for dim in dimensions(stated[key])] for key in sorted(stated)}
        found[marks.DIMENSION_NAMES] = {key: each for key, each in names.items() if any(each)}
        found[marks.PLAIN_STRINGS] = [key for key in sorted(stated) if stated[key].s.startswith(MANGLED)]
    return {key: attrs.to_attribute(each) for key, each in found.items() if each not in ([], {})}


def plain_strings(kind: str, attributes: Mapping[str, Attribute]) -> list[str]:
    """The attributes that are strings, even if they look like older MLIR's spelling of a type."""
    signature = op_table.signature(kind)
    declared = [key for key, each in signature.attrs.items() if each.kind == "string"] if signature else []
    return declared + (attrs.as_strs(attributes.get(marks.PLAIN_STRINGS)) or [])


def restore(attributes: Mapping[str, Attribute], node_def: Message) -> None:
    """A mark that no longer fits the value has no effect."""
    listed, value = attrs.as_int(attributes.get(marks.LISTED_VALUES)), attributes.get("value")
    if listed is not None and elements.is_elements(value) and _has_values(value):
        tensor = node_def.attr["value"].tensor
        respelt = protos.new("TensorProto", dtype=tensor.dtype, tensor_shape=tensor.tensor_shape)
        if tensors.write_values(value, respelt, listed):
            tensor.CopyFrom(respelt)
    if isinstance(table := attributes.get(marks.DIMENSION_NAMES), DictionaryAttr):
        for key in filter(node_def.attr.__contains__, table.data):
            names, found = attrs.as_strs(table.data[key]) or (), dimensions(node_def.attr[key])
            for dim, name in zip(found, names, strict=True) if len(found) == len(names) else ():
                dim.name = name
