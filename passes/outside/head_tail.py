"""Host ops at the start or the end of a cluster need no transfers: they can run before or after it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.device import ClusterOp, LaunchOp
from tfdialect.ir import attrs
from tfdialect.ir.devices import module_devices
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import captured_values, defining_block, ops_of_type, users, walk, walk_inner_first
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import inherit_fetches

from ..analysis.effects import Effects, Order
from ..analysis.topology import host_of
from ..base import FunctionPass, Pass
from ..transforms.outline import wrap_ops
from .attributes import is_logical_core
from .marks import MAPPED, OUTSIDE, is_marked

# The embedding engine runs beside the program, and keeps its own order.
_EmbeddingOp = (
    tf.EnqueueTPUEmbeddingArbitraryTensorBatchOp
    | tf.EnqueueTPUEmbeddingRaggedTensorBatchOp
    | tf.EnqueueTPUEmbeddingSparseTensorBatchOp
    | tf.RecvTPUEmbeddingActivationsOp
    | tf.SendTPUEmbeddingGradientsOp
)


@dataclass(frozen=True)
class HostComputationExpansion(FunctionPass):
    """Mark for the host each `tf.Identity` or `tf.Cast` at the head of a cluster that only host ops use.

    That spares its input a trip to the device and back.
    """

    name = "tf-tpu-host-computation-expansion"

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        for cluster in ops_of_type(function, ClusterOp):
            head: dict[Operation, None] = {}
            for op in cluster.body_ops():
                if (is_marked(op) or isinstance(op, tf.IdentityOp | tf.CastOp)) and _needs_only(op, head):
                    head[op] = None
            for op in reversed(head):
                if not is_marked(op) and (found := users(op.results[0])) and all(map(is_marked, found)):
                    attrs.put(op, OUTSIDE, "")


@dataclass(frozen=True)
class ExtractHeadTailOutsideCompilation(Pass):
    """Move the host ops at the head and the tail of each cluster into launches before and after it.

    An op is at the head if it follows no device op, by data or by effects. At the tail, none follows it.
    """

    name = "tf-extract-head-tail-outside-compilation"

    def run(self, module: ModuleOp) -> None:
        devices, effects = module_devices(module), Effects(SymbolTable(module))
        for cluster in ops_of_type(module, ClusterOp):
            if not any(map(_can_leave, cluster.block.ops)):
                continue
            order = effects.order(op for op in cluster.body_ops() if not isinstance(op, _EmbeddingOp))
            head = _head(cluster, order)
            tail = _tail(cluster, order, set(head))
            if not head and not tail:
                continue
            host = host_of(cluster, devices)
            if head:
                _launch(head, host, cluster, before=cluster)
            if tail:
                cluster = _extract_tail(cluster, tail, host)
            _drop_forwarded_results(cluster)


def _can_leave(op: Operation) -> bool:
    """An op that is mapped over shards must stay: outside the cluster there are none."""
    return is_marked(op) and MAPPED not in op.attributes


def _needs_only(op: Operation, earlier: Collection[Operation]) -> bool:
    """Whether all that `op` uses of its own block comes from `earlier`."""
    return all(
        defining_block(value) is not op.parent or value.owner in earlier for value in captured_values(op)
    )


def _head(cluster: ClusterOp, order: Order) -> list[Operation]:
    head: dict[Operation, None] = {}
    for op in filter(_can_leave, cluster.body_ops()):
        if all(each in head for each in order.predecessors.get(op, ())) and _needs_only(op, head):
            head[op] = None
    return list(head)


def _tail(cluster: ClusterOp, order: Order, head: Collection[Operation]) -> list[Operation]:
    tail: list[Operation] = []
    after = {cluster.last_op}
    for op in reversed(cluster.body_ops()):
        if _can_leave(op) and op not in head:
            later = [*order.successors.get(op, ()), *(user for value in op.results for user in users(value))]
            if after.issuperset(later):
                tail.append(op)
                after.update(walk(op))
    return tail[::-1]


def _launch(ops: Sequence[Operation], host: str, cluster: ClusterOp, before: Operation) -> None:
    for op in ops:
        del op.attributes[OUTSIDE]
        if is_logical_core(attrs.get_str(op, "device")):
            attrs.remove(op, "device")
    inherit_fetches(cluster, ops)
    wrap_ops(ops, lambda block: LaunchOp(block, {"device": host}, cluster.location), before=before)


def _returning(
    cluster: ClusterOp, values: Sequence[SSAValue], others: Collection[Operation] = ()
) -> ClusterOp:
    """A cluster that returns `values`. The old one's users, and `others`, take them from it."""
    old = tuple(cluster.last_op.operands)
    cluster.last_op.operands = values
    new = edit.with_results(cluster, [value.type for value in values])
    results = dict(zip(values, new.results, strict=True))
    edit.remap_operands(others, results)
    places: dict[SSAValue, list[SSAValue]] = {}
    for value, result in zip(values[::-1], new.results[::-1], strict=True):
        places.setdefault(value, []).append(result)
    edit.replace_op(
        cluster, [places[each].pop() if places.get(each) else results.get(each, each) for each in old]
    )
    return new


def _extract_tail(cluster: ClusterOp, tail: Sequence[Operation], host: str) -> ClusterOp:
    moved = [inner for op in reversed(tail) for inner in walk_inner_first(op)]
    leaving = set(tail)
    wanted = [value for op in moved for value in op.operands if defining_block(value) is cluster.block]
    returned = [
        value for value in dict.fromkeys([*cluster.last_op.operands, *wanted]) if value.owner not in leaving
    ]
    edit.move_after(cluster, tail)
    cluster = _returning(cluster, returned, moved)
    assert tail[-1].next_op is not None
    _launch(tail, host, cluster, before=tail[-1].next_op)
    return cluster


def _drop_forwarded_results(cluster: ClusterOp) -> None:
    computed = [value for value in cluster.last_op.operands if defining_block(value) is cluster.block]
    if len(computed) < len(cluster.results):
        _returning(cluster, computed)
