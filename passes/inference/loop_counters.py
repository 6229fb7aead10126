"""`-tf-count-loop-iterations`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from tfdialect.dialects import tf
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type

from ..base import Pass
from ..transforms.loop_counters import add_counter
from ..transforms.signatures import Signatures


@dataclass(frozen=True)
class CountLoopIterations(Pass):
    """Put a counter and a limit of -1 before the variables of each While, as TensorFlow 2 does.

    tf2onnx takes the first two variables for these, and gives wrong numbers if they are anything else.
    """

    name = "tf-count-loop-iterations"

    def run(self, module: ModuleOp) -> None:
        signatures = Signatures(symbols := SymbolTable(module))
        for function in symbols.callees_first():
            for loop in ops_of_type(function, tf.WhileOp):
                add_counter(loop, signatures)
