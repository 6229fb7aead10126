"""The runtime state of a check. It answers with invented values, and records effects."""

from collections import Counter
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import cast

import numpy as np
from xdsl.dialects.builtin import UnregisteredOp, i1
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation
from xdsl.traits import NoMemoryEffect

from tfdialect.dialects import tf
from tfdialect.dialects.tf_type import StringType
from tfdialect.ir import attrs, dtypes, functions, types
from tfdialect.ir.arrays import Array, known_numpy_type
from tfdialect.ir.diagnostics import OpError
from tfdialect.ir.symbols import references
from tfdialect.ops.list_values import list_of
from tfdialect.runtime.entry import canonical
from tfdialect.runtime.program import name_of
from tfdialect.runtime.saved_state import NotSaved
from tfdialect.runtime.state import Context, RuntimeState, Unsupported, Value, Variable, boxed, identity_of

from .comparing import agree, contents
from .inventor import Call, Inventor

_MAX_EFFECTS = 20_000
_EVERYTHING = "everything"
_Misfit = tuple[Operation, Attribute, Array]
"""An op, the type of one of its results, and the value of another shape that it gave."""


@dataclass(eq=False)
class Event:
    call: Call
    op: Operation
    touches: list[Hashable]
    lane: object
    bit: int
    past: int


@dataclass
class _Accesses:
    last_write: int = 0
    reads: int = 0
    """Since the last write."""


@dataclass(eq=False)
class _Facts:
    """What is known of an op that has no kernel."""

    name: str
    attributes: str
    is_known: bool
    """Whether TensorFlow defines it, so that a pass may know what it computes."""
    is_pure: bool


def _facts(op: Operation) -> _Facts:
    if isinstance(op, FuncOp):
        return _Facts(f"@{op.sym_name.data}", "", False, False)
    signature = op.signature if isinstance(op, tf.TFOp) else None
    entries = {key: value for key, value in attrs.all_of(op).items() if key != "device" and key[:1] != "_"}
    if signature is not None:
        meaningful = (key for key, each in signature.attrs.items() if "type" not in each.kind and key != "N")
        found = {key: entries.get(key, signature.attrs[key].default) for key in meaningful}
        entries = {key: value for key, value in found.items() if value is not None}
    text = repr(sorted((key, str(value)) for key, value in entries.items()))
    for symbol in references(op):  # Passes rename and copy functions.
        text = text.replace(f"@{symbol}", "@")
    is_known = not (op.is_unknown if isinstance(op, tf.TFOp) else isinstance(op, UnregisteredOp))
    is_pure = (
        not signature.stateful if signature else op.has_trait(NoMemoryEffect, value_if_unregistered=False)
    )
    is_pure &= not any(types.is_ref(each) or types.is_resource(each) for each in op.operand_types)
    return _Facts(name_of(op), text, is_known, is_pure or bool(attrs.get_bool(op, "is_stateless")))


def _type_of(value: Array) -> Attribute:
    return types.tensor_type(value.shape, dtypes.by_numpy_name[value.dtype.name].element)


@dataclass(eq=False)
class Record:
    """All that one run has done."""

    effects: list[Event] = field(default_factory=list[Event])
    writes: Counter[str] = field(default_factory=Counter[str])
    races: dict[str, None] = field(default_factory=dict[str, None])
    """Variables that one op writes while another, in no order with it, uses them."""
    guessed: dict[str, None] = field(default_factory=dict[str, None])
    """Ops of TensorFlow that ran uninterpreted, and that a pass may rightly rewrite into others."""
    misfits: list[_Misfit] = field(default_factory=list[_Misfit])
    functions: dict[Operation, None] = field(default_factory=dict[Operation, None])


