"""Writes small checkpoints and the graphs that go with them, with no TensorFlow."""

import cramjam
import numpy as np

from tfdialect.ir import dtypes
from tfdialect.translate import protos
from tfdialect.translate.checkpoint.table import MAGIC, extend_checksum, masked

from .graphs import graph_def, node

FLOAT, STRING = "type: DT_FLOAT", "type: DT_STRING"


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def _checksum(data):
    return masked(extend_checksum(0, data)).to_bytes(4, "little")


def block_of(entries):
    rows = (b"\0" + varint(len(key)) + varint(len(value)) + key + value for key, value in entries)
    return b"".join(rows) + bytes(4) + (1).to_bytes(4, "little")


def table_of(block, compress=False):
    """A table with this one block of data. Its checksums are right, whatever the block holds."""
    stored = bytes(cramjam.snappy.compress_raw(block)) + b"\1" if compress else block + b"\0"
    data = stored + _checksum(stored)
    index = block_of([(b"\xff\xff", varint(0) + varint(len(stored) - 1))]) + b"\0"
    footer = (b"\0\0" + varint(len(data)) + varint(len(index) - 1)).ljust(40, b"\0") + MAGIC
    return data + index + _checksum(index) + footer


def _shape(sizes):
    return {"dim": [{"size": size} for size in sizes]}


def _extents(part):
    return {"extent": [{"start": start, "length": length} for start, length in part.extents]}


def _stored(array, data, order):
    """Appends the array to `data`, and gives its entry."""
    if array.dtype.hasobject:
        words = b"".join(len(item).to_bytes(4, order) for item in array.flat)
        rest = _checksum(words) + b"".join(array.flat)
        content, summed = b"".join(varint(len(item)) for item in array.flat) + rest, words + rest
    else:
        content = summed = (array.byteswap() if order == "big" else array).tobytes()
    fields = {"dtype": dtypes.by_numpy_name[array.dtype.name].number, "shape": _shape(array.shape)}
    entry = protos.new("BundleEntryProto", offset=len(data), size=len(content), **fields)
    entry.crc32c = masked(extend_checksum(0, summed))
    data += content
    return entry


def _cut(array, part):
    return array[tuple(slice(start, start + length) for start, length in part.extents)]


def bundle_parts(tensors, slices={}, order="little"):  # noqa: B006
    """The block of a V2 index, and the data file."""
    header = protos.new("BundleHeaderProto", num_shards=1, endianness=order.upper())
    data, entries = bytearray(), {b"": header}
    for name, value in tensors.items():
        entries[name.encode()] = entry = _stored(value := np.asarray(value), data, order)
        for part in slices.get(name, ()):
            entry.slices.add(**_extents(part))
            entries[part.key(name.encode())] = _stored(_cut(value, part), data, order)
    return block_of((key, entries[key].SerializeToString()) for key in sorted(entries)), bytes(data)


def write_bundle(prefix, tensors, compress=False, **options):
    block, data = bundle_parts(tensors, **options)
    prefix.with_name(f"{prefix.name}.index").write_bytes(table_of(block, compress))
    prefix.with_name(f"{prefix.name}.data-00000-of-00001").write_bytes(data)


def single_file_block(name, value, parts):
    """The block of a V1 file with these slices of one tensor of floats."""
    listed = {"name": name, "shape": _shape(value.shape), "type": 1, "slice": list(map(_extents, parts))}
    entries = {b"": protos.new("SavedTensorSlices", meta={"tensor": [listed]})}
    for part in parts:
        saved = {"name": name, "data": {"float_val": _cut(value, part).ravel().tolist()}}
        entries[part.key(name.encode())] = protos.new("SavedTensorSlices", data=saved)
    return block_of((key, entries[key].SerializeToString()) for key in sorted(entries))


def strings(name, *texts, shape=None):
    dims = "".join(f"dim {{ size: {size} }}" for size in ([len(texts)] if shape is None else shape))
    values = " ".join(f'string_val: "{text}"' for text in texts)
    return node(
        name, "Const", dtype=STRING, value=f"tensor {{ dtype: DT_STRING tensor_shape {{ {dims} }} {values} }}"
    )


def scaler(key="w", size=2):
    """The text of a graph in which `y` is `x * w`, and `step` adds `x` to `w`. Its saver reads `key`."""
    return "".join(
        [
            node("x", "Placeholder", dtype=FLOAT),
            node("w", "VariableV2", dtype=FLOAT, shape=f"shape {{ dim {{ size: {size} }} }}"),
            node("y", "Mul", "x", "w", T=FLOAT),
            node("step", "AssignAdd", "w", "x", T=FLOAT),
            strings("save/file", "model", shape=()),
            strings("save/names", key),
            strings("save/slices", ""),
            node(
                "save/read",
                "RestoreV2",
                "save/file",
                "save/names",
                "save/slices",
                dtypes=f"list {{ {FLOAT} }}",
            ),
            node("save/restore", "Assign", "w", "save/read", T=FLOAT),
        ]
    )


def write_meta(path, text):
    saver = {"filename_tensor_name": "save/file:0", "restore_op_name": "save/restore"}
    meta = protos.new("MetaGraphDef", graph_def=graph_def(text), saver_def=saver)
    for key, output in ("serving_default", "y:0"), ("train", "step:0"):
        meta.signature_def[key].inputs["input"].name = "x:0"
        meta.signature_def[key].outputs["output"].name = output
    path.write_bytes(meta.SerializeToString())
