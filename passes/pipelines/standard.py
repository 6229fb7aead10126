"""`-tf-standard-pipeline`."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from tfdialect.dialects.executor import GraphOp, IslandOp, graph_of
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type

from ..analysis.effects import Effects
from ..analysis.fetches import has_node_names
from ..base import Pass, Pipeline
from ..device.cluster_formation import DeviceClusterFormation
from ..executor.coarsening import IslandCoarsening
from ..executor.conversion import lift_function
from ..executor.pruning import GraphPruning
from ..generic.canonicalize import Canonicalize
from ..generic.cse import CSE
from ..generic.inline import Inline
from ..generic.symbol_dce import SymbolDCE
from ..shapes.inference import ShapeInference
from ..transforms.entry import make_entry_function

# A pipeline leaves out the rules that can change a result.
SIMPLIFY = Canonicalize(exact=True)
INLINE = Inline(default_pipeline="canonicalize{exact=true}")


@dataclass(frozen=True)
class FlattenGraphs(Pass):
    """Prune every graph, and turn it into plain ops, or as far towards them as its Switch and Merge allow."""

    name = "tf-flatten-graphs"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        for function in symbols.functions():
            if (graph := graph_of(function)) is not None and has_node_names(graph):
                make_entry_function(function)
        GraphPruning().run(module)
        effects = Effects(symbols)
        for function in symbols.functions():
            nodes = (node for graph in ops_of_type(function, GraphOp) for node in graph.body_ops())
            if all(isinstance(node, IslandOp) for node in nodes):
                lift_function(function, effects)
            else:
                IslandCoarsening().run_on_function(function, symbols)


@dataclass(frozen=True)
class StandardPipeline(Pipeline):
    """Clean up a model: prune and flatten its graphs, infer shapes, fold constants and merge equal ops.

    An imported graph gets its placeholders as arguments and its outputs as results, and both keep their names
    when it is written out again. A graph with Switch and Merge stays a graph; run
    `-tf-functionalize-control-flow` first to get plain functions. `enable-inliner` also inlines calls, and
    `form-clusters` wraps the ops of each device in a `tf_device.launch`.
    """

    name = "tf-standard-pipeline"

    enable_inliner: bool = False
    form_clusters: bool = False

    def passes(self) -> Sequence[Pass]:
        return [
            FlattenGraphs(),
            *([DeviceClusterFormation()] if self.form_clusters else []),
            SIMPLIFY,
            ShapeInference(),
            *([INLINE] if self.enable_inliner else []),
            SymbolDCE(),
            SIMPLIFY,
            CSE(),
        ]
