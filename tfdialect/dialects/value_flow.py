"""Which value flows into which: through If, Case, While, their region forms, calls, wrappers and nodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import ClassVar, cast

from xdsl.dialects import func
from xdsl.ir import Block, BlockArgument, Operation, OpResult, Region, SSAValue

from ..ir.symbols import SymbolTable
from . import device, executor, tf

_PLAIN_CALLS = (func.CallOp, device.ClusterFuncOp, device.LaunchFuncOp)


def call_arguments(op: Operation) -> Sequence[SSAValue] | None:
    """What a call, If, Case or While passes to its functions. None for any other op."""
    if isinstance(op, tf.TFOp):
        return op.arguments if isinstance(op, tf.FunctionalOp) else None
    return tuple(op.operands) if isinstance(op, _PLAIN_CALLS) else None


def called_functions(op: Operation, symbols: SymbolTable) -> list[func.FuncOp]:
    """The functions that get `call_arguments(op)`, in the op's order."""
    if isinstance(op, tf.FunctionalOp):
        return op.functions(symbols)
    if isinstance(op, _PLAIN_CALLS):
        return [symbols.callee(op, "callee" if isinstance(op, func.CallOp) else "func")]
    return []


@dataclass
class ValueFlow:
    """One of the bodies runs, and gives the results. Ask for it again after an edit of the op."""

    op: Operation
    functions: Sequence[func.FuncOp] = ()
    arguments: Sequence[SSAValue] = ()
    """What the bodies are given, which leaves out the predicate of an If or a Case."""
    is_loop: ClassVar[bool] = False
    forwards: ClassVar[bool] = False
    """Each result is its one source, as it is at that time."""

    @cached_property
    def regions(self) -> Sequence[Region]:
        return [function.body for function in self.functions] or self.op.regions

    @cached_property
    def bodies(self) -> list[Block]:
        """Then and else; the branches; condition and body; or the only one. A declaration has none."""
        return [block for region in self.regions if (block := region.first_block) is not None]

    @cached_property
    def exits(self) -> list[list[Operation]]:
        """The ops that leave each region."""
        return [[op for b in each.blocks if (op := b.last_op) and not op.successors] for each in self.regions]

    def entering(self, value: SSAValue) -> Sequence[SSAValue]:
        """The operands that flow into `value`."""
        return self.arguments[value.index : value.index + 1] if isinstance(value, BlockArgument) else ()

    def leaving(self, value: SSAValue) -> Sequence[SSAValue]:
        """The values that flow from the end of a body into `value`."""
        return self._returned(self.exits, value.index) if isinstance(value, OpResult) else ()

    def into(self, value: SSAValue) -> list[SSAValue]:
        """What a result of the op, or an argument of a body, may be."""
        return [*self.entering(value), *self.leaving(value)]

    def _returned(self, exits: Sequence[list[Operation]], index: int) -> list[SSAValue]:
        return [op.operands[index] for ops in exits for op in ops if index < len(op.operands)]


class _Loop(ValueFlow):
    is_loop = True

    def entering(self, value: SSAValue) -> Sequence[SSAValue]:
        return [self.op.operands[cast(OpResult, value).index]]

    def leaving(self, value: SSAValue) -> Sequence[SSAValue]:
        index = cast(OpResult, value).index
        # After the predicate, a condition may forward the loop's values, to the body and to the results.
        forwarding = () if self.bodies and value.owner is self.bodies[0] else self.exits[:1]
        return [*self._returned(self.exits[1:], index), *self._returned(forwarding, index + 1)]


class _Forwarding(ValueFlow):
    forwards = True

    def entering(self, value: SSAValue) -> Sequence[SSAValue]:
        return () if self.op.regions or executor.is_control(value) else [self.op.operands[0]]


class _SideBySide(ValueFlow):
    @cached_property
    def _all_returned(self) -> list[SSAValue]:
        return [value for (last,) in self.exits for value in last.operands]

    def leaving(self, value: SSAValue) -> Sequence[SSAValue]:
        copies = self.op.n if isinstance(self.op, device.ReplicateOp) else 1
        return [self._all_returned[value.index // copies]] if isinstance(value, OpResult) else ()

    def entering(self, value: SSAValue) -> Sequence[SSAValue]:
        return (
            cast(device.ReplicateOp, self.op).operands_of(value) if isinstance(value, BlockArgument) else ()
        )


class _Merge(ValueFlow):
    def entering(self, value: SSAValue) -> Sequence[SSAValue]:
        node = self.op.sink if isinstance(self.op, executor.NextIterationSourceOp) else self.op
        return cast(executor.NodeOp, node).data_inputs if value is self.op.results[0] else ()


@cache
def _flow_class(cls: type[Operation]) -> type[ValueFlow] | None:
    table: dict[tuple[type[Operation], ...], type[ValueFlow]] = {
        (tf.WhileOp, tf.WhileRegionOp): _Loop,
        (tf.FunctionalOp, tf.IfRegionOp, tf.CaseRegionOp, *_PLAIN_CALLS): ValueFlow,
        (device.LaunchOp, device.ClusterOp, executor.IslandOp, executor.GraphOp): _Forwarding,
        (device.ParallelExecuteOp, device.ReplicateOp): _SideBySide,
        (executor.MergeOp, executor.NextIterationSourceOp, executor.NextIterationSinkOp): _Merge,
        executor.FORWARDING_NODES: _Forwarding,
    }
    return next((flow for kinds, flow in table.items() if issubclass(cls, kinds)), None)


def value_flow(op: Operation | None, symbols: SymbolTable | None = None) -> ValueFlow | None:
    """None for an op that computes its results. Without `symbols`, functions are not looked into."""
    if op is None or (cls := _flow_class(type(op))) is None:
        return None
    arguments = tuple(op.operands) if cls.is_loop else call_arguments(op) or ()
    return cls(op, () if symbols is None else called_functions(op, symbols), arguments)
