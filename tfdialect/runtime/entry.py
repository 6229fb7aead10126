"""A function as its users see it: tensors and nodes with names, some of which are fed and some fetched."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from ..dialects import device, tf
from ..dialects.executor import GraphOp, IslandOp, NextIterationSinkOp, NodeOp
from ..dialects.executor.interface import PLACEHOLDERS
from ..ir import attrs, functions
from ..ir.diagnostics import CompileError
from ..ir.locations import name_in, node_name
from ..ir.node_names import EntryNames, split_tensor_name
from ..ir.traversal import captured_values, defining_op, inner_ops, reachable
from ..ops import transfers  # noqa: F401  # pyright: ignore[reportUnusedImport]
from . import control, kernels, replicas, scalars, variants  # noqa: F401  # pyright: ignore[reportUnusedImport]
from .graphs import GraphPlan
from .program import Program, ends_block, run_block, run_region
from .scheduler import Task
from .state import Context, Environment, Run, RuntimeState, Value

DEFAULT_MAX_STEPS = 2_000_000
_TRANSPARENT = (GraphOp, IslandOp, device.LaunchOp, device.ClusterOp, device.ParallelExecuteOp)
"""Ops whose bodies run once, so that what is in them can be fetched."""


def canonical(name: str) -> str:
    node, port = split_tensor_name(name)
    return f"{node}:{port}"


def _outputs(op: Operation) -> Sequence[SSAValue]:
    return op.outputs if isinstance(op, NodeOp) else op.results


class Entry:
    """The names in a function. Arguments and results are also `arg0`, `result0` and so on."""

    def __init__(self, function: FuncOp):
        self.function = function
        self.declared = EntryNames.of(function) or EntryNames()
        self.nodes: dict[str, Operation] = {}
        self._find_nodes(function.body.blocks[0])
        last = function.body.blocks[0].last_op
        self.is_one_block = function.body.first_block is function.body.last_block
        self.returned = list(last.operands) if last is not None and self.is_one_block else []
        self.result_names = self._names(
            self.declared.outputs, "result", len(functions.output_types(function))
        )
        self.argument_names = self._names(self.declared.inputs, "arg", len(function.args))
        self.tensors: dict[str, SSAValue] = {}
        """By canonical name. These come before the nodes."""
        for prefix, names, values in (
            ("result", self.result_names, self.returned),
            ("arg", self.argument_names, function.args),
        ):
            for index, (name, value) in enumerate(zip(names, values, strict=False)):
                self.tensors[canonical(name)] = value
                if f"{prefix}{index}" not in self.nodes:
                    self.tensors.setdefault(f"{prefix}{index}:0", value)
        for argument, entries in zip(function.args, functions.argument_attributes(function), strict=True):
            given = attrs.as_str(entries.get("tf._user_specified_name")) or name_in(argument.location)
            if given and given not in self.nodes:
                self.tensors.setdefault(canonical(given), argument)

    @staticmethod
    def _names(declared: Sequence[str], prefix: str, count: int) -> list[str]:
        return [declared[index] if index < len(declared) else f"{prefix}{index}" for index in range(count)]

    def _find_nodes(self, root: Block | Operation) -> None:
        """Where several ops have one name, a pass made them from one node, and the last gives its value."""
        for op in inner_ops(root):
            if isinstance(op, _TRANSPARENT):
                self._find_nodes(op)
            elif (name := node_name(op)) and not ends_block(op) and not isinstance(op, NextIterationSinkOp):
                self.nodes[name] = op

    def find(self, name: str) -> SSAValue | Operation | None:
        """The tensor of this name, or the node if it has no outputs."""
        if canonical(name) in self.tensors:
            return self.tensors[canonical(name)]
        node, port = split_tensor_name(name)
        if (op := self.nodes.get(node)) is None:
            return None
        return _outputs(op)[port] if port < len(_outputs(op)) else op if name == node else None

    def require(self, name: str) -> SSAValue | Operation:
        if (found := self.find(name)) is not None:
            return found
        known = [*self.nodes, *(each.removesuffix(":0") for each in self.tensors)]
        close = [each for each in known if each.lower() == name.lower()] or get_close_matches(
            name, known[:5000], 1
        )
        advice = f"; did you mean '{close[0]}'?" if close else ""
        raise CompileError(f"@{self.function.sym_name.data} has no tensor or node '{name}'{advice}")


def _only_computes(op: Operation) -> bool:
    if not isinstance(op, tf.TFOp) or op.signature is None:
        return False
    return op.kind in PLACEHOLDERS or (kernels.has_kernel(op.kind) and not op.signature.stateful)


class Selection:
    """What has to run to give some tensors and to reach some nodes, with others fed.

    In a graph that is what they depend on. Ops in sequence all run, but for unused ones that only compute.
    With no `wanted`, the function runs as a call runs it.
    """

    def __init__(
        self,
        module: ModuleOp,
        entry: Entry,
        fed: Iterable[SSAValue],
        wanted: Sequence[SSAValue | Operation] | None,
        everything: bool = False,
    ):
        self.entry = entry
        self.program = Program(module, fed, [each for each in wanted or () if isinstance(each, SSAValue)])
        self.program.runs_unfetched_nodes = everything
        self.arguments = list(entry.function.args)
        """Those that are used."""
        if wanted is not None and entry.is_one_block:
            self._select(entry.function.body.block, wanted)

    def _select(self, block: Block, wanted: Sequence[SSAValue | Operation]) -> None:
        program = self.program
        used = {each for each in wanted if isinstance(each, SSAValue)}
        ops = (defining_op(each) if isinstance(each, SSAValue) else each for each in wanted)
        named = set(reachable(filter(None, ops), lambda op: filter(None, [op.parent_op()])))
        kept: list[Operation] = []
        for op in reversed(block.ops):
            if ends_block(op) or (_only_computes(op) and op not in named and used.isdisjoint(op.results)):
                continue
            kept.append(op)
            if isinstance(op, GraphOp):
                used.update(self._select_nodes(op, named, used))
            elif not program.is_fed(op):
                used.update(captured_values(op))
        program.selections[block] = kept[::-1]
        self.arguments = [argument for argument in block.args if argument in used]

    def _select_nodes(self, graph: GraphOp, named: set[Operation], used: set[SSAValue]) -> list[SSAValue]:
        """Gives the values from outside that the chosen nodes use."""
        fetched = list(graph.fetch.operands)
        values = [value for value, result in zip(fetched, graph.results, strict=False) if result in used]
        if not used.isdisjoint(graph.results):  # A function's results come with its control outputs.
            values += fetched[len(graph.results) :]
        roots = [
            op for value in values if (op := defining_op(value)) is not None and op.parent is graph.block
        ]
        self.program.selections[graph] = roots + [op for op in graph.block.ops if op in named]
        return values + [
            value for inputs in self.program.cached(GraphPlan, graph).inputs.values() for value in inputs
        ]

    def run(
        self, runtime: RuntimeState, feeds: Mapping[SSAValue, Value], max_steps: int
    ) -> tuple[Run, list[Value]]:
        """The finished run, whose `fetched` lacks dead tensors, and what the function returns."""
        run = Run(self.program, runtime, max_steps, dict(feeds))
        with np.errstate(all="ignore"):
            try:
                return run, run.scheduler.run(self._main(Context(run)))
            except kernels.FAILURES as error:
                raise kernels.failure(self.entry.function, error) from None

    def _main(self, context: Context) -> Task[list[Value]]:
        run, function = context.run, self.entry.function
        run.runtime.entered(function)
        environment: Environment = {
            key: value for key, value in run.fed.items() if isinstance(key, BlockArgument)
        }
        if self.entry.is_one_block:
            results = yield run_block(context, function.body.block, environment)
        else:
            results = yield run_region(context, function.body, [run.fed[each] for each in function.args], {})
        run.fetched.update({key: value for key, value in run.fed.items() if key in run.program.watched})
        run.fetched = {
            key: context.tensor(value, key.type) for key, value in run.fetched.items() if value is not None
        }
        return [context.tensor(value) for value in results]
