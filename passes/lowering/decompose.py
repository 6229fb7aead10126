"""Builds chosen ops from simpler ones, with the `decompose` of their definitions."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.pattern_rewriter import RewritePattern

from tfdialect.dialects import tf
from tfdialect.dialects.definitions import definition
from tfdialect.ir.diagnostics import CompileError
from tfdialect.rewrite.decomposition import decompose

from ..base import ConversionPass, PatternPass
from ..greedy import GreedyPass


@dataclass(frozen=True)
class DecomposeOps(ConversionPass):
    """Build the ops that `ops` names from simpler `tf` ops: `-tf-decompose-ops=ops=Softmax,LSTMBlockCell`.

    Most decompositions need shapes, so run `-tf-shape-inference` first. An op whose decomposition does not
    apply stays as it is, unless `strict` makes that an error.
    """

    name = "tf-decompose-ops"

    ops: tuple[str, ...] = ()
    strict: bool = False

    def run(self, module: ModuleOp) -> None:
        for kind in self.ops:
            if definition(kind.removeprefix("tf.")).decompose is None:
                raise CompileError(f"pass '{self.name}': op '{kind}' has no decomposition")
        super().run(module)

    def _is_chosen(self, op: Operation) -> bool:
        return isinstance(op, tf.TFOp) and (op.kind in self.ops or op.name in self.ops)

    def patterns_for(self, op: Operation) -> Sequence[RewritePattern]:
        return [decompose] if self._is_chosen(op) else []

    def is_legal(self, op: Operation) -> bool:
        return not (self.strict and self._is_chosen(op))


# Which ops these two passes take is their interface, which upstream has fixed.
_LOWERED = frozenset(
    """Add AddN BatchToSpaceND BiasAddGrad Dequantize DivNoNan DynamicStitch Empty Expm1
    FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars Fill Inv InvertPermutation IsFinite IsInf IsNan L2Loss
    Lgamma LogSoftmax MatrixBandPart MulNoNan OnesLike Pack Pad ParallelDynamicStitch Reciprocal
    ResizeNearestNeighbor Rint Roll Round RsqrtGrad ScatterNd Selu SeluGrad Size Softmax
    SoftmaxCrossEntropyWithLogits SpaceToBatchND SparseMatMul SparseSoftmaxCrossEntropyWithLogits Square
    SquaredDifference TanhGrad TruncateDiv Xdivy Xlog1py Xlogy ZerosLike TensorScatterUpdate
    _UnaryOpsComposition""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class LowerTF(GreedyPass):
    """Decompose the ops that upstream does before it legalizes, such as Softmax, Pack and Roll, and fold."""

    name = "test-tf-lower-tf"

    def patterns_for(self, op: Operation) -> Sequence[RewritePattern]:
        return [decompose] if tf.kind_of(op) in _LOWERED else []


@dataclass(frozen=True)
class LowerQuantized(PatternPass):
    """Turn Dequantize into arithmetic on floats."""

    name = "tf-lower-quantized"

    def patterns_for(self, op: Operation) -> Sequence[RewritePattern]:
        return [decompose] if isinstance(op, tf.DequantizeOp) else []
