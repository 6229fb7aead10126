"""Runs a `tf_executor.graph` as TensorFlow's executor does: by tokens, in frames, and only what is needed."""

from collections import Counter
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count

import numpy as np
from xdsl.ir import Operation, SSAValue

from ..dialects import executor
from ..dialects.executor import EnterOp, ExitOp, GraphOp, IslandOp, MergeOp, NodeOp
from ..dialects.executor.graph_view import OUTSIDE, Edge, GraphView
from ..ir import types
from ..ir.diagnostics import CompileError, OpError
from ..ir.marks import computation_of
from ..ops.support import scalar
from . import kernels
from .program import Program, Values, handles, run_block, run_step
from .scheduler import Signal, Spawn, Task, Wait
from .state import Context, Copies, Environment, Value

_CONTROL = -1
"""The port and the slot of a control edge."""


_Output = tuple[int, Values | None, int]
"""A node, what it gave, and the effects that came before."""


class GraphPlan:
    """The nodes of a graph that have to run, and who takes each one's outputs."""

    def __init__(self, program: Program, graph: GraphOp):
        view = self.view = GraphView(graph)
        self.fed = {node for node, op in enumerate(view.ops) if not program.fed.isdisjoint(op.results)}
        """The nodes that feeds stand in for. One runs after all if an output that is not fed is wanted."""
        self.is_selection = graph in program.selections
        roots = view.fetched_nodes
        if self.is_selection:
            roots = [view.number[node] for node in program.selections[graph]]
        self.needed = self._needed_by(
            program, list(range(len(view))) if program.runs_unfetched_nodes else roots
        )
        program.replaced.update(view.ops[node] for node in self.fed)
        self.fetched = {edge.node for edge in view.fetched}
        self.consumers: dict[int, list[tuple[int, int, int]]] = {node: [] for node in self.needed}
        """The port that a value leaves by, the node that takes it, and which of its inputs it is."""
        self.inputs: dict[int, list[SSAValue]] = {}
        self.arrivals: dict[int, int] = {}
        """How many tokens a node waits for. A Merge waits for only one of its data inputs."""
        self.enters = Counter[str]()
        for node in self.needed:
            self._connect(node)

    def _needed_by(self, program: Program, roots: list[int]) -> list[int]:
        view, needed = self.view, set[int]()
        wanted = [Edge(node, _CONTROL) for node in roots] + view.fetched
        for node in self.fed:
            results = enumerate(view.ops[node].results)
            wanted += [Edge(node, port) for port, result in results if result in program.watched]
        chosen = set(roots)
        wanted = [edge for edge in wanted if edge.node in chosen]
        while wanted:
            node, port = wanted.pop()
            if node in self.fed and port != _CONTROL and view.ops[node].results[port] not in program.fed:
                self.fed.remove(node)
            elif node == OUTSIDE or node in needed:
                continue
            needed.add(node)
            if node not in self.fed:
                controls = [*view.control_inputs[node], view.back_edges.get(node, OUTSIDE)]
                wanted += [*view.inputs[node], *(Edge(other, _CONTROL) for other in controls)]
        return sorted(needed)

    def _connect(self, node: int) -> None:
        view, op = self.view, self.view.nodes[node]
        inputs, controls = ([], []) if node in self.fed else (view.inputs[node], view.control_inputs[node])
        self.inputs[node] = [view.value(edge) for edge in inputs]
        inside = [(slot, edge) for slot, edge in enumerate(inputs) if edge.node != OUTSIDE]
        for slot, edge in inside + [(_CONTROL, Edge(producer, _CONTROL)) for producer in controls]:
            self.consumers[edge.node].append((edge.port, node, slot))
        waits_for_one = isinstance(op, MergeOp) and len(inside) == len(inputs) > 0
        self.arrivals[node] = len(controls) + (waits_for_one if isinstance(op, MergeOp) else len(inside))
        if isinstance(op, EnterOp):
            self.enters[op.frame_name] += 1


@dataclass(slots=True)
class _Pending:
    """The tokens that have reached a node in one iteration."""

    missing: int
    inputs: dict[int, Value] = field(default_factory=dict[int, Value])
    dead: int = 0
    past: int = 0


@dataclass(eq=False)
class _Frame:
    """One execution of a loop."""

    name: str
    parent: "_Iteration | None"
    missing_enters: int
    copies: Copies | None = None
    """For a loop inside a cluster, those of the cluster's run."""
    busy: int = 0
    """Nodes that are ready or running, and loops inside that have not ended."""
    early: list["_Iteration"] = field(default_factory=list["_Iteration"])
    """The iterations so far, for as long as a constant may still enter."""
    constants: list[_Output] = field(default_factory=list[_Output])
    exits: dict[int, int | None] = field(default_factory=dict[int, int | None])
    """None for an Exit that has been alive, and otherwise the past of its last dead token."""


