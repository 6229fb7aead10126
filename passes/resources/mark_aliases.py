"""Tells XLA which outputs may reuse the memory of which inputs."""

from collections import defaultdict
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.device import ClusterFuncOp
from tfdialect.ir import functions
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type

from ..base import Pass
from .accesses import only_assignment


def _aliases(call: ClusterFuncOp) -> dict[int, int]:
    """The result that replaces each operand: one variable's only read, and its only assignment."""
    inputs: dict[SSAValue, list[int]] = defaultdict(list)
    outputs: dict[SSAValue, list[int]] = defaultdict(list)
    for index, value in enumerate(call.operands):
        if isinstance(read := value.owner, tf.ReadVariableOp) and value.has_one_use():
            inputs[read.resource].append(index)
    for result in call.results:
        if (assign := only_assignment(result)) is not None:
            outputs[assign.resource].append(result.index)
    return {
        read[0]: outputs[handle][0]
        for handle, read in inputs.items()
        if len(read) == len(outputs[handle]) == 1
    }


@dataclass(frozen=True)
class MarkInputOutputAliases(Pass):
    """Set `tf.aliasing_output` on each argument of a cluster whose variable a result overwrites."""

    name = "tf-device-mark-input-output-aliases"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        agreed: dict[FuncOp, set[tuple[int, int]]] = {}
        for call in ops_of_type(module, ClusterFuncOp):
            pairs = set(_aliases(call).items())
            # An input that one caller still needs must not be overwritten for any.
            agreed.setdefault(symbols.callee(call, "func"), pairs).intersection_update(pairs)
        for function, pairs in agreed.items():
            functions.mark_arguments(function, "tf.aliasing_output", dict(pairs))
