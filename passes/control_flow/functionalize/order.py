"""Which items of a plan have to run before others."""

from collections.abc import Iterable

from .plan import Guard, Item


def needed_by(roots: Iterable[Item], *, data_only: bool = False) -> set[Item]:
    """`roots` and all that they depend on, selectors included."""
    needed: set[Item] = set()
    guards: set[Guard] = set()
    pending = list(roots)
    while pending:
        if (item := pending.pop()) in needed:
            continue
        needed.add(item)
        pending += [value.item for value in item.inputs] if data_only else item.dependencies()
        for step, fork in zip(reversed(item.guard.path), reversed(item.guard.forks), strict=True):
            if step in guards:
                break
            guards.add(step)
            pending.append(fork.selector.item)
    return needed
