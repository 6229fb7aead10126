"""Fixes the shapes of a graph's inputs, as a user writes them."""

from collections.abc import Mapping

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from tfdialect.dialects.tf_type import Dims, ShapeAttr
from tfdialect.ir import attrs, dims, types
from tfdialect.ir.diagnostics import CompileError

from .retype import retype

_LONGEST_SIZE = 18


def parse_dims(text: str) -> Dims:
    """`1,?,3`, where -1 is an unknown size too. No text is a scalar."""
    words = [word.strip() for word in text.split(",")] if text.strip() else []
    for word in words:
        if word not in ("?", "-1") and not (
            word.isascii() and word.isdecimal() and len(word) <= _LONGEST_SIZE
        ):
            raise CompileError(f"bad size '{word}' in shape '{text}': expected a number, or ? for any size")
    if len(words) > dims.MAX_RANK:
        raise CompileError(f"a shape has {len(words)} dimensions; the limit is {dims.MAX_RANK}")
    return tuple(None if word in ("?", "-1") else int(word) for word in words)


def fix_shapes(module: ModuleOp, shapes: Mapping[SSAValue, Dims]) -> None:
    """Narrow function arguments and the results of placeholders. Each shape must fit what the graph says."""
    wanted: dict[SSAValue, Attribute] = {}
    for value, shape in shapes.items():
        owner = value.owner
        place = owner if isinstance(owner, Operation) else owner.parent_op()
        # A PlaceholderWithDefault gives its operand when it is not fed.
        defaults = owner.operand_types if isinstance(owner, Operation) else ()
        for what, type_ in ("input", value.type), *(("default value", each) for each in defaults):
            if not types.is_tensor(type_) or not types.shapes_compatible(types.shape_of(type_), shape):
                raise CompileError(
                    f"shape {dims.text(shape)} does not fit the {what}, of type '{type_}'", place
                )
        wanted[value] = types.with_shape(value.type, dims.merge(types.shape_of(value.type), shape))
    retype(module, wanted)
    for value in wanted:
        if isinstance(value, OpResult) and attrs.has(value.op, "shape"):
            attrs.put(value.op, "shape", ShapeAttr(types.shape_of(value.type)))
