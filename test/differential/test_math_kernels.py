"""Elementwise ops, reductions, segments and matrices against TensorFlow's kernels."""

import os
from functools import cache, partial
from itertools import product

import numpy as np
from ml_dtypes import bfloat16, float8_e5m2

from support.kernel_cases import CASES, RANDOM, Cases, assert_same, f, i, in_tensorflow, positive
from support.tensorflow import tf

cases = Cases()
add = cases.add

FLOATS, COMPLEX = (np.float16, bfloat16, np.float32, np.float64), (np.complex64, np.complex128)
INTEGERS = np.int8, np.uint8, np.int16, np.int32, np.uint32, np.int64, np.uint64
SPECIAL = np.array([0, -0.0, 0.25, 0.5, -0.5, 1, -1, 1.5, 2, -2, -2.5, 3, 7, np.inf, -np.inf, np.nan])


def edges(dtype):
    if dtype in FLOATS:
        return SPECIAL.astype(dtype)
    if dtype in COMPLEX:
        return c(9).astype(dtype)
    limits = np.iinfo(dtype)
    return np.append(np.array([0, 1, -1, 2, 7, -7]).astype(dtype), np.array([limits.min, limits.max], dtype))


def c(*shape):
    return (f(*shape) + 1j * f(*shape)).astype(np.complex64)


@cache
def runs_on_cpu(kind, dtype):
    from tensorflow.python.framework import kernels, op_def_registry

    number = tf.as_dtype(dtype).as_datatype_enum
    allowed = next(
        each for each in op_def_registry.get(kind).attr if each.name == "T"
    ).allowed_values.list.type
    return (not allowed or number in allowed) and any(
        kernel.device_type == "CPU" and each.name == "T" and number in each.allowed_values.list.type
        for kernel in kernels.get_registered_kernels_for_op(kind).kernel
        for each in kernel.constraint
    )


def in_every_type(kinds, make, dtypes=FLOATS + INTEGERS + COMPLEX, **attributes):
    for kind, dtype in product(kinds.split(), dtypes):
        if runs_on_cpu(kind, dtype):
            add(kind, *make(dtype), **attributes)


def in_function(kind, inputs, attributes, *, jit_compile=True):
    """For the ops that only XLA computes on a CPU, or that TensorFlow rewrites before it runs a graph."""
    from tensorflow.python.framework import op_def_library, op_def_registry

    given = {each.name: x for each, x in zip(op_def_registry.get(kind).input_arg, inputs, strict=True)}
    function = tf.function(
        lambda: op_def_library.apply_op(kind, **given, **attributes), jit_compile=jit_compile, autograph=False
    )
    return [each.numpy() for each in tf.nest.flatten(function())]


def one(dtype):
    return [edges(dtype)]


def pairs(dtype):
    return edges(dtype)[:, None], edges(dtype)


def full_pairs(dtype):
    return [each.copy() for each in np.broadcast_arrays(*pairs(dtype))]


def finite_pairs(dtype):
    return [each[:-3, :-3].copy() for each in full_pairs(dtype)]


def divisible(dtype):
    return edges(dtype)[:, None], edges(dtype)[edges(dtype) != 0]


UNARY = """Abs Neg Sign Ceil Floor Rint IsFinite IsInf IsNan Square Sqrt Rsqrt Inv Reciprocal Exp Expm1 Log
Log1p Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Relu Relu6 Elu Selu Sigmoid Softplus
Softsign LeakyRelu Erfc Erfinv Ndtri Lgamma Invert PopulationCount Conj"""
in_every_type(UNARY, one)
in_every_type("Round", one, FLOATS)
in_every_type("Erf Digamma", lambda dtype: [edges(dtype)[:-3]], FLOATS)
in_every_type(
    """Dawsn Expint FresnelCos FresnelSin Spence BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1
    BesselK0 BesselK0e BesselK1 BesselK1e BesselY0 BesselY1""",
    lambda dtype: [(positive(9) * 3).astype(dtype)],
)
add("Dawsn Expint FresnelCos FresnelSin Spence BesselI0e BesselI1e BesselJ1", np.float32([0, -1.5]))
add("Abs Erf Lgamma Relu Round Sigmoid Softplus", f(0, 2))
add("Abs Erf Lgamma Relu Round Sigmoid Softplus", f())
add("Sigmoid Softplus Tanh Elu Erfc", np.float32([-100, -20, 20, 100]))
add("Angle ComplexAbs Imag Real", c(2, 3))
add("LeakyRelu", f(6), alpha=1.5)
add("_UnaryOpsComposition", f(6), op_names=["Abs", "Sqrt", "Neg", "Sigmoid"])

