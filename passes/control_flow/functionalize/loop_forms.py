"""Divides one iteration of a v1 loop between the condition and the body of a While."""

from typing import NamedTuple

from xdsl.dialects.builtin import i1

from tfdialect.ir import types

from .arrange import arrange
from .facts import GraphFacts
from .plan import Body, Guard, Item, LoopVariable, OriginalOp, Phi, Value, make_phi, needed_by, scalar


class Iteration(NamedTuple):
    root: Guard
    items: list[Item]
    """Those under `root` alone are the head, which also runs in the last iteration, when the body does
    not."""
    body: Guard
    exits: dict[int, Value]


class LoopForm(NamedTuple):
    variables: list[LoopVariable]
    condition: Body
    predicate: Value
    body: Body

    def free_values(self) -> list[Value]:
        """The values that the two functions use and do not compute."""
        used = [value for unit in (*self.condition.units, *self.body.units) for value in unit.inputs]
        used += [self.predicate, *(variable.following for variable in self.variables)]
        computed = self.condition.unit_of.keys() | self.body.unit_of.keys()
        return [
            each for each in dict.fromkeys(used) if not each.item.is_constant and each.item not in computed
        ]


def shape_loop(
    facts: GraphFacts, iteration: Iteration, variables: list[LoopVariable], leaving: dict[LoopVariable, Value]
) -> LoopForm:
    """`leaving` has the variables that only carry a value of the last iteration out."""
    plain = None if leaving else _plain_form(facts, iteration, variables)
    return plain or _flagged_form(facts, iteration, variables, leaving)


def _plain_form(facts: GraphFacts, iteration: Iteration, variables: list[LoopVariable]) -> LoopForm | None:
    """The head, which must be pure, is the condition. The body computes again what it needs of it."""
    fork = iteration.body.forks[0]
    if fork.conditions[1] != iteration.body.condition:
        return None
    head: dict[Item, None] = {}
    body: dict[Item, None] = {}
    for item in iteration.items:
        forks = item.guard.forks
        if forks and forks[0].key == fork.key and item.guard.path[0].condition == iteration.body.condition:
            body[item] = None
        elif any(each.key == fork.key for each in ((*forks, item.fork) if isinstance(item, Phi) else forks)):
            return None
        else:
            head[item] = None
    # Grappler mishandles a condition that has effects.
    if any(item.stateful for item in head) or not needed_by(head).isdisjoint(body):
        return None
    used = [value.item for item in body for value in item.inputs]
    used += [each.following.item for each in variables]
    used += [each.selector.item for guard in {item.guard for item in body} for each in guard.forks[1:]]
    shared = needed_by((item for item in used if item in head), data_only=True).intersection(head)
    if any(item.guard.forks or isinstance(item, Phi) for item in shared):
        return None
    tested = needed_by([fork.selector.item, *(item for item in head if item not in shared)])
    for item in shared:
        if isinstance(item, OriginalOp):
            item.copied = True
    condition = arrange(facts, [item for item in head if item in tested])
    repeated = [item for item in iteration.items if item in shared or item in body]
    return LoopForm(variables, condition, fork.selector, arrange(facts, repeated, depth=1))


def _flagged_form(
    facts: GraphFacts, iteration: Iteration, variables: list[LoopVariable], leaving: dict[LoopVariable, Value]
) -> LoopForm:
    """The While's body is the whole iteration, with the loop's body in an If, and a flag says whether
    to go on.

    Nothing is copied, so this serves when the head has effects or random values.
    """
    fork, items = iteration.body.forks[0], list(iteration.items)
    node = fork.switch
    flag = LoopVariable(scalar(node, 1, i1), Item(node, iteration.root, [types.scalar_type(i1)]).outputs)
    flag.following, leaving = scalar(node, 1, i1), leaving | {flag: scalar(node, 0, i1)}
    for variable in *variables, flag:
        current = variable.names[0]
        last = leaving.get(variable, current)
        values = [
            variable.following if each == iteration.body.condition else last for each in fork.conditions
        ]
        items.append(phi := make_phi(node, iteration.root, fork, current.type, values))
        variable.following = phi.outputs[0]
    return LoopForm([*variables, flag], Body([], {}), flag.names[0], arrange(facts, items))
