"""TensorFlow's hashes of strings, and crosses of features."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import islice, product
from math import prod
from typing import Any

from ..dialects import tf
from ..dialects.definitions import define
from ..ir.arrays import Array, LazyModule, np
from ..ir.dims import require
from .strings import mapped, row_splits, sparse_rows, split_rows
from .support import ints, scalar

farmhash = LazyModule("farmhash")
_MASK = 2**64 - 1
_MURMUR = 0xC6A4A7935BD1E995
_SIP_STATE = struct.unpack(">4Q", b"somepseudorandomlygeneratedbytes")

Column = list[list[Any]]
"""The values of one feature, for each example of a batch."""


def fingerprint(data: bytes) -> int:
    return farmhash.fingerprint64(data)


def _mixed(word: int) -> int:
    word = word * _MURMUR & _MASK
    return word ^ word >> 47


def _words(data: bytes) -> tuple[tuple[int, ...], int]:
    """The whole 64-bit words, and the bytes that are left as one more."""
    count = len(data) // 8
    return struct.unpack_from(f"<{count}Q", data), int.from_bytes(data[8 * count :], "little")


def _murmur_hash(data: bytes) -> int:
    words, rest = _words(data)
    state = 0xDECAFCAFFE ^ (len(data) * _MURMUR & _MASK)
    for word in words:
        state = (state ^ _mixed(word) * _MURMUR) * _MURMUR & _MASK
    if len(data) % 8:
        state = (state ^ rest) * _MURMUR & _MASK
    return _mixed(state ^ state >> 47)


def _combined(first: int, second: int) -> int:
    return _mixed(_mixed(first ^ _MURMUR ^ _mixed(second) * _MURMUR))


def _sip_hash(key: Sequence[int], data: bytes) -> int:
    """SipHash-2-4."""
    v = [(start ^ key[at % 2]) & _MASK for at, start in enumerate(_SIP_STATE)]

    def rotate(at: int, bits: int) -> None:
        v[at] = (v[at] << bits | v[at] >> 64 - bits) & _MASK

    def rounds(count: int) -> None:
        for a, b, bits in ((0, 1, 13), (2, 3, 16), (2, 1, 17), (0, 3, 21)) * count:
            v[a] = v[a] + v[b] & _MASK
            rotate(b, bits)
            v[b] ^= v[a]
            if b == 1:
                rotate(a, 32)

    words, rest = _words(data)
    for word in (*words, rest | len(data) % 256 << 56):
        v[3] ^= word
        rounds(2)
        v[0] ^= word
    v[2] ^= 0xFF
    rounds(4)
    return v[0] ^ v[1] ^ v[2] ^ v[3]


def _buckets(function: Callable[[bytes], int], x: Array, *, num_buckets: int) -> Array:
    return mapped(lambda text: function(text) % num_buckets, x, np.int64)


def _keyed_buckets(x: Array, *, num_buckets: int, key: list[int]) -> Array:
    require(len(key) == 2, "the key must have two elements")
    return _buckets(partial(_sip_hash, key), x, num_buckets=num_buckets)


define("StringToHashBucket", infer="*s -> *s", compute=partial(_buckets, _murmur_hash))
define("StringToHashBucketFast", infer="*s -> *s", compute=partial(_buckets, fingerprint))
define("StringToHashBucketStrong", infer="*s -> *s", compute=_keyed_buckets)


def _fingerprints(data: Array, method: Array) -> Array:
    def digest(text: bytes) -> bytes:
        return fingerprint(text).to_bytes(8, "little")

    def of_row(row: Array) -> bytes:
        if not row.dtype.hasobject:
            return digest(row.tobytes())
        return digest(row[0] if row.size == 1 else b"".join(map(digest, row)))

    require(scalar(method) == b"farmhash64", "the only method is 'farmhash64'")
    rows = data.reshape(len(data), prod(data.shape[1:]))
    return np.frombuffer(b"".join(map(of_row, rows)), np.uint8).reshape(-1, 8)


define("Fingerprint", infer="[b,*s] -> [b,?]", compute=_fingerprints)


def grouped(op: tf.TFOp, inputs: Sequence[Array]) -> list[list[Array]]:
    """The inputs for each of the op's named operands."""
    remaining = iter(inputs)
    return [list(islice(remaining, size)) for size in op.group_sizes("operands")]


