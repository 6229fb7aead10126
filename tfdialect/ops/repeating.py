"""Ops that repeat a tensor along its axes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.layouts import Layout
from ..dialects.tf_type import Shape
from ..ir import dims, types
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..ir.traversal import users
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .reshaping import reshape_to_same_shape
from .shapes import static_sizes
from .support import ints, zeros

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


def _infer_broadcast_to(x: Fact, shape: Fact) -> Inferred:
    source, wanted = x.shape, shape.as_shape
    if source is None or wanted is None or len(source) > len(wanted):
        return wanted
    required = (None,) * (len(wanted) - len(source)) + tuple(None if size == 1 else size for size in source)
    return dims.merge(wanted, required)


def _broadcast_to(x: Array, shape: Array) -> Array:
    return np.broadcast_to(x, ints(shape))


@pattern
def broadcast_of_splat(op: tf.BroadcastToOp, rw: Rewriter) -> Outcome:
    return values.spread(op.input, types.static_shape(rw.type))


def _lower_broadcast_to(hlo: Hlo, x: Tensor, shape: Tensor, *, result_shapes: list[Shape]) -> Tensor:
    return hlo.broadcast_to(x, static_sizes(result_shapes[0], shape))


define(
    "BroadcastTo",
    infer=_infer_broadcast_to,
    compute=_broadcast_to,
    moves=slice(1),
    views=True,
    computes_sizes=True,
    folds=[reshape_to_same_shape, broadcast_of_splat],
    lower=_lower_broadcast_to,
)


def _verify_tile(x: SSAValue, multiples: SSAValue, *, op: tf.TileOp) -> None:
    rank = values.rank(multiples)
    require(rank in (None, 1), f"expected multiples to be rank 1, got rank = {rank}")
    if (shape := values.shape(x)) is None:
        return
    count, stated = types.element_count(multiples.type), values.shape(op.output)
    given = f"got multiples of size {count}, and input of rank {len(shape)}"
    require(count in (None, len(shape)), f"expected size of multiples equal to rank of input, {given}")
    if stated is None:
        return
    given = f"got input of rank {len(shape)}, and output of rank {len(stated)}"
    require(len(stated) == len(shape), f"expected rank of input to equal to rank of output, {given}")
    for at, (size, times, tiled) in enumerate(zip(shape, values.ints(multiples) or (), stated, strict=False)):
        require(times >= 0, f"expected multiples to be non-negative, got multiples[{at}] = {times}")
        message = f"requires input.shape[{at}] ({size}) * {times} to be equal to output.shape[{at}] ({tiled})"
        require(size is None or tiled in (None, size * times), message)


def _infer_tile(x: Fact, multiples: Fact) -> Inferred:
    if (counts := multiples.as_shape) is None:
        return dims.same_rank(x.shape)
    return tuple(map(dims.product, zip(dims.with_rank(x.shape, len(counts)), counts, strict=True)))


def _tile(x: Array, multiples: Array) -> Array:
    require(multiples.shape == (x.ndim,), f"expected {x.ndim} multiples")
    shape = [size * count for size, count in zip(x.shape, ints(multiples), strict=True)]
    require((multiples >= 0).all(), "the multiples must not be negative")
    return zeros(shape, x.dtype) if 0 in shape else np.tile(x, ints(multiples))


@pattern
def tile_once(op: tf.TileOp, rw: Rewriter) -> Outcome:
    if values.is_all(op.multiples, 1):
        return rw.forward(op.input)


def _broadcast_shape(operands: Sequence[SSAValue]) -> Shape:
    result: Shape = ()
    for shape in map(values.static_shape, operands):
        result = None if result is None or shape is None else types.broadcast_dims(result, shape)
    return result


@pattern
def tile_into_broadcast(op: tf.TileOp, rw: Rewriter) -> Outcome:
    """An elementwise op repeats a dimension of size 1 by itself."""
    shape = values.static_shape(op.output)
    if tf.constant_value(op.multiples) is None or shape is None or rw.reads_variable(op):
        return None
    for user in users(op.output) if _broadcast_shape([op.input, op.output]) == shape else ():
        if isinstance(user, tf.TFOp) and (user.is_declared("broadcasts") or isinstance(user, tf.SelectV2Op)):
            operands = list(user.operands)
            operands[operands.index(op.output)] = op.input
            whole, shapes = _broadcast_shape(operands), (values.shape(each) or () for each in operands)
            if (
                whole is not None
                and whole == _broadcast_shape(user.operands)
                and dims.kernel_can_broadcast(*shapes)
            ):
                user.operands = operands
                rw.modified(user)
                rw.modified()


def _lower_tile(hlo: Hlo, x: Tensor, multiples: Tensor, *, result_shapes: list[Shape]) -> Tensor:
    shape = static_sizes(result_shapes[0], multiples)
    copies = [size for whole, part in zip(shape, x.shape, strict=True) for size in (whole // part, part)]
    return hlo.broadcast_in_dim(x, copies, range(1, len(copies), 2)).reshape(shape)


define(
    "Tile",
    verify=_verify_tile,
    infer=_infer_tile,
    compute=_tile,
    moves=slice(1),
    views=True,
    computes_sizes=True,
    folds=[tile_once],
    patterns=[tile_into_broadcast],
    lower=_lower_tile,
    layout=Layout(per_dimension=("multiples",)),
)
