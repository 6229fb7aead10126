"""Verifies the dialect's attributes, which are on the ops of other dialects. The words are upstream's."""

from collections.abc import Iterator, Mapping
from typing import Any, cast

from xdsl.dialects.builtin import DictionaryAttr, IntegerAttr, ModuleOp, UnregisteredOp, i64
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation

from ...ir import attrs, functions
from ...ir.diagnostics import CompileError
from ...ir.symbols import SymbolTable, is_private, references
from ...ir.traversal import walk
from . import (
    BOUND_INPUT,
    EXPORTED_NAMES,
    INDEX_PATH,
    INITIALIZER_TYPE,
    PREFIX,
    RESOURCE_NAME,
    SEMANTICS,
    UNDER_CONSTRUCTION,
    Bindable,
    SessionInitializerOp,
    bindables,
    exported_names,
    initializers,
    is_saved_model,
)


def require_analyzable(module: ModuleOp) -> None:
    """An unknown op with one region may be a symbol table, and so hide what refers to what."""
    if is_saved_model(module) and any(
        isinstance(op, UnregisteredOp) and len(op.regions) == 1 for op in walk(module)
    ):
        raise CompileError(f"modules with '{SEMANTICS}' must have analyzable symbol uses", module)


def verify_attributes(module: ModuleOp) -> None:
    """Those of the module, and of the ops at its top. The ops themselves have verified."""
    for op in (module, *module.ops):
        for name in op.attributes:
            if name.startswith(PREFIX) and not (isinstance(op, ModuleOp) and op is not module):
                _verify_attribute(op, name)
    if is_saved_model(module):
        _verify_module(module)
    known = bindables(module)
    for function in module.ops:
        if isinstance(function, FuncOp):
            _verify_signature(function, known)


def _verify_attribute(op: Operation, name: str) -> None:
    if name == EXPORTED_NAMES:
        _verify_export(op)
    elif name == INITIALIZER_TYPE:
        if not isinstance(op, FuncOp):
            raise CompileError(f"Attribute {name} should be on a func::FuncOp.", op)
        if (kind := attrs.get_str(op, name)) is None:
            raise CompileError(f"Attribute {name} should be a StringAttr.", op)
        if kind not in ("restore_op", "init_op"):
            raise CompileError(f"{name} should be one of 'restore_op' or 'init_op'. Got: {kind}", op)
    elif name not in (SEMANTICS, UNDER_CONSTRUCTION):
        raise CompileError(f"unknown tf_saved_model dialect attribute '{name}'", op)
    elif not isinstance(op, ModuleOp):
        raise CompileError(f"'{name}' must be on a module op", op)


def _verify_export(op: Operation) -> None:
    if not isinstance(op, FuncOp) and op.name != "tf_saved_model.global_tensor":
        raise CompileError(f"'{EXPORTED_NAMES}' must be on a 'func' or 'tf_saved_model.global_tensor' op", op)
    if attrs.get_strs(op, EXPORTED_NAMES) is None:
        raise CompileError(f"'{EXPORTED_NAMES}' must be an array of strings", op)
    if (module := op.parent_op()) is None or not is_saved_model(module):
        raise CompileError(
            f"'{EXPORTED_NAMES}' must be on an op whose immediate parent has attribute '{SEMANTICS}'", op
        )
    if isinstance(op, FuncOp):
        _verify_exported_function(op, UNDER_CONSTRUCTION in module.attributes)


def _verify_exported_function(function: FuncOp, is_under_construction: bool) -> None:
    bound: list[Attribute] = []
    for entry in functions.argument_attributes(function):
        if BOUND_INPUT in entry:
            bound.append(entry[BOUND_INPUT])
        elif INDEX_PATH in entry:
            if bound:
                raise CompileError(
                    f"all '{INDEX_PATH}' arg attributes should precede all '{BOUND_INPUT}' arg attributes",
                    function,
                )
        elif RESOURCE_NAME not in entry:
            raise CompileError(
                f"all arguments should have '{INDEX_PATH}', '{BOUND_INPUT}' or '{RESOURCE_NAME}' attributes",
                function,
            )
        elif not is_under_construction:
            raise CompileError(
                f"'{RESOURCE_NAME}' attribute is not allowed unless it is being under construction", function
            )
    if len(set(bound)) < len(bound) and not is_under_construction:
        raise CompileError(f"duplicate '{BOUND_INPUT}' binding", function)
    if not all(INDEX_PATH in entry for entry in functions.result_attributes(function)):
        raise CompileError(f"all results should have '{INDEX_PATH}' attributes", function)


