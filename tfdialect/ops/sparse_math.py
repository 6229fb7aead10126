"""Arithmetic on sparse tensors."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import i32
from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter
from .division import divide
from .reductions import infer_reduction
from .scattering import scatter, scatter_nd
from .sparse import check_sparse, require_ordered, row_major_order
from .support import axis_of, check_indices, indices_below, ints, is_long_sum, scalar, widened, zeros

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


def _infer_matmul(
    indices: Fact, items: Fact, shape: Fact, b: Fact, *, adjoint_a: bool, adjoint_b: bool
) -> Inferred:
    return (dims.with_rank(shape.as_shape, 2)[adjoint_a], dims.with_rank(b.shape, 2)[not adjoint_b])


def _matmul(
    indices: Array, items: Array, shape: Array, b: Array, *, adjoint_a: bool, adjoint_b: bool
) -> Array:
    check_sparse(indices, items, shape)
    if adjoint_a:
        indices, items, shape = indices[:, ::-1], widened(items).conj(), shape[::-1]
    b = widened(b).conj().T if adjoint_b else widened(b)
    require(shape.size == b.ndim == 2 and shape[1] == len(b), "cannot multiply matrices of these shapes")
    check_indices(indices, shape)
    products = widened(items)[:, None] * b[indices[:, 1]]
    return scatter(np.add, zeros((shape[0], b.shape[1]), b.dtype), indices[:, 0], products)


def _matmul_cost(indices: Array, items: Array, shape: Array, b: Array, *, adjoint_b: bool) -> int:
    return items.size * b.shape[not adjoint_b]


def _adds_many(indices: Array, items: Array, *_: Array) -> bool:
    return is_long_sum(items, items.size)


def _lower_matmul(
    hlo: Hlo, indices: Tensor, items: Tensor, shape: Tensor, b: Tensor, *, adjoint_a: bool, adjoint_b: bool
) -> Tensor:
    items, b = (
        hlo.conjugate(items) if adjoint_a else items,
        hlo.conjugate(b).transpose([1, 0]) if adjoint_b else b,
    )
    products = hlo.widened(items)[:, None] * hlo.take(hlo.widened(b), indices[:, int(not adjoint_a)])
    blank = hlo.full((shape.ints[adjoint_a], b.shape[1]), 0, products.dtype)
    return hlo.scatter_nd(hlo.add, blank, indices[:, int(adjoint_a), None], products)


def _decompose_matmul(
    rw: Rewriter,
    indices: SSAValue,
    items: SSAValue,
    shape: SSAValue,
    b: SSAValue,
    *,
    adjoint_a: bool,
    adjoint_b: bool,
) -> Outcome:
    require(not values.is_complex(b.type), "it is complex")
    rows, columns = (
        rw.Cast(rw.GatherV2(indices, int(axis), 1), DstT=i32) for axis in (adjoint_a, not adjoint_a)
    )
    taken = rw.GatherV2(rw.Transpose(b, [1, 0]) if adjoint_b else b, columns, 0)
    count = rw.Cast(rw.GatherV2(shape, int(adjoint_a), 0), DstT=i32)
    return rw.UnsortedSegmentSum(rw.Mul(taken, rw.ExpandDims(items, 1)), rows, count)


define(
    "SparseTensorDenseMatMul",
    infer=_infer_matmul,
    compute=_matmul,
    cost=_matmul_cost,
    ambiguous=_adds_many,
    decompose=_decompose_matmul,
    lower=_lower_matmul,
)


def _add_to_dense(indices: Array, items: Array, shape: Array, b: Array) -> Array:
    check_sparse(indices, items, shape)
    require(tuple(ints(shape)) == b.shape, f"the shapes {ints(shape)} and {list(b.shape)} differ")
    return scatter_nd(np.add, b, indices, items)


def _decompose_add_to_dense(
    rw: Rewriter, indices: SSAValue, items: SSAValue, shape: SSAValue, b: SSAValue
) -> Outcome:
    return rw.TensorScatterAdd(b, indices, items)


define(
    "SparseTensorDenseAdd",
    infer="_ _ _ *s -> *s",
    compute=_add_to_dense,
    ambiguous=_adds_many,
    decompose=_decompose_add_to_dense,
)


def _groups(indices: Array) -> tuple[Array, Array]:
    """The distinct rows in order, and which of them each row is."""
    places, which = np.unique(indices, axis=0, return_inverse=True)
    return places, which.ravel()


def _aligned(a: Sequence[Array], b: Sequence[Array]) -> tuple[Array, Array, Array]:
    """The places of either tensor, both tensors' values there as two rows, and where both have one."""
    for indices, items, shape in a, b:
        check_sparse(indices, items, shape)
        require_ordered(indices)
    require(ints(a[2]) == ints(b[2]), f"the shapes {ints(a[2])} and {ints(b[2])} differ")
    places, which = _groups(np.concatenate([a[0], b[0]]))
    both = zeros((2, len(places)), a[1].dtype)
    both[0, which[: len(a[0])]], both[1, which[len(a[0]) :]] = a[1], b[1]
    return places, both, np.bincount(which) == 2


