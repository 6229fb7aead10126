"""`-tf-dialect-to-executor-v2`."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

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
from ..executor.forms import VerifyForExport
from ..generic.symbol_dce import SymbolDCE


@dataclass(frozen=True)
class _PlainOpsToNodes(Pass):
    """One step, since the graph does not compute the same thing until it has its control edges."""

    name = "tf-plain-ops-to-nodes"

    def run(self, module: ModuleOp) -> None:
        for step in (
            FunctionalToExecutor(for_export=True),
            SplitIntoIslandPerOp(for_export=True),
            ReplicateToIsland(legacy_graph_export=False),
            ReplicaIdToDeviceOrdinal(),
            ParallelExecuteToIslands(legacy_graph_export=False),
            LaunchToDeviceAttribute(legacy_graph_export=False),
            UpdateControlDependencies(for_export=True),
        ):
            step.run(module)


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
            BreakUpIslands(),
            VerifyForExport(),
        ]
