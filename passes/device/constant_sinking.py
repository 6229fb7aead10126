"""`-tf-device-constant-sinking`."""

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects.device import ClusterOp
from tfdialect.dialects.tf import ConstOp
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import captured_values, walk, walk_inner_first
from tfdialect.rewrite import edit

from ..base import FunctionPass


@dataclass(frozen=True)
class ConstantSinking(FunctionPass):
    """Copy the constants that a `tf_device.cluster` uses into it, so that they are not its arguments."""

    name = "tf-device-constant-sinking"

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        sunk: dict[Operation, None] = {}
        for cluster in walk_inner_first(function):
            if not isinstance(cluster, ClusterOp):
                continue
            copies: dict[SSAValue, SSAValue] = {}
            for value in captured_values(cluster):
                if isinstance(constant := value.owner, ConstOp):
                    first = cluster.block.first_op or cluster.last_op
                    copies[value] = edit.insert_before(first, constant.clone()).results[0]
                    sunk[constant] = None
            edit.remap_operands(walk(cluster), copies)
        edit.erase(constant for constant in sunk if constant.results[0].first_use is None)
