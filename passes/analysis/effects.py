"""Side effects of ops, regions and functions, through calls, and the order that they impose.

The order that a graph states is its meaning. For every fetch, a pass keeps each effect, each op that can
fail on purpose, and each order between two ops that touch the same state. It adds no effect to a fetch.

effects = Effects(symbols)
effects.is_removable(op)             # nothing is lost if it does not run
effects.order(block).predecessors    # what each op must stay after
"""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import NamedTuple, TypeVar, cast

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, BlockArgument, Operation, Region

from tfdialect.dialects import tf
from tfdialect.dialects.buffers import Buffers
from tfdialect.dialects.op_effects import (
    PURE,
    UNDECLARED,
    Channel,
    Effect,
    Summary,
    Target,
    own_effects,
    summary_of,
)
from tfdialect.dialects.value_flow import call_arguments, called_functions
from tfdialect.ir import attrs, types
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import inner_ops

from .aliases import UNKNOWN, Aliases, is_handle
from .ordering import Resource, Timeline

Scope = Operation | Region | Block
"""An op with all that it holds and calls; a function; or a body."""

_MOST_RESOURCES = 64  # A function that reaches more without arguments is taken to reach any.
_NEEDED = Effect.WRITES | Effect.MUST_RUN | Effect.CHECKS
_T = TypeVar("_T")
_UNSEEN = summary_of({UNDECLARED: True})
_RECURSIVE = summary_of({UNKNOWN: True})


class Order(NamedTuple):
    """The direct constraints among a run of ops, in program order. Data edges are not among them."""

    predecessors: Mapping[Operation, list[Operation]]
    successors: Mapping[Operation, list[Operation]]
    sinks: list[Operation]
    """The ops with effects on state that nothing later is ordered after."""


