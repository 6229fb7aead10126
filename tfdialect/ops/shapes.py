"""Ops that measure tensors, or compute with shapes and axes."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from xdsl.ir import Attribute, Operation, SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.leniency import was_graph
from ..dialects.tf_type import Shape
from ..ir import dims, facts, types
from ..ir.arrays import Array, np
from ..ir.diagnostics import warn
from ..ir.dims import Contradiction, require
from ..ir.elements import Elements
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from . import bounded
from .support import axis_of, indices_below, ints

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


def measured(shape: Shape, result: Attribute) -> Fact:
    """The vector of these sizes. One that does not fit in the type `result` is unknown."""
    if shape is None:
        return Fact((None,))
    return facts.with_items((len(shape),), [n if values.fit([n or 0], result) else None for n in shape])


def static_sizes(shape: Shape, *deciding: Tensor) -> tuple[int, ...]:
    """For a lowering, the shape of its result. If that is not known, the reason names an operand."""
    if shape is None or None in shape:
        raise Contradiction(f"the sizes {[each.ints for each in deciding]} do not give its result a shape")
    return cast(tuple[int, ...], shape)


def shape_constant(of: Attribute, result: Attribute) -> Elements | None:
    """The shape of the type `of`, as a constant of the type `result`."""
    shape = types.static_shape(of)
    if shape is not None and values.fit(shape, result):
        fits = types.shapes_compatible(types.shape_of(result), (len(shape),))
        return values.vector(shape, result) if fits else None


def verify_shape_of(type_: Attribute, result: SSAValue, number: str = "") -> None:
    """`result` must be able to hold the shape of `type_`. `number` says which of several results it is."""
    shape, count = types.shape_of(type_), types.element_count(result.type)
    require(values.may_have_rank(result, 1), f"requires 1D type for result{number}")
    if shape is not None:
        message = f"requires dimension size of result{number} to match rank of operand{number}"
        require(count in (None, len(shape)) or not shape, message)  # Upstream excuses a scalar.
    elif count is not None and isinstance(op := result.owner, Operation) and not was_graph(op):
        warn(f"has static shape result{number} for unranked operand{number}", op)


def _verify_shape(x: SSAValue, *, op: tf.ShapeOp) -> None:
    verify_shape_of(x.type, op.output)


def _verify_shape_n(*inputs: SSAValue, op: tf.ShapeNOp) -> None:
    require(
        len(inputs) == len(op.output), f"requires {len(inputs)} result(s), got {len(op.output)} result(s)"
    )
    for index, (x, result) in enumerate(zip(inputs, op.output, strict=True)):
        verify_shape_of(x.type, result, f" #{index}")


def _infer_shapes(*inputs: Fact, op: tf.TFOp) -> Inferred:
    return [measured(x.shape, type_) for x, type_ in zip(inputs, op.result_types, strict=False)]


def _shapes(*inputs: Array) -> list[Array]:
    return [np.array(x.shape, np.int64) for x in inputs]


@pattern
def known_shape(op: tf.ShapeOp, rw: Rewriter) -> Outcome:
    return shape_constant(op.input.type, rw.type)


@pattern
def shape_n_of_known_shapes(op: tf.ShapeNOp, rw: Rewriter) -> Outcome:
    known = [shape_constant(x.type, type_) for x, type_ in zip(op.input, op.result_types, strict=True)]
    rest = [index for index, constant in enumerate(known) if constant is None]
    if len(rest) == len(known) != 1:
        return None
    constants = [None if each is None else rw.constant(each) for each in known]
    kind = tf.ShapeNOp if len(rest) > 1 else tf.ShapeOp
    inputs, result_types = [op.input[i] for i in rest], [op.output[i].type for i in rest]
    computed = iter(rw.add(kind.create(operands=inputs, result_types=result_types)).results if rest else ())
    return [constant or next(computed) for constant in constants]


define(
    "Shape",
    verify=_verify_shape,
    infer=_infer_shapes,
    compute=_shapes,
    folds=[known_shape],
    lower_bounded=bounded.shapes,
)


def _decompose_shapes(rw: Rewriter, *tensors: SSAValue) -> Outcome:
    return [rw.Shape(each, out_type=types.element_type(rw.type)) for each in tensors]


def _decompose_rank(rw: Rewriter, x: SSAValue) -> Outcome:
    return rw.Size(rw.Shape(x))


define(
    "ShapeN",
    verify=_verify_shape_n,
    infer=_infer_shapes,
    compute=_shapes,
    patterns=[shape_n_of_known_shapes],
    decompose=_decompose_shapes,
    lower_bounded=bounded.shapes,
)


def _verify_size(x: SSAValue, *, op: tf.SizeOp) -> None:
    require(values.may_have_rank(op.output, 0), "requires scalar output")


def _infer_size(x: Fact, *, op: tf.SizeOp) -> Inferred:
    return measured((dims.product(x.shape),), op.output.type)._replace(shape=())


def _size(x: Array) -> int:
    return x.size


@pattern
def known_size(op: tf.SizeOp, rw: Rewriter) -> Outcome:
    if (count := types.element_count(op.input.type)) is not None and values.fit([count], rw.type):
        return values.scalar(count, rw.type)


def _decompose_size(rw: Rewriter, x: SSAValue) -> Outcome:
    first = rw.constant(0, rw.type)
    return rw.Prod(rw.Shape(x, out_type=types.element_type(rw.type)), first, keep_dims=False)


define(
    "Size",
    verify=_verify_size,
    infer=_infer_size,
    compute=_size,
    folds=[known_size],
    decompose=_decompose_size,
    lower_bounded=bounded.size,
)


def _infer_rank(x: Fact) -> Inferred:
    return facts.with_items((), [None if x.shape is None else len(x.shape)])


def _rank(x: Array) -> int:
    return x.ndim


@pattern
def known_rank(op: tf.RankOp, rw: Rewriter) -> Outcome:
    if (rank := values.rank(op.input)) is not None and values.fit([rank], rw.type):
        return values.scalar(rank, rw.type)


def _infer_broadcast_args(a: Fact, b: Fact) -> Inferred:
    m, n = a.size(0), b.size(0)
    return (None if m is None or n is None else max(m, n),)


def _broadcast_args(a: Array, b: Array) -> Array:
    require(a.ndim == b.ndim == 1, "the shapes must be vectors")
    return np.array(dims.broadcast(tuple(ints(a)), tuple(ints(b))), np.int64)


def _summed_axes(a: list[int], b: list[int]) -> list[list[int]]:
    """For each of two shapes, the axes of their broadcast over which its gradient is summed."""
    rank = len(dims.broadcast(tuple(a), tuple(b)) or ())
    padded = [[1] * (rank - len(shape)) + shape for shape in (a, b)]
    return [[axis for axis, size in enumerate(shape) if size == 1 and a != b] for shape in padded]


def _broadcast_gradient_args(a: Array, b: Array) -> list[Array]:
    require(a.ndim == b.ndim == 1, "the shapes must be vectors")
    return [np.array(axes, np.int64) for axes in _summed_axes(ints(a), ints(b))]


def _verify_broadcast_gradient_args(s0: SSAValue, s1: SSAValue, *, op: tf.TFOp) -> None:
    same = all(types.elements_compatible(s0.type, each.type) for each in (s1, *op.results))
    require(same, "requires the same element type for all operands and results")
    for noun, pair in ("operand", (s0, s1)), ("result", op.results):
        for index, value in enumerate(pair):
            require(values.may_have_rank(value, 1), f"failed to verify that {noun} {index} is 1-D")
    if (a := values.ints(s0)) is None or (b := values.ints(s1)) is None:
        return
    if types.broadcast_dims(tuple(a), tuple(b)) is None:
        given = f"{tf.constant_value(s0)} and {tf.constant_value(s1)}"
        raise Contradiction(f"requires broadcast compatible shape tensors for 's0' and 's1', but got {given}")
    for index, (axes, result) in enumerate(zip(_summed_axes(a, b), op.results, strict=True)):
        count = types.element_count(result.type)
        message = f"requires dimension 0 size of 'r{index}' to be {len(axes)} but got {count}"
        require(count in (None, len(axes)), message)


define(
    "BroadcastArgs", infer=_infer_broadcast_args, compute=_broadcast_args, selects=True, computes_sizes=True
)
define(
    "BroadcastGradientArgs",
    verify=_verify_broadcast_gradient_args,
    infer="-> [?]",
    compute=_broadcast_gradient_args,
    selects=True,
    computes_sizes=True,
)


def _verify_concat_offset(axis: SSAValue, *shapes: SSAValue, op: tf.TFOp) -> None:
    require(len(shapes) >= 2, f"requires N to be at least 2, got {len(shapes)}")
    sizes = f"got sizes {len(shapes)} and {len(op.results)}"
    require(len(shapes) == len(op.results), f"requires sizes of shapes and offsets to be the same, {sizes}")
    rank = values.rank(axis)
    require(not rank, f"requires concat_dim to be a scalar, got tensor of rank {rank}")
    common = None
    for index, (shape, offset) in enumerate(zip(shapes, op.results, strict=True)):
        fits = types.shapes_compatible(values.shape(shape), values.shape(offset))
        require(fits, f"requires operand and result {index} to have compatible shapes")
        wanted = f"requires shape tensor operand {index} to be of rank 1"
        require(values.may_have_rank(shape, 1), f"{wanted}, got tensor of rank {values.rank(shape)}")
        length = types.element_count(shape.type)
        common = length if common is None else common
        wanted = f"requires shape tensor (rank 1) operand {index} to be of length {common}"
        require(length in (None, common), f"{wanted}, got tensor (rank 1) of length {length}")


def _infer_concat_offset(axis: Fact, *shapes: Fact) -> Inferred:
    return [each.shape for each in shapes]


def concat_offset(axis: Array, *shapes: Array) -> list[Array]:
    table = np.stack(shapes)
    along = indices_below(table.shape[1]) == axis_of(axis, table.shape[1])
    require(((table == table[0]) | along).all(), "the shapes differ off the axis")
    return list((np.cumsum(table, 0) - table) * along)


define(
    "ConcatOffset",
    verify=_verify_concat_offset,
    infer=_infer_concat_offset,
    compute=concat_offset,
    computes_sizes=True,
)


def _verify_invert_permutation(x: SSAValue) -> None:
    require(values.may_have_rank(x, 1), "requires input x to be 1-dimensional")


def _invert_permutation(x: Array) -> Array:
    require(x.ndim == 1 and sorted(ints(x)) == list(range(x.size)), "the input is not a permutation")
    return np.argsort(x)


def _decompose_invert_permutation(rw: Rewriter, x: SSAValue) -> Outcome:
    if (count := types.element_count(x.type)) is None:
        return rw.reject("its length is not known")
    places = rw.constant(list(range(count)), x.type)
    return rw.TensorScatterUpdate(x, rw.Reshape(x, [count, 1]), places, bad_indices_policy="")


define(
    "InvertPermutation",
    verify=_verify_invert_permutation,
    infer="*s -> *s",
    compute=_invert_permutation,
    computes_sizes=True,
    decompose=_decompose_invert_permutation,
)


def _unravel_index(indices: Array, shape: Array) -> Array:
    require(indices.ndim <= 1 and shape.ndim == 1, "the indices and the shape must be vectors")
    return np.array(np.unravel_index(indices, ints(shape)))


def _lower_unravel_index(hlo: Hlo, indices: Tensor, shape: Tensor) -> Tensor:
    places: list[Tensor] = []
    for size in reversed(list(shape)):
        places.append(hlo.remainder(indices, size))
        indices /= size
    return hlo.stack(places[::-1])


define(
    "UnravelIndex",
    infer="*s [r] -> [r,*s]",
    compute=_unravel_index,
    computes_sizes=True,
    lower=_lower_unravel_index,
)


define("Rank", infer=_infer_rank, compute=_rank, folds=[known_rank], decompose=_decompose_rank)
