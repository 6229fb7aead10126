"""`-tf-xla-rewrite`."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp, SymbolRefAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, SSAValue

from tfdialect import attrs, functions, types
from tfdialect.dialects import tf
from tfdialect.dialects.device import ClusterFuncOp
from tfdialect.symbols import SymbolTable
from tfdialect.traversal import ops_of_type

from ..base import Pass
from ..rewrite import edit
from ..rewrite.signatures import clone_function
from .metadata import cluster_function
from .xla_clusters import placement_attributes


@dataclass(frozen=True)
class XlaRewrite(Pass):
    """Replace each `tf_device.cluster_func` by a `tf.XlaLaunch`.

    That op takes its resources last, so the function's arguments are put in that order. A function that has
    other callers too is copied first.
    """

    name = "tf-xla-rewrite"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        users = symbols.users()
        launched: dict[FuncOp, FuncOp] = {}
        # Callees first, so that a copy of a function has no cluster left in it.
        for caller in symbols.callees_first():
            clusters = ops_of_type(caller, ClusterFuncOp)
            results: dict[SSAValue, SSAValue] = {}
            for cluster in clusters:
                function = cluster_function(cluster, symbols)
                if function not in launched:
                    shared = not all(isinstance(op, ClusterFuncOp) for op in users[function.sym_name.data])
                    launched[function] = _with_resources_last(function, shared, symbols)
                launch = edit.insert_before(cluster, _launch(cluster, launched[function]))
                results.update(zip(cluster.results, launch.results, strict=True))
            edit.replace_values(results)
            edit.erase(clusters)


def _resources_last(value_types: Sequence[Attribute]) -> list[int]:
    return sorted(range(len(value_types)), key=lambda index: types.is_resource(value_types[index]))


def _launch(cluster: ClusterFuncOp, function: FuncOp) -> tf.TFOp:
    operands = [cluster.operands[index] for index in _resources_last(cluster.operand_types)]
    resources = sum(map(types.is_resource, cluster.operand_types))
    attributes = placement_attributes(cluster) | {
        "function": SymbolRefAttr(function.sym_name),
        "operandSegmentSizes": attrs.segment_sizes([0, len(operands) - resources, resources]),
    }
    return tf.create("XlaLaunch", operands, cluster.result_types, attributes, cluster.location)


def _with_resources_last(function: FuncOp, shared: bool, symbols: SymbolTable) -> FuncOp:
    order = _resources_last(functions.input_types(function))
    if order == sorted(order):
        return function
    function = clone_function(function, symbols) if shared else function
    block, entries = function.body.blocks[0], functions.argument_attributes(function)
    old = [block.args[index] for index in order]
    edit.replace_values(dict(zip(old, edit.add_arguments(block, [each.type for each in old]), strict=True)))
    edit.erase_arguments(block, order)
    functions.refresh_type(function)
    functions.set_argument_attributes(function, [entries[index] for index in order])
    return function
