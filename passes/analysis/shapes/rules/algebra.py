"""Products of matrices, decompositions and Fourier transforms."""

from collections import Counter

from tfdialect.dialects.tf_type import Dims, Shape
from tfdialect.ir import dims
from tfdialect.ir.dims import Contradiction, Size

from ..patterns import define
from ..table import Results, Site, rule

define(
    {
        """Cholesky CholeskyGrad MatrixExponential MatrixInverse MatrixLogarithm
        MatrixSquareRoot""": "[*b,n,n] -> [*b,n,n]",
        "MatrixDeterminant LogMatrixDeterminant": "[*b,n,n] -> *b",
        "Lu": "[*b,n,n] -> [*b,n,n] [*b,n]",
        "MatrixDiag": "[*b,n] -> [*b,n,n]",
        """MatrixBandPart MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3 FFT FFT2D FFT3D IFFT IFFT2D
        IFFT3D""": "*s -> *s",
        "MatrixSolveLs": "[*b,m,n] [*b,m,k] -> [*b,n,k]",
        "TridiagonalSolve": "_ *s -> *s",
        "TridiagonalMatMul": "_ _ _ *s -> *s",
        "UniformQuantizedDot UniformQuantizedDotHybrid": "[m,k] [k,n] -> [m,n]",
    }
)


def _product(a: Dims, b: Dims, transpose_a: bool, transpose_b: bool) -> Dims:
    rows, inner = a[-2:][:: -1 if transpose_a else 1]
    other, columns = b[-2:][:: -1 if transpose_b else 1]
    if None not in (inner, other) and inner != other:
        raise Contradiction(f"cannot multiply matrices of shapes {dims.text(a)} and {dims.text(b)}")
    return rows, columns


@rule("MatMul SparseMatMul _FusedMatMul")
def _matmul(op: Site) -> Results:
    a, b = dims.with_rank(op.shape(0), 2), dims.with_rank(op.shape(1), 2)
    return _product(a, b, op.flag("transpose_a"), op.flag("transpose_b"))


@rule("BatchMatMul BatchMatMulV2 BatchMatMulV3")
def _batch_matmul(op: Site) -> Results:
    a, b = op.shapes()
    batches = [None if shape is None else shape[:-2] for shape in (a, b)]
    batch = dims.merge(*batches) if op.op.kind == "BatchMatMul" else dims.broadcast(*batches)
    return dims.concat(
        batch, _product(a or (None, None), b or (None, None), op.flag("adj_x"), op.flag("adj_y"))
    )


@rule("MatrixSolve MatrixTriangularSolve")
def _solve(op: Site) -> Results:
    a, b = op.shapes()
    return a and b and dims.concat(dims.broadcast(a[:-2], b[:-2]), (dims.same(a[-1], b[-2]), b[-1]))


@rule("Einsum XlaEinsum")
def _einsum(op: Site) -> Results:
    inputs, arrow, output = op.text("equation").replace(" ", "").replace("...", ".").partition("->")
    if not arrow:
        output = "".join(sorted(label for label, n in Counter(inputs).items() if n == 1 and label != ","))
    sizes: dict[str, Size] = {}
    batch: Shape = ()
    for labels, shape in zip(inputs.split(","), op.shapes(), strict=True):
        before, dot, after = labels.partition(".")
        if shape is None:
            batch = None if dot else batch
            continue
        end = len(shape) - len(after)
        batch = dims.broadcast(batch, shape[len(before) : end]) if dot else batch
        named = (*shape[: len(before)], *shape[end:]) if dot else dims.with_rank(shape, len(labels))
        for label, size in zip(before + after, named, strict=True):
            sizes[label] = dims.same(sizes.get(label), size)
    return dims.concat(*(batch if label == "." else (sizes.get(label),) for label in output))


def _matrices(shape: Shape) -> tuple[Shape, Size, Size, Size]:
    """The batch, the rows, the columns, and the lesser of those two."""
    rows, columns = dims.size_at(shape, -2), dims.size_at(shape, -1)
    return (
        shape and shape[:-2],
        rows,
        columns,
        None if rows is None or columns is None else min(rows, columns),
    )


@rule("MatrixDiagPart")
def _diagonal(op: Site) -> Results:
    batch, _, _, least = _matrices(op.shape(0))
    return dims.concat(batch, (least,))


@rule("MatrixDiagPartV2 MatrixDiagPartV3")
def _main_diagonal(op: Site) -> Results:
    return _diagonal(op) if op.ints(1) in ([0], [0, 0]) else None


@rule("MatrixDiagV2 MatrixDiagV3")
def _from_main_diagonal(op: Site) -> Results:
    shape, rows, columns = op.shape(0), op.scalar(2), op.scalar(3)
    if not shape or op.ints(1) not in ([0], [0, 0]):
        return None
    if rows == columns == -1:
        return (*shape, shape[-1])
    return (*shape[:-1], op.count(2), op.count(3))


@rule("Qr")
def _qr(op: Site) -> Results:
    batch, rows, columns, least = _matrices(op.shape(0))
    inner = rows if op.flag("full_matrices") else least
    return [dims.concat(batch, (rows, inner)), dims.concat(batch, (inner, columns))]


@rule("Svd")
def _svd(op: Site) -> Results:
    batch, rows, columns, least = _matrices(op.shape(0))
    vectors = [dims.concat(batch, (n, n if op.flag("full_matrices") else least)) for n in (rows, columns)]
    return [dims.concat(batch, (least,)), *(vectors if op.flag("compute_uv") else [None, None])]


@rule("Eig SelfAdjointEigV2")
def _eigenvalues(op: Site) -> Results:
    batch, rows, columns, _ = _matrices(op.shape(0))
    size = dims.same(rows, columns)
    return [dims.concat(batch, (size,)), dims.concat(batch, (size, size)) if op.flag("compute_v") else None]


@rule("RFFT RFFT2D RFFT3D IRFFT IRFFT2D IRFFT3D")
def _real_transform(op: Site) -> Results:
    kind, shape = op.op.kind, op.shape(0)
    rank = int(kind[-2]) if kind.endswith("D") else 1
    *lengths, last = dims.with_rank(op.as_shape(1), rank)
    if last and kind.startswith("R"):
        last = last // 2 + 1
    return shape and (*shape[:-rank], *lengths, last)
