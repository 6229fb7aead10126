"""Ops that TensorFlow has removed: their kernels against its old ones, and their upgrades in a Session."""

from functools import partial

import numpy as np
import pytest

import tfdialect
from support.kernel_cases import Cases, assert_same, f, i, in_tensorflow
from support.tensorflow import read_graph_def, session, tf
from tfdialect.dialects import tf as dialect
from tfdialect.ir import attrs

cases = Cases()
add = cases.add


def renamed(kind, _, inputs, attributes):
    return in_tensorflow(kind, inputs, attributes)


def gradient_of_tile(_, inputs, attributes):
    """The old kernel is still there, but asks for an attribute that its op never had."""
    gradient, multiples = inputs
    with tf.GradientTape() as tape:
        tape.watch(x := tf.zeros(gradient.shape // multiples))
        tiled = tf.tile(x, multiples)
    return [tape.gradient(tiled, x, tf.constant(gradient)).numpy()]


def up_to_signs(ours, theirs):
    for a, b in zip(ours, theirs, strict=True):
        assert_same(abs(a), abs(b), 1e-3)


SQUARES = f(2, 3, 3) + 5 * np.eye(3, dtype=np.float32)
DEFINITE, SOLVED = SQUARES @ SQUARES.mT, {"_tolerance": 1e-4}
add("BatchCholesky", DEFINITE, **SOLVED)
add("CholeskyGrad", np.linalg.cholesky(DEFINITE), f(2, 3, 3), **SOLVED)
add("BatchCholeskyGrad", np.linalg.cholesky(DEFINITE), f(2, 3, 3), **SOLVED)
add("BatchMatrixDeterminant BatchMatrixDiag BatchMatrixDiagPart", SQUARES, **SOLVED)
add("BatchMatrixBandPart", SQUARES, np.int64(0), np.int64(1))
add("BatchMatrixSetDiag", SQUARES, f(2, 3))
add("BatchMatrixSolveLs", SQUARES, f(2, 3, 2), np.float64(0.5), _tolerance=1e-3)
for adjoint in False, True:
    add("BatchMatrixInverse", SQUARES, adjoint=adjoint, **SOLVED)
    add("BatchMatrixSolve BatchMatrixTriangularSolve", SQUARES, f(2, 3, 2), adjoint=adjoint, **SOLVED)
add("SelfAdjointEig", DEFINITE[0], _compare=up_to_signs)
add("BatchSelfAdjointEig BatchSelfAdjointEigV2 BatchSvd", DEFINITE, _compare=up_to_signs)
for kind in "FFT", "FFT2D", "FFT3D", "IFFT", "IFFT2D", "IFFT3D":
    signal = (f(2, 2, 4) + 1j * f(2, 2, 4)).astype(np.complex64)
    add(f"Batch{kind}", signal, _reference=partial(renamed, kind), **SOLVED)
add("TileGrad", f(4, 6), i([2, 3]), _reference=gradient_of_tile)
add("RefIdentity XlaClusterOutput", f(2), _reference=partial(renamed, "Identity"))

test_kernel = cases.test()


def backtracked(steps, parents, lengths, end):
    beams = np.full_like(steps, end)
    for row, beam in np.ndindex(steps.shape[1:]):
        place = beam
        for time in reversed(range(lengths[row])):
            beams[time, row, beam], place = steps[time, row, place], parents[time, row, place]
        for time in np.flatnonzero(beams[:, row, beam] == end)[:1]:
            beams[time:, row, beam] = end
    return [beams]


def crossed(*columns):
    given = {"hashed_output": True, "num_buckets": 50, "hash_key": 7}
    return tf.raw_ops.SparseCross(
        indices=[],
        values=[],
        shapes=[],
        dense_inputs=columns,
        out_type=tf.int64,
        internal_type=tf.int64,
        **given,
    )


RANDOM = np.random.default_rng(0)
BEAMS = [i(RANDOM.integers(5, size=(4, 2, 3))), i(RANDOM.integers(3, size=(4, 2, 3))), i([4, 2]), i(0)]
BOUNDS = np.float32([-1, 0, 0.5, 3])
VALUES = np.float32([-2, -1, 0.2, 0.5, 4])
CROSS = "N = 0, hashed_output = true, num_buckets = 50, hash_key = 7, out_type = i64, internal_type = i64"
CONTRIB = {
    "GatherTree": (BEAMS, "T = i32", backtracked),
    "Addons>GatherTree": (BEAMS, "T = i32", backtracked),
    "BucketizeWithInputBoundaries": (
        [VALUES, BOUNDS],
        "",
        lambda x, bounds: [tf.raw_ops.Bucketize(input=x, boundaries=bounds.tolist())],
    ),
    "Quantiles": (
        [VALUES, BOUNDS],
        "num_dense_features = 1, num_sparse_features = 0, _output_shapes = [#tf_type.shape<5>]",
        lambda x, bounds: [i([0, 0, 2, 2, 3])],
    ),
    "SparseFeatureCross": ([np.int64([[1, 2], [3, 4]]), np.int64([[5], [6]])], CROSS, crossed),
    "SparseFeatureCrossV2": ([np.int64([[1, 2], [3, 4]]), np.int64([[5], [6]])], CROSS, crossed),
    "ImageProjectiveTransform": (
        [f(1, 4, 5, 2), np.float32([[1, 0.2, 0.5, 0, 1, -1, 0, 0]])],
        'interpolation = "BILINEAR", dtype = f32',
        lambda images, transforms: [
            tf.raw_ops.ImageProjectiveTransformV2(
                images=images, transforms=transforms, output_shape=[4, 5], interpolation="BILINEAR"
            )
        ],
    ),
}
"""TensorFlow has no kernel for these, so each has its inputs, its attributes and a reference."""


@pytest.mark.parametrize("kind", CONTRIB)
def test_contrib(kind, tmp_path):
    inputs, attributes, reference = CONTRIB[kind]
    expected = [np.asarray(each) for each in reference(*inputs)]
    given, made = ([dialect.ConstOp(each).output.type for each in arrays] for arrays in (inputs, expected))
    feeds, outputs = {f"x{n}": x for n, x in enumerate(inputs)}, [f"y{n}" for n in range(len(expected))]
    takes, gives = (", ".join(map(str, each)) for each in (given, made))
    arguments = ", ".join(f"%{name}: {type_}" for name, type_ in zip(feeds, given, strict=True))
    operands, results = ("%" + ", %".join(each) for each in (feeds, outputs))
    module = tfdialect.parse(f"""
        func.func @main({arguments}) -> ({gives}) {{
          {results} = "tf.{kind}"({operands}) {{{attributes}}} : ({takes}) -> ({gives})
          return {results} : {gives}
        }}""")
    names = {"inputs": ",".join(feeds), "outputs": ",".join(outputs)}
    attrs.put(module.body.block.first_op, "tf.entry_function", names)
    computed = tfdialect.run(module, feeds, outputs).values()
    tfdialect.run_passes(module, "tf-upgrade-retired-ops")
    tfdialect.save(module, tmp_path / "out.pb")
    with session(read_graph_def(tmp_path / "out.pb")) as runner:
        upgraded = runner.run(
            [f"{name}:0" for name in outputs], {f"{name}:0": x for name, x in feeds.items()}
        )
    for ours, theirs in zip([*computed, *upgraded], expected * 2, strict=True):
        assert_same(np.asarray(ours), theirs)
