"""`-tf-parallel-execute-to-islands`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from tfdialect.dialects.device import ParallelExecuteOp
from tfdialect.dialects.executor import IslandOp
from tfdialect.ir.symbols import SymbolTable

from ..base import FunctionPass
from .branches import expand_groups, island_like


@dataclass(frozen=True)
class ParallelExecuteToIslands(FunctionPass):
    """Make each region of a `tf_device.parallel_execute` an island.

    With `legacy-graph-export`, the graph fetches the regions that nothing uses. Without it, each op gets its
    own island and is labelled with its region, and `-tf-executor-update-control-dependencies` must follow to
    put effects in order.
    """

    name = "tf-parallel-execute-to-islands"
    legacy_graph_export: bool = True

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        expand_groups(function, ParallelExecuteOp, "p", self.legacy_graph_export, _regions)


def _regions(island: IslandOp, op: ParallelExecuteOp) -> list[tuple[IslandOp, Sequence[SSAValue]]]:
    outputs = iter(island.outputs)
    branches = [island_like(island, region.block) for region in op.regions]
    return [(branch, list(islice(outputs, len(branch.outputs)))) for branch in branches]
