"""Adds and erases arguments and results: of a function, or of an op together with its bodies.

signatures = Signatures(symbols)
loop = signatures.edit(while_op)
in_condition, in_body = loop.add_arguments([value])
loop.op                                  # the op that has replaced `while_op`
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from xdsl.dialects import func
from xdsl.dialects.builtin import StringAttr, SymbolRefAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.base import terminator_of
from tfdialect.dialects.device import ReplicateOp
from tfdialect.dialects.value_flow import ValueFlow, called_functions, value_flow
from tfdialect.ir import functions, types
from tfdialect.ir.diagnostics import OpError
from tfdialect.ir.symbols import SymbolTable, is_private, use_counts
from tfdialect.rewrite import edit

_Item = TypeVar("_Item")
# Each has an entry for every operand or result. The exporter works them out again from the types.
_PER_VALUE = ("T", "Tin", "Tout", "output_shapes", "_output_shapes", "_read_only_resource_inputs")


def without(items: Iterable[_Item], indices: Collection[int]) -> list[_Item]:
    return [item for index, item in enumerate(items) if index not in indices]


def drop_per_value_attributes(op: Operation) -> None:
    """For an op whose operands or results have changed."""
    for name in _PER_VALUE:
        op.attributes.pop(name, None)


def _set_inputs(function: FuncOp, entries: Sequence[Mapping[str, Attribute]]) -> None:
    function.attributes.pop("tf._input_shapes", None)
    functions.refresh_type(function)
    functions.set_argument_attributes(function, entries)


def _set_returned(
    function: FuncOp, values: Sequence[SSAValue], entries: Sequence[Mapping[str, Attribute]]
) -> None:
    terminator_of(function.body).operands = values
    functions.refresh_type(function)
    functions.set_result_attributes(function, entries)


def add_arguments(function: FuncOp, argument_types: Sequence[Attribute]) -> list[SSAValue]:
    """This and the next three leave the callers to you."""
    entries = functions.argument_attributes(function)
    added = edit.add_arguments(function.body.block, argument_types)
    _set_inputs(function, [*entries, *({} for _ in added)])
    return [*added]


def erase_arguments(function: FuncOp, indices: Iterable[int]) -> None:
    """They must have no uses."""
    gone = set(indices)
    entries = without(functions.argument_attributes(function), gone)
    edit.erase_arguments(function.body.block, gone)
    _set_inputs(function, entries)


def add_results(function: FuncOp, values: Sequence[SSAValue]) -> None:
    entries = [*functions.result_attributes(function), *({} for _ in values)]
    _set_returned(function, [*terminator_of(function.body).operands, *values], entries)


def erase_results(function: FuncOp, indices: Iterable[int]) -> None:
    gone = set(indices)
    kept = without(terminator_of(function.body).operands, gone)
    _set_returned(function, kept, without(functions.result_attributes(function), gone))


def add_replica_results(replicate: ReplicateOp, values: Sequence[SSAValue]) -> list[OpResult]:
    """Replace `replicate` by one that also returns `values`. Gives the first replica's."""
    count, n = len(replicate.results), replicate.n
    replicate.last_op.operands = [*replicate.last_op.operands, *values]
    wider = edit.resize_results(replicate, added=[value.type for value in values for _ in range(n)])
    return list(wider.results[count::n])


def clone_function(function: FuncOp, symbols: SymbolTable, *, name: str | None = None) -> FuncOp:
    """A private copy at the end of the module, with a suffix on its name or on `name`."""
    copy = edit.clone(function)
    copy.sym_visibility = StringAttr("private")
    copy.sym_name = StringAttr(name or function.sym_name.data)
    symbols.insert(copy)
    return copy


class Signatures:
    """Hands out editors, and sees to it that an edit of one op's functions reaches no other op."""

    def __init__(self, symbols: SymbolTable):
        self.symbols = symbols

    @cached_property
    def _uses(self) -> Counter[str]:
        return use_counts(self.symbols.module)

    def own_functions(self, op: Operation) -> list[FuncOp]:
        """The functions of a call, If, Case or While. Those that are public or shared are first copied."""
        owned = [self._own(op, function) for function in called_functions(op, self.symbols)]
        names = [SymbolRefAttr(function.sym_name) for function in owned]
        if isinstance(op, tf.FunctionalOp):
            op.set_functions(names)
        elif names:
            op.properties["callee" if isinstance(op, func.CallOp) else "func"] = names[0]
        return owned

    def _own(self, op: Operation, function: FuncOp) -> FuncOp:
        name, uses = function.sym_name.data, self._uses
        if len(function.body.blocks) != 1:
            raise OpError(op, f"needs another signature for @{name}, which does not have a body of one block")
        if is_private(function) and uses[name] <= 1:
            return function
        copy = clone_function(function, self.symbols)
        uses[name] -= 1
        uses.update([copy.sym_name.data, *use_counts(copy).elements()])
        return copy

    def edit(self, op: Operation) -> "Editor":
        """`op` is a call, an If, Case or While, a region form of those, a launch or a cluster."""
        return Editor(op, self.own_functions(op))


