"""Writes `main` as a GraphDef's nodes, with its arguments and results under the names that users know."""

from collections.abc import Iterable, Mapping, Sequence

from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, BlockArgument, Operation, OpResult, SSAValue

from tfdialect.dialects.executor import NodeOp
from tfdialect.dialects.tf_type import ShapeAttr
from tfdialect.ir import attrs, functions, types
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.node_names import EntryNames, split_tensor_name
from tfdialect.ir.traversal import reachable

from ..protos import Message
from . import marks
from .export_functions import base_dtype, exported_attributes, handle_attributes
from .export_nodes import ExportState, GraphWriter, op_of, shape_list
from .names import legal_node_name
from .nodes import MAX_PORTS


class _MainWriter:
    def __init__(self, state: ExportState, function: FuncOp, node_defs: Message):
        self.state, self.function, self.node_defs = state, function, node_defs
        self.graph = GraphWriter(state, function, in_library=False)
        self.entry = EntryNames.of(function) or EntryNames()
        for noun, names, count in (
            ("input", self.entry.inputs, len(function.args)),
            ("output", self.entry.outputs, len(self.graph.results)),
        ):
            if names and len(names) != count:
                raise CompileError(
                    f"tf.entry_function has {len(names)} {noun} names, for {count} {noun}s", function
                )
        if ported := [name for name in self.entry.inputs if split_tensor_name(name)[1]]:
            raise CompileError(f"input port designation not supported: '{ported[0]}'", function)

    def claim(self, names: Sequence[str], separator: str = "__") -> list[str]:
        return [self.graph.names.claim(legal_node_name(split_tensor_name(n)[0]), separator) for n in names]

    def element(self, value: SSAValue) -> Attribute:
        base_dtype(value.type, self.function)
        return types.plain_element(value.type)

    def add(
        self,
        name: str,
        kind: str,
        inputs: Sequence[str],
        attributes: Mapping[str, Attribute],
        marked: Mapping[str, Attribute] = {},
    ) -> None:
        device = (attrs.as_bytes(marked.get(marks.DEVICE)) or b"").decode(errors="replace")
        node = self.node_defs.add(name=name, op=kind, input=inputs, device=device)
        self.state.writer.write_all({**exported_attributes(marked), **attributes}, node.attr)


class ArgRetvalWriter(_MainWriter):
    """Upstream's form, for TensorFlow's function runtime: `_Arg` and `_Retval` nodes."""

    def write(self) -> None:
        graph, function = self.graph, self.function

        def invented(count: int) -> list[str]:
            return [graph.names.invent(function.sym_name.data, "") for _ in range(count)]

        graph.argument_names = self.claim(self.entry.inputs, "") or invented(len(function.args))
        result_names = self.claim(self.entry.outputs, "") or invented(len(graph.results))
        graph.name_nodes()
        for argument, marked in zip(function.args, functions.argument_attributes(function), strict=True):
            attributes = {"T": self.element(argument), "index": attrs.integer(argument.index)}
            attributes |= {"_output_shapes": shape_list([argument.type]), **handle_attributes(argument.type)}
            self.add(graph.argument_names[argument.index], "_Arg", [], attributes, marked)
        graph.write(self.node_defs)
        for index, marked in enumerate(functions.result_attributes(function)):
            value = graph.results[index]
            attributes = {"T": self.element(value), "index": attrs.integer(index)}
            self.add(result_names[index], "_Retval", [graph.edge(value)], attributes, marked)


