"""Puts the contents of a model's tables and asset files into its graph."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import tf, tf_type
from tfdialect.dialects.executor import GraphOp, IslandOp, graph_of
from tfdialect.dialects.executor.interface import is_open_graph
from tfdialect.ir import arrays, attrs, elements, types
from tfdialect.ir.arrays import Array
from tfdialect.ir.diagnostics import CompileError, warn
from tfdialect.ir.limits import MAX_GRAPHDEF_BYTES
from tfdialect.ir.locations import node_location, node_name
from tfdialect.ir.node_names import FEEDS, INIT_ALL_TABLES, KEPT, EntryNames, split_tensor_name
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import enclosing, ops_of_type
from tfdialect.rewrite import edit

from ..analysis.webs import find_webs
from ..transforms.islands import add_controls, barrier
from ..transforms.nodes import NodeRewriter


def is_table(op: Operation) -> bool:
    signature = op.signature if isinstance(op, tf.TFOp) else None
    return signature is not None and {"shared_name", "key_dtype"} <= signature.attrs.keys()


def _filling_ops(table: tf.TFOp, handle: SSAValue, contents: tuple[Array, Array]) -> list[Operation]:
    """An Import would have to be in the order of TensorFlow's buckets, if the table is a dense one."""
    if isinstance(table, tf.HashTableOp | tf.HashTableV2Op):
        kind = "InitializeTable" if types.is_ref(handle.type) else "LookupTableImportV2"
    else:
        kind = "LookupTableInsert" if types.is_ref(handle.type) else "LookupTableInsertV2"
    name = node_name(table) or "table"
    keys, values = (
        tf.ConstOp(
            part, attrs.get(table, f"{word}_dtype"), location=node_location("Const", f"{name}/{word}s")
        )
        for word, part in zip(("key", "value"), contents, strict=True)
    )
    filler = tf.create(
        kind, [handle, keys.output, values.output], location=node_location(kind, f"{name}/fill")
    )
    return [keys, values, filler]


def _handle_in(main: FuncOp, table: tf.TFOp) -> SSAValue:
    graph = graph_of(main)
    if enclosing(table, FuncOp) is main:
        island = table.parent_op()
        if isinstance(island, IslandOp) and island.wrapped_op() is table:
            return island.outputs[0]
        if table.parent_op() is main:
            return table.results[0]
    if table.operands or not (
        attrs.get_str(table, "shared_name") or attrs.get_bool(table, "use_node_name_sharing")
    ):
        raise CompileError("cannot fill this table, which only its own function can reach", table)
    copy = edit.clone(table)
    attrs.put(copy, "shared_name", attrs.get_str(table, "shared_name") or node_name(table) or "")
    if graph is None:
        return edit.insert_before(next(iter(main.body.blocks[0].ops)), copy).results[0]
    return edit.insert_before(graph.fetch, IslandOp.wrap(copy)).outputs[0]


def fill_tables(main: FuncOp, tables: Mapping[tf.TFOp, tuple[Array, Array]]) -> None:
    """In a graph, the node `init_all_tables` does it. A plain function does it each time that it runs."""
    graph, controls = graph_of(main), list[SSAValue]()
    for table, contents in tables.items():
        handle = _handle_in(main, table)
        ops = _filling_ops(table, handle, contents)
        if graph is None:
            assert isinstance(handle.owner, Operation)
            edit.move_after(handle.owner, ops)
            continue
        islands = [edit.insert_before(graph.fetch, IslandOp.wrap(op)) for op in ops]
        ops[-1].operands = [handle, *(island.outputs[0] for island in islands[:-1])]
        controls.append(islands[-1].control)
    if graph is not None and controls:
        _add_initializer(main, graph, controls)


def _add_initializer(main: FuncOp, graph: GraphOp, controls: Sequence[SSAValue]) -> None:
    node = barrier(controls, graph.fetch, node_location("NoOp", INIT_ALL_TABLES))
    if is_open_graph(main) and (module := main.parent_op()) is not None:
        attrs.put(module, KEPT, [INIT_ALL_TABLES])
        return
    add_controls(graph.fetch, [node.control])
    if (names := EntryNames.of(main)) is not None:
        replace(names, control_outputs=[*names.control_outputs, INIT_ALL_TABLES]).put_on(main)


def _text(data: bytes) -> tf.ConstOp:
    return tf.ConstOp(elements.from_strings(types.scalar_type(tf_type.string), [data]))


def _replace_by_text(op: Operation, data: bytes, rewriter: NodeRewriter) -> None:
    constant = _text(data)
    edit.set_type(constant.output, op.results[0].type)
    rewriter.replace(op, constant)


def name_assets(main: FuncOp, assets: Mapping[str, Path]) -> None:
    """Make a constant of each node that a loader would feed with the path of a file."""
    rewriter = NodeRewriter()
    for op in ops_of_type(main, tf.TFOp) if assets else ():
        if (path := assets.get(node_name(op) or "")) is not None and len(op.results) == 1:
            _replace_by_text(op, os.fsencode(path), rewriter)
    rewriter.finish()
    if (module := main.parent_op()) is not None and (fed := attrs.get_strs(module, FEEDS)):
        attrs.put(module, FEEDS, [name for name in fed if split_tensor_name(name)[0] not in assets])


def _contents(path: Path, op: Operation) -> bytes:
    if not path.is_file():
        raise CompileError(f"the asset {path} is missing", op)
    if path.stat().st_size > MAX_GRAPHDEF_BYTES:
        raise CompileError(f"the asset {path} is larger than 2 GB, the limit for a GraphDef", op)
    return path.read_bytes()


def embed_assets(symbols: SymbolTable, assets: Mapping[str, Path]) -> list[str]:
    """Where a path only goes to ReadFile ops, the file's contents take its place. Gives the files' names."""
    files, rewriter = {os.fsencode(path): path for path in assets.values()}, NodeRewriter()
    embedded: dict[str, None] = {}

    def path_in(value: SSAValue) -> Path | None:
        constant = tf.constant_value(value)
        is_text = isinstance(constant, elements.StringElementsAttr) and elements.shape(constant) == ()
        return files.get(arrays.to_array(constant).item()) if constant is not None and is_text else None

    for web in find_webs(symbols, lambda type_: types.element_type(type_) == tf_type.string):
        found = {
            op: path
            for each in web.sources
            if (path := path_in(each)) and isinstance(op := each.owner, Operation)
        }
        readers = [use.operation for use in web.uses if isinstance(use.operation, tf.ReadFileOp)]
        if len(found) == len(web.sources) and len(readers) == len(web.uses) and readers:
            for op, path in found.items():
                _replace_by_text(op, _contents(path, op), rewriter)
                embedded[path.name] = None
            for op in readers:
                rewriter.replace(op, tf.create("Identity", op.operands, op.result_types))
        else:
            for op, path in found.items() if web.uses else ():
                warn(
                    f"the graph does more with the path {path} than read it, so it still needs that file", op
                )
    rewriter.finish()
    return list(embedded)
