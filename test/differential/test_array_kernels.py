"""The kernels that make, move and select elements, against TensorFlow's."""

import numpy as np
import pytest

from support.kernel_cases import COVERED, RANDOM, Cases, assert_same, f, here, i, in_tensorflow
from support.tensorflow import tf, v1

cases = Cases()
case = cases.add


def long(value):
    return np.array(value, np.int64)


def strings(x):
    return np.array([b"%.2f" % item for item in x.flat], object).reshape(x.shape)


FLOATS = f(2, 3, 4)
FLOATS[0, 0] = np.nan, np.inf, -0.0, 1e-40
NUMBERS = FLOATS, f(2, 0, 4), RANDOM.integers(-(2**31), 2**31, (2, 3, 4)).astype(np.int32)
for x in (
    *NUMBERS,
    FLOATS > 0,
    strings(FLOATS),
    f(2, 3, 4).astype(np.float16),
    f(2, 3, 4) * np.complex64(1 + 2j),
):
    item = x.flatten()[-1:].reshape(()) if x.size else f()
    case("Identity StopGradient PreventGradient GuaranteeConst DeepCopy ZerosLike", x)
    case("Copy CopyHost DebugIdentityV2 DebugGradientIdentity _EagerConst", x)
    case("DebugIdentity DebugIdentityV3", x, tensor_name="x:0")
    case("Shape Size Rank", x)
    case("IdentityN ShapeN", [x, x[:1]])
    case("EnsureShape", x, shape=(2, 3, None))
    case("Fill", i([2, 1]), item)
    for shape in [4, -1], [0, -1, 2], [-1, -1], [5, -1], [-2, 4], [2, 3, 4, 1]:
        case("Reshape", x, i(shape))
    for axis in -1, 0, 3, 4, [1]:
        case("ExpandDims", x, i(axis))
    for order in [2, 0, 1], [-1, 1, 0], [0, 0, 1], [1, 0]:
        case("Transpose ConjugateTranspose", x, i(order))
    for multiples in [1, 2, 0], [2, 1, 3], [1, -1, 1], [2]:
        case("Tile", x, long(multiples))
    for shape in [3, *x.shape], [2, 3, 5], [4]:
        case("BroadcastTo", x[:1], i(shape))
    for axis in -2, 0, 3:
        case("ConcatV2", [x, x[:, :1]], i(axis))
        case("Concat", i(axis), [x, x])
        case("Pack", [x, x[::-1]], axis=axis)
        case("Split", i(axis), x, num_split=2)
    case("Unpack", x, num=4, axis=-1)
    for sizes in [1, -1, 0], [1, 2, 1], [1, 2, 2], [-1, -1, 1], [5, -1, 0]:
        case("SplitV", x, i(sizes), i(-1), num_split=3)
    for paddings in [[1, 0], [0, 2], [1, 1]], [[0, 0], [0, 0], [-1, 1]], [[1, 1]]:
        case("Pad", x, i(paddings))
        case("PadV2", x, i(paddings), item)
    for axes in [0, -1], [], [1, -2], [3]:
        case("ReverseV2", x, i(axes))
    case("Reverse", x, np.array([True, False, True]))
    for lengths in [4, 2], [0, 1], [5, 1], [1]:
        case("ReverseSequence", x, i(lengths), seq_dim=2, batch_dim=0)
    for shift, axis in ([1, -5], [0, -1]), (9, 2), ([1, 1], [2, 2]), ([1], [0, 1]), (1, 3):
        case("Roll", x, i(shift), i(axis))
    for begin, size in ([1, 0, 1], [1, -1, 2]), ([1, 0, 1], [2, -1, 2]), ([2, 0, 4], [0, -1, -1]), ([0], [1]):
        case("Slice", x, i(begin), i(size))
    for indices in [[3, 0]], 1, [], [4], [-1]:
        case("GatherV2", x, i(indices), i(-1))
        case("Gather", x, long(indices))
    for axis, batch_dims in (2, 1), (1, -1), (0, 1), (2, 3):
        case("GatherV2", x, i([[2, 0], [1, 1]]), i(axis), batch_dims=batch_dims)
    case("DynamicPartition", x, i([2, 0]), num_partitions=3)
    case("DynamicStitch", [i([2, 0]), i(1), i(2)], [x, x[0], x[1]])
    case("ParallelDynamicStitch", [i([2, 0]), i(1)], [x, x[0]])
    case("OneHot", i([[0, 2, -1, 3]]), i(3), item, x.flatten()[:1].reshape(()) if x.size else f(), axis=1)
    case("InplaceUpdate", x, i([-1, 4]), x[::-1])
    if x.size:
        for policy in "", "IGNORE":
            for indices in [[[1, 2]], [[0, 0]]], [1, 0, 3], np.zeros((2, 0)), [[0, 3], [1, 1]], [[0] * 4]:
                case("GatherNd", x, i(indices), bad_indices_policy=policy)
            case("TensorScatterUpdate", x, i([[1, 2], [0, 3]]), x[0, :2], bad_indices_policy=policy)
        case("TensorScatterUpdate", x, long([[1, 2], [0, 0]]), x[0, 1:], _hlo=x is not FLOATS and None)

