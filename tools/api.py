"""The public Python API, which `tfdialect` re-exports. docs/api.md describes it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tfdialect.dialects.definitions import define as define
from tfdialect.dialects.definitions import register_kernel as register_kernel
from tfdialect.ir.diagnostics import CompileError as CompileError
from tfdialect.ir.dims import require as require
from tfdialect.ir.facts import Fact as Fact
from tfdialect.ir.limits import room_for_nesting
from tfdialect.passes import manager
from tfdialect.passes.base import FunctionPass as FunctionPass
from tfdialect.passes.base import Pass as Pass
from tfdialect.passes.base import PatternPass as PatternPass
from tfdialect.plugins import load_plugin as load_plugin
from tfdialect.rewrite.pattern import Outcome as Outcome
from tfdialect.rewrite.pattern import Rewriter as Rewriter
from tfdialect.rewrite.pattern import pattern as pattern
from tfdialect.text.parser import parse_module
from tfdialect.text.printer import PrintOptions, print_op

from . import files
from .output import write_bytes

if TYPE_CHECKING:
    from tfdialect.runtime.session import run as run

    from .xdsl_main import OptMain as OptMain
else:

    def __getattr__(name: str) -> object:
        # These need NumPy and xDSL's driver, which the rest does without.
        homes = {"run": "tfdialect.runtime.session", "OptMain": "tfdialect.tools.xdsl_main"}
        if name not in homes:
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        return getattr(import_module(homes[name]), name)


def load(
    path: str | os.PathLike[str],
    *,
    tags: Sequence[str] | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> ModuleOp:
    """Read MLIR text, a graph file, a checkpoint or a SavedModel, by its name. `tags` chooses a meta graph.

    The module remembers its weights: those of `checkpoint`, or else those beside the graph.
    """
    if not files.is_model(os.fspath(path)):
        files.require_no_checkpoint(os.fspath(path), checkpoint)
        return parse(Path(path).read_text("utf-8-sig", "surrogateescape"), name=os.fspath(path))
    from tfdialect.translate.models import read_model  # Text alone needs no protobuf.

    with room_for_nesting():
        return read_model(Path(path), tags, None if checkpoint is None else Path(checkpoint)).to_module()


def rescue(
    path: str | os.PathLike[str],
    *,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    signature: str | None = None,
    tags: Sequence[str] | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    pins: Mapping[str, object] | None = None,
    input_shapes: Mapping[str, Sequence[int | None] | str] | None = None,
    target: str = "tensorflow",
) -> ModuleOp:
    """What `tf-rescue` would write: a frozen graph for inference, in the form that `target` takes."""
    from .rescue import job, request

    asked = request.from_python(
        path, inputs, outputs, signature, tags, checkpoint, pins, input_shapes, target
    )
    with room_for_nesting():
        return job.rescue(asked).module


def save(
    module: ModuleOp,
    path: str | os.PathLike[str],
    *,
    like: str | os.PathLike[str] | None = None,
    tags: Sequence[str] | None = None,
    strip_default_attrs: bool = False,
) -> None:
    """Write the kind of file that `path` names, and leave `module` as it is. MLIR text has the nodes' names.

    A meta graph or a SavedModel takes all but its graph from the model at `like`, which `tags` chooses in.
    """
    if files.is_drawing(name := os.fspath(path)):
        with room_for_nesting():
            files.write_drawing(module, name)
        return
    from . import graph_files

    around = (
        graph_files.serving_surroundings(module) if like is None else graph_files.surroundings_of(like, tags)
    )
    if not files.is_graph_output(name, around is not None and around.folder is not None):
        write_bytes(path, f"{to_text(module, debug_info=True)}\n".encode())
        return
    with room_for_nesting():
        if not graph_files.is_exportable(module):
            graph_files.lower_for_export(module := module.clone())
        graph_files.save_module(module, name, around, strip_default_attrs)


def parse(text: str, *, name: str = "<input>") -> ModuleOp:
    """Parse and verify MLIR text. Errors call it `name`."""
    return parse_module(text, name)


def to_text(
    module: ModuleOp, *, debug_info: bool = False, generic: bool = False, for_xdsl: bool = False
) -> str:
    """MLIR text as upstream prints it. Node names are locations, so only `debug_info` keeps them."""
    return print_op(module, PrintOptions(debug_info=debug_info, generic=generic, for_xdsl=for_xdsl))


def run_passes(module: ModuleOp, passes: str | Iterable[str | ModulePass]) -> None:
    """Change `module` in place, and verify it after each pass.

    A string is a pipeline, such as `"canonicalize,inline{default-pipeline=''}"`. Any xDSL pass works too.
    """
    from tfdialect.passes.pipeline_text import parse_pipeline  # lark is slow to import.

    items = [passes] if isinstance(passes, str) else passes
    steps = [step for item in items for step in (parse_pipeline(item) if isinstance(item, str) else [item])]
    manager.run_passes(module, steps)
