"""`--devices`."""

import re
from argparse import ArgumentParser, Namespace

from xdsl.dialects.builtin import ModuleOp

from tfdialect.ir import attrs
from tfdialect.ir.devices import DEVICES, DeviceName, parse_device
from tfdialect.ir.diagnostics import CompileError

from . import Feature

MAX_DEVICES = 4096
"""Of one type, on one host."""


def _one_host(counts: dict[str, int]) -> list[DeviceName]:
    counts = {"CPU": 1} | ({"TPU_SYSTEM": 1} if "TPU" in counts else {}) | counts
    return [
        DeviceName("localhost", 0, 0, kind, id_) for kind, count in counts.items() for id_ in range(count)
    ]


def device_names(text: str) -> list[str]:
    """The devices of `TPU:2`, or of a list of full names."""
    counts: dict[str, int] = {}
    names: list[DeviceName] = []
    for item in map(str.strip, text.split(",")):
        if match := re.fullmatch(r"(CPU|GPU|TPU):([0-9]+)", item.upper()):
            if len(match[2]) > 9 or not 1 <= int(match[2]) <= MAX_DEVICES:
                raise CompileError(f"--devices: the count in '{item}' must be from 1 to {MAX_DEVICES}")
            counts[match[1]] = int(match[2])
        elif (name := parse_device(item)) is not None and None not in vars(name).values():
            names.append(name)
        else:
            raise CompileError(
                f"--devices: '{item}' is neither a count such as TPU:2 "
                "nor a full name such as /job:worker/replica:0/task:0/device:TPU:0"
            )
    return [str(name) for name in dict.fromkeys((_one_host(counts) if counts else []) + names)]


class Devices(Feature):
    order = 10

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--devices",
            metavar="TPU:N|NAME,...",
            help="set tf.devices: one host with N TPU cores (or GPU:N, CPU:N), or full device names",
        )

    def before_passes(self, module: ModuleOp, args: Namespace) -> None:
        if args.devices is not None:
            attrs.put(module, DEVICES, device_names(args.devices))


FEATURE = Devices()
