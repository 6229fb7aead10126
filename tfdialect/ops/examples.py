"""Parsing serialized `Example` and `SequenceExample` messages."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from math import prod
from typing import Any

from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.tf_type import Shape
from ..ir import dims
from ..ir.arrays import Array, LazyModule, NumpyType, np, numpy_type
from ..ir.dims import require
from ..ir.facts import Fact
from .hashes import grouped
from .strings import encoded, row_splits, sparse_rows

_descriptors = LazyModule("google.protobuf.descriptor_pb2")
_factory = LazyModule("google.protobuf.message_factory")
_messages = LazyModule("google.protobuf.message")

# Fields count from 1. A map is a list of entries, and an Example is a SequenceExample with no lists.
_LAYOUT = {
    "BytesList": "bytes[] value",
    "FloatList": "float[] value",
    "Int64List": "int64[] value",
    "Feature": "BytesList object, FloatList float32, Int64List int64",
    "FeatureEntry": "bytes key, Feature value",
    "Features": "FeatureEntry[] entries",
    "FeatureList": "Feature[] steps",
    "ListEntry": "bytes key, FeatureList value",
    "FeatureLists": "ListEntry[] entries",
    "Example": "Features context, FeatureLists lists",
}
Features = dict[bytes, Any]


@cache
def _example_class() -> Any:
    file, kinds = _descriptors.FileDescriptorProto(name="example.proto"), _descriptors.FieldDescriptorProto
    for name, fields in _LAYOUT.items():
        message = file.message_type.add(name=name)
        for number, (kind, field_name) in enumerate(map(str.split, fields.split(",")), 1):
            label, kind = "LABEL_REPEATED" if "[]" in kind else "LABEL_OPTIONAL", kind.removesuffix("[]")
            typed = {"type_name": f".{kind}"} if kind in _LAYOUT else {"type": f"TYPE_{kind.upper()}"}
            message.field.append(kinds(name=field_name, number=number, label=label, **typed))
    return _factory.GetMessages([file])["Example"]


def _parsed(serialized: Array) -> tuple[list[Features], list[Features]]:
    """The features of each example, and its lists of features."""
    require(serialized.ndim <= 1, "the serialized examples must be a scalar or a vector")
    try:
        examples = [_example_class().FromString(data) for data in serialized.flat]
    except _messages.DecodeError:
        raise ValueError("the input is not a serialized Example") from None
    return (
        [{entry.key: entry.value for entry in example.context.entries} for example in examples],
        [{entry.key: entry.value.steps for entry in example.lists.entries} for example in examples],
    )


def _named(key: bytes) -> str:
    return f"feature '{key.decode(errors='replace')}'"


def _values(feature: Any, key: bytes, dtype: NumpyType) -> list[Any] | None:
    """None if the feature is absent, or is of no kind."""
    for field, held in () if feature is None else feature.ListFields():
        kind = field.name.replace("object", "string")
        require(field.name == dtype.name, f"{_named(key)} holds {kind} values, which is not its type")
        return list(held.value)
    return None


def _rows(examples: Sequence[Features], key: bytes, dtype: NumpyType) -> list[list[Any]]:
    return [_values(example.get(key), key, dtype) or [] for example in examples]


def _padded(rows: Sequence[list[Any]], inner: Sequence[Any], fill: object, dtype: NumpyType) -> Array:
    longest = max(map(len, rows), default=0)
    filled = np.array([row + [fill] * (longest - len(row)) for row in rows], dtype)
    return filled.reshape(len(rows), longest // max(prod(inner), 1), *inner)


def _dense(examples: Sequence[Features], key: bytes, default: Array, shape: Shape) -> Array:
    require(shape is not None and None not in shape[1:], f"{_named(key)} needs a known shape")
    sizes, dtype = [size for size in shape or () if size is not None], default.dtype
    if shape and shape[0] is None:
        rows = _rows(examples, key, dtype)
        require(default.size == 1, f"{_named(key)} needs one value to pad with")
        require(not any(len(row) % prod(sizes) for row in rows), f"{_named(key)} does not fill its rows")
        return _padded(rows, sizes, default.item(), dtype)
    rows: list[list[Any]] = []
    for example in examples:
        if (row := _values(example.get(key), key, dtype)) is None:
            require(default.size, f"{_named(key)} is required, but an example lacks it")
            row = default.ravel().tolist()
        require(len(row) == prod(sizes), f"{_named(key)} has {len(row)} values, but its shape is {sizes}")
        rows.append(row)
    return np.array(rows, dtype).reshape(len(rows), *sizes)


def _result_dtypes(op: tf.TFOp, name: str) -> list[NumpyType]:
    return [numpy_type(result.type) for result in getattr(op, name, ())]


def _by_part(features: Iterable[Sequence[Array]]) -> list[Array]:
    """The first part of every feature, then the second, as the ops list their results."""
    return [array for part in zip(*features, strict=True) for array in part]


def _unbatched(indices: Array, values: Array, shape: Array) -> tuple[Array, ...]:
    return indices[:, 1:], values, shape[1:]


def _keys(*given: Array | str) -> list[bytes]:
    return [key for each in given for key in ([encoded(each)] if isinstance(each, str) else each.flat)]


def _features(
    examples: Sequence[Features],
    is_batch: bool,
    op: tf.TFOp,
    prefix: str,
    keys: Sequence[Sequence[bytes]],
    defaults: Sequence[Array],
) -> list[Array]:
    """`keys` are those of the sparse, the dense and the ragged features."""
    shapes: list[Shape] = getattr(op, f"{prefix}dense_shapes")
    sparse = [
        sparse_rows(_rows(examples, key, dtype), dtype)
        for key, dtype in zip(keys[0], _result_dtypes(op, f"{prefix}sparse_values"), strict=True)
    ]
    dense = [_dense(examples, *each) for each in zip(keys[1], defaults, shapes, strict=True)]
    ragged = [
        (sparse_rows(rows := _rows(examples, key, dtype), dtype)[1], row_splits(rows))
        for key, dtype in zip(keys[2], _result_dtypes(op, f"{prefix}ragged_values"), strict=True)
    ]
    if not is_batch:
        sparse, dense = [_unbatched(*each) for each in sparse], [each[0, ...] for each in dense]
    return [*_by_part(sparse), *dense, *_by_part(ragged)]


def _parse_example(*inputs: Array, op: tf.TFOp) -> list[Array]:
    _, _, *keys, defaults = grouped(op, inputs)
    listed = [_keys(*each) for each in (*keys, [])]
    return _features(_parsed(inputs[0])[0], inputs[0].ndim == 1, op, "", listed, defaults)


def _parse_single(
    serialized: Array, *defaults: Array, op: tf.TFOp, sparse_keys: list[str], dense_keys: list[str]
) -> list[Array]:
    require(serialized.ndim == 0, "the serialized example must be a scalar")
    keys = _keys(*sparse_keys), _keys(*dense_keys), ()
    return _features(_parsed(serialized)[0], False, op, "", keys, defaults)


def _shapes(op: tf.TFOp, prefix: str, batch: Shape, steps: Shape = ()) -> list[Shape]:
    """Those of the sparse and the dense results whose names start with `prefix`."""
    count = len(getattr(op, f"{prefix}sparse_values"))
    rank = None if (outer := dims.concat(batch, steps)) is None else len(outer) + 1
    dense = [dims.concat(outer, shape) for shape in getattr(op, f"{prefix}dense_shapes") or ()]
    return [*[(None, rank)] * count, *[(None,)] * count, *[(rank,)] * count, *dense]


def _infer_example(serialized: Fact, *others: Fact, op: tf.TFOp) -> Inferred:
    batch = dims.with_rank(serialized.shape, 1) if op.kind == "ParseExample" else serialized.shape
    found = _shapes(op, "", () if op.kind == "ParseSingleExample" else batch)
    return found + [(None,)] * (len(op.results) - len(found))


def _verify_lists(*operands: SSAValue, op: tf.ParseExampleV2Op, num_sparse: int) -> None:
    for name, count, attribute in (
        ("dense_values", len(op.dense_defaults), "Tdense"),
        ("sparse_indices", len(op.sparse_values), "sparse_types"),
        ("sparse_shapes", len(op.sparse_values), "sparse_types"),
    ):
        message = f"output '{name}' should have same length as attribute '{attribute}'"
        require(len(getattr(op, name)) == count, message)
    require(
        num_sparse == len(op.sparse_values),
        "attribute 'num_sparse' should be the same as the length of attribute 'sparse_types'",
    )
    require(
        len(op.ragged_values) == len(op.ragged_row_splits),
        "attribute 'ragged_value_types' should have same length as attribute 'ragged_split_types'",
    )


define("ParseExampleV2", verify=_verify_lists, infer=_infer_example, compute=_parse_example)
define("ParseExample", infer=_infer_example, compute=_parse_example)
define("ParseSingleExample", infer=_infer_example, compute=_parse_single)


def _steps(examples: Sequence[Features], key: bytes, dtype: NumpyType) -> list[list[list[Any]]]:
    return [[_values(step, key, dtype) or [] for step in example.get(key, ())] for example in examples]


def _sparse_steps(batch: Sequence[Sequence[list[Any]]], dtype: NumpyType) -> tuple[Array, ...]:
    indices = [
        (a, b, c) for a, steps in enumerate(batch) for b, row in enumerate(steps) for c in range(len(row))
    ]
    _, values, (_, widest) = sparse_rows([row for steps in batch for row in steps], dtype)
    shape = len(batch), max(map(len, batch), default=0), widest
    return np.array(indices, np.int64).reshape(-1, 3), values, np.array(shape)


def _feature_lists(
    examples: Sequence[Features],
    is_batch: bool,
    op: tf.TFOp,
    keys: Sequence[Sequence[bytes]],
    optional: Sequence[bytes],
) -> list[Array]:
    sparse_types, dense_types, ragged_types = (
        _result_dtypes(op, f"feature_list_{kind}_values") for kind in ("sparse", "dense", "ragged")
    )
    shapes: list[Sequence[int]] = getattr(op, "feature_list_dense_shapes")  # noqa: B009
    sparse = [
        _sparse_steps(_steps(examples, key, dtype), dtype)
        for key, dtype in zip(keys[0], sparse_types, strict=True)
    ]
    dense: list[Sequence[Array]] = []
    for key, dtype, shape in zip(keys[1], dense_types, shapes, strict=True):
        is_given = key in optional or all(key in example for example in examples)
        require(is_given, f"{_named(key)} is required, but an example lacks it")
        batch = _steps(examples, key, dtype)
        fits = all(len(row) == prod(shape) for steps in batch for row in steps)
        require(fits, f"a step of {_named(key)} does not have the shape {list(shape)}")
        rows = [[item for row in steps for item in row] for steps in batch]
        parts = _padded(rows, shape, b"" if dtype.hasobject else 0, dtype), np.array(list(map(len, batch)))
        dense.append(parts[: 1 if op.kind == "ParseSingleSequenceExample" else 2])
    ragged: list[Sequence[Array]] = []
    for key, dtype in zip(keys[2], ragged_types, strict=True):
        batch = _steps(examples, key, dtype)
        rows = [row for steps in batch for row in steps]
        ragged.append((sparse_rows(rows, dtype)[1], row_splits(batch), row_splits(rows)))
    if not is_batch:
        sparse = [_unbatched(*each) for each in sparse]
        dense = [[part[0, ...] for part in each] for each in dense]
    return [*_by_part(sparse), *_by_part(dense), *_by_part(ragged)]


def _parse_sequence(*inputs: Array, op: tf.TFOp) -> list[Array]:
    """The three ops take the same things by the same names, as operands or as attributes."""
    assert op.signature is not None
    given = dict(zip((arg.name for arg in op.signature.inputs), grouped(op, inputs), strict=True))

    def listed(name: str) -> list[Any]:
        return given[name] if name in given else getattr(op, name, [])

    def keys(prefix: str) -> list[list[bytes]]:
        return [_keys(*listed(f"{prefix}_{kind}_keys")) for kind in ("sparse", "dense", "ragged")]

    optional: list[Any] = _keys(*listed("feature_list_dense_missing_assumed_empty"))
    if op.kind == "ParseSequenceExampleV2":
        optional = [key for key, flag in zip(keys("feature_list")[1], optional, strict=True) if flag]
    (context, lists), is_batch = _parsed(inputs[0]), inputs[0].ndim == 1
    return [
        *_features(context, is_batch, op, "context_", keys("context"), given["context_dense_defaults"]),
        *_feature_lists(lists, is_batch, op, keys("feature_list"), optional),
    ]


def _infer_sequence(serialized: Fact, *others: Fact, op: tf.TFOp) -> Inferred:
    batch = () if op.kind == "ParseSingleSequenceExample" else serialized.shape
    found = _shapes(op, "context_", batch)
    found += [(None,)] * 2 * len(getattr(op, "context_ragged_values", ()))
    found += _shapes(op, "feature_list_", batch, (None,))
    found += [batch] * len(getattr(op, "feature_list_dense_lengths", ()))
    return found + [(None,)] * (len(op.results) - len(found))


define(
    "ParseSequenceExample ParseSequenceExampleV2 ParseSingleSequenceExample",
    infer=_infer_sequence,
    compute=_parse_sequence,
)
