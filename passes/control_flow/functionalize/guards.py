"""Combining guards: where a node runs, given where its inputs are alive, and what a Merge chooses by."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import i1
from xdsl.ir import Attribute

from tfdialect.ir import types

from ...analysis.formulas import NEVER, Formulas, Predicate
from .plan import Fork, Guard, Item, Value, make_phi, scalar


class _Candidate(NamedTuple):
    """An input of a Merge that may still be the live one, and how many steps of its guard are known to
    hold."""

    position: int
    guard: Guard
    settled: int


class Guards:
    def __init__(self, formulas: Formulas):
        self.formulas = formulas

    def narrowed(self, guard: Guard, fork: Fork, condition: Predicate) -> Guard | None:
        """`guard` with one more branch taken. It is `guard` if that follows from it, and None if it
        cannot be."""
        if (child := guard.children.get((fork, condition))) is not None:
            return child
        predicate = self.formulas.both(guard.predicate, condition)
        if predicate in (NEVER, guard.predicate):
            return None if predicate == NEVER else guard
        child = guard.children[fork, condition] = Guard(predicate, condition)
        child.path, child.forks = (*guard.path, child), (*guard.forks, fork)
        return child

    def both(self, first: Guard, second: Guard) -> Guard | None:
        if second.encloses(first):
            return first
        if first.encloses(second):
            return second
        if second.forks[0].ends_loop and not first.forks[0].ends_loop:
            first, second = second, first  # So that all of a loop's body is under one branch.
        elif self.formulas.implies(second.predicate, first.predicate) and first.predicate != second.predicate:
            return second
        guard: Guard | None = first
        for step, fork in zip(second.path, second.forks, strict=True):
            guard = guard and self.narrowed(guard, fork, step.condition)
        return guard


def selectors_beyond(guard: Guard, other: Guard) -> list[Item]:
    """What computes the selectors of `guard` that `other` does not have."""
    found: list[Item] = []
    for step, fork in zip(reversed(guard.path), reversed(guard.forks), strict=True):
        if step.encloses(other):
            break
        if not fork.selector.item.is_constant:
            found.append(fork.selector.item)
    return found


class Merged:
    """The choice that a Merge makes among inputs, of which at most one is alive."""

    def __init__(
        self, guards: Guards, node: int, root: Guard, inputs: Sequence[Guard], add: Callable[[Item], object]
    ):
        self._guards, self._formulas, self._node, self._add = guards, guards.formulas, node, add
        self._alive = self._formulas.any_of(guard.predicate for guard in inputs)
        steps = inputs[0].path
        depth = len(steps)
        while depth and not self._formulas.implies(self._alive, steps[depth - 1].predicate):
            depth -= 1
        self.place = steps[depth - 1] if depth else root
        """The innermost branch that holds all of the inputs."""
        self._candidates = [
            _Candidate(position, guard, depth if self.place.encloses(guard) else 0)
            for position, guard in enumerate(inputs)
        ]

    def guard(self) -> Guard:
        """Where the Merge is alive. If that is not all of `place`, a computed flag tells."""
        if self._alive == self.place.predicate:
            return self.place
        flags = scalar(self._node, 0, i1), scalar(self._node, 1, i1)

        def flag(guard: Guard, _: Sequence[_Candidate]) -> Value | None:
            if self._formulas.implies(guard.predicate, self._alive):
                return flags[1]
            return flags[0] if self._formulas.excludes(guard.predicate, self._alive) else None

        selector = self._tree(self.place, self._candidates, types.scalar_type(i1), flag)
        assert selector is not None
        conditions = self._formulas.negation(self._alive), self._alive
        fork = Fork(selector, conditions, (min(conditions), 2), self._node)
        guard = self._guards.narrowed(self.place, fork, self._alive)
        assert guard is not None
        return guard

    def select(self, values: Sequence[Value], type_: Attribute) -> Value:
        """The value of whichever input is alive. Where none is, it is anything."""

        def only(_: Guard, candidates: Sequence[_Candidate]) -> Value | None:
            return values[candidates[0].position] if len(candidates) == 1 else None

        value = self._tree(self.place, self._candidates, type_, only)
        assert value is not None
        return value

    def _tree(
        self,
        guard: Guard,
        candidates: Sequence[_Candidate],
        type_: Attribute,
        leaf: Callable[[Guard, Sequence[_Candidate]], Value | None],
    ) -> Value | None:
        if (value := leaf(guard, candidates)) is not None or not candidates:
            return value
        candidates = [self._advanced(candidate, guard) for candidate in candidates]
        fork = candidates[0].guard.forks[candidates[0].settled]
        by_branch: dict[Predicate, list[_Candidate]] = {}
        others: list[_Candidate] = []
        for candidate in candidates:
            _, own, settled = candidate
            if own.forks[settled].key == fork.key:
                by_branch.setdefault(own.path[settled].condition, []).append(candidate)
            else:
                others.append(candidate)
        values: list[Value | None] = []
        for condition in fork.conditions:
            inner = self._guards.narrowed(guard, fork, condition)
            possible = [
                candidate
                for candidate in by_branch.get(condition, []) + others
                if inner and not self._formulas.excludes(inner.predicate, candidate.guard.predicate)
            ]
            values.append(inner and self._tree(inner, possible, type_, leaf))
        phi = make_phi(self._node, guard, fork, type_, values)
        self._add(phi)
        return phi.outputs[0]

    def _advanced(self, candidate: _Candidate, guard: Guard) -> _Candidate:
        """Skip the steps that hold under `guard`. The selector of the next one has then been computed."""
        path, settled = candidate.guard.path, candidate.settled
        while path[settled].encloses(guard) or self._formulas.implies(
            guard.predicate, path[settled].condition
        ):
            settled += 1
        return candidate._replace(settled=settled)
