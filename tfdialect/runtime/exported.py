"""What running a module of the `tf_saved_model` dialect adds: global tensors, assets and initializers."""

import os
from collections.abc import Sequence
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, SSAValue

from ..dialects import saved_model
from ..dialects.saved_model import AssetOp, GlobalTensorOp
from ..ir import arrays, attrs, functions
from ..ir.arrays import Array
from ..ir.symbols import SymbolTable
from .saved_state import NotSaved, SavedState, Signature
from .state import Value, World, boxed


def asset_path(asset: AssetOp) -> Path:
    module = asset.parent_op()
    folder = module and attrs.get_str(module, saved_model.FOLDER)
    return Path(folder or "", attrs.get_str(asset, "filename") or "")


def _by_key(entries: Sequence[dict[str, Attribute]], prefix: str) -> dict[str, str]:
    """The index path `[0, "x"]` is the key `0/x`."""
    paths = {
        f"{prefix}{at}": attrs.as_list(each.get(saved_model.INDEX_PATH)) for at, each in enumerate(entries)
    }
    keys: dict[str, str] = {}
    for name, path in paths.items():
        if path is not None:
            key = "/".join(str(attrs.to_python(item)) for item in path)
            keys[name if not key or key in keys else key] = name
    return keys


def exported_state(module: ModuleOp) -> SavedState:
    """A global tensor is the variable of its name, and each exported name of a function is a signature."""
    known, symbols = saved_model.bindables(module), SymbolTable(module)
    initializers = saved_model.initializers(symbols)

    def read(name: str) -> Array:
        if not isinstance(op := known.get(name), GlobalTensorOp) or op.value is None:
            raise NotSaved("no global tensor gives it one")
        return arrays.to_array(op.value)

    signatures = {
        name: Signature(
            _by_key(functions.argument_attributes(function), "arg"),
            _by_key(functions.result_attributes(function), "result"),
            function.sym_name.data,
        )
        for function in symbols.functions()
        if function not in initializers
        for name in saved_model.exported_names(function)
    }
    return SavedState(read, signatures)


def bound_values(function: FuncOp, module: ModuleOp, world: World) -> dict[SSAValue, Value]:
    return {
        argument: boxed(os.fsencode(asset_path(op)) if isinstance(op, AssetOp) else world.variable(op.symbol))
        for argument, op in saved_model.bound_inputs(function, saved_model.bindables(module)).items()
    }
