"""Every pass by its name. A pass's module is imported only when the pass is asked for."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .base import Pass

FAMILIES = (
    "pipelines",
    "inference",
    "control_flow",
    "generic",
    "executor",
    "shapes",
    "lists",
    "loops",
    "layout",
    "fusion",
    "device",
    "clustering",
    "outside",
    "resources",
    "variables",
    "saved_model",
    "runtime",
    "lowering",
)
"""Each is a package whose `PASSES` maps a pass's name to the module that defines it."""


def family_title(family: str) -> str:
    return (import_module(f".{family}", __package__).__doc__ or "").strip().splitlines()[0].rstrip(".")


def names_in(family: str) -> dict[str, str]:
    return import_module(f".{family}", __package__).PASSES


@cache
def all_passes() -> dict[str, str]:
    """The module of each pass."""
    return {name: f".{family}.{module}" for family in FAMILIES for name, module in names_in(family).items()}


def pass_class(name: str) -> "type[Pass]":
    """One of ours. `options.make_pass` finds the others too."""
    # Not at the top: every xdsl-opt run lists the names, and should not pay for loading the IR.
    from .base import Pass

    members: list[object] = list(vars(import_module(all_passes()[name], __package__)).values())
    classes = [member for member in members if isinstance(member, type) and issubclass(member, Pass)]
    return next(cls for cls in classes if vars(cls).get("name") == name)
