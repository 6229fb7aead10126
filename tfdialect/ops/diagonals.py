"""The diagonals and bands of matrices."""

from __future__ import annotations

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .elementwise import SAME_SHAPE
from .linalg import matrices
from .support import indices_below, scalar


def diag(x: Array) -> Array:
    require(x.ndim > 0, "the input must not be a scalar")
    return np.diag(x.ravel()).reshape(x.shape * 2)


def _infer_diag_part(x: Fact) -> Inferred:
    return x.shape and dims.merge(x.shape[: len(x.shape) // 2], x.shape[len(x.shape) // 2 :])


def matrix_band_part(x: Array, lower: Array, upper: Array) -> Array:
    below = indices_below(x.shape[-2])[:, None] - indices_below(x.shape[-1])
    inside = ((scalar(lower) < 0) | (below <= lower)) & ((scalar(upper) < 0) | (-below <= upper))
    return np.where(inside, x, np.zeros((), x.dtype))


def _infer_matrix_diag_part(x: Fact, k: Fact | None = None, _: Fact | None = None) -> Inferred:
    batch, _rows, _columns, least = matrices(x)
    return dims.concat(batch, (least,)) if k is None or k.ints in ([0], [0, 0]) else None


def _infer_matrix_diag(x: Fact, k: Fact, rows: Fact, columns: Fact, _: Fact) -> Inferred:
    if x.shape and k.ints in ([0], [0, 0]):
        is_square = rows.scalar == columns.scalar == -1
        return (*x.shape, x.shape[-1]) if is_square else (*x.shape[:-1], rows.as_size, columns.as_size)


@pattern
def matrix_diag_to_v3(op: tf.MatrixDiagOp, rw: Rewriter) -> Outcome:
    if values.is_number(rw.type):
        return rw.MatrixDiagV3(op.diagonal, 0, -1, -1, 0, align="RIGHT_LEFT")


@pattern
def matrix_set_diag_to_v3(op: tf.MatrixSetDiagOp, rw: Rewriter) -> Outcome:
    return rw.MatrixSetDiagV3(op.input, op.diagonal, 0, align="RIGHT_LEFT")


@pattern
def matrix_set_diag_v2_to_v3(op: tf.MatrixSetDiagV2Op, rw: Rewriter) -> Outcome:
    return rw.MatrixSetDiagV3(op.input, op.diagonal, op.k, align="LEFT_LEFT")


define("Diag", infer="*s -> [*s,*s]", compute=diag)
define("DiagPart", infer=_infer_diag_part)
define("MatrixBandPart", infer=SAME_SHAPE, compute=matrix_band_part)
define("MatrixDiag", infer="[*b,n] -> [*b,n,n]", patterns=[matrix_diag_to_v3])
define("MatrixDiagV2 MatrixDiagV3", infer=_infer_matrix_diag)
define("MatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3", infer=_infer_matrix_diag_part)
define("MatrixSetDiag", infer=SAME_SHAPE, patterns=[matrix_set_diag_to_v3])
define("MatrixSetDiagV2", infer=SAME_SHAPE, patterns=[matrix_set_diag_v2_to_v3])
define("MatrixSetDiagV3", infer=SAME_SHAPE)
