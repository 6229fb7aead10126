"""Offers our dialects and passes to xDSL's own tools. Every xdsl-opt run imports it, so it is lazy."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

from xdsl.ir import Dialect
from xdsl.passes import ModulePass
from xdsl.transforms import get_all_passes
from xdsl.universe import Universe

from tfdialect.passes.registry import all_passes, pass_class


def _dialect(module: str) -> Dialect:
    loaded = import_module(f"tfdialect.dialects.{module}")
    return loaded.dialect() if module == "tf" else loaded.DIALECT


def _renamed_pass(name: str, alias: str) -> type[ModulePass]:
    cls = pass_class(name)
    return cls if alias == name else type(cls.__name__, (cls,), {"name": alias})


def _passes() -> dict[str, Callable[[], type[ModulePass]]]:
    """A pass whose name xDSL has taken gets a prefix: `tf-canonicalize`."""
    taken = get_all_passes()
    aliases = {name: f"tf-{name}" if name in taken else name for name in all_passes()}
    return {alias: partial(_renamed_pass, name, alias) for name, alias in aliases.items()}


_MODULES = {
    "tf": "tf",
    "tf_type": "tf_type",
    "tf_executor": "executor",
    "tf_device": "device",
    "tf_saved_model": "saved_model",
}
UNIVERSE = Universe(
    all_dialects={name: partial(_dialect, module) for name, module in _MODULES.items()},
    all_passes=_passes(),
    all_frontends={"tf": lambda: import_module(".xdsl_main", __package__).TFFrontend},
    all_targets={"tf": lambda: import_module(".xdsl_main", __package__).TFTarget},
)
