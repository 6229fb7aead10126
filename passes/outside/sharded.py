"""`_xla_map_outside_compilation`: the host of each core runs the op on that core's shard."""

from collections.abc import Sequence

from xdsl.ir import Attribute, Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.device import ClusterOp
from tfdialect.dialects.tf_type import ShapeAttr
from tfdialect.ir import attrs, types
from tfdialect.ir.diagnostics import OpError
from tfdialect.ir.traversal import defining_op
from tfdialect.rewrite import edit

from .marks import MAPPED


def is_mapped(cluster: ClusterOp, marked: Sequence[Operation]) -> bool:
    """Whether the cluster's host ops are mapped. Either all are, or none."""
    mapped = MAPPED in marked[0].attributes
    for op in marked:
        if (MAPPED in op.attributes) != mapped:
            raise OpError(
                op, "Cannot mix map_outside_compilation with ordinary outside_compilation in the same graph."
            )
        if mapped and op.parent is not cluster.block:
            raise OpError(op, "map_outside_compilation inside control flow is not implemented.")
    return mapped


def _shard_type(op: Operation, full: Attribute, cores: int) -> Attribute:
    subject = "A map_outside_compilation op's input and output"
    if (shape := types.shape_of(full)) is None:
        raise OpError(op, f"{subject} types must be ranked tensors.")
    if not shape or (rows := shape[0]) is None:
        raise OpError(
            op, f"{subject} shapes must have rank at least one and the first dimension must be known."
        )
    if rows % cores:
        raise OpError(op, f"{subject} shapes must be divisible by num_cores_per_replica={cores}")
    return types.with_shape(full, (rows // cores, *shape[1:]))


def _sharding_of(op: Operation, value: SSAValue) -> bytes:
    producer = defining_op(value)
    is_mapped_result = isinstance(producer, tf.XlaSpmdShardToFullShapeOp)
    name = "manual_sharding" if is_mapped_result else "_XlaSharding"
    if producer is None or (sharding := attrs.get_bytes(producer, name)) is None:
        raise OpError(
            op,
            "A map_outside_compilation op's input should have an explicit sharding. "
            "There is no _XlaSharding attribute on the input op.",
        )
    return sharding


def shard_transfer(transfer: Operation, op: Operation, cores: int) -> None:
    """Make a `tf._XlaHostComputeMlir` send and take one core's shards. Errors are about `op`."""
    result_types = [_shard_type(op, type_, cores) for type_ in transfer.result_types]
    input_types = [_shard_type(op, type_, cores) for type_ in transfer.operand_types]
    sharding, *others = list(dict.fromkeys(_sharding_of(op, value) for value in transfer.operands)) or [b""]
    if others:
        raise OpError(op, "All inputs and outputs of map_outside_compilation should have the same sharding.")

    def convert(kind: str, value: SSAValue, type_: Attribute, **more: attrs.Value) -> SSAValue:
        attributes = {"manual_sharding": sharding, "dim": -1, "unspecified_dims": (), **more}
        converted = tf.create(kind, [value], [type_], attributes, op.location)
        return edit.insert_before(transfer, converted).results[0]

    shards = [
        convert("XlaSpmdFullToShardShape", value, type_)
        for value, type_ in zip(transfer.operands, input_types, strict=True)
    ]
    manual = edit.with_results(transfer, result_types)
    manual.operands = shards
    attrs.put(manual, "manual_sharding", True)
    joined = [
        convert("XlaSpmdShardToFullShape", shard, type_, full_shape=ShapeAttr(types.shape_of(type_)))
        for shard, type_ in zip(manual.results, transfer.result_types, strict=True)
    ]
    edit.replace_op(transfer, joined)
