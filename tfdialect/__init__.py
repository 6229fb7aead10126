"""TensorFlow's graph compiler on xDSL. The public API is listed in docs/api.md."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

__version__ = "0.2.0"
__all__ = [
    "CompileError",
    "Fact",
    "FunctionPass",
    "OptMain",
    "Outcome",
    "Pass",
    "PatternPass",
    "Rewriter",
    "define",
    "load",
    "load_plugin",
    "parse",
    "pattern",
    "register_kernel",
    "require",
    "rescue",
    "run",
    "run_passes",
    "save",
    "to_text",
]

# A wheel has passes/, translate/ and tools/ inside this package. A checkout has them beside it.
if not (Path(__file__).parent / "passes").is_dir():
    __path__.append(str(Path(__file__).parent.parent))

if TYPE_CHECKING:
    from tfdialect.tools.api import (
        CompileError,
        Fact,
        FunctionPass,
        OptMain,
        Outcome,
        Pass,
        PatternPass,
        Rewriter,
        define,
        load,
        load_plugin,
        parse,
        pattern,
        register_kernel,
        require,
        rescue,
        run,
        run_passes,
        save,
        to_text,
    )
else:

    def __getattr__(name: str) -> object:
        # Every xdsl-opt run imports this package, so the API loads on first use.
        if name not in __all__:
            raise AttributeError(f"module 'tfdialect' has no attribute '{name}'")
        return getattr(import_module("tfdialect.tools.api"), name)
