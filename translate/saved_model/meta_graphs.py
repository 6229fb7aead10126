"""What a meta graph holds beside its graph: the nodes that it names, and what to do when those are gone."""

from collections.abc import Callable, Iterator, Sequence

from google.protobuf.message import DecodeError
from xdsl.dialects.builtin import ModuleOp

from tfdialect.ir import attrs
from tfdialect.ir.diagnostics import CompileError, warn
from tfdialect.ir.node_names import (
    CALLED_FROM_OUTSIDE,
    FEEDS,
    FETCHES,
    INIT_ALL_TABLES,
    KEPT,
    split_tensor_name,
)
from tfdialect.ir.symbols import SymbolTable
from tfdialect.runtime.saved_state import Signature

from .. import protos
from ..checkpoint.restorers import VARIABLE_OPS, Source
from ..protos import Message

_VARIABLE_COLLECTIONS = (
    *("variables", "trainable_variables", "local_variables", "model_variables", "global_step"),
    *("moving_average_variables", "metric_variables", "trainable_resource_variables", "weights", "biases"),
)
_ENTRY_MESSAGES = {
    **dict.fromkeys(_VARIABLE_COLLECTIONS, "VariableDef"),
    "queue_runners": "QueueRunnerDef",
    "savers": "SaverDef",
    "cond_context": "CondContextDef",
    "while_context": "WhileContextDef",
}
"""The message in each collection of bytes that TensorFlow itself reads."""
_NODE_FIELDS = {
    "VariableDef": ("variable_name", "initial_value_name", "initializer_name", "snapshot_name"),
    "QueueRunnerDef": ("queue_name", "enqueue_op_name", "close_op_name", "cancel_op_name"),
    "SaverDef": ("filename_tensor_name", "save_tensor_name", "restore_op_name"),
    "CondContextDef": ("pred_name", "pivot_name"),
    "WhileContextDef": ("pivot_name", "pivot_for_pred_name", "pivot_for_body_name", "loop_exit_names"),
}
_INITIALIZER_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")
_INITIALIZER_SIGNATURE = "__saved_model_init_op"
_TRAINING_SIGNATURE = "__saved_model_train_op"


def select(model: Message, tags: Sequence[str] | None, name: str) -> Message:
    """The meta graph of a SavedModel that has just these tags, or else its only one."""
    found = [meta for meta in model.meta_graphs if tags is None or set(meta.meta_info_def.tags) == set(tags)]
    if len(found) == 1 or (found and tags is not None):
        return found[0]
    choices = "; ".join(",".join(meta.meta_info_def.tags) for meta in model.meta_graphs)
    problem = f"{len(found)} meta graphs" if tags is None else f"no meta graph tagged '{','.join(tags)}'"
    raise CompileError(f"{name} has {problem}").note(f"choose with --tags from: {choices}")


def _tensors(infos: Sequence[Message]) -> Iterator[str]:
    for info in infos:
        sparse = info.coo_sparse
        names = (
            info.name,
            sparse.values_tensor_name,
            sparse.indices_tensor_name,
            sparse.dense_shape_tensor_name,
        )
        yield from filter(None, names)
        yield from _tensors(info.composite_tensor.components)


def _tensors_by_key(infos: Message) -> list[str]:
    return list(_tensors([infos[key] for key in sorted(infos)]))


def _named_by(message: Message) -> Iterator[str]:
    for key in _NODE_FIELDS[message.DESCRIPTOR.name]:
        value = getattr(message, key)
        yield from filter(None, [value] if isinstance(value, str) else value)
    if hasattr(message, "values_def"):
        yield from (*message.values_def.values, *message.values_def.external_values.values())
        for nested in message.nested_contexts:
            if inner := nested.WhichOneof("ctxt"):
                yield from _named_by(getattr(nested, inner))


def _names_in_entries(key: str, collection: Message) -> list[list[str]]:
    """For each entry of a collection, the nodes that it names."""
    if collection.HasField("node_list"):
        return [[name] for name in collection.node_list.value]
    try:
        if collection.HasField("bytes_list") and key in _ENTRY_MESSAGES:
            parse = protos.message_class(_ENTRY_MESSAGES[key]).FromString
            return [list(_named_by(parse(data))) for data in collection.bytes_list.value]
        if key == "saved_model_assets":
            parse = protos.message_class("AssetFileDef").FromString
            return [list(_tensors([parse(item.value).tensor_info])) for item in collection.any_list.value]
    except DecodeError:
        pass  # Some other program's use of the same key.
    return []


