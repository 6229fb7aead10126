"""A pattern is a function of a typed op that returns what replaces it.

    @pattern
    def sub_of_neg(op: tf.SubOp, rw: Rewriter) -> Outcome:
        if (neg := rw.producer(op.y, tf.NegOp)) is None:
            return rw.reject("the right operand is not negated")
        return rw.AddV2(op.x, neg.x)

A pattern that returns None has not applied, unless it changed something in place and said so. The ops that
it made until then are taken out again.
"""

import inspect
from collections.abc import Callable, Collection, Generator, Iterable, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn, TypeVar, overload

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint

from ..dialects import tf
from ..dialects.buffers import Buffers, shared_with
from ..ir import attrs, types
from ..ir.diagnostics import OpError, warn
from ..ir.dims import Contradiction
from ..ir.elements import Elements
from ..ir.marks import CLUSTER_MARKS, CUSTOM_GRADIENT
from ..ir.symbols import SymbolTable
from ..ir.traversal import enclosing
from . import edit
from .builder import Builder

Outcome = SSAValue | Elements | Operation | Sequence[SSAValue | Elements] | None
"""A value or a constant for each result of the matched op, or the op that takes its place."""
_OpT = TypeVar("_OpT", bound=Operation)


class Rewriter(Builder):
    """What a pattern looks around with, builds with, and tells of its changes."""

    def __init__(self, op: Operation, stock: PatternRewriter):
        super().__init__(op)
        self.stock = stock
        """xDSL's rewriter, which keeps the driver informed."""

    @property
    def type(self) -> Attribute:
        """That of the matched op's first result."""
        return self.op.results[0].type

    @cached_property
    def symbols(self) -> SymbolTable:
        module = enclosing(self.op, ModuleOp)
        return getattr(self.stock, "symbols", None) or SymbolTable(module or ModuleOp([]))

    @cached_property
    def buffers(self) -> Buffers:
        return getattr(self.stock, "buffers", None) or Buffers(enclosing(self.op, FuncOp) or self.op)

    def reads_variable(self, op: Operation) -> bool:
        """Such an op reads a ref variable at the time when it runs, so no other op can do that for it."""
        return any(map(self.buffers.variables, op.operands))

    def reject(self, reason: str) -> NoReturn:
        """Give up on this op. `--trace-patterns`, and a conversion's error, show the reason."""
        raise Contradiction(reason)

    def producer(self, value: SSAValue, kind: "type[_OpT] | tuple[type[_OpT], ...]") -> _OpT | None:
        """The op that defines `value`, if it is of `kind` and may be fused with the matched op."""
        op = value.owner
        if not isinstance(op, kind) or self.reads_variable(op) or CUSTOM_GRADIENT in op.attributes:
            return None
        marks = (name for name in CLUSTER_MARKS if name in op.attributes)
        return op if all(op.attributes[name] == self.op.attributes.get(name) for name in marks) else None

    def forward(self, value: SSAValue) -> SSAValue | None:
        """`value`, if it has the type of the result."""
        return value if value.type == self.type else None

    def become(
        self,
        kind: str,
        operands: Sequence[SSAValue] | None = None,
        more_results: Sequence[Attribute] = (),
        **given: attrs.Value,
    ) -> Operation:
        """A newer version of the matched op: with the attributes that both have, and the same operands."""
        old, names = self.op, tf.op_class(kind).get_irdl_definition().properties
        assert isinstance(old, tf.TFOp)
        shared = {name: value for name in names if (value := old.attribute_or_default(name)) is not None}
        operands = tuple(old.operands) if operands is None else operands
        return self.add(tf.create(kind, operands, [*old.result_types, *more_results], {**shared, **given}))

    def at(self, op: Operation) -> "Rewriter":
        """A rewriter for another op that changes together with this one. End it with `replace`."""
        return Rewriter(op, self.stock)

    def hoist(self, ops: Iterable[Operation]) -> None:
        """Move ops out of a region, to just before the matched op."""
        for op in list(ops):
            op.detach()
            self.stock.insert(op, InsertPoint.before(self.op))

    def modified(self, op: Operation | None = None) -> None:
        """Say that the matched op, or another, was changed in place."""
        self.stock.notify_op_modified(op or self.op)

    def substitute(self, replacements: Mapping[SSAValue, SSAValue]) -> None:
        """Replace the uses of many values at once."""
        users = dict.fromkeys(use.operation for old in replacements for use in old.uses)
        edit.remap_operands(users, replacements)
        for user in users:
            self.modified(user)

    def drop_results(self, dropped: Collection[int], forwarded: Mapping[int, SSAValue] = {}) -> Operation:
        """The matched op without some results. Each is unused, or has its value in `forwarded`."""
        kept = [result for result in self.op.results if result.index not in dropped]
        smaller = edit.with_results(self.op, [result.type for result in kept])
        self.modified(smaller)
        replacements: dict[SSAValue, SSAValue] = {
            self.op.results[at]: value for at, value in forwarded.items()
        }
        self.substitute(replacements | dict(zip(kept, smaller.results, strict=True)))
        self.erase()
        return smaller

    def erase(self, op: Operation | None = None) -> None:
        self.stock.erase(op or self.op)

    def replace(self, outcome: Outcome) -> None:
        """Put `outcome` in the place of the matched op. The new op that gives it takes the node's name."""
        if isinstance(outcome, Operation):
            successor = outcome if outcome.parent is not None else self.add(outcome)
            items = successor.results[: len(self.op.results)]
        else:
            successor, items = None, [outcome] if isinstance(outcome, SSAValue | Attribute) else outcome or ()
        for new, old in zip(items, self.op.results, strict=True):
            is_view = isinstance(new, SSAValue) and not self.op.regions and self.buffers.may_change(new)
            if is_view and not (self.buffers.variables(old) or shared_with(old)):
                self.reject("the result would be a view of a variable, and no longer a copy")
            if not self.op.regions and self.buffers.may_be_overwritten(old) and not self._is_fresh(new):
                self.reject("an in-place op may write into the result")
        values = [self._as_result(new, old.type) for new, old in zip(items, self.op.results, strict=True)]
        if (holder := successor or (values[0].owner if values else None)) in self.made:
            assert isinstance(holder, Operation)
            holder.location = self.op.location
        self.commit()
        self.stock.replace(self.op, [], values)

    def _is_fresh(self, new: SSAValue | Elements) -> bool:
        made = new.owner if isinstance(new, SSAValue) else None
        return made in self.made and not (
            isinstance(made, tf.ConstOp) or (isinstance(made, tf.TFOp) and made.definition.views)
        )

    def _as_result(self, new: SSAValue | Elements, type_: Attribute) -> SSAValue:
        if not isinstance(new, SSAValue):
            if not types.cast_compatible(new.type, type_):  # Shape inference is the pass that reports this.
                self.reject("the op's type contradicts its value")
            new = self.constant(new)
        if new.type != type_ and new.first_use is None and isinstance(made := new.owner, tf.TFOp):
            inferred = new.type
            if made in self.made and types.cast_compatible(inferred, type_):
                edit.set_type(new, type_)
                try:
                    made.verify_()
                except OpError:
                    # A broadcast with an unranked operand may not claim more than the others show.
                    edit.set_type(new, inferred)
        return self.cast(new, type_)

    def commit(self) -> None:
        """Tell the driver of the new ops."""
        for op in self.made:
            self.stock.handle_operation_insertion(op)
        self.made.clear()


