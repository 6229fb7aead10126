"""Ops that measure tensors, or compute with shapes and axes."""

from __future__ import annotations

from xdsl.ir import Attribute

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.tf_type import Shape
from ..ir import dims, facts, types
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.elements import Elements
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .support import axis_of, indices_below, ints


def measured(shape: Shape, result: Attribute) -> Fact:
    """The vector of these sizes. One that does not fit in the type `result` is unknown."""
    if shape is None:
        return Fact((None,))
    return facts.with_items((len(shape),), [n if values.fit([n or 0], result) else None for n in shape])


def shape_constant(of: Attribute, result: Attribute) -> Elements | None:
    """The shape of the type `of`, as a constant of the type `result`."""
    shape = types.static_shape(of)
    if shape is not None and values.fit(shape, result):
        fits = types.shapes_compatible(types.shape_of(result), (len(shape),))
        return values.vector(shape, result) if fits else None


def _infer_shapes(*inputs: Fact, op: tf.TFOp) -> Inferred:
    return [measured(x.shape, type_) for x, type_ in zip(inputs, op.result_types, strict=False)]


def _shapes(*inputs: Array) -> list[Array]:
    return [np.array(x.shape, np.int64) for x in inputs]


@pattern
def known_shape(op: tf.ShapeOp, rw: Rewriter) -> Outcome:
    return shape_constant(op.input.type, rw.type)


@pattern
def shape_n_of_known_shapes(op: tf.ShapeNOp, rw: Rewriter) -> Outcome:
    require(len(op.input) == len(op.output), "it has not one result for each operand")
    known = [shape_constant(x.type, type_) for x, type_ in zip(op.input, op.result_types, strict=True)]
    rest = [index for index, constant in enumerate(known) if constant is None]
    if len(rest) == len(known) != 1:
        return None
    constants = [None if each is None else rw.constant(each) for each in known]
    kind = tf.ShapeNOp if len(rest) > 1 else tf.ShapeOp
    inputs, result_types = [op.input[i] for i in rest], [op.output[i].type for i in rest]
    computed = iter(rw.add(kind.create(operands=inputs, result_types=result_types)).results if rest else ())
    return [constant or next(computed) for constant in constants]


define("Shape", infer=_infer_shapes, compute=_shapes, folds=[known_shape])
define("ShapeN", infer=_infer_shapes, compute=_shapes, patterns=[shape_n_of_known_shapes])


def _infer_size(x: Fact, *, op: tf.SizeOp) -> Inferred:
    return measured((dims.product(x.shape),), op.output.type)._replace(shape=())


def _size(x: Array) -> int:
    return x.size


@pattern
def known_size(op: tf.SizeOp, rw: Rewriter) -> Outcome:
    if (count := types.element_count(op.input.type)) is not None and values.fit([count], rw.type):
        return values.scalar(count, rw.type)


define("Size", infer=_infer_size, compute=_size, folds=[known_size])


def _infer_rank(x: Fact) -> Inferred:
    return facts.with_items((), [None if x.shape is None else len(x.shape)])


def _rank(x: Array) -> int:
    return x.ndim


@pattern
def known_rank(op: tf.RankOp, rw: Rewriter) -> Outcome:
    if (rank := values.rank(op.input)) is not None and values.fit([rank], rw.type):
        return values.scalar(rank, rw.type)


define("Rank", infer=_infer_rank, compute=_rank, folds=[known_rank])


def _infer_broadcast_args(a: Fact, b: Fact) -> Inferred:
    m, n = a.size(0), b.size(0)
    return (None if m is None or n is None else max(m, n),)


def _broadcast_args(a: Array, b: Array) -> Array:
    return np.array(dims.broadcast(tuple(ints(a)), tuple(ints(b))), np.int64)


def _broadcast_gradient_args(a: Array, b: Array) -> list[Array]:
    full = len(_broadcast_args(a, b))
    padded = [np.array([1] * (full - shape.size) + ints(shape)) for shape in (a, b)]
    return [np.flatnonzero((shape == 1) & (ints(a) != ints(b))) for shape in padded]


define(
    "BroadcastArgs", infer=_infer_broadcast_args, compute=_broadcast_args, selects=True, computes_sizes=True
)
define(
    "BroadcastGradientArgs",
    infer="-> [?]",
    compute=_broadcast_gradient_args,
    selects=True,
    computes_sizes=True,
)


def _infer_concat_offset(axis: Fact, *shapes: Fact) -> Inferred:
    return [each.shape for each in shapes]


def _concat_offset(axis: Array, *shapes: Array) -> list[Array]:
    table = np.stack(shapes)
    along = indices_below(table.shape[1]) == axis_of(axis, table.shape[1])
    require(((table == table[0]) | along).all(), "the shapes differ off the axis")
    return list((np.cumsum(table, 0) - table) * along)


define("ConcatOffset", infer=_infer_concat_offset, compute=_concat_offset, computes_sizes=True)


def _invert_permutation(x: Array) -> Array:
    require(x.ndim == 1 and sorted(ints(x)) == list(range(x.size)), "the input is not a permutation")
    return np.argsort(x)


define("InvertPermutation", infer="*s -> *s", compute=_invert_permutation, computes_sizes=True)
