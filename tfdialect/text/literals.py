"""The spelling of strings and floating-point numbers."""

import math
import re
import struct
from typing import Any

from xdsl.dialects.builtin import AnyFloat, Float32Type

_NEEDS_ESCAPE = re.compile(rb"[^ !#-\[\]-~]")
_PLAIN = re.compile(r"[ !#-\[\]-~]*")
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)")
_NAMED_ESCAPES = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_$.]*")
_SIGNIFICAND_BITS = {"f16": 11, "bf16": 8, "f32": 24, "f64": 53}


def quote(text: str | bytes) -> str:
    if isinstance(text, str):
        if _PLAIN.fullmatch(text):
            return f'"{text}"'
        text = text.encode(errors="surrogateescape")
    escaped = _NEEDS_ESCAPE.sub(lambda m: rb"\\" if m[0] == b"\\" else b"\\%02X" % m[0][0], text)
    return f'"{escaped.decode()}"'


def unquote(literal: str) -> bytes:
    """The bytes of a string literal that the lexer has accepted."""
    raw = literal[1:-1].encode(errors="surrogateescape")
    return _ESCAPE.sub(lambda m: _NAMED_ESCAPES.get(m[1]) or bytes([int(m[1], 16)]), raw)


def keyword_or_quoted(name: str) -> str:
    return name if _IDENTIFIER.fullmatch(name) else quote(name)


def float_to_bytes(value: float, type_: AnyFloat) -> bytes:
    if math.isnan(value) and isinstance(type_, Float32Type):
        # Casting would make a signalling NaN quiet.
        bits = int.from_bytes(struct.pack("<d", value), "little")
        return (bits >> 32 & 1 << 31 | 0xFF << 23 | (bits >> 29 & 0x7FFFFF or 1 << 22)).to_bytes(4, "little")
    try:
        return type_.pack([value])
    except OverflowError:
        return type_.pack([math.copysign(math.inf, value)])


def float_from_bytes(data: bytes, type_: AnyFloat) -> float:
    value = type_.unpack(data, 1)[0]
    if math.isnan(value) and isinstance(type_, Float32Type):
        bits = int.from_bytes(data, "little")
        return struct.unpack(
            "<d", (bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7FFFFF) << 29).to_bytes(8, "little")
        )[0]
    return value


def _digits(value: float, precision: int) -> tuple[str, int]:
    """Digits and exponent as LLVM finds them: it cuts the exact value short, and then rounds half up."""
    significand, denominator = value.as_integer_ratio()
    exponent = 1 - denominator.bit_length()
    significand *= 5**-exponent
    spare = max(0, (significand.bit_length() - (precision * 196 + 58) // 59) * 59 // 196)
    digits = str(significand // 10**spare)
    exponent += spare + max(0, len(digits) - precision)
    if len(digits) > precision:
        digits = str(int(digits[:precision]) + (digits[precision] >= "5"))
    kept = digits.rstrip("0")
    return kept, exponent + len(digits) - len(kept)


def _full_decimal(value: float, type_: Any) -> str | None:
    """Enough digits to read back, or None where they would look like an integer."""
    precision = 2 + _SIGNIFICAND_BITS.get(type_.name, 4) * 59 // 196
    digits, exponent = _digits(value, precision)
    leading = exponent + len(digits) - 1
    if (exponent > 3 or leading >= precision) if exponent >= 0 else leading < -3:
        return f"{digits[0]}.{digits[1:] or '0'}E{leading:+d}"
    if exponent >= 0:
        return None
    digits = digits.rjust(1 - exponent, "0")
    return f"{digits[:exponent]}.{digits[exponent:]}"


def float_text(data: bytes, type_: AnyFloat) -> str:
    """Six digits if they read back to the same bits, all the digits if not, and the bits as a last resort."""
    value = type_.unpack(data, 1)[0]
    if math.isfinite(value):
        sign = "-" if math.copysign(1, value) < 0 else ""
        digits, exponent = _digits(abs(value), 6) if value else ("0", 0)
        short = f"{sign}{digits[0]}.{digits[1:]:0<6}e{exponent + len(digits) - 1:+03d}"
        if float_to_bytes(float(short), type_) == data:
            return short
        if (full := _full_decimal(abs(value), type_)) is not None:
            return sign + full
    return f"0x{int.from_bytes(data, 'little'):X}"