Listener = Callable[["Pattern", Operation, str | None], None]
"""Is told of each pattern that applies, with None, and of each that gives a reason why it does not."""
_listeners = ContextVar[tuple[Listener, ...]]("pattern listeners", default=())


@contextmanager
def listening(listener: Listener) -> Generator[None]:
    token = _listeners.set((*_listeners.get(), listener))
    try:
        yield
    finally:
        _listeners.reset(token)


_Function = Callable[..., Outcome]


@dataclass(frozen=True)
class Pattern(RewritePattern):
    """An xDSL `RewritePattern`, so xDSL's drivers run it too."""

    function: _Function
    caveat: str = ""
    """How the pattern can change a result, if it can by more than rounding."""
    changes_gradient: bool = False
    """It gives the same results, but TensorFlow would differentiate them differently."""
    options: tuple[tuple[str, object], ...] = ()
    """For the function's keyword parameters."""

    @property
    def name(self) -> str:
        return self.function.__name__.title().replace("_", "")

    @property
    def is_exact(self) -> bool:
        return not self.caveat and not self.changes_gradient

    @cached_property
    def root(self) -> Any:
        """The class, or the union of classes, that the first parameter is annotated with."""
        first = next(iter(inspect.signature(self.function, eval_str=True).parameters.values()))
        return Operation if first.annotation is first.empty else first.annotation

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if isinstance(op, self.root):
            self.rewrite(op, rewriter)

    def rewrite(self, op: Operation, stock: PatternRewriter) -> None:
        """For an op that is known to be of the root's class."""
        rw, reason = Rewriter(op, stock), None
        try:
            if (outcome := self.function(op, rw, **dict(self.options))) is not None:
                rw.replace(outcome)
        except Contradiction as rejection:
            reason = str(rejection)
        if stock.has_done_action:
            rw.commit()
            if self.caveat:
                warn(f"{self.caveat}; -canonicalize=disable-patterns={self.name} prevents it", op)
        elif rw.made:
            edit.erase(rw.made)
        if stock.has_done_action or reason:
            for listener in _listeners.get():
                listener(self, op, reason)


@overload
def pattern(function: _Function, /) -> Pattern: ...
@overload
def pattern(*, caveat: str = "", changes_gradient: bool = False) -> Callable[[_Function], Pattern]: ...
def pattern(function: _Function | None = None, /, *, caveat: str = "", changes_gradient: bool = False) -> Any:
    def make(function: _Function) -> Pattern:
        return Pattern(function, caveat, changes_gradient)

    return make if function is None else make(function)
