"""`-tf-hoist-loop-invariant` and `-loop-invariant-code-motion`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation
from xdsl.traits import is_speculatable

from tfdialect.dialects import tf
from tfdialect.ir import types
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import defining_block, walk_inner_first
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
            loops = [op for op in walk_inner_first(function) if isinstance(op, tf.WhileRegionOp)]
            written = _written(function, effects) if loops else set[object]()
            for loop in loops:
                _hoist(loop, loop.regions[1].block, effects, written)


@dataclass(frozen=True)
class LoopInvariantCodeMotion(Pass):
    """Move pure ops that are the same in every iteration out of WhileRegion, `scf.while` and `scf.for`.

    An op that may fail on its values stays in a body, since that may not run at all.
    """

    name = "loop-invariant-code-motion"

    def run(self, module: ModuleOp) -> None:
        effects = Effects(SymbolTable(module))
        for loop in walk_inner_first(module):
            if isinstance(loop, tf.WhileRegionOp) or loop.name in ("scf.while", "scf.for"):
                for region in loop.regions:
                    _hoist(loop, region.block, effects, {UNKNOWN})


def _hoist(loop: Operation, body: Block, effects: Effects, written: set[object]) -> None:
    for op in list(body.ops)[:-1]:
        is_invariant = not op.regions and all(defining_block(value) is not body for value in op.operands)
        if is_invariant and _may_move(op, effects, written):
            edit.insert_before(loop, op)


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
