"""Caching by identity. A graph repeats a few types and attributes many times, as the same objects, and xDSL
hashes and compares those slowly."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import TypeVar

from xdsl.ir import Operation

from .xdsl_internals import operands_of, type_of

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")
_MOST_ENTRIES = 1 << 16


def by_identity(function: Callable[[_Key], _Value]) -> Callable[[_Key], _Value]:
    """As `functools.cache`, for one small argument that never changes."""
    known: dict[int, tuple[_Value, _Key]] = {}

    @wraps(function)
    def cached(key: _Key) -> _Value:
        if (found := known.get(id(key))) is None:
            if len(known) > _MOST_ENTRIES:
                known.clear()
            found = known[id(key)] = function(key), key  # Holding the key keeps its identity its own.
        return found[0]

    return cached


def likeness(op: Operation) -> Hashable:
    """Equal for ops of one kind with the very same types and attributes, `_class` aside.

    It holds addresses, so it means nothing once those types and attributes are freed.
    """
    attributes = op.attributes
    if "_class" in attributes:
        attributes = attributes | {"_class": None}
    return (
        type(op),
        len(op.regions),
        *map(id, map(type_of, operands_of(op))),
        *op.properties,
        None,
        *attributes,
        None,
        *map(id, op.properties.values()),
        *map(id, attributes.values()),
        *map(id, map(type_of, op.results)),
    )
