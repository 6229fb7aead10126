"""Reductions over the rows that share a segment id."""

from __future__ import annotations

import math
from functools import partial

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir import dims
from ..ir.arrays import Array, LazyModule, np
from ..ir.dims import require
from ..ir.facts import Fact
from .reductions import neutral
from .support import is_long_sum, scalar, widened

_ml_dtypes = LazyModule("ml_dtypes")


def infer_unsorted(data: Fact, ids: Fact, count: Fact) -> Inferred:
    if ids.shape is not None:
        return dims.concat((count.as_size,), dims.tail(data.shape, len(ids.shape)))


def _unsorted(combiner: str, x: Array, ids: Array, count: Array) -> Array:
    start = neutral(combiner, x)
    if math.isinf(start):  # An empty segment holds the extreme finite value.
        start = math.copysign(_ml_dtypes.finfo(x.dtype).max, start)
    x = widened(x)
    result = np.full((scalar(count), *x.shape[ids.ndim :]), start, x.dtype)
    getattr(np, combiner).at(result, ids[ids >= 0], x[ids >= 0])
    return result


def _has_long_segment(x: Array, ids: Array, *_: Array) -> bool:
    return is_long_sum(x, np.unique_counts(ids).counts.max(initial=0))


def segment_sum(x: Array, ids: Array) -> Array:
    require((np.diff(ids, prepend=0) >= 0).all(), "the segment ids must be sorted and not negative")
    return _unsorted("add", x, ids, np.array(ids.max(initial=-1) + 1))


define(
    "UnsortedSegmentSum", infer=infer_unsorted, compute=partial(_unsorted, "add"), ambiguous=_has_long_segment
)
define(
    "UnsortedSegmentProd",
    infer=infer_unsorted,
    compute=partial(_unsorted, "multiply"),
    ambiguous=_has_long_segment,
)
define("UnsortedSegmentMax", infer=infer_unsorted, compute=partial(_unsorted, "maximum"))
define("UnsortedSegmentMin", infer=infer_unsorted, compute=partial(_unsorted, "minimum"))
define("SegmentSum", infer="[?,*s] -> [?,*s]", compute=segment_sum, ambiguous=_has_long_segment)
define(
    "SegmentMax SegmentMean SegmentMin SegmentProd SparseSegmentMean SparseSegmentSqrtN SparseSegmentSum",
    infer="[?,*s] -> [?,*s]",
)
define("SegmentMaxV2 SegmentMinV2 SegmentProdV2 SegmentSumV2", infer="[?,*s] _ {n} -> [n,*s]")
define(
    """SparseSegmentMeanGrad SparseSegmentMeanWithNumSegments SparseSegmentSqrtNGrad
    SparseSegmentSqrtNWithNumSegments SparseSegmentSumGrad SparseSegmentSumWithNumSegments""",
    infer="[?,*s] _ _ {n} -> [n,*s]",
)
define(
    "SparseSegmentMeanGradV2 SparseSegmentSqrtNGradV2 SparseSegmentSumGradV2", infer="[?,*s] -> [?,*s] [?]"
)
define("Bincount", infer="_ {n} -> [n]")
define("DenseBincount", infer="[*b,?] {n} -> [*b,n]")
define("HistogramFixedWidth", infer="_ _ {n} -> [n]")