for x in f(2, 3, 4), *NUMBERS[1:]:
    case("OnesLike Snapshot Where", x)
    case("InplaceAdd InplaceSub", x, i([1, 1]), x[::-1])
    for axis in [0], [-1], [], [0, 1]:
        case("UniqueV2 UniqueWithCountsV2", np.tile(x, (2, 1, 2)), i(axis))
    for mode in "REFLECT", "SYMMETRIC":
        for paddings in [[1, 0], [2, 2], [0, 3]], [[2, 0], [0, 0], [4, 0]], [[0, 0], [0, 0], [-1, 0]]:
            case("MirrorPad", x, i(paddings), mode=mode)
for mode in "REFLECT", "SYMMETRIC":
    case("MirrorPadGrad", f(3, 7), i([[1, 0], [2, 2]]), mode=mode)
for x in f(3), FLOATS:
    case("CheckNumerics CheckNumericsV2", x, message="")
case("_ArrayToList", [f(2), f(3)], out_types=[tf.float32] * 2)
case("_ListToArray", [f(2), f(3)], T=tf.float32, N=2)
case("Shape Size", f(2, 3), out_type=tf.int64)
case("Where", np.array(True))
for axes in [], [-1], [0, 0], [1]:
    case("Squeeze", f(1, 2, 1), squeeze_dims=axes)
for shape in [2, 0], [], [-1], 2:
    case("Fill", i(shape), f())
case("Empty", i([2, 3]), dtype=tf.int32, init=True)
for bounds in (7, -3, -3), (0, 0, 1), (0, 1, -1), (0, 1, 0), (-(2**30), 2**30 - 1, 2**29):
    case("Range", *i(bounds))
for start, steps, step in RANDOM.integers(1, 20, (20, 3)):
    case("Range", *np.float32([start / 10, (start + steps * step) / 10, step / 10]))
for count in 5, 1, 0:
    case("LinSpace", f(), f(), i(count))
for axis in -1, 0, -2, 2:
    case("OneHot", np.uint8([255, 1]), i(300), f(), f(), axis=axis)
case("OneHot", long(1), i(2), f(), f())
for order in [2, 0, 1], [], [0, 0], [1]:
    case("InvertPermutation", i(order))
for a, b in ([2, 1, 3], [4, 1]), ([], [1, 1]), ([1, 2], [1, 2]), ([2], [3]), ([1, 2], [2]), ([0, 1], [3]):
    case("BroadcastArgs BroadcastGradientArgs", i(a), i(b))
for axis in -1, 0:
    case("ConcatOffset", i(axis), [i([2, 3]), i([2, 5]), i([2, 1])])