@dataclass(eq=False)
class _Iteration:
    frame: _Frame
    serial: int
    copies: Copies
    pending: dict[int, _Pending] = field(default_factory=dict[int, _Pending])
    loops: dict[str, _Frame] = field(default_factory=dict[str, _Frame])
    next: "_Iteration | None" = None


class _Execution:
    """A dead value is None, and so are the outputs of a dead node."""

    def __init__(self, context: Context, plan: GraphPlan, environment: Environment):
        self.context, self.plan, self.environment = context, plan, environment
        self.strand = context.fork()
        self.start = context.past
        self.serials = count()
        self.ready: list[tuple[int, int, int, _Iteration, _Pending]] = []
        self.running = 0
        self.progress = Signal()
        self.outputs: dict[int, Values | None] = {}

    def run(self) -> Task[None]:
        plan, root = self.plan, self._iteration(_Frame("", None, 0))
        for node in plan.needed:
            if not plan.arrivals[node] and node not in plan.view.back_edges:
                self._schedule(node, root, _Pending(0))
        while self.ready or self.running:
            if not self.ready:
                yield Wait(self.progress)
                continue
            _, node, _, iteration, arrived = heappop(self.ready)
            try:
                task = self._start(node, iteration, arrived)
            except kernels.FAILURES as error:
                raise kernels.failure(plan.view.nodes[node], error) from None
            if task is not None:
                self.running += 1
                yield Spawn(task)

    def _iteration(self, frame: _Frame) -> _Iteration:
        iteration = _Iteration(frame, next(self.serials), {} if frame.copies is None else frame.copies)
        if frame.missing_enters:
            frame.early.append(iteration)
        for node, outputs, past in frame.constants:
            self._send(node, iteration, outputs, past)
        return iteration

    def _schedule(self, node: int, iteration: _Iteration, arrived: _Pending) -> None:
        iteration.frame.busy += 1
        heappush(self.ready, (iteration.serial, node, next(self.serials), iteration, arrived))

    def _send(self, node: int, iteration: _Iteration, outputs: Values | None, past: int) -> None:
        plan, run = self.plan, self.context.run
        if iteration.frame.parent is None and node in plan.fetched:
            self.outputs[node] = outputs
        if outputs is not None and not isinstance(op := plan.view.nodes[node], IslandOp):
            outputs = list(map(run.fed.get, op.outputs, outputs))
            run.fetched.update(
                (result, value)
                for result, value in zip(op.outputs, outputs, strict=True)
                if result in run.program.watched and value is not None
            )
        for port, consumer, slot in plan.consumers[node]:
            if (arrived := iteration.pending.get(consumer)) is None:
                arrived = iteration.pending[consumer] = _Pending(plan.arrivals[consumer])
            value = None if outputs is None else port == _CONTROL or outputs[port]
            if type(plan.view.nodes[consumer]) is MergeOp:
                if slot != _CONTROL and not self._completes_merge(consumer, arrived, value):
                    continue
            else:
                arrived.dead += value is None
            if slot != _CONTROL and value is not None:
                arrived.inputs[slot] = value
            arrived.past |= past
            arrived.missing -= 1
            if not arrived.missing:
                if type(plan.view.nodes[consumer]) is not MergeOp:
                    del iteration.pending[consumer]
                self._schedule(consumer, iteration, arrived)

    def _completes_merge(self, node: int, arrived: _Pending, value: Value) -> bool:
        """Whether `value` is the first live input of a Merge, or the last dead one that it can get."""
        view = self.plan.view
        if arrived.inputs or (not arrived.dead and any(edge.node == OUTSIDE for edge in view.inputs[node])):
            return False
        arrived.dead += value is None
        return value is not None or arrived.dead == sum(
            edge.node not in view.back_edges for edge in view.inputs[node]
        )

    def _start(self, node: int, iteration: _Iteration, arrived: _Pending) -> Task[None] | None:
        """Run a node, or give the task that does so if it may have to wait."""
        op, sources, strand = self.plan.view.nodes[node], self.plan.inputs[node], self.strand
        inputs = [arrived.inputs.get(slot, self.environment.get(each)) for slot, each in enumerate(sources)]
        strand.past, strand.copies = self.start | arrived.past, iteration.copies
        outputs: Values | None = None
        if not isinstance(op, IslandOp):
            strand.run.step(op)
            if node in self.plan.fed:
                outputs = [strand.run.fed.get(result) for result in op.outputs]
            elif not arrived.dead or isinstance(op, MergeOp | executor.ControlTriggerOp):
                outputs = _route(strand, op, inputs)
        elif not arrived.dead:
            environment, steps = dict(zip(sources, inputs, strict=True)), strand.run.program.steps(op.block)
            if any(step.task for step in steps):
                return self._island(strand.fork(), node, iteration, environment)
            for step in steps:
                run_step(strand, step, environment)
            outputs = [environment.get(value) for value in op.last_op.operands]
        self._finish(node, iteration, outputs, strand.past)
        return None

    def _island(self, strand: Context, node: int, iteration: _Iteration, values: Environment) -> Task[None]:
        outputs = yield run_block(strand, self.plan.view.nodes[node].regions[0].block, values)
        self._finish(node, iteration, outputs, strand.past)
        self.running -= 1
        strand.run.scheduler.wake(self.progress)

    def _finish(self, node: int, iteration: _Iteration, outputs: Values | None, past: int) -> None:
        op, frame = self.plan.view.nodes[node], iteration.frame
        self.context.past |= past
        if type(op) is EnterOp:
            self._enter(op, node, iteration, outputs, past)
        elif type(op) is ExitOp and node not in self.plan.fed:
            if frame.parent is None:
                raise OpError(op, "is not inside a loop")
            if outputs is not None:
                frame.exits[node] = None
                self._send(node, frame.parent, outputs, past)
            elif frame.exits.get(node, 0) is not None:
                frame.exits[node] = past
        elif node not in self.plan.view.source_of:
            self._send(node, iteration, outputs, past)
        elif outputs is not None:
            iteration.next = iteration.next or self._iteration(frame)
            self._send(self.plan.view.source_of[node], iteration.next, outputs, past)
        frame.busy -= 1
        self._end_if_idle(frame)

    def _enter(self, op: EnterOp, node: int, outer: _Iteration, outputs: Values | None, past: int) -> None:
        name = op.frame_name
        if (frame := outer.loops.get(name)) is None:
            copies = outer.copies if computation_of(op) else None
            frame = outer.loops[name] = _Frame(name, outer, self.plan.enters[name], copies)
            outer.frame.busy += 1
            self._iteration(frame)
        for iteration in frame.early if op.is_constant else frame.early[:1]:
            self._send(node, iteration, outputs, past)
        if op.is_constant:
            frame.constants.append((node, outputs, past))
        frame.missing_enters -= 1
        if not frame.missing_enters:
            frame.early.clear()
        self._end_if_idle(frame)

    def _end_if_idle(self, frame: _Frame) -> None:
        """An Exit that was never alive is dead outside only once its loop has ended."""
        while not frame.busy and not frame.missing_enters and (outer := frame.parent) is not None:
            del outer.loops[frame.name]
            for node, past in frame.exits.items():
                if past is not None:
                    self._send(node, outer, None, past)
            frame = outer.frame
            frame.busy -= 1


