"""Reads what TensorFlow's loader does for a model before its first run: restoring and initializing."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute

from tfdialect.ir import dtypes, types
from tfdialect.ir.diagnostics import CompileError, handling_warnings
from tfdialect.ir.names import Names
from tfdialect.ir.node_names import INIT_ALL_TABLES
from tfdialect.runtime.saved_state import SavedState

from .. import protos
from ..checkpoint import paths
from ..checkpoint.restorers import (
    VARIABLE_OPS,
    Restorers,
    ancestors,
    find_restorers,
    node_of,
    resource_of,
)
from ..checkpoint.table import name_of
from ..checkpoint.weights import Weights
from ..graphdef import tensors
from ..graphdef.import_functions import mentioned_functions
from ..graphdef.importer import import_graph
from ..protos import Message
from . import meta_graphs

_Variables = dict[str, tuple[str, Attribute | None]]


def read_state(graph: Message, meta_graph: Message | None, file: Path, checkpoint: Path | None) -> SavedState:
    """`file` has the graph. What this returns keeps no part of `graph` alive."""
    meta: Message = meta_graph or protos.new("MetaGraphDef")
    nodes = {node.name: node for node in graph.node}
    variables: _Variables = {
        resource_of(node): (name, _declared_type(node))
        for name, node in nodes.items()
        if node.op in VARIABLE_OPS
    }
    restorers = find_restorers(graph, nodes, meta.saver_def.restore_op_name)
    for name, source in meta_graphs.partitions(meta).items():
        if name in nodes:
            restorers.variables.setdefault(resource_of(nodes[name]), [source])
    named = [name for name in meta_graphs.initializers(meta) if name in nodes]
    roots = named or list(_table_initializers(nodes))
    assets = _assets(meta, nodes, file.parent)
    startup = _startup_graph(graph, nodes, [*roots, *restorers.tables], assets)
    steps, table_restorers = _steps(nodes, roots), tuple(_add_table_restorers(startup, restorers, variables))
    op_defs = (
        [protos.copy(each) for each in meta.meta_info_def.stripped_op_list.op]
        if steps or table_restorers
        else []
    )
    return SavedState(
        read_variable=Weights(_locator(file, checkpoint), variables, restorers.variables),
        signatures=meta_graphs.signatures(meta),
        assets=assets,
        initializers=tuple(roots),
        steps=tuple(steps),
        table_restorers=table_restorers,
        import_startup=partial(_import_quietly, startup, op_defs),
    )


def _import_quietly(graph: Message, op_defs: Sequence[Message]) -> ModuleOp:
    with handling_warnings(lambda _: None):  # Importing the whole graph has given them.
        return import_graph(graph, op_defs)


def _locator(file: Path, checkpoint: Path | None) -> Callable[[], Path | None]:
    if checkpoint is not None:
        if not paths.has_data(prefix := paths.prefix_of(checkpoint)):
            raise CompileError(f"there is no checkpoint at {checkpoint}")
        prefix = prefix.absolute()
        return lambda: prefix
    file = file.absolute()  # The working directory may change before a value is asked for.
    if file.name.lower().startswith("saved_model."):
        own = file.parent / "variables" / "variables"
        return lambda: own if paths.has_data(own) else None
    return partial(paths.prefix_for_graph, file)


def _declared_type(variable: Message) -> Attribute | None:
    dtype = dtypes.by_number.get(variable.attr["dtype"].type) if "dtype" in variable.attr else None
    shape = tensors.read_shape(variable.attr["shape"].shape) if "shape" in variable.attr else None
    is_unknown = variable.op == "Variable" and shape == ()  # It wrote an unknown shape as a scalar's.
    return dtype and types.tensor_type(None if is_unknown else shape, types.without_ref(dtype.element))


def _table_initializers(nodes: Mapping[str, Message]) -> Iterator[str]:
    """For a graph that does not list them."""
    if INIT_ALL_TABLES in nodes:
        yield INIT_ALL_TABLES
    for name, node in nodes.items():
        table = nodes.get(node_of(node.input[0])) if "Table" in node.op and node.input else None
        fills = node.op.startswith(("InitializeTable", "LookupTableImport"))
        if fills and table is not None and table.op in ("HashTable", "HashTableV2"):
            yield name


def _steps(nodes: Mapping[str, Message], roots: Sequence[str]) -> list[str]:
    """`roots`, with what each NoOp waits for in its place. Each can then be run only if it is needed."""
    seen = dict.fromkeys(roots)
    for name in (order := list(seen)):
        if nodes[name].op == "NoOp":
            waited = [each for each in map(node_of, nodes[name].input) if each in nodes and each not in seen]
            seen.update(dict.fromkeys(waited))
            order += waited
    return [name for name in seen if nodes[name].op != "NoOp"]


def _assets(meta: Message, nodes: Mapping[str, Message], folder: Path) -> dict[str, Path]:
    """The file for each node that holds the path of one."""
    found: dict[str, Path] = {}
    listed = meta_graphs.collected_nodes(meta, "asset_filepaths")
    listed += [
        node_of(n.input[1])
        for n in nodes.values()
        if n.op.startswith("InitializeTableFromText") and n.input[1:]
    ]
    for node in (nodes[name] for name in listed if name in nodes):
        texts = node.attr["value"].tensor.string_val if node.op == "Const" and "value" in node.attr else ()
        if len(texts) == 1 and b"\0" not in texts[0]:  # A path on the machine that wrote the graph.
            name = re.split(r"[/\\]", written := name_of(texts[0]))[-1]
            places = Path(written), folder / "assets" / name, folder / name
            found[node.name] = next(filter(os.path.isfile, places), places[0])
    for asset in meta_graphs.assets(meta):
        if (name := node_of(asset.tensor_info.name)) in nodes:
            found[name] = folder / "assets" / asset.filename.lstrip("/")
    return {name: Path(os.path.abspath(path)) for name, path in found.items()}


def _startup_graph(
    graph: Message, nodes: Mapping[str, Message], roots: Sequence[str], assets: Mapping[str, Path]
) -> Message:
    """A copy of what `roots` need, with the paths of the assets filled in."""
    needed = ancestors(nodes, roots)
    startup = protos.new("GraphDef", versions=graph.versions)
    for name in filter(needed.__contains__, nodes if needed else ()):
        if name in assets:
            path = {"dtype": dtypes.by_name["DT_STRING"].number, "string_val": [os.fsencode(assets[name])]}
            startup.node.add(
                name=name, op="Const", attr={"value": {"tensor": path}, "dtype": {"type": path["dtype"]}}
            )
        else:
            startup.node.append(nodes[name])
    library = {function.signature.name: function for function in graph.library.function}
    pending = [startup.node]
    for listed in pending:
        for name in mentioned_functions(listed):
            if (function := library.pop(name, None)) is not None:
                startup.library.function.append(function)
                pending.append(function.node_def)
    return startup


def _add_table_restorers(startup: Message, restorers: Restorers, variables: _Variables) -> Iterator[str]:
    """A mutable table's saved keys and values are read as two variables, which a new node imports."""
    tables = {node.name: node for node in startup.node}
    names = Names(set(tables))
    for name, sources in restorers.tables.items():
        table, inputs = tables[name], [name]
        kinds = [{"type": table.attr[key].type} for key in ("key_dtype", "value_dtype")]
        for part, source, kind in zip(("keys", "values"), sources, kinds, strict=True):
            inputs.append(holder := names.invent(f"{name}/saved_{part}"))
            unknown = {"shape": {"unknown_rank": True}}
            node = startup.node.add(name=holder, op="VariableV2", attr={"dtype": kind, "shape": unknown})
            variables[holder], restorers.variables[holder] = (name, _declared_type(node)), [source]
        importer = "LookupTableImportV2" if table.op.endswith("V2") else "LookupTableImport"
        step = names.invent(f"{name}/restore")
        startup.node.add(name=step, op=importer, input=inputs, attr={"Tin": kinds[0], "Tout": kinds[1]})
        yield step