def _add(*inputs: Array) -> list[Array]:
    places, (a, b), is_shared = _aligned(inputs[:3], inputs[3:6])
    kept = ~is_shared | (abs(a + b) >= scalar(inputs[6]))
    return [places[kept], (a + b)[kept], inputs[2]]


def _extreme(*inputs: Array, op: tf.TFOp) -> list[Array]:
    places, both, _ = _aligned(inputs[:3], inputs[3:])
    return [places, both.max(0) if isinstance(op, tf.SparseSparseMaximumOp) else both.min(0)]


define("SparseAdd", infer="[?,r] _ [r] -> [?,r] [?] [r]", compute=_add, selects=True)
define("SparseSparseMaximum SparseSparseMinimum", infer="[?,r] -> [?,r] [?]", compute=_extreme, selects=True)


def _with_dense(
    combine: Callable[[Array, Array], Array], indices: Array, items: Array, shape: Array, b: Array
) -> Array:
    check_sparse(indices, items, shape)
    check_indices(indices, shape)
    return combine(items, np.broadcast_to(b, ints(shape))[tuple(indices.T)])


def _decompose_with_dense(
    kind: str, rw: Rewriter, indices: SSAValue, items: SSAValue, shape: SSAValue, b: SSAValue
) -> Outcome:
    return rw.build(kind, items, rw.GatherNd(rw.BroadcastTo(b, shape), indices))


define(
    "SparseDenseCwiseAdd",
    infer="[n,?] [n] -> [n]",
    compute=partial(_with_dense, operator.add),
    decompose=partial(_decompose_with_dense, "AddV2"),
)
define(
    "SparseDenseCwiseMul",
    infer="[n,?] [n] -> [n]",
    compute=partial(_with_dense, operator.mul),
    decompose=partial(_decompose_with_dense, "Mul"),
)
define(
    "SparseDenseCwiseDiv",
    infer="[n,?] [n] -> [n]",
    compute=partial(_with_dense, divide),
    decompose=partial(_decompose_with_dense, "Div"),
)


def _reduce_groups(combine: np.ufunc, which: Array, items: Array) -> Array:
    order = np.argsort(which, kind="stable")
    starts = np.flatnonzero(np.diff(which[order], prepend=-1))
    return combine.reduceat(widened(items)[order], starts)


def _softmax(indices: Array, items: Array, shape: Array) -> Array:
    """The results are in the order of the sorted indices."""
    check_sparse(indices, items, shape)
    require(shape.size >= 2, "the input must have rank 2 or more")
    order = row_major_order(indices)
    which, logits = _groups(indices[order, :-1])[1], widened(items)[order]
    powers = np.exp(logits - _reduce_groups(np.maximum, which, logits)[which])
    return powers / _reduce_groups(np.add, which, powers)[which]


define("SparseSoftmax", infer="[n,?] [n] -> [n]", compute=_softmax)


def _reduce_to_sparse(
    ufunc: str, indices: Array, items: Array, shape: Array, axes: Array, *, keep_dims: bool
) -> list[Array]:
    check_sparse(indices, items, shape)
    kept = ~np.isin(indices_below(shape.size), [axis_of(axis, shape.size) for axis in ints(axes)])
    places, which = _groups(indices * kept)
    shown = kept | keep_dims
    return [
        places[:, shown],
        _reduce_groups(getattr(np, ufunc), which, items),
        np.where(kept, shape, 1)[shown],
    ]


def _reduce(ufunc: str, indices: Array, items: Array, shape: Array, axes: Array, *, keep_dims: bool) -> Array:
    places, reduced, sizes = _reduce_to_sparse(ufunc, indices, items, shape, axes, keep_dims=keep_dims)
    return scatter_nd(None, zeros(ints(sizes), reduced.dtype), places, reduced)


def _infer_reduce(indices: Fact, items: Fact, shape: Fact, axes: Fact, *, keep_dims: bool) -> Inferred:
    return infer_reduction(Fact(shape.as_shape), axes, keep_dims=keep_dims)


def _lower_reduce_sum(
    hlo: Hlo, indices: Tensor, items: Tensor, shape: Tensor, axes: Tensor, *, keep_dims: bool
) -> Tensor:
    kept = ~np.isin(indices_below(shape.size), [dims.axis(axis, shape.size) for axis in axes.ints])
    sizes, wide = np.where(kept, shape.array, 1), hlo.widened(items)
    sums = hlo.scatter_nd(hlo.add, hlo.full(ints(sizes), 0, wide.dtype), indices * kept, wide)
    return sums.reshape(ints(sizes[kept | keep_dims]))


define(
    "SparseReduceSum",
    infer=_infer_reduce,
    compute=partial(_reduce, "add"),
    ambiguous=_adds_many,
    lower=_lower_reduce_sum,
)
define("SparseReduceMax", infer=_infer_reduce, compute=partial(_reduce, "maximum"))
define("SparseReduceSumSparse", infer="-> [?,?] [?] [?]", compute=partial(_reduce_to_sparse, "add"))
define("SparseReduceMaxSparse", infer="-> [?,?] [?] [?]", compute=partial(_reduce_to_sparse, "maximum"))