ORDER = "Equal NotEqual Less LessEqual Greater GreaterEqual"
QUOTIENTS = "Div RealDiv FloorDiv TruncateDiv Mod FloorMod TruncateMod"
in_every_type(f"Add AddV2 Sub Mul Maximum Minimum SquaredDifference {ORDER} Atan2 NextAfter", pairs)
in_every_type("BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift", pairs)
in_every_type("DivNoNan MulNoNan Xdivy Xlogy Xlog1py Pow", pairs, FLOATS + COMPLEX, _tolerance=2e-2)
in_every_type(QUOTIENTS, pairs, FLOATS)
in_every_type(QUOTIENTS, divisible, INTEGERS + COMPLEX)
in_every_type("Pow", lambda dtype: (edges(dtype)[:, None], np.array([0, 1, 2, 5], dtype)), INTEGERS)
add("Div FloorDiv FloorMod Mod TruncateDiv TruncateMod", i([1, 2]), i(0))
add("Pow", i(2), i(-1))
add(f"AddV2 Maximum Pow RealDiv Xdivy Complex {ORDER}", f(2, 1), f(1, 3))
add("AddV2 Maximum Pow RealDiv Xdivy Complex Less", f(0, 3), f())
add("AddV2 Equal Xlog1py", f(2), f(3))
add("Equal NotEqual", f(2), f(3), incompatible_shape_error=False)
add("ApproximateEqual", f(6), f(6), tolerance=1.0)
in_every_type(
    """EluGrad ReluGrad Relu6Grad LeakyReluGrad SigmoidGrad SoftplusGrad SoftsignGrad TanhGrad
    InvGrad ReciprocalGrad SqrtGrad RsqrtGrad""",
    finite_pairs,
)
in_every_type("SeluGrad", finite_pairs, _hlo=False)  # Its decomposition is upstream's, and differs at 0.
add("SeluGrad", f(6), f(6))
in_every_type("Zeta Polygamma Igamma Igammac", finite_pairs, _tolerance=1e-4)
add(
    "Erf Erfc Dawsn BesselI0e BesselI1e Lgamma Digamma",
    np.geomspace(1e-6, 25, 40) * [[1], [-1]],
    _tolerance=1e-9,
)
add("Erfinv Ndtri", np.array([1e-300, 1e-12, 0.1, 0.5, 0.6, 0.999, 1 - 1e-6]), _tolerance=1e-9)
add("Zeta Polygamma Igamma Igammac", np.array([[2.0], [3], [40]]), np.geomspace(0.9, 90, 9), _tolerance=1e-9)
add("Zeta", np.float64([2, 3]), np.float64(-40.25))
add(
    "Betainc",
    np.float64([30, 30, 0.5]),
    np.float64([70, 70, 200]),
    np.float64([0.25, 0.35, 1e-3]),
    _tolerance=1e-9,
)
add("Betainc", positive(2, 3), positive(), positive(2, 3) / 2.2, _tolerance=1e-4)
add("Betainc", np.float32([0, 1, 1, 1, 1]), np.float32([1, -1, 2, 2, 2]), np.float32([0.5, 0.5, 0, 1, 2]))
add("Cross", f(2, 3), f(2, 3))
add("AddN", [f(2, 3), f(2, 3), f(2, 3)])
add("AddN", [f(2, 3), f(3)])
add("AccumulateNV2", [f(2), f(2), f(2)], shape=(2,), _reference=partial(in_function, jit_compile=False))
add("ClipByValue", SPECIAL, np.float64(-1), np.float64(1))
add("ClipByValue", f(6), f(6), f(6))
add("ClipByValue", f(2, 3), f(3), f())