def _sparse_column(indices: Array, values: Array, shape: Array) -> Column:
    require(indices.shape == (values.size, 2) and shape.size == 2, "a sparse feature must be a matrix")
    rows = indices[:, 0]
    require((rows[:-1] <= rows[1:]).all(), "the indices of a sparse feature must be in order")
    return split_rows(values, np.searchsorted(rows, np.arange(ints(shape)[0] + 1)))


def _columns(*groups: list[Array]) -> tuple[list[Column], list[Column]]:
    """The sparse features and the dense ones."""
    indices, values, shapes, dense = groups
    require(all(each.ndim == 2 for each in dense), "a dense feature must be a matrix")
    return list(map(_sparse_column, indices, values, shapes)), [each.tolist() for each in dense]


def _converted(columns: Sequence[Column], convert: Callable[[Any], Any]) -> list[Column]:
    return [[list(map(convert, row)) for row in column] for column in columns]


def _crossed(columns: Sequence[Column], combine: Callable[[Sequence[Any]], Any]) -> Column:
    require(len(set(map(len, columns))) <= 1, "the features must have one batch size")
    return [list(map(combine, product(*example))) for example in zip(*columns, strict=True)]


def _joined(columns: Sequence[Column], separator: bytes) -> Column:
    return _crossed(_converted(columns, lambda x: x if isinstance(x, bytes) else b"%d" % x), separator.join)


def _feature_hash(item: bytes | int) -> int:
    return fingerprint(item) if isinstance(item, bytes) else item & _MASK


def _hashed(columns: Sequence[Column], buckets: int, *key: int) -> Column:
    modulus = buckets if buckets > 0 else 2**63 - 1
    return _crossed(columns, lambda hashes: reduce(_combined, (*key, *hashes)) % modulus)


def _cross(columns: Sequence[Column], is_hashed: bool, buckets: int, key: int) -> Column:
    if not is_hashed:
        return _joined(columns, b"_X_")
    return _hashed(_converted(columns, _feature_hash), buckets, key & _MASK)


def _sparse_cross(
    *inputs: Array, op: tf.TFOp, hashed_output: bool, num_buckets: int, hash_key: int
) -> tuple[Array, ...]:
    sparse, dense = _columns(*grouped(op, inputs))
    return sparse_rows(_cross(sparse + dense, hashed_output, num_buckets, hash_key))


def _sparse_cross_joined(*inputs: Array, op: tf.TFOp) -> tuple[Array, ...]:
    sparse, dense = _columns(*grouped(op, inputs)[:4])
    return sparse_rows(_joined(sparse + dense, scalar(inputs[-1])))


def _sparse_cross_hashed(*inputs: Array, op: tf.TFOp) -> tuple[Array, ...]:
    buckets, is_strong, salt = inputs[-3:]
    require(salt.size == 2, "the salt must have two elements")
    function = partial(_sip_hash, ints(salt)) if scalar(is_strong) else fingerprint

    def of_bytes(item: bytes | int) -> int:
        """TensorFlow hashes only the low half of an integer."""
        return function(item if isinstance(item, bytes) else (item & 0xFFFFFFFF).to_bytes(4, "little"))

    sparse, dense = _columns(*grouped(op, inputs)[:4])
    columns = _converted(sparse, of_bytes) + _converted(dense, of_bytes if is_strong else _feature_hash)
    return sparse_rows(_hashed(columns, scalar(buckets)))


def _ragged_cross(
    *inputs: Array, op: tf.TFOp, input_order: str, hashed_output: bool, num_buckets: int, hash_key: int
) -> tuple[Array, Array]:
    values, splits, *others = grouped(op, inputs)
    by_letter = dict(zip("RSD", (list(map(split_rows, values, splits)), *_columns(*others)), strict=True))
    given = [letter for letter, columns in by_letter.items() for _ in columns]
    require(sorted(input_order) == sorted(given), "input_order must have a letter for each feature")
    columns = [by_letter[letter].pop(0) for letter in input_order]
    rows = _cross(columns, hashed_output, num_buckets, hash_key)
    return np.array([item for row in rows for item in row], object), row_splits(rows)


define("SparseCross", infer="-> [?,2] [?] [2]", compute=_sparse_cross)
define("SparseCrossV2", infer="-> [?,2] [?] [2]", compute=_sparse_cross_joined)
define("SparseCrossHashed", infer="-> [?,2] [?] [2]", compute=_sparse_cross_hashed)
define("RaggedCross", infer="-> [?]", compute=_ragged_cross)