class InventedState(RuntimeState):
    interprets_everything = True

    def __init__(self, inventor: Inventor):
        super().__init__(inventor.trial)
        self.inventor, self.record = inventor, Record()
        self.inputs: dict[str, Value] = {}
        self._bits = 0
        self._accesses: dict[Variable, _Accesses] = {}
        self._facts: dict[Operation, _Facts] = {}

    def invent(self, key: str, type_: Attribute) -> Value:
        inner = types.subtypes(type_)
        if types.is_ref(type_) or types.is_resource(type_):
            variable = self.variable(key)
            for known in (type_,) if types.is_ref(type_) else inner[:1]:
                self._initial(variable, known)
            return variable if types.is_ref(type_) else boxed(variable)
        if types.is_variant(type_) and inner:
            return list_of(types.shape_of(inner[0]), [self.invent(f"{key}[{n}]", inner[0]) for n in range(3)])
        dtype = known_numpy_type(type_)
        if dtype is not None and dtype.hasobject and not isinstance(types.element_type(type_), StringType):
            return boxed(key)
        return self.inventor.tensor(key, type_)

    def input(self, name: str, type_: Attribute) -> Value:
        self.inputs[name] = self.invent(f"input {canonical(name).removesuffix(':0')}", type_)
        return self.inputs[name]

    def placeholder(self, op: Operation) -> Value:
        return self.input(identity_of(op), op.results[0].type)

    def initial_value(self, name: str) -> Array | None:
        return next(iter(self.inventor.values.get(f"variable {name}", ())), None)

    def _initial(self, variable: Variable, like: Attribute | Array | None) -> Array:
        if isinstance(like, np.ndarray):
            like = _type_of(like)
        if self.initial_value(variable.name) is None:
            with suppress(NotSaved):  # Real weights, where the model has some.
                self.inventor.values[f"variable {variable.name}"] = [
                    self.inventor.saved.read_variable(variable.name)
                ]
        if not variable.name or (like is None and self.initial_value(variable.name) is None):
            raise ValueError("it reads a variable that has no value, or whose type is not known")
        return self.inventor.tensor(f"variable {variable.name}", like or i1, any_shape=True)

    def _next_bit(self, context: Context) -> int:
        if self._bits == _MAX_EFFECTS:
            raise Unsupported(f"it has more than {_MAX_EFFECTS} effects")
        self._bits += 1
        context.past |= 1 << self._bits
        return 1 << self._bits

    def is_initialized(self, variable: Variable) -> bool:
        return bool(variable.name) or variable.value is not None

    def read(self, context: Context, variable: Variable, like: Attribute | Array | None = None) -> Array:
        accesses = self._accesses.setdefault(variable, _Accesses())
        if accesses.last_write & ~context.past:
            self.record.races[variable.name] = None
        accesses.reads |= self._next_bit(context)
        return self._initial(variable, like) if variable.value is None else variable.value

    def write(self, context: Context, variable: Variable, value: Array) -> None:
        accesses = self._accesses.setdefault(variable, _Accesses())
        if (accesses.last_write | accesses.reads) & ~context.past:
            self.record.races[variable.name] = None
        accesses.last_write, accesses.reads = self._next_bit(context), 0
        self.record.writes[variable.name] += 1
        variable.value = value

    def _happen(self, context: Context, op: Operation, call: Call, touches: list[Hashable]) -> None:
        if not context.stateless:
            past = context.past
            self.record.effects.append(Event(call, op, touches, context.lane, self._next_bit(context), past))

    def output(self, context: Context, op: Operation, inputs: Sequence[Value]) -> bool:
        self._happen(
            context, op, self.inventor.call(op.name, "", tuple(map(contents, inputs))), [_EVERYTHING]
        )
        return False

    def call(self, context: Context, op: Operation, inputs: Sequence[Value]) -> list[Value]:
        if op.regions and not isinstance(op, FuncOp):
            raise OpError(op, "has regions, and it is not known when they run")
        facts = self._facts.get(op) or self._facts.setdefault(op, _facts(op))
        items = [
            each if isinstance(each, Variable) else each.flat[0] if each.size else None for each in inputs
        ]
        variables = [item for item in items if isinstance(item, Variable)]
        held = [self._held(variable) for variable in variables]
        call = self.inventor.call(facts.name, facts.attributes, tuple(map(contents, [*inputs, *held])))
        if facts.is_known and (facts.is_pure or variables):
            self.record.guessed[facts.name] = None
        if not facts.is_pure:
            declared = isinstance(op, tf.TFOp) and op.is_declared("declares_effects")
            own: list[Hashable] = [each.name for each in variables] or [facts.name + facts.attributes]
            self._happen(
                context, op, call, own if declared or (facts.is_known and variables) else [_EVERYTHING]
            )
        if not facts.is_pure and not facts.is_known:
            for variable in variables:  # It may write them, which makes its place among their uses visible.
                self._overwrite(context, variable, call)
        results = functions.output_types(op) if isinstance(op, FuncOp) else op.result_types
        return [self.invent(f"{call.key}:{index}", type_) for index, type_ in enumerate(results)]

    def _held(self, variable: Variable) -> Array | None:
        """What has been written to a variable, if that is not what it started with."""
        same = agree(contents(variable.value), contents(self.initial_value(variable.name)))
        return None if same else variable.value

    def _overwrite(self, context: Context, variable: Variable, call: Call) -> None:
        old = variable.value if variable.value is not None else self.initial_value(variable.name)
        if old is not None and not old.dtype.hasobject and not context.stateless:
            self.write(context, variable, self.inventor.tensor(f"{call.key} {variable.name}", _type_of(old)))

    def entered(self, function: Operation) -> None:
        self.record.functions[function] = None

    def computed(self, op: Operation, results: Sequence[Value]) -> None:
        for result, value in zip(op.results, results, strict=True):
            if isinstance(value, np.ndarray) and not (array := cast(Array, value)).dtype.hasobject:
                fits = types.shapes_compatible(array.shape, types.shape_of(result.type))
                self.record.misfits += [] if fits else [(op, result.type, array)]