def _route(context: Context, op: NodeOp, inputs: Values) -> Values | None:
    """The outputs of a node that only forwards a value."""
    if not inputs:
        return []
    slot = next((slot for slot, value in enumerate(inputs) if value is not None), None)
    if slot is None:
        return None
    target = op.results[0].type if op.results else op.operands[1].type
    data = inputs[slot] if types.is_ref(target) else context.tensor(inputs[slot], target)
    if isinstance(op, MergeOp):
        return [data, np.array(slot, np.int32)]
    if isinstance(op, executor.SwitchOp | executor.SwitchNOp):
        choice, ports = int(scalar(context.tensor(inputs[1], op.operands[1].type))), range(len(op.outputs))
        return [data if port == (choice if choice in ports else ports[-1]) else None for port in ports]
    return [data]


def dead_value(what: str, at: Operation) -> CompileError:
    return CompileError(f"{what} has no value: it is in a branch that was not taken, or in a loop", at)


@handles("tf_executor.graph")
def run_graph(context: Context, *, op: GraphOp) -> Task[Values]:
    plan, environment = context.run.program.cached(GraphPlan, op), context.environment
    execution = _Execution(context, plan, environment)
    yield execution.run()
    results: Values = []
    for index, edge in enumerate(plan.view.fetched):
        if edge.node == OUTSIDE:
            results.append(environment.get(plan.view.value(edge)))
            continue
        outputs = execution.outputs.get(edge.node)
        results.append(None if outputs is None else outputs[edge.port])
        if results[-1] is None and not plan.is_selection:
            raise dead_value(f"result #{index} of the graph", plan.view.nodes[edge.node])
    return results
