"""Shapes that follow from use: what goes into a list or a variable, or comes from a checkpoint."""

from collections.abc import Mapping
from functools import reduce

from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.tf_type import Shape
from tfdialect.ir import attrs, dims, facts, types
from tfdialect.ir.facts import Fact

from .flows import Flows

_ELEMENT_SHAPE_OPERANDS = {"EmptyTensorList": 0, "TensorListReserve": 0, "TensorListFromTensor": 1}
_WRITERS = {
    "TensorListPushBack": (1, 0),
    "TensorListSetItem": (2, 0),
    "TensorListScatterIntoExistingList": (1, 1),
}
"""The operand that is written, and how many of its dimensions come before an element's."""
_COPIES = frozenset({"TensorListPopBack", "TensorListResize", "Identity", "StopGradient", *_WRITERS})
_READERS = {"TensorListStack": 1, "TensorListGather": 2, "TensorListGetItem": 2, "TensorListConcatV2": 1}
"""The operand that gives the shape of an element that was never set."""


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
        self._source_counts: dict[SSAValue, int] | None = None
        self.hints: dict[SSAValue, Fact] = {}
        self.element_shapes: dict[Operation, SSAValue] = {}
        """What each TensorListElementShape gives, where a hint makes its list's type say more than that."""
        variables: dict[object, list[Operation]] = {}
        for op in flows.ops:
            kind = tf.kind_of(op)
            if kind in _ELEMENT_SHAPE_OPERANDS:
                self._follow_list(op, op.operands[_ELEMENT_SHAPE_OPERANDS[kind]])
            elif kind in ("Restore", "RestoreV2"):
                for result in op.results:
                    self._follow_restored(result)
            elif kind == "VarHandleOp" and (subtypes := types.subtypes(op.results[0].type)):
                name = attrs.get_str(op, "shared_name") or op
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
        written = [(op.operands[0], 1)] if isinstance(op, tf.TensorListFromTensorOp) else []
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
                user, kind = use.operation, tf.kind_of(use.operation)
                if kind == "IdentityN" or (kind in _COPIES and use.index == 0):
                    following.append(user.results[use.index])
                    if kind in _WRITERS:
                        written.append((user.operands[_WRITERS[kind][0]], _WRITERS[kind][1]))
                elif isinstance(user, tf.TFOp) and user.kind in _READERS:
                    given = self._known[user.operands[_READERS[user.kind]]]
                    read_as.append(given.as_shape)
                elif kind == "TensorListElementShape":
                    queries.append(user)
                elif kind != "TensorListLength" and user not in self._flows.structural:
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
        if self._source_counts is None:
            self._source_counts = {}
            for edges in self._flows.edges.values():
                for edge in edges:
                    self._source_counts[edge.target] = self._source_counts.get(edge.target, 0) + 1
        return all(self._source_counts.get(value, 0) <= count for value, count in arrivals.items())

    def _follow_restored(self, restored: OpResult) -> None:
        """A tensor that is restored into a variable has that variable's shape."""
        value: SSAValue = restored
        while (user := value.get_user_of_unique_use()) is not None and isinstance(
            user, tf.CastOp | tf.IdentityOp
        ):
            value = user.results[0]
        if user is not None and isinstance(user, tf.AssignVariableOp) and self._known[restored].shape is None:
            subtypes = self._known[user.operands[0]].subtypes
            if subtypes and (shape := types.shape_of(subtypes[0])) is not None:
                self.hints[restored] = Fact(shape)

    def _follow_variable(self, handles: list[Operation]) -> None:
        """A variable that is only assigned and read holds what is assigned, or else what is read."""
        assigned: list[Fact] = []
        read: list[Fact] = []
        hidden_in: set[Operation | None] = set()
        for handle in handles:
            for use in handle.results[0].uses:
                user, kind = use.operation, tf.kind_of(use.operation)
                if kind == "AssignVariableOp":
                    assigned.append(self._known[user.operands[1]])
                elif kind == "ReadVariableOp":
                    read.append(facts.of_type(user.results[0].type))
                elif isinstance(user, tf.TFOp) and user.is_unknown:
                    hidden_in.add(handle.parent_op())
                else:
                    return
        if assigned or read:
            shape = reduce(facts.join, assigned or read).shape
            for handle in handles:
                if handle.parent_op() not in hidden_in:
                    self._hint_inside(handle.results[0], shape, handle.results[0].type)
