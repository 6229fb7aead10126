"""Follows each resource handle from where it is placed to the functions and ops that pass it on."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import executor, tf
from tfdialect.dialects.value_flow import call_arguments, called_functions
from tfdialect.ir import attrs, functions, types
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type, walk

from ..base import Pass


def _forwarded(op: Operation) -> Iterator[tuple[SSAValue, SSAValue]]:
    """Pairs of a value and another of the same function that is the same handle."""
    parent = op.parent_op()
    if tf.forwards(op):
        yield from zip(op.operands, op.results, strict=False)
    elif isinstance(op, tf.WhileRegionOp):
        for region in op.regions:
            yield from zip(op.operands, region.block.args, strict=True)
    elif isinstance(op, executor.YieldOp | executor.FetchOp) and parent is not None:
        yield from zip(op.operands, parent.results, strict=False)


class _Inference:
    def __init__(self, symbols: SymbolTable):
        self.symbols = symbols
        self.devices: dict[SSAValue, str] = {}
        defined = [function for function in reversed(symbols.callees_first()) if not function.is_declaration]
        self.pending, self.queued = deque(defined), set(defined)
        for function in defined:
            for argument, entries in zip(function.args, functions.argument_attributes(function), strict=True):
                self.place(argument, attrs.as_str(entries.get("tf.device")), function)

    def place(self, value: SSAValue, device: str | None, cause: Operation) -> bool:
        """Whether this is news."""
        if not device or not types.is_resource(value.type):
            return False
        if (known := self.devices.get(value)) not in (None, device):
            raise CompileError(f"Conflicting device assignment for resource: '{known}' and '{device}'", cause)
        self.devices[value] = device
        return known is None

    def visit(self, function: func.FuncOp) -> None:
        for op in walk(function):
            if isinstance(op, tf.VarHandleOp):
                self.place(op.resource, attrs.get_str(op, "device"), op)
            for source, target in _forwarded(op):
                self.place(target, self.devices.get(source), op)
            for callee in (
                called_functions(op, self.symbols) if isinstance(op, tf.FunctionalOp | func.CallOp) else ()
            ):
                pairs = (
                    () if callee.is_declaration else zip(call_arguments(op) or (), callee.args, strict=True)
                )
                news = [self.place(parameter, self.devices.get(value), op) for value, parameter in pairs]
                if any(news) and callee not in self.queued:
                    self.queued.add(callee)
                    self.pending.append(callee)

    def solve(self) -> dict[SSAValue, str]:
        while self.pending:
            self.queued.remove(function := self.pending.popleft())
            self.visit(function)
        return self.devices


@dataclass(frozen=True)
class ResourceDeviceInference(Pass):
    """Put the device of each resource on the Identity ops and function arguments that carry its handle."""

    name = "tf-resource-device-inference"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        devices = _Inference(symbols).solve()
        for function in symbols.defined():
            placed = {each.index: devices[each] for each in function.args if each in devices}
            functions.mark_arguments(function, "tf.device", placed)
        for op in ops_of_type(module, tf.IdentityOp):
            if op.output in devices and not attrs.get_str(op, "device"):
                attrs.put(op, "device", devices[op.output])