def _node_of(name: str) -> str:
    return split_tensor_name(name.removeprefix("^"))[0]


def _by_key(infos: Message) -> dict[str, str]:
    parts = {key: list(_tensors([infos[key]])) for key in sorted(infos)}
    return {
        key if infos[key].name else f"{key}/{index}": name
        for key, names in parts.items()
        for index, name in enumerate(names)
    }


def signatures(meta: Message) -> dict[str, Signature]:
    """Those that a user can call."""
    return {
        key: Signature(_by_key(each.inputs), _by_key(each.outputs))
        for key, each in sorted(meta.signature_def.items())
        if key not in (_INITIALIZER_SIGNATURE, _TRAINING_SIGNATURE)
    }


def collected_nodes(meta: Message, key: str) -> list[str]:
    return list(map(_node_of, meta.collection_def[key].node_list.value)) if key in meta.collection_def else []


def _messages(meta: Message, key: str, kind: str) -> list[Message]:
    collection = meta.collection_def[key] if key in meta.collection_def else protos.new("CollectionDef")
    entries = [*collection.bytes_list.value, *(item.value for item in collection.any_list.value)]
    try:
        return list(map(protos.message_class(kind).FromString, entries))
    except DecodeError:
        return []  # Some other program's use of the same key.


def _main_ops(meta: Message) -> list[str]:
    found = [name for key in _INITIALIZER_COLLECTIONS for name in collected_nodes(meta, key)]
    if _INITIALIZER_SIGNATURE in meta.signature_def:
        found += map(_node_of, _tensors_by_key(meta.signature_def[_INITIALIZER_SIGNATURE].outputs))
    return found


def initializers(meta: Message) -> list[str]:
    """The nodes that a SavedModel's loader runs, and those that a training script runs after restoring."""
    found = _main_ops(meta)
    for key in "serving_init_op", "table_initializer":
        found += collected_nodes(meta, key)
    local = _messages(meta, "local_variables", "VariableDef")
    return list(dict.fromkeys([*found, *(_node_of(each.initializer_name) for each in local)]))


def assets(meta: Message) -> list[Message]:
    """Each has a `tensor_info` and a `filename`. TensorFlow Serving's old message has the same layout."""
    collected = (_messages(meta, key, "AssetFileDef") for key in ("saved_model_assets", "serving_assets"))
    return [*meta.asset_file_def, *(each for listed in collected for each in listed)]


def partitions(meta: Message) -> dict[str, Source]:
    """For each node that is a part of a partitioned variable, what a saver would restore it from."""
    found: dict[str, Source] = {}
    for variable in _messages(meta, "variables", "VariableDef"):
        if (info := variable.save_slice_info_def).full_name:
            extents = ":".join(
                f"{start},{size}" for start, size in zip(info.var_offset, info.var_shape, strict=False)
            )
            part = " ".join([*map(str, info.full_shape), extents])
            found[_node_of(variable.variable_name)] = Source(info.full_name, part)
    return found


def mark_resource_variables(meta: Message) -> None:
    """Tell TensorFlow's Python of the ref variables that a pass has made resources."""
    handles = {node.name for node in meta.graph_def.node if node.op == "VarHandleOp"}
    for key in _VARIABLE_COLLECTIONS if handles else ():
        for index, variable in enumerate(_messages(meta, key, "VariableDef")):
            is_listed = meta.collection_def[key].HasField("bytes_list")
            if is_listed and not variable.is_resource and _node_of(variable.variable_name) in handles:
                variable.is_resource = True
                meta.collection_def[key].bytes_list.value[index] = variable.SerializeToString()


def drop_saved_state(meta: Message) -> None:
    """Leave a frozen graph with its signatures, and with the node that fills its tables."""
    for key in "saver_def", "asset_file_def", "object_graph_def", "collection_def":
        meta.ClearField(key)
    for key in _INITIALIZER_SIGNATURE, _TRAINING_SIGNATURE:
        meta.signature_def.pop(key, None)
    if any(node.name == INIT_ALL_TABLES for node in meta.graph_def.node):
        for key in "saved_model_main_op", "table_initializer":
            meta.collection_def[key].node_list.value.append(INIT_ALL_TABLES)


