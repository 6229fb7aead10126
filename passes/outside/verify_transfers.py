"""Checks that a device and its host agree on their transfers."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import reduce

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import BlockArgument, Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.ir import attrs, types
from tfdialect.ir.diagnostics import CompileError, OpError, try_each
from tfdialect.ir.symbols import SymbolTable

from ..base import Pass
from .transfer_scan import LOOPS, Branch, End, Ends, Key, Scanner, verb


@dataclass(frozen=True)
class VerifyHostTransfers(Pass):
    """Check, without running anything, that every transfer between a device and its host will happen.

    Each send must have one receive with the same key and types, under control flow that goes the same way on
    both sides. Where the host takes one transfer before another, the device must too. It takes either form
    of outside compilation, ours or TensorFlow's, and changes nothing.
    """

    name = "tf-verify-host-transfers"

    def run(self, module: ModuleOp) -> None:
        scanner = Scanner(SymbolTable(module))
        try_each(scanner.scan_module(), lambda ends: _Domain(ends, scanner).check())


def _side(end: End) -> str:
    return "the host" if end.on_host else "the device"


def _signature(end: End) -> str:
    return f"({', '.join(str(value.type) for value in end.values)})"


def _unmatched(end: End, detail: str = "") -> OpError:
    other = "the device" if end.on_host else "the host"
    missing = "send" if verb(end) == "receives" else "receive"
    return OpError(end.op, f"{verb(end)} key {end.key}, which has no {missing} on {other}{detail}")


def _describe(scope: Branch | None) -> str:
    if scope is None:
        return "outside control flow"
    if isinstance(scope.op, LOOPS):
        return f"in the {('condition', 'body')[scope.index]} of a loop"
    return f"in branch {scope.index} of a '{scope.op.name}'"


class _Domain:
    def __init__(self, ends: Ends, scanner: Scanner):
        self.scanner = scanner
        self.device = {end.key: end for end in ends.values() if not end.on_host}
        self.host = [end for end in ends.values() if end.on_host]
        self.senders: dict[SSAValue, SSAValue] = {}
        self.device_loops: dict[Operation, Operation] = {}
        self.matched: set[tuple[Branch, Branch]] = set()

    def check(self) -> None:
        self._check_partners()
        pairs = [(self.device[end.key], end) for end in self.host]
        try_each(pairs, lambda pair: self._check_types(*pair))
        try_each(pairs, lambda pair: self._check_control_flow(*pair))
        programs: dict[Hashable, int] = {}
        for end in self.device.values():
            programs[end.program] = programs.get(end.program, 0) | 1 << self.scanner.bits[end.key]
        for device, host in pairs:
            if early := host.before.bits & ~device.before.bits & programs[device.program]:
                raise self._misordered(device, host, list(self.scanner.bits)[early.bit_length() - 1])

    def _check_partners(self) -> None:
        errors: list[CompileError] = [_unmatched(end) for end in self.host if end.key not in self.device]
        present = {(end.key, end.program) for end in self.host}
        ordinals: dict[Hashable, dict[Hashable, None]] = {}
        for end in self.host:
            if end.key in self.device:
                ordinals.setdefault(self.device[end.key].program, {})[end.program] = None
        for end in self.device.values():
            served = ordinals.get(end.program, {None: None})
            for ordinal in served:
                if (end.key, ordinal) not in present:
                    is_named = len(served) > 1 and isinstance(ordinal, int)
                    errors.append(_unmatched(end, f" of device {ordinal}" if is_named else ""))
        if errors:
            raise reduce(CompileError.also, errors)

    def _check_types(self, device: End, host: End) -> None:
        sender, receiver = (device, host) if device.key.to_host else (host, device)
        # A mapped op's host is typed with whole tensors, and gets shards.
        is_mapped = attrs.get_bool(device.op, "manual_sharding")
        fits = types.elements_compatible if is_mapped else types.cast_compatible
        sent, received = ([value.type for value in end.values] for end in (sender, receiver))
        if len(sent) != len(received) or not all(map(fits, sent, received)):
            theirs = f"{_side(sender)} sends {_signature(sender)}"
            message = f"receives key {receiver.key} as {_signature(receiver)}, but {theirs}"
            raise OpError(receiver.op, message).note("sent here", sender.op)
        self.senders.update(zip(receiver.values, sender.values, strict=True))

    def _check_control_flow(self, device: End, host: End) -> None:
        ours, theirs = host.scope, device.scope
        while (ours is not None or theirs is not None) and (ours, theirs) not in self.matched:
            if ours is None or theirs is None or _shape(ours) != _shape(theirs):
                other = f"the device {verb(device)} it {_describe(theirs)}"
                message = f"{verb(host)} key {host.key} {_describe(ours)}, but {other}"
                raise OpError(host.op, message).note("the device's end", device.op)
            is_paired = self.device_loops.setdefault(ours.op, theirs.op) is theirs.op or not isinstance(
                ours.op, LOOPS
            )
            if not is_paired or not self._is_same(ours.selector, theirs.selector):
                message = (
                    f"may not go the way that the device does, where both hold the transfer of key {host.key}"
                )
                raise OpError(ours.op, message).note("its condition is not that of this op", theirs.op)
            self.matched.add((ours, theirs))
            ours, theirs = ours.outer, theirs.outer

    def _source(self, value: SSAValue) -> SSAValue:
        seen: set[SSAValue] = set()
        while (value := self.scanner.source(value)) in self.senders and value not in seen:
            seen.add(value)
            value = self.senders[value]
        return value

    def _is_same(self, on_host: SSAValue, on_device: SSAValue) -> bool:
        first, second = self._source(on_host), self._source(on_device)
        constant = tf.constant_value(first)
        if first is second or (constant is not None and constant == tf.constant_value(second)):
            return True
        # Once a program is compiled, nothing says which values it is given.
        owner = second.block.parent_op() if isinstance(second, BlockArgument) else None
        return isinstance(owner, FuncOp) and owner.parent_op() is not self.scanner.symbols.module

    def _misordered(self, device: End, host: End, early: Key) -> CompileError:
        is_reversed = self.device[early].before.bits >> self.scanner.bits[device.key] & 1
        problem = "takes them in the opposite order" if is_reversed else "may take them in either order"
        error = OpError(
            host.op,
            f"{verb(host)} key {host.key} after key {early}, but the device {problem}: they can deadlock",
        )
        return error.note(f"the device's end of {device.key}", device.op).note(
            f"the device's end of {early}", self.device[early].op
        )


def _shape(scope: Branch) -> Sequence[object]:
    return (tf.kind_of(scope.op) or "").removesuffix("Region"), scope.index
