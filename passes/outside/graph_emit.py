"""Writes a split computation as graphs, with the nodes, names and keys of TensorFlow's graph pass."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, OpResult, SSAValue

from tfdialect.dialects import tf, tf_type
from tfdialect.dialects.base import terminator_of
from tfdialect.dialects.executor import FetchOp, GraphOp, IslandOp
from tfdialect.dialects.tf_type import ShapeAttr
from tfdialect.ir import attrs, functions, types
from tfdialect.ir.locations import node_location, node_name
from tfdialect.ir.marks import LEGACY_REPLICATION
from tfdialect.ir.names import Names
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import captured_values, defining_op, walk
from tfdialect.rewrite import edit

from ..transforms.islands import graph_function
from . import marks
from .graph_form import GraphForm
from .shape_functions import stand_in
from .split import HostChannel, Split

_INFERRED_SHAPES = "_xla_inferred_shapes"
_NOT_IN_NODE_NAMES = re.compile(r"[^A-Za-z0-9_./-]")  # A function may be called `<lambda>`.
_WORDS = {"IfRegion": "if", "CaseRegion": "case", "WhileRegion": "while", "LegacyCall": "call"}
_HOST_FUNCTIONS = {
    "if": ("oc_then_branch_host_if_", "oc_else_branch_host_if_"),
    "case": ("oc_branch_host_case_",),
    "while": ("oc_cond_host_while_", "oc_body_host_while_"),
    "call": ("oc_func_call_host_",),
}


class Halves(NamedTuple):
    device: FuncOp
    host: FuncOp
    """Not in the module yet. It takes the device function's arguments at `host_arguments`."""
    host_arguments: Sequence[int]
    host_callees: Sequence[FuncOp]
    """The functions of its host_copies, callees first."""


@dataclass(eq=False)
class _Step:
    """A host group or a piece of control flow, with the ops where it starts and ends on each side."""

    host_ops: Sequence[Operation]
    device_first: Operation
    device_last: Operation
    receive: Operation | None
    send: Operation | None


