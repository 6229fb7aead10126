"""The types of a node's results, as far as its own attributes give them. This is no shape inference."""

from collections.abc import Mapping, Sequence

from xdsl.ir import Attribute

from tfdialect.dialects import derived, tf_type
from tfdialect.dialects.tf_type import ResourceType, Shape, ShapeAttr, VariantType
from tfdialect.ir import attrs, elements, types
from tfdialect.ir.diagnostics import CompileError

from .nodes import Node

_HAS_SHAPE = {
    "Placeholder",
    "PlaceholderV2",
    "PlaceholderWithDefault",
    "Variable",
    "VariableV2",
    "InfeedDequeue",
}
_LAST_VERSION_WITH_AMBIGUOUS_SCALARS = 21


def shape_in(attribute: Attribute | None) -> Shape:
    return attribute.data if isinstance(attribute, ShapeAttr) else None


def shapes_in(attribute: Attribute | None, count: int) -> list[Shape]:
    """`count` shapes, all unknown unless `attribute` lists just as many."""
    listed = attrs.as_list(attribute) or ()
    return [shape_in(item) for item in listed] if len(listed) == count else [None] * count


def _holding(attribute: Attribute | None, shape: Shape) -> list[Attribute]:
    return [types.tensor_type(shape, attribute)] if attribute and types.is_type(attribute) else []


def argument_type(element: Attribute, attributes: Mapping[str, Attribute]) -> Attribute:
    """The type of an `_Arg` node, or of a function's argument, that has these attributes."""
    held = attrs.as_list(attributes.get("_handle_dtypes")) or ()
    if element == tf_type.resource and held:
        shapes = shapes_in(attributes.get("_handle_shapes"), len(held))
        subtypes = [
            type_ for dtype, shape in zip(held, shapes, strict=True) for type_ in _holding(dtype, shape)
        ]
        return types.unranked_type(ResourceType(subtypes))
    return types.tensor_type(shapes_in(attributes.get("_output_shapes"), 1)[0], element)


def result_types(node: Node, producer: int, use_output_shapes: bool) -> Sequence[Attribute]:
    kind, attributes, outputs = node.kind, node.attributes, node.outputs
    shapes: list[Shape] = [None] * len(outputs)
    if kind == "Const" and elements.is_elements(value := attributes.get("value")):
        if elements.element_of(value) != outputs[0] and "dtype" in attributes:
            raise CompileError(f"its value is a '{value.type}', but its dtype is {outputs[0]}", node.name)
        return [value.type]
    if kind == "VarHandleOp":
        held = _holding(attributes.get("dtype"), shape_in(attributes.get("shape")))
        return [types.scalar_type(ResourceType(held))]
    if kind in derived.LIST_MAKERS:
        return [types.scalar_type(VariantType(_holding(attributes.get("element_dtype"), None)))]
    if kind == "_Arg":
        return [argument_type(outputs[0], attributes)]
    if kind in _HAS_SHAPE:
        shapes = [shape_in(attributes.get("shape"))]
        is_old = kind == "Variable" or (
            kind == "Placeholder" and producer <= _LAST_VERSION_WITH_AMBIGUOUS_SCALARS
        )
        if is_old and shapes == [()]:  # These wrote an unknown shape as a scalar's.
            shapes = [None]
    elif kind in derived.RESULT_SHAPES:
        shapes = shapes_in(attributes.get(derived.RESULT_SHAPES[kind]), len(outputs))
    elif use_output_shapes:
        shapes = shapes_in(attributes.get("_output_shapes"), len(outputs))
    return list(map(types.tensor_type, shapes, outputs))
