"""Sparse and ragged tensors, which ops pass as indices, values and a shape."""

from tfdialect.ir import attrs, dims

from ..patterns import define
from ..table import Results, Site, rule

define(
    {
        "SparseToDense": "_ {*s} -> *s",
        "SparseReshape": "[n,?] _ [r] -> [n,r] [r]",
        "SparseReorder": "[n,r] [n] -> [n,r] [n]",
        "SparseFillEmptyRows": "[n,r] [n] [r] -> [?,r] [?] [?] [n]",
        "SparseFillEmptyRowsGrad": "[n] -> [n] []",
        "SparseAdd SparseSlice": "[?,r] _ [r] -> [?,r] [?] [r]",
        "SparseSparseMaximum SparseSparseMinimum": "[?,r] -> [?,r] [?]",
        "SparseDenseCwiseAdd SparseDenseCwiseDiv SparseDenseCwiseMul SparseSoftmax": "[n,?] [n] -> [n]",
        "SparseTensorDenseAdd": "_ _ _ *s -> *s",
        """DeserializeManySparse DeserializeSparse DenseToSparseSetOperation SparseToSparseSetOperation
        SparseConcat SparseReduceMaxSparse SparseReduceSumSparse
        TakeManySparseFromTensorsMap""": "-> [?,?] [?] [?]",
        "StringSplit StringSplitV2 SparseCross SparseCrossHashed SparseCrossV2": "-> [?,2] [?] [2]",
        "SerializeSparse": "-> [3]",
        "SerializeManySparse": "-> [?,3]",
        "AddSparseToTensorsMap": "-> []",
        "AddManySparseToTensorsMap RaggedRange UnicodeDecode UnicodeEncode": "-> [?]",
        "StringNGrams": "_ *s -> [?] *s",
        "RaggedTensorToSparse": "-> [?,?] [?] [?]",
    }
)


@rule("SparseTensorDenseMatMul")
def _matmul(op: Site) -> Results:
    a, b = dims.with_rank(op.as_shape(2), 2), dims.with_rank(op.shape(3), 2)
    return (a[op.flag("adjoint_a")], b[not op.flag("adjoint_b")])


@rule("DenseToDenseSetOperation")
def _set_operation(op: Site) -> Results:
    rank = next((len(shape) for shape in op.shapes() if shape is not None), None)
    return [(None, rank), (None,), (rank,)]


@rule("SparseSplit")
def _split(op: Site) -> Results:
    count, rank = len(op.op.results) // 3, op.size(3, 0)
    return [*[(None, rank)] * count, *[(None,)] * count, *[(rank,)] * count]


@rule("EditDistance")
def _edit_distance(op: Site) -> Results:
    hypothesis, truth = op.as_shape(2), op.as_shape(5)
    if hypothesis is None or truth is None:
        return None
    return tuple(
        None if a is None or b is None else max(a, b) for a, b in zip(hypothesis, truth, strict=True)
    )[:-1]


@rule("RaggedGather")
def _ragged_gather(op: Site) -> Results:
    return [*[(None,)] * (len(op.op.results) - 1), dims.concat((None,), dims.tail(op.shape(-2)))]


@rule("RaggedTensorToTensor")
def _ragged_to_dense(op: Site) -> Results:
    partitions = [
        kind for kind in attrs.as_strs(op.attribute("row_partition_types")) or () if kind != "FIRST_DIM_SIZE"
    ]
    implied = dims.concat(dims.unknown(len(partitions) + 1), dims.tail(op.shape(1)))
    return op.as_shape(0) or implied