TRUTHS = f(2, 3) > 0
add("LogicalNot", TRUTHS)
add("LogicalAnd LogicalOr Equal", TRUTHS, TRUTHS[0])
for condition, shape in (TRUTHS, (2, 3)), (TRUTHS[0], (3, 3)), (TRUTHS[0, 0], (2,)), (TRUTHS[0], (2, 3)):
    add("Select SelectV2", condition, f(*shape), f(*shape))
for x in f(), f(0, 2), f(2), np.float32(0), np.array(b"", object):
    add("ToBool", x)

for source, target in product((*FLOATS, *COMPLEX, np.int32, np.uint8, np.bool_), repeat=2):
    for truncates in False, (source, target) != (np.float64, np.complex64):
        x = (RANDOM.uniform(0, 9, 9) * (1 + 1j) if source in COMPLEX else RANDOM.uniform(0, 9, 9)).astype(
            source
        )
        add(
            "Cast",
            x,
            DstT=tf.as_dtype(target),
            Truncate=truncates,
            _tolerance=1e-30,
        )
add("Cast _HostCast", np.float32([65535, 1e5, 1.7e-7, np.nan, -np.inf]), DstT=tf.half, Truncate=True)
add("Cast", edges(np.int64), DstT=tf.int8)
add("Cast", f(9), DstT=tf.as_dtype(float8_e5m2), Truncate=True)
for target in tf.int32, tf.uint8, tf.int64, tf.complex64:
    add("Bitcast", f(3, 2), type=target)
add("Bitcast", f(3), type=tf.int64)

for x in f(2, 3, 4), f(2, 0, 4), RANDOM.integers(-(2**31), 2**31, (2, 3, 4)).astype(np.int32):
    for axes in i(-1), i([0, -2]), i([]), i(3), i([1, 1]):
        add("Sum Prod Max Min Mean", x, axes, keep_dims=axes.ndim == 0)
        add("All Any", x > 0, axes)
    add("ArgMax ArgMin", x, i(-2))
    for exclusive, reverse in product((False, True), repeat=2):
        add(
            "Cumsum Cumprod" + " CumulativeLogsumexp" * (x.dtype == np.float32),
            x,
            i(-2),
            exclusive=exclusive,
            reverse=reverse,
        )
    add("TopKV2", x, i(2))
    add("NthElement", x, i(1))
    add("NthElement", x, i(1), reverse=True)
in_every_type("Sum Prod Max Min Mean Cumsum Cumprod", lambda dtype: (edges(dtype)[:8].reshape(2, 4), i(0)))
in_every_type("EuclideanNorm", lambda dtype: (edges(dtype)[:6].reshape(2, 3), i(0)), FLOATS + COMPLEX)
in_every_type("ArgMax ArgMin", lambda dtype: (edges(dtype)[:8].reshape(2, 4), i(1)), output_type=tf.int32)
add("Max Min Sum ArgMax ArgMin", np.float32([[1, np.nan, 3], [2, 2, np.inf]]), i(1))
add("CumulativeLogsumexp", np.float32([-np.inf, -np.inf, 1, 200]), i(0))
add("EuclideanNorm", i([[3, 4], [1, 2]]), i(1))
in_every_type("TopKV2", lambda dtype: (edges(dtype)[[0, 2, 3, 3, 5, 6, 7]], i(5)))
add(
    "TopK",
    f(2, 5),
    k=3,
    _reference=lambda _, inputs, given: in_tensorflow("TopKV2", (*inputs, i(given["k"])), {}),
)
add("TopKV2 NthElement", f(3), i(4))
add("TopKV2", f(2, 3), i(0), index_type=tf.int64)
PREDICTIONS = np.float32([[1, 2, 2], [3, 1, 2], [1, np.inf, 0], [1, 2, 3], [1, 2, 3]])
for k in 0, 1, 2:
    add("InTopK", PREDICTIONS, i([2, 2, 1, 3, -1]), k=k)
    add("InTopKV2", PREDICTIONS, i([2, 2, 1, 3, -1]), i(k))
