"""Removes the dead nodes, and turns each Switch and Merge that has no choice left into an Identity."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from xdsl.dialects.builtin import i32
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, SSAValue

from tfdialect.dialects import executor, tf
from tfdialect.dialects.executor import IslandOp
from tfdialect.dialects.executor.graph_view import OUTSIDE, Edge
from tfdialect.dialects.executor.interface import fetched_names
from tfdialect.ir import attrs, elements, types
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.locations import node_location, node_name
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import reachable
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import inherited_attributes
from tfdialect.rewrite.calls import branch_call

from ...analysis.effects import Effects
from ...analysis.predicates import is_switch
from ...transforms.colocation import drop_stale_colocations
from ...transforms.islands import identity_kind, set_controls
from .decisions import Decisions


def prune(decisions: Decisions, function: FuncOp, symbols: SymbolTable) -> None:
    view, fetched = decisions.view, set(fetched_names(function))
    lost = [edge.node for edge in view.fetched if decisions.is_dead(edge)]
    lost += [node for node, dead in enumerate(decisions.dead) if dead and view.name(node) in fetched]
    if lost:
        raise CompileError("this output is in a branch that the pinned values never take", view.ops[lost[0]])
    _Pruner(decisions, Effects(symbols)).run()


class _Pruner:
    def __init__(self, decisions: Decisions, effects: Effects):
        self.decisions, self.view, self.effects = decisions, decisions.view, effects
        self.replacements: dict[SSAValue, SSAValue] = {}
        self.gone: list[Operation] = []

    def run(self) -> None:
        view, decisions = self.view, self.decisions
        controls = {node: self._controls(node) for node in range(len(view)) if not decisions.dead[node]}
        merges = (node for node in controls if view.is_a(node, executor.MergeOp))
        kept_merges = {node for node in merges if self._still_merges(node, controls[node])}
        awaited = self._awaited(view.fetched_controls, None)
        self._forget_recorded_shapes()
        for node, op in enumerate(view.nodes):
            if decisions.dead[node]:
                self.gone.append(op)
                continue
            tokens = [view.nodes[other].control for other in controls[node]]
            if controls[node] != view.control_inputs[node]:
                set_controls(op, tokens)
            if node in decisions.taken:
                self._take_branch(node, tokens)
            elif isinstance(op, executor.MergeOp) and any(map(decisions.is_dead, view.inputs[node])):
                self._narrow_merge(node, tokens, stays=node in kept_merges)
        set_controls(view.graph.fetch, [view.nodes[node].control for node in awaited])
        edit.replace_values(self.replacements)
        edit.erase(self.gone)
        drop_stale_colocations(view.graph.body_ops())

    def _forget_recorded_shapes(self) -> None:
        """TensorFlow now infers more in a taken branch, and rejects old `_output_shapes` that disagree."""
        view, decisions = self.view, self.decisions
        inside = {node for node in decisions.taken if is_switch(view, node)}
        for node, others in enumerate(view.predecessors):
            if not view.is_a(node, executor.MergeOp) and not inside.isdisjoint(others):
                inside.add(node)
                if isinstance(view.nodes[node], IslandOp):
                    attrs.remove(view.ops[node], "_output_shapes")

    @cached_property
    def _follows_effect(self) -> set[int]:
        """The live nodes that have an effect or come after one, also by way of a loop's back edge."""
        view, dead = self.view, self.decisions.dead
        effects = (node for node in range(len(view)) if not dead[node] and self._has_effect(node))
        return set(
            reachable(effects, lambda node: (other for other in view.targets(node) if not dead[other]))
        )

    @cached_property
    def _effects_before(self) -> dict[int, frozenset[int]]:
        """For each dead node, those of `_follows_effect` that ran for its sake."""
        view, dead = self.view, self.decisions.dead
        found = {node: frozenset[int]() for node in range(len(view)) if dead[node]}
        while True:
            carried = [found.get(sink) for sink in view.back_edges.values()]
            for node in found:
                others = [*view.sources(node), node]
                sets = [found[other] for other in others if dead[other] and found[other]]
                live = [other for other in others if other in self._follows_effect]
                found[node] = sets[0] if len(sets) == 1 and not live else frozenset(live).union(*sets)
            if carried == [found.get(sink) for sink in view.back_edges.values()]:
                return found

    def _has_effect(self, node: int) -> bool:
        op = self.view.ops[node]
        if not isinstance(self.view.nodes[node], IslandOp) or self.effects.is_removable(op):
            return False
        return not (tf.kind_of(op) or "").startswith(("Random", "TensorArray"))

    def _awaited(self, nodes: Iterable[int], user: int | None) -> list[int]:
        """What to wait for in place of `nodes`. An effect outside a dead branch happened even so, and
        still does."""
        frames, decisions = self.decisions.frames, self.decisions
        frame = frames.root if user is None else frames.of_inputs(user)
        found: dict[int, None] = {}
        for node in nodes:
            others = sorted(self._effects_before[node]) if decisions.dead[node] else [node]
            seen = set(others)
            for other in others:
                if frames.of_outputs(other) is frame:
                    found[other] = None
                elif frames.of_outputs(other).depth > frame.depth:
                    # It is in a loop that never starts, as a constant Enter may be: wait for its inputs.
                    inputs = self.view.predecessors[other]
                    earlier = [each for each in inputs if each in self._follows_effect and each not in seen]
                    seen.update(earlier)
                    others += earlier
        return [node for node in found if node not in decisions.settled]

    def _controls(self, node: int) -> list[int]:
        view, decisions = self.view, self.decisions
        others = list(view.control_inputs[node])
        others += [edge.node for edge in view.inputs[node] if decisions.is_dead(edge)]
        if node in decisions.taken:  # It was dead if its selector was.
            others.append(view.inputs[node][int(is_switch(view, node))].node)
        controls = self._awaited((other for other in others if other != OUTSIDE), node)
        if not controls and view.is_a(node, executor.ControlTriggerOp):  # Only an input keeps it in its loop.
            merges = decisions.frames.of_node[node].merges
            return [merge for merge in merges if merge < node and not decisions.dead[merge]][:1]
        return controls

    def _still_merges(self, node: int, controls: list[int]) -> bool:
        """A Merge runs when a control input is dead, and an Identity does not."""
        if sum(not self.decisions.is_dead(edge) for edge in self.view.inputs[node]) > 1:
            return True
        liveness = self.decisions.liveness
        return any(
            not liveness.formulas.implies(liveness.of_node(node), liveness.of_node(other))
            for other in controls
        )

    def _new(
        self,
        node: int,
        kind: str,
        operands: Sequence[SSAValue],
        result_types: Sequence[Attribute],
        controls: Sequence[SSAValue] = (),
        attributes: Mapping[str, attrs.Value] = {},
        suffix: str = "",
    ) -> IslandOp:
        """A node just before `node`, with its device, and its name followed by `suffix`."""
        old = self.view.ops[node]
        name = node_name(old)
        location = old.location if name is None else node_location(kind, name + suffix)
        op = tf.create(kind, operands, result_types, {**inherited_attributes(old), **attributes}, location)
        return edit.insert_before(self.view.nodes[node], IslandOp.wrap(op, controls))

    def _forward(self, node: int, edge: Edge, port: int, controls: Sequence[SSAValue]) -> None:
        old, value = self.view.nodes[node], self.view.value(edge)
        result = old.results[port]
        is_ref = types.is_ref(value.type) and types.is_ref(result.type)
        type_ = result.type if is_ref else types.without_ref(result.type)
        new = self._new(node, identity_kind(type_), [value], [type_], controls)
        self.replacements |= {result: new.outputs[0], old.control: new.control}
        self.gone.append(old)

    def _take_branch(self, node: int, controls: Sequence[SSAValue]) -> None:
        op, taken = self.view.ops[node], self.decisions.taken[node]
        if not isinstance(op, tf.FunctionalOp):
            return self._forward(node, self.view.inputs[node][0], taken, controls)
        branch = op.function_references()[1 - taken if isinstance(op, tf.IfOp) else taken]
        kind, attributes = branch_call(op, branch, self.effects.symbols)
        call = self._new(node, kind, op.arguments, op.result_types, controls, attributes)
        self.replacements.update(zip(self.view.nodes[node].results, call.results, strict=True))
        self.gone.append(self.view.nodes[node])

    def _narrow_merge(self, node: int, controls: Sequence[SSAValue], *, stays: bool) -> None:
        view, old = self.view, self.view.nodes[node]
        live = {
            index: edge for index, edge in enumerate(view.inputs[node]) if not self.decisions.is_dead(edge)
        }
        operands = [view.value(edge) for edge in live.values()]
        if old.results[1].first_use is not None:
            self._narrow_indexed_merge(node, list(live), operands, controls, stays=stays)
        elif stays:
            old.operands = [*operands, *controls]
            attrs.put(old, "N", len(live))
        else:
            self._forward(node, next(iter(live.values())), 0, controls)

    def _narrow_indexed_merge(
        self,
        node: int,
        indices: list[int],
        operands: list[SSAValue],
        controls: Sequence[SSAValue],
        *,
        stays: bool,
    ) -> None:
        """The Merge's second result still counts the inputs as they were."""
        old = self.view.nodes[node]
        result_types = [types.without_ref(old.results[0].type), old.results[1].type]
        table = elements.from_numbers(indices, [len(indices)] if stays else [], i32)
        position = None
        if stays:
            name = node_name(old)
            merge = executor.MergeOp.create(
                operands=[*operands, *controls],
                result_types=[*result_types, executor.CONTROL],
                location=old.location if name is None else node_location("Merge", f"{name}/rest"),
            )
            *operands, position = edit.insert_before(old, merge).outputs
            controls = []
        # An Identity's token puts the constant in the right frame and branch.
        value = self._new(node, "Identity", operands, result_types[:1], controls, suffix="/value")
        index = self._new(
            node, "Const", [], [table.type], [value.control], {"value": table}, "/index"
        ).outputs[0]
        if position is not None:
            index = self._new(
                node, "Gather", [index, position], result_types[1:], suffix="/position"
            ).outputs[0]
        both = self._new(node, "IdentityN", [value.outputs[0], index], result_types)
        self.replacements.update(zip(old.results, both.results, strict=True))
        self.gone.append(old)
