"""Lookup tables, their initializers, and the files that those read."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from os import fsdecode
from pathlib import Path
from typing import Any

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, OpResult, SSAValue

from ..dialects import executor, tf, tf_type
from ..dialects.definitions import define
from ..dialects.effects import DISTINCT, READS_HANDLES, WRITES_HANDLES
from ..dialects.inference import Inferred
from ..ir import attrs, types
from ..ir.arrays import Array, NumpyType, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..ir.locations import node_name
from ..ir.node_names import MAIN
from ..ir.traversal import enclosing, users
from ..rewrite.pattern import Outcome, Rewriter, pattern
from ..runtime.state import Context, Value, Variable, boxed, identity_of
from .formatting import parse_number
from .strings import encoded
from .support import scalar

_WHOLE_LINE, _LINE_NUMBER = -2, -1


@dataclass(eq=False)
class Table:
    name: str
    key_dtype: NumpyType
    value_dtype: NumpyType
    value_shape: tuple[int, ...]
    is_mutable: bool
    """If not, it is filled once, and cannot be read before."""
    key_shape: tuple[int, ...] = ()
    reserved: tuple[Hashable, ...] = ()
    """The keys with which a dense table marks its empty and deleted buckets."""
    entries: dict[Hashable, Any] = field(default_factory=dict[Hashable, Any])
    is_initialized: bool = False

    def contents(self) -> tuple[Array, Array]:
        """The keys and their values, in the order in which they came."""
        keys = np.array(list(self.entries), self.key_dtype).reshape(-1, *self.key_shape)
        values = np.array(list(self.entries.values()), self.value_dtype)
        return keys, values.reshape(len(keys), *self.value_shape)

    def listed(self, keys: Array) -> list[Hashable]:
        require(keys.dtype == self.key_dtype, f"table '{self.name}' has keys of another type")
        if not self.key_shape:
            return keys.ravel().tolist()
        return list(map(tuple, keys.reshape(-1, *self.key_shape).tolist()))

    def pairs(self, keys: Array, values: Array) -> list[tuple[Hashable, Any]]:
        listed = self.listed(keys)
        require(values.dtype == self.value_dtype, f"table '{self.name}' has values of another type")
        return list(zip(listed, values.reshape(len(listed), *self.value_shape).tolist(), strict=True))


def table_key(op: Operation) -> tuple[bytes, bytes]:
    """Where the runtime keeps the table that `op` makes. The old ops pass this around as two strings."""
    name, node = attrs.get_str(op, "shared_name"), node_name(op)
    if not name and not (node and attrs.get_bool(op, "use_node_name_sharing")):
        # It belongs to its op. A model's initializers run in a copy of the graph, with the same names.
        function = enclosing(op, FuncOp)
        name = f"_{node if node and function and function.sym_name.data == MAIN else id(op)}"
    return encoded(attrs.get_str(op, "container") or ""), encoded(name or node or "")


def _create(
    context: Context,
    *reserved: Array,
    op: tf.TFOp,
    key_dtype: NumpyType,
    value_dtype: NumpyType,
    value_shape: tuple[int, ...] = (),
    shared_name: str = "",
) -> Value:
    runtime = context.run.runtime
    if runtime.interprets_everything:
        return runtime.call(context, op, reserved)
    table = Table(shared_name or identity_of(op), key_dtype, value_dtype, value_shape, "Mutable" in op.kind)
    if reserved:
        table.key_shape = reserved[0].shape
        table.reserved = tuple(table.listed(key)[0] for key in reserved)
    if not op.kind.startswith("Anonymous"):
        table = runtime.tables.setdefault(key := table_key(op), table)
        if not types.is_resource(op.results[0].type):
            return Variable(table.name, np.array(key, object))
    return boxed(table)


def _on_table(action: Callable[..., Any]) -> Callable[..., Any]:
    """A check does not know what a table holds, so there these ops stay uninterpreted."""

    def execute(context: Context, handle: Value, *inputs: Array, op: tf.TFOp) -> Any:
        runtime = context.run.runtime
        if runtime.interprets_everything:
            return runtime.call(context, op, [handle, *inputs])
        items = context.tensor(handle).ravel().tolist()
        table = runtime.tables.get(tuple(items)) if len(items) == 2 else items[0]
        require(isinstance(table, Table), "its handle is not that of a table")
        return action(op, table, *inputs)

    return execute


def _find(op: tf.TFOp, table: Table, keys: Array, default: Array) -> Array:
    is_ready = table.is_mutable or table.is_initialized
    require(is_ready, f"table '{table.name}' is not initialized; run its initializer first, with --init")
    shape = (*keys.shape[: keys.ndim - len(table.key_shape)], *table.value_shape)
    pairs = table.pairs(keys, np.broadcast_to(default, shape))
    return np.array([table.entries.get(*pair) for pair in pairs], table.value_dtype).reshape(shape)


def _insert(op: tf.TFOp, table: Table, keys: Array, values: Array) -> None:
    require(table.is_mutable, f"table '{table.name}' cannot be changed")
    require(set(table.reserved).isdisjoint(table.listed(keys)), "the empty or deleted key cannot be stored")
    table.entries.update(table.pairs(keys, values))


def _remove(op: tf.TFOp, table: Table, keys: Array) -> None:
    require(table.is_mutable, f"table '{table.name}' cannot be changed")
    for key in table.listed(keys):
        table.entries.pop(key, None)


def _import(op: tf.TFOp, table: Table, keys: Array, values: Array) -> None:
    pairs = table.pairs(keys, values)
    if table.is_mutable:
        table.entries = {key: value for key, value in pairs if key not in table.reserved}
    elif table.is_initialized:
        is_same = len(table.entries) == len(dict(pairs))  # TensorFlow compares no more.
        require(is_same, f"table '{table.name}' is already initialized, with other data")
    else:
        for key, value in pairs:
            held = table.entries.setdefault(key, value)
            require(held is value or held == value, f"key {key!r} has two values, {held!r} and {value!r}")
        table.is_initialized = True


def _size(op: tf.TFOp, table: Table) -> int:
    return len(table.entries)


def _export(op: tf.TFOp, table: Table) -> tuple[Array, Array]:
    """TensorFlow's order is that of its buckets, and a dense table gives the empty ones too."""
    require(table.is_mutable or table.is_initialized, f"table '{table.name}' is not initialized")
    return table.contents()


