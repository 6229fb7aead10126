"""Groups the values that pass one handle around: through identities, nodes, branches, loops and calls."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, Operation, SSAValue, Use

from tfdialect.dialects import executor, tf
from tfdialect.dialects.value_flow import ValueFlow, called_functions, value_flow
from tfdialect.ir import types
from tfdialect.ir.symbols import SymbolTable, is_private
from tfdialect.ir.traversal import blocks_of, reachable, walk

from .aliases import takes_ref_first


@dataclass(eq=False)
class Web:
    """Values that flow into each other, and so have to change their type together."""

    values: list[SSAValue] = field(default_factory=list[SSAValue])
    sources: list[SSAValue] = field(default_factory=list[SSAValue])
    """Those that an op computes, or that come from outside the module or from a value of another type."""
    uses: list[Use] = field(default_factory=list[Use])
    """Where an op does more with one of them than pass it on within the web."""

    @property
    def makers(self) -> list[Operation]:
        return [op for source in self.sources if isinstance(op := source.owner, Operation)]


def takes_value(use: Use) -> bool:
    """Whether the op takes a ref as it would any tensor."""
    op = use.operation
    if not types.is_ref(op.operands[use.index].type):
        return False
    if not isinstance(op, tf.TFOp):
        return True
    if op.signature is None or not op.signature.inputs:
        return not op.is_unknown
    inputs = op.signature.inputs  # Refs come before any list, or are the last one.
    return not inputs[min(use.index, len(inputs) - 1)].is_ref


def updates_ref(op: Operation) -> bool:
    """Whether the op gives back the variable that it changes, as Assign does."""
    return bool(op.results) and types.is_ref(op.results[0].type) and takes_ref_first(op)


class _Builder:
    def __init__(self, symbols: SymbolTable, includes: Callable[[Attribute], bool]):
        self.symbols, self.includes = symbols, includes
        self.neighbours: dict[SSAValue, list[SSAValue]] = {}
        self.fed: set[SSAValue] = set()
        """The values that another one of their web flows into."""
        self.foreign: set[SSAValue] = set()
        """Those that something else may flow into as well."""
        self.passed: set[tuple[Operation, SSAValue]] = set()
        self.returning_out: set[FuncOp] = set()
        """Functions whose results go where they are not followed."""
        self.exposed = {function for function in symbols.functions() if not is_private(function)}

    def members(self, op: Operation) -> Iterator[SSAValue]:
        arguments = (argument for block in blocks_of(op) for argument in block.args) if op.regions else ()
        return (value for value in (*op.results, *arguments) if self.includes(value.type))

    def link(self, source: SSAValue, target: SSAValue, *users: Operation) -> None:
        if not self.includes(source.type):
            self.foreign.add(target)
            return
        self.fed.add(target)
        self.passed.update((user, source) for user in users)
        self.neighbours.setdefault(source, []).append(target)
        self.neighbours.setdefault(target, []).append(source)

    def visit(self, op: Operation) -> None:
        if tf.forwards(op):
            for source, target in zip(op.operands, op.results, strict=False):
                if self.includes(target.type):
                    self.link(source, target, op)
        elif (flow := value_flow(op, self.symbols)) is not None:
            self.follow(flow)
        elif isinstance(op, tf.BatchFunctionOp | tf.TPUPartitionedCallOp) and (
            callees := self.symbols.callees(op)
        ):
            for source, target in zip(
                op.operands, () if callees[0].is_declaration else callees[0].args, strict=False
            ):
                if self.includes(target.type):
                    self.link(source, target, op)
            self.returning_out.add(callees[0])
        elif updates_ref(op) and self.includes(op.results[0].type):
            self.link(op.operands[0], op.results[0])
        elif isinstance(op, tf.TFOp | FuncOp):
            self.exposed.update(self.symbols.callees(op))  # A dataset's function, say, or a gradient.

    def follow(self, flow: ValueFlow) -> None:
        op = flow.op
        if any(function.is_declaration for function in called_functions(op, self.symbols)):
            return
        user = op.sink if isinstance(op, executor.NextIterationSourceOp) else op
        for target in (*op.results, *(argument for body in flow.bodies for argument in body.args)):
            if self.includes(target.type):
                for source in flow.entering(target):
                    self.link(source, target, user)
                for source in flow.leaving(target):
                    self.link(source, target, *(each for exits in flow.exits for each in exits))

    def web_of(self, first: SSAValue, seen: set[SSAValue]) -> Web:
        web = Web(list(reachable([first], lambda value: self.neighbours.get(value, ()))))
        seen.update(web.values)
        for value in web.values:
            if value not in self.fed or value in self.foreign or self._function_of(value) in self.exposed:
                web.sources.append(value)
            web.uses += [use for use in value.uses if self._is_real(use.operation, value)]
        return web

    def _function_of(self, value: SSAValue) -> Operation | None:
        return None if isinstance(owner := value.owner, Operation) else owner.parent_op()

    def _is_real(self, user: Operation, value: SSAValue) -> bool:
        return (user, value) not in self.passed or (
            isinstance(user, ReturnOp)
            and (user.parent_op() in self.exposed or user.parent_op() in self.returning_out)
        )


def find_webs(symbols: SymbolTable, includes: Callable[[Attribute], bool]) -> list[Web]:
    """Those of all the values whose type `includes` takes, in the module's order."""
    builder, ops = _Builder(symbols, includes), list(walk(symbols.module))
    for op in ops:
        builder.visit(op)
    seen: set[SSAValue] = set()
    return [builder.web_of(value, seen) for op in ops for value in builder.members(op) if value not in seen]
