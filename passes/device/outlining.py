"""`-tf-device-cluster-outlining` and `-tf-device-launch-outlining`."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects.device import ClusterFuncOp, ClusterOp, LaunchFuncOp, LaunchOp
from tfdialect.ir import attrs
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk_inner_first
from tfdialect.rewrite import edit

from ..base import Pass
from ..transforms.outline import outline_region


@dataclass(frozen=True)
class ClusterOutlining(Pass):
    """Move the body of each `tf_device.cluster` into a function, which a `tf_device.cluster_func` calls.

    The function is named by the cluster's `_cluster_outlined_function_name`, or else `_func`.
    """

    name = "tf-device-cluster-outlining"

    def run(self, module: ModuleOp) -> None:
        _outline(module, ClusterOp, ClusterFuncOp)


@dataclass(frozen=True)
class LaunchOutlining(Pass):
    """Move the body of each `tf_device.launch` into a function, which a `tf_device.launch_func` calls.

    `globally-unique-func-names` is accepted and, as in TensorFlow 2.21, changes nothing.
    """

    name = "tf-device-launch-outlining"
    globally_unique_func_names: bool = True

    def run(self, module: ModuleOp) -> None:
        _outline(module, LaunchOp, LaunchFuncOp)


def _outline(module: ModuleOp, kind: type[Operation], call_kind: type[Operation]) -> None:
    symbols = SymbolTable(module)
    calls: dict[Operation, Sequence[SSAValue]] = {}
    for op in [op for op in walk_inner_first(module) if isinstance(op, kind)]:
        name = attrs.as_str(attrs.remove(op, "_cluster_outlined_function_name")) or "_func"
        function, operands = outline_region(op.regions[0], name)
        call = call_kind.create(
            operands=operands,
            result_types=op.result_types,
            attributes=attrs.all_of(op) | {"func": symbols.insert(function)},
            location=op.location,
        )
        calls[op] = edit.insert_before(op, call).results
    edit.replace_ops(calls)
