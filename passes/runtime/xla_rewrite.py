"""`-tf-xla-rewrite`."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp, SymbolRefAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.device import ClusterFuncOp
from tfdialect.ir import functions, types
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import inherited_attributes

from ..base import Pass
from ..transforms.signatures import clone_function
from .metadata import cluster_function

_Groups = tuple[list[int], list[int], list[int]]
"""The positions of a function's constants, its other values, and its resources."""


@dataclass(frozen=True)
class XlaRewrite(Pass):
    """Replace each `tf_device.cluster_func` by a `tf.XlaLaunch`.

    That op takes its resources last, so the function's arguments are put in that order. A function that has
    other callers too is copied first.
    """

    name = "tf-xla-rewrite"

    find_constants: Callable[[FuncOp], Collection[int]] | None = field(
        default=None, metadata={"option": False}
    )
    """Gives the arguments that a launch must pass first, as compile-time constants."""

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        users = symbols.users()
        launched: dict[FuncOp, tuple[FuncOp, _Groups]] = {}
        # Callees first, so that a copy of a function has no cluster left in it.
        for caller in symbols.callees_first():
            launches: dict[Operation, Sequence[SSAValue]] = {}
            for cluster in ops_of_type(caller, ClusterFuncOp):
                function = cluster_function(cluster, symbols)
                if function not in launched:
                    shared = not all(isinstance(op, ClusterFuncOp) for op in users[function.sym_name.data])
                    groups = _groups(function, self.find_constants(function) if self.find_constants else ())
                    launched[function] = _reordered(function, groups, shared, symbols), groups
                launches[cluster] = edit.insert_before(cluster, _launch(cluster, *launched[function])).results
            edit.replace_ops(launches)


def _groups(function: FuncOp, constants: Collection[int]) -> _Groups:
    groups: _Groups = [], [], []
    for index, type_ in enumerate(functions.input_types(function)):
        groups[2 if types.is_resource(type_) else 0 if index in constants else 1].append(index)
    return groups


def _launch(cluster: ClusterFuncOp, function: FuncOp, groups: _Groups) -> tf.TFOp:
    constants, values, resources = ([cluster.operands[index] for index in group] for group in groups)
    launch = tf.XlaLaunchOp(constants, values, resources, result_types=cluster.result_types)
    launch.function, launch.location = SymbolRefAttr(function.sym_name), cluster.location
    launch.attributes |= inherited_attributes(cluster, whole=True)
    return launch


def _reordered(function: FuncOp, groups: _Groups, shared: bool, symbols: SymbolTable) -> FuncOp:
    order = [index for group in groups for index in group]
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
