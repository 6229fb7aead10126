"""Names that do not collide."""

from collections.abc import Iterable


class UniqueNames:
    def __init__(self, taken: Iterable[str] = (), separator: str = "_"):
        self._separator = separator
        self._last_suffix = dict.fromkeys(taken, 0)

    def take(self, wanted: str) -> str:
        """`wanted` if it is free, and otherwise with the next free suffix: `name_1`, `name_2`."""
        name = wanted
        while name in self._last_suffix:
            self._last_suffix[wanted] += 1
            name = f"{wanted}{self._separator}{self._last_suffix[wanted]}"
        self._last_suffix[name] = 0
        return name
