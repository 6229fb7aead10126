"""Names that do not collide."""

from collections.abc import Container, Iterable


class Names:
    """Hands out names. One that it makes up is never among `wanted`, so nothing loses its own."""

    def __init__(
        self, wanted: Container[str] = (), *, taken: Iterable[str] = (), separator: str = "__", first: int = 1
    ):
        self._wanted, self._separator, self._first = wanted, separator, first
        self._suffixes: dict[str, int] = {}
        self.taken = set(taken)

    def claim(self, name: str, separator: str | None = None) -> str:
        """`name`, or a new name like it if something has claimed that."""
        name = self.unused(name, separator) if name in self.taken else name
        self.taken.add(name)
        return name

    def unused(self, stem: str, separator: str | None = None) -> str:
        name = stem
        while name in self.taken or name in self._wanted:
            suffix = self._suffixes[stem] = self._suffixes.get(stem, self._first - 1) + 1
            name = f"{stem}{self._separator if separator is None else separator}{suffix}"
        return name

    def invent(self, stem: str, separator: str | None = None) -> str:
        return self.claim(self.unused(stem, separator))
