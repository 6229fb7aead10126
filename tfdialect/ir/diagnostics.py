"""Located errors and warnings. An error is raised; a warning goes to the current handler."""

import sys
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Literal, Self, TypeVar

from xdsl.dialects.builtin import UNKNOWN_LOC, LocationAttr
from xdsl.ir import Operation
from xdsl.utils.exceptions import DiagnosticException, VerifyException

from .locations import name_in, name_location, position_in

Severity = Literal["error", "warning", "remark", "note"]
Place = Operation | LocationAttr | str | None
"""Where something is wrong: an op, a location, a node's name, or nowhere in particular."""

_EXCERPT_WIDTH = 160
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Diagnostic:
    severity: Severity
    message: str
    location: LocationAttr = UNKNOWN_LOC
    notes: tuple["Diagnostic", ...] = ()

    def render(self, sources: Mapping[str, str] | None = None) -> str:
        """The text for a user. `sources` has the contents of files, to quote the line from."""
        position, name = position_in(self.location), name_in(self.location)
        lines = [f"{self.severity}: " + (f"node '{name}': " if name else "") + self.message]
        if position is not None:
            file, line, column = position.filename.data, position.line.data, position.column.data
            lines[0] = f"{file}:{line}:{column}: {lines[0]}"
            if sources and file in sources:
                lines += _excerpt(sources[file], line, column)
        return "\n".join(lines + [note.render(sources) for note in self.notes])


def _excerpt(source: str, line: int, column: int) -> list[str]:
    lines = source.split("\n", min(line, len(source)))
    if not 0 < line <= len(lines) or not 0 < column <= len(lines[line - 1]) + 1:
        return []
    start = max(0, column - _EXCERPT_WIDTH * 3 // 4)  # A line of weights is megabytes long.
    text = lines[line - 1][start : start + _EXCERPT_WIDTH].rstrip("\r").replace("\t", " ")
    return [text, " " * (column - 1 - start) + "^"]


def _location_of(place: Place) -> LocationAttr:
    if isinstance(place, Operation):
        return place.location
    if isinstance(place, str):
        return name_location(place)
    return UNKNOWN_LOC if place is None else place


class CompileError(DiagnosticException):
    """The input is wrong, or a pass cannot do its job on it."""

    def __init__(self, message: str, at: Place = None):
        super().__init__(message)
        self.diagnostics = [Diagnostic("error", message, _location_of(at))]

    def note(self, message: str, at: Place = None) -> Self:
        last = self.diagnostics[-1]
        note = Diagnostic("note", message, _location_of(at))
        self.diagnostics[-1] = replace(last, notes=(*last.notes, note))
        return self

    def reworded(self, prefix: str = "", at: Place = None) -> "CompileError":
        """For a caller that knows more of where it went wrong."""
        first = self.diagnostics[0]
        error = CompileError(prefix + first.message, at)
        error.diagnostics[0] = replace(error.diagnostics[0], notes=first.notes)
        return error

    def also(self, other: "CompileError") -> Self:
        """Report `other` too."""
        self.diagnostics += other.diagnostics
        return self

    def __str__(self) -> str:
        return "\n".join(diagnostic.render() for diagnostic in self.diagnostics)


class OpError(CompileError, VerifyException):
    """An error about one op, which the message names first: `'tf.If' op ...`."""

    def __init__(self, op: Operation, message: str):
        super().__init__(f"'{op.name}' op {message}", op)


def suggestion(name: str, candidates: list[str]) -> str:
    """The end of a message about a `name` that is none of `candidates`."""
    close = get_close_matches(name, candidates, n=1) or [each for each in candidates if name and name in each]
    return f"; did you mean '{close[0]}'?" if close else ""


def try_each(items: Iterable[_Item], action: Callable[[_Item], object]) -> None:
    """Run `action` on every item, then raise all of their errors as one."""
    failure: CompileError | None = None
    for item in items:
        try:
            action(item)
        except CompileError as error:
            failure = error if failure is None else failure.also(error)
    if failure is not None:
        raise failure


def _print_diagnostic(diagnostic: Diagnostic) -> None:
    print(diagnostic.render(), file=sys.stderr)


_handler = ContextVar[Callable[[Diagnostic], None]]("diagnostic handler", default=_print_diagnostic)
_tolerates_errors = ContextVar("whether reported errors go to the handler", default=False)


def warn(message: str, at: Place = None) -> None:
    _handler.get()(Diagnostic("warning", message, _location_of(at)))


def advise(message: str, at: Place = None) -> None:
    """A warning about valid input that upstream never gives, so `-verify-diagnostics` leaves it out."""
    if not _tolerates_errors.get():
        warn(message, at)


def report(error: CompileError) -> None:
    """Raise an error that has left the IR valid. Under `-verify-diagnostics`, record it and go on."""
    if not _tolerates_errors.get():
        raise error
    for diagnostic in error.diagnostics:
        _handler.get()(diagnostic)


@contextmanager
def handling_warnings(handler: Callable[[Diagnostic], None], *, and_reports: bool = False) -> Generator[None]:
    """Send warnings to `handler` in place of standard error."""
    tokens = _handler.set(handler), _tolerates_errors.set(and_reports)
    try:
        yield
    finally:
        _handler.reset(tokens[0])
        _tolerates_errors.reset(tokens[1])
