"""Replicated TPU computations that are not yet compiled, collectives, and the TPU's embedding engine."""

from __future__ import annotations

from functools import reduce

from xdsl.ir import Operation

from ..dialects.definitions import define
from ..dialects.effects import MUST_RUN, Effect, Effects
from ..dialects.inference import Inferred
from ..ir import dims, facts
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..runtime.control import replicate
from ..runtime.program import Values, call_function, guarded
from ..runtime.replicas import PACKED, PerReplica, item_of, meet, of_replica
from ..runtime.scheduler import Task
from ..runtime.state import Context, Value, Variable, boxed
from .inputs import first_operand, nothing
from .support import ints


def any_operand(first: Fact, *others: Fact) -> Inferred:
    return reduce(facts.join, others, first)


def _replicated_input(context: Context, *inputs: Value, is_packed: bool = False) -> Task[Values]:
    yield from ()  # Only a generator's result need not be of the op's element type.
    if is_packed and isinstance(variable := item_of(inputs[0]), Variable):
        context.run.shared[PACKED, variable] = True
    return list(inputs) if len(inputs) == 1 else [boxed(PerReplica(list(map(context.tensor, inputs))))]


def _replicated_output(context: Context, value: Value, *, result_count: int) -> Values:
    return [of_replica(value, replica) for replica in range(result_count)]


def _no_error(context: Context) -> bytes:
    return b""


def _replica_id(context: Context) -> int:
    return context.replica or 0


def _replicated_call(context: Context, *inputs: Value, op: Operation, num_replicas: int = 1) -> Task[Values]:
    function, count = context.run.program.callee(op, "computation"), num_replicas or 1
    own = (len(inputs) - len(function.function_type.inputs)) // (count - 1) if count > 1 else 0

    def start(strand: Context, replica: int) -> Task[Values]:
        arguments = inputs[replica * own : (replica + 1) * own] + inputs[count * own :]
        return guarded(op, call_function(strand, function, list(arguments)))

    results = yield from replicate(context, count, {}, start)
    return [value for values in results for value in values]


define("TPUReplicateMetadata", execute=nothing)
define("TPUReplicatedInput", infer=any_operand, execute=_replicated_input)
define("TPUReplicatedOutput", infer=first_operand, execute=_replicated_output)
define("TPUCompilationResult", execute=_no_error, effects=MUST_RUN)
define("TPUOrdinalSelector", execute=_replica_id)
define("XlaReplicaId", infer="-> []", execute=_replica_id, per_replica=True)
define("_TPUReplicate", execute=_replicated_call)
define("_XlaMerge", infer=any_operand)


def _all_reduce(
    context: Context, value: Value, assignment: Array, *, op: Operation, reduce_op: str = "Add"
) -> Task[Values]:
    me = context.replica or 0
    groups = [ints(row) for row in assignment] if assignment.size else [list(range(context.replicas))]
    members = next((group for group in groups if me in group), list[int]())
    require(members and max(members) < context.replicas, f"the groups do not fit {context.replicas} replicas")
    values: list[Array] = yield from meet(context, op, (context.team, *members), members, me, value)
    total = reduce({"Min": np.minimum, "Max": np.maximum, "Mul": np.multiply}.get(reduce_op, np.add), values)
    return [np.asarray(total / len(values) if reduce_op == "Mean" else total).astype(value.dtype)]


def _exchanged(
    x: Fact, groups: Fact, *, concat_dimension: int, split_dimension: int, split_count: int
) -> Inferred:
    if x.shape is None:
        return None
    shape = dims.replaced(x.shape, concat_dimension, dims.product([x.size(concat_dimension), split_count]))
    return dims.replaced(
        shape, split_dimension, dims.divide(dims.size_at(shape, split_dimension), split_count)
    )


_COLLECTIVE = Effects(writes_handles=True, writes=("collective",))
define("CrossReplicaSum XlaAllReduce", infer="*s -> *s", execute=_all_reduce, per_replica=True)
define("AllToAll", infer=_exchanged, per_replica=True)
define("CollectivePermute", infer="*s -> *s", per_replica=True)
define("CollectiveReduceV2", infer="*s -> *s", effects=_COLLECTIVE)
define("CollectiveAllToAllV2 CollectiveGatherV2 CollectiveReduceScatterV2", effects=_COLLECTIVE)
define("NcclAllReduce", effects=Effects(writes=("nccl",), instance="device"))
define(
    """CollectiveBcastSend CollectiveBcastSendV2 DTensorAllReduce NcclBroadcast NcclReduce
    Relayout RelayoutLike""",
    infer="*s -> *s",
)

define(
    "LoadTPUEmbedding* RetrieveTPUEmbedding* *RecvTPUEmbeddingActivations *SendTPUEmbeddingGradients",
    effects=Effects(Effect.MUST_RUN, reads=("embedding",)),
)
define("*EnqueueTPUEmbedding*", effects=Effects(writes=("embedding",), instance="device_ordinal"))
