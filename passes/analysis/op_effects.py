"""What one op does besides computing its results, leaving aside its regions and the functions it names."""

import re
from dataclasses import dataclass
from enum import Flag, auto
from functools import cache
from typing import NamedTuple

from xdsl.dialects import func
from xdsl.dialects.builtin import UnregisteredOp
from xdsl.ir import Operation, SSAValue
from xdsl.traits import IsTerminator, NoMemoryEffect, RecursiveMemoryEffect

from tfdialect.dialects import device, executor, op_table, tf
from tfdialect.ir import attrs, types

from .aliases import UNKNOWN


class Effect(Flag):
    NONE = 0
    DISTINCT = auto()
    """Two such ops differ though their operands are the same: an allocation, a Placeholder."""
    READS = auto()
    WRITES = auto()
    MUST_RUN = auto()
    """It stays in a graph though nothing fetched depends on it."""
    CHECKS = auto()
    """It is there to fail on bad input, so it runs even if its results are unused."""
    PER_STEP = auto()
    """What it makes or uses dies with the step. A PartitionedCall is a step of its own."""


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


@dataclass(frozen=True)
class _Rule:
    effect: Effect = Effect.NONE
    writes_handles: bool | None = None
    """What it does to its resource operands. None where it only passes them on."""
    writes: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    instance: str = ""
    """The attribute that tells the instances of its channels apart."""


_DISTINCT, _MUST_RUN = _Rule(Effect.DISTINCT), _Rule(Effect.MUST_RUN)
_READER, _WRITER = _Rule(writes_handles=False), _Rule(writes_handles=True)
_UNKNOWN_RULE = _Rule(writes=("unknown",), writes_handles=True)

# The first pattern that matches the whole kind decides.
_RULES = {
    r"Placeholder.*|Empty|Variable(V2)?|VarHandleOp|MlirLocalVarOp"
    r"|Anonymous.*|Dummy.*|(Mutable(Dense)?)?HashTable(OfTensors)?(V2)?|(MultiDevice|OneShot)?Iterator(V2)?"
    r"|.*IteratorFromStringHandle(V2)?|SummaryWriter|DeepCopy": _DISTINCT,
    r"TemporaryVariable|Stack(V2)?|TensorArray(V[23])?": _Rule(Effect.DISTINCT | Effect.PER_STEP),
    r"TensorArray(Size|Concat)V3": _Rule(Effect.PER_STEP, writes_handles=False),
    r"TensorArray.*(V3|WithShape)|Stack(Push|Pop|Close)V2": _Rule(Effect.PER_STEP, writes_handles=True),
    r"TensorArray.*|Stack(Push|Pop|Close)": _Rule(Effect.PER_STEP, writes=("array by name",)),
    r"Inplace(Add|Sub|Update)|_ParallelConcatUpdate": _Rule(writes=("buffer",)),
    r"(Ordered)?Map(Stage|Unstage(NoKey)?|Peek|Size|Clear|IncompleteSize)"
    r"|Stage(Peek|Size|Clear)?|Unstage": _Rule(writes=("staging",)),
    r"EnsureShape": _Rule(Effect.CHECKS),
    r"CheckNumerics(V2)?": _Rule(Effect.CHECKS | Effect.MUST_RUN),
    r"_?ReadVariable(s?Op|XlaSplitND)|ResourceGather(Nd)?|VarIsInitializedOp|VariableShape|IsVariableInitialized"
    r"|LookupTable(Find|Size|Export)(V2)?|.*IteratorToStringHandle"
    r"|SerializeIterator": _READER,
    # Reading a TensorArray clears the element, so it counts as a write.
    r"Assign.*Variable(Op|XlaConcatND)|Resource(Sparse)?Apply.*|ResourceScatter.*|ResourceStridedSliceAssign"
    r"|ResourceCountUpTo"
    r"|Stateful(Standard|Truncated|Uniform|Random).*|Rng(ReadAnd)?Skip": _WRITER,
    r"RandomUniform|GlobalIterId": _Rule(Effect.WRITES),  # Each has state of its own, so there is no order.
    r"TPUCompilationResult|TPUCompileSucceededAssert|_TPUCompileMlir"
    r"|_XlaCompileMlirPlaceholderProgramKey|_InternalTestMustExecuteTrait_": _MUST_RUN,
    r"Random(Gamma|Poisson(V2)?|Shuffle|StandardNormal|UniformInt)|(Parameterized)?TruncatedNormal"
    r"|Multinomial": _Rule(writes=("random",)),
    r"(Load|Retrieve)TPUEmbedding.*|(Xla)?(RecvTPUEmbeddingActivations|SendTPUEmbeddingGradients)": _Rule(
        Effect.MUST_RUN, reads=("embedding",)
    ),
    r"(Dynamic)?EnqueueTPUEmbedding.*": _Rule(writes=("embedding",), instance="device_ordinal"),
    r"_(Host)?Send": _Rule(writes=("send",), instance="tensor_name"),
    r"_(Host)?Recv": _Rule(writes=("recv",), instance="tensor_name"),
    r"_XlaSendFromHost(V2)?": _Rule(writes=("send",), instance="key"),
    r"_XlaRecvAtHost(V2)?": _Rule(writes=("recv",), instance="key"),
    r"Send|XlaSend(ToHost)?": _Rule(writes=("send",)),
    r"Recv|XlaRecv(FromHost)?": _Rule(writes=("recv",)),
    r"XlaHostCompute|_XlaHostComputeMlir": _Rule(writes=("send", "recv", "host compute")),
    r"GeneratorDataset(Region)?": _Rule(writes_handles=True, writes=("generator",)),
    r"TPUExecute(AndUpdateVariables)?": _Rule(writes_handles=True, writes=("TPU execute",)),
    r"XlaLaunch": _Rule(Effect.WRITES, writes_handles=True),
    r"_XlaRun": _Rule(writes_handles=True, writes=("XLA run",)),
    r"Collective(AllToAll|Gather|Reduce|ReduceScatter)V2": _Rule(writes_handles=True, writes=("collective",)),
    r"NcclAllReduce": _Rule(writes=("nccl",), instance="device"),
    r"XlaCallModule": _Rule(),
}


