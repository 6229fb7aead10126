"""What changes while a module runs: the values that are not plain tensors, and the state that ops share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

from xdsl.ir import Attribute, Operation, SSAValue

from ..ir.arrays import Array, np
from ..ir.diagnostics import CompileError
from ..ir.locations import node_name, position_in
from .scheduler import Scheduler

if TYPE_CHECKING:
    from .program import Program

Value = Any
"""An array, or the `Variable` itself for a ref. A resource or a variant is an array of one object."""
Environment = dict[SSAValue, Value]
_T = TypeVar("_T")


class StepLimit(CompileError):
    """The run took more steps than it may."""


class Unsupported(CompileError):
    """The program may be right, but it is past what can be run here."""


@dataclass(eq=False)
class Variable:
    name: str
    value: Array | None = None
    original: Variable | None = None
    """For a replica's copy of a variable that the replicas share, that variable."""


Copies = dict[tuple[str, Variable], list[Variable]]
"""By cluster and shared variable, what each replica uses in its place."""


def boxed(item: object) -> Array:
    box = np.empty((), object)
    box[()] = item
    return box


def unboxed(value: Value, kind: type[_T]) -> _T:
    item: object = value if type(value) is Variable else value.flat[0]
    if not isinstance(item, kind):
        raise TypeError(f"expected a {kind.__name__}, got {type(item).__name__}")
    return item


def identity_of(op: Operation) -> str:
    """What tells `op` from others of its kind, and stays the same when a pass moves it."""
    position = position_in(op.location)
    return node_name(op) or ("" if position is None else f"{position.line.data}:{position.column.data}")


class RuntimeState:
    """The variables, tables and random streams that outlive a run. A check's subclass invents and records."""

    interprets_everything = False
    """Whether `call` stands in for ops that have no kernel."""

    def __init__(self, seed: int = 0):
        self.seed = seed
        self.variables: dict[str, Variable] = {}
        self.tables: dict[Hashable, Any] = {}
        """The lookup tables of `ops/tables.py`, by container and name."""
        self.draws: Counter[str] = Counter()
        """How often each random op has run."""

    def variable(self, name: str) -> Variable:
        return self.variables.setdefault(name, Variable(name))

    def is_initialized(self, variable: Variable) -> bool:
        return variable.value is not None

    def read(self, context: Context, variable: Variable, like: Attribute | Array | None = None) -> Array:
        """`like` is the type that the value is expected to have, or a value of that type."""
        if variable.value is None:
            raise ValueError(
                f"variable '{variable.name}' has no value; run its initializer first, with --init"
            )
        return variable.value

    def write(self, context: Context, variable: Variable, value: Array) -> None:
        variable.value = value

    def placeholder(self, op: Operation) -> Value:
        raise ValueError(f"it needs a value: --feed {node_name(op) or 'NAME'}=VALUE")

    def output(self, context: Context, op: Operation, inputs: Sequence[Value]) -> bool:
        """Note that `op` prints `inputs`, and say whether it really should."""
        return True

    def call(self, context: Context, op: Operation, inputs: Sequence[Value]) -> list[Value]:
        raise CompileError(f"'{op.name}' has no kernel", op)

    def entered(self, function: Operation) -> None:
        """Note that a function runs."""

    def computed(self, op: Operation, results: Sequence[Value]) -> None:
        """Note the results of an op. Only a state that `interprets_everything` is told."""


@dataclass
class Run:
    """One execution of a program."""

    program: Program
    runtime: RuntimeState
    max_steps: int
    fed: Environment
    fetched: Environment = field(default_factory=Environment)
    steps: int = 0
    scheduler: Scheduler = field(default_factory=Scheduler)
    shared: dict[Hashable, Any] = field(default_factory=dict[Hashable, Any])
    """Where ops meet: channels and collectives, by their keys."""

    def step(self, op: Operation) -> None:
        self.steps += 1
        if self.steps > self.max_steps:
            message = f"stopped after {self.max_steps} steps; if the loop does end, raise --max-steps"
            raise StepLimit(message, op)


@dataclass
class Context:
    """One strand of a run, in which ops follow each other."""

    run: Run
    past: int = 0
    """One bit for each recorded effect that is sure to have happened before now."""
    device: str = ""
    replica: int | None = None
    replicas: int = 1
    team: Hashable = None
    """The same for the replicas of one computation."""
    aliases: dict[str, str] = field(default_factory=dict[str, str])
    """This replica's own device for each alias."""
    copies: Copies = field(default_factory=Copies)
    """They last for one run of a cluster, so each call and each turn of a host's loop starts with none."""
    lane: object = None
    """The region of a parallel_execute, or the device program, that this is in."""
    stateless: bool = False
    """Inside an op that promises to have no effects."""
    environment: Environment = field(default_factory=Environment)
    """The values that the regions of the op that has just started can see."""

    def fork(self, **changes: Any) -> Context:
        return replace(self, **changes)

    def tensor(self, value: Value, like: Attribute | None = None) -> Array:
        """`value`, or what it holds now if it is a ref."""
        return self.run.runtime.read(self, value, like) if type(value) is Variable else value
