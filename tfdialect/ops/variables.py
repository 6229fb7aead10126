"""Resource and ref variables."""

from __future__ import annotations

from xdsl.dialects.builtin import i32, i64
from xdsl.ir import Operation, SSAValue

from ..dialects import tf
from ..dialects.definitions import Hook, define
from ..dialects.effects import DISTINCT, READS_HANDLES, Effect, Effects
from ..dialects.inference import Inferred
from ..dialects.leniency import require_in_mlir
from ..dialects.tf_type import Shape, ShapeAttr
from ..ir import attrs, dims, facts, types
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.elements import StringElementsAttr
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from ..rewrite.terms import Handle, Term, in_terms
from ..rewrite.values import origin
from ..runtime.state import Context, Value, Variable, boxed, unboxed
from . import variable_lowering as lowering
from .gathering import gather, gather_nd, gathered_nd_shape, gathered_shape
from .inputs import first_input, lower_nothing, nothing, old_shape
from .scattering import scatter, scatter_nd
from .shapes import measured, shape_constant, verify_shape_of
from .sharding import split
from .slicing import assign_strided


def variable_in(handle: Value) -> Variable:
    if type(handle) is not Variable and not handle.dtype.hasobject:
        raise ValueError("it updates a value that is not a variable; was the graph frozen with its updates?")
    return unboxed(handle, Variable)


def read(context: Context, op: Operation, handle: Value, like: Array | None = None) -> Array:
    """The variable's value. `like` is a value of its type, for when the op's own types do not say."""
    declared = op.operands[0].type
    known = (declared,) if types.is_ref(declared) else types.subtypes(declared)
    return context.run.runtime.read(context, variable_in(handle), known[0] if known else like)


def write(context: Context, op: Operation, handle: Value, value: Array) -> Value:
    """Gives what the op returns: the ref for an op on a ref, and nothing for one on a resource."""
    context.run.runtime.write(context, variable_in(handle), np.asarray(value))
    return handle if op.results else None


def _named_variable(context: Context, *, op: Operation) -> Value:
    variable = (
        Variable("") if (name := lowering.variable_name(op)) is None else context.run.runtime.variable(name)
    )
    return boxed(variable) if isinstance(op, tf.VarHandleOp) else variable


def _handle_shape(*, op: Operation) -> Inferred:
    element, shape = attrs.get(op, "dtype"), attrs.get_typed(op, "shape", ShapeAttr)
    if element is None or not types.is_type(element):
        return ()
    return Fact((), (types.with_shape(element, shape and shape.data),))


@pattern
def variable_to_v2(op: tf.VariableOp, rw: Rewriter) -> Outcome:
    """The old op writes an unknown shape as it does a scalar's."""
    if (declared := attrs.get_typed(op, "shape", ShapeAttr)) is not None:
        is_unknown = declared.data == () and types.shape_of(rw.type) != ()
        return rw.become("VariableV2", shape=ShapeAttr(None) if is_unknown else declared)


def _local_variable(context: Context, *, op: Operation) -> Value:
    return Variable("") if types.is_ref(op.results[0].type) else boxed(Variable(""))


def _verify_handle(*, op: Operation) -> None:
    message = "must have exactly one subtype in the result resource type"
    require_in_mlir(len(types.subtypes(op.results[0].type)) == 1, message)


define(
    "VarHandleOp", verify=_verify_handle, infer=_handle_shape, execute=_named_variable, lower=lowering.named
)
define("VariableV2", infer="-> *@shape", execute=_named_variable, lower=lowering.named)
define("Variable", infer=old_shape, execute=_named_variable, patterns=[variable_to_v2], lower=lowering.named)
define("MlirLocalVarOp", execute=_local_variable, effects=DISTINCT, lower=lowering.local)
define(
    "TemporaryVariable",
    infer="-> *@shape",
    execute=_local_variable,
    effects=Effects(Effect.DISTINCT | Effect.PER_STEP),
    lower=lowering.local,
)
define("RefIdentity", forwards=True, execute=first_input)
define("DisableCopyOnRead", execute=nothing, lower=lower_nothing)
define("CountUpTo ResourceCountUpTo MutexLock MutexV2", infer="-> []")


def _held(*handles: Fact) -> Inferred:
    return [facts.of_type(handle.subtypes[0]) if handle.subtypes else facts.UNKNOWN for handle in handles]


def _read_tiles(
    context: Context, handle: Value, *, op: Operation, num_splits: list[int], paddings: list[int]
) -> list[Array]:
    whole = context.run.runtime.read(context, variable_in(handle), *types.subtypes(op.operands[0].type)[:1])
    return split(whole, num_splits=num_splits, paddings=paddings)


