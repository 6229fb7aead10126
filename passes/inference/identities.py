"""`-tf-remove-identities`."""

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from tfdialect.dialects import tf
from tfdialect.dialects.executor import graph_of
from tfdialect.dialects.op_effects import own_effects
from tfdialect.ir import types
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk

from ..base import FunctionPass
from ..transforms.unwrap import bypass_all


def _is_identity(op: Operation) -> bool:
    if not isinstance(op, tf.TFOp) or any(map(types.is_ref, op.operand_types)):
        return False
    if isinstance(op, tf.CastOp):
        return types.plain_element(op.x.type) == types.plain_element(op.y.type)
    return op.definition.forwards and not own_effects(op).effect


@dataclass(frozen=True)
class RemoveIdentities(FunctionPass):
    """Remove Identity, StopGradient and the other ops that only pass their operands on.

    A Cast that changes no element type goes too. The nodes of a `tf_executor.graph` stay, as they may carry
    control edges, and so does an Identity that reads a ref variable.
    """

    name = "tf-remove-identities"

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        if graph_of(function) is None:
            bypass_all(function, list(filter(_is_identity, walk(function.body))))
