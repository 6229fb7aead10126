"""The arguments of a function whose values XLA needs to compile it, such as a shape or an axis."""

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.ir.traversal import captured_values, defining_op, walk

from ..clustering import xla_ops


def compile_time_arguments(function: FuncOp) -> set[int]:
    """Control flow must be in region form, where what a loop does not change is used from outside it."""
    needed: list[SSAValue] = [
        op.operands[index] for op in walk(function.body) for index in xla_ops.constant_operands(op)
    ]
    followed: set[Operation] = set()
    for value in needed:
        if (op := defining_op(value)) is not None and op not in followed:
            followed.add(op)
            if "metadata" not in xla_ops.facts(tf.kind_of(op) or ""):
                needed += captured_values(op)
    values = set(needed)
    return {argument.index for argument in function.args if argument in values}
