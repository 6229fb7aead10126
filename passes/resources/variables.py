"""Making and recognising the two plain accesses of a variable."""

from typing import TypeGuard

from xdsl.dialects.builtin import LocationAttr
from xdsl.ir import Attribute, Operation, SSAValue

from tfdialect.dialects import device, tf


def is_read(op: object) -> TypeGuard[Operation]:
    return isinstance(op, tf.ReadVariableOp)


def is_assign(op: object) -> TypeGuard[Operation]:
    return isinstance(op, tf.AssignVariableOp)


def make_read(handle: SSAValue, type_: Attribute, location: LocationAttr | None) -> Operation:
    return tf.create("ReadVariableOp", [handle], [type_], location=location)


def make_assign(handle: SSAValue, value: SSAValue, location: LocationAttr | None) -> Operation:
    return tf.create("AssignVariableOp", [handle, value], [], {"validate_shape": False}, location)


def only_assignment(result: SSAValue) -> Operation | None:
    """The assignment that is the one use of a result, also from inside a `parallel_execute`."""
    use = result.get_unique_use()
    if use is not None and isinstance(use.operation, device.ReturnOp):
        parallel, region = use.operation.parent_op(), use.operation.parent_region()
        if not isinstance(parallel, device.ParallelExecuteOp) or region is None:
            return None
        use = parallel.results_by_region()[parallel.get_region_index(region)][use.index].get_unique_use()
    return use.operation if use is not None and is_assign(use.operation) else None