def _read_file(name: Array) -> bytes:
    path = Path(fsdecode(scalar(name)))
    try:
        require(path.is_file(), f"there is no file '{path}'")
        return path.read_bytes()
    except OSError as error:
        raise ValueError(f"cannot read '{path}': {error.strerror}") from None


def _import_text(op: tf.InitializeTableFromTextFileV2Op, table: Table, name: Array) -> None:
    """Columns are chosen by number. Two more numbers stand for the whole line and for its index."""
    if table.is_initialized:
        return
    where = f"'{fsdecode(scalar(name))}'"
    lines = _read_file(name).replace(b"\r", b"").removesuffix(b"\n").split(b"\n")
    if (size := op.vocab_size) != -1:
        require(len(lines) >= size, f"{where} has {len(lines)} lines, but vocab_size is {size}")
        del lines[size:]
    require(len(delimiter := encoded(op.delimiter)) == 1, "the delimiter must be one byte")
    if b"" in lines:
        raise ValueError(f"line {lines.index(b'') + 1} of {where} is empty")

    def column(index: int, dtype: NumpyType) -> Array:
        if index == _LINE_NUMBER:
            return np.arange(len(lines)) + op.offset
        rows = [[line] if index == _WHOLE_LINE else line.split(delimiter)[index:] for line in lines]
        if [] in rows:
            raise ValueError(f"line {rows.index([]) + 1} of {where} has no column {index}")
        return np.array([row[0] if dtype.hasobject else parse_number(row[0], dtype) for row in rows], dtype)

    _import(op, table, column(op.key_index, table.key_dtype), column(op.value_index, table.value_dtype))


def _maker(handle: SSAValue) -> object:
    while isinstance(handle, OpResult) and isinstance(op := handle.op, executor.IslandOp | tf.IdentityOp):
        handle = (op.last_op if isinstance(op, executor.IslandOp) else op).operands[handle.index]
    return handle.owner


def _infer_find(handle: Fact, keys: Fact, default: Fact, *, op: tf.TFOp) -> Inferred:
    return keys.shape if isinstance(_maker(op.operands[0]), tf.HashTableOp | tf.HashTableV2Op) else None


@pattern
def hash_table_to_v2(op: tf.HashTableOp, rw: Rewriter) -> Outcome:
    """All of its users change at once, since a table with no shared name belongs to one op."""
    upgradable = tf.InitializeTableFromTextFileOp | tf.LookupTableFindOp | tf.LookupTableSizeOp
    uses = list(op.table_handle.uses)
    if not uses or not all(isinstance(use.operation, upgradable) and use.index == 0 for use in uses):
        return rw.reject("not all of the table's users are upgraded with it")
    given: dict[str, Any] = {"use_node_name_sharing": False, **op.properties}
    table = rw.add(tf.HashTableV2Op(result_types=[types.scalar_type(tf_type.resource)], **given))
    table.location = op.location
    for user in users(op.table_handle):
        assert isinstance(user, tf.TFOp)
        upgraded = tf.op_class(f"{user.kind}V2")
        given = {name: user.attribute_or_default(name) for name in user.PROPERTY_NAMES}
        rw.at(user).replace(upgraded(table, *user.operands[1:], result_types=user.result_types, **given))
    rw.erase()


define("HashTable", infer="-> [2]", execute=_create, effects=DISTINCT, patterns=[hash_table_to_v2])
define(
    "MutableHashTable MutableHashTableOfTensors MutableDenseHashTable",
    infer="-> [2]",
    execute=_create,
    effects=DISTINCT,
)
define(
    """HashTableV2 MutableHashTableV2 MutableHashTableOfTensorsV2 MutableDenseHashTableV2 AnonymousHashTable
    AnonymousMutableHashTable AnonymousMutableHashTableOfTensors AnonymousMutableDenseHashTable""",
    infer="-> []",
    execute=_create,
    effects=DISTINCT,
)
define(
    "LookupTableFind LookupTableFindV2", infer=_infer_find, execute=_on_table(_find), effects=READS_HANDLES
)
define("LookupTableSize LookupTableSizeV2", infer="-> []", execute=_on_table(_size), effects=READS_HANDLES)
define("LookupTableExport LookupTableExportV2", execute=_on_table(_export), effects=READS_HANDLES)
define("LookupTableInsert LookupTableInsertV2", execute=_on_table(_insert), effects=WRITES_HANDLES)
define("LookupTableRemoveV2", execute=_on_table(_remove), effects=WRITES_HANDLES)
define(
    "LookupTableImport LookupTableImportV2 InitializeTable InitializeTableV2",
    execute=_on_table(_import),
    effects=WRITES_HANDLES,
)
define(
    "InitializeTableFromTextFile InitializeTableFromTextFileV2",
    execute=_on_table(_import_text),
    effects=WRITES_HANDLES,
)


def _read(context: Context, name: Array, *, op: tf.TFOp) -> Value:
    """Not a kernel, so that a file is never folded into a graph."""
    runtime = context.run.runtime
    return runtime.call(context, op, [name]) if runtime.interprets_everything else boxed(_read_file(name))


define("ReadFile", infer="-> []", execute=_read)
