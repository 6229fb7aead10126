"""`-tf-device-constant-sinking`."""

from dataclasses import dataclass

from xdsl.ir import SSAValue

from tfdialect.dialects.device import ClusterOp
from tfdialect.dialects.tf import ConstOp
from tfdialect.ir.traversal import captured_values, walk
from tfdialect.rewrite import edit
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from ..base import PatternPass


@pattern
def sink_constants(cluster: ClusterOp, rw: Rewriter) -> Outcome:
    constants = [value.owner for value in captured_values(cluster) if isinstance(value.owner, ConstOp)]
    copies: dict[SSAValue, SSAValue] = {
        each.output: edit.insert_before(cluster.block.first_op or cluster.last_op, each.clone()).output
        for each in constants
    }
    edit.remap_operands(walk(cluster), copies)
    for constant in constants:
        rw.modified()
        if constant.output.first_use is None:
            rw.erase(constant)


@dataclass(frozen=True)
class ConstantSinking(PatternPass):
    """Copy the constants that a `tf_device.cluster` uses into it, so that they are not its arguments."""

    name = "tf-device-constant-sinking"
    patterns = (sink_constants,)
    inner_first = True