add("LowerBound UpperBound", i([[0, 3, 3, 9], [1, 2, 3, 4]]), i([[3, -1, 10], [2, 4, 0]]))
add("LowerBound UpperBound", f(2, 0), f(2, 3), out_type=tf.int64)
in_every_type("Bucketize", one, boundaries=[-1.0, 0.0, 0.0, 2.0])
add("Bucketize", f(3), boundaries=[1.0, 0.0])

BINS = i([[1, 1, 4], [0, 9, 2]])
for weights in f(0), f(2, 3), np.zeros(0, np.int64):
    add("Bincount DenseBincount", BINS, i(5), weights)
    add("DenseBincount", BINS[0], i(5), weights[:1].ravel())
    add("RaggedBincount", np.int64([0, 2, 2, 6]), BINS.ravel(), i(5), weights.ravel())
    add("SparseBincount", np.argwhere(BINS >= 0), BINS.ravel(), np.int64([3, 3]), i(5), weights.ravel())
add("SparseBincount", np.int64([[0], [2]]), i([1, 1]), np.int64([3]), i(2), f(0), binary_output=True)
add("DenseBincount", BINS, i(5), f(0), binary_output=True)
add("Bincount DenseBincount", -BINS, i(5), f(0))
add("Bincount DenseBincount", BINS, i(0), f(0))
add("Bincount DenseBincount", i(1), i(3), f(0))
add("HistogramFixedWidth", np.float32([*f(40), np.inf, -np.inf]), np.float32([-1, 1.5]), i(5))
add("HistogramFixedWidth", BINS, i([0, 7]), i(3), dtype=tf.int64)
add("HistogramFixedWidth", f(3), np.float32([1, 1]), i(3))

UNSORTED = "UnsortedSegmentSum UnsortedSegmentProd UnsortedSegmentMax UnsortedSegmentMin"
SORTED = "SegmentSum SegmentProd SegmentMax SegmentMin SegmentMean"
SPARSE = ["SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN"]
in_every_type(UNSORTED, lambda dtype: (edges(dtype)[:8].reshape(4, 2), i([2, -1, 0, 2]), i(4)))
in_every_type(SORTED, lambda dtype: (edges(dtype)[:6].reshape(3, 2), i([1, 1, 3])))
add(UNSORTED, f(2, 3, 2), BINS, i(10))
add(UNSORTED, f(2, 3), BINS, i(9))
add(UNSORTED, f(2), i(1), i(2))
add(SORTED, f(3), i([1, 0, 2]))
add(SORTED, f(0, 2), i([]))
add(
    "SegmentSumV2 SegmentProdV2 SegmentMaxV2 SegmentMinV2",
    f(3, 2),
    i([0, 2, 2]),
    i(4),
    _reference=in_function,
)
for kind in SPARSE:
    in_every_type(kind, lambda dtype: (f(4, 2).astype(dtype), i([3, 0, 3]), i([0, 2, 2])), FLOATS)
    add(kind, f(4, 2), i([4]), i([0]))
    for count in 2, 5:
        add(f"{kind}WithNumSegments", f(4, 2), i([3, 0, 3]), i([0, 2, 2]), i(count))
    add(f"{kind}Grad {kind}GradV2", f(3, 2), i([3, 0, 3]), i([0, 2, 2]), i(5))

for left, right in product((False, True), repeat=2):
    add("MatMul SparseMatMul", f(3, 3), f(3, 3), transpose_a=left, transpose_b=right)
    add("BatchMatMul BatchMatMulV2", c(2, 3, 3), c(2, 3, 3), adj_x=left, adj_y=right)
