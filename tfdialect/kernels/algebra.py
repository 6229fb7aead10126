"""Kernels on matrices."""

import numpy as np

from ..ir.arrays import Array
from .table import indices_below, kernel, require, scalar, widened


@kernel("MatMul")
def mat_mul(a: Array, b: Array, *, transpose_a: bool, transpose_b: bool) -> Array:
    require(a.ndim == b.ndim == 2, "both inputs must be matrices")
    return widened(a.T if transpose_a else a) @ widened(b.T if transpose_b else b)


@kernel("BatchMatMul", "BatchMatMulV2", "BatchMatMulV3")
def batch_mat_mul(
    x: Array, y: Array, *, adj_x: bool, adj_y: bool, result_dtype: np.dtype[np.generic]
) -> Array:
    require(min(x.ndim, y.ndim) >= 2, "both inputs must have two dimensions or more")
    x, y = widened(x.astype(result_dtype, copy=False)), widened(y.astype(result_dtype, copy=False))
    return (x.mT.conj() if adj_x else x) @ (y.mT.conj() if adj_y else y)


@kernel("Einsum")
def einsum(*inputs: Array, equation: str) -> Array:
    return np.einsum(equation, *map(widened, inputs))


@kernel("MatrixBandPart")
def matrix_band_part(x: Array, lower: Array, upper: Array) -> Array:
    below = indices_below(x.shape[-2])[:, None] - indices_below(x.shape[-1])
    inside = ((scalar(lower) < 0) | (below <= lower)) & ((scalar(upper) < 0) | (-below <= upper))
    return np.where(inside, x, np.zeros((), x.dtype))


@kernel("Diag")
def diag(x: Array) -> Array:
    require(x.ndim > 0, "the input must not be a scalar")
    return np.diag(x.ravel()).reshape(x.shape * 2)
