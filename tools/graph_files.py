"""Writes a module as a graph file. Importing this loads protobuf, so text-only runs leave it alone."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from tfdialect.dialects.executor import IslandOp, graph_of, graph_problem
from tfdialect.ir import attrs
from tfdialect.ir.diagnostics import CompileError, warn
from tfdialect.ir.node_names import FROZEN
from tfdialect.ir.symbols import SymbolTable
from tfdialect.passes.manager import run_passes
from tfdialect.passes.registry import pass_class
from tfdialect.translate import file_kinds, models
from tfdialect.translate.file_kinds import FileKind
from tfdialect.translate.graphdef.export_nodes import ExportOptions, op_of
from tfdialect.translate.graphdef.exporter import export_graph
from tfdialect.translate.models import SAVED_MODEL_FILES, Surroundings
from tfdialect.translate.protos import Message
from tfdialect.translate.saved_model import serving
from tfdialect.translate.saved_model.meta_graphs import has_variables

from .output import SEPARATORS, write_bytes

_COMPANIONS = ("variables", "assets", "assets.extra", "debug", "keras_metadata.pb")
_EXTRAS = ("assets.extra",)
"""Those that a frozen model still has."""
_FINGERPRINT = "fingerprint.pb"
"""A hash of the graph, which would now be wrong. TensorFlow loads a model without it."""


def is_exportable(module: ModuleOp) -> bool:
    for function in SymbolTable(module).functions():
        if function.is_declaration:
            continue
        if graph_problem(function) or (graph := graph_of(function)) is None:
            return False
        if any(op_of(node).regions for node in graph.block.ops if isinstance(node, IslandOp)):
            return False
    return True


def lower_for_export(module: ModuleOp) -> None:
    run_passes(module, [pass_class("tf-dialect-to-executor-v2")()])


def surroundings_of(path: str | os.PathLike[str], tags: Sequence[str] | None) -> Surroundings | None:
    return models.read_model(Path(path), tags).take_surroundings()


def serving_surroundings(module: ModuleOp) -> Surroundings | None:
    """For a rescued model: its signature, and nothing else."""
    meta = serving.meta_graph_for(module)
    around = None if meta is None else models.Model(meta, meta.graph_def).take_surroundings()
    return None if around is None else replace(around, is_frozen=True)


def save_module(module: ModuleOp, path: str, around: Surroundings | None, strip_default_attrs: bool) -> None:
    """`module` is exportable."""
    if around is not None and attrs.has(module, FROZEN):
        around = replace(around, is_frozen=True)
    write_graph(
        export_graph(module, ExportOptions(strip_default_attrs=strip_default_attrs)),
        path,
        around,
        strip_default_attrs,
    )


def write_graph(graph: Message, path: str, around: Surroundings | None, is_stripped: bool = False) -> None:
    """A name that is not a graph file's is a SavedModel's folder."""
    target = Path(path)
    kind = None if target.is_dir() or path.endswith(SEPARATORS) else file_kinds.kind_of_name(target.name)
    if kind is None:
        is_text = (target / "saved_model.pbtxt").exists() and not (target / "saved_model.pb").exists()
        kind, target = FileKind("SavedModel", is_text), target / SAVED_MODEL_FILES[is_text]
    data = file_kinds.encode_in_parts(models.surround(graph, kind.container, around, is_stripped), kind)
    if kind.container == "SavedModel":
        _write_saved_model(data, target, around)
        return
    write_bytes(target, data)
    if kind.container == "GraphDef" and around is not None and around.has_checkpoint and has_variables(graph):
        warn(f"{path} has the variables, but not their values, which stay in the checkpoint")


def _write_saved_model(data: Iterable[bytes], file: Path, around: Surroundings | None) -> None:
    folder, source = file.parent, around and around.folder
    if source is None and around is not None and around.has_checkpoint:
        warn(f"a meta graph has no values for its variables; put its checkpoint in {folder / 'variables'}")
    in_place = source is not None and folder.exists() and folder.samefile(source)
    companions = _EXTRAS if around is not None and around.is_frozen else _COMPANIONS
    copied = [] if source is None or in_place else [source / n for n in companions if (source / n).exists()]
    copied = [entry for entry in copied if _has_contents(entry) or not _has_contents(folder / entry.name)]
    replaced = [] if in_place else _entries_to_replace(folder, source, copied)
    if file.name != SAVED_MODEL_FILES[0] and (folder / SAVED_MODEL_FILES[0]).exists():
        warn(f"TensorFlow loads {folder / SAVED_MODEL_FILES[0]}, not {file.name}, while both are there")
    else:
        replaced.append(_FINGERPRINT)
    nearby = folder if folder.is_dir() else folder.parent
    with tempfile.TemporaryDirectory(
        prefix=".partial-", dir=os.path.realpath(nearby, strict=True)
    ) as scratch:
        new = Path(scratch, "new")
        new.mkdir()
        for entry in copied:
            (shutil.copytree if entry.is_dir() else shutil.copy2)(entry, new / entry.name)
        with (new / file.name).open("wb") as stream:
            stream.writelines(data)
        if folder.exists():
            _exchange(folder, new, [*replaced, file.name])
        else:
            new.rename(folder)


def _has_contents(entry: Path) -> bool:
    return any(entry.iterdir()) if entry.is_dir() else entry.exists()


def _entries_to_replace(folder: Path, source: Path | None, copied: Sequence[Path]) -> list[str]:
    """Only an old SavedModel's own parts are ever replaced, and only by those of another."""
    if source is None:
        if (folder / "variables").exists():
            raise CompileError(
                f"{folder} has variables, and the output has no saver or signatures for them"
            ).note(f"to keep those of the old model, add --like {folder}")
        return []
    if any((folder / name).exists() for name in SAVED_MODEL_FILES):
        for name in _COMPANIONS:
            if _has_contents(folder / name) and source / name not in copied:
                warn(f"{folder / name} is left from the old model; the new one does not use it")
        return [entry.name for entry in copied]
    if taken := [entry.name for entry in copied if (folder / entry.name).exists()]:
        raise CompileError(
            f"{folder} is not a SavedModel, and writing one there would replace its {taken[0]}"
        )
    return [entry.name for entry in copied]


def _exchange(folder: Path, new: Path, names: Sequence[str]) -> None:
    """Replace these entries of `folder` by those of `new`: all of them, or on any failure none."""
    old = new.with_name("old")
    old.mkdir()
    moves = [(folder / name, old / name) for name in names[:-1] if os.path.lexists(folder / name)]
    moves += [(new / name, folder / name) for name in names if (new / name).exists()]
    try:
        for source, target in moves:
            source.replace(target)
    except BaseException:
        if (new / names[-1]).exists():  # The last move, which replaces the graph, is what commits.
            for source, target in reversed(moves):
                if not os.path.lexists(source):
                    target.replace(source)
        raise
