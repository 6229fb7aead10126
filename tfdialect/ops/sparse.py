"""Ops that make and rearrange sparse tensors, which are passed as indices, values and a shape."""

from __future__ import annotations

import math
from functools import reduce
from typing import TYPE_CHECKING

from xdsl.ir import SSAValue

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.tf_type import Shape
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter
from .gathering import row_steps
from .scattering import most_repeats, scatter_nd
from .shapes import concat_offset, static_sizes
from .support import axis_of, check_indices, indices_below, ints

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


def check_sparse(indices: Array, items: Array, shape: Array) -> None:
    fits = items.ndim == shape.ndim == 1 and indices.shape == (items.size, shape.size)
    require(fits, "the indices, values and shape of a sparse tensor do not fit together")


def row_major_order(indices: Array) -> Array:
    return np.lexsort(indices.T[::-1]) if indices.size else indices_below(len(indices))


def require_ordered(indices: Array) -> None:
    is_sorted = (row_major_order(indices) == indices_below(len(indices))).all()
    require(is_sorted and most_repeats(indices) <= 1, "the indices are out of order or repeated")


def has_repeats(indices: Array, *_: Array) -> bool:
    """TensorFlow's sort does not keep equal indices in their order."""
    return most_repeats(indices) > 1


def _coordinates(indices: Array) -> Array:
    return indices if indices.ndim == 2 else indices.reshape(-1, 1)


def _to_dense(indices: Array, shape: Array, items: Array, default: Array, *, validate_indices: bool) -> Array:
    places = _coordinates(indices)
    fits = shape.shape == places.shape[1:] and items.shape in ((), places.shape[:1]) and default.ndim == 0
    require(fits and indices.ndim <= 2, "the indices, values and shape do not fit together")
    if validate_indices:
        require_ordered(places)
    return scatter_nd(None, np.broadcast_to(default, ints(shape)), places, items)


def _writes_twice(indices: Array, *_: Array) -> bool:
    return has_repeats(_coordinates(indices))


def _lower_to_dense(
    hlo: Hlo, indices: Tensor, shape: Tensor, items: Tensor, default: Tensor, *, result_shapes: list[Shape]
) -> Tensor:
    places = indices if indices.rank == 2 else indices.reshape([indices.size, 1])
    return hlo.scatter_nd(
        None, hlo.broadcast_to(default, static_sizes(result_shapes[0], shape)), places, items
    )


define(
    "SparseToDense",
    infer="_ {*s} -> *s",
    compute=_to_dense,
    moves=slice(2, None),
    ambiguous=_writes_twice,
    lower=_lower_to_dense,
)


def _reshape(indices: Array, shape: Array, new_shape: Array) -> tuple[Array, Array]:
    old, new = ints(shape), ints(new_shape)
    require(indices.shape[1:] == shape.shape and new_shape.ndim == 1, "the indices do not fit the shape")
    require(min(new, default=0) >= -1 and new.count(-1) <= 1, f"{new} is not a shape")
    if -1 in new:
        require(0 not in new, "cannot infer a size beside a size of zero")
        new[new.index(-1)] = math.prod(old) // -math.prod(new)
    require(math.prod(old) == math.prod(new), f"cannot reshape {old} to {ints(new_shape)}")
    require(math.prod(old) or not len(indices), "a tensor with no elements has values")
    flat = (indices * row_steps(old)).sum(-1, keepdims=True)
    # The first coordinate takes what is left, even if that is out of range.
    places = flat // row_steps(new)
    places[:, 1:] %= np.array(new[1:], np.int64)
    return indices if old == new else places, np.array(new, np.int64)


def _lower_reshape(hlo: Hlo, indices: Tensor, shape: Tensor, new_shape: Tensor) -> tuple[Tensor, Array]:
    _, new = _reshape(np.zeros((0, shape.size), np.int64), shape.array, new_shape.array)
    flat = hlo.sum(indices * row_steps(shape.ints), 1, keepdims=True)
    return hlo.remainder(flat / row_steps(ints(new)), new), new


def _decompose_reshape(rw: Rewriter, indices: SSAValue, shape: SSAValue, new_shape: SSAValue) -> Outcome:
    def sizes_of(vector: SSAValue) -> list[SSAValue]:
        require(rank := dims.size_at(values.shape(vector), 0), "a rank is not known")
        return [rw.GatherV2(vector, axis, 0) for axis in range(rank or 0)]

    old, new = sizes_of(shape), sizes_of(new_shape)
    left = rw.Div(reduce(rw.Mul, old), rw.Maximum(rw.Neg(reduce(rw.Mul, new)), 1))
    new = [rw.SelectV2(rw.Less(size, 0), left, size) for size in new]
    flat, places = rw.GatherV2(indices, 0, 1), list[SSAValue]()
    for axis, size in enumerate(old[1:], 1):
        flat = rw.AddV2(rw.Mul(flat, size), rw.GatherV2(indices, axis, 1))
    for size in reversed(new[1:]):
        outer = rw.Div(flat, rw.Maximum(size, 1))
        places.append(rw.Sub(flat, rw.Mul(outer, size)))
        flat = outer
    return rw.Pack([flat, *reversed(places)], axis=1), rw.Pack(new, axis=0)


