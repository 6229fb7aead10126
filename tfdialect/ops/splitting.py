"""Ops that cut a tensor into parts along an axis."""

from __future__ import annotations

from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.layouts import Layout
from ..dialects.leniency import require_in_mlir
from ..dialects.tf_type import Shape
from ..ir import dims, types
from ..ir.arrays import Array, np
from ..ir.dims import Size, require
from ..ir.facts import Fact
from ..ir.marks import CLUSTER_MARKS
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .joining import movable_unary
from .shapes import static_sizes
from .support import axis_of, ints

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


def _verify_unpack(x: SSAValue, *, axis: int, result_count: int) -> None:
    if (shape := values.shape(x)) is not None:
        rank = len(shape)
        require(-rank <= axis < rank, f"axis attribute must be in the range of [{-rank}, {rank})")
        require(shape[axis] in (None, result_count), f"result count must be equal to {shape[axis]}")


def _infer_unpack(x: Fact, *, axis: int, result_count: int) -> Inferred:
    dims.same(x.size(axis), result_count)
    return None if x.shape is None else dims.replaced(x.shape, axis)


def _unpack(x: Array, *, axis: int) -> list[Array]:
    moved = np.moveaxis(x, axis, 0)
    return [moved[index, ...] for index in range(len(moved))]


@pattern
def unary_into_unpack(op: tf.UnpackOp, rw: Rewriter) -> Outcome:
    """One op on the whole tensor in place of the same op on every slice."""
    unaries = [user for part in op.output if (user := movable_unary(part.get_user_of_unique_use()))]
    if len(unaries) != len(op.output) or len({each.kind for each in unaries}) != 1 or rw.reads_variable(op):
        return None
    if all(
        each.attributes.get(name) == op.attributes.get(name) for each in unaries for name in CLUSTER_MARKS
    ):
        whole = rw.build(unaries[0].kind, op.value)
        unpack = rw.add(tf.UnpackOp(whole, axis=op.axis, result_types=[each.y.type for each in unaries]))
        unpack.location = op.location
        for each, part in zip(unaries, unpack.output, strict=True):
            rw.stock.replace(each, [], [part])
        rw.erase()


def _lower_unpack(hlo: Hlo, x: Tensor, *, axis: int) -> list[Tensor]:
    leading = [slice(None)] * dims.axis(axis, x.rank)
    return [x[*leading, index] for index in range(x.shape[axis])]


define(
    "Unpack",
    verify=_verify_unpack,
    infer=_infer_unpack,
    compute=_unpack,
    moves=slice(1),
    views=True,
    computes_sizes=True,
    patterns=[unary_into_unpack],
    lower=_lower_unpack,
)


def _verified_axis(x: SSAValue, axis: SSAValue) -> tuple[int, Size]:
    """The axis to split and its size, which is None unless both are known."""
    require_in_mlir(values.may_have_rank(axis, 0), "split dimension should be an integer scalar tensor")
    require(values.rank(x) != 0, "cannot split scalar input tensor")
    if (shape := values.shape(x)) is None or (index := values.one_int(axis)) is None:
        return 0, None
    require(
        -len(shape) <= index < len(shape), f"split dimension must be in range [{-len(shape)}, {len(shape)})"
    )
    return index % len(shape), shape[index]


def _verify_split(axis: SSAValue, x: SSAValue, *, result_count: int) -> None:
    index, size = _verified_axis(x, axis)
    require(result_count, "requires at least one result")
    require(
        (size or 0) % result_count == 0, f"dimension #{index} not divisible by the number of result tensors"
    )


def _infer_split(axis: Fact, x: Fact, *, result_count: int) -> Inferred:
    if x.shape is None or (index := axis.scalar) is None:
        return dims.same_rank(x.shape)
    return dims.replaced(x.shape, index, dims.divide(x.size(index), result_count))


def _split(axis: Array, x: Array, *, result_count: int) -> list[Array]:
    require(axis.ndim == 0, "the axis must be a scalar")
    return np.split(x, result_count, axis_of(axis, x.ndim))


def _lower_parts(
    hlo: Hlo, x: Tensor, sizes: Tensor, axis: Tensor, *, result_shapes: list[Shape]
) -> list[Tensor]:
    along: int = axis.scalar
    ends = accumulate((static_sizes(shape, sizes)[along] for shape in result_shapes), initial=0)
    return [hlo.slice_along(x, along, start, stop) for start, stop in pairwise(ends)]


def _lower_split(hlo: Hlo, axis: Tensor, x: Tensor, *, result_shapes: list[Shape]) -> list[Tensor]:
    return _lower_parts(hlo, x, axis, axis, result_shapes=result_shapes)


define(
    "Split",
    verify=_verify_split,
    infer=_infer_split,
    compute=_split,
    moves=slice(1, 2),
    views=True,
    computes_sizes=True,
    lower=_lower_split,
    layout=Layout(data=slice(1, 2), results=slice(None), axes="split_dim"),
)


def _verify_split_v(x: SSAValue, sizes: SSAValue, axis: SSAValue, *, result_count: int) -> None:
    fits = types.shapes_compatible(values.shape(sizes), (result_count,))
    require(fits, f"split sizes should be a 1D tensor of {result_count} elements")
    if (whole := _verified_axis(x, axis)[1]) is None or (lengths := values.ints(sizes)) is None:
        return
    require(lengths.count(-1) <= 1, "cannot have more than one dynamic dimension in split sizes")
    total = sum(lengths) + lengths.count(-1)
    wanted = f"the dimension size along split dimension, found {total} vs {whole}"
    if -1 in lengths:
        require(total <= whole, f"split sizes must sum up to be less than or equal to {wanted}")
    else:
        require(total == whole, f"split sizes must sum up to {wanted}")


def _infer_split_v(x: Fact, sizes: Fact, axis: Fact, *, result_count: int) -> Inferred:
    if x.shape is None or result_count == 1:
        return x.shape
    if (index := axis.scalar) is None:
        return dims.same_rank(x.shape)
    lengths, whole = sizes.as_shape or (None,) * result_count, x.size(index)
    dims.same(whole, dims.total(lengths))
    rest = dims.total([whole, *(-n for n in lengths if n is not None)]) if lengths.count(None) == 1 else None
    return [dims.replaced(x.shape, index, rest if n is None else n) for n in lengths]


def _split_v(x: Array, sizes: Array, axis: Array) -> list[Array]:
    along, lengths = axis_of(axis, x.ndim), ints(sizes)
    if -1 in lengths:
        lengths[lengths.index(-1)] = x.shape[along] - sum(lengths) - 1
    require(min(lengths) >= 0 and sum(lengths) == x.shape[along], f"sizes {ints(sizes)} do not fit the input")
    return np.split(x, np.cumsum(lengths)[:-1], along)


define(
    "SplitV",
    verify=_verify_split_v,
    infer=_infer_split_v,
    compute=_split_v,
    moves=slice(1),
    views=True,
    computes_sizes=True,
    lower=_lower_parts,
    layout=Layout(results=slice(None), axes="split_dim"),
)