def _verify_module(module: ModuleOp) -> None:
    symbols, owners = SymbolTable(module), dict[str, Operation]()
    for op in module.ops:
        for name in exported_names(op):
            if name in owners:
                raise CompileError(f"duplicate exported name '{name}'", op).note(
                    "previously seen here", owners[name]
                )
            owners[name] = op
    for function in symbols.functions():
        name, is_exported = function.sym_name.data, bool(exported_names(function))
        if is_exported == is_private(function):
            rule = (
                f"exported function @{name} should be public"
                if is_exported
                else f"non-exported function @{name} should be private"
            )
            raise CompileError(rule, function)
        if not is_exported and any(key in (INDEX_PATH, BOUND_INPUT) for _, key, _ in _own_entries(function)):
            raise CompileError(
                "can only apply 'tf_saved_model' argument attributes to exported functions", function
            )
    if len(found := [op for op in module.ops if isinstance(op, SessionInitializerOp)]) > 1:
        raise CompileError("there must be no more than one session_initializer op", found[1])
    kinds: set[str | None] = set()
    for function in initializers(symbols):
        if (kind := attrs.get_str(function, INITIALIZER_TYPE)) and kind in kinds:
            raise CompileError(
                f"Attribute {INITIALIZER_TYPE} should not have duplicate values. Found duplicate: {kind}",
                function,
            )
        kinds.add(kind)
    for op in walk(module):
        for name in () if isinstance(op, SessionInitializerOp) else references(op):
            if (callee := symbols.get(name)) is not None and exported_names(callee):
                raise CompileError("exported function cannot be internally referenced", op).note(
                    "references this exported function", callee
                )


def _own_entries(function: FuncOp) -> Iterator[tuple[int | None, str, Attribute]]:
    """The dialect's attributes on arguments, with their index, and on results."""
    for side in "arg_attrs", "res_attrs":
        for index, entry in enumerate(attrs.as_list(function.properties.get(side)) or ()):
            for key, value in entry.data.items() if isinstance(entry, DictionaryAttr) else ():
                if key.startswith(PREFIX):
                    yield index if side == "arg_attrs" else None, key, value


def _is_key(item: Attribute) -> bool:
    return attrs.as_str(item) is not None or (
        isinstance(item, IntegerAttr) and cast(IntegerAttr[Any], item).type == i64
    )


def _verify_signature(function: FuncOp, known: Mapping[str, Bindable]) -> None:
    for index, key, value in _own_entries(function):
        if key == INDEX_PATH:
            if (items := attrs.as_list(value)) is None:
                raise CompileError(f"'{key}' attribute should be an ArrayAttr", function)
            if not all(map(_is_key, items)):
                raise CompileError(f"'{key}' elements should be strings or 64-bit integers", function)
        elif key != BOUND_INPUT or index is None:
            side = "result" if index is None else "arg"
            raise CompileError(f"unknown tf_saved_model dialect {side} attribute '{key}'", function)
        elif (name := attrs.as_symbol(value)) is None:
            raise CompileError(f"'{key}' attribute should be a FlatSymbolRefAttr", function)
        elif name not in known:
            raise CompileError(
                f"'{key}' attribute must reference a valid symbol, got invalid symbol '{name}'", function
            )
        elif (found := functions.input_types(function)[index]) != known[name].bound_type:
            raise CompileError(
                f"bound input with type '{found}' expected to have type '{known[name].bound_type}'", function
            )
