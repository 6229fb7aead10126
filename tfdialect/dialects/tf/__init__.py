"""The `tf` dialect. Any `tf.Name` is an op, and each that has a signature has a class: `tf.MatMulOp`."""

from functools import cache
from typing import TYPE_CHECKING

from xdsl.ir import Dialect

from .. import op_table
from ..portable import CUSTOM_OP
from .control_flow import *  # noqa: F403
from .op import *  # noqa: F403
from .op import class_name, nearest_kind, op_class

if TYPE_CHECKING:
    from .classes import *  # noqa: F403  # pyright: ignore[reportMissingModuleSource]
else:

    def __getattr__(name: str) -> type:
        stem = name.removeprefix("Internal")
        for spelt in name, f"_{stem}", f"__{stem}":
            for kind in spelt.removesuffix("Op"), spelt:
                if kind in op_table.known_ops() and class_name(kind) == name:
                    return globals().setdefault(name, op_class(kind))
        nearest = None if name.startswith("__") else nearest_kind(stem.removesuffix("Op"), 0.6)
        hint = f"; did you mean '{class_name(nearest)}'?" if nearest else ""
        raise AttributeError(f"the tf dialect has no '{name}'{hint}")


@cache
def dialect() -> Dialect:
    """The dialect with a class for every op in the table, for contexts that make none on demand."""
    return Dialect("tf", [op_class(kind) for kind in (*op_table.known_ops(), CUSTOM_OP.removeprefix("tf."))])
