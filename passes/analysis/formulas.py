"""Boolean formulas as reduced, ordered decision diagrams. Two formulas that mean the same are the same
number."""

from collections.abc import Iterable
from functools import reduce
from typing import Literal, NewType

from tfdialect.ir.diagnostics import CompileError

Predicate = NewType("Predicate", int)
NEVER, ALWAYS = Predicate(0), Predicate(1)

_Operator = Literal["and", "or", "xor"]
_MOST_STEPS = 200_000  # For one operation. Nested conds take one step a level; a formula can take 2**n.


class Formulas:
    """Newer variables are tested first, so that narrowing a predicate by an inner condition takes one
    step."""

    def __init__(self) -> None:
        self._nodes: list[tuple[int, Predicate, Predicate]] = [(-1, NEVER, NEVER), (-1, ALWAYS, ALWAYS)]
        self._numbers: dict[tuple[int, Predicate, Predicate], Predicate] = {}
        self._results: dict[tuple[_Operator, Predicate, Predicate], Predicate] = {}
        self._variables = 0

    def unknown(self) -> Predicate:
        """A new variable."""
        self._variables += 1
        return self._node(self._variables, NEVER, ALWAYS)

    def one_of(self, count: int) -> tuple[Predicate, ...]:
        """`count` new predicates, of which exactly one holds."""
        cases = [ALWAYS]
        while len(cases) < count:
            bit, split = self.unknown(), count - len(cases)
            halves = self.negation(bit), bit
            cases = [self.both(case, half) for case in cases[:split] for half in halves] + cases[split:]
        return tuple(cases)

    def both(self, a: Predicate, b: Predicate) -> Predicate:
        return self._apply("and", a, b)

    def either(self, a: Predicate, b: Predicate) -> Predicate:
        return self._apply("or", a, b)

    def negation(self, a: Predicate) -> Predicate:
        return self._apply("xor", a, ALWAYS)

    def all_of(self, predicates: Iterable[Predicate]) -> Predicate:
        return reduce(self.both, predicates, ALWAYS)

    def any_of(self, predicates: Iterable[Predicate]) -> Predicate:
        return reduce(self.either, predicates, NEVER)

    def implies(self, a: Predicate, b: Predicate) -> bool:
        return self._apply("and", a, b) == a

    def excludes(self, a: Predicate, b: Predicate) -> bool:
        return self._apply("and", a, b) == NEVER

    def _node(self, variable: int, low: Predicate, high: Predicate) -> Predicate:
        if low == high:
            return low
        node = variable, low, high
        if (number := self._numbers.get(node)) is None:
            number = self._numbers[node] = Predicate(len(self._nodes))
            self._nodes.append(node)
        return number

    def _known(self, operator: _Operator, a: Predicate, b: Predicate) -> Predicate | None:
        if a > b:
            a, b = b, a
        if a == b:
            return NEVER if operator == "xor" else a
        if a == NEVER:
            return a if operator == "and" else b
        if a == ALWAYS and operator != "xor":
            return b if operator == "and" else a
        return self._results.get((operator, a, b))

    def _apply(self, operator: _Operator, first: Predicate, second: Predicate) -> Predicate:
        if (result := self._known(operator, first, second)) is not None:
            return result
        pending = [(first, second)]
        for _ in range(_MOST_STEPS):
            a, b = pending[-1]
            (a_variable, *a_halves), (b_variable, *b_halves) = self._nodes[a], self._nodes[b]
            variable = max(a_variable, b_variable)
            a_low, a_high = a_halves if a_variable == variable else (a, a)
            b_low, b_high = b_halves if b_variable == variable else (b, b)
            if (low := self._known(operator, a_low, b_low)) is None:
                pending.append((a_low, b_low))
            elif (high := self._known(operator, a_high, b_high)) is None:
                pending.append((a_high, b_high))
            else:
                result = self._results[operator, min(a, b), max(a, b)] = self._node(variable, low, high)
                pending.pop()
                if not pending:
                    return result
        raise CompileError("the conditions of this graph's Switches are too entangled to analyse")