for indices in [5, 0, 3], 4, [6]:
    case("UnravelIndex", i(indices), i([2, 3]))
for x in (
    i([4, 1, 4, 0, 1]),
    np.float32([np.nan, np.nan, -0.0, 0, 1]),
    strings(f(2)[[0, 1, 0]]),
    f(0),
    f(1, 2),
):
    case("Unique UniqueWithCounts", x)
    case("ListDiff", x, x[1:2], out_idx=tf.int64)

for amounts in [[1, 0], [1, 1]], [[0, 0], [1, 1]], [[-1, 0], [1, 1]], [[3, 2], [0, 2]]:
    case("SpaceToBatchND", f(2, 3, 4, 2), i([2, 3]), i(amounts))
    case("BatchToSpaceND", f(12, 2, 2, 2), i([2, 3]), i(amounts))
    case("SpaceToBatch BatchToSpace", f(4, 3, 4, 2), i(amounts), block_size=2)
case("SpaceToBatchND BatchToSpaceND", f(2, 4), i([2]), i([[0, 0]]))
for x in f(2, 2, 4, 8), f(0, 2, 4, 8), f(1, 3, 2, 3):
    case("DepthToSpace SpaceToDepth", x, block_size=2)

MASKS = "begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"
for _ in range(120):
    count = RANDOM.integers(0, 5)
    begin, end = i(RANDOM.integers(-4, 5, (2, count)))
    strides = i(RANDOM.choice([1, 1, 1, 1, 2, -1, -3], count))
    masks = {name: int(RANDOM.integers(16) & RANDOM.integers(16)) for name in MASKS}
    case("StridedSlice", f(3, 4, 2), begin, end, strides, **masks)
for dy in f(2, 2), f(2):
    case("StridedSliceGrad", i([4, 2]), i([3]), i([0]), i([-2]), dy)
    case("TensorStridedSliceUpdate", f(4, 2), i([3]), i([0]), i([-2]), dy)
case(
    "TensorStridedSliceUpdate",
    f(4, 2),
    i([0, -1]),
    i([0, 0]),
    i([1, 1]),
    f(4),
    ellipsis_mask=1,
    shrink_axis_mask=2,
)

SCATTERS = "TensorScatterAdd TensorScatterSub TensorScatterMin TensorScatterMax ScatterNdNonAliasingAdd"
for dtype in np.float32, np.int64:
    for indices, shape in (
        ([[2], [0], [2]], (3, 2)),
        ([[[1, 1]]], (1, 1)),
        ([[3], [0]], (2, 2)),
        ([[0]], (1, 3)),
    ):
        updates = (f(*shape) * 9).astype(dtype)
        for policy in "", "IGNORE":
            case(SCATTERS, (f(3, 2) * 9).astype(dtype), i(indices), updates, bad_indices_policy=policy)
            case("ScatterNd", i(indices), updates, i([3, 2]), bad_indices_policy=policy)
case("ScatterNd", i([[1], [1]]), np.array([True, True]), i([2]))

COVERED.add("ParallelConcat")
test_kernel = cases.test()


def test_parallel_concat():
    """TensorFlow has no kernel for it, but rewrites it in a graph."""
    rows = [f(1, 3), f(1, 3)]
    with tf.Graph().as_default(), v1.Session() as session:
        expected = session.run(tf.raw_ops.ParallelConcat(values=rows, shape=[2, 3]))
    assert_same(*here("ParallelConcat", [rows], {"shape": (2, 3)}), expected)


@pytest.mark.parametrize("kind", ["DepthToSpace", "SpaceToDepth"])
def test_channels_first(kind):
    """TensorFlow has that layout only on a GPU."""
    x = f(2, 2, 4, 8)
    (ours,) = here(kind, [x.transpose(0, 3, 1, 2)], {"block_size": 2, "data_format": "NCHW"})
    assert_same(ours.transpose(0, 2, 3, 1), *in_tensorflow(kind, [x], {"block_size": 2}))
