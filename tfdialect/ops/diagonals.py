"""The diagonals and bands of matrices."""

from __future__ import annotations

from dataclasses import dataclass
from math import prod
from typing import TYPE_CHECKING, Any

from xdsl.ir import Attribute, SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir import dims, types
from ..ir.arrays import Array, np
from ..ir.dims import Size, require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .elementwise import SAME_SHAPE
from .factorizing import below_diagonal
from .linalg import matrices
from .support import indices_below, ints, scalar, zeros

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


def _diag(x: Array) -> Array:
    require(x.ndim > 0, "the input must not be a scalar")
    return np.diag(x.ravel()).reshape(x.shape * 2)


def _infer_diag_part(x: Fact) -> Inferred:
    return x.shape and dims.merge(x.shape[: len(x.shape) // 2], x.shape[len(x.shape) // 2 :])


def _diag_part(x: Array) -> Array:
    half = x.shape[: x.ndim // 2]
    require(half and x.shape == half * 2, "the two halves of the shape must be equal")
    return x.reshape((dims.product(half) or 0,) * 2).diagonal().reshape(half)


def _verify_band_part(x: SSAValue, lower: SSAValue, upper: SSAValue, *, op: tf.MatrixBandPartOp) -> None:
    require(
        types.cast_compatible(x.type, op.band.type),
        "failed to verify that all of {input, band} have dynamically equal types",
    )
    require(
        values.rank(x) not in (0, 1), f"requires `input` to have rank of at least 2, but found '{x.type}'"
    )
    for name, count in ("num_lower", lower), ("num_upper", upper):
        require(not values.rank(count), f"requires `{name}` to have 0 dimensions, but found '{count.type}'")


def _band_part(x: Array, lower: Array, upper: Array) -> Array:
    rows, columns = x.shape[-2:]
    require(scalar(lower) <= rows and scalar(upper) <= columns, "the band is wider than the matrix")
    below = indices_below(rows)[:, None] - indices_below(columns)
    inside: Array = ((lower < 0) | (below <= lower)) & ((upper < 0) | (-below <= upper))
    return np.where(inside, x, zeros((), x.dtype))


def _lower_diag(hlo: Hlo, x: Tensor) -> Tensor:
    return hlo.select(below_diagonal(hlo, [x.size] * 2) == 0, x.reshape([-1]), 0).reshape(x.shape * 2)


def _lower_diag_part(_: Hlo, x: Tensor) -> Tensor:
    half = x.shape[: x.rank // 2]
    return x.reshape([-1])[:: prod(half) + 1].reshape(half)


def _lower_band_part(hlo: Hlo, x: Tensor, lower: Tensor, upper: Tensor) -> Tensor:
    below = below_diagonal(hlo, x.shape).astype(lower.dtype)
    return hlo.select(((lower < 0) | (below <= lower)) & ((upper < 0) | (-below <= upper)), x, 0)


def _size(rw: Rewriter, x: SSAValue, axis: int, element: Attribute) -> SSAValue:
    shape = values.shape(x)
    if shape is not None and (size := shape[axis]) is not None:
        return rw.constant(size, element)
    at = axis if shape is None else axis % len(shape)
    masks = {"begin_mask": 0, "end_mask": 0, "ellipsis_mask": 0, "new_axis_mask": 0, "shrink_axis_mask": 1}
    bounds = (rw.constant([each], element) for each in (at, at + 1, 1))
    return rw.StridedSlice(rw.Shape(x, out_type=element), *bounds, **masks)


def _decompose_band_part(rw: Rewriter, x: SSAValue, lower: SSAValue, upper: SSAValue) -> Outcome:
    rows, columns = (_size(rw, x, axis, types.plain_element(lower.type)) for axis in (-2, -1))
    lower, upper = rw.SelectV2(rw.Less(lower, 0), rows, lower), rw.SelectV2(rw.Less(upper, 0), columns, upper)
    below = rw.Sub(rw.ExpandDims(rw.Range(0, rows, 1), -1), rw.Range(0, columns, 1))
    inside = rw.LogicalAnd(rw.LessEqual(below, lower), rw.GreaterEqual(below, rw.Neg(upper)))
    return rw.SelectV2(inside, x, rw.ZerosLike(x))


define("Diag", infer="*s -> [*s,*s]", compute=_diag, lower=_lower_diag)
define("DiagPart", infer=_infer_diag_part, compute=_diag_part, lower=_lower_diag_part)
define(
    "MatrixBandPart",
    verify=_verify_band_part,
    infer=SAME_SHAPE,
    compute=_band_part,
    decompose=_decompose_band_part,
    lower=_lower_band_part,
)


@dataclass(frozen=True)
class Band:
    """The diagonals `low` to `high` of a matrix, packed as rows from the highest down. 0 is the main one."""

    low: int
    high: int
    align: str = "LEFT_LEFT"
    """At which end of its row a short diagonal lies: one above the main diagonal, and one below."""

    @staticmethod
    def of(k: list[int], align: str = "LEFT_LEFT") -> Band:
        require(len(k) in (1, 2) and k[0] <= k[-1], f"needs one diagonal or a range of them, but gets {k}")
        return Band(k[0], k[-1], align)

    @property
    def count(self) -> int:
        return self.high - self.low + 1

    def length(self, rows: int, columns: int) -> int:
        """That of the longest diagonal."""
        is_inside = all(k == 0 or -rows < k < columns for k in (self.low, self.high))
        require(is_inside, f"a matrix of shape [{rows},{columns}] lacks diagonal {self.low} or {self.high}")
        return min(rows + min(self.high, 0), columns - max(self.low, 0))

    def packed_shape(self, rows: Size, columns: Size) -> tuple[Size, ...]:
        length = None if rows is None or columns is None else self.length(rows, columns)
        return (length,) if self.count == 1 else (self.count, length)

    def batch(self, packed: tuple[Any, ...]) -> tuple[Any, ...]:
        return packed[: -1 if self.count == 1 else -2]

    def matrix_shape(self, length: int, rows: int, columns: int) -> tuple[int, int]:
        """Where -1 leaves the rows or the columns open, as few as will do. If it leaves both, a square."""
        least = length - min(self.high, 0), length + max(self.low, 0)
        if rows == columns == -1:
            return max(least), max(least)
        return least[0] if rows == -1 else rows, least[1] if columns == -1 else columns

    def places(self, rows: int, columns: int) -> tuple[Array, Array, Array]:
        """For each packed element: whether it is more than padding, and its row and column."""
        length = self.length(rows, columns)
        k = np.arange(self.high, self.low - 1, -1)[:, None]
        own = np.minimum(rows + np.minimum(k, 0), columns - np.maximum(k, 0))
        is_right = np.where(k > 0, self.align.startswith("RIGHT"), self.align.endswith("RIGHT"))
        step = np.arange(length) - is_right * (length - own)
        return (step >= 0) & (step < own), step - np.minimum(k, 0), step + np.maximum(k, 0)


def _band(k: Array | None, align: str) -> Band:
    return Band.of([0] if k is None else ints(k), align)


def _infer_part(x: Fact, k: Fact | None = None, _: Fact | None = None) -> Inferred:
    batch, rows, columns, _least = matrices(x)
    if (listed := [0] if k is None else k.ints) is not None:
        return dims.concat(batch, Band.of(listed).packed_shape(rows, columns))


def _part(
    x: Array, k: Array | None = None, padding: Array | None = None, *, align: str = "LEFT_LEFT"
) -> Array:
    require(x.ndim >= 2, "the input must have two dimensions or more")
    band = _band(k, align)
    inside, rows, columns = band.places(*x.shape[-2:])
    packed = np.where(inside, x[..., rows * inside, columns * inside], 0 if padding is None else padding)
    return packed[..., 0, :] if band.count == 1 else packed


def _set(x: Array, packed: Array, k: Array | None = None, *, align: str = "LEFT_LEFT") -> Array:
    require(x.ndim >= 2, "the input must have two dimensions or more")
    band = _band(k, align)
    wanted = (*x.shape[:-2], *band.packed_shape(*x.shape[-2:]))
    require(packed.shape == wanted, f"the diagonals must have shape {list(wanted)}")
    inside, rows, columns = band.places(*x.shape[-2:])
    result = x.copy()
    result[..., rows[inside], columns[inside]] = packed.reshape(*x.shape[:-2], *inside.shape)[..., inside]
    return result


def _infer_matrix(packed: Fact, k: Fact, rows: Fact, columns: Fact, _: Fact) -> Inferred:
    if not packed.shape or k.ints is None:
        return None
    band, length = Band.of(k.ints), packed.shape[-1]
    if length is None or rows.scalar is None or columns.scalar is None:
        return (*band.batch(packed.shape), rows.as_size, columns.as_size)
    return (*band.batch(packed.shape), *band.matrix_shape(length, rows.scalar, columns.scalar))


def _matrix(
    packed: Array, k: Array, rows: Array, columns: Array, padding: Array, *, align: str = "LEFT_LEFT"
) -> Array:
    band = _band(k, align)
    shape = band.matrix_shape(packed.shape[-1], scalar(rows), scalar(columns))
    return _set(np.broadcast_to(padding, (*band.batch(packed.shape), *shape)), packed, k, align=align)


def _square_matrix(diagonal: Array) -> Array:
    return _set(zeros((*diagonal.shape, diagonal.shape[-1]), diagonal.dtype), diagonal)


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


def _lower_part(
    hlo: Hlo, x: Tensor, k: Tensor | None = None, padding: Tensor | None = None, *, align: str = "LEFT_LEFT"
) -> Tensor:
    band = _band(None if k is None else k.array, align)
    inside, rows, columns = band.places(*x.shape[-2:])
    flat = x.reshape((*x.shape[:-2], x.shape[-2] * x.shape[-1]))
    packed = hlo.take(flat, ((rows * x.shape[-1] + columns) * inside).astype(np.int32), -1)
    if padding is not None and not inside.all():
        packed = hlo.select(inside, packed, padding)
    return packed[..., 0, :] if band.count == 1 else packed


def _lower_set(
    hlo: Hlo, x: Tensor, packed: Tensor, k: Tensor | None = None, *, align: str = "LEFT_LEFT"
) -> Tensor:
    band, (*batch, height, width) = _band(None if k is None else k.array, align), x.shape
    if not packed.size:
        return x
    if band.count == 1:  # With each element in its column, no gather is needed.
        start = max(band.low, 0)
        row = hlo.pad(packed, [*[(0, 0)] * len(batch), (start, width - start - packed.shape[-1])])
        return hlo.select(below_diagonal(hlo, x.shape) == -band.low, row[..., None, :], x)
    inside, rows, columns = band.places(height, width)
    # An element's place is where its diagonal starts among the packed ones, plus its column.
    starts = np.flatnonzero(inside & (np.minimum(rows, columns) == 0))
    starts = (starts - columns.ravel()[starts]).astype(np.int32)
    diagonal = band.high + below_diagonal(hlo, x.shape)
    places = hlo.take(hlo.constant(starts), diagonal) + hlo.iota((height, width), 1)
    taken = hlo.take(packed.reshape((*batch, inside.size)), places, -1)
    return hlo.select((diagonal >= 0) & (diagonal < band.count), taken, x)


def _lower_matrix(
    hlo: Hlo,
    packed: Tensor,
    k: Tensor,
    rows: Tensor,
    columns: Tensor,
    padding: Tensor,
    *,
    align: str = "LEFT_LEFT",
) -> Tensor:
    band = _band(k.array, align)
    shape = band.matrix_shape(packed.shape[-1], rows.scalar, columns.scalar)
    return _lower_set(
        hlo, hlo.broadcast_to(padding, (*band.batch(packed.shape), *shape)), packed, k, align=align
    )


def _lower_square_matrix(hlo: Hlo, diagonal: Tensor) -> Tensor:
    return _lower_set(hlo, hlo.full((*diagonal.shape, diagonal.shape[-1]), 0, diagonal.dtype), diagonal)


define(
    "MatrixDiag",
    infer="[*b,n] -> [*b,n,n]",
    compute=_square_matrix,
    patterns=[matrix_diag_to_v3],
    lower=_lower_square_matrix,
)
define("MatrixDiagV2 MatrixDiagV3", infer=_infer_matrix, compute=_matrix, lower=_lower_matrix)
define(
    "MatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3", infer=_infer_part, compute=_part, lower=_lower_part
)
define("MatrixSetDiag", infer=SAME_SHAPE, compute=_set, patterns=[matrix_set_diag_to_v3], lower=_lower_set)
define(
    "MatrixSetDiagV2", infer=SAME_SHAPE, compute=_set, patterns=[matrix_set_diag_v2_to_v3], lower=_lower_set
)
define("MatrixSetDiagV3", infer=SAME_SHAPE, compute=_set, lower=_lower_set)
