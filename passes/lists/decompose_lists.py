"""`-tf-tensor-list-ops-decomposition`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.forms import Form
from tfdialect.ir import types
from tfdialect.ir.diagnostics import OpError
from tfdialect.rewrite import edit, values

from ..base import Pass
from ..transforms.bodies import Bodies
from .decomposition import BufferOps, decompose, shape_of
from .expansion import Expansion, Parts
from .groups import is_copy


def _is_list_op(op: Operation) -> bool:
    return "TensorList" in op.name


def _element_shape(op: tf.EmptyTensorListOp | tf.TensorListReserveOp) -> tuple[int, ...]:
    given = values.ints(op.element_shape)
    shape = types.static_shape(types.subtypes(op.handle.type)[0])
    if shape is None and (given is None or min(given, default=0) < 0):
        raise OpError(op, "unknown tensor list element shape")
    return tuple(given or ()) if shape is None else shape


class _ToBuffers(Expansion[bool]):
    """A list is a buffer and a size. What is known of it is whether that size is fixed."""

    def __init__(self, bodies: Bodies):
        super().__init__(bodies)
        self._stacked: list[Operation] = []
        """Until the end, an Identity tells a stacked list from the list."""

    def run_roots(self) -> None:
        super().run_roots()
        for copy in self._stacked:
            edit.replace_op(copy, copy.operands)

    def convert(self, op: Operation) -> None:
        ops = BufferOps(op)
        if is_copy(op):
            self.bypass(op)
        elif isinstance(op, tf.EmptyTensorListOp | tf.TensorListReserveOp):
            shape, element = _element_shape(op), types.element_type(types.subtypes(op.handle.type)[0])
            buffer = ops.zeros((ops.max_count(op.operands[1]), *shape), element)
            is_fixed = isinstance(op, tf.TensorListReserveOp)
            self._finish(
                ops,
                buffer,
                Parts(is_fixed, [ops.reshaped(op.operands[1], [1]) if is_fixed else ops.sizes([0])]),
            )
        elif isinstance(op, tf.TensorListFromTensorOp):
            if not values.static_shape(op.tensor):
                raise OpError(op, "TensorListFromTensorOp input has unknown shape.")
            buffer = ops.Identity(op.tensor)
            self._finish(ops, buffer, Parts(True, [ops.sizes(shape_of(buffer)[:1])]))
        elif isinstance(op, tf.AddNOp | tf.ZerosLikeOp) and op.operands[0] in self.parts:
            if len(set(op.operand_types)) > 1:
                raise OpError(op, "adds lists of different sizes or shapes, or one that is not known")
            self._finish(
                ops,
                ops.plain(op.kind, op.operands, op.operands[0].type).results[0],
                self.parts[op.operands[0]],
            )
        elif _is_list_op(op):
            if not op.operands or op.operands[0] not in self.parts:
                raise OpError(op, "found operation on unknown tensor list")
            self._change(ops, op.operands[0], self.parts[op.operands[0]])
        elif self.lets_out(op):
            raise OpError(op, "takes a tensor list, and would get a buffer in its place")

    def _finish(self, ops: BufferOps, buffer: SSAValue, parts: Parts[bool], *others: SSAValue) -> None:
        self.parts[buffer] = parts
        ops.finish(buffer, *others)

    def _change(self, ops: BufferOps, buffer: SSAValue, parts: Parts[bool]) -> None:
        op, (is_fixed, (size,)) = ops.op, parts
        if isinstance(op, tf.TensorListPushBackOp | tf.TensorListPopBackOp) and is_fixed:
            action = "push" if isinstance(op, tf.TensorListPushBackOp) else "pop"
            raise OpError(op, f"cannot {action} on a fixed-size tensor list")
        if isinstance(op, tf.TensorListPushBackOp):
            changed = ops.with_element(buffer, size, op.tensor)
            self._finish(ops, changed, Parts(False, [ops.AddV2(size, ops.sizes([1]))]))
        elif isinstance(op, tf.TensorListPopBackOp):
            rest, last = ops.Identity(buffer), ops.Sub(size, ops.sizes([1]))
            self._finish(ops, rest, Parts(False, [last]), ops.element(rest, last))
        elif isinstance(op, tf.TensorListSetItemOp):
            if op.resize_if_index_out_of_bounds:
                raise OpError(op, "may make its list longer; -tf-lower-lists can find a bound for that")
            self._finish(ops, ops.with_element(buffer, ops.reshaped(op.index, [1]), op.item), parts)
        elif isinstance(op, tf.TensorListScatterIntoExistingListOp):
            if (count := values.static_shape(op.indices)) is None:
                raise OpError(op, "has indices of unknown shape")
            self._finish(
                ops,
                ops.TensorScatterUpdate(
                    buffer,
                    ops.reshaped(op.indices, (*count, 1)),
                    op.tensor,
                    bad_indices_policy="",
                    result_type=buffer.type,
                ),
                parts,
            )
        else:
            ops.finish(self._read(ops, buffer, size, is_fixed))

    def _read(self, ops: BufferOps, buffer: SSAValue, size: SSAValue, is_fixed: bool) -> SSAValue:
        rows, *shape = shape_of(buffer)
        match op := ops.op:
            case tf.TensorListGetItemOp():
                return ops.element(buffer, ops.reshaped(op.index, [1]))
            case tf.TensorListGatherOp():
                return ops.gathered(buffer, op.indices)
            case tf.TensorListLengthOp():
                return ops.constant(rows) if is_fixed else ops.reshaped(size, [])
            case tf.TensorListElementShapeOp():
                return ops.constant(values.vector(shape, op.element_shape.type))
            case tf.TensorListStackOp() if is_fixed:
                self._stacked.append(copy := ops.add(tf.IdentityOp(buffer)))
                return copy.output
            case tf.TensorListStackOp():  # Upstream gives the rows past the end too.
                sizes = ops.ConcatV2([size, ops.sizes(shape)], ops.constant(0))
                return ops.Slice(buffer, ops.sizes([0] * (1 + len(shape))), sizes)
            case _:
                raise OpError(op, "has no decomposition; -tf-lower-lists takes more ops")


@dataclass(frozen=True)
class TensorListOpsDecomposition(Pass):
    """Turn each TensorList of `@main`, and of what it calls, into a buffer and a size, for XLA.

    The most elements that a list can have, and their shape, must be stated where it is made. A write becomes
    an XlaDynamicUpdateSlice. `-tf-lower-lists` infers both instead, and makes ops that any converter takes.
    """

    name = "tf-tensor-list-ops-decomposition"
    requires = Form.FUNCTIONAL | Form.REGION

    def run(self, module: ModuleOp) -> None:
        decompose(module, _ToBuffers, _is_list_op, "tensorlist")