def mark_interface(meta: Message, module: ModuleOp) -> None:
    """Record on `module` the nodes and functions that the rest of `meta` reaches by name."""
    signatures = [meta.signature_def[key] for key in sorted(meta.signature_def)]
    feeds = [name for signature in signatures for name in _tensors_by_key(signature.inputs)]
    feeds += [meta.saver_def.filename_tensor_name, *_tensors([a.tensor_info for a in meta.asset_file_def])]
    fetches = [name for signature in signatures for name in _tensors_by_key(signature.outputs)]
    collected: list[str] = []
    for key in sorted(meta.collection_def):
        if not key.endswith("_context"):  # These describe v1 control flow, and go when it does.
            named = [name for entry in _names_in_entries(key, meta.collection_def[key]) for name in entry]
            (feeds if key == "saved_model_assets" else collected).extend(named)
    collected += [meta.saver_def.save_tensor_name, meta.saver_def.restore_op_name]
    present = {node.name for node in meta.graph_def.node}
    for key, names in (FEEDS, feeds), (FETCHES, fetches), (KEPT, collected):
        if listed := [name for name in dict.fromkeys(names) if _node_of(name) in present]:
            attrs.put(module, key, listed)
    symbols = SymbolTable(module)
    for name in meta.object_graph_def.concrete_functions:
        if (function := symbols.get(name)) is not None:
            function.properties.pop("sym_visibility", None)
            attrs.put(function, CALLED_FROM_OUTSIDE, attrs.UNIT)


def drop_stale_entries(meta: Message, known: frozenset[str], must_load: bool) -> None:
    """Drop what names a node that was among `known`, and is not in the graph now.

    With `must_load`, refuse where a SavedModel's loader would fail, or leave its state unset.
    """
    present = {node.name for node in meta.graph_def.node}

    def lost(names: Sequence[str]) -> str | None:
        return next((node for node in map(_node_of, names) if node in known and node not in present), None)

    if must_load:
        _check_loadable(meta, lost)
    for key in sorted(meta.signature_def):
        signature = meta.signature_def[key]
        if name := lost(_tensors_by_key(signature.outputs)):
            warn(f"is gone, so the signature '{key}' is dropped", name)
            del meta.signature_def[key]
            continue
        for entry in sorted(signature.inputs):
            if name := lost(list(_tensors([signature.inputs[entry]]))):
                warn(f"is gone, so the input '{entry}' is dropped from the signature '{key}'", name)
                del signature.inputs[entry]
    if name := lost([meta.saver_def.filename_tensor_name, meta.saver_def.restore_op_name]):
        warn("is gone, so the saver is dropped", name)
        meta.ClearField("saver_def")
    for index in reversed(range(len(meta.asset_file_def))):
        if name := lost(list(_tensors([meta.asset_file_def[index].tensor_info]))):
            warn(f"is gone, so the asset '{meta.asset_file_def[index].filename}' is dropped", name)
            del meta.asset_file_def[index]
    for key in sorted(meta.collection_def):
        _drop_from_collection(
            meta, key, [lost(entry) for entry in _names_in_entries(key, meta.collection_def[key])]
        )


def _drop_from_collection(meta: Message, key: str, lost: Sequence[str | None]) -> None:
    if not (names := [name for name in lost if name]):
        return
    warn(f"is gone, so the collection '{key}' loses {len(names)} of its {len(lost)} entries", names[0])
    collection = meta.collection_def[key]
    values = getattr(collection, collection.WhichOneof("kind")).value
    kept = [value for value, name in zip(values, lost, strict=True) if not name]
    del values[:]
    values.extend(kept)
    if not kept:
        del meta.collection_def[key]


def has_variables(graph: Message) -> bool:
    return any(node.op in VARIABLE_OPS for node in graph.node)


def _check_loadable(meta: Message, lost: Callable[[Sequence[str]], str | None]) -> None:
    graph, hint = meta.graph_def, "keep it by adding it to --outputs, or write a .pb"
    kinds = {node.op for node in graph.node}
    restorer = lost([meta.saver_def.restore_op_name, meta.saver_def.filename_tensor_name])
    if restorer and has_variables(graph):
        raise CompileError("is gone, so the SavedModel could not restore its variables", restorer).note(hint)
    if (initializer := lost(_main_ops(meta))) and any("HashTable" in kind for kind in kinds):
        raise CompileError("is gone, so the SavedModel could not fill its tables", initializer).note(hint)
