"""What the conversions between the functional and the region form share."""

from xdsl.ir import Attribute, Operation

from tfdialect.dialects import tf
from tfdialect.ir import attrs
from tfdialect.rewrite.builder import inherited_attributes

GENERATOR_FUNCTIONS = ("init", "next", "finalize")
_BRANCH_NAMES = ("_then_func_name", "_else_func_name")


def carried_attributes(op: Operation, kind: str) -> dict[str, Attribute]:
    """What an op of `kind` takes over from `op`: the device, shared properties and internal attributes."""
    declared = tf.op_class(kind).get_irdl_definition().properties
    shared = {name: value for name, value in attrs.all_of(op).items() if name in declared}
    found = shared | inherited_attributes(op, whole=True)
    return {name: value for name, value in found.items() if name not in _BRANCH_NAMES}
