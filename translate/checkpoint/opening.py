"""Opens a checkpoint in either format."""

from pathlib import Path

from tfdialect.ir.diagnostics import CompileError

from . import paths
from .bundle import Bundle
from .reader import Checkpoint
from .single_file import SingleFiles


def open_checkpoint(path: Path) -> Checkpoint:
    """`path` is anything that `paths.prefix_of` takes."""
    return open_prefix(paths.prefix_of(path))


def open_prefix(prefix: Path) -> Checkpoint:
    if index := paths.with_ending(prefix, ".index"):
        return Bundle(index)
    shards, missing = paths.v1_shards(prefix)
    if not shards:
        raise CompileError(f"there is no checkpoint at {prefix}: {prefix}.index is missing")
    return SingleFiles(shards, missing)
