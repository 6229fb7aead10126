"""Shapes that follow from use: what goes into a list or a variable, or comes from a checkpoint."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property, reduce

from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.tf_type import Shape
from tfdialect.ir import dims, facts, types
from tfdialect.ir.facts import Fact

from .flows import Flows

_MakesList = tf.EmptyTensorListOp | tf.TensorListReserveOp | tf.TensorListFromTensorOp
_KeepsElements = tf.TensorListPopBackOp | tf.TensorListResizeOp | tf.IdentityOp | tf.StopGradientOp
_ReadsList = tf.TensorListStackOp | tf.TensorListGatherOp | tf.TensorListGetItemOp | tf.TensorListConcatV2Op


def _written_by(op: Operation) -> list[tuple[SSAValue, int]]:
    """The tensor that it puts in a list, if any, and how many of its dimensions come before an element's."""
    if isinstance(op, tf.TensorListFromTensorOp | tf.TensorListScatterIntoExistingListOp):
        return [(op.tensor, 1)]
    if isinstance(op, tf.TensorListSetItemOp):
        return [(op.item, 0)]
    return [(op.tensor, 0)] if isinstance(op, tf.TensorListPushBackOp) else []


def _is_static(shape: Shape) -> bool:
    return shape is not None and None not in shape


def _encloses(outer: Operation, op: Operation | None) -> bool:
    """Whether `op` is in the block of `outer`, at any depth."""
    while op is not None and op.parent is not outer.parent:
        op = op.parent_op()
    return op is not None


class Containers:
    """One look at the uses of lists, variables and restored tensors, given what is `known` so far."""

    def __init__(self, flows: Flows, known: Mapping[SSAValue, Fact]):
        self._flows, self._known = flows, known
        self._lists_seen: set[SSAValue] = set()
        self.hints: dict[SSAValue, Fact] = {}
        self.element_shapes: dict[Operation, SSAValue] = {}
        """What each TensorListElementShape gives, where a hint makes its list's type say more than that."""
        variables: dict[object, list[Operation]] = {}
        for op in flows.ops:
            if isinstance(op, _MakesList):
                self._follow_list(op, op.element_shape)
            elif isinstance(op, tf.RestoreOp | tf.RestoreV2Op):
                for result in op.results:
                    self._follow_restored(result)
            elif isinstance(op, tf.VarHandleOp) and (subtypes := types.subtypes(op.resource.type)):
                name = op.shared_name or op
                variables.setdefault((name, types.plain_element(subtypes[0])), []).append(op)
        for handles in variables.values():
            self._follow_variable(handles)

    def _hint_inside(self, handle: SSAValue, shape: Shape, element: Attribute) -> bool:
        subtypes = self._known[handle].subtypes
        stated = types.shape_of(subtypes[0]) if subtypes else None
        if not types.shapes_compatible(shape, stated) or dims.merge(shape, stated) == stated:
            return False
        self.hints[handle] = Fact((), (types.with_shape(subtypes[0] if subtypes else element, shape),))
        return True

    def _follow_list(self, op: Operation, element_shape: SSAValue) -> None:
        """Give a list the one static shape of all that is ever written to it."""
        written = _written_by(op)
        read_as: list[Shape] = []
        queries: list[Operation] = []
        lists: dict[SSAValue, int] = {op.results[0]: 0}
        pending: list[SSAValue] = [op.results[0]]
        while pending:
            if (value := pending.pop()) in self._lists_seen:
                return
            self._lists_seen.add(value)
            following = [edge.target for edge in self._flows.edges.get(value, ())]
            for use in value.uses:
                user = use.operation
                items = _written_by(user) if not isinstance(user, _MakesList) else []
                if isinstance(user, tf.IdentityNOp) or (
                    use.index == 0 and (items or isinstance(user, _KeepsElements))
                ):
                    following.append(user.results[use.index])
                    written += items
                elif isinstance(user, _ReadsList):
                    read_as.append(self._known[user.element_shape].as_shape)
                elif isinstance(user, tf.TensorListElementShapeOp):
                    queries.append(user)
                elif not isinstance(user, tf.TensorListLengthOp) and user not in self._flows.structural:
                    return
            for target in following:
                if target not in lists:
                    pending.append(target)
                lists[target] = lists.get(target, 0) + 1
        shapes = {dims.tail(self._known[value].shape, skipped) for value, skipped in written}
        if len(shapes) != 1 or not _is_static(shape := shapes.pop()):
            return
        if not all(types.shapes_compatible(shape, other) for other in read_as):
            return
        if queries and not (all(_encloses(op, query) for query in queries) and self._is_closed(lists)):
            return
        if self._hint_inside(op.results[0], shape, types.plain_element(written[0][0].type)):
            self.element_shapes.update(dict.fromkeys(queries, element_shape))

    def _is_closed(self, arrivals: Mapping[SSAValue, int]) -> bool:
        """Whether no other list flows into these, each of which was reached that many times."""
        return all(self._source_counts[value] <= count for value, count in arrivals.items())

    @cached_property
    def _source_counts(self) -> Counter[SSAValue]:
        return Counter(edge.target for edges in self._flows.edges.values() for edge in edges)

    def _follow_restored(self, restored: OpResult) -> None:
        """A tensor that is restored into a variable has that variable's shape."""
        value: SSAValue = restored
        while isinstance(user := value.get_user_of_unique_use(), tf.CastOp | tf.IdentityOp):
            value = user.results[0]
        if isinstance(user, tf.AssignVariableOp) and self._known[restored].shape is None:
            subtypes = self._known[user.resource].subtypes
            if subtypes and (shape := types.shape_of(subtypes[0])) is not None:
                self.hints[restored] = Fact(shape)

    def _follow_variable(self, handles: list[Operation]) -> None:
        """A variable that is only assigned and read holds what is assigned, or else what is read."""
        assigned: list[Fact] = []
        read: list[Fact] = []
        hidden_in: set[Operation | None] = set()
        for handle in handles:
            for use in handle.results[0].uses:
                if isinstance(user := use.operation, tf.AssignVariableOp):
                    assigned.append(self._known[user.value])
                elif isinstance(user, tf.ReadVariableOp):
                    read.append(facts.of_type(user.value.type))
                elif isinstance(user, tf.TFOp) and user.is_unknown:
                    hidden_in.add(handle.parent_op())
                else:
                    return
        if assigned or read:
            shape = reduce(facts.join, assigned or read).shape
            for handle in handles:
                if handle.parent_op() not in hidden_in:
                    self._hint_inside(handle.results[0], shape, handle.results[0].type)