@cache
def _rule(kind: str) -> _Rule | None:
    """None for an op that is not in the table."""
    signature, declaration = op_table.signature(kind), op_table.declaration(kind)
    if signature is None and declaration is None:
        return None
    if (pattern := next((each for each in _RULES if re.fullmatch(each, kind)), None)) is not None:
        return _RULES[pattern]
    stateful = signature is not None and signature.stateful
    inputs = () if signature is None else signature.inputs
    takes_resources = any(each.type is not None and types.is_resource(each.type) for each in inputs)
    if declaration is not None and "pure" in declaration.traits:
        return _DISTINCT if stateful else _Rule()
    if not stateful and any(each.is_ref for each in inputs):
        return _WRITER
    if signature is not None and not any("func" in each.kind for each in signature.attrs.values()):
        if not inputs and "shared_name" in signature.attrs and len(signature.outputs) == 1:
            return _DISTINCT  # It makes the handle of a queue, a reader or the like.
        if takes_resources or any(each.is_ref for each in inputs):
            return _WRITER
    if declaration is None:
        return _Rule() if signature is not None and signature.outputs and not stateful else _UNKNOWN_RULE
    return _WRITER if takes_resources and "declares_effects" in declaration.traits else _UNKNOWN_RULE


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
        _Rule()
        if isinstance(op, tf.FunctionalOp | tf.IfRegionOp | tf.CaseRegionOp | tf.WhileRegionOp)
        else _rule(op.kind)
    )
    if rule is None or rule is _UNKNOWN_RULE:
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
        accesses[UNKNOWN if kind == "unknown" else Channel(kind, instance)] = kind in rule.writes
    return summary_of(accesses, rule.effect)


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
