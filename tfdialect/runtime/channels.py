"""Keyed channels between concurrent parts: a device and its host, or two hosts. A send never waits.

As in TensorFlow, tensor `i` of a host transfer travels under `KEY_dtoh_i` or `KEY_htod_i`.
"""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from xdsl.ir import Operation

from ..ir import attrs, types
from ..ir.devices import DeviceName, core_alias, parse_device
from ..kernels.table import numpy_type_of, require, scalar
from .program import Values, control, stateful
from .scheduler import Signal, Task, Wait
from .state import Context, Environment, Run, Unsupported, Value

_TO_HOST, _TO_DEVICE = "dtoh", "htod"


class _Address(NamedTuple):
    """Which copy of a computation one end belongs to, as far as that is known before placement."""

    replica: int | None = None
    task: int | None = None
    ordinal: int | None = None

    def meets(self, other: "_Address") -> bool:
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


def _send(context: Context, op: Operation, keys: list[str], address: _Address, values: Values) -> None:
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
        fits = value.dtype == numpy_type_of(type_) and types.shapes_compatible(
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


def _host_end(context: Context, op: Operation, inputs: Values) -> _Address:
    ordinal = int(scalar(inputs[-1])) if op.name.endswith("V2") else attrs.get_int(op, "device_ordinal")
    return _Address(context.replica, device_of(context, op).task, ordinal)


def _keys(key: str, direction: str, count: int) -> list[str]:
    return [f"{key}_{direction}_{index}" for index in range(count)]


def _single_key(op: Operation, direction: str) -> list[str]:
    """The suffix of a lone send or receive is written out only once it is prepared for export."""
    key = attrs.get_str(op, "key") or ""
    return [key] if re.search(rf"_{direction}_\d+$", key) else _keys(key, direction, 1)


@control("_XlaHostComputeMlir", "XlaHostCompute")
def host_compute(context: Context, op: Operation, inputs: Values, _: Environment) -> Task[Values]:
    if attrs.get_bool(op, "manual_sharding"):
        raise Unsupported("manual sharding is not simulated", op)
    out, back = (
        attrs.get_str(op, name) or attrs.get_str(op, "key") or "" for name in ("send_key", "recv_key")
    )
    _send(context, op, _keys(out, _TO_HOST, len(inputs)), _device_end(context), inputs)
    return (yield from _receive(context, op, _keys(back, _TO_DEVICE, len(op.results)), _device_end(context)))


@stateful("XlaSendToHost")
def send_to_host(context: Context, op: Operation, value: Value) -> None:
    _send(context, op, _single_key(op, _TO_HOST), _device_end(context), [value])


@control("XlaRecvFromHost")
def receive_from_host(context: Context, op: Operation, inputs: Values, _: Environment) -> Task[Values]:
    return _receive(context, op, _single_key(op, _TO_DEVICE), _device_end(context))


@control("_XlaRecvAtHost", "_XlaRecvAtHostV2")
def receive_at_host(context: Context, op: Operation, inputs: Values, _: Environment) -> Task[Values]:
    keys = _keys(attrs.get_str(op, "key") or "", _TO_HOST, len(op.results))
    return (yield from _receive(context, op, keys, _host_end(context, op, inputs)))


@stateful("_XlaSendFromHost", "_XlaSendFromHostV2")
def send_from_host(context: Context, op: Operation, *inputs: Value, key: str) -> None:
    values = list(inputs[: -2 if op.name.endswith("V2") else -1])
    _send(context, op, _keys(key, _TO_DEVICE, len(values)), _host_end(context, op, list(inputs)), values)


@stateful("_TPUDeviceOrdinalPlaceholder")
def device_ordinal(context: Context, op: Operation, *, logical_core: int = 0) -> Value:
    name = parse_device(context.aliases.get(core_alias(logical_core), "")) or DeviceName()
    return np.array((context.replica or 0) if name.id is None else name.id)


def _name(op: Operation) -> list[str]:
    return [attrs.get_str(op, "tensor_name") or attrs.get_str(op, "key") or ""]


@stateful("tf_device.send", "Send", "_Send", "_HostSend", "XlaSend")
def send(context: Context, op: Operation, value: Value) -> None:
    _send(context, op, _name(op), _Address(context.replica), [value])


@control("tf_device.receive", "Recv", "_Recv", "_HostRecv", "XlaRecv")
def receive(context: Context, op: Operation, inputs: Values, _: Environment) -> Task[Values]:
    return _receive(context, op, _name(op), _Address(context.replica))
