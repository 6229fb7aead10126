"""Ordering and pruning the items of a plan."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from heapq import heappop, heappush
from typing import TypeVar

from .plan import Guard, Item

_T = TypeVar("_T", bound=Hashable)


def in_order(
    things: Sequence[_T], before: Callable[[_T], Iterable[_T]], wishes: Mapping[_T, Sequence[_T]] = {}
) -> list[_T]:
    """`things`, each after those that `before` gives and otherwise as they were. Any on a cycle are left out.

    A thing also comes after its `wishes`, except where that would make a cycle.
    """
    position = {thing: index for index, thing in enumerate(things)}
    users: list[list[tuple[int, bool]]] = [[] for _ in things]
    needed, wished = [0] * len(things), [0] * len(things)
    for index, thing in enumerate(things):
        for counts, others in (needed, before(thing)), (wished, wishes.get(thing, ())):
            for other in others:
                if other in position:
                    users[position[other]].append((index, counts is needed))
                    counts[index] += 1
    # Those that still wish for something sort last.
    ready = sorted((wished[index] > 0, index) for index, count in enumerate(needed) if not count)
    order: dict[_T, None] = {}
    while ready:
        _, index = heappop(ready)
        if things[index] in order:
            continue
        order[things[index]] = None
        for user, is_needed in users[index]:
            (needed if is_needed else wished)[user] -= 1
            if not needed[user] and (is_needed or not wished[user]):
                heappush(ready, (wished[user] > 0, user))
    return list(order)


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
