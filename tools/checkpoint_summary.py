"""What `--summarize` says of a checkpoint."""

from math import prod
from pathlib import Path

from tfdialect.ir.diagnostics import warn
from tfdialect.translate.checkpoint import paths
from tfdialect.translate.checkpoint.opening import open_prefix
from tfdialect.translate.checkpoint.reader import Entry


def _described(entry: Entry) -> str:
    slices = f"  in {len(entry.slices)} slices" if len(entry.slices) > 1 else ""
    return f"{entry.dtype.name.removeprefix('DT_').lower():9} {list(entry.shape)}{slices}"


def summarize_checkpoint(path: str) -> str:
    prefix = paths.prefix_of(Path(path))
    checkpoint = open_prefix(prefix)
    if checkpoint.missing_shard:
        warn(f"the shard {checkpoint.missing_shard} is missing, and so are its tensors")
    entries = {
        name if name.isprintable() else repr(name): entry
        for name, entry in sorted(checkpoint.entries.items())
    }
    width = min(max(map(len, entries), default=0), 80)
    values = sum(prod(entry.shape) for entry in entries.values())
    lines = [f"checkpoint {prefix}: {len(entries):,} tensors, {values:,} values"]
    lines += [f"  {name:{width}}  {_described(entry)}" for name, entry in entries.items()]
    if (graph := paths.graph_for(prefix)) is not None:
        lines.append(f"its graph is {graph}; summarize that for the inputs and outputs")
    return "".join(f"{line}\n" for line in lines)
