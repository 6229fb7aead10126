"""Where values go unchanged: through regions, graph nodes, calls and loops. These need no shape rule."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, OpResult, SSAValue

from tfdialect.dialects import device, executor, tf
from tfdialect.dialects.tf_type import ShapeAttr
from tfdialect.dialects.value_flow import ValueFlow, call_arguments, called_functions, value_flow
from tfdialect.ir import attrs, facts, symbols, types
from tfdialect.ir.facts import SCALAR, Fact
from tfdialect.ir.node_names import CALLED_FROM_OUTSIDE, ENTRY_FUNCTION, MAIN
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import enclosing, walk
from tfdialect.rewrite.values import origin

_MAPPING_DATASETS: dict[type[Operation], int] = {
    tf.MapDatasetOp: 0,
    tf.FlatMapDatasetOp: 0,
    tf.ParallelMapDatasetOp: 1,
    tf.ParallelMapDatasetV2Op: 1,
    tf.InterleaveDatasetOp: 2,
    tf.MapAndBatchDatasetOp: 3,
    tf.FilterDatasetOp: 0,
    tf.TakeWhileDatasetOp: 0,
    tf.ReduceDatasetOp: 0,
}
"""Ops whose function gets a dataset's elements, and how many operands follow those that it captures."""


class FlowEdge(NamedTuple):
    target: SSAValue
    change: Callable[[Fact], Fact] | None = None
    call: Operation | None = None
    """The op that is at fault if the value does not fit the target."""


def stated_outputs(op: Operation) -> list[Fact]:
    listed = attrs.get_list(op, "output_shapes") or ()
    return [Fact(each.data if isinstance(each, ShapeAttr) else None) for each in listed]


def is_entry(function: FuncOp) -> bool:
    marks = ENTRY_FUNCTION, CALLED_FROM_OUTSIDE, "tf_saved_model.exported_names"
    is_marked = function.sym_name.data == MAIN or any(attrs.has(function, mark) for mark in marks)
    return is_marked and not symbols.is_private(function)


def _widened(stated: Fact, first: Fact) -> Fact:
    """A loop variable whose stated result differs from its first value must take both shapes."""
    if types.shapes_compatible(stated.shape, first.shape):
        return first
    return Fact(types.join_shapes(stated.shape, first.shape), first.subtypes)