define(
    "SparseReshape",
    infer="[n,?] _ [r] -> [n,r] [r]",
    compute=_reshape,
    decompose=_decompose_reshape,
    lower=_lower_reshape,
)


def _reorder(indices: Array, items: Array, shape: Array) -> tuple[Array, Array]:
    check_sparse(indices, items, shape)
    order = row_major_order(indices)
    return indices[order], items[order]


define("SparseReorder", infer="[n,r] [n] -> [n,r] [n]", compute=_reorder, ambiguous=has_repeats)


def fill_empty_rows(indices: Array, items: Array, shape: Array, default: Array) -> list[Array]:
    check_sparse(indices, items, shape)
    require(default.ndim == 0, "the default value must be a scalar")
    check_indices(indices[:, 0], shape[0])
    is_empty = np.bincount(indices[:, 0], minlength=shape[0]) == 0
    added = np.pad(np.flatnonzero(is_empty)[:, None], ((0, 0), (0, shape.size - 1)))
    places, filled = np.concatenate([indices, added]), np.concatenate([items, np.full(len(added), default)])
    order = np.argsort(places[:, 0], kind="stable")
    return [places[order], filled[order], is_empty, np.argsort(order)[: len(indices)]]


def _infer_fill_empty_rows(indices: Fact, items: Fact, shape: Fact, default: Fact) -> Inferred:
    count, rank = map(dims.same, dims.with_rank(indices.shape, 2), (items.size(0), shape.size(0)))
    return list[Shape]([(None, rank), (None,), ((shape.as_shape or (None,))[0],), (count,)])


def row_count(indices: Array, items: Array, shape: Array, default: Array) -> int:
    return ints(shape)[0]


def _fill_empty_rows_grad(places: Array, dy: Array) -> tuple[Array, Array]:
    check_indices(places, len(dy))
    return dy[places], np.delete(dy, places).sum()


define("SparseFillEmptyRows", infer=_infer_fill_empty_rows, compute=fill_empty_rows, cost=row_count)
define(
    "SparseFillEmptyRowsGrad RaggedFillEmptyRowsGrad", infer="[n] -> [n] []", compute=_fill_empty_rows_grad
)


def _slice(indices: Array, items: Array, shape: Array, start: Array, size: Array) -> list[Array]:
    check_sparse(indices, items, shape)
    require(start.shape == size.shape == shape.shape, "expected a start and a size for each dimension")
    inside = ((indices >= start) & (indices - start < size)).all(1)
    return [indices[inside] - start, items[inside], np.maximum(np.minimum(size, shape - start), 0)]


define("SparseSlice", infer="[?,r] _ [r] -> [?,r] [?] [r]", compute=_slice, selects=True)


def _infer_split(axis: Fact, indices: Fact, items: Fact, shape: Fact, *, result_count: int) -> Inferred:
    count, rank = result_count // 3, shape.size(0)
    return list[Shape]([(None, rank)] * count + [(None,)] * count + [(rank,)] * count)


def _split(axis: Array, indices: Array, items: Array, shape: Array, *, result_count: int) -> list[Array]:
    along, count = axis_of(axis, shape.size), result_count // 3
    require(count <= shape[along], f"cannot make {count} parts of a dimension of size {shape[along]}")
    least, longer = divmod(int(shape[along]), count)
    unit = indices_below(shape.size) == along
    parts = [
        _slice(
            indices,
            items,
            shape,
            unit * (at * least + min(at, longer)),
            np.where(unit, least + (at < longer), shape),
        )
        for at in range(count)
    ]
    return [each for group in zip(*parts, strict=True) for each in group]


define("SparseSplit", infer=_infer_split, compute=_split)


def _concat(*inputs: Array, concat_dim: int) -> list[Array]:
    count = len(inputs) // 3
    indices, items, shapes = inputs[:count], inputs[count : 2 * count], inputs[2 * count :]
    for part in zip(indices, items, shapes, strict=True):
        check_sparse(*part)
    offsets = concat_offset(np.array(concat_dim), *shapes)
    places = np.concatenate([each + offset for each, offset in zip(indices, offsets, strict=True)])
    shape = shapes[-1] + offsets[-1]
    return [*_reorder(places, np.concatenate(items), shape), shape]


def _a_part_has_repeats(*inputs: Array) -> bool:
    return any(map(has_repeats, inputs[: len(inputs) // 3]))


define(
    "SparseConcat",
    infer="[?,r] -> [?,r] [?] [r]",
    compute=_concat,
    selects=True,
    ambiguous=_a_part_has_repeats,
)
define("DeserializeManySparse DeserializeSparse TakeManySparseFromTensorsMap", infer="-> [?,?] [?] [?]")
define("SerializeSparse", infer="-> [3]")
define("SerializeManySparse", infer="-> [?,3]")
define("AddSparseToTensorsMap", infer="-> []")
define("AddManySparseToTensorsMap", infer="-> [?]")
