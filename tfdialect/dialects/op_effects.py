"""What one op does besides computing its results, leaving aside its regions and the functions it names."""

from collections.abc import Set
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from xdsl.dialects import func
from xdsl.dialects.builtin import UnregisteredOp
from xdsl.ir import Operation, SSAValue
from xdsl.traits import EffectInstance, IsTerminator, MemoryEffectKind, NoMemoryEffect, RecursiveMemoryEffect

from ..ir import attrs, types
from ..ir.symbols import references
from . import buffers, device, executor, op_table, tf
from .definitions import definition, effects_of
from .effects import (
    ANY_EFFECT,
    UNKNOWN_RESOURCE,
    Effect,
    Effects,
)


class Channel(NamedTuple):
    """State that ops of some kinds share with no handle, such as the rendezvous of one key."""

    kind: str
    instance: str = ""

    @property
    def is_isolated(self) -> bool:
        """Ordering a send or a receive against unrelated effects could deadlock it with its peer."""
        return self.kind in ("send", "recv")


UNDECLARED = Channel("undeclared")
"""What an op that we know nothing of touches. It is as `UNKNOWN`, but `is_stateless` overrules it."""

Target = SSAValue | Channel | int
"""A handle, a channel, or a resource as `Aliases` numbers them."""


@dataclass(frozen=True)
class Summary:
    effect: Effect
    accesses: dict[Target, bool]
    """Whether each target is written, and not only read."""


PURE = Summary(Effect.NONE, {})


def is_pure_kind(kind: str) -> bool:
    """Whether every op of this kind does nothing but compute its results from its operands' values."""
    rule = effects_of(kind)
    if (signature := op_table.signature(kind)) is not None and signature.names_functions:
        return False
    return (
        definition(kind).compute is not None
        if rule is None
        else rule.flags in Effect.CHECKS and rule == Effects(rule.flags)
    )


def _ref_inputs(op: tf.TFOp) -> list[SSAValue]:
    """The operands that the op takes by reference. In every op they come before any list."""
    inputs = () if (signature := op.signature) is None else signature.inputs
    return [value for each, value in zip(inputs, op.operands, strict=False) if each.is_ref]


def summary_of(accesses: dict[Target, bool], effect: Effect = Effect.NONE) -> Summary:
    if accesses:
        effect |= Effect.WRITES if any(accesses.values()) else Effect.READS
    return Summary(effect, accesses) if effect else PURE


def _of_tf_op(op: tf.TFOp) -> Summary:
    rule = (
        Effects()
        if isinstance(op, tf.FunctionalOp | tf.IfRegionOp | tf.CaseRegionOp | tf.WhileRegionOp)
        else effects_of(op.kind)
    )
    if rule is None or rule is ANY_EFFECT:
        if attrs.get_bool(op, "is_stateless"):
            return PURE
        if rule is None and op.definition.compute is not None:
            return PURE
        if rule is None:
            return summary_of({UNDECLARED: True})
    accesses: dict[Target, bool] = {}
    for value in op.operands:
        if types.is_ref(value.type) and op.kind != "RefIdentity":
            accesses[value] = False  # Taking a ref as a plain tensor reads the variable.
        elif rule.writes_handles is not None and types.is_resource(value.type):
            accesses[value] = rule.writes_handles
    if rule.writes_handles is not None and op.kind != "RefIdentity":
        accesses.update(dict.fromkeys(_ref_inputs(op), rule.writes_handles))
    if rule.writes == ("collective",) and accesses:
        return summary_of(accesses)  # Its ordering token says all.
    instance = str(attrs.get(op, rule.instance) or "") if rule.instance else ""
    for kind in (*rule.reads, *rule.writes):
        accesses[UNKNOWN_RESOURCE if kind == "unknown" else Channel(kind, instance)] = kind in rule.writes
    return summary_of(accesses, rule.flags)


@cache
def _is_transparent(cls: type[Operation]) -> bool:
    """Whether an op of another dialect does nothing but what its regions and functions do."""
    if issubclass(cls, executor.NodeOp | func.CallOp | device.ClusterFuncOp | device.LaunchFuncOp):
        return True
    traits = (NoMemoryEffect, RecursiveMemoryEffect, IsTerminator)
    return not issubclass(cls, UnregisteredOp) and any(cls.has_trait(trait) for trait in traits)


def own_effects(op: Operation) -> Summary:
    if isinstance(op, tf.YieldOp | tf.ConstOp):
        return PURE
    if isinstance(op, tf.TFOp):
        return _of_tf_op(op)
    if isinstance(op, executor.NextIterationSourceOp | executor.NextIterationSinkOp):
        return Summary(Effect.DISTINCT | Effect.WRITES, {})  # They stand or fall as a pair.
    return PURE if _is_transparent(type(op)) else summary_of({UNDECLARED: True})


def stock_effects(op: tf.TFOp) -> Set[EffectInstance] | None:
    """In xDSL's terms, in which None stands for any effect."""
    effect = own_effects(op).effect
    if references(op) or effect & (Effect.WRITES | Effect.MUST_RUN | Effect.CHECKS):
        return None
    found = RecursiveMemoryEffect.get_effects(op)
    if found is None:
        return None
    if effect & Effect.READS or any(map(buffers.may_be_view, op.operands)):
        found |= {EffectInstance(MemoryEffectKind.READ)}
    fresh = (value for value in op.results if effect & Effect.DISTINCT or buffers.may_be_overwritten(value))
    return found | {EffectInstance(MemoryEffectKind.ALLOC, value) for value in fresh}
