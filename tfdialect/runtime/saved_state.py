"""What a model's files hold beside its graph, and running it needs: weights, assets and initializers."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from weakref import WeakKeyDictionary

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ..ir import attrs
from ..ir.arrays import Array
from ..ir.diagnostics import CompileError
from ..ir.locations import node_name
from ..ir.node_names import COLOCATION_PREFIX, resource_name
from .state import identity_of

SERVING_SIGNATURE = "serving_default"


class NotSaved(Exception):
    """The model has no saved value for a variable, and does not claim to. The message may say why."""


@dataclass(frozen=True)
class Signature:
    """The tensor for each key. The parts of a sparse or a ragged tensor are `key/0`, `key/1` and so on."""

    inputs: Mapping[str, str]
    outputs: Mapping[str, str]
    function: str | None = None
    """The one that has these tensors, if that is not the graph."""


def _nothing_saved(name: str) -> Array:
    raise NotSaved("")


@dataclass(frozen=True, eq=False)
class SavedState:
    """It is taken from the graph as it was read, so passes may remove the savers and the initializers."""

    read_variable: Callable[[str], Array] = _nothing_saved
    """Takes a resource name. Raises `NotSaved`, or a `CompileError` if a file is not as it should be."""
    signatures: Mapping[str, Signature] = field(default_factory=dict[str, Signature])
    assets: Mapping[str, Path] = field(default_factory=dict[str, Path])
    """The file whose path each of these nodes stands for."""
    initializers: tuple[str, ...] = ()
    """The nodes that a loader runs once it has restored the variables."""
    steps: tuple[str, ...] = ()
    """The nodes of `startup` that do the work of those."""
    table_restorers: tuple[str, ...] = ()
    """Those that give mutable tables their saved contents."""
    import_startup: Callable[[], ModuleOp] = lambda: ModuleOp([])

    @cached_property
    def startup(self) -> ModuleOp:
        return self.import_startup()

    def signature(self, name: str | None = None) -> Signature:
        """With no name, the one for serving or the only one."""
        only = next(iter(self.signatures)) if len(self.signatures) == 1 else SERVING_SIGNATURE
        if (found := self.signatures.get(only if name is None else name)) is not None:
            return found
        if not self.signatures:
            raise CompileError("the model has no signatures; name its tensors instead")
        error = CompileError(f"the model has no signature '{only if name is None else name}'")
        raise error.note(f"its signatures are: {', '.join(self.signatures)}")


_NOTHING = SavedState()
_attached: WeakKeyDictionary[ModuleOp, SavedState] = WeakKeyDictionary()


def attach(module: ModuleOp, state: SavedState) -> None:
    _attached[module] = state


def saved_state_of(module: ModuleOp) -> SavedState:
    """That of the file that `module` was read from. It is no part of the IR, so a clone has none."""
    return _attached.get(module, _NOTHING)


def resource_of(op: Operation) -> str:
    """The name under which a variable or a table is shared, which is also that of its saved value."""
    colocated = (name.removeprefix(COLOCATION_PREFIX) for name in attrs.get_strs(op, "_class") or ())
    container, shared_name = (attrs.get_str(op, key) or "" for key in ("container", "shared_name"))
    return resource_name(container, shared_name, node_name(op) or next(colocated, "") or identity_of(op))
