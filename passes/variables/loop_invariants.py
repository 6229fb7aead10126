"""`-tf-hoist-loop-invariant` and `-loop-invariant-code-motion`."""

from collections.abc import Collection
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation
from xdsl.traits import is_speculatable

from tfdialect.dialects import tf
from tfdialect.ir import types
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import blocks_of, defining_block, ops_of_type, walk
from tfdialect.rewrite import edit, values

from ..analysis.aliases import UNKNOWN
from ..analysis.effects import Effects
from ..base import Pass

_FailsOnIntegers = (
    tf.DivOp
    | tf.FloorDivOp
    | tf.TruncateDivOp
    | tf.RealDivOp
    | tf.ModOp
    | tf.FloorModOp
    | tf.TruncateModOp
    | tf.PowOp
)


@dataclass(frozen=True)
class HoistLoopInvariant(Pass):
    """Move out of a WhileRegion's body the ops that give the same result in every iteration.

    That includes reads of the variables that the function never writes, unless it takes a resource. An op
    that may fail on its values, such as a Gather, stays, since the loop may not run at all.
    """

    name = "tf-hoist-loop-invariant"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        effects = Effects(symbols)
        for function in symbols.functions():
            if bodies := {loop.regions[1].block for loop in ops_of_type(function, tf.WhileRegionOp)}:
                _hoist(function, bodies, effects, _written(function, effects))


@dataclass(frozen=True)
class LoopInvariantCodeMotion(Pass):
    """Move pure ops that are the same in every iteration out of WhileRegion, `scf.while` and `scf.for`.

    An op that may fail on its values stays in a body, since that may not run at all.
    """

    name = "loop-invariant-code-motion"

    def run(self, module: ModuleOp) -> None:
        loops = (
            op
            for op in walk(module)
            if isinstance(op, tf.WhileRegionOp) or op.name in ("scf.while", "scf.for")
        )
        bodies = {region.block for loop in loops for region in loop.regions}
        _hoist(module, bodies, Effects(SymbolTable(module)), {UNKNOWN})


def _hoist(root: Operation, bodies: Collection[Block], effects: Effects, written: set[object]) -> None:
    """Move each op at once out of all the loops around it that it can leave."""
    places: dict[Block | None, tuple[list[Operation], int]] = {}
    """For each of `bodies`, its nest of loops with nothing else between, and how deep in that it lies."""
    for op in list(walk(root)):
        nest, depth = places.get(op.parent, ([], 0))
        if inner := [block for block in blocks_of(op) if block in bodies]:
            nest[depth:] = [op]  # The loops around the place that the walk has reached.
            places.update(dict.fromkeys(inner, (nest, depth + 1)))
        elif depth and not op.regions and op.next_op is not None:
            sources = filter(None, map(places.get, map(defining_block, op.operands)))
            needed = max((level for loops, level in sources if loops is nest), default=0)
            if needed < depth and _may_move(op, effects, written):
                edit.insert_before(nest[needed], op)


def _written(function: FuncOp, effects: Effects) -> set[object]:
    if any(types.is_resource(argument.type) for argument in function.args):
        return {UNKNOWN}  # A caller may pass any variable.
    return {resource for resource, writes in effects.accesses(function.body).items() if writes}


def _may_move(op: Operation, effects: Effects, written: set[object]) -> bool:
    if isinstance(op, tf.ReadVariableOp):
        resources = effects.aliases.resources(op.resource)
        return written.isdisjoint({UNKNOWN, *resources}) and not (written and UNKNOWN in resources)
    return (
        effects.is_pure(op)
        and _cannot_fail(op)
        and not any(map(effects.buffers.may_be_overwritten, op.results))
    )


def _cannot_fail(op: Operation) -> bool:
    if not isinstance(op, tf.TFOp) or op.is_unknown or isinstance(op, tf.FunctionalOp):
        return not isinstance(op, tf.FunctionalOp) and (not op.operands or is_speculatable(op))
    if isinstance(op, _FailsOnIntegers):
        return values.is_float(op.results[0].type)
    if op.definition.forwards or op.is_declared("broadcasts") or op.is_declared("same_type"):
        return True
    return all(
        values.static_shape(value) is not None
        and (values.is_float(value.type) or tf.constant_value(value) is not None)
        for value in op.operands
    )