class Flows:
    """The edges along which facts are joined, and the facts that enter from outside them."""

    def __init__(self, module: ModuleOp):
        self.symbols = SymbolTable(module)
        self.ops = list(walk(module))
        self.edges: dict[SSAValue, list[FlowEdge]] = {}
        self.seeds: list[tuple[SSAValue, Fact]] = []
        self.structural: set[Operation] = set()
        """Ops whose results the edges give. Their operands go nowhere but along the edges."""
        self.callers: dict[FuncOp, list[Operation]] = {}
        self.fixed_loop_values: dict[SSAValue, SSAValue] = {}
        """For each value that goes round a loop whose shapes cannot change, the one that it starts as."""
        unseen_callers: set[FuncOp] = set()
        for op in self.ops:
            if not self._connect(op) and (op.attributes or op.properties):
                unseen_callers.update(self.symbols.callees(op))
        for function in self.symbols.functions():
            is_open = function in unseen_callers or function not in self.callers or is_entry(function)
            if is_open and not function.is_declaration:
                self.seeds += [(argument, facts.UNKNOWN) for argument in function.args]

    def add(self, source: SSAValue, edge: FlowEdge) -> None:
        if types.is_tensor(edge.target.type):
            self.edges.setdefault(source, []).append(edge)

    def _link(self, sources: Iterable[SSAValue], targets: Iterable[SSAValue]) -> None:
        for source, target in zip(sources, targets, strict=False):
            self.add(source, FlowEdge(target))

    def _connect(self, op: Operation) -> bool:
        """Add the edges of `op`, and say whether they cover all that it passes to functions."""
        if type(op) is executor.IslandOp and not op.attributes:  # As below, but a graph has very many.
            self.structural.update((op, last := op.last_op))
            self._link(last.operands, op.results)
            self.seeds.append((op.control, facts.UNKNOWN))
            return True
        if isinstance(op, executor.LoopCondOp):
            self.seeds.append((op.output, SCALAR))
            self.structural.add(op)
        if (flow := value_flow(op)) is None:
            names_functions = isinstance(op, tf.TFOp) and (
                op.signature is None or op.signature.names_functions
            )
            return names_functions and self._connect_functions(cast(tf.TFOp, op))
        if call_arguments(op) is not None:
            if any(name not in self.symbols for name in symbols.references(op)):
                return False
            flow = replace(flow, functions=called_functions(op, self.symbols))
        return self._follow(flow) and len(self.symbols.callees(op)) == len(set(flow.functions))

    def _follow(self, flow: ValueFlow) -> bool:
        op = flow.op
        if any(each.is_declaration or len(each.args) != len(flow.arguments) for each in flow.functions):
            return False
        self.structural.update([op], *flow.exits)
        for callee in flow.functions:
            self.callers.setdefault(callee, []).append(op)
        always_runs = flow.functions and not isinstance(op, tf.ControlFlowOp)
        may_change = flow.is_loop and attrs.has(op, "shape_invariant")
        # XLA compiles a loop only if its shapes stay the same.
        is_fixed = flow.is_loop and not may_change and enclosing(op, device.ClusterOp) is not None
        for target in (*(argument for body in flow.bodies for argument in body.args), *op.results):
            entering, leaving = flow.entering(target), flow.leaving(target)
            stated = facts.of_type(op.results[cast(OpResult, target).index].type) if may_change else None
            for source in entering:
                self.add(
                    source,
                    FlowEdge(target, stated and partial(_widened, stated), op if always_runs else None),
                )
                if is_fixed:
                    self.fixed_loop_values[target] = source
            self._link(leaving, [target] * len(leaving))
            if not entering and not leaving:
                self.seeds.append((target, SCALAR if isinstance(op, executor.MergeOp) else facts.UNKNOWN))
        return True

    def _connect_functions(self, op: tf.TFOp) -> bool:
        """For ops that give their functions something other than their operands."""
        if isinstance(op, tf.XlaHostComputeOp):
            for received in host_receives(op, self.symbols):
                self.structural.add(received)
                self._link(op.operands, received.results)
            return False
        callees = self.symbols.callees(op)
        if not callees or any(callee.is_declaration for callee in callees):
            return False
        if op.definition.scalar_functions:
            self.seeds += [(argument, SCALAR) for callee in callees for argument in callee.args]
        elif len(callees) != 1:
            return False
        elif isinstance(op, tf.TPUPartitionedCallOp):
            return self._follow(ValueFlow(op, callees, op.args))
        elif type(op) not in _MAPPING_DATASETS or not self._connect_dataset(op, callees[0]):
            return False
        for callee in callees:
            self.callers.setdefault(callee, []).append(op)
        return True

    def _connect_dataset(self, op: tf.TFOp, function: FuncOp) -> bool:
        """The function takes a reduction's state, then an element, then the captured operands."""
        states = stated_outputs(op) if isinstance(op, tf.ReduceDatasetOp) else []
        captured = op.operands[1 + len(states) : len(op.operands) - _MAPPING_DATASETS[type(op)]]
        end = len(function.args) - len(captured)
        if end < len(states) or len(op.operands) <= len(states):
            return False
        self._link(op.operands[1:], function.args[: len(states)])
        self.seeds += zip(function.args, states, strict=False)
        self._link(captured, function.args[end:])
        components, producer = function.args[len(states) : end], origin(op.operands[0]).owner
        is_dataset = isinstance(producer, tf.TFOp) and "Dataset" in producer.kind
        element = stated_outputs(producer) if isinstance(producer, Operation) and is_dataset else []
        if len(element) != len(components):
            element = [facts.UNKNOWN] * len(components)
        self.seeds += zip(components, element, strict=True)
        return True


def host_receives(op: Operation, table: SymbolTable) -> list[Operation]:
    """The ops that get the operands of an XlaHostCompute, in its shape inference graph."""
    function = table.get(attrs.get_symbol(op, "shape_inference_graph"))
    if function is None:
        return []
    key, kinds = attrs.get_str(op, "send_key"), (tf.InternalXlaRecvAtHostOp, tf.InternalXlaRecvAtHostV2Op)
    receives = (each for each in walk(function) if isinstance(each, kinds) and each.key == key)
    return [each for each in receives if len(each.results) == len(op.operands)]
