"""Finds the ops of a cluster that XLA cannot compile."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation
from xdsl.traits import IsTerminator

from tfdialect.dialects import op_table, tf, tf_type
from tfdialect.dialects.device import ClusterOp
from tfdialect.ir import attrs, types
from tfdialect.ir.diagnostics import OpError, try_each
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import defining_op, inner_ops, ops_of_type, users, walk, walk_inner_first

from ..analysis.xla_kernels import has_kernel
from ..base import FunctionPass
from .marks import OUTSIDE, is_marked

# These have a kernel only on a TPU, or are rewritten before they are compiled.
_ALSO_COMPILED = re.compile(
    r"(If|Case|While)Region|Yield|LegacyCall|XlaHostCompute|AllToAll|CollectivePermute|CrossReplicaSum"
    r"|InfeedDequeueTuple|OutfeedEnqueue(Tuple)?|Inplace(Add|Update)|KthOrderStatistic|MakeUnique"
    r"|TopK(With)?Unique|QuantizeAndDequantize|ResizeNearestNeighborGrad|Risc(Add|Dot)|Variable"
    r"|(Recv)?TPUEmbeddingActivations|(Xla)?SendTPUEmbeddingGradients|SetStaticDimensionBounds"
    r"|TensorListScatterIntoExistingList|XlaSparse(ActivationsUnstack|GradientsStack)"
    r"|XlaSparseCore(Adagrad(Momentum)?|Adam|Ftrl|Sgd)|XlaSparseDenseMatmul.*(CsrInput|StaticBufferSize)"
)
# XLA has kernels for these, but upstream's MLIR bridge does not reach them. It lifts variables out first.
_NOT_COMPILED = re.compile(
    r"Assign(Add|Sub)?VariableOp|Resource(Apply.*|Gather|Scatter.*|StridedSliceAssign)|VariableShape"
    r"|RngReadAndSkip|StackCloseV2|TensorArrayCloseV3|TensorListConcatV2|Bincount|CollectiveAssignGroupV2"
    r"|MatrixDiagV2|MaxPool(Grad)*V2|RandomGammaGrad|Reverse|Snapshot|TensorStridedSliceUpdate|UniqueV2"
    r"|Uniform(Dequantize|Quantize.*|Requantize)|Xla(ConcatND|SplitND|Recv|Send|SelfAdjointEig)"
    r"|XlaRemoveDynamicDimensionSize|_ArrayToList|_ListToArray|_FusedBatchNormEx"
)


@dataclass(frozen=True)
class MarkOpsForOutsideCompilation(FunctionPass):
    """Mark the ops of each `tf_device.cluster` that XLA cannot compile, so that they run on the host.

    Those are ops with no XLA kernel, and ops on strings. In a cluster without `allow_soft_placement` each
    is an error. A variant cannot be sent, so its producer and its users go to the host together.
    """

    name = "tf-mark-ops-for-outside-compilation"

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        for cluster in ops_of_type(function, ClusterOp):
            is_soft = attrs.get_bool(cluster, "allow_soft_placement")
            unsupported = [op for op in walk_inner_first(cluster.block) if not _is_supported(op)]
            if is_soft:
                for number, op in enumerate(unsupported):
                    attrs.put(op, OUTSIDE, f"auto{number}")
            hosted = {inner for op in _outermost_marked(cluster) for inner in walk(op)}
            try_each([op for op in unsupported if op not in hosted], _refuse)
            _mark_variant_neighbours(cluster, hosted)
            for op in _outermost_marked(cluster) if is_soft else ():
                for inner in islice(walk(op), 1, None):
                    inner.attributes.pop(OUTSIDE, None)


def _refuse(op: Operation) -> None:
    raise OpError(op, "isn't compilable for TPU device. enable soft_device_placement option to run on CPU")


@cache
def _is_compiled(kind: str) -> bool:
    if op_table.declaration(kind) is None or _NOT_COMPILED.fullmatch(kind):
        return False
    return has_kernel(kind, "CPU") or _ALSO_COMPILED.fullmatch(kind) is not None


def _holds_strings(type_: Attribute) -> bool:
    return any(types.element_type(each) == tf_type.string for each in (type_, *types.subtypes(type_)))


def _is_supported(op: Operation) -> bool:
    # The compiler drops an Assert, message and all.
    if not isinstance(op, tf.TFOp) or isinstance(op, tf.AssertOp):
        return True
    return _is_compiled(op.kind) and not any(map(_holds_strings, (*op.operand_types, *op.result_types)))


def _outermost_marked(root: Operation) -> Iterator[Operation]:
    for op in inner_ops(root):
        yield from (op,) if is_marked(op) else _outermost_marked(op)


def _mark_variant_neighbours(cluster: ClusterOp, hosted: set[Operation]) -> None:
    inside = set(walk(cluster.block))
    pending = [op for op in walk(cluster.block) if op in hosted]
    for op in pending:
        neighbours = [defining_op(value) for value in op.operands if types.is_variant(value.type)]
        neighbours += [user for value in op.results if types.is_variant(value.type) for user in users(value)]
        for other in filter(None, neighbours):
            if other in inside and other not in hosted and not _is_terminator(other):
                attrs.put(other, OUTSIDE, "auto")
                added = [inner for inner in walk(other) if inner not in hosted]
                hosted.update(added)
                pending += added


def _is_terminator(op: Operation) -> bool:
    return op.has_trait(IsTerminator, value_if_unregistered=False)
