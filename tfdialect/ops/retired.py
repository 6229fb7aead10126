"""Ops that TensorFlow has removed, as it gave them other names or more general forms."""

from __future__ import annotations

from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..ir import attrs
from ..ir.arrays import Array, np
from ..rewrite.pattern import Outcome, Rewriter
from ..runtime import kernels
from .support import ints


def _successor(op: tf.TFOp, *operands: SSAValue) -> tf.TFOp:
    """In 2016 the ops on one matrix came to take batches too, and these lost their `Batch`."""
    return tf.create(op.kind.removeprefix("Batch"), operands, op.result_types, attrs.all_of(op))


def _compute_as_successor(*inputs: Array, op: tf.TFOp) -> list[Array]:
    return kernels.evaluate(_successor(op), inputs)


def _become_successor(rw: Rewriter, *operands: SSAValue, op: tf.TFOp) -> Outcome:
    return _successor(op, *operands)


define(
    """BatchCholesky BatchCholeskyGrad BatchFFT BatchFFT2D BatchFFT3D BatchIFFT BatchIFFT2D BatchIFFT3D
    BatchMatrixBandPart BatchMatrixDeterminant BatchMatrixDiag BatchMatrixDiagPart BatchMatrixInverse
    BatchMatrixSetDiag BatchMatrixSolve BatchMatrixSolveLs BatchMatrixTriangularSolve BatchSelfAdjointEigV2
    BatchSvd""",
    compute=_compute_as_successor,
    decompose=_become_successor,
    retired=True,
)


def _stacked_eigensystem(x: Array) -> Array:
    """The eigenvalues are the first row, and each has its eigenvector below it."""
    eigenvalues, vectors = np.linalg.eigh(x)
    return np.concatenate([eigenvalues[..., None, :], vectors], -2)


def _decompose_eigensystem(rw: Rewriter, x: SSAValue) -> Outcome:
    eigenvalues, vectors = rw.add(tf.SelfAdjointEigV2Op(x, compute_v=True)).results
    return rw.ConcatV2([rw.ExpandDims(eigenvalues, -2), vectors], -2)


def _is_unordered(x: Array) -> bool:
    return True


define(
    "SelfAdjointEig BatchSelfAdjointEig",
    compute=_stacked_eigensystem,
    ambiguous=_is_unordered,  # An eigenvector has either sign.
    decompose=_decompose_eigensystem,
    retired=True,
)


def _sum_of_tiles(x: Array, multiples: Array) -> Array:
    split = [n for size, count in zip(x.shape, ints(multiples), strict=True) for n in (count, size // count)]
    return x.reshape(split).sum(tuple(range(0, len(split), 2)))


def _decompose_tile_grad(rw: Rewriter, x: SSAValue, multiples: SSAValue) -> Outcome:
    split = rw.Reshape(rw.Pack([multiples, rw.FloorDiv(rw.Shape(x), multiples)], axis=1), [-1])
    return rw.Sum(rw.Reshape(x, split), rw.Range(0, rw.Size(split), 2))


define("TileGrad", compute=_sum_of_tiles, decompose=_decompose_tile_grad, retired=True)
define("RandomCrop Skipgram NegTrain", retired=True)
