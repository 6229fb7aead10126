"""Byte strings: joining, cutting, splitting, n-grams and regular expressions."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from math import prod
from typing import Any

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir import dims
from ..ir.arrays import Array, LazyModule, np
from ..ir.dims import require
from ..ir.facts import Fact
from .reductions import infer_reduction
from .segments import infer_unsorted
from .support import axis_of, ints, scalar

re2 = LazyModule("re2")
_CHARACTER = re.compile(rb"[\s\S][\x80-\xbf]*")
_GROUP = re.compile(rb"\\([\s\S]?)")


def encoded(attribute: str) -> bytes:
    return attribute.encode(errors="surrogateescape")


def strings(items: Iterable[bytes], shape: Sequence[int] = (-1,)) -> Array:
    return np.array(list(items), object).reshape(shape)


def mapped(function: Callable[[bytes], Any], x: Array, dtype: Any = object) -> Array:
    return np.array([function(each) for each in x.flat], dtype).reshape(x.shape)


def row_splits(rows: Iterable[Sequence[object]]) -> Array:
    return np.array([0, *accumulate(map(len, rows))], np.int64)


def split_rows(values: Array, splits: Array) -> list[list[Any]]:
    """The rows of a ragged tensor."""
    bounds, items = ints(splits), values.ravel().tolist()
    is_valid = bounds[:1] == [0] and bounds == sorted(bounds) and bounds[-1] == len(items)
    require(is_valid, f"the row splits must rise from 0 to the number of values, {len(items)}")
    return [items[start:end] for start, end in pairwise(bounds)]


def sparse_rows(rows: Sequence[Sequence[Any]], dtype: Any = object) -> tuple[Array, Array, Array]:
    """The indices, values and shape of the sparse matrix that has these rows."""
    indices = [(at, column) for at, row in enumerate(rows) for column in range(len(row))]
    return (
        np.array(indices, np.int64).reshape(-1, 2),
        np.array([item for row in rows for item in row], dtype),
        np.array([len(rows), max(map(len, rows), default=0)], np.int64),
    )


def _infer_join(*inputs: Fact) -> Inferred:
    shapes = [each.shape for each in inputs if each.shape != ()]
    return dims.merge_all(shapes) if shapes else ()


def _join(*inputs: Array, separator: str) -> Array:
    columns = np.broadcast_arrays(*inputs)
    rows = zip(*(each.flat for each in columns), strict=True)
    return strings(map(encoded(separator).join, rows), columns[0].shape)


define("StringJoin", infer=_infer_join, compute=_join)


def _reduce_join(x: Array, indices: Array, *, keep_dims: bool, separator: str) -> Array:
    """The axis that is listed first varies fastest."""
    axes = [axis_of(index, x.ndim) for index in ints(indices)]
    require(len(set(axes)) == len(axes), "an axis is listed twice")
    kept = [at for at in range(x.ndim) if at not in axes]
    shape = [x.shape[at] for at in kept]
    rows = x.transpose(kept + axes[::-1]).reshape(prod(shape), prod(x.shape[at] for at in axes))
    joined = strings(map(encoded(separator).join, rows), shape)
    return np.expand_dims(joined, axes) if keep_dims else joined


define("ReduceJoin", infer=infer_reduction, compute=_reduce_join)


def _segment_join(x: Array, ids: Array, count: Array, *, separator: str) -> Array:
    require(x.shape[: ids.ndim] == ids.shape, "the shape of the segment ids must start that of the input")
    require(((ids >= 0) & (ids < scalar(count))).all(), "a segment id is out of range")
    inner = x.shape[ids.ndim :]
    joined = np.full((scalar(count), prod(inner)), b"", object)
    for segment, row in zip(ids.flat, x.reshape(ids.size, prod(inner)), strict=True):
        pairs = zip(joined[segment], row, strict=True)
        joined[segment] = strings(old + encoded(separator) + new if old else new for old, new in pairs)
    return joined.reshape(len(joined), *inner)


define("UnsortedSegmentJoin", infer=infer_unsorted, compute=_segment_join)


def _units(text: bytes, unit: str) -> Sequence[Any]:
    return text if unit == "BYTE" else _CHARACTER.findall(text)


def _length(x: Array, *, unit: str) -> Array:
    return mapped(lambda text: len(text) if unit == "BYTE" else sum(not 128 <= b < 192 for b in text), x)


def _substring(x: Array, positions: Array, lengths: Array, *, unit: str) -> Array:
    def cut(text: bytes, start: int, length: int) -> bytes:
        units = _units(text, unit)
        is_inside = abs(start) <= len(units) and (unit == "BYTE" or max(start, length) >= 0)
        require(is_inside, f"position {start} is out of range for {text[:80]!r}")
        rest = units[start:]
        if isinstance(rest, bytes):
            return rest if length < 0 else rest[:length]
        return b"".join(rest[: max(length, 0)])

    require(positions.shape == lengths.shape, "the positions and the lengths must have one shape")
    columns = np.broadcast_arrays(x, positions, lengths)
    return strings(map(cut, *(each.ravel().tolist() for each in columns)), columns[0].shape)


def _infer_substring(x: Fact, positions: Fact, lengths: Fact) -> Inferred:
    return dims.broadcast(x.shape, positions.shape)


def _recased(of_ascii: Callable[[bytes], bytes], of_text: Callable[[str], str]) -> Callable[..., Array]:
    def compute(x: Array, *, encoding: str) -> Array:
        require(encoding in ("", "utf-8"), f"the encoding must be 'utf-8' or empty, not '{encoding}'")
        return mapped(lambda s: of_text(s.decode(errors="replace")).encode() if encoding else of_ascii(s), x)

    return compute


def _strip(x: Array) -> Array:
    return mapped(bytes.strip, x)


define("StringLength", infer="*s -> *s", compute=_length)
define("Substr", infer=_infer_substring, compute=_substring)
define("StringLower", infer="*s -> *s", compute=_recased(bytes.lower, str.lower))
define("StringUpper", infer="*s -> *s", compute=_recased(bytes.upper, str.upper))
define("StringStrip", infer="*s -> *s", compute=_strip)


def _split_at_any(x: Array, delimiters: Array, *, skip_empty: bool) -> tuple[Array, ...]:
    """With no delimiters, into single bytes."""
    chosen: bytes = scalar(delimiters)

    def split(text: bytes) -> list[bytes]:
        if not chosen or not text:
            return [text[at : at + 1] for at in range(len(text))]
        return [part for part in re.split(b"[%s]" % re.escape(chosen), text) if part or not skip_empty]

    require(x.ndim == 1, "the input must be a vector")
    return sparse_rows([split(text) for text in x])


def _split_at(x: Array, separator: Array, *, maxsplit: int) -> tuple[Array, ...]:
    """As Python's `split`, but what is left after the last split counts even if it is empty."""

    def split(text: bytes) -> list[bytes]:
        parts = text.split(scalar(separator) or None, maxsplit) if maxsplit else [text]
        return [*parts, b""] if len(parts) == maxsplit and not scalar(separator) else parts

    require(x.ndim == 1, "the input must be a vector")
    return sparse_rows([split(text) for text in x])


