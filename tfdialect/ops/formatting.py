"""Numbers to text and back."""

from __future__ import annotations

import math
import re
from fractions import Fraction
from typing import Any

from ..dialects.definitions import define
from ..ir.arrays import Array, NumpyType, np
from ..ir.dims import require
from .support import widened

_INTEGER = re.compile(rb"[+-]?\d+")
_FLOAT = re.compile(rb"[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf|infinity|nan)", re.IGNORECASE)
_ESCAPED = re.compile(rb"""[\x00-\x1f\x7f"'\\]""")
_ESCAPES = {b"\n": b"n", b"\r": b"r", b"\t": b"t", b'"': b'"', b"'": b"'", b"\\": b"\\"}
_MAX_FIELD = 1 << 16


def _require_normal(value: Array) -> None:
    """Whether TensorFlow takes a subnormal number for zero depends on the processor's mode."""
    if value.dtype.kind == "f":
        tiny = (value != 0) & (np.abs(value) < np.finfo(value.dtype).tiny)
        require(not tiny.any(), "subnormal numbers are not supported")


def _printf(number: float, flag: str, width: int, conversion: str) -> bytes:
    """As in C, where a NaN has a sign, and only digits are padded with zeros."""
    if math.isfinite(number):
        return (f"%{flag}{width or ''}{conversion}" % number).encode()
    sign = "-" if math.copysign(1, number) < 0 else flag.strip("0-")
    text = f"{sign}{abs(number)}".encode()
    return text.ljust(width) if flag == "-" else text.rjust(width)


def as_string(x: Array, *, precision: int, scientific: bool, shortest: bool, width: int, fill: str) -> Array:
    x = widened(x)
    kind = x.dtype.kind
    require(kind in "fiub", "only real numbers and booleans are supported")
    require(fill in ("", " ", "+", "-", "0"), f"fill '{fill}' is not supported")
    require(not (scientific and shortest), "it cannot be both scientific and shortest")
    require(
        kind == "f" or not (scientific or shortest or precision >= 0),
        "only floats have a notation or a precision",
    )
    require(max(width, precision) <= _MAX_FIELD, f"a width or a precision is at most {_MAX_FIELD}")
    _require_normal(x)
    if kind == "b":
        return np.array([b"true" if each else b"false" for each in x.flat], object).reshape(x.shape)
    letter = "d" if kind != "f" else "g" if shortest else "e" if scientific else "f"
    conversion = f".{precision}{letter}" if precision >= 0 else letter
    flag = fill.strip(" +") if kind == "u" else fill
    texts = [_printf(each, flag, max(width, 0), conversion) for each in x.ravel().tolist()]
    return np.array(texts, object).reshape(x.shape)


def _parse_float(text: bytes, dtype: NumpyType) -> float:
    """A double that rounds to the `dtype` that is nearest to `text`."""
    number = float(text)
    # Half-way between two floats, the digits that the double has lost decide.
    is_tie = dtype == np.float32 and (math.frexp(number)[0] * 2**24) % 1 == 0.5
    if is_tie and (exact := Fraction(text.decode())) != number:
        return math.nextafter(number, math.inf if exact > number else -math.inf)
    return number


def _element(item: Any, dtype: NumpyType) -> bytes:
    if isinstance(item, bytes):
        return b'"%s"' % _ESCAPED.sub(lambda c: b"\\" + _ESCAPES.get(c[0], b"%03o" % ord(c[0])), item)
    if dtype.kind != "f":
        return b"%d" % item
    _require_normal(np.asarray(item))
    few, enough = (".6g", ".9g") if dtype == np.float32 else (".15g", ".17g")
    short = _printf(float(item), "", 0, few)
    return short if dtype.type(_parse_float(short, dtype)) == item else _printf(float(item), "", 0, enough)


def _summary(value: Array, ends: int, depth: int = 0) -> bytes:
    """Only the first and last `ends` entries of each dimension, or all if `ends` is negative."""
    if not value.ndim:
        return _element(value[()], value.dtype)
    count = len(value)
    shown = [*range(ends), None, *range(count - ends, count)] if 0 < 2 * ends < count else range(count)
    gap = b" " if value.ndim == 1 else b"\n" * (value.ndim - 1) + b" " * (depth + 1)
    return b"[%s]" % gap.join(
        b"..." if n is None else _summary(value[n, ...], ends, depth + 1) for n in shown
    )


def string_format(
    *inputs: Array, template: str = "%s", strtemplate: str = "%s", placeholder: str, summarize: int
) -> Array:
    require(placeholder and summarize, "an empty placeholder and 'summarize = 0' are not supported")
    # A GraphDef's `template` is the dialect's `strtemplate`. The one that is not given has the default.
    pieces = (strtemplate if template == "%s" else template).split(placeholder)
    require(len(pieces) == len(inputs) + 1, f"it has {len(pieces) - 1} placeholders and {len(inputs)} inputs")
    first, *others = (piece.encode(errors="surrogateescape") for piece in pieces)
    parts = [first]
    for value, piece in zip(map(widened, inputs), others, strict=True):
        is_text = value.dtype.hasobject and all(isinstance(each, bytes) for each in value.flat)
        require(
            is_text or value.dtype.kind in "fiub", "only real numbers, booleans and strings are supported"
        )
        require(
            value.size or not (len(value) or value.dtype == np.bool_),
            "an empty tensor that has rows or holds booleans is not supported",
        )
        parts += [_summary(value, summarize), piece]
    return np.array(b"".join(parts), object)


def parse_number(text: bytes, dtype: NumpyType) -> float:
    problem = f"'{text.decode(errors='replace')}' is not a decimal {dtype.name}"
    text = text.strip()
    if dtype.kind == "f":
        require(_FLOAT.fullmatch(text), problem)
        return _parse_float(text, dtype)
    require(_INTEGER.fullmatch(text) and not (dtype.kind == "u" and text.startswith(b"-")), problem)
    limits = np.iinfo(dtype.name)
    require(limits.min <= int(text) <= limits.max, problem)
    return int(text)


def string_to_number(x: Array, *, result_dtype: NumpyType) -> Array:
    numbers = np.array([parse_number(each, result_dtype) for each in x.flat], result_dtype).reshape(x.shape)
    _require_normal(numbers)
    return numbers


define("AsString", infer="*s -> *s", compute=as_string)
define("StringFormat", infer="-> []", compute=string_format)
define("StringToNumber", infer="*s -> *s", compute=string_to_number)
