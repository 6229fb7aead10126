"""Names SSA values as MLIR's printer does: a whole region first, and then the regions inside it."""

from dataclasses import dataclass, replace

from xdsl.ir import Operation, Region, SSAValue

from ..dialects.base import Op
from .stock_syntax import result_name


@dataclass
class _Counters:
    value: int = 0
    argument: int = 0
    conflict: int = 0


class ValueNames:
    def __init__(self, root: Operation, generic: bool):
        self.uses: dict[SSAValue, str] = {}
        self.definitions: dict[Operation, str] = {}
        """The text before `=`."""
        self._generic = generic
        self._taken: set[str] = set()
        counters = _Counters()
        self._name_results(root, counters, [])
        # A list of names marks the end of the region that took them.
        pending: list[tuple[Region, _Counters] | list[str]] = [(region, counters) for region in root.regions]
        while pending:
            item = pending.pop()
            if isinstance(item, list):
                self._taken.difference_update(item)
                continue
            # The generic form never uses a name twice. Otherwise, sibling regions start alike.
            region, counters = item[0], item[1] if generic else replace(item[1])
            pending.append(self._name_region(region, counters))
            pending += [
                (inner, counters) for block in region.blocks for op in block.ops for inner in op.regions
            ]

    def _name_region(self, region: Region, counters: _Counters) -> list[str]:
        taken: list[str] = []
        for block in region.blocks:
            for argument in block.args:
                if block is region.first_block:
                    self.uses[argument] = f"%arg{counters.argument}"
                    counters.argument += 1
                else:
                    self.uses[argument] = f"%{counters.value}"
                    counters.value += 1
            for op in block.ops:
                self._name_results(op, counters, taken)
        return taken

    def _name_results(self, op: Operation, counters: _Counters, taken: list[str]) -> None:
        results = tuple(op.results)
        if not results:
            return
        groups: list[tuple[int, str]] = []
        if not self._generic:
            hint = None if isinstance(op, Op) else result_name(op)
            for start, name in op.result_names() if isinstance(op, Op) else [(0, hint)] if hint else ():
                groups.append((start, self._unique(name, counters)))
                taken.append(groups[-1][1])
        if not groups:
            groups.append((0, str(counters.value)))
            counters.value += 1
        pieces: list[str] = []
        for (start, name), (end, _) in zip(groups, [*groups[1:], (len(results), "")], strict=True):
            if end - start == 1:
                pieces.append(f"%{name}")
                self.uses[results[start]] = pieces[-1]
            else:
                pieces.append(f"%{name}:{end - start}")
                self.uses.update((value, f"%{name}#{i}") for i, value in enumerate(results[start:end]))
        self.definitions[op] = ", ".join(pieces)

    def _unique(self, name: str, counters: _Counters) -> str:
        candidate = name
        while candidate in self._taken:
            candidate = f"{name}_{counters.conflict}"
            counters.conflict += 1
        self._taken.add(candidate)
        return candidate