class GraphEmitter:
    def __init__(
        self,
        split: Split,
        form: GraphForm,
        cluster: str,
        cores: Mapping[str, int],
        symbols: SymbolTable,
        keys: Names,
    ):
        self.split, self.form, self.cluster, self.cores = split, form, cluster, cores
        self.symbols, self.keys, self.after = symbols, keys, form.after
        self.key = self._key_placeholder()
        self.channel_of = {channel.receive: channel for channel in split.channels}
        self.names = Names(
            taken=filter(None, map(node_name, [*walk(split.device), *walk(split.host)])), separator="_"
        )
        self.function_names = Names(self.symbols, separator="_")
        self.host_callees: list[FuncOp] = []

    def emit(self, name: str) -> Halves:
        device, host = self.split.device, self.split.host
        name = self.function_names.invent(name)
        self._emit_block(device, host, name)
        sequencer = tf.NoOp(location=node_location("NoOp", f"{self.cluster}_sequencer"))
        attrs.put(sequencer, marks.SEQUENCER, self.cluster)
        self.after[sequencer] = self._must_run(host)
        edit.move_to_start(host, [self.key])
        host.add_op(sequencer)
        lifted = set(captured_values(host))
        indices = [argument.index for argument in device.args if argument in lifted]
        host_function = self._function("host_graph", host, [device.args[i] for i in indices], (), [sequencer])
        self.symbols.insert(function := self._device_function(name, device))
        return Halves(function, host_function, indices, self.host_callees)

    def _key_placeholder(self) -> Operation:
        location = node_location("Placeholder", f"{self.cluster}_key_placeholder")
        return tf.PlaceholderOp(
            dtype=tf_type.string, shape=(2,), _host_compute_call_node=self.cluster, location=location
        )

    def _name(self, op: Operation, name: str) -> str:
        name = self.names.claim(_NOT_IN_NODE_NAMES.sub("_", name))
        op.location = node_location(tf.kind_of(op) or "", name)
        return name

    def _tag(self, op: Operation, group: str) -> None:
        for name, value in (marks.OUTSIDE, group), (LEGACY_REPLICATION, self.cluster):
            attrs.put(op, name, value)

    def _address(self, end: Operation, name: str, key: str, group: str) -> None:
        """Complete a receive or a send of the host."""
        self._name(end, name)
        self._tag(end, group)
        end.operands = [*end.operands, self.key.results[0]]
        for attribute, value in ("key", key), ("device_ordinal", 0), (marks.HAS_TRANSFER, True):
            attrs.put(end, attribute, value)

    def _emit_block(self, device: Block, host: Block, function: str) -> None:
        """Complete the channels of one function's two halves."""
        steps: list[_Step] = []
        for op in list(host.ops):
            if (channel := self.channel_of.get(op)) is not None and channel.loop is None:
                is_control_flow = channel.ops[0] in self.split.host_copies
                steps.append(
                    self._control_flow(channel) if is_control_flow else self._group(channel, function)
                )
        # A transfer of nothing orders nothing, so effects cannot rely on a path through the device.
        for earlier, later in pairwise(op for op in host.ops if op in self.form.with_effects):
            self.after[later].append(earlier)
        step_of = {op: step for step in steps for op in step.host_ops}
        must_run = self.form.bodies[device].must_run
        awaited = {each for op in device.ops for each in self.after.get(op, ())}
        for step in steps:
            self._order(step, step_of, awaited)
        for op in device.ops:
            self.after[op] = [_on_device(each, step_of) for each in self.after.get(op, ())]
        must_run[:] = [_on_device(op, step_of) for op in must_run]

    def _group(self, channel: HostChannel, function: str) -> _Step:
        compute, receive, send = channel.device, channel.receive, channel.send
        assert send is not None
        group = attrs.get_str(channel.ops[0], marks.OUTSIDE) or ""
        key = self.keys.claim(f"host_compute_channel_{self.cluster}_{function}_{group}")
        stem = key.removeprefix("host_compute_channel_")
        shapes = [_known_shape(value) for value in send.operands]
        self._address(receive, f"outside_compilation_{stem}_recv", key, group)
        self._address(send, f"outside_compilation_{stem}_send", key, group)
        for op in channel.ops:
            self._tag(op, group)
            op.attributes.pop("device", None)
        attributes: dict[str, attrs.Value] = {
            marks.TOKEN_NAME: self._name(compute, f"outside_compilation_{group}_host_compute"),
            "_outside_compilation_subgraph": group,
            "key": key,
            "ancestors": (),
            "shapes": [] if None in shapes else list(map(ShapeAttr, shapes)),
            "cost_estimate_ns": 1000000,
            "tpu_core": self.cores.get(group, 0),
        }
        if None in shapes:
            inference = self._shape_function(f"_outside_compilation_shape_inference_{stem}", send)
            attributes["shape_inference_graph"] = self.symbols.insert(inference)
        for name, value in attributes.items():
            attrs.put(compute, name, value)
        return _Step(channel.ops, compute, compute, receive, send)

    def _shape_function(self, name: str, send: Operation) -> FuncOp:
        """The send, and all that it is computed from on the host, back to receives."""
        body = Block([key := self._key_placeholder()])
        copies: dict[SSAValue, SSAValue] = {self.key.results[0]: key.results[0]}
        pending = [(send, iter(send.operands))]
        while pending:
            value = next((each for each in pending[-1][1] if each not in copies), None)
            if value is None:
                body.add_op(pending.pop()[0].clone(value_mapper=copies))
            elif (producer := defining_op(value)) is not None and producer.parent is send.parent:
                pending.append((producer, iter(producer.operands)))
            else:
                body.add_op(op := stand_in(value))
                copies[value] = op.results[0]
        return self._function(name, body, (), (), ())

    def _control_flow(self, channel: HostChannel) -> _Step:
        host_copy, send = channel.ops[0], channel.send
        op, word = self.split.host_copies[host_copy], _WORDS[tf.kind_of(host_copy) or ""]
        assert send is not None and isinstance(op, tf.FunctionalOp)
        name = node_name(op) or self._name(op, word)
        group = f"oc_{word}_{name}"
        first, receive = op, None
        if word in ("if", "case"):
            receive = channel.receive
            first = edit.insert_before(op, tf.XlaSendToHostOp(op.operands[0]))
            self._selector(first, receive, f"oc_{word}_pred_{name}", f"oc_{word}_pred_{name}", group)
            attrs.put(op, marks.TOKEN_INPUTS, [attrs.get_str(first, marks.TOKEN_NAME) or ""])
            self.after[op].append(first)
        elif word == "while":
            loop = next(filter(None, map(self.channel_of.get, reversed(host_copy.regions[0].block.ops))))
            self._selector(loop.device, loop.receive, f"oc_while_cond_{name}", f"oc_while_pred_{name}", group)
        edit.erase([channel.device, send, *([] if receive else [channel.receive])])
        attrs.put(op, marks.TOKEN_NAME, name)
        blocks = [
            (device.block, host.block) for device, host in zip(op.regions, host_copy.regions, strict=True)
        ]
        stems = [self.form.bodies[device].function.sym_name.data for device, _ in blocks]
        names = [self.function_names.invent(f"{stem}_oc") for stem in stems]
        for pair, function in zip(blocks, names, strict=True):
            self._emit_block(*pair, function)
        has_effects = any(each in self.form.with_effects for _, host in blocks for each in host.ops)
        self._outline_device(op, names)
        host = self._outline_host(host_copy, word, stems)
        self._name(host, group)
        self._tag(host, group)
        self.after[host] = []
        if has_effects:
            self.form.with_effects.add(host)
        return _Step([host], first, op, None, None)

    def _selector(self, send: Operation, receive: Operation, name: str, key: str, group: str) -> None:
        """Complete the channel that tells the host which way control flow goes."""
        key = self.keys.claim(key)
        attrs.put(send, "key", key + marks.TO_HOST_SUFFIX)
        attrs.put(send, marks.TOKEN_NAME, self._name(send, f"send_{name}"))
        attrs.put(send, marks.TOKEN_INPUTS, [marks.FIRST_TOKEN])
        self._address(receive, f"recv_{name}", key, group)

    def _order(self, step: _Step, step_of: Mapping[Operation, _Step], awaited: set[Operation]) -> None:
        """Carry control edges between the two sides over the step's channel, and drop an end with no use.

        Where the host waits for an earlier step the device must too, or each could wait for the other.
        """
        receive, send = step.receive, step.send
        on_device = self.after.setdefault(step.device_first, [])
        earlier: list[Operation] = []
        is_awaiting, before_send = False, list[Operation]()
        for op in step.host_ops:
            from_device = [each for each in self.after[op] if each not in step_of]
            on_device += from_device
            self.after[op] = [each for each in self.after[op] if each in step_of]
            earlier += [*filter(None, map(defining_op, op.operands)), *self.after[op]]
            awaits, is_awaited = (
                attrs.remove(op, mark) is not None for mark in (marks.FROM_DEVICE, marks.TO_DEVICE)
            )
            if receive is not None and (from_device or awaits or op in self.form.barriers):
                self.after[op].append(receive)
                is_awaiting = True
            if is_awaited or op in awaited or op in self.form.barriers:
                before_send.append(op)
            op.attributes.pop(_INFERRED_SHAPES, None)
        needed = dict.fromkeys(step_of[op].device_last for op in earlier if step_of.get(op, step) is not step)
        on_device += needed
        tokens = [attrs.get_str(op, marks.TOKEN_NAME) or "" for op in needed]
        attrs.put(step.device_first, marks.TOKEN_INPUTS, [marks.FIRST_TOKEN, *tokens])
        if receive is not None and not receive.results and not is_awaiting:
            edit.erase([receive])
        if send is not None:
            self.after[send] = before_send
            edit.erase([send] if len(send.operands) == 1 and not before_send else [])

    def _must_run(self, host: Block) -> list[Operation]:
        return [op for op in host.ops if marks.HAS_TRANSFER in op.attributes or op in self.form.with_effects]

    def _outline_device(self, op: tf.FunctionalOp, names: Sequence[str]) -> None:
        blocks = [op.detach_region(0).block for _ in names]
        op.set_functions(
            [self.symbols.insert(self._device_function(*each)) for each in zip(names, blocks, strict=True)]
        )
        if not isinstance(op, tf.CallOp):
            attrs.put(op, "is_stateless", False)

    def _device_function(self, name: str, block: Block) -> FuncOp:
        body = self.form.bodies[block]
        transfers = [op for op in block.ops if marks.TOKEN_NAME in op.attributes]
        ending = terminator_of(block)
        returned = tuple(ending.operands)
        edit.erase([ending])
        function = self._function(name, block, block.args, returned, [*body.must_run, *transfers])
        original = body.function
        functions.set_argument_attributes(function, functions.argument_attributes(original))
        functions.set_result_attributes(function, functions.result_attributes(original))
        function.attributes = {
            key: value for key, value in original.attributes.items() if key.startswith("tf._")
        }
        return function

    def _outline_host(self, host_copy: Operation, word: str, stems: Sequence[str]) -> Operation:
        """The host's If, Case, While or call. It passes on the key, and all else that its functions use."""
        passed = list(dict.fromkeys([self.key.results[0], *captured_values(*host_copy.regions)]))
        references: list[SymbolRefAttr] = []
        for index, (region, stem) in enumerate(zip(host_copy.regions, stems, strict=True)):
            ending, prefixes = terminator_of(region), _HOST_FUNCTIONS[word]
            returned = passed if word == "while" and index else tuple(ending.operands)
            edit.erase([ending])
            name = prefixes[index % len(prefixes)] + stem
            self.host_callees.append(
                self._function(name, region.block, passed, returned, self._must_run(region.block))
            )
            references.append(self.symbols.insert(self.host_callees[-1]))
        attributes: dict[str, attrs.Value] = {marks.HAS_TRANSFER: True}
        if word != "call":
            attributes["is_stateless"] = False
        if word == "while":
            attributes["parallel_iterations"] = 1  # One iteration's transfers end before the next one's.
        results = [value.type for value in passed] if word == "while" else []
        kind = (tf.kind_of(host_copy) or "").removesuffix("Region")
        host = tf.create(kind, [*host_copy.operands, *passed], results, attributes)
        assert isinstance(host, tf.FunctionalOp)
        host.set_functions(references)
        return edit.replace_by(host_copy, host)

    def _function(
        self,
        name: str,
        block: Block,
        inputs: Sequence[SSAValue],
        outputs: Sequence[SSAValue],
        must_run: Iterable[Operation],
    ) -> FuncOp:
        """Move the ops of `block`, which has no terminator, into the graph of a new function."""
        body, nodes = Block(arg_types=[value.type for value in inputs]), Block()
        values: dict[SSAValue, SSAValue] = dict(zip(inputs, body.args, strict=True))
        controls: dict[Operation, SSAValue] = {}
        for op in list(block.ops):
            op.detach()
            edit.remap_operands([op], values)
            waits = [controls[each] for each in dict.fromkeys(self.after.get(op, ()))]
            nodes.add_op(node := IslandOp.wrap(op, waits))
            values.update(zip(op.results, node.outputs, strict=True))
            controls[op] = node.control
        fetched = [*(values[each] for each in outputs), *(controls[op] for op in dict.fromkeys(must_run))]
        nodes.add_op(FetchOp(fetched))
        return graph_function(name, body, GraphOp(nodes))


def _on_device(op: Operation, step_of: Mapping[Operation, _Step]) -> Operation:
    return step_of[op].device_last if op in step_of else op


def _known_shape(value: SSAValue) -> tuple[int, ...] | None:
    """By its type, or by what TensorFlow's own shape inference has left on its node."""
    shape = types.shape_of(value.type)
    if isinstance(value, OpResult) and (shape is None or None in shape):
        for stated in (attrs.get_list(value.op, _INFERRED_SHAPES) or ())[value.index : value.index + 1]:
            shape = stated.data if isinstance(stated, ShapeAttr) else shape
    return types.static_shape(types.with_shape(value.type, shape))
