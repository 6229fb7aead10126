"""XLA auto-clustering."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from tfdialect.dialects import op_table
from tfdialect.ir import attrs
from tfdialect.ir.diagnostics import CompileError, suggestion
from tfdialect.ir.symbols import SymbolTable

from ..base import Pass
from .decision import CLUSTER, Decision, Options, decide, graphs_to_cluster


@dataclass(frozen=True)
class MarkForCompilation(Options, Pass):
    """Set `_XlaCluster` on the nodes that XLA should compile together.

    `--cluster-report` and `--explain` say why each node is where it is. TensorFlow runs a marked graph for
    one set of fetches in a session; after `-tf-xla-encapsulate-clusters` it runs it for any.

    - `jit-level`: 1 or 2 clusters every node that it can; 0 or -1 only those marked `_XlaCompile`.
    - `cpu-global-jit`: whether that includes nodes on the CPU, where a node with no device is.
    - `fusion-only`, `allow-ops`: cluster only ops that fuse, or only the listed ones, or with both, either.
    - `exclude-ops`: never cluster these, not even inside a function.
    - `fuel`: consider only this many candidates, to find by bisection the one that causes a fault.
    - `min-cluster-size` counts ops besides Const and Identity, and `max-cluster-size` all nodes.
    - `strict-scopes`: keep nodes with no `_XlaScope` out of the cluster of a scope.
    """

    name = "tf-xla-mark-for-compilation"

    def _check_options(self) -> None:
        if not -1 <= self.jit_level <= 2:
            raise CompileError(f"jit-level must be -1, 0, 1 or 2, not {self.jit_level}")
        for name, value, least in (
            ("min-cluster-size", self.min_cluster_size, 0),
            ("max-cluster-size", self.max_cluster_size, 1),
            ("fuel", self.fuel, 0),
        ):
            if value is not None and value < least:
                raise CompileError(f"{name} must be at least {least}, not {value}")
        for kind in (*self.allow_ops, *self.exclude_ops):
            if kind not in op_table.known_ops():
                raise CompileError(
                    f"TensorFlow has no op '{kind}'{suggestion(kind, list(op_table.known_ops()))}"
                )

    def decisions(self, module: ModuleOp) -> list[Decision]:
        self._check_options()
        symbols = SymbolTable(module)
        decisions: list[Decision] = []
        count = 0
        for function, graph in graphs_to_cluster(symbols):
            decisions.append(decide(function, graph, symbols, self, count))
            count += len(decisions[-1].clusters)
        return decisions

    def run(self, module: ModuleOp) -> None:
        for decision in self.decisions(module):
            for op in decision.view.ops:
                attrs.remove(op, CLUSTER)
            for name, nodes in decision.clusters.items():
                for node in nodes:
                    attrs.put(decision.view.ops[node], CLUSTER, name)