class Editor:
    """Argument indices leave out the predicate of an If or a Case. An edit takes linear time: batch them.

    In a loop, argument `i` is also result `i` of the body and of the op, and all are edited together.
    """

    def __init__(self, op: Operation, owned: Sequence[FuncOp]):
        self.op = op
        """An edit of the results replaces it."""
        flow = replace(value_flow(op) or ValueFlow(op), functions=owned)
        self.functions, self.bodies, self.is_loop = owned, flow.bodies, flow.is_loop

    @property
    def arguments(self) -> Sequence[SSAValue]:
        return flow.arguments if (flow := value_flow(self.op)) else ()

    def returned(self, body: int) -> Sequence[SSAValue]:
        return tuple(terminator_of(self.bodies[body]).operands)

    def set_returned(self, body: int, replacements: Mapping[int, SSAValue]) -> None:
        """Make a body return other values at these indices."""
        values = [replacements.get(index, value) for index, value in enumerate(self.returned(body))]
        terminator_of(self.bodies[body]).operands = values
        if self.functions:
            functions.refresh_type(self.functions[body])

    def add_arguments(self, values: Sequence[SSAValue]) -> list[list[SSAValue]]:
        """Pass `values` in, and return what they are in each body. A loop carries them along unchanged."""
        if not self.functions and not self.is_loop:
            return [list(values) for _ in self.bodies]  # These regions see the values as they are.
        added_types = [value.type for value in values]
        inside = [add_arguments(function, added_types) for function in self.functions] or [
            [*edit.add_arguments(body, added_types)] for body in self.bodies
        ]
        self._set_operands([*self.op.operands, *values])
        if self.is_loop:
            if len(self.returned(0)) > 1:
                self._add_returned(0, inside[0])
            self._add_returned(1, inside[1])
            self._replace_op((), added_types)
        return inside

    def erase_arguments(self, indices: Iterable[int]) -> None:
        """They must have no uses. In a loop they may be returned at their own index, and users of the
        matching results get the initial values."""
        gone, first = set(indices), len(self.op.operands) - len(self.arguments)
        if self.is_loop:
            edit.replace_values({self.op.results[index]: self.op.operands[index] for index in sorted(gone)})
            if len(self.returned(0)) > 1:
                self._erase_returned(0, {index + 1 for index in gone})
            self._erase_returned(1, gone)
            self._replace_op(gone, ())
        for function in self.functions:
            erase_arguments(function, gone)
        for body in () if self.functions else self.bodies:
            edit.erase_arguments(body, gone)
        self._set_operands(without(self.op.operands, {index + first for index in gone}))

    def add_results(self, returned: Sequence[Sequence[SSAValue]]) -> Sequence[SSAValue]:
        """Make each body return its list as well, and give the op's new results. Not for loops."""
        assert not self.is_loop
        added_types = [value.type for value in returned[0]]
        for body, values in enumerate(returned):
            self._add_returned(body, values)
            added_types = [types.join_types(a, b.type) for a, b in zip(added_types, values, strict=True)]
        count = len(self.op.results)
        self._replace_op((), added_types)
        return self.op.results[count:]

    def erase_results(self, indices: Iterable[int]) -> None:
        """They must have no uses. Not for loops."""
        assert not self.is_loop
        gone = set(indices)
        for body in range(len(self.bodies)):
            self._erase_returned(body, gone)
        self._replace_op(gone, ())

    def _add_returned(self, body: int, values: Sequence[SSAValue]) -> None:
        if self.functions:
            add_results(self.functions[body], values)
        else:
            terminator_of(self.bodies[body]).operands = [*self.returned(body), *values]

    def _erase_returned(self, body: int, gone: Collection[int]) -> None:
        if self.functions:
            erase_results(self.functions[body], gone)
        else:
            terminator_of(self.bodies[body]).operands = without(self.returned(body), gone)

    def _set_operands(self, values: Sequence[SSAValue]) -> None:
        self.op.operands = values
        drop_per_value_attributes(self.op)

    def _replace_op(self, gone: Collection[int], added: Sequence[Attribute]) -> None:
        self.op = edit.resize_results(self.op, gone, added)
        drop_per_value_attributes(self.op)
