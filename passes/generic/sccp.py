"""`-sccp`."""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import BlockArgument, Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.value_flow import ValueFlow, value_flow
from tfdialect.ir import attrs
from tfdialect.ir.dims import Contradiction
from tfdialect.ir.elements import Elements
from tfdialect.ir.node_names import CALLED_FROM_OUTSIDE
from tfdialect.ir.symbols import SymbolTable, is_private
from tfdialect.ir.traversal import blocks_of, walk
from tfdialect.ops.control_flow import constant_branch
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import helper_location
from tfdialect.rewrite.folding import MAX_GROWTH_BYTES, evaluated, is_foldable

from ..analysis.effects import Effects
from ..base import Pass
from ..transforms.dependencies import keeping_dependencies
from ..transforms.inline import cast_to

_Branching = tf.IfOp | tf.CaseOp | tf.IfRegionOp | tf.CaseRegionOp


class _Solver:
    """A value that nothing has reached is absent from `known`, and one that varies is None there."""

    def __init__(self, symbols: SymbolTable, effects: Effects):
        self.known: dict[SSAValue, Elements | None] = {}
        self._buffers = effects.buffers
        ops = list(walk(symbols.module))
        self._flows: dict[Operation, ValueFlow] = {
            op: flow
            for op in ops
            if isinstance(op, tf.TFOp) or op.name == "func.call"
            if (flow := value_flow(op, symbols)) is not None and len(flow.bodies) == len(flow.regions)
        }
        self._targets: dict[SSAValue, list[SSAValue]] = {}
        """What each value flows into, along the ways that can be taken."""
        self._linked: dict[Operation, int] = {}
        """How many of an op's regions are among those ways."""
        self._varying: set[Operation] = set()
        self._changed = deque[SSAValue]()
        users = symbols.users()
        for op in ops:
            is_closed = op in self._flows or (
                isinstance(op, FuncOp)
                and is_private(op)
                and not attrs.has(op, CALLED_FROM_OUTSIDE)
                and all(user in self._flows for user in users.get(op.sym_name.data, ()))
            )
            for region in op.regions:
                for block in list(region.blocks)[is_closed:]:
                    self.known.update(dict.fromkeys(block.args))
        self._unreached = {op: sum(value not in self.known for value in op.operands) for op in ops}
        self._seen = set(self.known)
        for op in ops:
            self._visit(op)
        while self._changed:
            self._pass_on(self._changed.popleft())

    def _meet(self, value: SSAValue, constant: Elements | None) -> None:
        if value in self.known and self.known[value] in (None, constant):
            return
        is_shared = value in self.known or self._buffers.may_be_overwritten(value)
        self.known[value] = None if is_shared else constant
        self._changed.append(value)

    def _pass_on(self, value: SSAValue) -> None:
        for target in self._targets.get(value, ()):
            self._meet(target, self.known[value])
        for use in value.uses:
            self._unreached[use.operation] -= value not in self._seen
            self._visit(use.operation)
        self._seen.add(value)

    def _visit(self, op: Operation) -> None:
        if (flow := self._flows.get(op)) is not None:
            self._link(flow)
        elif not self._unreached[op] and op not in self._varying:
            if (constants := self._results(op)) is None:
                self._varying.add(op)
            for result, constant in zip(op.results, constants or [None] * len(op.results), strict=True):
                self._meet(result, constant)

    def _link(self, whole: ValueFlow) -> None:
        if (flow := self._live_part(whole)) is None or self._linked.get(flow.op) == len(flow.regions):
            return
        self._linked[flow.op] = len(flow.regions)
        for target in (*flow.op.results, *(each for body in flow.bodies for each in body.args)):
            for source in flow.into(target):
                self._targets.setdefault(source, []).append(target)
                if source in self.known:
                    self._meet(target, self.known[source])

    def _live_part(self, flow: ValueFlow) -> ValueFlow | None:
        if not isinstance(op := flow.op, _Branching):
            return flow
        if op.operands[0] not in self.known:
            return None
        if (taken := constant_branch(op, self.known[op.operands[0]], len(flow.regions))) is None:
            return flow
        part = ValueFlow(op, arguments=flow.arguments)
        part.regions = flow.regions[taken : taken + 1]
        return part

    def _results(self, op: Operation) -> Sequence[Elements] | None:
        if len(op.results) == 1 and (constant := tf.constant_value(op.results[0])) is not None:
            return [constant]
        inputs = [constant for value in op.operands if (constant := self.known[value]) is not None]
        if isinstance(op, tf.TFOp) and is_foldable(type(op)) and len(inputs) == len(op.operands):
            with suppress(Contradiction):
                return evaluated(op, inputs, MAX_GROWTH_BYTES)
        return None


@dataclass(frozen=True)
class SCCP(Pass):
    """Propagate constants through ops, private functions, the branches that can be taken, and loops.

    Each value that is always the same becomes a constant, and ops that this leaves unused go. Calls,
    branches and loops stay; `-canonicalize` and `-inline` remove those.
    """

    name = "sccp"

    def run(self, module: ModuleOp) -> None:
        effects = Effects(symbols := SymbolTable(module))
        replacements: dict[SSAValue, SSAValue] = {}
        with keeping_dependencies(module, effects):
            known = _Solver(symbols, effects).known
            for value in _values(module):
                if (constant := known.get(value)) is not None and tf.constant_value(value) is None:
                    place = value.block.first_op if isinstance(value, BlockArgument) else value.owner
                    assert isinstance(place, Operation)
                    new = edit.insert_before(
                        place, tf.ConstOp(constant, location=helper_location(place, "Const"))
                    )
                    if _is_folded(value.owner):
                        new.location = place.location if len(place.results) == 1 else new.location
                    known[new.output] = constant
                    replacements[value] = cast_to(new.output, value.type, place)
            edit.replace_values(replacements)
            for op in reversed(list(walk(module))):
                is_constant = op.results and all(known.get(each) is not None for each in op.results)
                if is_constant and _is_folded(op) and all(each.first_use is None for each in op.results):
                    edit.erase([op])


def _values(module: ModuleOp) -> list[SSAValue]:
    """Those that are used, in the order of the text."""
    return [
        value
        for op in walk(module)
        for value in (*op.results, *(each for block in blocks_of(op) for each in block.args))
        if value.first_use is not None
    ]


def _is_folded(op: object) -> bool:
    return isinstance(op, tf.ConstOp) or (isinstance(op, tf.TFOp) and is_foldable(type(op)))
