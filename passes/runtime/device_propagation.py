"""`-tf-tpu-device-propagation`."""

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import executor
from tfdialect.dialects.base import terminator_of
from tfdialect.dialects.executor.graph_view import OUTSIDE, Edge, GraphView
from tfdialect.ir import attrs, functions
from tfdialect.ir.devices import device_type
from tfdialect.ir.symbols import SymbolTable

from ..base import FunctionPass

_FORWARDERS = {"Identity", "IdentityN", "Shape", "Enter", "Exit", "Merge", "Switch", "NextIteration"}


@dataclass(frozen=True)
class TPUDevicePropagation(FunctionPass):
    """Place nodes that only forward values, and function results, on the TPU that all their inputs are on.

    Only a function that is one graph with one op in each island is changed, and no device is overwritten.
    """

    name = "tf-tpu-device-propagation"

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        graph = executor.graph_of(function)
        if graph is None or tuple(terminator_of(function.body).operands) != graph.results:
            return
        view = GraphView(graph)
        if any(isinstance(op, executor.IslandOp) for op in view.ops):
            return
        given = [attrs.as_str(entry.get("tf.device")) for entry in functions.argument_attributes(function)]
        by_argument: dict[SSAValue, str | None] = dict(zip(function.args, given, strict=True))
        placer = _Placer(view, [_tpu(by_argument.get(value)) for value in view.outside])
        placer.run()
        entries = functions.result_attributes(function)
        for entry, edge in zip(entries, view.fetched, strict=True):
            if (device := placer.device_of(edge)) and not attrs.as_str(entry.get("tf.device")):
                entry["tf.device"] = attrs.string(device)
        functions.set_result_attributes(function, entries)


def _tpu(device: str | None) -> str | None:
    return device if device and device_type(device) == "TPU" else None


def _takes_part(op: Operation) -> bool:
    if isinstance(op, executor.NextIterationSinkOp):
        op = op.source
    if isinstance(op, executor.NextIterationSourceOp):
        return attrs.get_str(op, "device") == attrs.get_str(op.sink, "device")
    return not isinstance(op, executor.LoopCondOp | executor.SwitchNOp)


class _Placer:
    def __init__(self, view: GraphView, outside: list[str | None]):
        self._view, self._outside = view, outside
        self._devices = [
            _tpu(view.device(node)) if _takes_part(op) else None for node, op in enumerate(view.ops)
        ]

    def device_of(self, edge: Edge) -> str | None:
        return self._outside[edge.port] if edge.node == OUTSIDE else self._devices[edge.node]

    def _inputs(self, node: int) -> list[Edge]:
        """A loop's predicate is on the host, and says nothing of where its Switches belong."""
        edges, is_a = self._view.inputs[node], self._view.is_a
        if not is_a(node, executor.SwitchOp):
            return edges
        return [edge for edge in edges if not is_a(edge.node, executor.LoopCondOp)]

    def run(self) -> None:
        view = self._view
        waiting: dict[int, int] = {}
        users: list[list[int]] = [[] for _ in view.ops]
        for node, op in enumerate(view.ops):
            if view.kind(node) in _FORWARDERS and not view.device(node) and _takes_part(op):
                unplaced = [edge.node for edge in self._inputs(node) if self.device_of(edge) is None]
                if OUTSIDE not in unplaced:
                    waiting[node] = len(unplaced)
                    for producer in unplaced:
                        users[producer].append(node)
        ready = [node for node, count in waiting.items() if not count]
        for node in ready:
            devices = {self.device_of(edge) for edge in self._inputs(node)}
            if len(devices) != 1 or (device := devices.pop()) is None:
                continue
            for placed in (node, view.source_of[node]) if node in view.source_of else (node,):
                self._devices[placed] = device
                attrs.put(view.ops[placed], "device", device)
                for user in users[placed]:
                    waiting[user] -= 1
                    if not waiting[user]:
                        ready.append(user)