class Effects:
    """Summaries of functions and of ops with regions are kept, so make one `Effects` for a whole pass. It
    does not see effects that are put into a region after it has been asked about it."""

    def __init__(self, symbols: SymbolTable, *, views_read: bool = True):
        """Without `views_read`, a view of a ref variable is a plain tensor, as it is inside a function."""
        self._views_read = views_read
        self.symbols = symbols
        self.buffers = Buffers(symbols.module)
        self.aliases = Aliases(symbols)
        self._functions: dict[FuncOp, Summary] = {}
        self._nested: dict[Operation, Summary] = {}

    def is_pure(self, scope: Scope) -> bool:
        """Its results depend on its operands alone: it may be merged, copied, moved or dropped."""
        return not self.summary(scope).effect

    def has_effects(self, scope: Scope) -> bool:
        """It reads or writes state, or must run. Making a handle, or being a Placeholder, does not count."""
        return bool(self.summary(scope).effect & (Effect.READS | _NEEDED))

    def is_removable(self, scope: Scope) -> bool:
        """It may go if its results are unused: at most it reads or allocates."""
        return not self.summary(scope).effect & _NEEDED

    def accesses(self, scope: Scope) -> dict[Resource, bool]:
        """Each resource and channel that it touches, and whether it writes it. `UNKNOWN` is any of them."""
        return _retargeted(self.summary(scope).accesses, self._resources)

    def _resources(self, target: Target) -> list[Resource]:
        if isinstance(target, Channel | int):
            return [UNKNOWN if target == UNDECLARED else target]
        return [*sorted(self.aliases.resources(target))]

    def order(self, ops: Block | Iterable[Operation]) -> Order:
        """A write comes after the last write and the reads since, and a read after the last write."""
        timeline = Timeline()
        predecessors = {
            op: timeline.add(op, self.accesses(op)) for op in (ops.ops if isinstance(ops, Block) else ops)
        }
        successors: dict[Operation, list[Operation]] = {op: [] for op in predecessors}
        for op, earlier in predecessors.items():
            for predecessor in earlier:
                successors[predecessor].append(op)
        return Order(predecessors, successors, timeline.sinks())

    def summary(self, scope: Scope) -> Summary:
        """In a function's summary, the only handles are its own arguments."""
        if isinstance(scope, tf.ConstOp):  # Half of all ops.
            return PURE
        if type(scope) is FuncOp:
            return self._of_function(scope)
        if type(scope) is Block or type(scope) is Region:
            return _merged(self._of_body(scope))
        if not (op := cast(Operation, scope)).regions:
            return self._of_op(op)
        if op not in self._nested:
            self._nested[op] = self._of_op(op)
        return self._nested[op]

    def _of_body(self, scope: Scope) -> list[Summary]:
        return [self.summary(op) for op in inner_ops(scope)]

    def _of_op(self, op: Operation) -> Summary:
        own = own_effects(op)
        arguments = call_arguments(op)
        if self._views_read and (arguments or isinstance(op, tf.TFOp)) and self.buffers.has_refs:
            own = self._with_view_reads(op, own)
        callees = self.symbols.callees(op) if arguments is None else called_functions(op, self.symbols)
        if not callees and not op.regions:
            return own
        merged = _merged([own, *self._of_body(op), *(self._of_call(op, callee) for callee in callees)])
        if UNDECLARED in merged.accesses and attrs.get_bool(op, "is_stateless"):
            rest = {target: writes for target, writes in merged.accesses.items() if target != UNDECLARED}
            return summary_of(rest, merged.effect & ~(Effect.READS | Effect.WRITES))
        return merged

    def _with_view_reads(self, op: Operation, own: Summary) -> Summary:
        views = (value for value in op.operands if not types.is_ref(value.type))
        read: dict[Target, bool] = {ref: False for value in views for ref in self.buffers.variables(value)}
        return summary_of(read | own.accesses, own.effect) if read else own

    def _of_call(self, op: Operation, callee: FuncOp) -> Summary:
        summary, arguments = self._of_function(callee), call_arguments(op)

        def passed_for(target: Target) -> list[Target]:
            if not isinstance(target, BlockArgument):
                return [target]
            if arguments is None or target.index >= len(arguments):
                return [value for value in op.operands if is_handle(value.type)] or [UNKNOWN]
            # A loop's result is the operand itself, unless the body replaces it.
            return [(op.results if isinstance(op, tf.WhileOp) else arguments)[target.index]]

        accesses = _retargeted(summary.accesses, passed_for)
        if callee.is_declaration:
            accesses.update({value: True for value in op.operands if types.is_resource(value.type)})
        return summary_of(accesses, summary.effect)

    def _of_function(self, function: FuncOp) -> Summary:
        if function not in self._functions:
            order = self.symbols.callees_first(function, self._functions)
            self._functions.update(dict.fromkeys(order, _RECURSIVE))
            for each in order:
                self._functions[each] = _UNSEEN if each.is_declaration else self._summarize(each)
        return self._functions[function]

    def _summarize(self, function: FuncOp) -> Summary:
        body = _merged(self._of_body(function))
        accesses = _retargeted(body.accesses, partial(self._seen_by_caller, function))
        numbered = {target: writes for target, writes in accesses.items() if isinstance(target, int)}
        if len(numbered) > _MOST_RESOURCES:
            accesses = {target: writes for target, writes in accesses.items() if target not in numbered}
            accesses[UNKNOWN] = any(numbered.values())
        return summary_of(accesses, body.effect)

    def _seen_by_caller(self, function: FuncOp, target: Target) -> list[Target]:
        if isinstance(target, Channel | int):
            return [target]
        origin = self.aliases.origin(target)
        if origin.owner is function.body.first_block:
            return [origin]
        return [*sorted(self.aliases.resources(origin))]


def _retargeted(accesses: Mapping[Target, bool], targets: Callable[[Target], list[_T]]) -> dict[_T, bool]:
    """Each access becomes one of each of its `targets`. A write wins over a read."""
    found: dict[_T, bool] = {}
    for target, writes in accesses.items():
        for each in targets(target):
            found[each] = writes or found.get(each, False)
    return found


def _merged(summaries: Iterable[Summary]) -> Summary:
    effect = Effect.NONE
    accesses: dict[Target, bool] = {}
    for summary in summaries:
        if summary is not PURE:
            effect |= summary.effect
            for target, writes in summary.accesses.items():
                accesses[target] = writes or accesses.get(target, False)
    return summary_of(accesses, effect)
