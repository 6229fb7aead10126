"""The kernels of sparse and ragged tensors and of sets, against TensorFlow's."""

import numpy as np
import pytest

import tfdialect
from support.kernel_cases import COVERED, RANDOM, Cases, assert_same, f, i
from support.tensorflow import tf, v1

cases = Cases()
case = cases.add


def long(value):
    return np.array(value, np.int64)


def sparse(shape, share=0.4, dtype=np.float32):
    indices = np.argwhere(RANDOM.random(shape) < share)
    return indices, (f(len(indices)) * 3).astype(dtype), long(shape)


def shuffled(indices, items, shape):
    order = RANDOM.permutation(len(items))
    return indices[order], items[order], shape


def as_text(indices, items, shape):
    return indices, np.array([b"%d" % item for item in items], object), shape


for a in sparse((5, 3)), sparse((4, 2, 3), dtype=np.int64), sparse((2, 3), 0), as_text(*sparse((5, 2))):
    default = np.array(b"?" if a[1].dtype == object else 7, a[1].dtype)
    for indices, items, shape in a, shuffled(*a):
        for validate in True, False:
            case("SparseToDense", indices, shape, items, default, validate_indices=validate)
        case("SparseReorder", indices, items, shape)
        case("SparseFillEmptyRows", indices, items, shape + 1, default)
        case("SparseFillEmptyRows", indices, items, shape // 4 + 1, default)
        case("RaggedFillEmptyRows", indices[:, 0], items, shape[0] + 1, default)
    indices, items, shape = a
    for new in [-1], [shape[-1], 1, -1], [7, -1], [-1, -1], shape:
        case("SparseReshape", indices, shape, long(new))
    for start, size in (1, 2), (0, 9), (3, 1):
        case("SparseSlice", *a, np.full_like(shape, start), np.full_like(shape, size))
    for axis in 0, -1, 3:
        case("SparseSplit", long(axis), *a, num_split=2)
        case("SparseConcat", [indices, indices[1:]], [items, items[1:]], [shape, shape], concat_dim=axis)
for indices in 1, [0, 2], [1, 1], [3]:
    case("SparseToDense", i(indices), i([3]), f(), f())
case("SparseFillEmptyRowsGrad RaggedFillEmptyRowsGrad", long([0, 3]), f(5))

for dtype in np.float32, np.float64, np.int32:
    for shape, share in ((4, 5), 0.5), ((3, 2, 4), 0.5), ((2, 3), 0):
        a, b = sparse(shape, share, dtype), sparse(shape, 0.5, dtype)
        dense = (f(*shape) + 3).astype(dtype)
        case("SparseTensorDenseAdd", *shuffled(*a), dense)
        case("SparseTensorDenseAdd", *a, dense[1:])
        case("SparseDenseCwiseAdd SparseDenseCwiseMul SparseDenseCwiseDiv", *a, dense[0])
        case("SparseSparseMaximum SparseSparseMinimum", *a, *b)
        for threshold in 0, 3:
            case("SparseAdd", *a, *b, dtype(threshold))
        for axes in -1, [0, 1], [], [4]:
            kinds = "SparseReduceSum SparseReduceMax SparseReduceSumSparse SparseReduceMaxSparse"
            case(kinds, *shuffled(*b), i(axes), keep_dims=dtype is np.float64)
        if dtype is not np.int32:
            case("SparseSoftmax", *shuffled(*a))
for scale in np.float32(1), np.complex64(1 + 2j):
    indices, items, shape = sparse((3, 4))
    for adjoint_a in False, True:
        for adjoint_b in False, True:
            for b in f(4, 3), f(3, 4):
                flags = {"adjoint_a": adjoint_a, "adjoint_b": adjoint_b}
                case("SparseTensorDenseMatMul", indices, items * scale, shape, b * scale, **flags)

for shape in (3, 4), (2, 2, 3):
    a, b = sparse(shape, 0.7, np.int32), sparse(shape, 0.5, np.int32)
    dense = (f(2, *shape) * 2).astype(np.int32)
    for operation in "a-b", "b-a", "intersection", "union":
        case("DenseToDenseSetOperation", dense[0], dense[1, ..., 1:], set_operation=operation)
        case("DenseToSparseSetOperation", dense[0], *b, set_operation=operation)
        case("SparseToSparseSetOperation", *a, *b, set_operation=operation)
        case("SparseToSparseSetOperation", *as_text(*a), *as_text(*b), set_operation=operation)
    case("DenseToDenseSetOperation", dense[0], dense[1, 1:], set_operation="union")
    case("SetSize", *a)
    case("SetSize", *shuffled(*a))

for bounds in ([0, 5, 2], [3, 3, 2], 1), (4, [0, 9], -2), (1, 4, 1), ([], [], 1), (0, 1, 0), ([0], [1, 2], 1):
    case("RaggedRange", *map(i, bounds))
    case("RaggedRange", *(np.float32(each) / 2 for each in bounds), Tsplits=tf.int32)
OUTER, INNER = long([0, 2, 2, 3]), long([0, 1, 4, 5])
for items in f(5), f(5, 2), np.array([b"a", b"b", b"", b"d", b"e"], object):
    default = items[:1].reshape(items.shape[1:])
    for levels in [INNER], [OUTER, INNER]:
        case("RaggedTensorToSparse", levels, items)
        for indices in [2, 0, 1, 2], [[0, 1], [2, 2]], [], [3]:
            rank = len(levels) + np.ndim(indices) - 1
            case("RaggedGather", levels, items, i(indices), OUTPUT_RAGGED_RANK=rank)
        row_ids = [long(3), *(np.repeat(long(range(3)), np.diff(splits)) for splits in levels)]
        for shape in (
            -1,
            [-1, *[2] * len(levels), *items.shape[1:]],
            [4, *[-1] * len(levels), *items.shape[1:]],
        ):
            for partitions, kinds in (
                (levels, ["ROW_SPLITS"] * len(levels)),
                (row_ids, ["FIRST_DIM_SIZE", *["VALUE_ROWIDS"] * len(levels)]),
            ):
                case(
                    "RaggedTensorToTensor", long(shape), items, default, partitions, row_partition_types=kinds
                )
    case("RaggedTensorToSparse", [INNER[:-1]], items)

test_kernel = cases.test()
COVERED.update(["RaggedTensorToVariant", "RaggedTensorFromVariant"])


@pytest.mark.parametrize(
    "function",
    [
        lambda row: row * 2,
        lambda row: tf.reverse(row.flat_values, [0]),
        lambda row: tf.RaggedTensor.from_tensor(row.to_tensor()),
    ],
)
def test_rows_in_variants(function, tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        items = v1.placeholder(tf.float32, [5], "items")
        x = tf.RaggedTensor.from_nested_row_splits(items, [OUTER, INNER], validate=False)
        sample = function(x[0])
        spec = tf.RaggedTensorSpec(dtype=tf.float32, ragged_rank=getattr(sample, "ragged_rank", 0))
        y = tf.map_fn(function, x, fn_output_signature=spec)
        names, feeds = [each.name for each in (y.flat_values, *y.nested_row_splits)], {"items:0": f(5)}
        expected = session.run(names, feeds)
        (path := tmp_path / "graph.pb").write_bytes(session.graph_def.SerializeToString())
    for ours, theirs in zip(
        tfdialect.run(tfdialect.load(path), feeds, names).values(), expected, strict=True
    ):
        assert_same(ours, theirs)


def test_sparse_embedding(tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        ids = tf.sparse.from_dense(v1.placeholder(tf.int64, [None, None, 3], "ids"))
        out = tf.nn.safe_embedding_lookup_sparse(tf.constant(f(6, 4)), ids, combiner="sqrtn").name
        feeds = {"ids:0": long([[[5, 0, 1], [0, 0, 0]], [[-1, 2, 2], [0, 0, 3]]])}
        expected = session.run(out, feeds)
        (path := tmp_path / "graph.pb").write_bytes(session.graph_def.SerializeToString())
    tfdialect.run_passes(module := tfdialect.load(path), "tf-standard-pipeline")
    assert_same(*tfdialect.run(module, feeds, [out]).values(), expected)