in_every_type("MatMul", lambda dtype: (edges(dtype)[:6].reshape(2, 3), edges(dtype)[2:8].reshape(3, 2)))
add("MatMul", f(2, 0), f(0, 3))
add("MatMul BatchMatMulV2", f(2, 3), f(2, 3))
add("BatchMatMulV2", f(2, 1, 2, 3), f(4, 3, 1))
add("BatchMatMulV3", f(2, 2, 3), f(3, 1), Tout=tf.float32)
for fused in [], ["Relu"], ["Relu6"], ["Elu"], ["LeakyRelu"], ["Tanh"], ["Sigmoid"]:
    add("_FusedMatMul", f(2, 3), f(4, 3), [f(4)], transpose_b=True, fused_ops=["BiasAdd", *fused])
for equation, *shapes in (
    ("ab,cb->ca", (2, 3), (4, 3)),
    ("...ab,b...->a...", (5, 1, 2, 3), (3, 4)),
    ("aab->b", (2, 2, 3)),
    ("ab->baa", (2, 3)),
    ("abc,ade->a", (2, 3, 4), (2, 1, 2)),
    (",a->a", (), (2,)),
    ("ab,bc->ac", (2, 0), (0, 2)),
    ("ab,bc->ac", (2, 1), (3, 2)),
):
    add("Einsum", [f(*shape) for shape in shapes], equation=equation)
add("XlaEinsum", f(2, 3), f(4, 3), equation="ab,cb->ca", _reference=in_function)


def well_conditioned(make, *shape):
    return make(*shape) + 5 * np.eye(*shape[-2:], dtype=np.float32)


def up_to_signs(ours, theirs, *, vectors):
    """The columns of the results `vectors` may each be turned by a factor of size 1."""
    for index, (a, b) in enumerate(zip(ours, theirs, strict=True)):
        if index == 0 or vectors:
            assert_same(*((abs(a), abs(b)) if index in vectors else (a, b)), 1e-3)


SOLVED = {"_tolerance": 1e-4}
for make, shape in (f, (2, 3, 3)), (c, (4, 4)), (f, (0, 2, 2)), (f, (2, 0, 0)):
    a, b = well_conditioned(make, *shape), make(*shape[:-1], 2)
    add("MatrixDeterminant LogMatrixDeterminant", a, **SOLVED)
    add("Cholesky MatrixSquareRoot", a @ a.mT.conj(), **SOLVED)
    for adjoint in False, True:
        add("MatrixInverse", a, adjoint=adjoint, **SOLVED)
        add("MatrixSolve", a, b, adjoint=adjoint, **SOLVED)
        for lower in False, True:
            add("MatrixTriangularSolve", a, b, adjoint=adjoint, lower=lower, **SOLVED)
            if a.size:
                bands = make(*shape[:-2], 2, shape[-1]) + 5
                add("BandedTriangularSolve", bands, b, adjoint=adjoint, lower=lower, **SOLVED)
    if a.size:
        add("SelfAdjointEigV2", a, _compare=partial(up_to_signs, vectors=[1]))
        add("SelfAdjointEigV2", a, compute_v=False, _compare=partial(up_to_signs, vectors=[]))
        add("TridiagonalSolve", make(*shape[:-2], 3, shape[-1]), b, _tolerance=1e-3)
        add("TridiagonalMatMul", *(make(*shape[:-2], 1, shape[-1]) for _ in range(3)), b)
SINGULAR = np.float32([[1, 2], [2, 4]])
add("MatrixInverse MatrixDeterminant LogMatrixDeterminant Cholesky Lu", SINGULAR)
add("MatrixSolve", SINGULAR, f(2, 1))
add("MatrixInverse MatrixDeterminant Cholesky", f(2, 3))
add("MatrixTriangularSolve", well_conditioned(f, 2, 1, 3, 3), f(4, 3, 2), **SOLVED)
add("Lu MatrixDeterminant LogMatrixDeterminant MatrixInverse", f(2, 5, 5), _tolerance=1e-3)
add("MatrixSolveLs", SINGULAR, f(2, 1), np.float64(0), fast=False, **SOLVED)


