"""What a user asks of `tf-rescue`, from its flags or from Python."""

import json
import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tfdialect.dialects.tf_type import Dims
from tfdialect.ir.diagnostics import CompileError
from tfdialect.passes.transforms.inputs import parse_dims

from ..files import comma_list

_Path = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Request:
    path: str
    inputs: Sequence[str] = ()
    outputs: Sequence[str] = ()
    signature: str | None = None
    tags: Sequence[str] | None = None
    checkpoint: Path | None = None
    pins: Mapping[str, str] = field(default_factory=dict[str, str])
    """Each value as `--pin` takes it."""
    input_shapes: Mapping[str, Dims] = field(default_factory=dict[str, Dims])
    target: str = "tensorflow"
    output: str = "out.pb"
    """Only for the commands that are suggested."""

    def command(self) -> str:
        """The `tf-rescue` command that asks for this."""
        shapes = {
            name: ",".join("?" if size is None else str(size) for size in shape)
            for name, shape in self.input_shapes.items()
        }
        flags = [
            ("--for", "" if self.target == "tensorflow" else self.target),
            ("--tags", ",".join(self.tags or ())),
            ("--checkpoint", str(self.checkpoint or "")),
            ("--signature", self.signature or ""),
            ("--inputs", ",".join(self.inputs)),
            ("--outputs", ",".join(self.outputs)),
            *(("--pin", f"{name}={value}") for name, value in self.pins.items()),
            *(("--input-shapes", f"{name}={sizes}") for name, sizes in shapes.items()),
        ]
        words = [word for flag in flags if flag[1] for word in flag]
        return shlex.join(["tf-rescue", self.path, "-o", self.output, *words])


def _names(given: Sequence[str] | None) -> list[str]:
    return comma_list(given) if isinstance(given, str) else list(given or ())


def _pin_text(name: str, value: Any) -> str:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, bytes | str):
        return os.fsdecode(value)
    try:
        return json.dumps(value, default=os.fsdecode)
    except TypeError:
        raise CompileError(f"cannot pin '{name}' to a {type(value).__name__}") from None


def _dims(sizes: Sequence[int | None] | str) -> Dims:
    return parse_dims(
        sizes if isinstance(sizes, str) else ",".join("?" if n is None else str(n) for n in sizes)
    )


def from_python(
    path: _Path,
    inputs: Sequence[str] | None,
    outputs: Sequence[str] | None,
    signature: str | None,
    tags: Sequence[str] | None,
    checkpoint: _Path | None,
    pins: Mapping[str, object] | None,
    input_shapes: Mapping[str, Sequence[int | None] | str] | None,
    target: str,
) -> Request:
    return Request(
        path=os.fspath(path),
        inputs=_names(inputs),
        outputs=_names(outputs),
        signature=signature,
        tags=None if tags is None else _names(tags),
        checkpoint=None if checkpoint is None else Path(checkpoint),
        pins={name: _pin_text(name, value) for name, value in (pins or {}).items()},
        input_shapes={name.removesuffix(":0"): _dims(sizes) for name, sizes in (input_shapes or {}).items()},
        target=target,
    )
