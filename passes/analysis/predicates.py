"""The predicate under which each node of a v1 graph is alive, over the conditions of its Switches.

liveness = Liveness(view)
liveness.of_node(a) == liveness.of_node(b)       # in one frame: both run, or both are dead
liveness.formulas.implies(liveness.of_node(a), liveness.of_edge(edge))
"""

from collections.abc import Collection, Hashable, Mapping
from typing import NamedTuple

from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Operation

from tfdialect.dialects import executor, tf
from tfdialect.dialects.executor.graph_view import OUTSIDE, Edge, GraphView
from tfdialect.dialects.op_effects import PURE, own_effects
from tfdialect.ir import attrs, symbols, types

from .formulas import ALWAYS, NEVER, Formulas, Predicate
from .frames import Frame, Frames, is_loop_merge

_MIRRORED = {"Greater": "Less", "GreaterEqual": "LessEqual"}


def is_switch(view: GraphView, node: int) -> bool:
    return isinstance(view.nodes[node], executor.SwitchOp | executor.SwitchNOp)


class _Term(NamedTuple):
    """Tensors with the same number are equal, or each other's logical negation if one is `negated`."""

    number: int
    negated: bool = False

    def __invert__(self) -> "_Term":
        return _Term(self.number, not self.negated)


class Conditions:
    """What each Switch tests. It sees through Identity, LogicalNot, Switch, Enter and repeated computations.

    The values of the nodes in `fed` are unknown, whatever their ops.
    """

    def __init__(self, view: GraphView, fed: Collection[int] = ()):
        self.view = view
        self.formulas = Formulas()
        self._fed = fed
        self._terms: dict[Edge, _Term] = {}
        self._numbers: dict[Hashable, int] = {}
        self._cases: dict[tuple[int, int], tuple[Predicate, ...]] = {}

    def of_switch(self, node: int) -> tuple[Predicate, ...]:
        """For each output of a Switch or `_SwitchN`, the condition under which it is the one taken."""
        term, count = self._term(self.view.inputs[node][1]), len(self.view.nodes[node].outputs)
        if (cases := self._cases.get((term.number, count))) is None:
            cases = self._cases[term.number, count] = self.formulas.one_of(count)
        return cases[::-1] if term.negated else cases

    def _term(self, edge: Edge) -> _Term:
        pending = [edge]
        while pending:
            if pending[-1] in self._terms:
                pending.pop()
                continue
            operands = self._operands(pending[-1].node)
            if missing := [each for each in operands or () if each not in self._terms]:
                pending += missing
            else:
                current = pending.pop()
                self._terms[current] = (
                    self._numbered(current)
                    if operands is None
                    else self._computed(current, [self._terms[each] for each in operands])
                )
        return self._terms[edge]

    def _operands(self, node: int) -> list[Edge] | None:
        """The inputs that decide the node's outputs, or None if something else has a say."""
        if node == OUTSIDE or node in self._fed:
            return None
        view, op = self.view, self.view.ops[node]
        if _forwards(op) or (isinstance(op, executor.EnterOp) and op.is_constant):
            # A variable read after some other node may have changed since.
            reads_later = view.control_inputs[node] or isinstance(op, executor.EnterOp)
            return None if reads_later and types.is_ref(op.operands[0].type) else view.inputs[node][:1]
        if not isinstance(op, tf.TFOp) or op.regions or op.signature is None or op.signature.stateful:
            return None
        return view.inputs[node] if own_effects(op) is PURE and not symbols.references(op) else None

    def _numbered(self, key: Hashable) -> _Term:
        return _Term(self._numbers.setdefault(key, len(self._numbers)))

    def _computed(self, edge: Edge, operands: list[_Term]) -> _Term:
        kind, op = self.view.kind(edge.node), self.view.ops[edge.node]
        if _forwards(op) or isinstance(op, executor.EnterOp):
            return operands[0]
        if isinstance(op, tf.LogicalNotOp):
            return ~operands[0]
        negated = False
        if kind in _MIRRORED:
            kind, operands = _MIRRORED[kind], operands[::-1]
        if kind == "NotEqual":
            kind, negated = "Equal", True
        elif kind == "LessEqual" and isinstance(types.element_type(op.operands[0].type), IntegerType):
            kind, operands, negated = "Less", operands[::-1], True  # With a NaN, both would be false.
        if kind in ("Equal", "LogicalAnd", "LogicalOr"):
            operands = sorted(operands)
        stated = {
            name: value
            for name, value in attrs.all_of(op).items()
            if not name.startswith(("_", "tf.")) and name not in ("device", "T", "dtype")
        }
        element = types.element_type(op.results[edge.port].type)
        term = self._numbered((kind, edge.port, element, tuple(operands), frozenset(stated.items())))
        return ~term if negated else term


