"""Gives each named fetch of an entry function the effects that are its own, and no others."""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.executor import IslandOp, is_control
from tfdialect.dialects.executor.graph_view import OUTSIDE, GraphView
from tfdialect.ir import attrs
from tfdialect.ir.diagnostics import OpError
from tfdialect.ir.locations import node_location, node_name
from tfdialect.ir.marks import FETCHED_BY
from tfdialect.ir.node_names import EntryNames, split_tensor_name
from tfdialect.ir.traversal import walk
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import helper_location

from ..analysis.effects import Effects
from ..analysis.fetches import FETCH_NAMES, SEPARATE_FETCHES, fetch_bits, mark_reader, members, united
from ..analysis.ordering import Resource
from ..transforms import islands
from .fetch_sequences import FetchSequences


class EntryFetches:
    """For a graph of single-op islands in program order. A set of fetches is a sum of bits."""

    def __init__(self, function: FuncOp, view: GraphView, effects: Effects):
        self.function, self.view = function, view
        self.names = EntryNames.of(function) or EntryNames()
        self.bits = fetch_bits(self.names)
        self._read = mark_reader(function, self.bits)
        self.outputs = [split_tensor_name(name)[0] for name in self.names.outputs[: len(view.fetched)]]
        self.changes_state = [not effects.is_removable(op) for op in view.ops]
        self.are_separate = bool(self.bits) and attrs.has(function, SEPARATE_FETCHES)
        everything = sum(self.bits.values())
        self.needed = self._from_marks(effects) if self.are_separate else [everything] * len(view)
        self._needed_by_op = dict(zip(view.ops, self.needed, strict=True))

    def _marked(self, op: Operation) -> int:
        return reduce(united, (self._read(attrs.get_str(inner, FETCHED_BY) or "") for inner in walk(op)), 0)

    def _spread(self, needed: list[int]) -> None:
        for node in reversed(range(len(needed))):
            for edge in self.view.inputs[node]:
                if edge.node != OUTSIDE:
                    needed[edge.node] = united(needed[edge.node], needed[node])

    def _from_marks(self, effects: Effects) -> list[int]:
        view = self.view
        needed = [united(self._marked(op), self.bits.get(node_name(op) or "", 0)) for op in view.ops]
        for name, edge in zip(self.outputs, view.fetched, strict=False):
            if edge.node != OUTSIDE:
                needed[edge.node] = united(needed[edge.node], self.bits[name])
        self._spread(needed)
        # An op that a pass made, and that nothing uses, belongs with the effects whose results it takes.
        for node, op in enumerate(view.ops):
            if self.changes_state[node] and not needed[node]:
                sources = [each for each, _ in view.inputs[node] if each != OUTSIDE and needed[each]]
                sets = [needed[each] for each in sources if effects.has_effects(view.ops[each])]
                if not sets or not reduce(int.__and__, sets):
                    error = OpError(
                        op, "has effects, and it is not known which fetch of the graph needs them"
                    )
                    raise error.note(f"the fetches are {', '.join(self.bits)}; choose one with --outputs")
                needed[node] = reduce(int.__and__, sets)
        self._spread(needed)
        return needed

    def sequences(
        self, accesses: Mapping[Operation, Mapping[Resource, bool]]
    ) -> Iterable[tuple[Sequence[Operation], Sequence[Operation]]]:
        """The ops in groups that the same fetches need, each after the ops that it may wait for."""
        return (
            FetchSequences(accesses, self._needed_by_op)
            if self.are_separate
            else [([*accesses], [*accesses])]
        )

    def bridged(
        self, found: Mapping[Operation, list[Operation]], own: Sequence[Operation]
    ) -> dict[Operation, list[Operation]]:
        """The predecessors of `own`. An op that other fetches need too cannot wait for one that they do not
        need, so those that follow it wait in its place."""
        needed, bridged = self._needed_by_op, dict[Operation, list[Operation]]()
        for op, earlier in found.items() if self.are_separate else ():
            unmet = (each for other in earlier for each in bridged[other] if needed[other] & ~needed[each])
            bridged[op] = list(dict.fromkeys([*earlier, *unmet]))
        return {op: bridged.get(op, found[op]) for op in own}

    def tie(self) -> None:
        """Once the control edges are in place, make each fetch wait for the rest of its effects."""
        for mark in SEPARATE_FETCHES, FETCH_NAMES:
            self.function.attributes.pop(mark, None)
        if not self.bits:
            return
        view = GraphView(self.view.graph)
        fetch, names = view.graph.fetch, list(self.bits)
        positions: dict[str, list[int]] = {name: [] for name in names}
        for position, name in enumerate(self.outputs):
            positions[name].append(position)
        by_name = {node_name(op): node for node, op in reversed(list(enumerate(view.ops)))}
        producers = {
            name: [view.fetched[each].node for each in positions[name]] or [by_name.get(name, OUTSIDE)]
            for name in names
        }
        reached = [0] * (len(view) + 1)  # The last is OUTSIDE's.
        for name, nodes in producers.items():
            for node in nodes:
                reached[node] = united(reached[node], self.bits[name])
        missing: dict[str, list[SSAValue]] = {name: [] for name in names}
        for node in reversed(range(len(view))):
            if self.changes_state[node]:
                for index in members(self.needed[node] & ~reached[node]):
                    missing[names[index]].append(view.nodes[node].control)
                reached[node] = united(self.needed[node], reached[node])
            for predecessor in view.predecessors[node]:
                reached[predecessor] = united(reached[predecessor], reached[node])
        data = [value for value in fetch.operands if not is_control(value)]
        tokens: dict[str, SSAValue] = {}
        for name, (node, *others) in producers.items():
            is_whole = node != OUTSIDE and all(other == node for other in others)
            if is_whole and not missing[name]:
                tokens[name] = view.nodes[node].control
            elif is_whole and not view.successors[node] and self._is_only_for(name, node, reached):
                islands.add_controls(edit.insert_before(fetch, view.nodes[node]), reversed(missing[name]))
                tokens[name] = view.nodes[node].control
            elif missing[name] or name in self.names.control_outputs:
                waited = [] if positions[name] or node == OUTSIDE else [view.nodes[node].control]
                stand_in = self._stand_in(
                    name, [data[each] for each in positions[name]], waited + missing[name][::-1]
                )
                tokens[name] = stand_in.control
                for position, value in zip(positions[name], stand_in.outputs, strict=True):
                    data[position] = value
                if name in by_name:
                    self._give_up_name(view, by_name[name])
        named = [tokens[name] for name in self.names.control_outputs]
        taken = set(named)
        # A token with no name would be every fetch's.
        shared = [] if self.are_separate else [value for value in fetch.operands if is_control(value)]
        fetch.operands = [*data, *named, *(value for value in shared if value not in taken)]

    def _is_only_for(self, name: str, node: int, reached: Sequence[int]) -> bool:
        """Whether making `node` wait delays no other fetch, and changes nothing that it reads or writes."""
        return reached[node] == self.bits[name] and self.view.is_a(
            node, tf.IdentityOp, tf.IdentityNOp, tf.NoOp
        )

    def _stand_in(self, name: str, values: Sequence[SSAValue], controls: Sequence[SSAValue]) -> IslandOp:
        op = islands.forwarding_op(values, node_location(islands.forwarding_kind(values), name))
        return edit.insert_before(self.view.graph.fetch, IslandOp.wrap(op, controls))

    @staticmethod
    def _give_up_name(view: GraphView, node: int) -> None:
        location = helper_location(view.ops[node], view.kind(node))
        for op in walk(view.nodes[node]):
            op.location = location
