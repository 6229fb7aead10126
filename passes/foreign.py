"""Passes that are not ours: those of plug-ins, and xDSL's own."""

from collections.abc import Callable
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.transforms import get_all_passes

from tfdialect import plugins
from tfdialect.context import TFContext
from tfdialect.ir.diagnostics import CompileError

from .base import Pass
from .registry import all_passes


def stock_passes() -> dict[str, Callable[[], type[ModulePass]]]:
    """One whose name we have taken gets a prefix: `xdsl-cse`."""
    return {f"xdsl-{name}" if name in all_passes() else name: load for name, load in get_all_passes().items()}


def foreign_class(name: str) -> type[ModulePass] | None:
    load = plugins.passes(searches=False).get(name) or stock_passes().get(name) or plugins.passes().get(name)
    with plugins.reported(f"cannot load the pass '{name}'"):
        return load and load()


def require_new_names() -> None:
    for name in sorted(plugins.passes(searches=False).keys() & all_passes().keys()):
        raise CompileError(f"a plug-in's pass is called '{name}', as one of tfdialect's is")


@dataclass(frozen=True)
class ForeignPass(Pass):
    """Any xDSL pass, by the name that it was asked for."""

    inner: ModulePass
    alias: str

    def __post_init__(self) -> None:
        vars(self)["name"] = self.alias

    def run(self, module: ModuleOp) -> None:
        with plugins.reported(f"pass '{self.name}' failed"):
            self.inner.apply(TFContext(), module)