define("StringSplit", infer="-> [?,2] [?] [2]", compute=_split_at_any, selects=True)
define("StringSplitV2", infer="-> [?,2] [?] [2]", compute=_split_at, selects=True)


def _ngrams(
    data: Array,
    splits: Array,
    *,
    separator: str,
    ngram_widths: list[int],
    left_pad: str,
    right_pad: str,
    pad_width: int,
    preserve_short_sequences: bool,
) -> tuple[Array, Array]:
    def windows(tokens: list[bytes], width: int) -> list[bytes]:
        pads = width - 1 if pad_width < 0 else min(pad_width, width - 1)
        padded = [encoded(left_pad)] * pads + tokens + [encoded(right_pad)] * pads
        return [encoded(separator).join(padded[at : at + width]) for at in range(len(padded) - width + 1)]

    def of_row(tokens: list[bytes]) -> list[bytes]:
        found = [ngram for width in ngram_widths for ngram in windows(tokens, width)]
        if found or not tokens or not preserve_short_sequences:
            return found
        require(pad_width >= 0, "preserve_short_sequences needs a pad_width that is not negative")
        return windows(tokens, len(tokens) + 2 * pad_width)

    require(min(ngram_widths, default=1) > 0, "each n-gram width must be positive")
    if not data.size:
        return strings(()), np.zeros_like(splits)
    rows = [of_row(tokens) for tokens in split_rows(data, splits)]
    return strings(ngram for row in rows for ngram in row), row_splits(rows)


