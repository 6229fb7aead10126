"""Factorizations and functions of matrices. Each op takes a batch of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from xdsl.ir import SSAValue

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.tf_type import Shape
from ..ir import dims
from ..ir.arrays import Array, LazyModule, np
from ..ir.dims import Size, require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter
from . import factorizing
from .support import widened

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


scipy_linalg = LazyModule("scipy.linalg")

SQUARE = "[*b,n,n] -> [*b,n,n]"


def matrices(x: Fact) -> tuple[Shape, Size, Size, Size]:
    """The batch, the rows, the columns, and the lesser of those two."""
    rows, columns = x.size(-2), x.size(-1)
    least = None if rows is None or columns is None else min(rows, columns)
    return x.shape and x.shape[:-2], rows, columns, least


def squares(x: Array) -> Array:
    require(x.ndim >= 2 and x.shape[-1] == x.shape[-2], f"needs square matrices, but gets {list(x.shape)}")
    return widened(x)


def adjoint_if(is_wanted: bool, x: Array) -> Array:
    return x.mT.conj() if is_wanted else x


def for_each_matrix(function: Callable[..., Any], shape: Sequence[int], *inputs: Array) -> Array:
    """Results of `shape`, for inputs whose batches broadcast."""
    batch = np.broadcast_shapes(*(x.shape[:-2] for x in inputs))
    spread = [np.broadcast_to(x, (*batch, *x.shape[-2:])) for x in inputs]
    result = np.zeros((*batch, *shape), inputs[0].dtype)
    for index in np.ndindex(batch) if result.size else ():
        result[index] = function(*(x[index] for x in spread))
    return result


def cubic_cost(*inputs: Array) -> int:
    """Of factorizing the matrices, counting each as at least what a call from Python takes."""
    batch = np.broadcast_shapes(*(x.shape[:-2] for x in inputs))
    side = max(size for x in inputs for size in x.shape[-2:])
    return int(np.prod(batch, dtype=object)) * max(side**3, 10_000)


def is_ill_conditioned(x: Array, *_: Array) -> bool:
    """Then the rounding of each library shows in the leading digits, or decides whether the op fails."""
    x = widened(x)
    return bool(x.size) and not (np.linalg.cond(x) < np.finfo(x.dtype).eps ** -0.5).all()


def _cholesky(x: Array) -> Array:
    def factor(matrix: Array) -> Array:
        with suppress(np.linalg.LinAlgError):
            return np.linalg.cholesky(matrix)
        return np.tril(np.full_like(matrix, np.nan))

    return for_each_matrix(factor, x.shape[-2:], squares(x))


def _is_barely_definite(x: Array) -> bool:
    factor = _cholesky(x)
    return bool(np.isnan(factor).any()) or is_ill_conditioned(factor @ factor.mT.conj())


def _inverse(x: Array, *, adjoint: bool) -> Array:
    return np.linalg.inv(adjoint_if(adjoint, squares(x)))


def _determinant(x: Array) -> Array:
    return np.linalg.det(squares(x))


def _log_determinant(x: Array) -> list[Array]:
    return list(np.linalg.slogdet(squares(x)))


def _lu(x: Array) -> list[Array]:
    """Both triangles in one matrix, and for each of their rows the row of x."""
    if not squares(x).size:
        return [x, np.zeros(x.shape[:-1])]
    places, lower, upper = scipy_linalg.lu(x, p_indices=True, check_finite=False)
    require(np.diagonal(upper, 0, -2, -1).all(), "the input is not invertible")
    return [np.tril(lower, -1) + upper, np.argsort(places)]


def _square_root(x: Array) -> Array:
    def root(matrix: Array) -> Array | float:
        found: Any = scipy_linalg.sqrtm(matrix)
        return found if np.iscomplexobj(x) or not found.imag.any() else np.nan

    return for_each_matrix(root, x.shape[-2:], squares(x))


def _logarithm(x: Array) -> Array:
    return for_each_matrix(scipy_linalg.logm, x.shape[-2:], squares(x).astype(np.complex128))


def always(*_: Array) -> bool:
    return True


_WELL_POSED: dict[str, Any] = {"cost": cubic_cost, "ambiguous": is_ill_conditioned}


def _lower_cholesky(hlo: Hlo, x: Tensor) -> Tensor:
    factor = factorizing.cholesky(hlo, hlo.widened(x))
    is_definite = hlo.all(hlo.real(factorizing.diagonal(hlo, factor)) > 0, -1)[..., None, None]
    return hlo.select(
        factorizing.below_diagonal(hlo, x.shape) < 0, 0, hlo.select(is_definite, factor, np.nan)
    )


def _lower_inverse(hlo: Hlo, x: Tensor, *, adjoint: bool) -> Tensor:
    x = hlo.widened(factorizing.adjoint(hlo, x) if adjoint else x)
    return factorizing.solve(hlo, x, factorizing.identity(hlo, x.shape[-1], x))


def _lower_log_determinant(hlo: Hlo, x: Tensor) -> list[Tensor]:
    triangles, _, is_odd = factorizing.eliminate(hlo, hlo.widened(x))
    pivots = factorizing.diagonal(hlo, triangles)
    sign = hlo.prod(hlo.sign(pivots), -1)
    return [hlo.select(is_odd, -sign, sign), hlo.sum(hlo.log(abs(pivots)), -1)]


def _lower_determinant(hlo: Hlo, x: Tensor) -> Tensor:
    """By its logarithm, as in TensorFlow, so that no partial product overflows."""
    sign, size = _lower_log_determinant(hlo, x)
    return sign * hlo.exponential(size).astype(sign.dtype)


def _lower_lu(hlo: Hlo, x: Tensor) -> list[Tensor]:
    return [*factorizing.eliminate(hlo, hlo.widened(x))[:2]]


define(
    "Cholesky",
    infer=SQUARE,
    compute=_cholesky,
    cost=cubic_cost,
    ambiguous=_is_barely_definite,
    lower=_lower_cholesky,
)
define("MatrixInverse", infer=SQUARE, compute=_inverse, **_WELL_POSED, lower=_lower_inverse)
define(
    "MatrixDeterminant", infer="[*b,n,n] -> *b", compute=_determinant, **_WELL_POSED, lower=_lower_determinant
)
define(
    "LogMatrixDeterminant",
    infer="[*b,n,n] -> *b",
    compute=_log_determinant,
    **_WELL_POSED,
    lower=_lower_log_determinant,
)
# Libraries differ in their pivots, and in the branch that they take at a negative eigenvalue.
define("Lu", infer="[*b,n,n] -> [*b,n,n] [*b,n]", compute=_lu, ambiguous=always, lower=_lower_lu)
define("MatrixSquareRoot", infer=SQUARE, compute=_square_root, ambiguous=always)
define("MatrixLogarithm", infer=SQUARE, compute=_logarithm, ambiguous=always)
define("MatrixExponential", infer=SQUARE)


def _cholesky_grad(factor: Array, gradient: Array) -> Array:
    factor = np.tril(factor)
    middle, inverse = np.tril(factor.mT @ np.tril(gradient)), np.linalg.inv(factor)
    return inverse.mT @ (middle + np.tril(middle, -1).mT) @ inverse / 2


def _decompose_cholesky_grad(rw: Rewriter, factor: SSAValue, gradient: SSAValue) -> Outcome:
    factor, gradient = rw.MatrixBandPart(factor, -1, 0), rw.MatrixBandPart(gradient, -1, 0)
    middle = rw.MatrixBandPart(rw.BatchMatMulV2(factor, gradient, adj_x=True), -1, 0)
    middle, inverse = rw.Sub(middle, rw.Mul(rw.MatrixBandPart(middle, 0, 0), 0.5)), rw.MatrixInverse(factor)
    half = rw.BatchMatMulV2(inverse, rw.BatchMatMulV2(middle, inverse), adj_x=True)
    other = rw.BatchMatMulV2(inverse, rw.BatchMatMulV2(middle, inverse, adj_x=True), adj_x=True)
    return rw.Mul(rw.AddV2(half, other), 0.5)


define(
    "CholeskyGrad", infer=SQUARE, compute=_cholesky_grad, **_WELL_POSED, decompose=_decompose_cholesky_grad
)


def _verify_qr(x: SSAValue) -> None:
    require(values.rank(x) not in (0, 1), "requires ranked input tensor to be of rank 2 or more")


def _infer_qr(x: Fact, *, full_matrices: bool) -> Inferred:
    batch, rows, columns, least = matrices(x)
    inner = rows if full_matrices else least
    return [dims.concat(batch, (rows, inner)), dims.concat(batch, (inner, columns))]


def _qr(x: Array, *, full_matrices: bool) -> list[Array]:
    return list(np.linalg.qr(widened(x), "complete" if full_matrices else "reduced"))


def _infer_svd(x: Fact, *, compute_uv: bool, full_matrices: bool) -> Inferred:
    batch, rows, columns, least = matrices(x)
    vectors = [dims.concat(batch, (n, n if full_matrices else least)) for n in (rows, columns)]
    return [dims.concat(batch, (least,)), *(vectors if compute_uv else [None, None])]


def _svd(x: Array, *, compute_uv: bool, full_matrices: bool) -> list[Array]:
    if not compute_uv:
        return [np.linalg.svdvals(widened(x)), np.zeros(()), np.zeros(())]
    u, s, vh = np.linalg.svd(widened(x), full_matrices)
    return [s, u, vh.mT.conj()]


def _infer_eigenvalues(x: Fact, *, compute_v: bool) -> Inferred:
    batch, rows, columns, _ = matrices(x)
    size = dims.same(rows, columns)
    return [dims.concat(batch, (size,)), dims.concat(batch, (size, size)) if compute_v else None]


def _self_adjoint_eig(x: Array, *, compute_v: bool) -> list[Array]:
    return list(np.linalg.eigh(squares(x))) if compute_v else [np.linalg.eigvalsh(squares(x)), np.zeros(())]


def _eig(x: Array, *, compute_v: bool) -> list[Array]:
    found, vectors = np.linalg.eig(squares(x))
    order = np.argsort(abs(found), kind="stable")  # TensorFlow gives the smallest first.
    vectors = np.take_along_axis(vectors, order[..., None, :], -1) if compute_v else np.zeros(())
    return [np.take_along_axis(found, order, -1), vectors]


# The signs of the vectors are free, and a result that is not asked for holds anything.


def _lower_qr(hlo: Hlo, x: Tensor, *, full_matrices: bool) -> list[Tensor]:
    require(x.size, "it is not lowered for empty matrices")
    return [*factorizing.householder(hlo, hlo.widened(x), is_full=full_matrices)]


def _lower_svd(hlo: Hlo, x: Tensor, *, compute_uv: bool, full_matrices: bool) -> list[Tensor]:
    require(x.size, "it is not lowered for empty matrices")
    s, u, v = factorizing.singular(hlo, hlo.widened(x), is_full=full_matrices)
    return [s, u, v] if compute_uv else [s, hlo.constant(0), hlo.constant(0)]


def _lower_self_adjoint_eig(hlo: Hlo, x: Tensor, *, compute_v: bool) -> list[Tensor]:
    """With enough added to the diagonal, the eigenvalues are the singular values."""
    x, below = hlo.widened(x), factorizing.below_diagonal(hlo, x.shape)
    x = hlo.select(
        below > 0, x, hlo.select(below < 0, factorizing.adjoint(hlo, x), hlo.real(x).astype(x.dtype))
    )
    shift = hlo.max(hlo.sum(abs(x), -1), -1, keepdims=True).astype(x.dtype)[..., None]
    v = factorizing.orthogonalize(hlo, hlo.select(below == 0, x + shift, x))[2][..., ::-1]
    found = hlo.real(hlo.sum(hlo.conjugate(v) * hlo.matmul(x, v), -2))  # Free of the shift's rounding.
    return [found, v if compute_v else hlo.constant(0)]


define("Qr", verify=_verify_qr, infer=_infer_qr, compute=_qr, ambiguous=always, lower=_lower_qr)
define("Svd", infer=_infer_svd, compute=_svd, ambiguous=always, lower=_lower_svd)
define(
    "SelfAdjointEigV2",
    infer=_infer_eigenvalues,
    compute=_self_adjoint_eig,
    ambiguous=always,
    lower=_lower_self_adjoint_eig,
)
define("Eig", infer=_infer_eigenvalues, compute=_eig, ambiguous=always)
