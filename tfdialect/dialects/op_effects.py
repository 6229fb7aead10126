"""What one op does besides computing its results, leaving aside its regions and the functions it names."""

import re
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from xdsl.dialects import func
from xdsl.dialects.builtin import UnregisteredOp
from xdsl.ir import Operation, SSAValue
from xdsl.traits import IsTerminator, NoMemoryEffect, RecursiveMemoryEffect

from ..ir import attrs, types
from . import device, executor, op_table, tf
from .definitions import definition
from .effects import (
    ANY_EFFECT,
    DISTINCT,
    MUST_RUN,
    READS_HANDLES,
    UNKNOWN_RESOURCE,
    WRITES_HANDLES,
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


# The first pattern that matches the whole kind decides.
_RULES = {
    r"Placeholder.*|Empty|Variable(V2)?|VarHandleOp|MlirLocalVarOp"
    r"|Anonymous.*|Dummy.*|(Mutable(Dense)?)?HashTable(OfTensors)?(V2)?|(MultiDevice|OneShot)?Iterator(V2)?"
    r"|.*IteratorFromStringHandle(V2)?|SummaryWriter|DeepCopy": DISTINCT,
    r"TemporaryVariable|Stack(V2)?|TensorArray(V[23])?": Effects(Effect.DISTINCT | Effect.PER_STEP),
    r"TensorArray(Size|Concat)V3": Effects(Effect.PER_STEP, writes_handles=False),
    r"TensorArray.*(V3|WithShape)|Stack(Push|Pop|Close)V2": Effects(Effect.PER_STEP, writes_handles=True),
    r"TensorArray.*|Stack(Push|Pop|Close)": Effects(Effect.PER_STEP, writes=("array by name",)),
    r"Inplace(Add|Sub|Update)|_ParallelConcatUpdate": Effects(writes=("buffer",)),
    r"(Ordered)?Map(Stage|Unstage(NoKey)?|Peek|Size|Clear|IncompleteSize)"
    r"|Stage(Peek|Size|Clear)?|Unstage": Effects(writes=("staging",)),
    r"EnsureShape": Effects(Effect.CHECKS),
    r"CheckNumerics(V2)?": Effects(Effect.CHECKS | Effect.MUST_RUN),
    r"_?ReadVariable(s?Op|XlaSplitND)|ResourceGather(Nd)?|VarIsInitializedOp|VariableShape|IsVariableInitialized"
    r"|LookupTable(Find|Size|Export)(V2)?|.*IteratorToStringHandle"
    r"|SerializeIterator": READS_HANDLES,
    # Reading a TensorArray clears the element, so it counts as a write.
    r"Assign.*Variable(Op|XlaConcatND)|Resource(Sparse)?Apply.*|ResourceScatter.*|ResourceStridedSliceAssign"
    r"|ResourceCountUpTo"
    r"|Stateful(Standard|Truncated|Uniform|Random).*|Rng(ReadAnd)?Skip": WRITES_HANDLES,
    r"RandomUniform|GlobalIterId": Effects(Effect.WRITES),  # Each has state of its own, so there is no order.
    r"TPUCompilationResult|TPUCompileSucceededAssert|_TPUCompileMlir"
    r"|_XlaCompileMlirPlaceholderProgramKey|_InternalTestMustExecuteTrait_": MUST_RUN,
    r"Random(Gamma|Poisson(V2)?|Shuffle|StandardNormal|UniformInt)|(Parameterized)?TruncatedNormal"
    r"|Multinomial": Effects(writes=("random",)),
    r"(Load|Retrieve)TPUEmbedding.*|(Xla)?(RecvTPUEmbeddingActivations|SendTPUEmbeddingGradients)": Effects(
        Effect.MUST_RUN, reads=("embedding",)
    ),
    r"(Dynamic)?EnqueueTPUEmbedding.*": Effects(writes=("embedding",), instance="device_ordinal"),
    r"_(Host)?Send": Effects(writes=("send",), instance="tensor_name"),
    r"_(Host)?Recv": Effects(writes=("recv",), instance="tensor_name"),
    r"_XlaSendFromHost(V2)?": Effects(writes=("send",), instance="key"),
    r"_XlaRecvAtHost(V2)?": Effects(writes=("recv",), instance="key"),
    r"Send|XlaSend(ToHost)?": Effects(writes=("send",)),
    r"Recv|XlaRecv(FromHost)?": Effects(writes=("recv",)),
    r"XlaHostCompute|_XlaHostComputeMlir": Effects(writes=("send", "recv", "host compute")),
    r"GeneratorDataset(Region)?": Effects(writes_handles=True, writes=("generator",)),
    r"TPUExecute(AndUpdateVariables)?": Effects(writes_handles=True, writes=("TPU execute",)),
    r"XlaLaunch": Effects(Effect.WRITES, writes_handles=True),
    r"_XlaRun": Effects(writes_handles=True, writes=("XLA run",)),
    r"Collective(AllToAll|Gather|Reduce|ReduceScatter)V2": Effects(
        writes_handles=True, writes=("collective",)
    ),
    r"NcclAllReduce": Effects(writes=("nccl",), instance="device"),
    r"XlaCallModule": Effects(),
}


@cache
def _rule(kind: str) -> Effects | None:
    """None for an op that is not in the table."""
    if (stated := definition(kind).effects) is not None:
        return stated
    signature, declaration = op_table.signature(kind), op_table.declaration(kind)
    if signature is None and declaration is None:
        return None
    if (pattern := next((each for each in _RULES if re.fullmatch(each, kind)), None)) is not None:
        return _RULES[pattern]
    stateful = signature is not None and signature.stateful
    inputs = () if signature is None else signature.inputs
    takes_resources = any(each.type is not None and types.is_resource(each.type) for each in inputs)
    if declaration is not None and "pure" in declaration.traits:
        return DISTINCT if stateful else Effects()
    if not stateful and any(each.is_ref for each in inputs):
        return WRITES_HANDLES
    if signature is not None and not any("func" in each.kind for each in signature.attrs.values()):
        if not inputs and "shared_name" in signature.attrs and len(signature.outputs) == 1:
            return DISTINCT  # It makes the handle of a queue, a reader or the like.
        if takes_resources or any(each.is_ref for each in inputs):
            return WRITES_HANDLES
    if declaration is None:
        return Effects() if signature is not None and signature.outputs and not stateful else ANY_EFFECT
    return WRITES_HANDLES if takes_resources and "declares_effects" in declaration.traits else ANY_EFFECT


def is_pure_kind(kind: str) -> bool:
    """Whether every op of this kind does nothing but compute its results from its operands' values."""
    rule = _rule(kind)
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
        else _rule(op.kind)
    )
    if rule is None or rule is ANY_EFFECT:
        if attrs.get_bool(op, "is_stateless"):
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