def reconstructs(x, ours, theirs):
    s, u, v = ours
    assert_same(s, theirs[0], 1e-4)
    assert_same(u[:, : len(s)] * s @ v[:, : len(s)].T, x, 1e-4)
    for vectors in u, v:
        assert_same(vectors.T @ vectors, np.eye(len(vectors), dtype=x.dtype), 1e-4)


for x in f(9, 2) @ f(2, 7), np.zeros((2, 3), np.float32), f(12, 12):
    add("Svd", x, full_matrices=True, _compare=partial(reconstructs, x))
add("MatrixLogarithm", well_conditioned(c, 2, 3, 3), **SOLVED)
add("Eig", c(2, 3, 3), Tout=tf.complex64, _compare=partial(up_to_signs, vectors=[1]))
for x, switch in product((f(2, 4, 3), f(2, 3), c(3, 2)), (False, True)):
    add("Qr", x, full_matrices=switch, _compare=partial(up_to_signs, vectors=[0, 1]))
    add("Svd", x, full_matrices=switch, _compare=partial(up_to_signs, vectors=[1, 2]))
    add("Svd", x, compute_uv=False, _compare=partial(up_to_signs, vectors=[]))
    add(
        "MatrixSolveLs", x, f(*x.shape[:-1], 2).astype(x.dtype), np.float64(0.5), fast=switch, _tolerance=1e-3
    )

for x in f(2, 3, 4), i([[1, 2], [3, 4], [5, 6]]), f(2, 0, 3), f(3), TRUTHS:
    add("MatrixDiag MatrixDiagPart", x)
    for band in (0, 1), (-1, 0), (1, -1), (9, 0):
        add("MatrixBandPart", x, *i(band))
add("Diag DiagPart", f(2, 3, 2, 3))
add("Diag DiagPart", f(2, 3))
add("MatrixSetDiag", f(2, 3, 4), f(2, 3))
add("MatrixSetDiag", f(2, 3, 4), f(2, 4))
ALIGNMENTS = [("V3", {"align": "_".join(sides)}) for sides in product(("LEFT", "RIGHT"), repeat=2)]
for (version, align), (k, packed) in product(
    [("V2", {}), *ALIGNMENTS],
    [(0, [3]), ([-1], [2]), ([-2, 2], [5, 3]), ([1, 3], [3, 3]), ([-2, -1], [2, 2]), (4, [1])],
):
    add(f"MatrixDiagPart{version}", f(2, 3, 4), i(k), f(), **align)
    add(f"MatrixSetDiag{version}", f(2, 3, 4), f(2, *packed), i(k), **align)
    for shape in (-1, -1), (3, 4), (3, -1), (-1, 7), (9, 9):
        add(
            f"MatrixDiag{version}",
            f(2, *packed),
            i(k),
            *i(shape),
            f(),
            **align,
        )

for suffix, lengths in ("", [4]), ("", [5]), ("2D", [3, 4]), ("3D", [2, 2, 5]), ("", [12]):
    for batch in 2, 2 * (suffix == "3D"):
        add(f"FFT{suffix} IFFT{suffix}", c(batch, 3, 5), _tolerance=1e-4)
        add(f"RFFT{suffix}", f(batch, 3, 5), i(lengths), _tolerance=1e-4)
        add(
            f"IRFFT{suffix}",
            np.fft.rfftn(f(2, 3, 5), [2, 3, 5], [0, 1, 2])[:batch],
            i(lengths),
            _tolerance=1e-4,
        )

test_kernel = cases.test()

# Compiling a lowering takes far longer than running a kernel, so that test gets a few cases of each op.
if not os.environ.get("TFDIALECT_ALL_CASES"):
    for kind, listed in cases.items():
        usual = [case for case in listed if getattr(case.inputs[0], "dtype", None) in (np.float32, np.int32)]
        listed = [case for case in usual or listed if case.hlo is not False]
        most = 2 if kind in ("Svd", "Qr", "SelfAdjointEigV2", "MatrixSolveLs") else 5
        CASES[kind] = listed[:: -(-len(listed) // most)]
