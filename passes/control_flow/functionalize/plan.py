"""The form that a graph takes between reading and writing: items that each say when they run.

There is no Switch in it. A value may be used wherever it is known to have been computed, and a `Phi`
stands where a Merge chose between values.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.dialects.builtin import AnyFloat, ComplexType, IntegerType, LocationAttr
from xdsl.ir import Attribute

from tfdialect.dialects import tf_type
from tfdialect.ir import attrs, elements, types
from tfdialect.rewrite.values import filled

from ...analysis.formulas import ALWAYS, Predicate


@dataclass(eq=False, slots=True)
class Value:
    item: "Item"
    port: int
    type: Attribute


@dataclass(eq=False, slots=True)
class Fork:
    """A choice between branches, made by the value of `selector`."""

    selector: Value
    conditions: tuple[Predicate, ...]
    """For each branch. With a bool selector, the false one is first."""
    key: object
    """The same for forks that make the same choice, in whatever order they list the branches."""
    switch: int
    """A node that made this choice in the graph."""
    ends_loop: bool = False


class Guard:
    """The branches that must be taken, from the outermost in, for something to run. Each frame has its
    own root."""

    __slots__ = ("children", "condition", "forks", "path", "predicate")

    def __init__(self, predicate: Predicate = ALWAYS, condition: Predicate = ALWAYS):
        self.predicate = predicate
        """All that is known to hold, with the branches around the frame."""
        self.condition = condition
        """That of the innermost branch alone."""
        self.path: tuple[Guard, ...] = ()
        """The guard at each depth, ending with this one."""
        self.forks: tuple[Fork, ...] = ()
        self.children: dict[tuple[Fork, Predicate], Guard] = {}

    def encloses(self, other: "Guard") -> bool:
        depth = len(self.path)
        return not depth or (depth <= len(other.path) and other.path[depth - 1] is self)


class Item:
    """Something to run. A plain `Item` is a value from elsewhere: an argument, or a loop variable."""

    __slots__ = ("after", "guard", "inputs", "is_constant", "is_observable", "node", "outputs", "stateful")

    def __init__(
        self,
        node: int,
        guard: Guard,
        result_types: Sequence[Attribute],
        inputs: Sequence[Value] = (),
        after: Sequence["Item"] = (),
    ):
        self.node = node
        """The node that it stands for, or was made for."""
        self.guard = guard
        self.inputs = list(inputs)
        self.after = list(after)
        """What it waits for, run or not, besides its inputs."""
        self.outputs = [Value(self, port, type_) for port, type_ in enumerate(result_types)]
        self.stateful = False
        """It may not be copied."""
        self.is_observable = False
        """What it does can be seen after the run, or by another party."""
        self.is_constant = False
        """It is rematerialized: each function that uses it gets a copy."""

    def dependencies(self) -> list["Item"]:
        return [value.item for value in self.inputs] + self.after


class OriginalOp(Item):
    """A node of the graph, with new inputs."""

    __slots__ = ("copied", "refs")
    copied: bool
    """It is written more than once, so the original cannot simply be moved."""
    refs: Sequence[Value]
    """The inputs that it takes by reference."""


class NewOp(Item):
    __slots__ = ("attributes", "kind", "location")
    kind: str
    attributes: Mapping[str, attrs.Value]
    location: LocationAttr | None
    """None to get a new name, beside that of `node`."""


class Phi(Item):
    """Its first input is the selector of `fork`, and it gives the input after that for the branch taken."""

    __slots__ = ("fork",)
    fork: Fork


class Body(NamedTuple):
    """What one function runs, in order. Nothing in it is conditional."""

    units: list[Item]
    unit_of: dict[Item, Item]
    """For each item that went into it, the item itself or the `Choice` that holds it."""


class Choice(Item):
    """An If or a Case. Its inputs are the selector, then what the branches use from outside."""

    __slots__ = ("branches", "fork", "phis")
    fork: Fork
    branches: list[Body]
    phis: list[Phi]


@dataclass(eq=False)
class LoopVariable:
    """What a While carries. Inside the loop it goes by any of `names`."""

    initial: Value
    names: list[Value]
    following: Value = field(init=False)

    def __post_init__(self) -> None:
        self.following = self.names[0]


class Loop(Item):
    """A While, with one input and one output for each variable."""

    __slots__ = ("body", "condition", "observable_nodes", "parallel_iterations", "predicate", "variables")
    variables: list[LoopVariable]
    condition: Body
    predicate: Value
    body: Body
    parallel_iterations: int
    observable_nodes: list[int]
    """The nodes inside whose effects can be seen."""


class Stream(NamedTuple):
    """What an edge of the graph carries. A control edge has no value."""

    guard: Guard
    value: Value | None = None
    after: tuple[Item, ...] = ()
    dead: bool = False
    """It is never alive. Its guard is then only a place for what waits with it."""

    @property
    def live_value(self) -> Value:
        assert self.value is not None
        return self.value

    def waits(self) -> Iterator[Item]:
        """All that has run once this has arrived, apart from the selectors of its guard."""
        yield from self.after
        if self.value is not None and not self.value.item.is_constant:
            yield self.value.item


def make_op(
    kind: str,
    node: int,
    guard: Guard,
    result_types: Sequence[Attribute] = (),
    inputs: Sequence[Value] = (),
    after: Sequence[Item] = (),
) -> NewOp:
    item = NewOp(node, guard, result_types, inputs, after)
    item.kind, item.attributes, item.location = kind, {}, None
    return item


def make_phi(node: int, guard: Guard, fork: Fork, type_: Attribute, values: Sequence[Value | None]) -> Phi:
    """`values` has None for a branch in which nothing reads the result."""
    known = [value for value in values if value is not None]
    for value in known:
        if not types.cast_compatible(type_, value.type):
            type_ = types.join_types(type_, value.type)
    chosen = [value or filler(node, type_) for value in values]
    phi = Phi(node, guard, [type_], [fork.selector, *chosen])
    phi.fork = fork
    return phi


_NOWHERE = Guard()


def _constant(kind: str, node: int, type_: Attribute, attributes: Mapping[str, attrs.Value]) -> Value:
    item = make_op(kind, node, _NOWHERE, [type_])
    item.attributes, item.is_constant = attributes, True
    return item.outputs[0]


def scalar(node: int, number: int, element: Attribute) -> Value:
    value = elements.from_numbers([number], [], element)
    return _constant("Const", node, value.type, {"value": value})


def filler(node: int, type_: Attribute) -> Value:
    """The cheapest value of `type_`, for a result that nothing will read."""
    shape = tuple(size or 0 for size in types.shape_of(type_) or ())
    type_ = types.with_shape(types.without_ref(type_), shape)
    element = types.element_type(type_)
    if element == tf_type.string:
        return _constant("Const", node, type_, {"value": elements.from_strings(type_, [b""])})
    if isinstance(element, IntegerType | AnyFloat | ComplexType):
        return _constant("Const", node, type_, {"value": filled(0, shape, type_)})
    return _constant("FakeParam", node, type_, {"shape": tf_type.ShapeAttr(shape)})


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
