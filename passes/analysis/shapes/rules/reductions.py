"""Reductions, over axes or over segments."""

from tfdialect.ir import dims

from ..patterns import define
from ..table import Results, Site, rule

define(
    {
        "L2Loss ToBool": "-> []",
        "TopKV2": "[*b,?] {k} -> [*b,k]",
        "TopK TopKUnique TopKWithUnique": "[*b,?] -> [*b,@k]",
        "NthElement": "[*b,?] -> *b",
        "InTopK InTopKV2": "[b,?] [b] -> [b]",
        "Bincount": "_ {n} -> [n]",
        "HistogramFixedWidth": "_ _ {n} -> [n]",
        """SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum SparseSegmentMean SparseSegmentSqrtN
        SparseSegmentSum""": "[?,*s] -> [?,*s]",
        "SegmentMaxV2 SegmentMinV2 SegmentProdV2 SegmentSumV2": "[?,*s] _ {n} -> [n,*s]",
        """SparseSegmentMeanGrad SparseSegmentMeanWithNumSegments SparseSegmentSqrtNGrad
        SparseSegmentSqrtNWithNumSegments SparseSegmentSumGrad
        SparseSegmentSumWithNumSegments""": "[?,*s] _ _ {n} -> [n,*s]",
        "SparseSegmentMeanGradV2 SparseSegmentSqrtNGradV2 SparseSegmentSumGradV2": "[?,*s] -> [?,*s] [?]",
    }
)


@rule("All Any EuclideanNorm Max Mean Min Prod ReduceJoin Sum")
def _reduce(op: Site) -> Results:
    shape, listed, keeps = op.shape(0), op.ints(1), op.flag("keep_dims")
    if not shape:
        return shape
    if listed is None:
        if keeps:
            return tuple(1 if size == 1 else None for size in shape)
        return dims.unknown(len(shape) - 1) if dims.product(op.shape(1)) == 1 else None
    axes = {dims.axis(index, len(shape)) for index in listed}
    return tuple(
        1 if index in axes else size for index, size in enumerate(shape) if keeps or index not in axes
    )


@rule("ArgMax ArgMin")
def _position(op: Site) -> Results:
    shape, index = op.shape(0), op.scalar(1)
    if not shape:
        return None
    return dims.unknown(len(shape) - 1) if index is None else dims.replaced(shape, index)


@rule("UnsortedSegmentJoin UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum")
def _unsorted_segments(op: Site) -> Results:
    segments = op.shape(1)
    return None if segments is None else dims.concat((op.count(2),), dims.tail(op.shape(0), len(segments)))


@rule("DenseBincount")
def _bincount(op: Site) -> Results:
    shape = op.shape(0)
    return None if shape is None else (*shape[:-1], op.count(1))
