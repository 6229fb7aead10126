"""The attributes that a node has in a GraphDef and that its op's types imply, such as `T` and `N`."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import accumulate

from xdsl.dialects.builtin import NoneType
from xdsl.ir import Attribute

from ..ir import attrs, types
from . import op_table
from .op_table import Arg
from .tf_type import ShapeAttr

UNKNOWN_ELEMENT = NoneType()
"""The element type of a result of an unknown op, where nothing in the graph says what it is."""

RESULT_SHAPES = {
    **dict.fromkeys(
        ("If", "StatelessIf", "Case", "StatelessCase", "While", "StatelessWhile"), "output_shapes"
    ),
    **dict.fromkeys(("IteratorGetNext", "IteratorGetNextSync"), "output_shapes"),
    **dict.fromkeys(("MultiDeviceIteratorGetNextFromShard", "OptionalGetValue"), "output_shapes"),
    "UncompressElement": "output_shapes",
    "InfeedDequeueTuple": "shapes",
}
"""For each op that has one, the attribute that lists the shapes of its results."""
LIST_MAKERS = ("EmptyTensorList", "TensorListReserve")


def stated_size(arg: Arg, attributes: Mapping[str, Attribute]) -> int | None:
    """How many tensors `arg` stands for, if the attributes say."""
    if arg.number_attr:
        return attrs.as_int(attributes.get(arg.number_attr))
    if arg.type_list_attr:
        listed = attrs.as_list(attributes.get(arg.type_list_attr))
        return None if listed is None else len(listed)
    return 1


def group_sizes(
    args: Sequence[Arg], count: int, attributes: Mapping[str, Attribute], side: str
) -> list[int] | None:
    """How `count` tensors divide among `args`, or None if they do not. `side` is `operand` or `result`."""
    lists = sum(arg.is_list for arg in args)
    candidates: list[list[int | None]] = [[None if arg.is_list else 1 for arg in args]]
    if lists > 1:
        segments = attrs.as_ints(attributes.get(f"{side}SegmentSizes")) or []
        candidates[:0] = [[*segments], [stated_size(arg, attributes) for arg in args]]
    for stated in candidates:
        each = (count - sum(size or 0 for size in stated)) // max(stated.count(None), 1)
        sizes = [each if size is None else size for size in stated]
        if len(sizes) == len(args) and sum(sizes) == count and min(sizes, default=0) >= 0:
            return sizes
    return None


def from_args(args: Sequence[Arg], runs: Sequence[Sequence[Attribute]]) -> dict[str, Attribute]:
    """The attributes that follow from the types of the tensors that each of `args` stands for."""
    found: dict[str, Attribute] = {}
    for arg, run in zip(args, runs, strict=False):
        if arg.number_attr:
            found.setdefault(arg.number_attr, attrs.integer(len(run)))
        if arg.type_list_attr:
            if UNKNOWN_ELEMENT not in (listed := list(map(types.plain_element, run))):
                found.setdefault(arg.type_list_attr, attrs.array(listed))
        elif arg.type_attr and run and not isinstance(element := types.plain_element(run[0]), NoneType):
            found.setdefault(arg.type_attr, element)
    return found


@cache
def implied_names(kind: str) -> frozenset[str]:
    """The attributes that the op's types may stand for."""
    signature, declaration = op_table.signature(kind), op_table.declaration(kind)
    args = () if signature is None else (*signature.inputs, *signature.outputs)
    names = (name for arg in args for name in (arg.type_attr, arg.number_attr, arg.type_list_attr))
    return frozenset([*names, *(() if declaration is None else declaration.derived)])


def derived_attributes(
    kind: str,
    operand_types: Sequence[Attribute],
    result_types: Sequence[Attribute],
    attributes: Mapping[str, Attribute],
) -> dict[str, Attribute]:
    """What the types say of a node whose op is `kind`. `attributes` helps to tell lists of operands apart."""
    found: dict[str, Attribute] = {}
    if (signature := op_table.signature(kind)) is None:
        return found
    for args, tensors, side in (
        (signature.inputs, operand_types, "operand"),
        (signature.outputs, result_types, "result"),
    ):
        if (sizes := group_sizes(args, len(tensors), attributes, side)) is not None:
            ends = accumulate(sizes)
            runs = [tensors[end - size : end] for size, end in zip(sizes, ends, strict=True)]
            found = from_args(args, runs) | found
    if kind in RESULT_SHAPES:
        found[RESULT_SHAPES[kind]] = attrs.array(ShapeAttr(types.shape_of(type_)) for type_ in result_types)
    elif kind == "PlaceholderWithDefault" and "shape" not in attributes:
        found["shape"] = ShapeAttr(types.shape_of(result_types[0]))
    elif kind == "VarHandleOp" and (held := types.subtypes(result_types[0])):
        found |= {"dtype": types.plain_element(held[0]), "shape": ShapeAttr(types.shape_of(held[0]))}
    elif kind in LIST_MAKERS and (held := types.subtypes(result_types[0])):
        found["element_dtype"] = types.plain_element(held[0])
    return found
