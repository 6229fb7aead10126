"""Switch, Merge and frames to If, Case and While.

`trace` and `loops` read a graph into the guarded items of `plan`, `arrange` groups those into branches, and
`top_level` drives the three. Only `emit` changes the IR, once every graph has a plan.
"""

from dataclasses import dataclass, replace

from xdsl.dialects.builtin import UNKNOWN_LOC, ModuleOp, StringAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from tfdialect.dialects import tf
from tfdialect.dialects.executor import GraphOp, IslandOp
from tfdialect.ir import attrs
from tfdialect.ir.diagnostics import CompileError, try_each
from tfdialect.ir.locations import node_name
from tfdialect.ir.node_names import MAIN
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type

from ...analysis.effects import Effects
from ...base import Pass
from ...transforms.loop_counters import add_counter
from ...transforms.signatures import Signatures
from .emit import emit
from .facts import GraphFacts
from .refs import convert_crossing_refs
from .refusals import RefInTheWay
from .shapes import state_shapes
from .top_level import Plan, plan_graph

_UPSTREAM_NAMES = ("FunctionalizeControlFlowForXlaPass", "FunctionalizeControlFlowPass")


@dataclass(frozen=True)
class FunctionalizeControlFlow(Pass):
    """Turn v1 control flow (Switch, Merge, Enter, Exit, NextIteration) into If, Case and While.

    Every node outside the conds and loops keeps its name, each Merge and Exit included. No stateful op is
    copied, and an effect in a branch happens when that branch is taken, even if it feeds no Merge. The pass
    refuses a Merge with two inputs that can be alive at once, and a node with inputs from two branches of
    one cond. A ref variable that a branch or a loop writes becomes a resource, as in `-tf-refs-to-resources`.

    With `scopes`, it converts only the conds and loops whose nodes are under one of these name scopes. With
    `attribute`, it converts only those whose Switches, Merges and LoopCond have that attribute, such as
    `_tpu_replicate`, or have it with one value, as in `attribute=_tpu_replicate=cluster_0`.

    Each While starts with a counter and a limit of -1, as in TensorFlow 2, since tf2onnx takes its first two
    variables for those. `loop-counters=false` leaves them out, and so do `scopes` and `attribute`.
    """

    name = "tf-functionalize-control-flow"
    scopes: tuple[str, ...] = ()
    attribute: str = ""
    loop_counters: bool = True

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        blocked: list[GraphOp] = []
        plans = self._plan(symbols, blocked)
        if blocked:
            convert_crossing_refs(blocked, symbols)
            plans = self._plan(symbols, None)
        before = set(symbols.functions())
        state_shapes(module, [node for each in plans for node in emit(each, symbols)])
        if self.loop_counters and not self.scopes and not self.attribute and plans:
            signatures = Signatures(symbols)
            for loop in ops_of_type(module, tf.WhileOp):
                if before.isdisjoint(loop.functions(symbols)):
                    add_counter(loop, signatures)

    def _plan(self, symbols: SymbolTable, blocked: list[GraphOp] | None) -> list[Plan]:
        """With `blocked`, a graph in which a ref is in the way is added to that, and is no error."""
        effects = Effects(symbols, views_read=False)
        plans: list[Plan] = []

        def plan(function: FuncOp) -> None:
            # One inside an island comes before the graph that moves the island.
            for graph in reversed(ops_of_type(function, GraphOp)):
                routing = (node for node in graph.body_ops() if not isinstance(node, IslandOp))
                try:
                    if any(map(self._selects, routing)):
                        plans.append(plan_graph(GraphFacts(graph, function, effects, self._selects)))
                except RefInTheWay:
                    if blocked is None:
                        raise
                    blocked.append(graph)

        try_each(symbols.functions(), plan)
        return plans

    def _selects(self, op: Operation) -> bool:
        name, _, value = self.attribute.partition("=")
        if name and not (attrs.get_str(op, name) == value if value else attrs.has(op, name)):
            return False
        prefixes = tuple(f"{scope.rstrip('/')}/" for scope in self.scopes)
        return not prefixes or f"{node_name(op) or ''}/".startswith(prefixes)


@dataclass(frozen=True)
class RunGraphOptimization(Pass):
    """Upstream's spelling of -tf-functionalize-control-flow: graph-passes=FunctionalizeControlFlowForXlaPass.

    Upstream goes through a GraphDef for this, which leaves every function but `main` private. So does
    this pass.
    """

    name = "run-tf-graph-optimization"
    graph_passes: tuple[str, ...] = ()

    def run(self, module: ModuleOp) -> None:
        for name in self.graph_passes:
            if name not in _UPSTREAM_NAMES:
                raise CompileError(
                    f"could not find graph pass '{name}'; the only one is {_UPSTREAM_NAMES[0]}"
                )
        for name in self.graph_passes:
            try:
                FunctionalizeControlFlow(loop_counters=False).run(module)
            except CompileError as error:
                raise _in_upstream_form(error, name) from None
        symbols = SymbolTable(module)
        for function in symbols.functions() if MAIN in symbols else ():
            if function.sym_name.data != MAIN:
                function.sym_visibility = StringAttr("private")


def _in_upstream_form(error: CompileError, name: str) -> CompileError:
    """The message starts with the pass's name, and the place follows in a note."""
    error.diagnostics = [
        replace(
            each,
            message=f"{name}: {each.message}",
            location=UNKNOWN_LOC,
            notes=(replace(each, severity="note", message="the node is here", notes=()), *each.notes),
        )
        for each in error.diagnostics
    ]
    return error
