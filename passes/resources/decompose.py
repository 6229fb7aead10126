"""Splits compound resource ops, so that only reads and assignments touch a variable."""

from collections.abc import Iterable
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tfdialect.dialects import device, tf
from tfdialect.ir import attrs, types
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type, walk
from tfdialect.rewrite import edit

from ..base import Pass
from .arithmetic import Builder, Term, Variable
from .updates import RULES

# Nothing else tells these what the variable holds.
_NEED_A_SUBTYPE = ("VariableShape", "RngReadAndSkip")


def _decompose(op: tf.TFOp) -> None:
    if op.kind == "CollectiveReduceV2":
        # The ordering token is a variable that is never read. In a cluster, op order does its job.
        op.operands = [value for value in op.operands if not types.is_resource(value.type)]
        attrs.remove(op, "Nordering_token")
    elif op.kind in RULES and (op.kind not in _NEED_A_SUBTYPE or types.subtypes(op.operands[0].type)):
        builder, element = Builder(op), types.plain_element((op.results or op.operands)[-1].type)
        operands = [
            Variable(builder, value, element) if types.is_resource(value.type) else Term(builder, value)
            for value in op.operands
        ]
        _require_handles(op, operands)
        result = RULES[op.kind](*operands)
        if result is not None and isinstance(result.value.owner, Operation):
            result.value.owner.location = op.location  # The name goes to the op that gives the result.
        edit.replace_op(op, [] if result is None else [result.value])


def _require_handles(op: tf.TFOp, operands: list[Variable | Term]) -> None:
    assert op.signature is not None
    for index, (operand, declared) in enumerate(zip(operands, op.signature.inputs, strict=True)):
        if isinstance(operand, Variable) != (declared.type is not None and types.is_resource(declared.type)):
            op.fail(f"operand #{index} ('{declared.name}') cannot be of type '{op.operands[index].type}'")


def _decompose_all(roots: Iterable[Operation]) -> None:
    for root in roots:
        for op in ops_of_type(root, tf.TFOp):
            _decompose(op)


@dataclass(frozen=True)
class DecomposeResourceOps(Pass):
    """Turn optimizer updates, gathers and scatters on variables into reads, arithmetic and assignments.

    The result is not atomic, whatever `use_locking` said.
    """

    name = "tf-device-decompose-resource-ops"

    def run(self, module: ModuleOp) -> None:
        _decompose_all([module])


@dataclass(frozen=True)
class DecomposeResourceOpsInCluster(Pass):
    """Decompose resource ops only in each `tf_device.cluster` and in the functions that it reaches."""

    name = "tf-device-decompose-resource-ops-in-cluster"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        roots: list[Operation] = list(ops_of_type(module, device.ClusterOp))
        reached = set(roots)
        for root in roots:
            for callee in (callee for op in walk(root) for callee in symbols.callees(op)):
                if callee not in reached:
                    reached.add(callee)
                    roots.append(callee)
        _decompose_all(roots)
