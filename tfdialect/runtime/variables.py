"""Resource and ref variables, placeholders, and the other ops that deal with the world outside."""

import sys
from functools import partial

import numpy as np
from xdsl.ir import Operation

from ..ir import attrs, types
from ..ir.arrays import Array
from ..ir.locations import node_name
from ..ir.marks import ANONYMOUS_NAME
from ..ir.node_names import COLOCATION_PREFIX
from ..kernels import slicing
from ..kernels.table import require
from .program import stateful
from .state import Context, Value, Variable, boxed, identity_of, unboxed

_PROGRAM_KEY = np.array([b""] * 3, object)


def variable_in(handle: Value) -> Variable:
    if type(handle) is not Variable and not handle.dtype.hasobject:
        raise ValueError("it updates a value that is not a variable; was the graph frozen with its updates?")
    return unboxed(handle, Variable)


def read(context: Context, op: Operation, handle: Value, like: Array | None = None) -> Array:
    """The variable's value. `like` is a value of its type, for when the op's own types do not say."""
    declared = op.operands[0].type
    known = (declared,) if types.is_ref(declared) else types.subtypes(declared)
    return context.run.world.read(context, variable_in(handle), known[0] if known else like)


def write(context: Context, op: Operation, handle: Value, value: Array) -> Value:
    """Gives what the op returns: the ref for an op on a ref, and nothing for one on a resource."""
    context.run.world.write(context, variable_in(handle), np.asarray(value))
    return handle if op.results else None


@stateful("NoOp", "DisableCopyOnRead", "TPUReplicateMetadata", "TPUCompileSucceededAssert")
def nothing(context: Context, op: Operation, *inputs: Value) -> None:
    return None


@stateful("_XlaCompileMlirPlaceholderProgramKey", "_TPUCompileMlirPlaceholderProgramKey")
def program_key(context: Context, op: Operation) -> Array:
    return _PROGRAM_KEY


@stateful("Placeholder", "PlaceholderV2")
def placeholder(context: Context, op: Operation, *, _host_compute_call_node: str | None = None) -> Value:
    # The runtime, not the user, gives the host's half of a computation its program key.
    return context.run.world.placeholder(op) if _host_compute_call_node is None else _PROGRAM_KEY[:2]


@stateful("PlaceholderWithDefault", "RefIdentity")
def forward(context: Context, op: Operation, value: Value) -> Value:
    return value


@stateful("Assert")
def assert_(context: Context, op: Operation, condition: Value, *data: Value) -> None:
    if not context.tensor(condition).all():
        raise ValueError("assertion failed: " + " ".join(_text(context.tensor(each)) for each in data))


def _text(value: Array) -> str:
    item: object = value.item() if value.ndim == 0 else None
    return item.decode(errors="replace") if isinstance(item, bytes) else str(value)


@stateful("PrintV2", "Print")
def print_(
    context: Context, op: Operation, *inputs: Value, message: str = "", end: str = "\n"
) -> list[Array]:
    values = [context.tensor(each) for each in inputs]
    if context.run.world.output(context, op, values[len(op.results) :]):
        print(message + " ".join(map(_text, values[len(op.results) :])), end=end, file=sys.stderr)
    return values[: len(op.results)]


@stateful("VarHandleOp", "VariableV2", "Variable")
def named_variable(context: Context, op: Operation, *, container: str = "", shared_name: str = "") -> Value:
    colocated = (name.removeprefix(COLOCATION_PREFIX) for name in attrs.get_strs(op, "_class") or ())
    name = shared_name or node_name(op) or next(colocated, "") or identity_of(op)
    is_new = shared_name == ANONYMOUS_NAME
    variable = Variable("") if is_new else context.run.world.variable(f"{container}/{name}".removeprefix("/"))
    return boxed(variable) if op.name == "tf.VarHandleOp" else variable


@stateful("MlirLocalVarOp", "TemporaryVariable")
def local_variable(context: Context, op: Operation) -> Value:
    return boxed(Variable("")) if op.name == "tf.MlirLocalVarOp" else Variable("")


@stateful("ReadVariableOp", "DestroyTemporaryVariable")
def read_variable(context: Context, op: Operation, handle: Value) -> Array:
    declared = op.results[0].type
    known = types.subtypes(op.operands[0].type) if types.static_shape(declared) is None else ()
    return context.run.world.read(context, variable_in(handle), known[0] if known else declared)


@stateful("VarIsInitializedOp", "IsVariableInitialized")
def is_initialized(context: Context, op: Operation, handle: Value) -> bool:
    return context.run.world.is_initialized(variable_in(handle))


@stateful("VariableShape")
def variable_shape(context: Context, op: Operation, handle: Value) -> Array:
    return np.array(read(context, op, handle).shape, np.int64)


@stateful("AssignVariableOp", "Assign")
def assign(context: Context, op: Operation, handle: Value, value: Value) -> Value:
    return write(context, op, handle, context.tensor(value))


def _combine(combine: np.ufunc, context: Context, op: Operation, handle: Value, value: Value) -> Value:
    change = context.tensor(value)
    old = read(context, op, handle, change)
    require(old.shape == change.shape, f"shape {list(change.shape)} is not the variable's, {list(old.shape)}")
    return write(context, op, handle, combine(old, change))


def _scatter(
    combine: np.ufunc | None, context: Context, op: Operation, handle: Value, indices: Value, updates: Value
) -> Value:
    scatter = slicing.scatter_nd if "ScatterNd" in op.name else slicing.scatter
    old = read(context, op, handle)
    return write(context, op, handle, scatter(combine, old, context.tensor(indices), context.tensor(updates)))


for _suffix, _ufunc in ("Add", np.add), ("Sub", np.subtract):
    stateful(f"Assign{_suffix}", f"Assign{_suffix}VariableOp")(partial(_combine, _ufunc))
for _suffix, _combiner in (slicing.COMBINERS | {"Mul": np.multiply}).items():
    _forms = "Scatter", "ScatterNd", "ResourceScatter", "ResourceScatterNd"
    stateful(*(form + _suffix for form in _forms))(partial(_scatter, _combiner))


@stateful("ResourceGather")
def gather(context: Context, op: Operation, handle: Value, indices: Value, *, batch_dims: int) -> Array:
    return slicing.gather(
        read(context, op, handle), context.tensor(indices), batch_dims, batch_dims=batch_dims
    )


@stateful("ResourceGatherNd")
def gather_nd(context: Context, op: Operation, handle: Value, indices: Value) -> Array:
    return slicing.gather_nd(read(context, op, handle), context.tensor(indices))
