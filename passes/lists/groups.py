"""Groups the variants that may flow into each other, which must all keep their form or all change it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from xdsl.ir import Operation, SSAValue
from xdsl.utils.disjoint_set import DisjointSet

from tfdialect.dialects import tf
from tfdialect.dialects.base import terminator_of
from tfdialect.ir import types
from tfdialect.ir.traversal import captured_values

from ..transforms.bodies import Bodies

Links = Callable[[Operation], Sequence[SSAValue]]
"""The operands and results that an op takes for variants of one form, if it is understood."""


@dataclass(eq=False)
class Group:
    values: list[SSAValue] = field(default_factory=list[SSAValue])
    ops: list[Operation] = field(default_factory=list[Operation])
    stranger: Operation | None = None
    """An op that makes or uses one of them, and is not understood."""
    is_exposed: bool = False
    """A function that is called from outside takes or returns one."""

    def only(self, *kinds: type[Operation]) -> list[Operation]:
        return [op for op in self.ops if isinstance(op, kinds)]

    def has(self, *kinds: type[Operation]) -> bool:
        return any(isinstance(op, kinds) for op in self.ops)


def is_copy(op: Operation) -> bool:
    return isinstance(op, tf.CastOp) or tf.forwards(op)


def _through_bodies(bodies: Bodies, op: Operation) -> Iterable[Sequence[SSAValue]]:
    flow = bodies.flow(op)
    targets = [*op.results, *(argument for body in flow.bodies for argument in body.args)]
    return ([each, *flow.into(each)] for each in targets)


def find_groups(bodies: Bodies, links_of: Links) -> list[Group]:
    """Those that an op which is understood works on."""
    links: list[tuple[Operation | None, Sequence[SSAValue]]] = []
    strangers: dict[SSAValue, Operation] = {}
    for op in (op for block in bodies.blocks() for op in list(block.ops)[:-1]):
        if op in bodies.owners:
            links += [(None, each) for each in _through_bodies(bodies, op)]
        elif op.regions or any(map(types.is_variant, (*op.operand_types, *op.result_types))):
            own = list(zip(op.operands, op.results, strict=False)) if is_copy(op) else [links_of(op)]
            links += [(op, each) for each in own if each]
            linked = {value for each in own for value in each}
            strangers |= {each: op for each in (*captured_values(op), *op.results) if each not in linked}
    links = [(op, each) for op, each in links if types.is_variant(each[0].type)]
    values = list(dict.fromkeys(value for _, each in links for value in each))
    sets, groups = DisjointSet(values), dict[SSAValue, Group]()
    for _, (first, *others) in links:
        for other in others:
            sets.union(first, other)
    exposed = {value for each in bodies.roots for value in (*each.args, *terminator_of(each.body).operands)}
    for value in values:
        group = groups.setdefault(sets.find(value), Group())
        group.values.append(value)
        group.stranger = group.stranger or strangers.get(value)
        group.is_exposed |= value in exposed
    for op, (first, *_) in links:
        groups[sets.find(first)].ops += [op] if op else []
    return [group for group in groups.values() if not all(map(is_copy, group.ops))]
