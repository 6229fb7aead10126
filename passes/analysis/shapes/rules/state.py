"""Variables, tensor arrays, stacks and tables."""

from functools import reduce

from xdsl.ir import Attribute

from tfdialect.dialects import op_table, tf
from tfdialect.dialects.tf_type import Shape
from tfdialect.ir import attrs, dims, facts, types
from tfdialect.ir.dims import Contradiction
from tfdialect.ir.elements import StringElementsAttr
from tfdialect.ir.facts import Fact

from ..flows import origin
from ..patterns import define
from ..table import Results, Site, rule

_UPDATES = [kind for kind in op_table.known_ops() if kind.startswith(("Apply", "SparseApply"))]

define(
    {
        "VariableV2 TemporaryVariable": "-> *@shape",
        " ".join(_UPDATES): "*s -> *s",
        """DestroyTemporaryVariable ScatterAdd ScatterDiv ScatterMax ScatterMin ScatterMul ScatterNdAdd
        ScatterNdMax ScatterNdMin ScatterNdSub ScatterNdUpdate ScatterSub ScatterUpdate
        StridedSliceAssign""": "*s -> *s",
        "AssignAdd AssignSub": "*s *s -> *s",
        "ApplyGradientDescent": "*s _ *s -> *s",
        "ApplyMomentum": "*s *s _ *s -> *s",
        "ApplyAdam": "*s *s *s _ _ _ _ _ _ *s -> *s",
        """CountUpTo ResourceCountUpTo IsVariableInitialized VarIsInitializedOp MutexLock MutexV2 HashTableV2
        MutableDenseHashTableV2 MutableHashTableOfTensorsV2 MutableHashTableV2 LookupTableSize
        LookupTableSizeV2 TensorArrayScatter TensorArrayScatterV2 TensorArrayScatterV3 TensorArraySize
        TensorArraySizeV2 TensorArraySizeV3 TensorArraySplitV2 TensorArraySplitV3 TensorArrayWrite
        TensorArrayWriteV2 TensorArrayWriteV3""": "-> []",
        "Stack StackV2 HashTable MutableHashTable TensorArray TensorArrayV2 TensorArrayGradV2": "-> [2]",
        "TensorArrayGradWithShape": "-> [2] []",
        "StackPush StackPushV2": "_ *s -> *s",
        "TensorArrayConcatV2 TensorArrayConcatV3": "-> _ [?]",
    }
)


@rule("Variable")
def _old_variable(op: Site) -> Results:
    return op.shape_attribute("shape") or None  # It writes an unknown shape as a scalar's.


@rule("Assign")
def _assign(op: Site) -> Results:
    return dims.merge(op.shape(0), op.shape(1)) if op.flag("validate_shape") else op.shape(0)


def holding(shape: Shape, element: Attribute | None, own_shape: Shape = ()) -> Fact:
    """A handle to a tensor of `shape`, if the type of its elements is known."""
    has_type = element is not None and types.is_type(element)
    return Fact(own_shape, (types.with_shape(element, shape),) if element is not None and has_type else ())


@rule("VarHandleOp")
def _variable_handle(op: Site) -> Results:
    return holding(op.shape_attribute("shape"), attrs.get(op.op, "dtype"))


@rule("ReadVariableOp _ReadVariablesOp")
def _read(op: Site) -> Results:
    return [facts.of_type(handle.subtypes[0]) if handle.subtypes else facts.UNKNOWN for handle in op.facts]


@rule("AssignVariableOp")
def _assign_variable(op: Site) -> Results:
    held, given = op.inner_shape(0), op.shape(1)
    if not types.shapes_compatible(held, given):
        raise Contradiction(f"assigns shape {dims.text(given)} to a variable of shape {dims.text(held)}")
    return []


def _slice_shape(specification: str) -> Shape:
    """The shape in a checkpoint's `4 6 0,2:-`: the whole one, then a start and length on each axis."""
    if not specification:
        return None
    *sizes, extents = specification.split()
    pairs = zip(sizes, extents.split(":"), strict=True)
    return tuple(int(size if extent == "-" else extent.split(",")[1]) for size, extent in pairs)


@rule("RestoreV2")
def _restore(op: Site) -> Results:
    constant = tf.constant_value(origin(op.op.operands[2]))
    if not isinstance(constant, StringElementsAttr):
        return None
    shapes = [_slice_shape(value.data.decode()) for value in constant.values]
    return shapes[0] if len(shapes) == 1 else shapes


@rule("TensorArrayV3")
def _tensor_array(op: Site) -> Results:
    return [holding(op.shape_attribute("element_shape"), attrs.get(op.op, "dtype"), (2,)), ()]


@rule("TensorArrayGradV3")
def _gradient_array(op: Site) -> Results:
    return [Fact((2,), op.facts[0].subtypes), ()]


@rule("TensorArrayReadV3")
def _read_array(op: Site) -> Results:
    return op.inner_shape(0)


@rule("TensorArrayGatherV3")
def _gather_array(op: Site) -> Results:
    element = dims.merge(op.inner_shape(0), op.shape_attribute("element_shape"))
    return dims.concat(dims.with_rank(op.shape(1), 1), element)


@rule("LookupTableFind LookupTableFindV2")
def _find(op: Site) -> Results:
    is_scalar_table = tf.kind_of(origin(op.op.operands[0]).owner) in ("HashTable", "HashTableV2")
    return op.shape(1) if is_scalar_table else None


@rule("TPUPartitionedInput")
def _partitioned_input(op: Site) -> Results:
    part, index = (
        reduce(facts.join, op.facts[1:], op.facts[0]).without_items(),
        op.int_attribute("partition_dim"),
    )
    if index < 0 or types.is_resource(op.op.results[0].type):
        return part if index < 0 else part.shape
    return part.shape and dims.replaced(part.shape, index, dims.product([op.size(0, index), len(op.facts)]))


@rule("TPUPartitionedOutput")
def _partitioned_output(op: Site) -> Results:
    shape, index = op.shape(0), op.int_attribute("partition_dim")
    if index < 0 or not shape:
        return shape
    return dims.replaced(shape, index, dims.divide(op.size(0, index), len(op.op.results)))
