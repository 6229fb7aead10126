"""Reads frames. Each loop is read on its own, innermost first, and becomes one item of the frame around
it."""

from collections.abc import Sequence
from functools import partial, reduce

from xdsl.dialects.builtin import i1, i32
from xdsl.ir import Attribute

from tfdialect.dialects import executor, tf
from tfdialect.ir import types
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.limits import MAX_NESTING
from tfdialect.ir.traversal import dependency_order, reachable

from ...analysis.frames import Frame
from . import refusals
from .loop_forms import Iteration, shape_loop
from .plan import Guard, Item, Loop, LoopVariable, Stream, Value, filler, needed_by, scalar
from .trace import Tracer


def read_frame(tracer: Tracer, frame: Frame, reader: "_LoopReader | None" = None) -> None:
    for step in _steps(tracer, frame):
        if isinstance(step, int):
            (reader or tracer).visit(step)
        else:
            _LoopReader(tracer, step).read()


def _becomes_loop(tracer: Tracer, frame: Frame) -> bool:
    """A frame with no variable runs once, and its nodes are read as part of the frame around it."""
    return bool(frame.merges) and frame.merges[0] not in tracer.facts.left_alone


def _steps(tracer: Tracer, frame: Frame) -> Sequence[int | Frame]:
    """The nodes of `frame` and the loops in it, each after all that it needs."""
    if not frame.children:
        return frame.nodes
    view, frames = tracer.view, tracer.facts.frames
    flattened, loops = [frame], dict[Frame, None]()
    for each in flattened:
        for child in each.children.values():
            if _becomes_loop(tracer, child):
                loops[child] = None
            else:
                flattened.append(child)

    def before(step: int | Frame) -> list[int | Frame]:
        nodes = [step] if isinstance(step, int) else step.enters
        others = [other for node in nodes for other in view.predecessors[node]]
        return [frames.of_node[other] if frames.of_node[other] in loops else other for other in others]

    steps: list[int | Frame] = [*(node for each in flattened for node in each.nodes), *loops]
    steps.sort(key=lambda step: step if isinstance(step, int) else step.enters[0])
    order = dependency_order(steps, before)
    if len(order) < len(steps):
        waiting = set(steps) - set(order)
        stuck = next(loop for loop in loops if loop in waiting)
        node = next(node for node in stuck.enters if not waiting.isdisjoint(before(node)))
        cause = f"this Enter of {stuck} waits for an Exit of a loop that cannot start before it"
        raise refusals.refusal(view, node, cause)
    return order


