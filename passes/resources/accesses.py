"""The two plain accesses of a variable."""

from xdsl.dialects.builtin import LocationAttr
from xdsl.ir import Attribute, Operation, SSAValue

from tfdialect.dialects import device, tf
from tfdialect.rewrite import edit

Access = tf.ReadVariableOp | tf.AssignVariableOp


def read_before(op: Operation, handle: SSAValue, type_: Attribute, location: LocationAttr) -> SSAValue:
    return edit.insert_before(op, tf.ReadVariableOp(handle, result_types=[type_], location=location)).value


def only_assignment(result: SSAValue) -> tf.AssignVariableOp | None:
    """The assignment that is the one use of a result, also from inside a `parallel_execute`."""
    use = result.get_unique_use()
    if use is not None and isinstance(use.operation, device.ReturnOp):
        parallel = use.operation.parent_op()
        use = (
            parallel.result_for(use).get_unique_use()
            if isinstance(parallel, device.ParallelExecuteOp)
            else None
        )
    return use.operation if use is not None and isinstance(use.operation, tf.AssignVariableOp) else None
