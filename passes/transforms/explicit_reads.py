"""Adds a ReadVariableOp wherever an op took the value of a ref variable, at the time when it did."""

from collections.abc import Sequence

from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, Operation, OpResult, SSAValue, Use

from tfdialect.dialects import executor, tf
from tfdialect.dialects.executor import GraphOp, IslandOp, NodeOp, node_of
from tfdialect.ir import functions, types
from tfdialect.ir.diagnostics import warn
from tfdialect.ir.traversal import defining_op
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import helper_location, inherited_attributes
from tfdialect.runtime.saved_state import resource_of

from ..analysis.ref_reads import View, WriteOrder
from ..analysis.webs import Web, takes_value
from .dependencies import runs_a_branch, token_after
from .nodes import NodeRewriter, add_before


def read_for(handle: SSAValue, type_: Attribute, serves: Operation) -> Operation:
    kind = "ReadVariableOp"
    marks = inherited_attributes(serves) if isinstance(serves, tf.TFOp) else {}
    return tf.create(kind, [handle], [type_], marks, helper_location(serves, kind))


def _waits_of(user: Operation, index: int, and_inputs: bool) -> list[SSAValue]:
    """The control tokens that put a read for operand `index` at the time of `user`."""
    node = node_of(user)
    if not isinstance(node, NodeOp) or isinstance(node, executor.MergeOp):
        return []
    inputs = [value for at, value in enumerate(user.operands) if at != index and value.type != executor.TOKEN]
    tokens = [
        token_after(value, node.parent_op() or node) if runs_a_branch(value.owner) else value.owner.control
        for value in inputs
        if and_inputs and not executor.is_control(value) and isinstance(value.owner, NodeOp)
    ]
    return [*node.control_inputs, *tokens]


class ExplicitReads:
    """They are planned on the graph as it was, and put in once the refs are handles."""

    def __init__(self, order: WriteOrder):
        self._order = order
        self._direct: list[tuple[Operation, int, Attribute, bool]] = []
        self._late: list[tuple[View, Operation, int]] = []
        self._on_handles: dict[Operation, Sequence[SSAValue]] = {}
        self.returned: dict[SSAValue, Attribute] = {}
        """The results of graphs that were refs, and are now values."""

    def plan(self, web: Web, writes: int) -> None:
        for use in filter(takes_value, web.uses):
            user, index = use.operation, use.index
            value = user.operands[index]
            type_ = types.without_ref(value.type)
            if isinstance(user, ReturnOp) and isinstance(value, OpResult) and isinstance(value.op, GraphOp):
                if value not in self.returned:
                    self._direct.append((value.op.fetch, value.index, type_, False))
                self.returned[value] = type_
                continue
            maker = defining_op(value)
            is_late = (
                maker is None
                or isinstance(maker, executor.EnterOp)
                or self._order.has_write_between(maker, user, writes)
            )
            self._direct.append((user, index, type_, is_late))
            self._plan_views(web, use, writes)

    def _plan_views(self, web: Web, use: Use, writes: int) -> None:
        for view, later in self._order.late_uses(use, writes):
            if not view.is_reshaped:
                self._late.append((view, later.operation, later.index))
                continue
            name = resource_of(web.makers[0])
            warn(
                f"it takes a reshaped copy of '{name}', and no longer sees the writes since that was made",
                later.operation,
            )

    def insert(self) -> None:
        for view, user, index in self._late:
            self._insert(user, index, self._handle_for(view), view.value.type, True)
        rewriter = NodeRewriter()
        for user, index, type_, is_late in self._direct:
            if isinstance(user, tf.IdentityOp):
                rewriter.replace(user, tf.create("ReadVariableOp", user.operands, user.result_types))
            else:
                self._insert(user, index, user.operands[index], type_, is_late)
                if isinstance(user, ReturnOp) and isinstance(function := user.parent_op(), FuncOp):
                    functions.refresh_type(function)
        rewriter.finish()

    def _insert(self, user: Operation, index: int, handle: SSAValue, type_: Attribute, is_late: bool) -> None:
        read = add_before(user, read_for(handle, type_, user), _waits_of(user, index, is_late))
        user.operands[index] = read.results[0]

    def _handle_for(self, view: View) -> SSAValue:
        """The handle, taken along the same Switches and Enters as `view`."""
        path = [view]
        while path[-1].parent is not None and path[-1].maker not in self._on_handles:
            path.append(path[-1].parent)
        handle = path[-1].maker.operands[0]
        for step in reversed(path):
            if step.maker not in self._on_handles:
                self._on_handles[step.maker] = _on_handle(step.maker, handle)
            assert isinstance(step.value, OpResult)
            handle = self._on_handles[step.maker][step.value.index]
        return handle


def _on_handle(op: Operation, handle: SSAValue) -> Sequence[SSAValue]:
    """The results of a copy of `op` that passes on `handle`."""
    node = node_of(op)
    if not isinstance(node, NodeOp) or (isinstance(node, IslandOp) and not node.operands):
        return [handle]
    if isinstance(node, IslandOp):
        identity = tf.create("Identity", [handle], [handle.type], location=helper_location(op, "Identity"))
        return add_before(op, identity, node.operands).results
    copy = edit.with_results(node, [*[handle.type] * len(node.outputs), executor.CONTROL])
    copy.operands[0], copy.location = handle, helper_location(op, node.name.partition(".")[2])
    copy.attributes = {
        key: value for key, value in copy.attributes.items() if key not in ("T", "_output_shapes")
    }
    return copy.results
