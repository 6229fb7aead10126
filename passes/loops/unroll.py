"""`-tf-unroll-loops`."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp, SymbolRefAttr
from xdsl.ir import Block, Operation, Region, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.base import terminator_of
from tfdialect.dialects.forms import Form
from tfdialect.dialects.value_flow import ValueFlow
from tfdialect.ir import attrs, functions, types
from tfdialect.ir.diagnostics import CompileError, OpError
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import Builder

from ..analysis.effects import Effects
from ..analysis.ranges import Range, Ranges
from ..analysis.shapes.solver import infer
from ..base import Pass
from ..transforms.bodies import Bodies, erasing_orphans
from ..transforms.inline import cast_all, inline_block

MAX_UNROLLED_OPS = 1_000_000


def _has_seeded_op(loop: Operation, symbols: SymbolTable) -> bool:
    """Each copy of such an op would draw the same numbers."""
    inside = (op for root in symbols.reachable([loop]) for op in walk(root))
    return any(attrs.get_int(op, "seed") or attrs.get_int(op, "seed2") for op in inside)


def _can_unroll(loop: ValueFlow, trips: Range, effects: Effects) -> bool:
    op = loop.op
    if trips.high > 1 and _has_seeded_op(op, effects.symbols):
        return False
    if trips.low == 0 and not all(map(types.cast_compatible, op.operand_types, op.result_types)):
        return False
    if any(map(types.is_ref, op.operand_types)):
        return False
    # Once a condition with no effects is false, it stays so.
    condition = loop.bodies[0]
    is_plain = effects.is_pure(condition) and len(terminator_of(condition).operands) == 1
    return trips.exact is not None or is_plain


class _Unroller:
    def __init__(self, loop: ValueFlow, effects: Effects):
        self._loop, self._op, self._symbols = loop, loop.op, effects.symbols
        condition = loop.bodies[0]
        self._runs_condition = (
            not effects.is_removable(condition) or len(terminator_of(condition).operands) > 1
        )
        self._skip: SymbolRefAttr | None = None

    def run(self, trips: Range) -> None:
        op, values = self._op, list(self._loop.arguments)
        for _ in range(int(trips.low)):
            values = inline_block(op, self._loop.bodies[1], self._tested(values))[1]
        for _ in range(int(trips.high - trips.low)):
            values = self._guarded(values)
        edit.replace_op(op, cast_all(self._tested(values), op.result_types, op))

    def _tested(self, values: Sequence[SSAValue]) -> Sequence[SSAValue]:
        passed_on = (
            inline_block(self._op, self._loop.bodies[0], values)[1][1:] if self._runs_condition else ()
        )
        return passed_on or values

    def _guarded(self, values: Sequence[SSAValue]) -> list[SSAValue]:
        """An iteration that runs only if the condition holds."""
        op, (condition, body) = self._op, self._loop.bodies
        (predicate,) = inline_block(op, condition, values)[1]
        given = {"is_stateless": bool(attrs.get_bool(op, "is_stateless"))}
        if self._loop.functions:
            branches = {
                "then_branch": SymbolRefAttr(self._loop.functions[1].sym_name),
                "else_branch": self._skipping(),
            }
            made = tf.create("If", [predicate, *values], op.result_types, {**given, **branches})
        else:
            taken, skipped = (tf.create("Yield", values, location=op.location) for _ in range(2))
            regions = [Region(Block([taken])), Region(Block([skipped]))]
            made = tf.create("IfRegion", [predicate], op.result_types, given, regions=regions)
            taken.operands = inline_block(taken, body, values)[1]
        return list(Builder(op).add(made).results)

    def _skipping(self) -> SymbolRefAttr:
        if self._skip is None:
            body = self._loop.functions[1]
            block = Block(arg_types=functions.input_types(body))
            block.add_op(functions.make_return(block.args, body.location))
            type_ = functions.function_type(block.arg_types, block.arg_types)
            made = functions.make_function(
                f"{body.sym_name.data}_skipped", type_, Region(block), location=body.location
            )
            self._skip = self._symbols.insert(made)
        return self._skip


def _unroll_once(module: ModuleOp, max_trips: int, early_exits: bool, room: int) -> int:
    """Gives the number of ops that it made, with one for each loop."""
    bodies = Bodies(module)
    flows = list(map(bodies.flow, bodies.owners))
    if not any(flow.is_loop for flow in flows):
        return 0
    ranges, effects = Ranges(flows, infer(module, lists=True).facts), Effects(bodies.symbols)
    chosen = [
        (loop, trips, _Unroller(loop, effects))
        for loop in reversed(flows)
        if loop.is_loop and (trips := ranges.trips(loop.op)).high <= max_trips
        if (early_exits or trips.exact is not None) and _can_unroll(loop, trips, effects)
    ]
    made = 0
    for loop, trips, unroller in chosen:
        made += 1 + int(trips.high) * sum(1 for _ in bodies.ops_in(loop.bodies))
        if made > room and trips.high > 1:
            raise OpError(loop.op, f"would unroll to more than {MAX_UNROLLED_OPS} ops; lower 'max-trips'")
        unroller.run(trips)
    return made


def unroll_loops(module: ModuleOp, max_trips: int, *, early_exits: bool = False) -> bool:
    """Says whether it unrolled any. The copies of an inner loop may then have known trips of their own."""
    total = 0
    while True:
        with erasing_orphans(module):
            made = _unroll_once(module, max_trips, early_exits, MAX_UNROLLED_OPS - total)
        if not made:
            return total > 0
        total += made


@dataclass(frozen=True)
class UnrollLoops(Pass):
    """Replace each loop that runs at most `max-trips` times by that many copies of its body.

    The trips follow from a counter in the condition, also behind a LogicalAnd or a Minimum. Where only a
    bound is known, each iteration that may not run becomes an If; `early-exits=false` leaves such loops
    alone. A loop with a seeded random op stays too, since its copies would all draw the same numbers.
    """

    name = "tf-unroll-loops"
    requires = Form.FUNCTIONAL | Form.REGION

    max_trips: int = 32
    early_exits: bool = True

    def run(self, module: ModuleOp) -> None:
        if self.max_trips < 0:
            raise CompileError(f"pass '{self.name}' needs a 'max-trips' of 0 or more")
        unroll_loops(module, self.max_trips, early_exits=self.early_exits)
