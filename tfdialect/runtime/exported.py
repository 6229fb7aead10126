"""What running a module of the `tf_saved_model` dialect adds: global tensors, assets and initializers."""

import os
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from ..dialects import saved_model
from ..dialects.saved_model import AssetOp, GlobalTensorOp, index_keys
from ..ir import arrays, attrs, functions
from ..ir.arrays import Array
from ..ir.symbols import SymbolTable
from .saved_state import NotSaved, SavedState, Signature
from .state import RuntimeState, Value, boxed


def asset_path(asset: AssetOp) -> Path:
    module = asset.parent_op()
    folder = module and attrs.get_str(module, saved_model.FOLDER)
    return Path(folder or "", attrs.get_str(asset, "filename") or "")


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
            {
                key: f"arg{at}"
                for key, at in index_keys(functions.argument_attributes(function), "arg").items()
            },
            {
                key: f"result{at}"
                for key, at in index_keys(functions.result_attributes(function), "result").items()
            },
            function.sym_name.data,
        )
        for function in symbols.functions()
        if function not in initializers
        for name in saved_model.exported_names(function)
    }
    return SavedState(read, signatures)


def bound_values(function: FuncOp, module: ModuleOp, runtime: RuntimeState) -> dict[SSAValue, Value]:
    return {
        argument: boxed(
            os.fsencode(asset_path(op)) if isinstance(op, AssetOp) else runtime.variable(op.symbol)
        )
        for argument, op in saved_model.bound_inputs(function, saved_model.bindables(module)).items()
    }
