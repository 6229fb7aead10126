"""Lets a module of the `tf_saved_model` dialect be frozen as a graph is."""

import os
from collections.abc import Callable
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Region

from tfdialect.dialects import saved_model, tf
from tfdialect.dialects.saved_model import AssetOp, GlobalTensorOp, SessionInitializerOp
from tfdialect.ir import arrays, attrs, functions, types
from tfdialect.ir.arrays import Array
from tfdialect.ir.locations import name_location
from tfdialect.ir.node_names import INIT_ALL_TABLES
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type
from tfdialect.rewrite import edit
from tfdialect.runtime.exported import asset_path
from tfdialect.runtime.saved_state import resource_of

from ..transforms.bound_inputs import unbind


def open_bound_inputs(symbols: SymbolTable) -> dict[str, Path]:
    """Each function opens its variables itself, and the initializers go. Gives the assets' paths."""
    known = saved_model.bindables(module := symbols.module)
    assets = {name: asset_path(op) for name, op in known.items() if isinstance(op, AssetOp)}
    for function in dict.fromkeys(saved_model.initializers(symbols)):
        symbols.erase(function)
    for function in symbols.functions():
        bound = saved_model.bound_inputs(function, known)
        unbind(function, {argument: _opened(op, assets) for argument, op in bound.items()})
    edit.erase([op for op in module.ops if isinstance(op, saved_model.Bindable | SessionInitializerOp)])
    attrs.remove(module, saved_model.FOLDER)
    return assets


def _opened(op: saved_model.Bindable, assets: dict[str, Path]) -> tf.TFOp:
    if isinstance(op, AssetOp):
        return tf.ConstOp(os.fsencode(assets[op.symbol]))
    named = {"container": "", "shared_name": op.symbol}
    return tf.create("VarHandleOp", [], [op.bound_type], named, name_location(op.symbol))


def declare_remaining_variables(module: ModuleOp, value_of: Callable[[str], Array | None]) -> None:
    """A variable that is not frozen is a global tensor again, which its VarHandleOps find by name."""
    for name, op in {resource_of(op): op for op in ops_of_type(module, tf.VarHandleOp)}.items():
        if (value := value_of(name)) is not None and (held := types.subtypes(op.resource.type)):
            constant = arrays.from_array(value, types.element_type(held[0]))
            edit.insert_before(next(iter(module.ops)), GlobalTensorOp.of(name, held[0], constant))


def add_initializer(module: ModuleOp, symbols: SymbolTable) -> FuncOp:
    """An empty one."""
    body = Region(Block([functions.make_return([])]))
    function = functions.make_function(INIT_ALL_TABLES, functions.function_type([], []), body, private=False)
    attrs.put(function, saved_model.EXPORTED_NAMES, [f"{saved_model.INITIALIZER_PREFIX}_{INIT_ALL_TABLES}"])
    attrs.put(function, saved_model.INITIALIZER_TYPE, "init_op")
    symbols.insert(function)
    edit.insert_before(function, SessionInitializerOp.of([function]))
    return function
