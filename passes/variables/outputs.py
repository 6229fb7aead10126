"""Removes from a graph what only saves, restores or initializes it, which a frozen graph has no use for."""

from collections.abc import Collection
from enum import Flag, auto

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from tfdialect.dialects import tf
from tfdialect.dialects.executor import NextIterationSinkOp, graph_of
from tfdialect.dialects.executor.graph_view import GraphView
from tfdialect.dialects.executor.interface import PLACEHOLDERS, fetched_names, is_open_graph
from tfdialect.dialects.op_effects import own_effects
from tfdialect.ir import attrs
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.node_names import CALLED_FROM_OUTSIDE, FEEDS, FETCHES, KEPT, MAIN, split_tensor_name
from tfdialect.ir.symbols import SymbolTable, is_private
from tfdialect.rewrite import edit


class _Role(Flag):
    """What a node, or any that it depends on, does."""

    NONE = 0
    SAVES = auto()
    INITIALIZES = auto()
    COMPUTES = auto()
    """It takes an input, or updates state."""


def _own_role(op: Operation) -> _Role:
    if isinstance(
        op, tf.SaveOp | tf.SaveSlicesOp | tf.SaveV2Op | tf.RestoreOp | tf.RestoreSliceOp | tf.RestoreV2Op
    ):
        return _Role.SAVES
    if isinstance(op, tf.AssignOp | tf.AssignVariableOp):
        return _Role.INITIALIZES
    writes = any(map(own_effects(op).accesses.get, op.operands))
    return _Role.COMPUTES if writes or tf.kind_of(op) in PLACEHOLDERS else _Role.NONE


def _likely_outputs(view: GraphView, initializers: Collection[str]) -> list[int]:
    roles: list[_Role] = []
    found: list[int] = []
    for node, op in enumerate(view.ops):
        role = _Role.INITIALIZES if view.name(node) in initializers else _own_role(op)
        for other in view.predecessors[node] if view.name(node) not in initializers else ():
            role |= roles[other]
        roles.append(role)
        is_chore = _Role.SAVES in role or (role is _Role.INITIALIZES and (not op.results or _own_role(op)))
        is_chore = is_chore or view.name(node) in initializers
        if not (
            view.successors[node] or is_chore or isinstance(op, NextIterationSinkOp | tf.VarIsInitializedOp)
        ):
            found.append(node)
    return found


def prune_graph(module: ModuleOp, symbols: SymbolTable, initializers: Collection[str]) -> None:
    """Keep what the declared outputs need. With none declared, every other unused node is an output."""
    main = symbols.get(MAIN)
    if main is None or (graph := graph_of(main)) is None or not is_open_graph(main):
        return
    view, declared = GraphView(graph), set(fetched_names(main))
    if declared and declared.issubset(initializers):
        raise CompileError("the model has no signature that says what to freeze; name its --outputs")
    outputs = declared.difference(initializers)
    roots = [
        node
        for node in range(len(view))
        if view.name(node) in outputs or (view.kind(node) in PLACEHOLDERS and not view.successors[node])
    ]
    needed = view.needed_by(roots + ([] if declared else _likely_outputs(view, initializers)))
    remaining = {view.name(node) for node in needed}
    edit.erase(node for number, node in enumerate(view.nodes) if number not in needed)
    attrs.remove(module, KEPT)
    for key in FEEDS, FETCHES:
        if (listed := attrs.get_strs(module, key)) is not None:
            attrs.put(module, key, [name for name in listed if split_tensor_name(name)[0] in remaining])


def prune_functions(symbols: SymbolTable) -> None:
    """A frozen SavedModel has no objects, so the functions that only they call go too."""
    for function in symbols.functions():
        if attrs.remove(function, CALLED_FROM_OUTSIDE) is not None:
            function.sym_visibility = StringAttr("private")
    roots = [op for op in symbols.module.ops if not (isinstance(op, FuncOp) and is_private(op))]
    live = set(symbols.reachable(roots))
    for function in symbols.functions():
        if function not in live:
            symbols.erase(function)
