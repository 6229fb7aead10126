"""Locations. A node's name is its op's location, as upstream has it: `loc(fused["AddV2:", "name"])`."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, cast

from xdsl.dialects.builtin import (
    UNKNOWN_LOC,
    ArrayAttr,
    CallSiteLoc,
    FileLineColLoc,
    FusedLoc,
    IntAttr,
    LocationAttr,
    NameLoc,
    NoneAttr,
    StringAttr,
    UnknownLoc,
)
from xdsl.ir import Operation

from .xdsl_internals import unchecked

_NONE = NoneAttr()
_KINDS: set[int] = set()
"""The identity of each `_kind_location`."""


def file_location(file: StringAttr, line: int, column: int) -> FileLineColLoc:
    return unchecked(
        FileLineColLoc,
        filename=file,
        line=unchecked(IntAttr, data=line),
        column=unchecked(IntAttr, data=column),
    )


def name_location(name: str, child: LocationAttr | None = None) -> NameLoc:
    inner = _NONE if child is None or isinstance(child, UnknownLoc) else child
    return unchecked(NameLoc, desc=unchecked(StringAttr, data=name), location=inner)


@cache
def _kind_location(kind: str) -> NameLoc:
    _KINDS.add(id(location := name_location(f"{kind}:")))
    return location


def node_location(kind: str, name: str, function: str = "") -> FusedLoc:
    """The location of node `name`, an op of `kind`, in the library function `function` if there is one."""
    parts = (_kind_location(kind), name_location(f"{name}@{function}" if function else name))
    return unchecked(FusedLoc, locations=unchecked(ArrayAttr, data=parts), metadata=_NONE)


def fused_parts(location: FusedLoc) -> tuple[LocationAttr, ...]:
    return cast("ArrayAttr[LocationAttr]", location.locations).data


def fuse(locations: Iterable[LocationAttr]) -> LocationAttr:
    """One location that stands for several, flattened and without repeats."""
    parts: dict[LocationAttr, None] = {}
    for location in locations:
        if isinstance(location, FusedLoc) and isinstance(location.metadata, NoneAttr):
            parts.update(dict.fromkeys(fused_parts(location)))
        elif not isinstance(location, UnknownLoc):
            parts[location] = None
    if len(parts) < 2:
        return next(iter(parts), UNKNOWN_LOC)
    return unchecked(FusedLoc, locations=unchecked(ArrayAttr, data=tuple(parts)), metadata=_NONE)


def children(location: LocationAttr) -> tuple[LocationAttr, ...]:
    if isinstance(location, FusedLoc):
        return fused_parts(location)
    if isinstance(location, CallSiteLoc):
        return cast(LocationAttr, location.callee), cast(LocationAttr, location.caller)
    if isinstance(location, NameLoc) and not isinstance(location.location, NoneAttr):
        return (cast(LocationAttr, location.location),)
    return ()


def _flatten(location: LocationAttr) -> Iterator[LocationAttr]:
    pending = [location]
    while pending:
        current = pending.pop()
        yield current
        pending.extend(reversed(children(current)))


def name_in(location: LocationAttr) -> str | None:
    """The first node name in `location`, without its `@function` suffix."""
    fused: Any = location
    # Nearly every location is that of `node_location`, which needs no walk.
    if type(location) is FusedLoc and len(parts := fused.locations.data) == 2 and id(parts[0]) in _KINDS:
        location = parts[1]
    for part in (
        (location,) if type(location) is NameLoc and location.location is _NONE else _flatten(location)
    ):
        if type(part) is NameLoc and (name := part.desc.data) and not name.endswith(":"):
            return name.partition("@")[0] or None
    return None


def node_name(op: Operation) -> str | None:
    """The name that `op` has in a GraphDef, if it has one yet."""
    return name_in(op.location)


def position_in(location: LocationAttr) -> FileLineColLoc | None:
    return next((part for part in _flatten(location) if isinstance(part, FileLineColLoc)), None)
