"""The few lines in which `tf-rescue` says what it did, and what to run next."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from tfdialect.ir import types
from tfdialect.ir.traversal import walk
from tfdialect.passes.pipelines.targets import Target

from ..files import STANDARD_STREAM
from ..summary import type_text
from .job import Rescued, Tensor

_CHANGES = (
    ("froze", "variable", r"Variable(V2)?|VarHandleOp"),
    ("converted", "v1 loop", r"LoopCond"),
    ("converted", "TensorArray", r"TensorArray(V[23])?"),
    ("folded", "batch norm", r"FusedBatchNorm(V[23])?|BatchNormWithGlobalNormalization"),
    ("folded", "Dequantize", r"Dequantize"),
    ("removed", "Identity op", r"Identity(N)?|StopGradient"),
    ("removed", "random op", r"Random.*"),
    ("removed", "assert", r"Assert"),
)
"""What is told of, by how many fewer such ops there are."""
_LONGEST_LIST = 12


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _changes(before: Counter[str], after: Counter[str]) -> Iterator[str]:
    done: dict[str, list[str]] = {}
    for verb, noun, kinds in _CHANGES:
        counts = [sum(n for kind, n in each.items() if re.fullmatch(kinds, kind)) for each in (before, after)]
        if counts[0] > counts[1]:
            done.setdefault(verb, []).append(_counted(counts[0] - counts[1], noun))
    if done:
        yield "; ".join(f"{verb} {', '.join(items)}" for verb, items in done.items())


def _stablehlo_ops(module: ModuleOp) -> int:
    return sum(op.dialect_name() == "stablehlo" for op in walk(module))


def _tensors(title: str, tensors: Sequence[Tensor]) -> Iterator[str]:
    yield f"{title}:" if tensors else f"{title}: none"
    yield from (f"  {each.name}: {type_text(each.type)}" for each in tensors[:_LONGEST_LIST])
    if len(tensors) > _LONGEST_LIST:
        yield f"  ... and {len(tensors) - _LONGEST_LIST} more"


def _next_step(rescued: Rescued, target: Target, path: str) -> str:
    """Names reach the shell as quoted words, and reach Python only as arguments."""
    is_folder = not Path(path).suffix
    template = target.next_step_for_folder if is_folder else target.next_step
    words = {
        "file": path,
        "stem": str(Path(path).with_suffix("")) if Path(path).name else "model",
        "inputs": ",".join(each.name for each in rescued.inputs),
        "outputs": ",".join(each.name for each in rescued.outputs),
        "input_tensors": ",".join(f"{each.name}:0" for each in rescued.inputs),
        "output_tensors": ",".join(f"{each.name}:0" for each in rescued.outputs),
    }
    run = [word for each in rescued.inputs for word in ("--feed", f"{each.name}={Path(each.name).name}.npy")]
    run += [word for name in rescued.initializers for word in ("--init", name)]
    run += [word for each in rescued.outputs for word in ("--fetch", each.name)]
    return template.format(run=shlex.join(run), **{key: shlex.quote(word) for key, word in words.items()})


def report(rescued: Rescued, target: Target, path: str, verdict: str = "") -> str:
    request, after = rescued.interface.request, rescued.kinds_left
    count = after.total() if rescued.graph is rescued.module else _stablehlo_ops(rescued.module)
    lines = [f"Wrote {path} for {target.title}: {_counted(count, 'op')}, from {rescued.nodes_read:,}"]
    pins = [f"pinned {', '.join(f'{name}={value}' for name, value in request.pins.items())}"] * bool(
        request.pins
    )
    lines += (
        f"  {note}" for note in [*pins, *rescued.interface.notes, *_changes(rescued.kinds_needed, after)]
    )
    lines += (f"  run {name} once, before any output" for name in rescued.initializers)
    lines += [*_tensors("Inputs", rescued.inputs), *_tensors("Outputs", rescued.outputs)]
    if target.needs_static_shapes and any(types.static_shape(each.type) is None for each in rescued.inputs):
        lines.append(f"{target.title} takes 1 for an open size; --input-shapes fixes others")
    if verdict:
        lines.append(f"Check: {verdict}")
    is_readable = path != STANDARD_STREAM and (target.writes_text or not path.lower().endswith(".mlir"))
    if is_readable and (step := _next_step(rescued, target, path)):
        lines += ["Next:", f"  {step}"]
    return "\n".join(lines)
