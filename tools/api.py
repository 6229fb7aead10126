"""The public Python API, which `tfdialect` re-exports. docs/api.md describes it."""

from collections.abc import Iterable

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tfdialect.diagnostics import CompileError as CompileError
from tfdialect.passes import manager
from tfdialect.passes.pipeline_text import parse_pipeline
from tfdialect.text.parser import parse_module
from tfdialect.text.printer import PrintOptions, print_op


def parse(text: str, *, name: str = "<input>") -> ModuleOp:
    """Parse and verify MLIR text. Errors call it `name`."""
    return parse_module(text, name)


def to_text(module: ModuleOp, *, debug_info: bool = False, generic: bool = False) -> str:
    """MLIR text as upstream prints it. Node names are locations, so only `debug_info` keeps them."""
    return print_op(module, PrintOptions(debug_info=debug_info, generic=generic))


def run_passes(module: ModuleOp, passes: str | Iterable[str | ModulePass]) -> None:
    """Change `module` in place, and verify it after each pass.

    A string is a pipeline, such as `"canonicalize,inline{default-pipeline=''}"`. Any xDSL pass works too.
    """
    items = [passes] if isinstance(passes, str) else passes
    steps = [step for item in items for step in (parse_pipeline(item) if isinstance(item, str) else [item])]
    manager.run_passes(module, steps)
