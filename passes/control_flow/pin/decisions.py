"""Works out which branches the pinned values take, and so which nodes are dead."""

from collections.abc import Collection
from math import prod
from typing import NamedTuple

import numpy as np

from tfdialect.dialects import executor, tf
from tfdialect.dialects.executor.graph_view import OUTSIDE, Edge, GraphView
from tfdialect.ir import arrays, elements
from tfdialect.ir.diagnostics import CompileError
from tfdialect.runtime import kernels

from ...analysis.formulas import NEVER
from ...analysis.frames import Frames, is_loop_merge
from ...analysis.predicates import Liveness, is_switch

_LARGEST_VALUE = 1 << 16  # Predicates come from flags and shapes, never from weights.


class _Known(NamedTuple):
    value: arrays.Array
    pinned: bool
    """It follows from a pinned value. Other constants decide nothing, since a Session may feed them."""


class Decisions:
    def __init__(self, view: GraphView, pinned: Collection[int], fixed: Collection[int] = ()):
        """`fixed` are other constants that may decide a branch."""
        self._fixed = fixed
        self.view, self.frames, self._pinned = view, Frames(view), pinned
        self.taken: dict[int, int] = {}
        """The output that each decided Switch takes, and the branch that each decided If or Case does."""
        self.dead = [False] * len(view)
        self.settled: set[int] = set()
        """Nodes that only compute on pinned values, and always run. Waiting for one means nothing."""
        self._known: dict[Edge, _Known] = {}
        self._tested = view.needed_by(
            edge.node for node in range(len(view)) if (edge := self._selector(node))
        )
        for node in range(len(view)):
            self.dead[node] = self._is_dead(node)
            if not self.dead[node]:
                self._evaluate(node)
        switches = {node: port for node, port in self.taken.items() if is_switch(view, node)}
        self.liveness = Liveness(view, self.frames, switches)
        # A node may also be left with inputs from two branches of a cond that is not decided.
        self.dead = [dead or self.liveness.of_node(node) == NEVER for node, dead in enumerate(self.dead)]
        self._finish_loops()

    def is_dead(self, edge: Edge) -> bool:
        if edge.node == OUTSIDE:
            return False
        return self.dead[edge.node] or (
            edge.node in self.taken and is_switch(self.view, edge.node) and self.taken[edge.node] != edge.port
        )

    def _selector(self, node: int) -> Edge | None:
        if isinstance(self.view.ops[node], tf.IfOp | tf.CaseOp):
            return self.view.inputs[node][0]
        return self.view.inputs[node][1] if is_switch(self.view, node) else None

    def _is_dead(self, node: int) -> bool:
        view, op = self.view, self.view.nodes[node]
        if isinstance(op, executor.MergeOp):
            return all(self.is_dead(edge) for edge in view.inputs[node] if edge.node not in view.back_edges)
        if isinstance(op, executor.ControlTriggerOp):
            return False
        return any(map(self.is_dead, view.inputs[node])) or any(
            self.dead[each] for each in view.control_inputs[node]
        )

    def _finish_loops(self) -> None:
        """A loop goes as a whole, with the nodes that would be alive in its one dead iteration."""
        view = self.view
        for frame in self.frames.root.with_descendants():
            if any(
                nodes and all(self.dead[node] for node in nodes) for nodes in (frame.merges, frame.loop_conds)
            ):
                for node in (node for each in frame.with_descendants() for node in each.nodes):
                    self.dead[node] = True
        for source, sink in view.back_edges.items():
            merges = [user for user in view.successors[source] if not self.dead[user]]
            if merges and self.dead[sink]:
                raise CompileError(
                    "with the pinned values, this loop variable never gets its next value",
                    view.ops[merges[0]],
                )
            self.dead[source] = self.dead[sink] = self.dead[sink] or (
                bool(view.successors[source]) and not merges
            )

    def _evaluate(self, node: int) -> None:
        view = self.view
        live = [edge for edge in view.inputs[node] if not self.is_dead(edge)]
        if (edge := self._selector(node)) and (known := self._known.get(edge)) and known.pinned:
            self._decide(node, known.value)
        if node in self._pinned or (
            (node in self.taken or view.is_a(node, tf.IdentityOp, tf.LogicalNotOp))
            and all(edge.node in self.settled for edge in live)
            and self.settled.issuperset(view.control_inputs[node])
            and not isinstance(view.ops[node], tf.FunctionalOp)
        ):
            self.settled.add(node)
        if node in self._tested or node in self._pinned:
            for port, each in enumerate(self._results(node, [self._known.get(edge) for edge in live])):
                if each is not None and each.value.size <= _LARGEST_VALUE:
                    self._known[Edge(node, port)] = each

    def _decide(self, node: int, selector: arrays.Array) -> None:
        op = self.view.ops[node]
        if selector.shape or selector.dtype.kind not in "bi":
            return
        if isinstance(op, executor.SwitchOp | tf.IfOp):
            self.taken[node] = int(bool(selector))
        else:
            count = len(op.function_references()) if isinstance(op, tf.CaseOp) else len(op.results) - 1
            self.taken[node] = int(selector) if 0 <= int(selector) < count else count - 1

    def _results(self, node: int, inputs: list[_Known | None]) -> list[_Known | None]:
        view, op = self.view, self.view.ops[node]
        if isinstance(op, tf.ConstOp):
            usable = arrays.is_readable(op.value) and prod(elements.shape(op.value)) <= _LARGEST_VALUE
            return (
                [_Known(arrays.to_array(op.value), node in self._pinned or node in self._fixed)]
                if usable
                else []
            )
        if is_switch(view, node):
            return [inputs[0]] * len(view.nodes[node].outputs)
        if isinstance(op, executor.EnterOp):
            return inputs if op.is_constant else []
        if isinstance(op, executor.MergeOp):
            decided = len(inputs) == 1 < len(view.inputs[node]) and not is_loop_merge(view, node)
            return [inputs[0]._replace(pinned=True)] if decided and inputs[0] else []
        known = [each for each in inputs if each is not None]
        if len(known) < len(inputs):
            # One operand may decide a logical op. The other is a scalar, or no Switch could test the result.
            deciding = (
                isinstance(op, tf.LogicalOrOp) if view.is_a(node, tf.LogicalAndOp, tf.LogicalOrOp) else None
            )
            return [each for each in known if not each.value.shape and bool(each.value) is deciding]
        if isinstance(op, tf.PlaceholderWithDefaultOp) or not kernels.has_kernel(tf.kind_of(op)):
            return []
        try:
            values = kernels.evaluate(op, [each.value for each in known])
        except kernels.KernelError:
            return []
        return [_Known(np.asarray(value), any(each.pinned for each in known)) for value in values]
