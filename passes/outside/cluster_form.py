"""Which host ops of a `tf_device.cluster` travel together, and what they send.

An op whose results have static shapes is a group of its own. XLA finds other shapes by shape inference over
the group alone, so such a group gets all its inputs from the device, even those that the host has already.
"""

from collections.abc import Iterator

from xdsl.ir import Attribute, Block, Operation, SSAValue

from tfdialect.dialects import tf_type
from tfdialect.dialects.device import ClusterOp
from tfdialect.ir import types
from tfdialect.ir.traversal import captured_values, inner_ops, walk
from tfdialect.rewrite import edit

from ..analysis.aliases import is_handle
from ..analysis.effects import Effects
from .marks import is_marked
from .shared_variables import sharing_variables
from .split import HostGroup, Split, SplitPolicy, Use


def is_dynamic(type_: Attribute) -> bool:
    return types.static_shape(type_) is None or any(map(is_dynamic, types.subtypes(type_)))


def _has_dynamic_results(op: Operation) -> bool:
    return any(map(is_dynamic, op.result_types))


class ClusterForm(SplitPolicy):
    def __init__(self, cluster: ClusterOp, effects: Effects, *, is_mapped: bool):
        self.host_may_return = not is_mapped  # Each host of a mapped op has only a shard of the result.
        self._effects = effects
        self._terminator = cluster.last_op
        self._barriers = _barriers(cluster, effects)
        self._sent_with_dynamic: set[SSAValue] = set()

    def can_cross(self, type_: Attribute) -> bool:
        return not (
            is_handle(type_) or types.is_variant(type_) or types.element_type(type_) == tf_type.string
        )

    def origin(self, value: SSAValue) -> SSAValue:
        return self._effects.aliases.origin(value)

    def relays(self, group: HostGroup, use: Use, split: Split) -> bool:
        if group.is_dynamic or use.value in self._sent_with_dynamic:
            return True
        return use.value in split.on_device and _has_dynamic_results(use.user)

    def exports(self, group: HostGroup, use: Use) -> bool:
        return group.is_dynamic or _has_dynamic_results(use.user)

    def reuses(self, group: HostGroup, use: Use) -> bool:
        if group.is_dynamic or is_dynamic(use.value.type) or _has_dynamic_results(use.user):
            return False
        return use.user.parent is group.ops[0].parent

    def groups(self, block: Block, split: Split) -> Iterator[HostGroup]:
        for ops in self._runs(block, split):
            leaving = edit.values_used_outside(ops) if any(op.results for op in ops) else []
            yield HostGroup(ops, any(is_dynamic(value.type) for value in leaving), ops[-1] in self._barriers)
            sent = [value for value in leaving if value in split.on_device and self.can_cross(value.type)]
            if any(is_dynamic(value.type) for value in sent):
                self._sent_with_dynamic.update(sent)

    def _runs(self, block: Block, split: Split) -> Iterator[list[Operation]]:
        """A run stays open while only later host ops wait for its dynamic results."""
        run: dict[Operation, None] = {}
        awaited = 0
        for op in list(block.ops):
            if run and self._ends_run(op, run, split):
                yield list(run)
                run, awaited = {}, 0
            if op not in split.hosted:
                continue
            if run:
                used = [value for inner in walk(op) for value in inner.operands if value.owner in run]
                awaited -= sum(map(self._is_dynamic_output, used))
            run[op] = None
            waiting = [
                use.operation
                for value in filter(self._is_dynamic_output, op.results)
                for use in value.uses
                if use.operation is not self._terminator
            ]
            awaited += len(waiting)
            if not awaited or op in self._barriers or not split.hosted.issuperset(waiting):
                yield list(run)
                run, awaited = {}, 0
        if run:
            yield list(run)

    def _is_dynamic_output(self, value: SSAValue) -> bool:
        return is_dynamic(value.type) and self.can_cross(value.type)

    def _ends_run(self, op: Operation, run: dict[Operation, None], split: Split) -> bool:
        if op in split.host_copies:
            return True
        if op in split.hosted:
            return not any(is_dynamic(value.type) for inner in walk(op) for value in inner.operands)
        return any(value.owner in run for value in captured_values(op))


def _barriers(cluster: ClusterOp, effects: Effects) -> set[Operation]:
    ops = cluster.body_ops()
    for op in ops:
        if not is_marked(op):
            ops += inner_ops(op)
    return sharing_variables([op for op in ops if is_marked(op) or not op.regions], effects)