class SessionWriter(_MainWriter):
    """The form that a Session runs: a Placeholder for each argument, and a node of each result's name."""

    def write(self) -> None:
        graph, function = self.graph, self.function
        graph.argument_names = self.claim(self.entry.inputs) or [
            graph.names.invent(f"input_{argument.index}") for argument in function.args
        ]
        outputs = self._outputs()
        targets, anchored = self._control_outputs()
        loose = self._not_run_for(outputs, [op for ops in targets.values() for op in ops] + anchored)
        copies = {name: ports for name, ports in outputs.items() if not self._adopt(name, ports, loose)}
        copy_names, target_names = self.claim(list(copies)), self.claim(list(targets))
        graph.name_nodes()
        for argument, marked in zip(function.args, functions.argument_attributes(function), strict=True):
            attributes = {"dtype": self.element(argument), "shape": ShapeAttr(types.shape_of(argument.type))}
            self.add(graph.argument_names[argument.index], "Placeholder", [], attributes, marked)
        graph.write(self.node_defs)
        for name, ports in zip(copy_names, copies.values(), strict=True):
            self._add_copy(name, ports, loose)
        for name, ops in zip(target_names, targets.values(), strict=True):
            self.add(name, "NoOp", [f"^{graph.name_of[op]}" for op in ops], {})

    def _outputs(self) -> dict[str, dict[int, SSAValue]]:
        """For each node that users fetch from, the value at each port."""
        graph, outputs = self.graph, dict[str, dict[int, SSAValue]]()
        for index, value in enumerate(graph.results):
            given = self.entry.outputs[index] if self.entry.outputs else graph.names.unused(f"output_{index}")
            name, port = split_tensor_name(given)
            if port >= MAX_PORTS:
                raise CompileError(f"the port of the output '{given}' is out of range", self.function)
            if outputs.setdefault(legal_node_name(name), {}).setdefault(port, value) is not value:
                raise CompileError(f"tf.entry_function calls two different results '{given}'", self.function)
        return outputs

    def _control_outputs(self) -> tuple[dict[str, list[Operation]], list[Operation]]:
        """The control outputs that need a NoOp, with what it waits for, and the ops that are one already."""
        graph, names = self.graph, [legal_node_name(name) for name in self.entry.control_outputs]
        targets: dict[str, list[Operation]] = {}
        for index, name in enumerate(names):
            if name not in graph.owners:
                one_each = len(names) == len(graph.control_results)
                targets[name] = (
                    graph.control_results[index : index + 1] if one_each else graph.control_results
                )
        return targets, [graph.owners[name] for name in names if name in graph.owners]

    def _not_run_for(
        self, outputs: Mapping[str, Mapping[int, SSAValue]], ops: list[Operation]
    ) -> list[Operation]:
        """The control results that no fetch by name would run. A call runs them, so outputs wait for them."""
        if not self.graph.control_results:
            return []
        nodes: dict[Operation, NodeOp] = {op_of(node): node for node in self.graph.nodes}

        def producers(values: Iterable[SSAValue]) -> list[Operation]:
            return [op_of(value.op) for value in values if isinstance(value, OpResult)]

        roots = ops + producers(value for ports in outputs.values() for value in ports.values())
        reached = reachable(roots, lambda op: producers((*op.operands, *nodes[op].operands)))
        return [op for op in dict.fromkeys(self.graph.control_results) if op not in reached]

    def _adopt(self, name: str, ports: Mapping[int, SSAValue], waited: Sequence[Operation]) -> bool:
        """Whether the node that computes these values can go by `name` itself. If so, it now does."""
        graph, first = self.graph, next(iter(ports.values()))
        if isinstance(first, BlockArgument):
            return list(ports) == [0] and graph.argument_names[first.index] == name
        in_place = all(
            isinstance(value, OpResult) and value.op is first.owner and value.index == port
            for port, value in ports.items()
        )
        if waited or not in_place or not isinstance(first, OpResult) or name in graph.names.taken:
            return False
        op = op_of(first.op)
        if op in graph.name_of or graph.wanted[op] not in (None, name):
            return False
        graph.name_of[op] = graph.names.claim(name)
        return True

    def _add_copy(self, name: str, ports: Mapping[int, SSAValue], waited: Sequence[Operation]) -> None:
        filler = next(iter(ports.values()))
        values = [ports.get(port, filler) for port in range(max(ports) + 1)]
        inputs = [*map(self.graph.edge, values), *(f"^{self.graph.name_of[op]}" for op in waited)]
        if len(values) == 1:
            self.add(name, "Identity", inputs, {"T": self.element(filler)})
        else:
            self.add(name, "IdentityN", inputs, {"T": attrs.array(map(self.element, values))})
