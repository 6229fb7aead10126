"""Legal and unique names for the nodes and arguments of one graph or function."""

import re
from collections.abc import Iterable

_ILLEGAL = re.compile(r"^[/>-]|[^A-Za-z0-9_./>-]|>(?=[_/>-]|\Z)")
"""A `>` starts a new part of a name, which has to begin with a letter, a digit or a dot."""
_NOT_IN_ARGUMENTS = re.compile(r"[^a-z0-9_]")


def legal_node_name(name: str) -> str:
    return _ILLEGAL.sub(".", name)


def legal_argument_name(name: str) -> str:
    return _NOT_IN_ARGUMENTS.sub("_", name.lower()).lstrip("_0123456789") or "unknown"


class Names:
    """Hands out names. One that it makes up is never among `wanted`, so no node loses its own."""

    def __init__(self, wanted: Iterable[str] = ()):
        self._wanted = set(wanted)
        self._suffixes: dict[str, int] = {}
        self.taken: set[str] = set()

    def claim(self, name: str, separator: str = "__") -> str:
        """`name`, or a new name like it if something has claimed that."""
        if name in self.taken:
            return self.invent(name, separator)
        self.taken.add(name)
        return name

    def unused(self, stem: str, separator: str = "__") -> str:
        name = stem
        while name in self.taken or name in self._wanted:
            self._suffixes[stem] = self._suffixes.get(stem, 0) + 1
            name = f"{stem}{separator}{self._suffixes[stem]}"
        return name

    def invent(self, stem: str, separator: str = "__") -> str:
        return self.claim(self.unused(stem, separator))
