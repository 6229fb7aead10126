"""Ops that move data about: reshapes, casts, concatenations, tiles and lists."""

from collections.abc import Sequence

from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.ir import elements, types
from tfdialect.ir.marks import CLUSTER_MARKS
from tfdialect.ir.traversal import users
from tfdialect.rewrite import values
from tfdialect.rewrite.values import rank, shape, static_shape

from .folds import shape_constant
from .rules import Match, Outcome, is_constant, reads_ref, rule

_UNARY = ("Neg", "Log1p")
_NEUTRAL = {"AddV2": None, "Sub": 0, "Mul": 1, "RealDiv": 1}
"""The binary ops that move across a concatenation, and the right operand that stands in for a missing one."""


@rule("Reshape")
def redundant_reshape(m: Match) -> Outcome:
    if inner := m.producer(m.operands[0], "Reshape"):
        return m.new("Reshape", inner.operands[0], m.operands[1])


@rule("Reshape")
def reshape_to_self_shape(m: Match) -> Outcome:
    x, dims = m.operands
    if (source := m.producer(dims, "Shape")) and source.operands[0] is x:
        return m.forward(x)


@rule("Bitcast")
def bitcast_nested(m: Match) -> Outcome:
    if inner := m.producer(m.operands[0], "Bitcast"):
        steps = [types.element_type(each) for each in (*inner.operand_types, *inner.result_types, m.type)]
        # With three widths, the two casts give another shape than one does.
        if all(map(values.is_number, steps)) and len(set(map(elements.item_size, steps))) < 3:
            return m.new("Bitcast", inner.operands[0])


@rule("Pack")
def pack_to_reshape(m: Match) -> Outcome:
    dims = types.static_shape(m.type)
    if len(m.operands) == 1 and static_shape(m.operands[0]) is not None and dims and max(dims) < 1 << 31:
        return m.new("Reshape", m.operands[0], m.constant(values.vector(dims)))


@rule("ShapeN")
def shape_n_of_known_shapes(m: Match) -> Outcome:
    if len(m.operands) != len(m.op.results):
        return None
    known = [shape_constant(x.type, type_) for x, type_ in zip(m.operands, m.op.result_types, strict=True)]
    rest = [index for index, constant in enumerate(known) if constant is None]
    if len(rest) == len(known) != 1:
        return None
    constants = [
        None if each is None else m.constant(each, type_)
        for each, type_ in zip(known, m.op.result_types, strict=True)
    ]
    operands, results = [m.operands[i] for i in rest], [m.op.results[i].type for i in rest]
    computed = iter(
        m.new_op("ShapeN" if len(rest) > 1 else "Shape", operands, results).results if rest else ()
    )
    return [constant or next(computed) for constant in constants]


@rule("ConcatV2")
def unary_out_of_concat(m: Match) -> Outcome:
    *parts, axis = m.operands
    if parts and (first := m.producer(parts[0], *_UNARY)):
        inputs = [op.operands[0] for part in parts if (op := m.producer(part, first.kind))]
        if len(inputs) == len(parts):
            return m.new(first.kind, m.new("ConcatV2", *inputs, axis))


@rule("ConcatV2")
def binary_out_of_concat(m: Match) -> Outcome:
    """concat(x * a, y * b) is concat(x, y) * [a, b], for columns x and y and scalars a and b."""
    *parts, axis = m.operands
    first = m.producer(parts[0], *_NEUTRAL) if parts else None
    if not first or (last := values.one_int(axis)) is None or last < 0 or types.shape_of(m.type) is None:
        return None
    ops = [m.producer(part, first.kind) for part in parts]
    side = int(rank(first.operands[1]) == 0)  # Where the scalars are.
    columns = [op.operands[1 - side] if op else part for op, part in zip(ops, parts, strict=True)]
    scalars = [op and op.operands[side] for op in ops]
    if any(rank(each) != 0 for each in scalars if each) or any(
        (shape(column) or ())[last:] != (1,) for column in columns
    ):
        return None
    if missing := scalars.count(None):
        neutral = _NEUTRAL[first.kind]
        if 2 * missing >= len(parts) or neutral is None or not values.is_float(m.type):
            return None
        if side == 0 and first.kind != "Mul":
            return None
        filler = m.constant(values.filled(neutral, (), m.type))
        scalars = [each or filler for each in scalars]
    row = types.with_shape(m.type, [len(parts)])
    joins = [
        lambda: m.new("Pack", *filter(None, scalars), type_=row, axis=0),
        lambda: m.new("ConcatV2", *columns, m.constant(values.scalar(last, axis.type))),
    ]
    return m.new(first.kind, *(join() for join in (joins[::-1] if side else joins)))


@rule("Unpack")
def unary_into_unpack(m: Match) -> Outcome:
    """One op on the whole tensor in place of the same op on every slice."""
    unaries: list[Operation] = []
    for result in m.op.results:
        user = result.get_user_of_unique_use()
        if user is None or tf.kind_of(user) not in _UNARY or user.name != (unaries or [user])[0].name:
            return None
        if any(user.attributes.get(name) != m.op.attributes.get(name) for name in CLUSTER_MARKS):
            return None
        unaries.append(user)
    if unaries and not reads_ref(m.op):
        whole = m.new(unaries[0].name.removeprefix("tf."), *m.operands, type_=m.operands[0].type)
        unpack = m.new_op("Unpack", [whole], [op.results[0].type for op in unaries], m.op.properties)
        unpack.location = m.op.location
        for op, result in zip(unaries, unpack.results, strict=True):
            m.rewriter.replace(op, [], [result])
        m.rewriter.erase(m.op)


def _broadcast(operands: Sequence[SSAValue]) -> tuple[int | None, ...] | None:
    result: tuple[int | None, ...] | None = ()
    for dims in map(static_shape, operands):
        result = None if result is None or dims is None else types.broadcast_dims(result, dims)
    return result


@rule("Tile")
def tile_into_broadcast(m: Match) -> Outcome:
    """An elementwise op repeats a dimension of size 1 by itself."""
    x, tiled = m.operands[0], m.op.results[0]
    if not is_constant(m.operands[1]) or static_shape(tiled) is None or reads_ref(m.op):
        return None
    if _broadcast([x, tiled]) != shape(tiled):
        return None
    for user in users(tiled):
        if isinstance(user, tf.TFOp) and (user.is_declared("broadcasts") or user.kind == "SelectV2"):
            operands = list(user.operands)
            operands[operands.index(tiled)] = x
            if (dims := _broadcast(operands)) is not None and dims == _broadcast(user.operands):
                user.operands = operands
                m.modified(user)
                m.modified()


def _only_users(value: SSAValue, kind: str) -> list[Operation]:
    """The ops that use `value`, if all are of one kind."""
    return users(value) if all(tf.kind_of(use.operation) == kind for use in value.uses) else []


@rule("Cast")
def read_variable_of_cast(m: Match) -> Outcome:
    if types.is_resource(m.operands[0].type):
        for read in _only_users(m.op.results[0], "ReadVariableOp"):
            read.operands = m.operands
            m.modified(read)
            m.modified()


@rule("TensorListFromTensor")
def list_item_to_gather(m: Match) -> Outcome:
    for get in [] if reads_ref(m.op) else _only_users(m.op.results[0], "TensorListGetItem"):
        item = Match(get, m.rewriter)
        axis = item.constant(values.scalar(0))
        item.finish(item.new("GatherV2", m.operands[0], get.operands[1], axis, batch_dims=0))
