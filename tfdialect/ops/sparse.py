"""Ops that make and rearrange sparse tensors, which are passed as indices, values and a shape."""

from __future__ import annotations

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.tf_type import Shape
from ..ir.arrays import Array, np
from ..ir.facts import Fact
from .scattering import scatter_nd
from .support import ints


def _sparse_to_dense(indices: Array, shape: Array, items: Array, default: Array) -> Array:
    return scatter_nd(None, np.broadcast_to(default, ints(shape)), indices.reshape(-1, shape.size), items)


def _infer_split(axis: Fact, indices: Fact, items: Fact, shape: Fact, *, result_count: int) -> Inferred:
    count, rank = result_count // 3, shape.size(0)
    return list[Shape]([(None, rank)] * count + [(None,)] * count + [(rank,)] * count)


def _infer_set_operation(a: Fact, b: Fact) -> Inferred:
    rank = next((len(each.shape) for each in (a, b) if each.shape is not None), None)
    return list[Shape]([(None, rank), (None,), (rank,)])


define("SparseToDense", infer="_ {*s} -> *s", compute=_sparse_to_dense, moves=slice(2, None))
define("SparseReshape", infer="[n,?] _ [r] -> [n,r] [r]")
define("SparseReorder", infer="[n,r] [n] -> [n,r] [n]")
define("SparseFillEmptyRows", infer="[n,r] [n] [r] -> [?,r] [?] [?] [n]")
define("SparseFillEmptyRowsGrad", infer="[n] -> [n] []")
define("SparseSlice", infer="[?,r] _ [r] -> [?,r] [?] [r]")
define("SparseSplit", infer=_infer_split)
define("DenseToDenseSetOperation", infer=_infer_set_operation)
define(
    """DeserializeManySparse DeserializeSparse DenseToSparseSetOperation SparseToSparseSetOperation
    SparseConcat TakeManySparseFromTensorsMap""",
    infer="-> [?,?] [?] [?]",
)
define("SerializeSparse", infer="-> [3]")
define("SerializeManySparse", infer="-> [?,3]")
define("AddSparseToTensorsMap", infer="-> []")
define("AddManySparseToTensorsMap", infer="-> [?]")
