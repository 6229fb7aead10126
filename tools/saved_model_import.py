"""A SavedModel as a module of the `tf_saved_model` dialect."""

from collections.abc import Sequence
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.verifier import verify
from tfdialect.passes.manager import run_passes
from tfdialect.passes.registry import pass_class
from tfdialect.translate.models import read_model
from tfdialect.translate.saved_model.object_functions import export_objects
from tfdialect.translate.saved_model.signature_functions import export_signatures

_PASSES = (
    "symbol-dce",
    "tf-refs-to-resources",
    "tf-functionalize-control-flow",
    "tf-executor-graph-pruning",
    "tf-executor-to-functional-conversion",
    "symbol-dce",
    "tf-promote-var-handles-to-args",
    "tf-saved-model-lift-variables",
    "tf-shape-inference",
)


def import_saved_model(
    path: Path, tags: Sequence[str] | None, checkpoint: Path | None, names: Sequence[str], *, by_objects: bool
) -> ModuleOp:
    """`names` are the signatures or the objects to export, and by default all are."""
    model = read_model(path, tags, checkpoint)
    if model.meta is None:
        raise CompileError(f"{path} is a bare graph, and not a SavedModel").note("use -graphdef-to-mlir")
    module, folder = model.to_module(), model.folder or path.parent
    if by_objects:
        export_objects(module, model.state, model.meta, folder, names, checkpoint)
    else:
        export_signatures(module, model.state, folder, names)
    verify(module)
    run_passes(module, [pass_class(name)() for name in _PASSES])
    return module
