"""`-tf-lower-functional-control-flow`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TypeVar, cast

from xdsl.dialects.builtin import ModuleOp, i1, i32
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Attribute, Operation, SSAValue

from tfdialect.dialects import executor, tf
from tfdialect.dialects.executor import CONTROL, GraphOp, IslandOp, NodeOp, graph_of, graph_problem
from tfdialect.dialects.executor.graph_view import GraphView
from tfdialect.dialects.forms import Form
from tfdialect.dialects.value_flow import called_functions
from tfdialect.ir import attrs, functions, types
from tfdialect.ir.diagnostics import CompileError, OpError
from tfdialect.ir.locations import node_location, node_name
from tfdialect.ir.names import Names
from tfdialect.ir.node_names import EntryNames, split_tensor_name
from tfdialect.ir.symbols import SymbolTable, is_private, references, use_counts
from tfdialect.ir.traversal import walk
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import literal, placement

from ..analysis.calls import callers_first, require_bounded
from ..analysis.effects import Effects
from ..base import Pass
from ..transforms.bodies import erasing_orphans
from ..transforms.pruning import prune_function

_Node = TypeVar("_Node", bound=NodeOp)
_PREDICATE = types.scalar_type(i1)


def _is_lowered(op: Operation | None) -> bool:
    return isinstance(op, tf.FunctionalOp | CallOp)


def _graph(function: FuncOp) -> GraphOp:
    if (problem := graph_problem(function)) is not None:
        advice = "" if function.is_declaration else "; run -tf-dialect-to-executor-v2 first"
        raise CompileError(f"@{function.sym_name.data} cannot be lowered: {problem[0]}{advice}", problem[1])
    graph = graph_of(function)
    assert graph is not None
    return graph


class _Lowering:
    """Replaces one node. The new nodes go before it, and the last of them takes its name.

    A function starts when all of its inputs are there, is dead if any is, and gives its results when it has
    ended. So all that is inlined waits for one node, the gate, and the last node waits for the effects.
    """

    def __init__(self, island: IslandOp, op: Operation, symbols: SymbolTable, names: Names, frames: Names):
        self._island, self._op, self._names, self._frames = island, op, names, frames
        self._functions = called_functions(op, symbols)
        self._name = node_name(op) or names.invent(op.name.partition(".")[2])
        self.inlined: list[NodeOp] = []

    def run(self) -> None:
        op, island = self._op, self._island
        inputs = [self._copy(value, "input") for value in op.operands]
        gate = self._after("start", [*(each.control for each in inputs), *island.control_inputs])
        values = [each.outputs[0] for each in inputs]
        if isinstance(op, tf.WhileOp):
            results, effects = self._loop(values, gate)
        elif isinstance(op, tf.IfOp | tf.CaseOp):
            results, effects = self._branches(values[0], values[1:], gate)
        else:
            results, effects = self._inline(self._functions[0], "", values, gate)
        kind = ("NoOp", "Identity", "IdentityN")[min(len(results), 2)]
        last = self._wrap(tf.create(kind, results, op.result_types), None, [*effects, gate])
        edit.replace_op(island, last.results)

    def _place(self, node: _Node, name: str | None) -> _Node:
        op = node.body_ops()[0] if isinstance(node, IslandOp) else node
        full = self._name if name is None else self._names.invent(f"{self._name}/{name}")
        for each in walk(node):
            each.location = node_location(op.name.split(".")[1], full)
        for key, value in placement(self._op).items():
            if not attrs.get_str(op, key):
                attrs.put(op, key, value)
        return edit.insert_before(self._island, node)

    def _wrap(self, op: Operation, name: str | None, controls: Sequence[SSAValue] = ()) -> IslandOp:
        return self._place(IslandOp.wrap(op, list(dict.fromkeys(controls))), name)

    def _copy(self, value: SSAValue, name: str, controls: Sequence[SSAValue] = ()) -> IslandOp:
        """Its control token is dead when `value` is, as that of a Switch is not."""
        return self._wrap(tf.create("Identity", [value], [types.without_ref(value.type)]), name, controls)

    def _after(self, name: str, controls: Sequence[SSAValue]) -> SSAValue:
        return self._wrap(tf.create("NoOp"), name, controls).control

    def _route(
        self,
        kind: type[_Node],
        name: str,
        operands: Sequence[SSAValue],
        *outputs: Attribute,
        **given: attrs.Value,
    ) -> _Node:
        properties = {key: attrs.to_attribute(value) for key, value in given.items()}
        return self._place(
            kind.create(operands=operands, result_types=[*outputs, CONTROL], properties=properties), name
        )

    def _merge(self, choices: Sequence[SSAValue], type_: Attribute | None = None) -> executor.MergeOp:
        type_ = type_ or reduce(types.join_types, [value.type for value in choices])
        return self._route(executor.MergeOp, "Merge", choices, type_, types.scalar_type(i32))

    def _truth(self, value: SSAValue, controls: Sequence[SSAValue]) -> SSAValue:
        kind = "Identity" if value.type == _PREDICATE else "ToBool"
        return self._wrap(tf.create(kind, [value], [_PREDICATE]), "predicate", controls).outputs[0]

    def _inline(
        self, function: FuncOp, scope: str, arguments: Sequence[SSAValue], gate: SSAValue
    ) -> tuple[list[SSAValue], list[SSAValue]]:
        """Gives the results, and control tokens for the effects. All are dead if the gate is."""
        graph, frames = _graph(function), dict[str, str]()
        values: dict[SSAValue, SSAValue] = {
            argument: self._copy(given, f"{scope}argument", [gate]).outputs[0]
            for argument, given in zip(function.args, arguments, strict=True)
            if argument.first_use is not None
        }
        loose: list[SSAValue] = []
        view = GraphView(graph)
        depths = dict(zip(view.nodes, view.depths({"Enter": 1, "Exit": -1}), strict=True))
        for old in cast(list[NodeOp], graph.body_ops()):
            node = edit.clone(old, values)
            op = node.body_ops()[0] if isinstance(node, IslandOp) else node
            if isinstance(node, IslandOp) and not node.operands and not op.operands:
                node.operands = [gate]
            elif isinstance(node, executor.EnterOp):
                frame = frames.get(node.frame_name) or self._frames.invent(f"{self._name}/{node.frame_name}")
                attrs.put(node, "frame_name", frames.setdefault(node.frame_name, frame))
            attrs.remove(op, "_class")  # It names nodes of the function.
            name = node_name(old.body_ops()[0] if isinstance(old, IslandOp) else old)
            self.inlined.append(self._place(node, f"{scope}{name or op.name.split('.')[1]}"))
            if (
                node.results
                and all(result.first_use is None for result in old.results)
                and not depths.get(old)
            ):
                loose.append(node.control)
        fetched = [values[value] for value in graph.fetch.operands]
        effects = [*filter(executor.is_control, fetched), *loose]
        if effects and any(not isinstance(node, IslandOp) for node in graph.body_ops()):
            # One in a branch of the function's own may be dead, and the function is not.
            effects = [self._route(executor.ControlTriggerOp, f"{scope}effects", effects).control]
        returned = function.get_return_op()
        assert returned is not None
        values.update(zip(graph.results, fetched, strict=False))
        return [values[value] for value in returned.operands], effects

    def _branches(
        self, selector: SSAValue, arguments: Sequence[SSAValue], gate: SSAValue
    ) -> tuple[list[SSAValue], list[SSAValue]]:
        count, is_if = len(self._functions), isinstance(self._op, tf.IfOp)
        selector = (
            self._truth(selector, [gate]) if is_if else self._copy(selector, "index", [gate]).outputs[0]
        )

        def switch(value: SSAValue) -> Sequence[SSAValue]:
            if is_if:
                return self._route(
                    executor.SwitchOp, "Switch", [value, selector], value.type, value.type
                ).outputs[::-1]
            return self._route(
                executor.SwitchNOp, "Switch", [value, selector], *[value.type] * count, num_outs=count
            ).outputs

        pivots = switch(selector)
        switched = [
            switch(value) if any(each.args[index].first_use for each in self._functions) else pivots
            for index, value in enumerate(arguments)
        ]
        returned: list[list[SSAValue]] = []
        ends: list[tuple[SSAValue, list[SSAValue]]] = []
        for index, function in enumerate(self._functions):
            scope = ("then/", "else/")[index] if is_if else f"branch_{index}/"
            pivot = self._copy(pivots[index], f"{scope}pivot")
            results, effects = self._inline(
                function, scope, [each[index] for each in switched], pivot.control
            )
            returned.append(results)
            ends.append((pivot.outputs[0], effects))
        merged: list[SSAValue] = [self._merge(choices).output for choices in zip(*returned, strict=True)]
        if not any(effects for _, effects in ends):
            return merged, []
        return merged, [
            self._merge([self._copy(pivot, "end", effects).outputs[0] for pivot, effects in ends]).control
        ]

    def _loop(self, initial: Sequence[SSAValue], gate: SSAValue) -> tuple[list[SSAValue], list[SSAValue]]:
        op, (condition, body) = self._op, self._functions
        stated = [
            op.result_types,
            *(functions.input_types(each) for each in self._functions),
            functions.output_types(body),
        ]
        carried = [
            reduce(types.join_types, map(types.without_ref, each), first.type)
            for first, *each in zip(initial, *stated, strict=True)
        ]
        if not initial:  # Something must go round.
            initial = self._wrap(tf.ConstOp(literal(0)), "nothing", [gate]).outputs
            carried = [initial[0].type]
        frame, limit = (
            self._frames.invent(self._name),
            attrs.get_int(op, "parallel_iterations") or executor.DEFAULT_PARALLEL_ITERATIONS,
        )
        sources: list[executor.NextIterationSourceOp] = []
        merges: list[executor.MergeOp] = []
        for value, type_ in zip(initial, carried, strict=True):
            enter = self._route(
                executor.EnterOp,
                "Enter",
                [value, gate],
                value.type,
                frame_name=frame,
                is_constant=False,
                parallel_iterations=limit,
            )
            sources.append(
                self._route(executor.NextIterationSourceOp, "NextIteration", [], type_, executor.TOKEN)
            )
            merges.append(self._merge([enter.output, sources[-1].output], type_))
        count, start = len(op.operands), self._after("cond/start", [each.control for each in merges])
        (predicate,), effects = self._inline(
            condition, "cond/", [each.output for each in merges[:count]], start
        )
        goes_on = self._route(
            executor.LoopCondOp, "LoopCond", [self._truth(predicate, effects)], _PREDICATE
        ).output
        switches = [
            self._route(executor.SwitchOp, "Switch", [each.output, goes_on], type_, type_)
            for each, type_ in zip(merges, carried, strict=True)
        ]
        pivot = self._copy(switches[0].true_output, "body/pivot")
        following, effects = self._inline(
            body, "body/", [each.true_output for each in switches[:count]], pivot.control
        )
        for source, value in zip(sources, following or pivot.outputs, strict=True):
            # The next condition waits for every variable, so one of them can wait for the effects.
            operands = [source.token, value, *(effects if source is sources[0] else ())]
            edit.insert_before(
                self._island,
                executor.NextIterationSinkOp.create(
                    operands=operands, location=source.location, attributes=source.attributes
                ),
            )
        exits = [
            self._route(executor.ExitOp, "Exit", [each.false_output], each.false_output.type)
            for each in switches
        ]
        return [each.output for each in exits[:count]], [exits[0].control]


def _check(symbols: SymbolTable) -> list[FuncOp]:
    """Refuse what cannot be lowered before anything changes. Gives the functions that are inlined."""
    calls = {
        function: [
            callee
            for op in filter(_is_lowered, walk(function.body))
            for callee in called_functions(op, symbols)
        ]
        for function in symbols.functions()
    }
    order, recursive = callers_first(calls)
    for function in filter(recursive.__contains__, order):
        raise CompileError(f"@{function.sym_name.data} calls itself, so it cannot be inlined", function)
    require_bounded(order, calls)
    callees = list(dict.fromkeys(callee for each in calls.values() for callee in each))
    for function in filter(calls.get, calls):
        _graph(function)
    for trigger in (
        node
        for each in callees
        for node in _graph(each).body_ops()
        if isinstance(node, executor.ControlTriggerOp)
    ):
        raise OpError(trigger, "cannot be inlined: it would fire though its function is not called")
    return callees


def _lower_in(function: FuncOp, symbols: SymbolTable) -> None:
    ops = list(walk(function.body))
    entry = EntryNames.of(function)
    stated = () if entry is None else (*entry.inputs, *entry.outputs, *entry.control_outputs)
    names = Names(
        taken=[*filter(None, map(node_name, ops)), *(split_tensor_name(each)[0] for each in stated)]
    )
    frames = Names(taken=[op.frame_name for op in ops if isinstance(op, executor.EnterOp)])
    for node in ops:
        if isinstance(node, IslandOp) and _is_lowered(op := node.wrapped_op()) and op is not None:
            lowering = _Lowering(node, op, symbols, names, frames)
            lowering.run()
            ops += lowering.inlined


@dataclass(frozen=True)
class LowerFunctionalControlFlow(Pass):
    """Turn If, Case and While into Switch, Merge and frames, and inline calls.

    This undoes `-tf-functionalize-control-flow`, for a runtime that has no functions. Each op's name stays
    with its results, and a node of its functions is named `op/node`. As before, nothing of an op runs if one
    of its inputs is dead, and its results wait for its effects. A Case becomes a `_SwitchN`.

    The functions go. One that another op names, such as a dataset's, stays and is lowered too. Recursion is
    an error.
    """

    name = "tf-lower-functional-control-flow"
    requires = Form.DATAFLOW | Form.GRAPH | Form.FUNCTIONAL

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        callees, effects = _check(symbols), Effects(symbols)
        for callee in callees:
            prune_function(callee, effects)
        inlined = Counter(name for op in filter(_is_lowered, walk(module)) for name in references(op))
        otherwise_used = use_counts(module) - inlined
        with erasing_orphans(module):
            # Callers first, so that each takes its callees as they were.
            for function in reversed(symbols.callees_first()):
                name = function.sym_name.data
                if not is_private(function) or name not in inlined or name in otherwise_used:
                    _lower_in(function, symbols)