def _read(context: Context, handle: Value, *, op: Operation) -> Array:
    declared = op.results[0].type
    known = types.subtypes(op.operands[0].type) if types.static_shape(declared) is None else ()
    return context.run.runtime.read(context, variable_in(handle), known[0] if known else declared)


def _is_initialized(context: Context, handle: Value) -> bool:
    return context.run.runtime.is_initialized(variable_in(handle))


define("ReadVariableOp", infer=_held, execute=_read, effects=READS_HANDLES, lower=lowering.read)
define("_ReadVariablesOp", infer=_held, effects=READS_HANDLES)
define("ReadVariableXlaSplitND", execute=_read_tiles, effects=READS_HANDLES)
define("DestroyTemporaryVariable", infer="*s -> *s", execute=_read, lower=lowering.read)
define(
    "VarIsInitializedOp IsVariableInitialized",
    infer="-> []",
    execute=_is_initialized,
    effects=READS_HANDLES,
    lower=lowering.is_initialized,
)


def _measure_held(handle: Fact, *, op: Operation) -> Inferred:
    return measured(handle.inner_shape, op.results[0].type)


def _variable_shape(context: Context, handle: Value, *, op: Operation) -> Array:
    return np.array(read(context, op, handle).shape, np.int64)


@pattern
def known_shape_in_handle(op: tf.VariableShapeOp | tf.TensorListElementShapeOp, rw: Rewriter) -> Outcome:
    if len(held := types.subtypes(op.operands[0].type)) == 1:
        return shape_constant(held[0], rw.type)


@in_terms
def _shape_of_read(var: Handle) -> Term:
    require(types.subtypes(var.value.type), "the handle's type does not say what it holds")
    return var.builder.call("Shape", [var.read()], var.builder.op.results[0].type)


def _verify_variable_shape(handle: SSAValue, *, op: tf.VariableShapeOp) -> None:
    require(types.element_count(handle.type) in (None, 1), "requires input to have one resource")
    held = types.subtypes(handle.type)
    require(len(held) <= 1, "requires resource input type to have at most 1 subtype")
    require(values.may_have_rank(op.output, 1), "requires 1D type for result")
    if held:
        verify_shape_of(held[0], op.output)


define(
    "VariableShape",
    verify=_verify_variable_shape,
    infer=_measure_held,
    execute=_variable_shape,
    effects=READS_HANDLES,
    folds=[known_shape_in_handle],
    decompose=_shape_of_read,
)


def _assign(context: Context, handle: Value, value: Array, *, op: Operation) -> Value:
    return write(context, op, handle, value)


def _assigned_ref(ref: Fact, value: Fact, *, validate_shape: bool) -> Inferred:
    return dims.merge(ref.shape, value.shape) if validate_shape else ref.shape


def _assigned(handle: Fact, value: Fact) -> Inferred:
    held, given = handle.inner_shape, value.shape
    require(
        types.shapes_compatible(held, given),
        f"assigns shape {dims.text(given)} to a variable of shape {dims.text(held)}",
    )
    return []


def _combining(ufunc: str) -> Hook:
    def combine(context: Context, handle: Value, change: Array, *, op: Operation) -> Value:
        old = read(context, op, handle, change)
        require(
            old.shape == change.shape, f"shape {list(change.shape)} is not the variable's, {list(old.shape)}"
        )
        return write(context, op, handle, getattr(np, ufunc)(old, change))

    return combine


@in_terms
def _read_add_assign(var: Handle, value: Term) -> None:
    var.assign(var.read() + value)


@in_terms
def _read_sub_assign(var: Handle, value: Term) -> None:
    var.assign(var.read() - value)


define("Assign", infer=_assigned_ref, execute=_assign, lower=lowering.write)
define("AssignVariableOp", infer=_assigned, execute=_assign, lower=lowering.write)
define("AssignAdd", infer="*s *s -> *s", execute=_combining("add"), lower=lowering.combining("add"))
define("AssignSub", infer="*s *s -> *s", execute=_combining("subtract"), lower=lowering.combining("subtract"))
define("AssignAddVariableOp", execute=_combining("add"), decompose=_read_add_assign)
define("AssignSubVariableOp", execute=_combining("subtract"), decompose=_read_sub_assign)


def _scattering(ufunc: str | None) -> Hook:
    def update(context: Context, handle: Value, indices: Array, updates: Array, *, op: tf.TFOp) -> Value:
        function = scatter_nd if "ScatterNd" in op.kind else scatter
        return write(
            context,
            op,
            handle,
            function(getattr(np, ufunc) if ufunc else None, read(context, op, handle), indices, updates),
        )

    return update