define("StringNGrams", infer="_ *s -> [?] *s", compute=_ngrams)


def _sequences(indices: Array, values: Array) -> dict[tuple[int, ...], list[Any]]:
    found: dict[tuple[int, ...], list[Any]] = {}
    for index, value in zip(indices.tolist(), values.tolist(), strict=True):
        found.setdefault(tuple(index[:-1]), []).append(value)
    return found


def _levenshtein(first: Sequence[object], second: Sequence[object]) -> int:
    row = list(range(len(second) + 1))
    for count, item in enumerate(first, 1):
        above, row = row, [count]
        for at, other in enumerate(second):
            row.append(min(row[-1] + 1, above[at + 1] + 1, above[at] + (item != other)))
    return row[-1]


def _edit_distance(*parts: Array, normalize: bool) -> Array:
    """It takes the indices, values and shape of the hypotheses, and then those of the truths."""
    guesses, truths = _sequences(*parts[:2]), _sequences(*parts[3:5])
    distances = np.zeros(np.maximum(parts[2], parts[5])[:-1], np.float32)
    for place in guesses | truths:
        truth = truths.get(place, ())
        distance = np.float32(_levenshtein(guesses.get(place, ()), truth))
        distances[place] = distance / len(truth) if normalize else distance
    return distances


def _infer_edit_distance(*parts: Fact) -> Inferred:
    if (first := parts[2].as_shape) is not None and (second := parts[5].as_shape) is not None:
        pairs = zip(first[:-1], second[:-1], strict=False)
        return tuple(None if a is None or b is None else max(a, b) for a, b in pairs)


define("EditDistance", infer=_infer_edit_distance, compute=_edit_distance)


@lru_cache(maxsize=256)
def _compiled(pattern: bytes) -> Any:
    """TensorFlow's patterns are RE2's, whose syntax and running time are not those of Python's."""
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        raise ValueError(f"'{pattern.decode(errors='replace')}' is not a pattern: {reason}") from None


def _full_match(x: Array, pattern: Array) -> Array:
    regex = _compiled(scalar(pattern))
    return mapped(lambda text: regex.fullmatch(text) is not None, x, bool)


def _static_full_match(x: Array, *, pattern: str) -> Array:
    return _full_match(x, strings([encoded(pattern)]))


def _replace(x: Array, pattern: Array, rewrite: Array, *, replace_global: bool) -> Array:
    regex, template = _compiled(scalar(pattern)), scalar(rewrite)
    escapes = [each for each in _GROUP.findall(template) if each != b"\\"]
    require(all(each.isdigit() for each in escapes), "a backslash in a rewrite needs a digit or another")

    def expanded(match: Any) -> bytes:
        return _GROUP.sub(lambda at: at[1] if at[1] == b"\\" else match.group(int(at[1])) or b"", template)

    def replace(text: bytes) -> bytes:
        parts: list[bytes] = []
        position, last_end = 0, -1
        while position <= len(text) and (match := regex.search(text, position)):
            start, end = match.span()
            if start == end == last_end:  # RE2 takes no empty match where the last one ended.
                skipped = _CHARACTER.match(text, position)
                parts.append(skipped[0] if skipped else b"")
                position += len(parts[-1]) or 1
                continue
            parts += [text[position:start], expanded(match)]
            position = last_end = end
            if not replace_global:
                break
        return b"".join([*parts, text[position:]])

    return x if max(map(int, escapes), default=0) > regex.groups else mapped(replace, x)


def _static_replace(x: Array, *, pattern: str, rewrite: str, replace_global: bool) -> Array:
    return _replace(
        x, strings([encoded(pattern)]), strings([encoded(rewrite)]), replace_global=replace_global
    )


define("RegexFullMatch", infer="*s -> *s", compute=_full_match)
define("StaticRegexFullMatch", infer="*s -> *s", compute=_static_full_match)
define("RegexReplace", infer="*s -> *s", compute=_replace)
define("StaticRegexReplace", infer="*s -> *s", compute=_static_replace)
