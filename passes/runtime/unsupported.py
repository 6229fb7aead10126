"""Refuses what upstream's bridge has a pass for and this one has not, and what no bridge can compile."""

import re
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from tfdialect.dialects import tf
from tfdialect.dialects.device import ClusterOp
from tfdialect.ir import attrs, types
from tfdialect.ir.diagnostics import OpError, try_each
from tfdialect.ir.marks import COMPILE_DEVICE_TYPE, OUTSIDE_COMPILATION
from tfdialect.ir.traversal import captured_values, ops_of_type, walk

from ..base import Pass

_PASS_FOR_KIND = {
    r"TPUPartitioned(Input|Output)": "tf-tpu-partitioned-op-conversion",
    r"RecvTPUEmbeddingActivations|SendTPUEmbeddingGradients": "tf-rewrite-tpu-embedding-ops",
    r"GetMinibatch(Splits|esInCsr)WithPhysicalReplica": "tf-embedding-program-key",
    r"TPUAnnotateTensorsWithDynamicShape": "tf-tpu-annotate-dynamic-shape-inputs",
    r"TPUCopyWithDynamicShape": "tf-extract-tpu-copy-with-dynamic-shape-op",
}
_ANY_SUCH_KIND = re.compile("|".join(_PASS_FOR_KIND))


def _missing_pass(op: tf.TFOp) -> str | None:
    if attrs.has(op, "_embedding_pipelining"):
        return "tf-embedding-pipelining"
    if _ANY_SUCH_KIND.fullmatch(op.kind):
        return next(name for kinds, name in _PASS_FOR_KIND.items() if re.fullmatch(kinds, op.kind))
    if "EnqueueTPUEmbedding" in op.kind and attrs.has(op, OUTSIDE_COMPILATION):
        return "tf-tpu-update-embedding-enqueue-op-inputs"
    if isinstance(op, tf.ReduceDatasetOp) and attrs.has(op, COMPILE_DEVICE_TYPE):
        return "tf-decompose-reduce-dataset"
    if isinstance(op, tf.TPUReplicateMetadataOp) and attrs.as_list(attrs.get(op, "padding_map")):
        return "tf-tpu-dynamic-padding"
    if isinstance(op, tf.TPUPartitionedInputV2Op) and any(map(types.is_resource, op.operand_types)):
        return "tf-tpu-resource-partition"
    is_packed = isinstance(op, tf.TPUPartitionedInputV2Op) and op.is_packed
    replicas = op.inputs if isinstance(op, tf.TPUReplicatedInputOp) and len(op.inputs) > 1 else ()
    if is_packed or any(isinstance(value.owner, tf.TPUPartitionedInputV2Op) for value in replicas):
        return "tf-tpu-reorder-replicate-partitioned-inputs"
    return None


def _require_no_missing_pass(op: tf.TFOp) -> None:
    if (name := _missing_pass(op)) is not None:
        raise OpError(op, f"needs TensorFlow's pass -{name}, which this bridge does not have")


@dataclass(frozen=True)
class CheckTPUInputs(Pass):
    """Refuse each op that only a pass we lack could lower. Without that pass it would be passed on wrong."""

    name = "tf-tpu-check-inputs"

    def run(self, module: ModuleOp) -> None:
        try_each(ops_of_type(module, tf.TFOp), _require_no_missing_pass)


def _require_only_values(cluster: ClusterOp) -> None:
    ops = list(walk(cluster.block))
    received = [
        value for op in ops if isinstance(op, tf.InternalXlaHostComputeMlirOp) for value in op.results
    ]
    handles = {value for value in (*captured_values(cluster), *received) if types.is_resource(value.type)}
    if users := [op for op in ops if not handles.isdisjoint(op.operands)]:
        # If anything but a read uses the variable, that is why it stayed.
        culprit = min(users, key=lambda op: isinstance(op, tf.ReadVariableOp))
        raise OpError(culprit, "uses a resource that cannot be lifted out of its TPU computation").note(
            "a TPU program takes a variable by value: it must be made before the computation, "
            "and only be read, assigned and updated, through one handle"
        )


@dataclass(frozen=True)
class CheckTPUClusters(Pass):
    """Refuse a cluster that still uses a resource of the host, after lifting and outside compilation."""

    name = "tf-tpu-check-clusters"

    def run(self, module: ModuleOp) -> None:
        try_each(ops_of_type(module, ClusterOp), _require_only_values)
