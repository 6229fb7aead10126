"""Finds the files of a checkpoint from any one of them. Importing this does not load protobuf."""

import os
import re
from pathlib import Path

from tfdialect.ir.diagnostics import CompileError

from .table import MAGIC

STATE_FILE = "checkpoint"
_PART = re.compile(
    r"(.+?)(\.index|\.data-\d{5}-of-\d{5}|\.meta(\.pbtxt|\.pb)?(\.gz)?|-[\d?]{5}-of-[\d?]{5})", re.I | re.S
)
_SHARD = re.compile(r"(.+)-(\d{5})-of-(\d{5})", re.I | re.S)
_LARGEST_STATE_FILE = 1 << 24


def _listing(folder: Path) -> list[Path]:
    return sorted(folder.iterdir()) if os.path.isdir(folder) and os.access(folder, os.R_OK) else []


def beside(path: Path) -> Path | None:
    """The file `path`, or one whose name differs only in letter case."""
    if os.path.isfile(path):
        return path
    name = path.name.lower()
    return next(
        (each for each in _listing(path.parent) if each.name.lower() == name and each.is_file()), None
    )


def with_ending(prefix: Path, ending: str) -> Path | None:
    return beside(Path(f"{prefix}{ending}"))


def _is_table(path: Path) -> bool:
    if not os.path.isfile(path) or path.stat().st_size < len(MAGIC):
        return False
    with path.open("rb") as file:
        file.seek(-len(MAGIC), os.SEEK_END)
        return file.read() == MAGIC


def v1_shards(prefix: Path) -> tuple[list[Path], Path | None]:
    """The files of a V1 checkpoint, and the first that is missing."""
    if os.path.isfile(prefix):
        return [prefix], None
    matches = (_SHARD.fullmatch(each.name) for each in _listing(prefix.parent))
    found = [match for match in matches if match and match[1] == prefix.name]
    if not found:
        return [], None
    present = {int(match[2]): prefix.with_name(match[0]) for match in found if match[3] == found[-1][3]}
    absent = next((number for number in range(int(found[-1][3])) if number not in present), None)
    return list(present.values()), None if absent is None else Path(f"{prefix}-{absent:05}-of-{found[-1][3]}")


def has_data(prefix: Path) -> bool:
    """Whether any file with values or their index has this prefix."""
    return bool(with_ending(prefix, ".index") or v1_shards(prefix)[0] or _has_v2_shard(prefix))


def _has_v2_shard(prefix: Path) -> bool:
    return any(
        each.name.lower().startswith(f"{prefix.name}.data-".lower()) for each in _listing(prefix.parent)
    )


def _without_ending(path: Path) -> Path:
    return path.with_name(match[1]) if (match := _PART.fullmatch(path.name)) else path


def is_checkpoint(path: Path) -> bool:
    """Whether `path` is a checkpoint's prefix, one of its files but the graph, or a folder with one."""
    if os.path.isdir(path):
        return not any(beside(path / name) for name in ("saved_model.pb", "saved_model.pbtxt"))
    if path.name.lower().removesuffix(".gz").endswith((".mlir", ".meta", ".pb", ".pbtxt")):
        return False
    if not os.path.exists(path):
        return has_data(_without_ending(path)) or with_ending(path, ".meta") is not None
    is_named_so = path.name.lower() == STATE_FILE or _PART.fullmatch(path.name) is not None
    return is_named_so or _is_table(path) or with_ending(path, ".meta") is not None


def _named_in(state_file: Path) -> Path:
    """The prefix that a `checkpoint` file names. It was often written on another machine."""
    from google.protobuf import text_format

    from .. import protos

    with state_file.open("rb") as file:
        data = file.read(_LARGEST_STATE_FILE)
    try:
        state = text_format.Merge(data.decode("utf-8-sig"), protos.new("CheckpointState"))
    except (text_format.ParseError, UnicodeError, ValueError):
        state = protos.new("CheckpointState")
    written: str = state.model_checkpoint_path
    if not (name := re.split(r"[/\\]", written)[-1]) or "\0" in written:
        raise CompileError(
            f'{state_file} does not name a checkpoint, as in model_checkpoint_path: "model.ckpt"'
        )
    as_written, near = _without_ending(state_file.parent / written), _without_ending(state_file.parent / name)
    # A copied folder still names the original by its full path.
    for prefix in (near, as_written) if os.path.isabs(written) else (as_written, near):
        if has_data(prefix):
            return prefix
    raise CompileError(f"{state_file} names the checkpoint '{written}', which is neither there nor beside it")


def _in_folder(folder: Path) -> Path:
    if state_file := beside(folder / STATE_FILE):
        return prefix_of(state_file)
    if has_data(folder / "variables" / "variables"):
        return folder / "variables" / "variables"
    parts = [each for each in _listing(folder) if _PART.fullmatch(each.name)]
    prefixes = list(dict.fromkeys(map(_without_ending, parts)))
    prefixes = [each for each in prefixes if len(prefixes) == 1 or has_data(each)]
    if len(prefixes) == 1:
        return prefixes[0]
    if not prefixes:
        error = CompileError(
            f"{folder} is a folder, but not a SavedModel: it has no saved_model.pb, and no checkpoint"
        )
        graphs = [str(each) for each in _listing(folder) if each.suffix.lower() in (".pb", ".pbtxt")]
        raise error.note(f"name a graph in it: {', '.join(graphs[:5])}") if graphs else error
    names = ", ".join(prefix.name for prefix in prefixes[:20])
    raise CompileError(f"{folder} has {len(prefixes)} checkpoints; name one of them: {names}")


def prefix_of(path: Path) -> Path:
    """What was given to `Saver.save`, for a prefix, any of its files, a `checkpoint` file or a folder."""
    if os.path.isdir(path):
        return _in_folder(path)
    is_state_file = path.name.lower() == STATE_FILE and os.path.isfile(path) and not _is_table(path)
    return _named_in(path) if is_state_file else _without_ending(path)


def prefix_for_graph(graph_file: Path) -> Path | None:
    """The checkpoint with this graph's name, or else the one that a `checkpoint` file beside it names."""
    if (prefix := _without_ending(graph_file)) != graph_file and has_data(prefix):
        return prefix
    state_file = beside(graph_file.parent / STATE_FILE)
    return state_file and prefix_of(state_file)


def graph_for(prefix: Path) -> Path | None:
    """The file with the graph of this checkpoint."""
    candidates = [Path(f"{prefix}{ending}") for ending in (".meta", ".meta.gz", ".meta.pbtxt")]
    if prefix.name.lower() == "variables":
        folder = Path(os.path.normpath(prefix.parent / ".."))
        candidates += [folder / "saved_model.pb", folder / "saved_model.pbtxt"]
    others = [each for each in _listing(prefix.parent) if each.name.lower().endswith(".meta")]
    candidates += [*(others if len(others) == 1 else ()), prefix.parent / "graph.pbtxt"]
    return next(filter(None, map(beside, candidates)), None)
