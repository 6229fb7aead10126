"""Erases what no result and no effect needs, the variables of loops and the results of branches among it."""

from collections.abc import Callable
from typing import cast

from xdsl.ir import Block, Operation, OpResult, SSAValue

from tfdialect.dialects.base import terminator_of
from tfdialect.dialects.value_flow import ValueFlow
from tfdialect.ir.traversal import captured_values, defining_op, reachable
from tfdialect.rewrite import edit

from ..analysis.effects import Effects
from .bodies import Bodies

_Test = Callable[[Effects, Operation], bool]


def erase_dead_values(bodies: Bodies, is_idle: _Test = Effects.is_removable) -> None:
    """A value is dead until it is shown to be needed, so variables that only feed each other go too."""
    liveness = _Liveness(bodies, is_idle)
    for function in bodies.roots:
        liveness.sweep(function.body.block)


class _Liveness:
    def __init__(self, bodies: Bodies, is_idle: _Test):
        self._bodies, self._is_idle = bodies, is_idle
        self._flows = {op: bodies.flow(op) for op in bodies.owners}
        self._flow_of = {each: flow for flow in self._flows.values() for each in (flow.op, *flow.bodies)}
        effects = Effects(bodies.symbols)
        roots: list[SSAValue | Operation] = [terminator_of(function.body) for function in bodies.roots]
        for block in bodies.blocks():
            roots += [op for op in list(block.ops)[:-1] if self._must_stay(op, effects)]
        self._live = reachable(
            roots, lambda item: self._used_by(item) if isinstance(item, Operation) else self._sources(item)
        )

    def _must_stay(self, op: Operation, effects: Effects) -> bool:
        return (bool(op.regions) and op not in self._flows) or not self._is_idle(effects, op)

    def _used_by(self, op: Operation) -> list[SSAValue]:
        if (flow := self._flows.get(op)) is None:
            return captured_values(op)
        if flow.is_loop:
            return [terminator_of(flow.bodies[0]).operands[0]]
        return list(op.operands[: len(op.operands) - len(flow.arguments)])

    def _sources(self, value: SSAValue) -> list[SSAValue | Operation]:
        flow = self._flow_of.get(value.owner)
        sources: list[SSAValue | Operation] = [] if (op := defining_op(value)) is None else [op]
        if flow is not None:
            sources += flow.into(value)
            if flow.is_loop:  # A variable stays or goes as a whole.
                index = cast(OpResult, value).index
                sources += [flow.op.results[index], *(body.args[index] for body in flow.bodies)]
        return sources

    def sweep(self, block: Block) -> None:
        """Backwards, so that a dead value has lost its users by the time it is reached."""
        for op in reversed(list(block.ops)[:-1]):
            if op not in self._live:
                edit.erase([op])
            elif op in self._flows:
                self._shrink(self._flows[op])

    def _shrink(self, flow: ValueFlow) -> None:
        editor = self._bodies.editor(flow.op)
        results = [result.index for result in flow.op.results if result not in self._live]
        if results and flow.is_loop:
            condition, body = flow.bodies
            editor.set_returned(1, {index: body.args[index] for index in results})
            editor.set_returned(0, {index + 1: condition.args[index] for index in results})
        elif results:
            editor.erase_results(results)
        for body in flow.bodies:
            self.sweep(body)
        indices = range(len(flow.arguments))
        if unused := [at for at in indices if not any(body.args[at] in self._live for body in flow.bodies)]:
            editor.erase_arguments(unused)
