"""Puts a constant in a variable's place, and makes the ops that read the variable take its value."""

from collections.abc import Mapping, Sequence
from functools import reduce

from xdsl.dialects.builtin import i32
from xdsl.dialects.func import ReturnOp
from xdsl.ir import Attribute, Operation, SSAValue, Use

from tfdialect.dialects import tf, tf_type
from tfdialect.dialects.executor import IslandOp
from tfdialect.dialects.op_effects import own_effects
from tfdialect.ir import arrays, attrs, types
from tfdialect.ir.arrays import Array
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.elements import Elements
from tfdialect.ir.node_names import THAWED
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import Builder

from ..analysis.webs import Web, takes_value
from .nodes import NodeRewriter, retype

_Read = (
    tf.ReadVariableOp
    | tf.ResourceGatherOp
    | tf.ResourceGatherNdOp
    | tf.VariableShapeOp
    | tf.VarIsInitializedOp
    | tf.IsVariableInitializedOp
    | tf.DisableCopyOnReadOp
    | tf.ReadVariableXlaSplitNDOp
    | tf.op_class("_ReadVariablesOp")
)


def _writes(use: Use) -> bool:
    op = use.operation
    return THAWED not in op.attributes and bool(own_effects(op).accesses.get(op.operands[use.index]))


def is_written(web: Web) -> bool:
    return any(map(_writes, web.uses))


def blocking_use(web: Web) -> Use | None:
    """One that needs a variable, and not just its value."""
    others = (use for use in web.uses if not isinstance(use.operation, _Read) and not takes_value(use))
    return next((use for use in others if THAWED not in use.operation.attributes), None)


def obstacle(web: Web, name: str, variable: Operation) -> CompileError | None:
    """Why the variable with this web cannot be a constant."""
    if (use := blocking_use(web)) is None:
        return None
    op = use.operation
    if _writes(use):
        error = CompileError(f"cannot freeze the variable '{name}', which is still written", variable)
        return error.note(f"this {tf.kind_of(op)} writes it", op)
    how = "returned from a public function" if isinstance(op, ReturnOp) else f"given to '{op.name}'"
    error = CompileError(f"cannot freeze the variable '{name}', whose handle is {how}", variable)
    return error.note("that needs a variable, and not its value", op)


def constant_ops(builder: Builder, value: Array | Elements, element: Attribute) -> Operation:
    """Gives the last of them. MLIR has no literals of quantized types."""
    if not isinstance(element, tf_type.QuantizedType):
        return builder.add(tf.ConstOp(value, element))
    storage = builder.constant(value if isinstance(value, Attribute) else arrays.from_array(value))
    return builder.add(tf.BitcastOp(storage, result_types=[types.with_element(storage.type, element)]))


def pass_by_value(webs: Sequence[Web], values: Mapping[SSAValue, SSAValue], rewriter: NodeRewriter) -> None:
    """No web has an `obstacle`. `values` has the tensor for each source, which may be that source."""
    new_types: dict[SSAValue, Attribute] = {}
    reads: dict[Operation, None] = {}
    for web in webs:
        given = [values[source] for source in web.sources]
        type_ = reduce(types.join_types, (types.without_ref(value.type) for value in given))
        inner = [island.last_op.operands[0] for value in given if isinstance(island := value.owner, IslandOp)]
        new_types.update(dict.fromkeys([*web.values, *given, *inner], type_))
        reads.update(dict.fromkeys(use.operation for use in web.uses if not takes_value(use)))
        reads.update(dict.fromkeys(v.owner for v in web.values if isinstance(v.owner, tf.RefIdentityOp)))
    retype(new_types)
    edit.replace_values({source: value for source, value in values.items() if source is not value})
    for op in reads:
        attrs.remove(op, THAWED)
        rewriter.replace(op, on_value(op, rewriter.at(op)))


def on_value(op: Operation, builder: Builder) -> Operation:
    """What does the work of `op` once its handle is a tensor."""
    operands, results = tuple(op.operands), op.result_types
    match op:
        case tf.ResourceGatherOp():
            axis = builder.constant(op.batch_dims, i32)
            return tf.GatherV2Op(
                op.resource, op.indices, axis, batch_dims=op.batch_dims, result_types=results
            )
        case tf.ResourceGatherNdOp():
            return tf.GatherNdOp(op.resource, op.indices, result_types=results)
        case tf.VariableShapeOp():
            return tf.ShapeOp(op.input, result_types=results)
        case tf.VarIsInitializedOp() | tf.IsVariableInitializedOp():
            # Through an op that takes the variable, so that it is dead wherever that is.
            rank = builder.Rank(operands[0])
            return tf.EqualOp(rank, rank, result_types=results)
        case tf.ReadVariableXlaSplitNDOp():
            given = {key: value for key in ("num_splits", "paddings") if (value := attrs.get(op, key))}
            return tf.create("XlaSplitND", operands, results, given)
        case _ if not results:
            return tf.create("NoOp")
        case _:
            return tf.create("Identity" if len(results) == 1 else "IdentityN", operands, results)