def _scatter_into_read(kind: str) -> Hook:
    @in_terms
    def decompose(var: Handle, indices: Term, updates: Term) -> None:
        builder, old, shape = var.builder, var.read(), types.shape_of(indices.value.type)
        rows_type = types.with_shape(indices.value.type, None if shape is None else (*shape, 1))
        rows = builder.call("ExpandDims", [indices, builder.constant(-1, i32)], rows_type)
        var.assign(builder.call(kind, [old, rows, updates], old.value.type, {"bad_indices_policy": ""}))

    return decompose


define(
    "ResourceScatterUpdate",
    execute=_scattering(None),
    decompose=_scatter_into_read("TensorScatterUpdate"),
    lower=lowering.scattering(None),
)
define(
    "ResourceScatterAdd",
    execute=_scattering("add"),
    decompose=_scatter_into_read("TensorScatterAdd"),
    lower=lowering.scattering("add"),
)
define(
    "ScatterUpdate ScatterNdUpdate ResourceScatterNdUpdate",
    execute=_scattering(None),
    lower=lowering.scattering(None),
)
define(
    "ScatterAdd ScatterNdAdd ResourceScatterNdAdd",
    execute=_scattering("add"),
    lower=lowering.scattering("add"),
)
define(
    "ScatterSub ScatterNdSub ResourceScatterSub ResourceScatterNdSub",
    execute=_scattering("subtract"),
    lower=lowering.scattering("subtract"),
)
define(
    "ScatterMin ScatterNdMin ResourceScatterMin ResourceScatterNdMin",
    execute=_scattering("minimum"),
    lower=lowering.scattering("minimum"),
)
define(
    "ScatterMax ScatterNdMax ResourceScatterMax ResourceScatterNdMax",
    execute=_scattering("maximum"),
    lower=lowering.scattering("maximum"),
)
define(
    "ScatterMul ResourceScatterMul", execute=_scattering("multiply"), lower=lowering.scattering("multiply")
)


def _assign_slice(context: Context, handle: Value, *inputs: Array, op: tf.TFOp) -> Value:
    return write(context, op, handle, assign_strided(read(context, op, handle), *inputs, op=op))


define("StridedSliceAssign ResourceStridedSliceAssign", execute=_assign_slice, lower=lowering.assign_slice)


def _gathered(handle: Fact, indices: Fact, *, batch_dims: int) -> Inferred:
    return gathered_shape(handle.inner_shape, indices.shape, 0, batch_dims)


def _gather(context: Context, handle: Value, indices: Array, *, op: Operation, batch_dims: int) -> Array:
    return gather(read(context, op, handle), indices, batch_dims, batch_dims=batch_dims)


@in_terms
def _gather_from_read(var: Handle, indices: Term) -> Term:
    builder = var.builder
    batch_dims = attrs.get_int(builder.op, "batch_dims") or 0
    operands = [var.read(), indices, builder.constant(batch_dims, i64)]
    return builder.call("GatherV2", operands, builder.op.results[0].type, {"batch_dims": batch_dims})


def _gathered_nd(handle: Fact, indices: Fact) -> Inferred:
    return gathered_nd_shape(handle.inner_shape, indices.shape)


def _gather_nd(context: Context, handle: Value, indices: Array, *, op: Operation) -> Array:
    return gather_nd(read(context, op, handle), indices)


define("ResourceGather", infer=_gathered, execute=_gather, effects=READS_HANDLES, decompose=_gather_from_read)
define(
    "ResourceGatherNd",
    infer=_gathered_nd,
    execute=_gather_nd,
    effects=READS_HANDLES,
    lower=lowering.gather_nd,
)


def _slice_shape(specification: bytes) -> Shape:
    """The shape in a checkpoint's `4 6 0,2:-`: the whole one, then a start and length on each axis."""
    *sizes, extents = specification.split() or [b""]
    lengths = [
        size if each == b"-" else each.partition(b",")[2]
        for size, each in zip(sizes, extents.split(b":"), strict=False)
    ]
    return tuple(map(int, lengths)) if lengths and all(map(bytes.isdigit, lengths)) else None


def _restored(prefix: Fact, names: Fact, slices: Fact, *, op: tf.RestoreV2Op) -> Inferred:
    constant = tf.constant_value(origin(op.shape_and_slices))
    if not isinstance(constant, StringElementsAttr):
        return None
    shapes = [_slice_shape(value.data) for value in constant.values]
    return shapes[0] if len(shapes) == 1 else shapes


define("RestoreV2", infer=_restored)
