"""When a ref variable is read.

`v/read`, and what an Identity, a Switch or an Enter makes of it, is the variable's own buffer. So an op that
takes one of those sees each write that has come before that op, and not only those before `v/read`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue, Use
from xdsl.traits import IsTerminator

from tfdialect.dialects import executor, tf
from tfdialect.dialects.executor import GraphOp, IslandOp, node_of
from tfdialect.dialects.executor.graph_view import GraphView
from tfdialect.ir.traversal import walk

from .fetches import united


@dataclass(frozen=True, eq=False)
class View:
    """A value that shares the variable's buffer."""

    value: SSAValue
    maker: Operation
    parent: "View | None"
    """None if the maker takes the ref itself."""
    in_loop: bool = False
    is_reshaped: bool = False


def _made_views(use: Use) -> Sequence[SSAValue]:
    """The results of the user that are what it takes, or are that in another shape."""
    op = use.operation
    if isinstance(op, executor.EnterOp):
        return op.outputs if op.is_constant else ()
    if isinstance(op, executor.SwitchOp | executor.SwitchNOp):
        return () if use.index else op.outputs
    if not isinstance(op, tf.TFOp) or isinstance(node_of(op).parent_op(), IslandOp):
        return ()
    is_view = op.definition.forwards or isinstance(op, tf.ReshapeOp | tf.SqueezeOp | tf.ExpandDimsOp)
    return node_of(op).results[:1] if is_view and len(op.results) == 1 and not use.index else ()


class WriteOrder:
    """Says which of some writes an op is sure to follow. It is a snapshot."""

    def __init__(self, module: ModuleOp, writes: Sequence[Operation]):
        self._module = module
        self._bits = {op: 1 << number for number, op in enumerate(dict.fromkeys(writes))}
        self._in_loops = 0
        self._exit = 1 << len(self._bits)
        """A bit that stands for leaving a v1 loop, whose writes reach an Exit only over a back edge."""

    def bits(self, writes: Sequence[Operation]) -> int:
        return sum(self._bits[op] for op in dict.fromkeys(writes))

    def _held_by(self, op: Operation) -> int:
        return sum(self._bits.get(inner, 0) for inner in walk(op)) if op.regions else self._bits.get(op, 0)

    @cached_property
    def _before(self) -> dict[Operation, int]:
        """For each op, the writes of its function that come before it. In a loop's region, all of those."""
        before: dict[Operation, int] = {}
        for op in walk(self._module):
            if op in before or (parent := op.parent_op()) is None:
                continue
            if isinstance(parent, GraphOp):
                self._order_nodes(parent, before)
            elif (previous := op.prev_op) is not None and parent is not self._module:
                before[op] = before[previous] | self._held_by(previous)
            else:
                before[op] = before.get(parent, 0) | (
                    self._held_by(parent) if isinstance(parent, tf.WhileRegionOp) else 0
                )
        return before

    def _order_nodes(self, graph: GraphOp, before: dict[Operation, int]) -> None:
        view, after = GraphView(graph), list[int]()
        depths = view.depths({"Enter": 1, "Exit": -1})
        for number, node in enumerate(view.nodes):
            seen = before[graph]
            for other in view.predecessors[number]:
                seen = united(seen, after[other])
            before[node], own = seen, self._held_by(node)
            after.append(united(seen, self._exit if isinstance(node, executor.ExitOp) else own))
            self._in_loops |= own if depths[number] else 0
        before[graph.fetch] = 0

    def has_write_between(
        self, first: Operation, last: Operation, writes: int, enters_loop: bool = False
    ) -> bool:
        between = self._before[last] & ~self._before[first]
        meets_loop = enters_loop or self._before[last] & self._exit
        return bool((between | (self._in_loops if meets_loop else 0)) & writes)

    def late_uses(self, use: Use, writes: int) -> Iterator[tuple[View, Use]]:
        """`use` takes a ref by value. These take what comes of that, after one of `writes` has changed it."""
        first = use.operation
        pending = [self._view(value, first, None) for value in (_made_views(use) if writes else ())]
        for view in pending:
            for later in list(view.value.uses):
                if made := _made_views(later):
                    pending += [self._view(value, later.operation, view) for value in made]
                elif _is_ordered(later.operation) and self.has_write_between(
                    first, later.operation, writes, view.in_loop
                ):
                    yield view, later

    def _view(self, value: SSAValue, maker: Operation, parent: View | None) -> View:
        in_loop = isinstance(maker, executor.EnterOp) or (parent is not None and parent.in_loop)
        reshapes = isinstance(maker, tf.TFOp) and not maker.definition.forwards
        return View(value, maker, parent, in_loop, reshapes or (parent is not None and parent.is_reshaped))


def _is_ordered(user: Operation) -> bool:
    """A fetch races with whatever else is fetched, and a Merge does not wait for its other inputs."""
    return not isinstance(user, executor.FetchOp | executor.MergeOp) and not (
        user.has_trait(IsTerminator) and isinstance(user.parent_op(), IslandOp)
    )
