"""What the conversion needs to know about the nodes of one graph."""

from collections.abc import Callable
from functools import cached_property

from xdsl.dialects.builtin import LocationAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from tfdialect.dialects import executor, tf
from tfdialect.dialects.effects import Effect
from tfdialect.dialects.executor import interface
from tfdialect.dialects.executor.graph_view import GraphView
from tfdialect.dialects.op_effects import Channel, own_effects
from tfdialect.ir import attrs, symbols, types
from tfdialect.ir.locations import node_location, node_name
from tfdialect.ir.node_names import FETCHES, MAIN, split_tensor_name

from ...analysis.effects import Effects
from ...analysis.fetches import united
from ...analysis.frames import Frames
from ...analysis.predicates import Conditions, Liveness, is_switch

_RANDOM = Channel("random")


class GraphFacts:
    def __init__(
        self,
        graph: executor.GraphOp,
        function: FuncOp,
        effects: Effects,
        selects: Callable[[Operation], bool],
    ):
        self.view = view = GraphView(graph)
        self.frames = Frames(view)
        self._effects = effects
        self.by_name = function.sym_name.data == MAIN and executor.graph_of(function) is graph
        """Whether a Session may fetch single nodes, and then runs only what they need."""
        self.names = [node_name(op) for op in view.ops]
        self.numbers = {name: node for node, name in enumerate(self.names) if name is not None}
        self.fed = self._named(interface.fed_names(function))
        self.fetched = self._named(interface.fetched_names(function))
        module = function.parent_op()
        tensors = (attrs.get_strs(module, FETCHES) if self.by_name and module is not None else None) or ()
        self.used_ports = {edge for edges in (*view.inputs, view.fetched) for edge in edges} | {
            (self.numbers[name], port)
            for name, port in map(split_tensor_name, tensors)
            if name in self.numbers
        }
        self.conditions = Conditions(view, self.fed)
        self.left_alone = self._unselected(selects)
        """The control-flow nodes that stay as they are."""

    def _named(self, names: list[str]) -> dict[int, None]:
        return {self.numbers[name]: None for name in names if self.by_name and name in self.numbers}

    def _unselected(self, selects: Callable[[Operation], bool]) -> set[int]:
        """A loop goes by its LoopCond, and a ControlTrigger by its frame."""
        view, left = self.view, set[int]()
        for frame in self.frames.root.with_descendants():
            marks = frame.loop_conds or frame.enters
            frame_stays = bool(marks) and not selects(view.ops[marks[0]])
            own = {*frame.merges, *(user for node in frame.loop_conds for user in view.successors[node])}
            for node in frame.nodes:
                op = view.nodes[node]
                is_cond = isinstance(op, executor.SwitchOp | executor.SwitchNOp | executor.MergeOp)
                if is_cond and node not in own:
                    stays = not all(selects(view.ops[each]) for each in (node, *self._cond_marker(node)))
                else:
                    stays = not isinstance(op, executor.IslandOp) and (
                        frame_stays if marks else not selects(op)
                    )
                if stays:
                    left.add(node)
        return left

    def _cond_marker(self, node: int) -> list[int]:
        """A Switch is named after the op that first needed it. Its `pred_id` is named after its cond."""
        tested = [edge.node for edge in self.view.inputs[node][1:] if is_switch(self.view, node)]
        return [each for each in tested if each >= 0 and (self.names[each] or "").endswith("/pred_id")]

    @cached_property
    def liveness(self) -> Liveness:
        return Liveness(self.view, self.frames)

    def scope(self, node: int) -> str:
        return (self.names[node] or "").rpartition("/")[0]

    def location(self, kind: str, node: int) -> LocationAttr:
        """For an op of `kind` that takes the place and the name of `node`."""
        name = self.names[node]
        return self.view.ops[node].location if name is None else node_location(kind, name)

    def is_used(self, node: int) -> bool:
        return bool(self.view.successors[node]) or node in self.fetched or node in self._returned

    @cached_property
    def _returned(self) -> set[int]:
        return set(self.view.fetched_nodes)

    def is_placeholder(self, node: int) -> bool:
        return self.view.kind(node) in interface.PLACEHOLDERS

    @cached_property
    def stateful(self) -> list[bool]:
        """For each node, whether two runs of it on the same inputs can differ."""
        return [
            isinstance(node, executor.IslandOp) and not self._effects.is_pure(op)
            for node, op in zip(self.view.nodes, self.view.ops, strict=True)
        ]

    @cached_property
    def is_observable(self) -> list[bool]:
        """For each node, whether it matters that it runs when nothing uses its results."""
        return [
            stateful and self._is_observable(op)
            for op, stateful in zip(self.view.ops, self.stateful, strict=True)
        ]

    def _is_observable(self, op: Operation) -> bool:
        if self._effects.is_removable(op) or set(self._effects.summary(op).accesses) == {_RANDOM}:
            return False
        if not isinstance(op, tf.TFOp) or op.signature is None or op.regions or symbols.references(op):
            return True
        if Effect.PER_STEP in own_effects(op).effect or isinstance(op, tf.RandomUniformOp):
            return False
        return op.signature.stateful or any(each.is_ref for each in op.signature.inputs)

    def ref_inputs(self, node: int) -> list[int]:
        """The positions of the inputs for which the node needs a variable itself, and not its value."""
        op = self.view.ops[node]
        if not isinstance(op, tf.TFOp) or isinstance(op, tf.FunctionalOp):
            return []
        if op.signature is None:
            return [index for index, value in enumerate(op.operands) if types.is_ref(value.type)]
        return [index for index, each in enumerate(op.signature.inputs[: len(op.operands)]) if each.is_ref]

    @cached_property
    def effect_numbers(self) -> dict[int, int]:
        """A bit for each node that no fetch should come to need: it must be fed, or it is observable."""
        is_a = self.view.is_a
        nodes = [
            node
            for node, is_observable in enumerate(self.is_observable if self.by_name else ())
            if is_observable or node in self.fed or is_a(node, tf.PlaceholderOp, tf.PlaceholderV2Op)
        ]
        return {node: index for index, node in enumerate(nodes)}

    def effect_bit(self, node: int) -> int:
        return 1 << self.effect_numbers[node] if node in self.effect_numbers else 0

    @cached_property
    def reaching_effects(self) -> list[int]:
        """For each node, the bits of the numbered nodes that run when it is fetched."""
        view = self.view
        reaching_effects = [self.effect_bit(node) for node in range(len(view))]
        # Each node once in order, and then what the back edges have changed.
        pending = list(range(len(view)))
        queued = [True] * len(view)
        for node in pending:
            queued[node] = False
            for user in view.targets(node):
                reaching = united(reaching_effects[user], reaching_effects[node])
                if reaching is not reaching_effects[user]:
                    reaching_effects[user] = reaching
                    if not queued[user]:
                        queued[user] = True
                        pending.append(user)
        return reaching_effects