class Liveness:
    """Inside a loop, a predicate speaks of one iteration, so compare predicates within one frame only.

    `taken` has the output that some Switches are known to take. Equal predicates prove equal liveness; a loop
    that is not of the form that `tf.while_loop` builds gets predicates that equal no others.
    """

    def __init__(self, view: GraphView, frames: Frames | None = None, taken: Mapping[int, int] = {}):
        self.view = view
        self.frames = frames or Frames(view)
        self.conditions = Conditions(view)
        self.formulas = self.conditions.formulas
        self._taken = taken
        self._irregular: set[Frame] = set()
        loops = [frame for frame in self.frames.root.with_descendants() if frame.merges]
        while True:
            self._nodes: list[Predicate] = []
            self._entries: dict[Frame, Predicate] = {}
            for node in range(len(view)):
                self._nodes.append(self._infer(node))
            found = [frame for frame in loops if frame not in self._irregular and not self._is_regular(frame)]
            if not found:
                break
            self._irregular.update(found)

    def of_node(self, node: int) -> Predicate:
        """When the node runs, which is when its control output is alive."""
        return self._nodes[self.view.back_edges.get(node, node)]

    def of_edge(self, edge: Edge) -> Predicate:
        if edge.node == OUTSIDE:
            return ALWAYS
        if edge.node in self._taken:
            return self._nodes[edge.node] if edge.port == self._taken[edge.node] else NEVER
        if is_switch(self.view, edge.node):
            return self.formulas.both(self._nodes[edge.node], self.conditions.of_switch(edge.node)[edge.port])
        return self._nodes[edge.node]

    def _of_inputs(self, node: int) -> Predicate:
        controls = [self._nodes[other] for other in self.view.control_inputs[node]]
        return self.formulas.all_of([*map(self.of_edge, self.view.inputs[node]), *controls])

    def _infer(self, node: int) -> Predicate:
        view, op, frame = self.view, self.view.nodes[node], self.frames.of_node[node]
        if isinstance(op, executor.ControlTriggerOp):
            return ALWAYS
        if isinstance(op, executor.NextIterationSourceOp):
            return self.formulas.unknown()
        if isinstance(op, executor.MergeOp):  # It runs even if its control inputs are dead.
            if frame in self._irregular and is_loop_merge(view, node):
                return self.formulas.unknown()
            forward = [edge for edge in view.inputs[node] if edge.node not in view.back_edges]
            alive = self.formulas.any_of(map(self.of_edge, forward))
            if len(forward) < len(view.inputs[node]):
                self._entries.setdefault(frame, alive)
            return alive
        if isinstance(op, executor.ExitOp) and frame.merges:
            regular = frame in self._entries and frame not in self._irregular
            return self._entries[frame] if regular else self.formulas.unknown()
        alive = self._of_inputs(node)
        if isinstance(op, executor.EnterOp) and frame.merges and not op.is_constant:
            only_starts_variables = all(is_loop_merge(view, user) for user in view.successors[node])
            return alive if only_starts_variables else self.formulas.both(alive, self.formulas.unknown())
        return alive

    def _is_regular(self, frame: Frame) -> bool:
        """Whether all of its variables start together, go on together and leave together."""
        view, entry = self.view, self._entries[frame]
        switches = (
            user
            for node in frame.loop_conds
            for user in view.successors[node]
            if isinstance(view.nodes[user], executor.SwitchOp) and view.inputs[user][1].node == node
        )
        if (switch := next(switches, None)) is None:
            return False
        stops, goes_on = (self.formulas.both(entry, case) for case in self.conditions.of_switch(switch))
        return (
            all(self._nodes[node] == entry for node in frame.merges)
            and all(self.of_node(node) == goes_on for node in frame.nodes if node in view.back_edges)
            and all(self._of_inputs(node) == stops for node in frame.exits)
        )


def _forwards(op: Operation) -> bool:
    return isinstance(op, executor.SwitchOp | executor.SwitchNOp) or (
        tf.forwards(op) and len(op.results) == 1
    )
