"""`-tf-dialect-to-executor-v2`."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from tfdialect.dialects.executor import graph_of
from tfdialect.ir.symbols import SymbolTable

from ..analysis.effects import Effects
from ..base import Pass, Pipeline
from ..control_flow.to_functional import RegionControlFlowToFunctional
from ..device.device_ordinal import ReplicaIdToDeviceOrdinal
from ..device.launch_func_to_call import LaunchFuncToCall
from ..device.launch_to_attribute import LaunchToDeviceAttribute
from ..device.parallel_execute_to_islands import ParallelExecuteToIslands
from ..device.replicate_to_island import ReplicateToIsland
from ..executor.break_up import BreakUpIslands, SplitIntoIslandPerOp
from ..executor.control_dependencies import UpdateControlDependencies
from ..executor.conversion import FunctionalToExecutor
from ..executor.forms import UNORDERED, VerifyForExport
from ..executor.unused_arguments import wait_for_unused_arguments
from ..generic.symbol_dce import SymbolDCE
from ..transforms.dependencies import return_effects


def _finish_graphs(symbols: SymbolTable) -> None:
    """Take apart the islands of functions that were graphs already, in ways that keep their control edges."""
    ordered = [
        function
        for function in symbols.functions()
        if (graph := graph_of(function)) is not None and UNORDERED not in graph.attributes
    ]
    for expand in ReplicateToIsland, ParallelExecuteToIslands, LaunchToDeviceAttribute:
        BreakUpIslands().run_on(ordered, symbols)
        for function in ordered:
            expand(legacy_graph_export=True).run_on_function(function, symbols)
    BreakUpIslands().run_on(ordered, symbols)


@dataclass(frozen=True)
class _PlainOpsToNodes(Pass):
    """One step, since the graph does not compute the same thing until it has its control edges."""

    name = "tf-plain-ops-to-nodes"

    def run(self, module: ModuleOp) -> None:
        FunctionalToExecutor(for_export=True).run(module)
        _finish_graphs(SymbolTable(module))
        for step in (
            SplitIntoIslandPerOp(for_export=True),
            ReplicateToIsland(legacy_graph_export=False),
            ReplicaIdToDeviceOrdinal(),
            ParallelExecuteToIslands(legacy_graph_export=False),
            LaunchToDeviceAttribute(legacy_graph_export=False),
            UpdateControlDependencies(for_export=True),
        ):
            step.run(module)
        wait_for_unused_arguments(symbols := SymbolTable(module))
        return_effects(filter(None, map(graph_of, symbols.functions())), symbols, Effects(symbols))


@dataclass(frozen=True)
class DialectToExecutor(Pipeline):
    """Bring every function into the form of a GraphDef: one graph, with one op in each island.

    Regions become functions, device regions are expanded, and control edges keep the order of effects.
    A function that is a graph already keeps its own control edges. `tf-opt` runs this by itself when it
    writes a graph file.
    """

    name = "tf-dialect-to-executor-v2"

    def passes(self) -> Sequence[Pass]:
        return [
            RegionControlFlowToFunctional(),
            LaunchFuncToCall(),
            SymbolDCE(),
            _PlainOpsToNodes(),
            VerifyForExport(),
        ]
