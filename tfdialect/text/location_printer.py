"""The text of locations, in place or through `#loc` aliases."""

from collections.abc import Callable
from dataclasses import dataclass

from xdsl.dialects.builtin import CallSiteLoc, FileLineColLoc, FusedLoc, LocationAttr, NameLoc, NoneAttr
from xdsl.ir import Attribute

from ..ir.locations import children
from .literals import quote


def location_text(
    location: LocationAttr, parts: list[str], attribute_text: Callable[[Attribute], str]
) -> str:
    """What stands inside `loc(...)`. `parts` is the text of the location's children."""
    match location:
        case NameLoc():
            return quote(location.desc.data) + "".join(f"({part})" for part in parts)
        case FileLineColLoc():
            return f"{quote(location.filename.data)}:{location.line.data}:{location.column.data}"
        case FusedLoc():
            metadata = (
                "" if isinstance(location.metadata, NoneAttr) else f"<{attribute_text(location.metadata)}>"
            )
            return f"fused{metadata}[{', '.join(parts)}]"
        case CallSiteLoc():
            return f"callsite({parts[0]} at {parts[1]})"
        case _:
            return "unknown"


@dataclass(eq=False)
class Alias:
    location: LocationAttr
    parts: list["Alias"]
    depth: int
    defined_first: bool = False
    name: str = ""


class LocationAliases:
    """MLIR numbers aliases by depth, and then in the order in which it meets them."""

    def __init__(self, attribute_text: Callable[[Attribute], str]):
        self._attribute_text = attribute_text
        self._by_text: dict[str, Alias] = {}
        self._by_identity: dict[int, Alias] = {}

    def add(self, location: LocationAttr, *, of_argument: bool = False) -> Alias:
        """A block argument's location cannot be defined after its use."""
        alias = self._by_identity.get(id(location))
        if alias is None:
            parts = [self.add(child) for child in children(location)]
            key = location_text(location, [str(id(part)) for part in parts], self._attribute_text)
            depth = 1 + max((part.depth for part in parts), default=0)
            alias = self._by_identity[id(location)] = self._by_text.setdefault(
                key, Alias(location, parts, depth)
            )
        pending = [alias] if of_argument else []
        while pending:
            if not (current := pending.pop()).defined_first:
                current.defined_first = True
                pending += current.parts
        return alias

    def assign_names(self) -> tuple[str, str]:
        """Name every alias, and return the definitions that go before the module and those after it."""
        before: list[str] = []
        after: list[str] = []
        for number, alias in enumerate(sorted(self._by_text.values(), key=lambda alias: alias.depth)):
            alias.name = f"#loc{number or ''}"
            (before if alias.defined_first else after).append(
                f"{alias.name} = loc({self.expansion(alias)})\n"
            )
        return "".join(before), "".join(after)

    def expansion(self, alias: Alias) -> str:
        return location_text(alias.location, [part.name for part in alias.parts], self._attribute_text)
