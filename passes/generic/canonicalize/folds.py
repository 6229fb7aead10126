"""Ops that are equal to one of their operands, or to a constant that needs no kernel."""

from math import prod

from xdsl.dialects.builtin import i1
from xdsl.ir import Attribute

from tfdialect.dialects.tf_type import ShapeAttr
from tfdialect.ir import attrs, types
from tfdialect.ir.elements import Elements
from tfdialect.rewrite import values
from tfdialect.rewrite.values import ints, is_all, never_broadcasts, one_int, shape, static_shape

from .rules import Match, Outcome, is_constant, rule, trait_rule


@rule("AddV2", "Sub", "Mul", "Div", "RealDiv", "Pow")
def neutral_operand(m: Match) -> Outcome:
    """x + 0, x - 0, x * 1, x / 1 and x ** 1. A constant on the left of + or * is first moved to the right."""
    x, y = m.operands
    if is_all(y, 0 if m.kind in ("AddV2", "Sub") else 1) and never_broadcasts(x, y):
        return None if values.is_complex(m.type) else m.forward(x)


@rule("Pow")
def power_of_zero(m: Match) -> Outcome:
    if is_all(m.operands[1], 0) and (dims := types.static_shape(m.type)) is not None:
        return values.filled(1, dims, m.type)


@rule("AddN")
def add_n_of_zeros(m: Match) -> Outcome:
    terms = [value for value in m.operands if not is_all(value, 0)] or m.operands[:1]
    if len(terms) == 1 and (len(m.operands) == 1 or static_shape(terms[0]) is not None):
        return m.forward(terms[0])


@rule("LogicalAnd")
def and_with_false(m: Match) -> Outcome:
    for value in m.operands:
        if is_all(value, 0) and value.type == m.type and (dims := static_shape(value)) is not None:
            return values.spread(value, dims)


@rule("LeakyRelu")
def leaky_relu_of_slope_one(m: Match) -> Outcome:
    if attrs.get_float(m.op, "alpha") == 1:
        return m.forward(m.operands[0])


@rule("Cast", "Bitcast")
def cast_to_same_type(m: Match) -> Outcome:
    return m.forward(m.operands[0])


@rule("Reshape", "BroadcastTo")
def reshape_to_same_shape(m: Match) -> Outcome:
    if static_shape(m.operands[0]) is not None:
        return m.forward(m.operands[0])


@rule("Sum")
def sum_over_no_axes(m: Match) -> Outcome:
    if shape(m.operands[0]) is not None and not attrs.get_bool(m.op, "keep_dims"):
        return m.forward(m.operands[0])


@rule("Tile")
def tile_once(m: Match) -> Outcome:
    if is_all(m.operands[1], 1):
        return m.forward(m.operands[0])


@rule("EnsureShape")
def ensure_known_shape(m: Match) -> Outcome:
    wanted, found = attrs.get_typed(m.op, "shape", ShapeAttr), shape(m.operands[0])
    if wanted is not None and types.join_shapes(wanted.data, found) == wanted.data:
        return m.forward(m.operands[0])


@rule("Transpose")
def transpose_in_place(m: Match) -> Outcome:
    if (order := ints(m.operands[1])) is not None and order == list(range(len(order))):
        return m.forward(m.operands[0])


@rule("Transpose")
def transpose_back(m: Match) -> Outcome:
    inner = m.producer(m.operands[0], "Transpose")
    # A pair across the edge of a device region is a choice of layout for the transfer.
    if inner and (inner.parent is m.op.parent or values.is_float8(m.type)):
        first, second = ints(inner.operands[1]), ints(m.operands[1])
        if first and second and sorted(first) == sorted(second) == list(range(len(first))):
            return m.forward(inner.operands[0]) if [first[axis] for axis in second] == sorted(first) else None


def shape_constant(of: Attribute, result: Attribute) -> Elements | None:
    dims = types.static_shape(of)
    if dims is None or not values.fit(dims, result):
        return None
    return (
        values.vector(dims, result) if types.shapes_compatible(types.shape_of(result), (len(dims),)) else None
    )


