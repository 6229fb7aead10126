"""`-tf-replicate-invariant-op-hoisting`."""

from collections.abc import Container
from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument, Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.device import ClusterFuncOp, ClusterOp, ReplicateOp
from tfdialect.ir import attrs, types
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import captured_values, defining_block, ops_of_type, walk, walk_inner_first
from tfdialect.rewrite import edit

from ..analysis.effects import Effects
from ..base import Pass

_Compilation = tf.InternalTPUCompileMlirOp | tf.TPUCompileSucceededAssertOp


@dataclass(frozen=True)
class ReplicateInvariantOpHoisting(Pass):
    """Move ops that give the same in every replica, such as the compilation, out of `tf_device.replicate`.

    Replicas run one program, so the shape of a replicated value is taken from the first. Ops that write state
    or draw random numbers stay, as do reads that follow a write. Unknown ops are taken to be movable.
    """

    name = "tf-replicate-invariant-op-hoisting"

    exact: bool = field(default=False, metadata={"option": False})
    """Leave unknown ops in place, as the pipelines do."""

    def run(self, module: ModuleOp) -> None:
        effects = Effects(SymbolTable(module))
        for op in walk_inner_first(module):
            if isinstance(op, ReplicateOp):
                _hoist(op, effects, self.exact)


def _hoist(replicate: ReplicateOp, effects: Effects, exact: bool) -> None:
    aliases, body = replicate.devices, replicate.block
    written = False
    for op in replicate.body_ops():
        if not _uses_alias(op, aliases):
            op = _with_invariant_shapes(op, replicate, written)
            if all(defining_block(value) is not body for value in captured_values(op)) and all(
                _can_run_once(inner, effects, written, exact) for inner in walk(op)
            ):
                edit.insert_before(replicate, op)
                continue
        written = written or not all(_keeps_state(inner, effects) for inner in walk(op))


def _uses_alias(op: Operation, aliases: Container[str]) -> bool:
    return any((attrs.get_str(inner, "device") or "") in aliases for inner in walk(op))


def _keeps_state(op: Operation, effects: Effects) -> bool:
    """Of `op` itself: the ops in its regions answer for themselves."""
    return bool(op.regions) or isinstance(op, _Compilation) or effects.is_removable(op)


def _can_run_once(op: Operation, effects: Effects, written: bool, exact: bool) -> bool:
    if isinstance(op, ClusterOp | ClusterFuncOp) or (isinstance(op, tf.TFOp) and op.definition.per_replica):
        return False
    if op.regions or isinstance(op, _Compilation) or effects.is_pure(op):
        return True
    if isinstance(op, tf.TFOp) and op.is_unknown and not any(map(types.is_resource, op.operand_types)):
        return not exact
    return isinstance(op, tf.ReadVariableOp | tf.VariableShapeOp) and not written


def _first_replica(value: SSAValue, replicate: ReplicateOp) -> SSAValue | None:
    """The operand that stands for the shape of an argument, unless the types say that shapes differ."""
    if not isinstance(value, BlockArgument) or value.block is not replicate.block:
        return None
    first, *others = replicate.operands_of(value)
    return first if all(types.cast_compatible(first.type, other.type) for other in others) else None


def _with_invariant_shapes(op: Operation, replicate: ReplicateOp, written: bool) -> Operation:
    """`op`, or what replaces it, once its `tf.Shape` ops ask the first replica."""
    for shape in ops_of_type(op, tf.ShapeOp):
        read = shape.input.owner
        if (operand := _first_replica(shape.input, replicate)) is not None:
            shape.input = operand
        elif (
            isinstance(read, tf.ReadVariableOp)
            and not written
            and (variable := _first_replica(read.resource, replicate))
        ):
            asked = tf.VariableShapeOp(variable, result_types=shape.result_types, location=shape.location)
            edit.replace_by(shape, asked)
            op = asked if shape is op else op
    return op
