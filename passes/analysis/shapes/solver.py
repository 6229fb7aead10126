"""Runs the shape rules and the flows of a module to a fixed point.

A value has no fact until something reaches it, and its fact then only widens. So a loop variable keeps
the shape that it enters with exactly when the body gives that shape back.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import reduce
from heapq import heappop, heappush

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, SSAValue

from tfdialect.dialects import executor, tf
from tfdialect.dialects.executor.interface import fed_names
from tfdialect.dialects.inference import infer_results
from tfdialect.ir import attrs, dims, facts, types
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.dims import Contradiction
from tfdialect.ir.facts import UNKNOWN, Fact
from tfdialect.ir.locations import node_name
from tfdialect.ir.node_names import MAIN
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import blocks_of, walk
from tfdialect.text.parser import parse_module

from . import contents
from .containers import Containers
from .flows import Flows, stated_outputs
from .measures import padded_shape
from .references import connect_reshaping_assignments

DEFAULT_ROUNDS = 10


@dataclass
class Inference:
    flows: Flows
    facts: dict[SSAValue, Fact] = field(default_factory=dict[SSAValue, Fact])
    """For every tensor in the module."""
    contradictions: dict[Operation, str] = field(default_factory=dict[Operation, str])
    """Ops that must fail if they run, and why. Their results have only what their types say."""
    misfits: list[SSAValue] = field(default_factory=list[SSAValue])
    """Values that go where a type says that their shapes cannot."""
    element_shapes: dict[Operation, SSAValue] = field(default_factory=dict[Operation, SSAValue])
    """See `Containers.element_shapes`."""

    def type_of(self, value: SSAValue) -> Attribute:
        """The most precise type that `value` is known to have."""
        return facts.to_type(self.facts[value], value.type) if types.is_tensor(value.type) else value.type


def infer(
    module: ModuleOp,
    rounds: int = DEFAULT_ROUNDS,
    given: Mapping[SSAValue, Fact] = {},
    *,
    lists: bool = False,
) -> Inference:
    """What is known of the tensors of `module`, taking its types, and what is `given`, on trust.

    What a list or variable holds is learnt from one round and used in the next, in at most `rounds`.
    With `lists`, the length of each list and the shapes written to it are followed too, as upstream does not.
    """
    flows = Flows(module)
    stated = _stated_facts(flows)
    _state(stated, given)
    solver = _ShapeSolver(flows, stated, lists)
    inference = solver.solve()
    for _ in range(rounds - 1):
        containers = Containers(flows, inference.facts)
        pads = [op for op in flows.ops if isinstance(op, tf.PadOp | tf.PadV2Op)] if lists else ()
        containers.hints.update(
            {op.output: fact for op in pads if (fact := padded_shape(op, inference.facts))}
        )
        if not containers.hints:
            break
        _state(stated, containers.hints)
        solver.forget(containers.hints)
        element_shapes = inference.element_shapes | containers.element_shapes
        inference = solver.solve()
        inference.element_shapes = element_shapes
    return inference


def _state(stated: dict[SSAValue, Fact], more: Mapping[SSAValue, Fact]) -> None:
    for value, fact in more.items():
        if types.shapes_compatible(fact.shape, stated[value].shape):
            stated[value] = facts.meet(stated[value], fact)


def _stated_facts(flows: Flows) -> dict[SSAValue, Fact]:
    """What types and attributes say of each value, before any rule has run."""
    stated: dict[SSAValue, Fact] = {}
    for op in flows.ops:
        for value in op.results:
            stated[value] = facts.of_type(value.type)
        if op.regions and type(op) is not executor.IslandOp:
            stated.update((each, facts.of_type(each.type)) for block in blocks_of(op) for each in block.args)
        if isinstance(op, tf.ZerosLikeOp) and types.shape_of(op.x.type) is not None:
            stated[op.y] = stated[op.y]._replace(shape=None)  # As upstream, go by the operand alone.
        if isinstance(op, tf.FunctionalOp) and len(listed := stated_outputs(op)) == len(op.results):
            _state(stated, dict(zip(op.results, listed, strict=True)))
    stated.update(dict.fromkeys(connect_reshaping_assignments(flows), UNKNOWN))
    return stated


def _fed_ops(flows: Flows) -> set[Operation]:
    main = flows.symbols.get(MAIN)
    if main is None or not (names := set(fed_names(main))):
        return set()
    return {op for op in walk(main) if type(op) is not executor.IslandOp and node_name(op) in names}


class _ShapeSolver:
    def __init__(self, flows: Flows, stated: dict[SSAValue, Fact], follows_lists: bool):
        self._flows, self._stated, self._follows_lists = flows, stated, follows_lists
        self._fed = _fed_ops(flows)
        self._ruled = [op for op in flows.ops if self._has_rule(op)]
        self._readers: dict[SSAValue, list[int]] = {}
        for index, op in enumerate(self._ruled):
            for value in op.operands:
                self._readers.setdefault(value, []).append(index)
        self._latest: dict[object, tuple[list[Fact], list[Fact]]] = {}
        """Each op's operands and results when it last ran. A later round changes few of them."""

    def _start(self) -> None:
        self._inference = Inference(self._flows)
        self._facts = self._inference.facts
        self._missing = [len(op.operands) for op in self._ruled]
        # Ops run in sweeps, so that one with many operands does not run again for each of them.
        self._queue = [(0, index) for index, count in enumerate(self._missing) if not count]
        self._queued = {index for _, index in self._queue}
        self._current = (0, -1)

    def forget(self, restated: Iterable[SSAValue]) -> None:
        """The ops of these values may no longer fit what is stated."""
        for value in restated:
            self._latest.pop(value.owner, None)

    def _has_rule(self, op: Operation) -> bool:
        is_ours = isinstance(op, tf.TFOp) or op.name in ("arith.constant", "tensor.cast")
        return is_ours and op not in self._flows.structural and not isinstance(op, tf.YieldOp)

    def solve(self) -> Inference:
        self._start()
        flows, ruled = self._flows, set(self._ruled)
        for op in flows.ops:
            if op in self._fed or (op not in flows.structural and op not in ruled):
                is_source = isinstance(op, executor.NextIterationSourceOp)
                self._reach_all(() if is_source else op.results)
            if op.regions and op not in flows.structural:
                for block in blocks_of(op)[isinstance(op, FuncOp) :]:
                    self._reach_all(block.args)
        for value, fact in flows.seeds:
            self._reach(value, fact)
        self._run()
        # What is left is out of reach of any input: recursion, or a loop with no way in.
        for value in self._stated:
            if value not in self._facts and types.is_tensor(value.type):
                self._reach(value, UNKNOWN)
                self._run()
        self._find_misfits()
        return self._inference

    def _reach_all(self, values: Iterable[SSAValue]) -> None:
        for value in values:
            self._reach(value, UNKNOWN)

    def _reach(self, value: SSAValue, fact: Fact) -> None:
        """Record that `value` may be a tensor of which `fact` holds, and pass that on."""
        pending = [(value, fact)]
        while pending:
            value, fact = pending.pop()
            stated, old = self._stated[value], self._facts.get(value)
            if (first := self._flows.fixed_loop_values.get(value)) is not None:
                shape = self._facts.get(first, UNKNOWN).shape
                if types.shapes_compatible(shape, fact.shape):
                    fact = fact._replace(shape=dims.merge(shape, fact.shape))
            try:
                fact = facts.meet(stated, fact)
            except Contradiction:
                fact = stated
            if old is not None and (fact := facts.join(old, fact)) == old:
                continue
            self._facts[value] = fact
            for target, change, _ in self._flows.edges.get(value, ()):
                pending.append((target, fact if change is None else change(fact)))
            for index in self._readers.get(value, ()):
                self._missing[index] -= old is None
                if not self._missing[index] and index not in self._queued:
                    sweep, position = self._current
                    self._queued.add(index)
                    heappush(self._queue, (sweep + (index <= position), index))

    def _run(self) -> None:
        contradictions = self._inference.contradictions
        while self._queue:
            self._current = heappop(self._queue)
            self._queued.remove(self._current[1])
            op = self._ruled[self._current[1]]
            contradictions.pop(op, None)
            try:
                found = self._results(op)
            except Contradiction as contradiction:
                contradictions[op] = str(contradiction)
                found = [UNKNOWN] * len(op.results)
            for result, fact in zip(op.results, found, strict=True):
                if fact is not facts.NEVER:
                    drops_list = fact.as_list and not self._follows_lists
                    self._reach(result, fact._replace(as_list=None) if drops_list else fact)

    def _results(self, op: Operation) -> list[Fact]:
        operands = [self._facts[value] for value in op.operands]
        if op.results and (constant := tf.constant_value(op.results[0])) is not None:
            fact, stated = facts.of_constant(constant), self._stated[op.results[0]].shape
            # Upstream's text has constants of one element whose types give them another rank.
            return [fact._replace(shape=stated) if dims.product(stated) == dims.product(fact.shape) else fact]
        if not isinstance(op, tf.TFOp):
            return operands or [UNKNOWN]
        if operands and operands[0].as_list and isinstance(op, tf.AddNOp | tf.ZerosLikeOp | tf.CastOp):
            return [reduce(facts.join, operands)]
        latest = self._latest.get(op)
        if latest is None or latest[0] != operands:
            rule = _on_host if isinstance(op, tf.InternalXlaHostComputeMlirOp) else infer_results
            self._require_fit(op, found := rule(op, operands))
            latest = self._latest[op] = operands, contents.evaluate(op, operands, found)
        return latest[1]

    def _require_fit(self, op: Operation, found: list[Fact]) -> None:
        for index, (result, fact) in enumerate(zip(op.results, found, strict=True)):
            if not types.shapes_compatible(fact.shape, self._stated[result].shape):
                raise Contradiction(
                    f"gives shape {dims.text(fact.shape)} for result #{index}, of type '{result.type}'"
                )

    def _find_misfits(self) -> None:
        for source, edges in self._flows.edges.items():
            fact = self._facts.get(source, UNKNOWN)
            for target, change, call in edges:
                given, stated = fact if change is None else change(fact), self._stated[target]
                if given is not self._facts.get(target) and not _fits(given, stated):
                    self._inference.misfits.append(source)
                    if call is not None and not types.shapes_compatible(given.shape, stated.shape):
                        self._inference.contradictions[call] = (
                            f"passes a tensor of shape {dims.text(given.shape)} for an argument of type "
                            f"'{target.type}'"
                        )


def _on_host(op: Operation, operands: list[Fact]) -> list[Fact]:
    """The op holds the host's function as text, which is inferred as a module of its own."""
    unknown = [UNKNOWN] * len(op.results)
    try:
        module = parse_module(attrs.get_str(op, "host_mlir_module") or "")
    except CompileError:
        return unknown
    function = SymbolTable(module).get("host_func")
    if function is None or (returned := function.get_return_op()) is None:
        return unknown
    if (len(function.args), len(returned.operands)) != (len(operands), len(op.results)):
        return unknown
    known = infer(module, given=dict(zip(function.args, operands, strict=True))).facts
    return [known[value] for value in returned.operands]


def _fits(given: Fact, stated: Fact) -> bool:
    inner = zip(given.subtypes, stated.subtypes, strict=False)
    return types.shapes_compatible(given.shape, stated.shape) and all(
        types.cast_compatible(*pair) for pair in inner
    )