@rule("Shape")
def known_shape(m: Match) -> Outcome:
    return shape_constant(m.operands[0].type, m.type)


@rule("VariableShape", "TensorListElementShape")
def known_shape_in_handle(m: Match) -> Outcome:
    if len(held := types.subtypes(m.operands[0].type)) == 1:
        return shape_constant(held[0], m.type)


@rule("Rank")
def known_rank(m: Match) -> Outcome:
    if (rank := values.rank(m.operands[0])) is not None and values.fit([rank], m.type):
        return values.scalar(rank, m.type)


@rule("Size")
def known_size(m: Match) -> Outcome:
    if (dims := static_shape(m.operands[0])) is not None and values.fit([prod(dims)], m.type):
        return values.scalar(prod(dims), m.type)


@rule("StridedSlice")
def known_part_of_shape(m: Match) -> Outcome:
    def mask(name: str) -> int:
        return (attrs.get_int(m.op, f"{name}_mask") or 0) & 1

    source = m.producer(m.operands[0], "Shape")
    if not source or (dims := shape(source.operands[0])) is None or mask("ellipsis") or mask("new_axis"):
        return None
    begin, end, stride = map(one_int, m.operands[1:])
    if begin is None or end is None or not stride:
        return None
    if not mask("shrink_axis"):
        part = dims[None if mask("begin") else begin : None if mask("end") else end : stride]
    elif stride > 0 and not mask("begin") and -len(dims) <= begin < len(dims):
        part = (dims[begin],)
    else:
        return None
    known = [size for size in part if size is not None]
    if len(known) == len(part) and values.fit(known, m.type):
        return values.scalar(known[0], m.type) if mask("shrink_axis") else values.vector(known, m.type)


@rule("Pack")
def pack_of_own_shape(m: Match) -> Outcome:
    """[shape(x)[0], 28, 28], where x is ?x28x28."""
    first = m.producer(m.operands[0], "StridedSlice") if m.operands else None
    source = first and m.producer(first.operands[0], "Shape")
    if not first or not source or (dims := shape(source.operands[0])) is None:
        return None
    masks = [attrs.get_int(first, f"{name}_mask") or 0 for name in ("shrink_axis", "ellipsis", "new_axis")]
    takes_first = masks == [1, 0, 0] and list(map(one_int, first.operands[1:])) == [0, 1, 1]
    if takes_first and None not in dims[1:] and tuple(map(one_int, m.operands[1:])) == dims[1:]:
        return m.forward(source.results[0])


@rule("Fill")
def fill_with_constant(m: Match) -> Outcome:
    dims = types.static_shape(m.type)
    return values.spread(m.operands[1], ints(m.operands[0]) if dims is None else dims)


@rule("BroadcastTo")
def broadcast_of_splat(m: Match) -> Outcome:
    return values.spread(m.operands[0], types.static_shape(m.type))


@rule("Empty")
def empty_as_zeros(m: Match) -> Outcome:
    dims = types.static_shape(m.type)
    if dims is not None and is_constant(m.operands[0]) and values.is_number(m.type):
        return values.filled(0, dims, m.type)


@rule("ToBool")
def to_bool_of_known_shape(m: Match) -> Outcome:
    """Any tensor but a scalar is true if it has elements."""
    (x,) = m.operands
    if (dims := shape(x)) == ():
        return m.forward(x)
    if dims is not None and (0 in dims or None not in dims):
        return values.filled(int(0 not in dims), (), i1)


@rule("Assert")
def assert_true(m: Match) -> Outcome:
    if ints(m.operands[0]) == [1]:
        return []


@trait_rule("involution")
def involution(m: Match) -> Outcome:
    if inner := m.producer(m.operands[0], m.kind):
        return m.forward(inner.operands[0])


@trait_rule("idempotent")
def idempotent(m: Match) -> Outcome:
    if m.producer(m.operands[0], m.kind):
        return m.forward(m.operands[0])


@trait_rule("commutative")
def constants_last(m: Match) -> Outcome:
    if (ordered := tuple(sorted(m.operands, key=is_constant))) != m.operands:
        m.op.operands = ordered
        m.modified()
