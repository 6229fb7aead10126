"""Solutions of linear systems: general, triangular, banded and overdetermined."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from . import factorizing
from .linalg import (
    adjoint_if,
    always,
    cubic_cost,
    for_each_matrix,
    is_ill_conditioned,
    matrices,
    scipy_linalg,
    squares,
)
from .support import scalar, widened

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


def _infer_solution(a: Fact, b: Fact) -> Inferred:
    batch = dims.broadcast(matrices(a)[0], matrices(b)[0])
    return dims.concat(batch, (dims.same(a.size(-1), b.size(-2)), b.size(-1)))


def _check_sides(a: Array, b: Array) -> None:
    require(a.shape[:-1] == b.shape[:-1] and b.ndim >= 2, "both sides must have the same batch and rows")


def _solve(a: Array, b: Array, *, adjoint: bool) -> Array:
    _check_sides(a, b)
    return np.linalg.solve(adjoint_if(adjoint, squares(a)), widened(b))


def _substitute(a: Array, b: Array, *, lower: bool) -> Array:
    """Row by row, for the whole batch at once. A zero on the diagonal gives infinities, as in TensorFlow."""
    require(b.ndim >= 2 and a.shape[-1] == b.shape[-2], "both sides must have the same number of rows")
    if not lower:
        return _substitute(a[..., ::-1, ::-1], b[..., ::-1, :], lower=True)[..., ::-1, :]
    x = np.zeros((*np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), *b.shape[-2:]), a.dtype)
    for row in range(a.shape[-1]):
        known = (a[..., row, None, :row] @ x[..., :row, :])[..., 0, :]
        x[..., row, :] = (b[..., row, :] - known) / a[..., row, row, None]
    return x


def _triangular_solve(a: Array, b: Array, *, lower: bool, adjoint: bool) -> Array:
    return _substitute(adjoint_if(adjoint, squares(a)), widened(b), lower=lower != adjoint)


def _has_ill_conditioned_triangle(a: Array, _: Array, *, lower: bool) -> bool:
    return is_ill_conditioned(np.tril(a) if lower else np.triu(a))


def _banded_triangular_solve(bands: Array, b: Array, *, lower: bool, adjoint: bool) -> Array:
    """The rows of `bands` are the diagonals from the top down, each element in its row of the matrix."""
    count, size = bands.shape[-2:]
    require(0 < count <= size, "needs at least one band, and no more than the matrix has")
    rows, columns = np.ogrid[:size, :size]
    band = rows - columns + (0 if lower else count - 1)
    a = np.where((band >= 0) & (band < count), bands[..., band.clip(0, count - 1), rows], 0)
    return _triangular_solve(a, b, lower=lower, adjoint=adjoint)


def _rank_tolerance(a: Array | Tensor) -> float:
    """A singular value that is a smaller share of the largest counts as 0."""
    return float(np.finfo(a.dtype).eps) * min(a.shape[-2:])


def _least_squares(a: Array, b: Array, penalty: Array, *, fast: bool) -> Array:
    """Of the solutions, that of least norm. Only the fast way has a penalty on the norm."""
    _check_sides(a, b)
    a, b, (rows, columns) = widened(a), widened(b), a.shape[-2:]
    if not fast:
        return np.linalg.pinv(a, _rank_tolerance(a)) @ b
    star, ridge = a.mT.conj(), np.eye(min(rows, columns)) * float(scalar(penalty))
    if rows >= columns:
        return np.linalg.solve(np.add(star @ a, ridge), star @ b)
    return star @ np.linalg.solve(np.add(a @ star, ridge), b)


def _has_ill_conditioned_square(a: Array, *_: Array) -> bool:
    return is_ill_conditioned(a.mT.conj() @ a if a.shape[-2] >= a.shape[-1] else a @ a.mT.conj())


def _tridiagonal_solve(diagonals: Array, b: Array) -> Array:
    require(
        diagonals.shape == (*b.shape[:-2], 3, b.shape[-2]), "needs three diagonals as long as the columns"
    )
    above, main, below = np.moveaxis(diagonals, -2, 0)
    bands = np.stack([np.roll(above, 1, -1), main, np.roll(below, -1, -1)], -2)
    solve = partial(scipy_linalg.solve_banded, (1, 1), check_finite=False)

    def solve_or_give_up(matrix: Array, right: Array) -> Array | float:
        try:
            return solve(matrix, right)
        except np.linalg.LinAlgError:
            return np.nan

    return for_each_matrix(solve_or_give_up, b.shape[-2:], bands, b)


def _lacks_dominant_diagonal(diagonals: Array, _: Array) -> bool:
    """With one, the system is well posed, and how it is pivoted does not matter."""
    above, main, below = np.moveaxis(abs(diagonals), -2, 0)
    return not (main > above + below).all()


def _tridiagonal_mat_mul(above: Array, main: Array, below: Array, x: Array) -> Array:
    require(above.shape == main.shape == below.shape == (*x.shape[:-2], 1, x.shape[-2]), "needs three rows")
    product = main.mT * x
    product[..., :-1, :] += (above.mT[..., :-1, :]) * x[..., 1:, :]
    product[..., 1:, :] += (below.mT[..., 1:, :]) * x[..., :-1, :]
    return product


def _lower_solve(hlo: Hlo, a: Tensor, b: Tensor, *, adjoint: bool) -> Tensor:
    return factorizing.solve(hlo, hlo.widened(factorizing.adjoint(hlo, a) if adjoint else a), hlo.widened(b))


def _lower_triangular_solve(hlo: Hlo, a: Tensor, b: Tensor, *, lower: bool, adjoint: bool) -> Tensor:
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    a = hlo.widened(factorizing.adjoint(hlo, a) if adjoint else a)
    b = hlo.broadcast_to(hlo.widened(b), (*batch, *b.shape[-2:]))
    return factorizing.substitute(hlo, a, b, lower=lower != adjoint)


def _lower_least_squares(hlo: Hlo, a: Tensor, b: Tensor, penalty: Tensor, *, fast: bool) -> Tensor:
    a, b, (rows, columns) = hlo.widened(a), hlo.widened(b), a.shape[-2:]
    if not fast:
        s, u, v = factorizing.singular(hlo, a, is_full=False)
        inverse = hlo.select(s > _rank_tolerance(a) * s[..., :1], 1 / s, 0).astype(a.dtype)
        return hlo.matmul(v * inverse[..., None, :], hlo.matmul(factorizing.adjoint(hlo, u), b))
    star = factorizing.adjoint(hlo, a)
    ridge = penalty.astype(a.dtype) * factorizing.identity(hlo, min(rows, columns), a)
    if rows >= columns:
        return factorizing.solve(hlo, hlo.matmul(star, a) + ridge, hlo.matmul(star, b))
    return hlo.matmul(star, factorizing.solve(hlo, hlo.matmul(a, star) + ridge, b))


def _lower_tridiagonal_mat_mul(hlo: Hlo, above: Tensor, main: Tensor, below: Tensor, x: Tensor) -> Tensor:
    above, main, below = (hlo.moveaxis(each, -1, -2) for each in (above, main, below))
    batch = [(0, 0)] * (x.rank - 2)
    from_next = hlo.pad(above[..., :-1, :] * x[..., 1:, :], [*batch, (0, 1), (0, 0)])
    from_previous = hlo.pad(below[..., 1:, :] * x[..., :-1, :], [*batch, (1, 0), (0, 0)])
    return main * x + from_next + from_previous


define(
    "MatrixSolve",
    infer=_infer_solution,
    compute=_solve,
    cost=cubic_cost,
    ambiguous=is_ill_conditioned,
    lower=_lower_solve,
)
define(
    "MatrixTriangularSolve",
    infer=_infer_solution,
    compute=_triangular_solve,
    cost=cubic_cost,
    ambiguous=_has_ill_conditioned_triangle,
    lower=_lower_triangular_solve,
)
define(
    "BandedTriangularSolve",
    infer=_infer_solution,
    compute=_banded_triangular_solve,
    ambiguous=always,
)
define(
    "MatrixSolveLs",
    infer="[*b,m,n] [*b,m,k] -> [*b,n,k]",
    compute=_least_squares,
    cost=cubic_cost,
    ambiguous=_has_ill_conditioned_square,
    lower=_lower_least_squares,
)
define(
    "TridiagonalSolve",
    infer="_ *s -> *s",
    compute=_tridiagonal_solve,
    cost=cubic_cost,
    ambiguous=_lacks_dominant_diagonal,
)
define(
    "TridiagonalMatMul",
    infer="_ _ _ *s -> *s",
    compute=_tridiagonal_mat_mul,
    lower=_lower_tridiagonal_mat_mul,
)
