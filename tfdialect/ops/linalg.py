"""Factorizations of matrices, and solutions of linear systems."""

from __future__ import annotations

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.tf_type import Shape
from ..ir import dims
from ..ir.dims import Size
from ..ir.facts import Fact


def matrices(x: Fact) -> tuple[Shape, Size, Size, Size]:
    """The batch, the rows, the columns, and the lesser of those two."""
    rows, columns = x.size(-2), x.size(-1)
    least = None if rows is None or columns is None else min(rows, columns)
    return x.shape and x.shape[:-2], rows, columns, least


def _infer_solve(a: Fact, b: Fact) -> Inferred:
    batch = dims.broadcast(matrices(a)[0], matrices(b)[0])
    return dims.concat(batch, (dims.same(a.size(-1), b.size(-2)), b.size(-1)))


def _infer_qr(x: Fact, *, full_matrices: bool) -> Inferred:
    batch, rows, columns, least = matrices(x)
    inner = rows if full_matrices else least
    return [dims.concat(batch, (rows, inner)), dims.concat(batch, (inner, columns))]


def _infer_svd(x: Fact, *, compute_uv: bool, full_matrices: bool) -> Inferred:
    batch, rows, columns, least = matrices(x)
    vectors = [dims.concat(batch, (n, n if full_matrices else least)) for n in (rows, columns)]
    return [dims.concat(batch, (least,)), *(vectors if compute_uv else [None, None])]


def _infer_eigenvalues(x: Fact, *, compute_v: bool) -> Inferred:
    batch, rows, columns, _ = matrices(x)
    size = dims.same(rows, columns)
    return [dims.concat(batch, (size,)), dims.concat(batch, (size, size)) if compute_v else None]


define(
    "Cholesky CholeskyGrad MatrixExponential MatrixInverse MatrixLogarithm MatrixSquareRoot",
    infer="[*b,n,n] -> [*b,n,n]",
)
define("MatrixDeterminant LogMatrixDeterminant", infer="[*b,n,n] -> *b")
define("Lu", infer="[*b,n,n] -> [*b,n,n] [*b,n]")
define("Qr", infer=_infer_qr)
define("Svd", infer=_infer_svd)
define("Eig SelfAdjointEigV2", infer=_infer_eigenvalues)
define("MatrixSolve MatrixTriangularSolve", infer=_infer_solve)
define("MatrixSolveLs", infer="[*b,m,n] [*b,m,k] -> [*b,n,k]")
define("TridiagonalSolve", infer="_ *s -> *s")
define("TridiagonalMatMul", infer="_ _ _ *s -> *s")
