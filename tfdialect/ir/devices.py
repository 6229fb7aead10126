"""Device names, the devices that a module lists in `tf.devices`, and the aliases of replicated devices.

`topology` says which of them a TPU cluster runs on.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from xdsl.dialects.builtin import DictionaryAttr, ModuleOp
from xdsl.ir import Operation

from . import attrs
from .diagnostics import CompileError, OpError

DEVICES = "tf.devices"

_NUMBER = r"[0-9]{1,9}|\*"
_PART = re.compile(
    rf"/job:(?P<job>[a-zA-Z][a-zA-Z0-9_]*|\*)|/replica:(?P<replica>{_NUMBER})|/task:(?P<task>{_NUMBER})"
    rf"|/(?:device:|(?=(?:cpu|CPU|gpu|GPU):))(?P<type>[a-zA-Z][a-zA-Z0-9_]*|\*)(?::(?P<id>{_NUMBER}))?"
)


@dataclass(frozen=True)
class DeviceName:
    """`/job:worker/replica:0/task:0/device:TPU:1`, of which any part may be left open."""

    job: str | None = None
    replica: int | None = None
    task: int | None = None
    type: str | None = None
    id: int | None = None

    def __str__(self) -> str:
        parts = {"job": self.job, "replica": self.replica, "task": self.task}
        text = "".join(f"/{key}:{value}" for key, value in parts.items() if value is not None)
        return (
            text if self.type is None else f"{text}/device:{self.type}:{'*' if self.id is None else self.id}"
        )

    @property
    def host(self) -> "DeviceName":
        """The first CPU of the same task."""
        return replace(self, type="CPU", id=0)


@lru_cache(maxsize=4096)
def parse_device(text: str) -> DeviceName | None:
    """None for what is not a device's name. The old spellings `/cpu:0` and `/gpu:0` are names."""
    parts: dict[str, str] = {}
    position = 0
    while position < len(text) and text != "/":
        if (match := _PART.match(text, position)) is None:
            return None
        parts |= {key: value for key, value in match.groupdict().items() if value is not None}
        position = match.end()
    known = {key: value for key, value in parts.items() if value != "*"}
    replica, task, id_ = (int(known[key]) if key in known else None for key in ("replica", "task", "id"))
    type_ = known.get("type")
    return DeviceName(
        known.get("job"), replica, task, type_.upper() if type_ in ("cpu", "gpu") else type_, id_
    )


def device_type(text: str) -> str | None:
    """`TPU` for `/job:worker/device:TPU:0`, and None for a name that is malformed or has no type."""
    name = parse_device(text)
    return None if name is None else name.type


def core_alias(core: int) -> str:
    """In a `tf_device.replicate`, the name of each replica's own TPU for a logical core."""
    return f"TPU_REPLICATED_CORE_{core}"


def host_alias(core: int) -> str:
    """In a `tf_device.replicate`, the name of the host of `core_alias(core)`."""
    return f"TPU_REPLICATED_HOST_{core}"


def module_devices(module: ModuleOp) -> list[DeviceName]:
    """What `tf.devices` lists, as an array or as the keys of a dictionary. Empty where it is absent."""
    listed = attrs.get(module, DEVICES)
    if listed is None:
        return []
    if isinstance(listed, DictionaryAttr):
        texts: list[str | None] = sorted(listed.data, key=str)
    elif (items := attrs.as_list(listed)) is not None:
        texts = [attrs.as_str(item) for item in items]
    else:
        raise OpError(module, f"bad '{DEVICES}' attribute")
    names: list[DeviceName] = []
    for index, text in enumerate(texts):
        if text is None:
            raise OpError(module, f"bad '{DEVICES}' attribute at index {index}, not a string")
        if (name := parse_device(text)) is None:
            raise OpError(module, f"bad '{DEVICES}' attribute, '{text}', not a valid device")
        names.append(name)
    return names


def has_tpu(devices: Sequence[DeviceName]) -> bool:
    return any(name.type == "TPU" for name in devices)


def no_devices(op: Operation, message: str) -> CompileError:
    """The error for an op that needs devices in a module that lists none."""
    advice = f"the module has no '{DEVICES}'; give it some with --devices=TPU:N or a list of device names"
    return CompileError(f"{message}: {advice}", op)


def first_host(devices: Sequence[DeviceName], op: Operation) -> str:
    """The CPU that runs the host's part of `op` where there is no TPU: the chief's, or else the first."""
    if not devices:
        raise no_devices(op, "cannot choose a host device")
    hosts = [name for name in devices if name.type == "CPU" and name.id == 0]
    if not hosts:
        raise CompileError(f"cannot choose a host device: '{DEVICES}' lists no CPU:0", op)
    return str(next((name for name in hosts if name.job == "chief"), hosts[0]))