class _LoopReader:
    def __init__(self, tracer: Tracer, frame: Frame):
        self.tracer, self.frame = tracer, frame
        self.view, self.facts = tracer.view, tracer.facts
        self.merges = set(frame.merges)
        self.entries: dict[int, Stream] = {}
        """What each Enter takes in, as seen from outside."""
        self.gates: dict[int, Item] = {}
        """What stands for each Enter inside."""
        self.variables: list[tuple[LoopVariable, int | None]] = []
        """With the NextIteration that gives each its following value."""

    def refusal(self, node: int, cause: str, *guards: Guard) -> CompileError:
        return refusals.refusal(self.view, node, f"in the loop of {self.frame}, {cause}", *guards)

    def read(self) -> None:
        tracer, frame = self.tracer, self.frame
        if frame.depth >= MAX_NESTING:
            raise refusals.too_deep(self.view, frame.enters[0])
        start = self._start()
        if start.dead:
            for node in frame.exits:
                tracer.give_dead(node, start)
            return
        outer = tracer.root, tracer.items
        tracer.root, tracer.items = Guard(start.guard.predicate), []
        read_frame(tracer, frame, self)
        iteration = self._iteration()
        tracer.root, tracer.items = outer
        loop, results = self._build(start, iteration)
        late = self._order_after_entries(loop)
        tracer.add(loop)
        for node in frame.exits:
            if node not in results:
                tracer.give_dead(node, Stream(start.guard, None, (loop,), dead=True))
                continue
            reaching_effects = self.facts.reaching_effects
            after = [item for item in late if not reaching_effects[item.node] & ~reaching_effects[node]]
            tracer.give_named(node, [Stream(start.guard, results[node], (*after, loop))])

    def _start(self) -> Stream:
        """Where the loop runs: where all of its Enters are alive."""
        tracer, view = self.tracer, self.view
        guard = tracer.root
        for node in self.frame.enters:
            if not view.successors[node]:
                continue
            data = tracer.unordered(tracer.stream(view.inputs[node][0]))
            entry = self.entries[node] = tracer.forwarded(node, data, tracer.join(node, [data]))
            if not entry.dead:
                if (joined := tracer.guards.both(guard, entry.guard)) is None:
                    raise refusals.incompatible_inputs(view, node, entry.guard, guard)
                guard = joined
        dead = [node for node, entry in self.entries.items() if entry.dead]
        narrowest = dead or [
            node for node, each in self.entries.items() if each.guard.predicate == guard.predicate
        ]
        if len(narrowest) < len(self.entries):
            self._require_dead_without(narrowest, guard)
        if not dead:
            return Stream(guard)
        after = tracer.bounded(dead[0], guard, tracer.waits_of(self.entries.values(), guard))
        return Stream(guard, None, after, dead=True)

    def _require_dead_without(self, enters: list[int], guard: Guard) -> None:
        """A While runs as a whole or not at all, so nothing that matters may run while `enters` are dead."""
        view, dead = self.view, set(enters)
        exits = set(self.frame.exits)
        for node in self._all_nodes():
            if view.is_a(node, executor.MergeOp):
                inputs = [edge.node for edge in view.inputs[node] if edge.node not in view.back_edges]
                is_dead = dead.issuperset(inputs)
            else:
                is_dead = not (
                    view.is_a(node, executor.ControlTriggerOp) or dead.isdisjoint(view.predecessors[node])
                )
            if is_dead:
                dead.add(node)
            elif self.facts.is_observable[node] or (node in exits and self.facts.is_used(node)):
                cause = (
                    f"this node can run while some Enters are dead, outside {refusals.describe(view, guard)}"
                )
                raise self.refusal(node, cause, guard)

    def _all_nodes(self) -> list[int]:
        return sorted(node for frame in self.frame.with_descendants() for node in frame.nodes)

    def visit(self, node: int) -> None:
        tracer, view, op = self.tracer, self.view, self.view.nodes[node]
        if self.facts.frames.of_node[node] is not self.frame:
            tracer.visit(node)
        elif node in self.merges:
            self._variable(node)
        elif isinstance(op, executor.EnterOp) and op.is_constant:
            self._invariant(node)
        elif isinstance(op, executor.EnterOp | executor.NextIterationSourceOp):
            for user in view.successors[node]:
                if user not in self.merges or node in view.control_inputs[user]:
                    cause = f"this node uses the {view.kind(node)} '{view.name(node)}' directly, not through"
                    raise self.refusal(user, f"{cause} a Merge, so it runs in some iterations only")
        else:
            tracer.visit(node)

    def _gate(self, node: int, type_: Attribute) -> Value:
        return Item(node, self.tracer.root, [types.without_ref(type_)]).outputs[0]

    def _invariant(self, node: int) -> None:
        if node in self.entries:
            outer = self.entries[node].live_value
            inner = self._gate(node, outer.type)
            self.gates[node] = inner.item
            root = self.tracer.root
            self.tracer.give(
                node, [Stream(root, outer, (inner.item,)) if outer.item.is_constant else Stream(root, inner)]
            )

    def _variable(self, node: int) -> None:
        tracer, view = self.tracer, self.view
        inputs = [edge.node for edge in view.inputs[node]]
        sources = [each for each in inputs if each in view.back_edges]
        enters = [each for each in inputs if each in self.entries and each not in self.gates]
        if (len(inputs), len(enters), len(sources)) != (2, 1, 1):
            cause = "this Merge must have two inputs: a NextIteration, and an Enter that is not constant"
            raise self.refusal(node, cause)
        initial = self.entries[enters[0]].live_value
        type_ = view.nodes[node].result_types[0]
        for other in initial.type, view.nodes[sources[0]].result_types[0]:
            type_ = type_ if types.cast_compatible(type_, other) else types.join_types(type_, other)
        values = [self._gate(node, type_)]
        self.variables.append((LoopVariable(initial, [values[0]]), view.back_edges[sources[0]]))
        if (node, 1) in self.facts.used_ports:
            values.append(self._gate(node, types.scalar_type(i32)))
            index = LoopVariable(scalar(node, inputs.index(enters[0]), i32), [values[1]])
            index.following = scalar(node, inputs.index(sources[0]), i32)
            self.variables.append((index, None))
        controls = [tracer.controls[other] for other in view.control_inputs[node]]
        after = tuple(tracer.waits_of(controls, tracer.root))
        tracer.give(node, [Stream(tracer.root, value, after) for value in values])

    def _iteration(self) -> Iteration:
        """Check that the variables go on together and leave together, and drop what nothing needs."""
        tracer, view, formulas = self.tracer, self.view, self.tracer.formulas
        following = {sink: tracer.controls[sink] for _, sink in self.variables if sink is not None}
        gated = [stream.guard for stream in following.values() if stream.guard.forks and not stream.dead]
        if not gated:
            raise self.refusal(
                self.frame.merges[0], "no Switch stands between this Merge and its NextIteration"
            )
        body = next((guard for guard in gated if guard.forks[0].ends_loop), gated[0])
        body, fork = body.path[0], body.forks[0]
        if types.plain_element(fork.selector.type) != i1:
            raise self.refusal(fork.switch, "a _SwitchN decides whether to go on, and not a Switch")
        describe = partial(refusals.describe, view)
        for sink, stream in following.items():
            if stream.dead or not formulas.implies(body.predicate, stream.guard.predicate):
                when = "never alive" if stream.dead else f"alive only under {describe(stream.guard)}"
                cause = f"this NextIteration is {when}, but the loop goes on under {describe(body)}"
                raise self.refusal(sink, cause, stream.guard, body)
        exits = {node: stream for node in self.frame.exits if not (stream := tracer.controls[node]).dead}
        stops = formulas.both(tracer.root.predicate, formulas.negation(body.condition))
        for node, stream in exits.items():
            if stream.guard.predicate != stops:
                cause = f"this Exit is alive under {describe(stream.guard)}, which is not just when"
                raise self.refusal(node, f"{cause} {describe(body)} stops holding", stream.guard, body)
        for variable, sink in self.variables:
            if sink is not None:
                variable.following = following[sink].live_value
        ends = [*following.values(), *(tracer.controls[node] for node in self.frame.exits)]
        observable = (item for item in tracer.items if item.is_observable)
        needed = needed_by([*tracer.waits_of(ends, tracer.root), *observable])
        items = [item for item in tracer.items if item in needed]
        values = {node: stream.live_value for node, stream in exits.items()}
        return Iteration(tracer.root, items, body, values)

    def _build(self, start: Stream, iteration: Iteration) -> tuple[Loop, dict[int, Value]]:
        """The While, and the value outside of each Exit."""
        variables = [variable for variable, _ in self.variables]
        outer = {gate.outputs[0]: self.entries[node].live_value for node, gate in self.gates.items()}
        carried = {variable.names[0]: variable for variable in variables}
        leaving: dict[LoopVariable, Value] = {}
        for value in iteration.exits.values():
            if value not in carried and value not in outer and not value.item.is_constant:
                type_ = types.with_shape(value.type, None)
                carried[value] = LoopVariable(
                    filler(value.item.node, type_), Item(value.item.node, iteration.root, [type_]).outputs
                )
                variables.append(carried[value])
                leaving[carried[value]] = value
        form = shape_loop(self.facts, iteration, variables, leaving)
        invariants: dict[Value, LoopVariable] = {}
        for value in form.free_values():
            if value in outer or value.item.guard is self.tracer.top:
                initial = outer.get(value, value)
                if initial in invariants:
                    invariants[initial].names.append(value)
                else:
                    invariants[initial] = LoopVariable(initial, [value])
        variables = [*form.variables, *invariants.values()]
        result_types = [types.without_ref(variable.names[0].type) for variable in variables]
        node = (self.frame.loop_conds or self.frame.enters)[0]
        loop = Loop(node, start.guard, result_types, [variable.initial for variable in variables])
        loop.variables = variables
        loop.condition, loop.predicate, loop.body = form.condition, form.predicate, form.body
        enter = self.view.nodes[self.frame.enters[0]]
        assert isinstance(enter, executor.EnterOp)
        loop.parallel_iterations = enter.parallel_iterations
        loop.stateful = any(item.stateful for item in iteration.items)
        loop.observable_nodes = [
            node
            for item in iteration.items
            for node in (
                item.observable_nodes if isinstance(item, Loop) else [item.node] * item.is_observable
            )
        ]
        loop.is_observable = bool(loop.observable_nodes)
        final = dict(zip(variables, loop.outputs, strict=True))
        return loop, {
            node: final[carried[value]] if value in carried else outer.get(value, value)
            for node, value in iteration.exits.items()
        }

    def _order_after_entries(self, loop: Loop) -> list[Item]:
        """Make `loop` wait for its Enters' control inputs, and return those that only some Exits need
        wait for.

        Gradients add a counter and stacks to the forward loop. When they are built under
        `control_dependencies(update_ops)`, fetching the forward result must still not run the updates.
        """
        reaching_effects, operands = self.facts.reaching_effects, {value.item for value in loop.inputs}
        exits = [node for node in self.frame.exits if self.facts.is_used(node)] or self.frame.exits
        shared = reduce(int.__and__, (reaching_effects[node] for node in exits), -1)
        early: dict[Item, None] = {}
        late: dict[Item, None] = {}
        ordered: set[int] | None = None
        for node, entry in self.entries.items():
            for item in self.tracer.waits_of([entry], loop.guard):
                if item in operands or item is self.tracer.outside:
                    continue
                optional = bool(reaching_effects[item.node] & ~shared)
                if optional and ordered is None:
                    ordered = self._before_state()
                (late if optional and node not in (ordered or ()) else early)[item] = None
        loop.after = list(early)
        return [item for item in late if item not in early]

    def _before_state(self) -> set[int]:
        """The nodes of the loop that come before one that can notice when it runs."""
        nodes = (n for n in self._all_nodes() if self.facts.stateful[n] and not self._only_keeps_values(n))
        return set(reachable(nodes, lambda node: () if node in self.entries else self.view.sources(node)))

    def _only_keeps_values(self, node: int) -> bool:
        if self.view.is_a(node, tf.IdentityOp):
            return (node, 0) not in self.facts.used_ports
        return self.view.is_a(node, tf.StackPushV2Op)
