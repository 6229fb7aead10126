"""Keyed channels between concurrent parts: a device and its host, or two hosts. A send never waits.

As in TensorFlow, tensor `i` of a host transfer travels under `KEY_dtoh_i` or `KEY_htod_i`.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from ..dialects.definitions import define
from ..dialects.effects import Effects
from ..dialects.inference import listed_shapes
from ..ir import attrs, functions, types
from ..ir.arrays import known_numpy_type
from ..ir.devices import DeviceName, core_alias, parse_device
from ..ir.diagnostics import CompileError
from ..ir.dims import Contradiction, require
from ..ir.symbols import SymbolTable
from ..runtime.program import Values, handles
from ..runtime.scheduler import Signal, Task, Wait
from ..runtime.state import Context, Run, Unsupported, Value
from ..text.parser import parse_module
from .support import scalar

_TO_HOST, _TO_DEVICE = "dtoh", "htod"


class _Address(NamedTuple):
    """Which copy of a computation one end belongs to, as far as that is known before placement."""

    replica: int | None = None
    task: int | None = None
    ordinal: int | None = None

    def meets(self, other: _Address) -> bool:
        if self.replica is not None and other.replica is not None:
            return self.replica == other.replica
        for one, two in (self, other), (other, self):
            if one.replica is not None and one.ordinal is None and two.ordinal is not None:
                return one.replica == two.ordinal  # Until it is placed, a replica's number is its ordinal.
        return all(a is None or b is None or a == b for a, b in zip(self, other, strict=True))


class _Message(NamedTuple):
    address: _Address
    value: Value
    past: int
    sender: Operation


@dataclass
class _Channel:
    messages: deque[_Message] = field(default_factory=deque[_Message])
    arrival: Signal = field(default_factory=Signal)


def _channel(context: Context, key: str) -> _Channel:
    return context.run.shared.setdefault(key, _Channel())


def unreceived(run: Run) -> Iterator[tuple[str, Operation]]:
    """Each key that still has a value in it, and who sent that."""
    for key, channel in run.shared.items():
        if isinstance(channel, _Channel) and channel.messages:
            yield str(key), channel.messages[0].sender


def _send(
    context: Context, op: Operation, keys: list[str], address: _Address, values: Sequence[Value]
) -> None:
    for key, value in zip(keys, values, strict=True):
        channel = _channel(context, key)
        channel.messages.append(_Message(address, context.tensor(value), context.past, op))
        context.run.scheduler.wake(channel.arrival)


def _receive(context: Context, op: Operation, keys: list[str], address: _Address) -> Task[Values]:
    values: Values = []
    for key, type_ in zip(keys, op.result_types, strict=True):
        channel = _channel(context, key)
        while (
            at := next((n for n, m in enumerate(channel.messages) if address.meets(m.address)), None)
        ) is None:
            where = "" if address.ordinal is None else f" of device {address.ordinal}"
            yield Wait(channel.arrival, op, f"key '{key}'{where}")
        value, context.past = channel.messages[at].value, context.past | channel.messages[at].past
        del channel.messages[at]
        fits = value.dtype == known_numpy_type(type_) and types.shapes_compatible(
            value.shape, types.shape_of(type_)
        )
        require(fits, f"key '{key}' brings {value.dtype}{list(value.shape)}, which is no '{type_}'")
        values.append(value)
    return values


def device_of(context: Context, op: Operation) -> DeviceName:
    name = attrs.get_str(op, "device") or context.device
    return parse_device(context.aliases.get(name, name)) or DeviceName()


def _device_end(context: Context) -> _Address:
    name = parse_device(context.device) or DeviceName()
    return _Address(context.replica, name.task, name.id) if name.type == "TPU" else _Address(context.replica)


def _host_end(context: Context, op: Operation, inputs: Sequence[Value]) -> _Address:
    ordinal = int(scalar(inputs[-1])) if op.name.endswith("V2") else attrs.get_int(op, "device_ordinal")
    return _Address(context.replica, device_of(context, op).task, ordinal)


def _keys(key: str, direction: str, count: int) -> list[str]:
    return [f"{key}_{direction}_{index}" for index in range(count)]


def _single_key(op: Operation, direction: str) -> list[str]:
    """The suffix of a lone send or receive is written out only once it is prepared for export."""
    key = attrs.get_str(op, "key") or ""
    return [key] if re.search(rf"_{direction}_\d+$", key) else _keys(key, direction, 1)


def _host_compute(
    context: Context, *inputs: Value, op: Operation, manual_sharding: bool = False
) -> Task[Values]:
    if manual_sharding:
        raise Unsupported("manual sharding is not simulated", op)
    out, back = (
        attrs.get_str(op, name) or attrs.get_str(op, "key") or "" for name in ("send_key", "recv_key")
    )
    _send(context, op, _keys(out, _TO_HOST, len(inputs)), _device_end(context), inputs)
    return (yield from _receive(context, op, _keys(back, _TO_DEVICE, len(op.results)), _device_end(context)))


def _send_to_host(context: Context, value: Value, *, op: Operation) -> None:
    _send(context, op, _single_key(op, _TO_HOST), _device_end(context), [value])


def _receive_from_host(context: Context, *, op: Operation) -> Task[Values]:
    return (yield from _receive(context, op, _single_key(op, _TO_DEVICE), _device_end(context)))


def _receive_at_host(context: Context, *inputs: Value, op: Operation, key: str) -> Task[Values]:
    keys = _keys(key, _TO_HOST, len(op.results))
    return (yield from _receive(context, op, keys, _host_end(context, op, inputs)))


def _send_from_host(context: Context, *inputs: Value, op: Operation, key: str) -> None:
    values = inputs[: -2 if op.name.endswith("V2") else -1]
    _send(context, op, _keys(key, _TO_DEVICE, len(values)), _host_end(context, op, inputs), values)


def _device_ordinal(context: Context, *, logical_core: int = 0) -> int:
    name = parse_device(context.aliases.get(core_alias(logical_core), "")) or DeviceName()
    return (context.replica or 0) if name.id is None else name.id


def send(context: Context, value: Value, *, op: Operation, tensor_name: str = "", key: str = "") -> None:
    _send(context, op, [tensor_name or key], _Address(context.replica), [value])


def receive(context: Context, *, op: Operation, tensor_name: str = "", key: str = "") -> Task[Values]:
    return (yield from _receive(context, op, [tensor_name or key], _Address(context.replica)))


def _sends(instance: str = "") -> Effects:
    return Effects(writes=("send",), instance=instance)


def _receives(instance: str = "") -> Effects:
    return Effects(writes=("recv",), instance=instance)


_BOTH_WAYS = Effects(writes=("send", "recv", "host compute"))
define("XlaHostCompute", infer=listed_shapes("shapes"), execute=_host_compute, effects=_BOTH_WAYS)


@lru_cache(maxsize=64)
def _host_counts(text: str) -> tuple[int, int]:
    try:
        function = SymbolTable(parse_module(text, "<host_mlir_module>")).get("host_func")
    except CompileError as error:
        raise Contradiction(f"attribute 'host_mlir_module' can not be deserialized. {error}") from None
    if function is None:
        raise Contradiction(
            "serialized module in attribute 'host_mlir_module' does not contain 'host_func' function."
        )
    return len(functions.input_types(function)), len(functions.output_types(function))


def _verify_host_module(*operands: SSAValue, result_count: int, host_mlir_module: str = "") -> None:
    if host_mlir_module:
        inputs, results = _host_counts(host_mlir_module)
        for noun, theirs, ours in (
            ("operands/inputs", inputs, len(operands)),
            ("results", results, result_count),
        ):
            message = f"has {ours} {noun}, and 'host_func' has {theirs}. Number of {noun} should be the same."
            require(ours == theirs, message)


define("_XlaHostComputeMlir", verify=_verify_host_module, execute=_host_compute, effects=_BOTH_WAYS)
define("XlaSendToHost", execute=_send_to_host, effects=_sends())
define("XlaRecvFromHost", infer="-> *@shape", execute=_receive_from_host, effects=_receives())
define("_XlaSendFromHost _XlaSendFromHostV2", execute=_send_from_host, effects=_sends("key"))
define("_XlaRecvAtHost _XlaRecvAtHostV2", execute=_receive_at_host, effects=_receives("key"))
define("_TPUDeviceOrdinalPlaceholder", infer="-> []", execute=_device_ordinal, per_replica=True)
define("Send XlaSend", execute=send, effects=_sends())
define("_Send _HostSend", execute=send, effects=_sends("tensor_name"))
define("Recv", execute=receive, effects=_receives())
define("XlaRecv", infer="-> *@shape", execute=receive, effects=_receives())
define("_Recv _HostRecv", execute=receive, effects=_receives("tensor_name"))
define("InfeedDequeue OutfeedDequeue OutfeedDequeueV2", infer="-> *@shape")
define("InfeedDequeueTuple OutfeedDequeueTuple OutfeedDequeueTupleV2", infer=listed_shapes("shapes"))
handles("tf_device.send")(send)
handles("tf_device.receive")(receive)
