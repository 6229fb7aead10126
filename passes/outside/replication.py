"""Puts a new cluster in a `tf_device.replicate`, in place of its replicated inputs and outputs."""

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.device import ClusterOp, ReplicateOp, ReturnOp
from tfdialect.ir import attrs
from tfdialect.ir.diagnostics import CompileError, OpError
from tfdialect.ir.traversal import captured_values, defining_op, is_unused, users, walk
from tfdialect.rewrite import edit

from ..analysis.topology import cores_per_replica


class _Partitioned(NamedTuple):
    """A `tf.TPUPartitionedOutputV2` of one replica's result, and the identities that lead to it."""

    op: Operation
    identities: list[Operation]


def replicate(cluster: ClusterOp, replicas: int) -> None:
    if replicas < 1:
        raise CompileError("requires 'num_replicas' int attribute to be at least 1", cluster)
    partitioned = [_partitioned_outputs(result, replicas) for result in cluster.results]
    if replicas == 1:
        for output in (output for outputs in partitioned for output in outputs):
            for identity in output.identities:
                edit.replace_op(identity, tuple(identity.operands))
        return
    inputs, partitioned_inputs = _inputs(cluster, replicas)
    body = Block(arg_types=[op.operands[0].type for op in inputs])
    returned: list[SSAValue] = []
    for result, outputs in zip(cluster.results, partitioned, strict=True):
        if outputs:
            body.add_op(shards := outputs[0].op.clone(value_mapper={outputs[0].op.operands[0]: result}))
            shards.attributes.clear()  # They placed the first replica's.
            returned += shards.results
        else:
            returned.append(result)
    body.add_op(ReturnOp(returned, cluster.location))
    mirrored = [index for index, op in enumerate(inputs) if op.is_mirrored_variable]
    replicate_op = ReplicateOp(
        replicas,
        [op.operands for op in inputs if not op.is_packed],
        [op.operands[0] for op in inputs if op.is_packed],
        body,
        {"_mirrored_variable_indices": attrs.to_attribute(mirrored)} if mirrored else {},
        cluster.location,
    )
    edit.insert_before(cluster, replicate_op)
    _use_results(cluster, replicate_op, partitioned)
    # Another cluster may use the same partitioned inputs, so the body gets copies.
    copies = [op.clone() for op in partitioned_inputs]
    edit.move_to_start(body, [*copies, cluster])
    arguments: dict[SSAValue, SSAValue] = {op.results[0]: body.args[index] for index, op in enumerate(inputs)}
    arguments |= {op.results[0]: copy.results[0] for op, copy in zip(partitioned_inputs, copies, strict=True)}
    edit.remap_operands(walk(body), arguments)
    edit.erase(filter(is_unused, partitioned_inputs))


def _inputs(cluster: ClusterOp, replicas: int) -> tuple[list[tf.TPUReplicatedInputOp], list[Operation]]:
    """The replicated inputs, packed ones last, and the partitioned inputs that are made of them."""
    replicated: dict[tf.TPUReplicatedInputOp, None] = {}
    partitioned: list[Operation] = []
    for op in filter(None, map(defining_op, captured_values(cluster))):
        if isinstance(op, tf.TPUReplicatedInputOp):
            replicated[op] = None
        elif isinstance(op, tf.TPUPartitionedInputV2Op):
            cores = cores_per_replica(cluster)
            if len(op.operands) != cores:
                raise OpError(op, f"requires {cores} operands but found {len(op.operands)}")
            if shards := [
                each.owner for each in op.inputs if isinstance(each.owner, tf.TPUReplicatedInputOp)
            ]:
                replicated |= dict.fromkeys(shards)
                partitioned.append(op)
    for op in replicated:
        if len(op.operands) != (count := 1 if op.is_packed else replicas):
            raise OpError(op, f"requires {count} operands")
    return sorted(replicated, key=lambda op: op.is_packed), partitioned


def _only_user(value: SSAValue, kind: type[Operation]) -> _Partitioned | None:
    identities: list[Operation] = []
    while isinstance(user := value.get_user_of_unique_use(), tf.IdentityOp):
        identities.append(user)
        value = user.results[0]
    return _Partitioned(user, identities) if isinstance(user, kind) else None


def _partitioned_outputs(result: SSAValue, replicas: int) -> list[_Partitioned]:
    """One for each replica, or none if the result is not partitioned."""
    replicated = _only_user(result, tf.TPUReplicatedOutputOp)
    if replicated is None or replicated.identities:
        return []
    found = [
        each for value in replicated.op.results if (each := _only_user(value, tf.TPUPartitionedOutputV2Op))
    ]
    if found and len(found) != replicas:
        message = f"expected zero or {replicas} 'TPUPartitionedOutput' op(s), instead got {len(found)}"
        raise OpError(found[0].op, message)
    for output in found:
        if output.op.result_types != found[0].op.result_types:
            raise OpError(output.op, "must have the same result types in every replica")
    return found


def _use_results(
    cluster: ClusterOp, replicate_op: ReplicateOp, partitioned: Sequence[Sequence[_Partitioned]]
) -> None:
    replicas, start = replicate_op.n, 0
    replacements: dict[SSAValue, SSAValue] = {}
    first_replica: dict[SSAValue, SSAValue] = {}
    for result, outputs in zip(cluster.results, partitioned, strict=True):
        end = start + replicas * (len(outputs[0].op.results) if outputs else 1)
        values, start = replicate_op.results[start:end], end
        for replica, output in enumerate(outputs):
            replacements.update(zip(output.op.results, values[replica::replicas], strict=True))
        for user in users(result):
            if isinstance(user, tf.TPUReplicatedOutputOp):
                if len(user.results) != replicas:
                    raise OpError(user, f"requires {replicas} results")
                if not outputs:
                    replacements.update(zip(user.results, values, strict=True))
        first_replica[result] = values[0]
    edit.replace_values(replacements)
    edit.erase(op for outputs in partitioned for output in outputs for op in (output.op, *output.identities))
    direct = dict.fromkeys(user for result in cluster.results for user in users(result))
    edit.remap_operands([user for user in direct if user.parent is not replicate_op.block], first_replica)


def erase_replication_ops(function: FuncOp) -> None:
    """Forward those of a single replica. The others must have no uses left."""
    ops = [op for op in walk(function) if isinstance(op, tf.TPUReplicatedInputOp | tf.TPUReplicatedOutputOp)]
    single = (op for op in ops if len(op.operands) == len(op.results) == 1)
    edit.replace_values(edit.resolved({op.results[0]: op.operands[0] for op in single}))
    gone = set(ops)
    for op in ops:
        for use in (use for result in op.results for use in result.uses if use.operation not in gone):
            message = f"is expected to have no uses, but it is operand#{use.index} of '{use.operation.name}'"
            raise OpError(op, message)
    edit.erase(ops)
