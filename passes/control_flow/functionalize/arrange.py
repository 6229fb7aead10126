"""Groups guarded items into Ifs and Cases, from the outermost level in. No item is copied.

Items of one fork cannot always share an If. In a gradient, a branch uses the result of the forward Merge, so
it comes at a later *stage*, in a second If, to which the first passes the forward values. And a Session runs
only what a fetch needs, so items share an If only if the same placeholders and effects come with them anyway.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Sequence
from functools import partial
from sys import maxsize

from tfdialect.ir.traversal import dependency_order, find_root

from ...analysis.fetches import united
from . import refusals
from .facts import GraphFacts
from .plan import Body, Choice, Fork, Guard, Item, Loop, OriginalOp, Phi


def arrange(facts: GraphFacts, items: Sequence[Item], depth: int = 0) -> Body:
    """`items` are in order, and the first `depth` branches of their guards are taken."""
    return Level(facts, items, depth).body()


def _fork_at(item: Item, depth: int) -> Fork | None:
    forks = item.guard.forks
    return forks[depth] if len(forks) > depth else item.fork if isinstance(item, Phi) else None


class Level:
    """The items, and the guards that they have, as one numbered graph. A guard comes after its selectors."""

    def __init__(self, facts: GraphFacts, items: Sequence[Item], depth: int):
        self.facts, self.items, self.depth = facts, items, depth
        self.entries: list[Item | Guard] = []
        self.number: dict[Item | Guard, int] = {}
        self.before: list[list[int]] = []
        self.family: list[object] = []
        """The key of the fork at this level that an entry is under or closes, if there is one."""
        self.closes: list[bool] = []
        """Whether an entry is a Phi of this level, whose value exists only after the If."""
        for item in items:
            fork, inner = _fork_at(item, depth), len(item.guard.path) > depth
            others: list[Item | Guard] = [*item.dependencies()]
            if inner:
                self._add_guard(item.guard)
                others.append(item.guard)
            self._add(item, others, fork, closes=fork is not None and not inner)

    def _add(
        self, entry: Item | Guard, others: Sequence[Item | Guard], fork: Fork | None, closes: bool
    ) -> None:
        number = self.number
        self.before.append([number[other] for other in others if other in number])
        number[entry] = len(self.entries)
        self.entries.append(entry)
        self.family.append(fork and fork.key)
        self.closes.append(closes)

    def _add_guard(self, guard: Guard) -> None:
        if guard not in self.number:
            others: list[Item | Guard] = [guard.forks[-1].selector.item]
            if len(guard.path) > self.depth + 1:
                self._add_guard(guard.path[-2])
                others.append(guard.path[-2])
            self._add(guard, others, guard.forks[self.depth], closes=False)

    def reaching_effects(self) -> list[int]:
        """For each entry, the bits, from `effect_numbers`, of the nodes that it needs."""
        reaching_effects: list[int] = []
        for entry, before in zip(self.entries, self.before, strict=True):
            reaching = 0
            own = [entry.node] if isinstance(entry, OriginalOp) else ()
            for node in entry.observable_nodes if isinstance(entry, Loop) else own:
                reaching |= self.facts.effect_bit(node)
            for other in before:
                reaching = united(reaching, reaching_effects[other])
            reaching_effects.append(reaching)
        return reaching_effects

    def _unavoidable(self, reaching_effects: list[int]) -> list[int]:
        """For each entry, the effects that every fetch which needs it has anyway."""
        unavoidable = [-1] * len(reaching_effects)
        for entry in reversed(range(len(reaching_effects))):
            if self.family[entry] is None or unavoidable[entry] < 0:
                unavoidable[entry] = reaching_effects[entry]
            for other in self.before[entry]:
                common = unavoidable[other] & unavoidable[entry]
                if common != unavoidable[other]:
                    unavoidable[other] = unavoidable[entry] if common == unavoidable[entry] else common
        return unavoidable

    def _gap(self, earlier: int, later: int) -> bool:
        """Whether `later` must be at a later stage than `earlier`, which it depends on."""
        family = self.family[earlier]
        return family is not None and (self.closes[earlier] or family != self.family[later])

    def _scope(self, entry: int) -> str:
        item = self.entries[entry]
        return self.facts.scope(item.node) if isinstance(item, Item) else ""

    def _stages(self, kinds: Sequence[Hashable]) -> list[int]:
        """A Phi waits for the others of its cond if it can, and the rest go with the first Phi that
        needs them."""
        stages: list[int] = []
        anchors: dict[Hashable, list[int]] = {}
        for entry, before in enumerate(self.before):
            stages.append(max((stages[other] + self._gap(other, entry) for other in before), default=0))
            if self.closes[entry]:
                for key in kinds[entry], (kinds[entry], self._scope(entry)):
                    anchors.setdefault(key, []).append(stages[entry])
        for found in anchors.values():
            found.sort()
        latest = [maxsize] * len(stages)
        joins = [maxsize] * len(stages)
        for entry in reversed(range(len(stages))):
            if self.closes[entry]:
                found = anchors[kinds[entry], self._scope(entry)]
                stages[entry] = found[bisect_right(found, latest[entry]) - 1]
            elif (
                self.family[entry] is None
                or isinstance(self.entries[entry], Guard)
                or joins[entry] == latest[entry] != maxsize
            ):
                stages[entry] = latest[entry]
            else:
                found = anchors.get(kinds[entry], [])
                first = bisect_left(found, stages[entry])
                if first < len(found) and found[first] <= latest[entry]:
                    stages[entry] = found[first]
            for other in self.before[entry]:
                gap = self._gap(other, entry) and stages[entry] != maxsize
                latest[other] = min(latest[other], stages[entry] - gap)
                if kinds[other] == kinds[entry]:
                    joins[other] = min(joins[other], stages[entry])
        return stages

    def _connected(self, keys: Sequence[Hashable]) -> list[int]:
        """Split each group into the parts that share no item and no cond, so that each can be fetched
        alone."""
        leader = list(range(len(keys)))
        find = partial(find_root, leader)

        first: dict[Hashable, int] = {}
        for entry, key in enumerate(keys):
            if self.family[entry] is None:
                continue
            others = [
                other for other in self.before[entry] if keys[other] == key and not self._is_first_step(other)
            ]
            if self.closes[entry]:
                others.append(first.setdefault((key, self._scope(entry)), entry))
            for other in others:
                leader[find(entry)] = find(other)
        return [find(entry) for entry in range(len(keys))]

    def _is_first_step(self, entry: int) -> bool:
        guard = self.entries[entry]
        return isinstance(guard, Guard) and len(guard.path) == self.depth + 1

    def body(self, reaching_effects: list[int] | None = None) -> Body:
        """With `reaching_effects`, keep apart what a Session may fetch apart."""
        unit_of: dict[Item, Item] = {item: item for item in self.items}
        if not any(self.family):
            return Body(list(self.items), unit_of)
        numbers: dict[Hashable, int] = {}
        unavoidable = (
            [0] * len(self.entries) if reaching_effects is None else self._unavoidable(reaching_effects)
        )
        kinds = [
            numbers.setdefault(kind, len(numbers)) for kind in zip(self.family, unavoidable, strict=True)
        ]
        keys: Sequence[Hashable] = list(zip(kinds, self._stages(kinds), strict=True))
        if reaching_effects is not None:
            keys = self._connected(keys)
        groups: dict[Hashable, list[Item]] = {}
        for entry, item in enumerate(self.entries):
            if isinstance(item, Item) and self.family[entry] is not None:
                groups.setdefault(keys[entry], []).append(item)
        for members in groups.values():
            unit_of.update(dict.fromkeys(members, self._choice(members)))
        # A Choice goes where its last item was.
        units = list(dict.fromkeys(unit_of[item] for item in reversed(self.items)))[::-1]
        order = dependency_order(
            units, lambda unit: [unit_of[each] for each in unit.dependencies() if each in unit_of]
        )
        assert len(order) == len(units)
        return Body(order, unit_of)

    def _choice(self, members: list[Item]) -> Choice:
        depth, inside = self.depth, set(members)
        phis = [item for item in members if isinstance(item, Phi) and len(item.guard.path) <= depth]
        leader = phis[0] if phis else members[-1]
        forks = {fork: None for item in (leader, *members) if (fork := _fork_at(item, depth))}
        fork = next(iter(forks))
        by_branch: dict[int, list[Item]] = {condition: [] for condition in fork.conditions}
        for item in members:
            if len(item.guard.path) > depth:
                by_branch[item.guard.path[depth].condition].append(item)
            for value in item.refs if isinstance(item, OriginalOp) else ():
                if value.item not in inside:
                    raise refusals.ref_crosses(
                        self.facts.view, item.node, item.inputs.index(value), item.guard
                    )
        branches = [arrange(self.facts, items, depth + 1) for items in by_branch.values()]
        units = [unit for branch in branches for unit in branch.units]
        used = [value for unit in units for value in unit.inputs]
        used += [value for phi in phis for value in phi.inputs[1:]]
        free = [
            value for value in dict.fromkeys(used) if value.item not in inside and not value.item.is_constant
        ]
        awaited = [other for unit in (*units, *phis) for other in unit.after]
        awaited += [each.selector.item for each in forks]
        after = [other for other in dict.fromkeys(awaited) if other not in inside]
        choice = Choice(leader.node, leader.guard, (), [fork.selector, *free], after)
        choice.fork, choice.branches, choice.phis = fork, branches, phis
        choice.stateful = any(item.stateful for item in members)
        return choice
