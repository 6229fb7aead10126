"""Arithmetic on sparse tensors."""

from __future__ import annotations

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir import dims
from ..ir.facts import Fact


def _infer_matmul(
    indices: Fact, items: Fact, shape: Fact, b: Fact, *, adjoint_a: bool, adjoint_b: bool
) -> Inferred:
    return (dims.with_rank(shape.as_shape, 2)[adjoint_a], dims.with_rank(b.shape, 2)[not adjoint_b])


define("SparseTensorDenseMatMul", infer=_infer_matmul)
define("SparseAdd", infer="[?,r] _ [r] -> [?,r] [?] [r]")
define("SparseSparseMaximum SparseSparseMinimum", infer="[?,r] -> [?,r] [?]")
define("SparseDenseCwiseAdd SparseDenseCwiseDiv SparseDenseCwiseMul SparseSoftmax", infer="[n,?] [n] -> [n]")
define("SparseTensorDenseAdd", infer="_ _ _ *s -> *s")
define("SparseReduceMaxSparse SparseReduceSumSparse", infer="-> [?,?] [?] [?]")
