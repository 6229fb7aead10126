"""`-verify-diagnostics`: compares what was reported with the `// expected-error {{...}}` comments."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from xdsl.dialects.builtin import StringAttr

from tfdialect.ir.diagnostics import Diagnostic
from tfdialect.ir.locations import file_location, position_in

_EXPECTATION = re.compile(
    r"expected-(error|warning|remark|note)(-re)? *(?:@([+-]\d+|above|below|unknown))? *\{\{(.*)\}\}\s*$"
)


@dataclass
class _Expectation:
    severity: str
    text: str
    pattern: str
    written_at: tuple[int, int]
    line: int | None
    met: bool = False


def _expectations(text: str, first_line: int) -> list[_Expectation]:
    matches = dict(enumerate(map(_EXPECTATION.search, text.split("\n")), first_line))
    found: list[_Expectation] = []
    for number, match in matches.items():
        if match is None:
            continue
        severity, has_patterns, offset, fragment = match.groups()
        line = None if offset == "unknown" else number
        if line is not None and offset in ("above", "below"):
            while matches.get(line) is not None:
                line += 1 if offset == "below" else -1
        elif line is not None:
            line += int(offset or 0)
        pieces = re.split(r"\{\{(.*?)\}\}", fragment) if has_patterns else [fragment]
        pattern = "".join(
            f"(?:{piece})" if index % 2 else re.escape(piece) for index, piece in enumerate(pieces)
        )
        found.append(_Expectation(severity, fragment, pattern, (number, match.start() + 1), line))
    return found


def mismatches(reported: Iterable[Diagnostic], text: str, name: str, first_line: int) -> list[Diagnostic]:
    """An error for each diagnostic that `text` does not expect, and for each that it expects in vain."""
    expectations = _expectations(text, first_line)
    errors: list[Diagnostic] = []
    for diagnostic in (each for first in reported for each in (first, *first.notes)):
        position = position_in(diagnostic.location)
        line = None if position is None else position.line.data
        matching = [
            each
            for each in expectations
            if (each.severity, each.line) == (diagnostic.severity, line)
            and re.search(each.pattern, diagnostic.message)
        ]
        for expectation in matching:
            expectation.met = True
        # A note adds advice to its error, which is what a test is about. It may be expected, and need not be.
        if not matching and diagnostic.severity != "note":
            message = f"unexpected {diagnostic.severity}: {diagnostic.message}"
            errors.append(Diagnostic("error", message, diagnostic.location, diagnostic.notes))
    for each in expectations:
        if not each.met:
            message = f'expected {each.severity} "{each.text}" was not produced'
            errors.append(Diagnostic("error", message, file_location(StringAttr(name), *each.written_at)))
    return errors
