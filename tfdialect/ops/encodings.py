"""Strings as encodings of other things: raw numbers, Base64, compressed data, CSV records and Unicode."""

from __future__ import annotations

import base64
import codecs
import re
import zlib
from collections.abc import Iterator
from itertools import accumulate

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir import dims
from ..ir.arrays import Array, NumpyType, np, numpy_type
from ..ir.dims import require
from ..ir.facts import Fact
from ..ir.limits import MAX_GRAPHDEF_BYTES
from .casts import item_bytes
from .formatting import parse_number
from .strings import encoded, mapped, row_splits, split_rows, strings
from .support import scalar


def _as_numbers(texts: list[bytes], size: int, like: Array, dtype: NumpyType, is_little: bool) -> Array:
    require(size % dtype.itemsize == 0, f"{size} bytes are not a whole number of {dtype.name}")
    numbers = np.frombuffer(b"".join(texts), dtype).reshape(*like.shape, size // dtype.itemsize)
    return numbers if is_little else numbers.byteswap()


def _decode_raw(x: Array, *, result_dtype: NumpyType, little_endian: bool) -> Array:
    texts: list[bytes] = x.ravel().tolist()
    require(len(sizes := set(map(len, texts))) <= 1, "the strings must all have one length")
    return _as_numbers(texts, max(sizes, default=0), x, result_dtype, little_endian)


def _decode_padded(x: Array, length: Array, *, result_dtype: NumpyType, little_endian: bool) -> Array:
    require((size := scalar(length)) > 0, "the fixed length must be positive")
    return _as_numbers(
        [text[:size].ljust(size, b"\0") for text in x.flat], size, x, result_dtype, little_endian
    )


def _infer_padded(x: Fact, length: Fact, *, op: tf.TFOp) -> Inferred:
    return dims.concat(x.shape, (dims.divide(length.as_size, item_bytes(op.results[0].type)),))


define("DecodeRaw", infer="*s -> [*s,?]", compute=_decode_raw, selects=True)
define("DecodePaddedRaw", infer=_infer_padded, compute=_decode_padded)


def _encode_base64(x: Array, *, pad: bool) -> Array:
    return mapped(lambda text: base64.urlsafe_b64encode(text).rstrip(b"" if pad else b"="), x)


def _decode_base64(x: Array) -> Array:
    def decode(text: bytes) -> bytes:
        require(re.fullmatch(rb"[\w-]*={0,2}", text), f"{text[:80]!r} is not web-safe Base64")
        return base64.urlsafe_b64decode(text + b"==")

    return mapped(decode, x)


def _decompress(x: Array, *, compression_type: str) -> Array:
    def decompress(data: bytes) -> bytes:
        stream = zlib.decompressobj(zlib.MAX_WBITS + (16 if compression_type == "GZIP" else 0))
        try:
            whole = stream.decompress(data, MAX_GRAPHDEF_BYTES)
        except zlib.error as error:
            raise ValueError(f"the data is not {compression_type}: {error}") from None
        require(stream.eof, "the data is cut short, or holds more than 2 GB")
        return whole

    require(compression_type in ("", "ZLIB", "GZIP"), "the compression must be ZLIB, GZIP or none")
    return mapped(decompress, x) if compression_type else x


def _unbounded(x: Array) -> int:
    return 1000 * sum(map(len, x.flat))  # The most that Deflate expands by.


define("EncodeBase64", infer="*s -> *s", compute=_encode_base64)
define("DecodeBase64", infer="*s -> *s", compute=_decode_base64)
define("DecodeCompressed", infer="*s -> *s", compute=_decompress, cost=_unbounded)


def _fields(record: bytes, delimiter: bytes, has_quotes: bool) -> Iterator[bytes]:
    """Stricter than Python's `csv`, which lets a quote stand inside a plain field."""
    escaped = re.escape(delimiter)
    quoted, plain = (rb'"((?:[^"]|"")*)"', rb'"') if has_quotes else (rb"(?!)()", b"")
    field = re.compile(rb"(?:%s|([^%s%s\r\n]*))(%s|\Z)" % (quoted, escaped, plain, escaped))
    position, has_more = 0, bool(record)
    while has_more:
        if (match := field.match(record, position)) is None:
            raise ValueError(f"the record {record[:80]!r} has a stray quote or line break")
        yield match[2] if match[1] is None else match[1].replace(b'""', b'"')
        position, has_more = match.end(), bool(match[3])


def _decode_csv(
    records: Array,
    *defaults: Array,
    op: tf.TFOp,
    field_delim: str,
    use_quote_delim: bool,
    na_value: str,
    select_cols: list[int],
) -> list[Array]:
    def column(index: int, default: Array, dtype: NumpyType) -> Array:
        def value(text: bytes) -> object:
            if text in (b"", encoded(na_value)):
                require(default.size == 1, f"field {index} is required, but a record lacks it")
                return default.item()
            return text if dtype.hasobject else parse_number(text, dtype)

        return np.array([value(row[index]) for row in rows], dtype).reshape(records.shape)

    require(len(delimiter := encoded(field_delim)) == 1, "the delimiter must be one byte")
    rows = [list(_fields(record, delimiter, use_quote_delim)) for record in records.flat]
    if select_cols:
        rows = [[row[at] for at in select_cols if at < len(row)] for row in rows]
    for at, row in enumerate(rows):
        require(len(row) == len(defaults), f"record {at} has {len(row)} fields, and not {len(defaults)}")
    return list(map(column, range(len(defaults)), defaults, map(numpy_type, op.result_types)))


define("DecodeCSV", infer="*s -> *s", compute=_decode_csv)

_SURROGATES = range(0xD800, 0xE000)
_MARK_ERRORS = "tfdialect.mark"


def _mark(error: UnicodeError) -> tuple[str, int]:
    """No text decodes to a surrogate, so one can stand for bytes that are not text, and count them."""
    assert isinstance(error, UnicodeDecodeError)
    return chr(_SURROGATES[error.end - error.start]), error.end


codecs.register_error(_MARK_ERRORS, _mark)


def _characters(
    text: bytes, encoding: str, errors: str, replacement: int, replaces_controls: bool
) -> list[tuple[int, int]]:
    """Each code point, with the offset of its first byte."""
    decoded = text.decode(encoding, _MARK_ERRORS)
    mark_size = len("".encode(encoding))
    sizes = (
        ord(each) - _SURROGATES[0] if ord(each) in _SURROGATES else len(each.encode(encoding)) - mark_size
        for each in decoded
    )
    found: list[tuple[int, int]] = []
    for point, offset in zip(map(ord, decoded), accumulate(sizes, initial=0), strict=False):
        is_invalid = point in _SURROGATES
        require(not is_invalid or errors != "strict", f"{text[:80]!r} is not valid {encoding}")
        if not is_invalid and not (replaces_controls and point < 0x20):
            found.append((point, offset))
        elif errors != "ignore":
            found.append((replacement, offset))
    return found


def _decode_unicode(
    x: Array,
    *,
    input_encoding: str,
    errors: str,
    replacement_char: int,
    replace_control_characters: bool,
    result_count: int,
) -> list[Array]:
    options = input_encoding, errors, replacement_char, replace_control_characters
    rows = [_characters(text, *options) for text in x.flat]
    pairs = np.array([pair for row in rows for pair in row], np.int64).reshape(-1, 2)
    return [row_splits(rows), *pairs.T][:result_count]


def _encode_unicode(
    points: Array, splits: Array, *, errors: str, output_encoding: str, replacement_char: int
) -> Array:
    def character(point: int) -> str:
        if 0 <= point <= 0x10FFFF and point not in _SURROGATES:
            return chr(point)
        require(errors != "strict", f"{point} is not the code point of a character")
        return "" if errors == "ignore" else chr(replacement_char)

    return strings("".join(map(character, row)).encode(output_encoding) for row in split_rows(points, splits))


def _transcode(
    x: Array,
    *,
    input_encoding: str,
    output_encoding: str,
    errors: str,
    replacement_char: int,
    replace_control_characters: bool,
) -> Array:
    options = input_encoding, errors, replacement_char, replace_control_characters
    return mapped(lambda s: "".join(chr(c) for c, _ in _characters(s, *options)).encode(output_encoding), x)


define("UnicodeDecode UnicodeDecodeWithOffsets", infer="-> [?]", compute=_decode_unicode, selects=True)
define("UnicodeEncode", infer="-> [?]", compute=_encode_unicode, selects=True)
define("UnicodeTranscode", infer="*s -> *s", compute=_transcode)
define("UnicodeScript DecodeJSONExample", infer="*s -> *s")
