"""Finds the ends of host transfers, each with the control flow around it and the transfers before it."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.device import ParallelExecuteOp
from tfdialect.dialects.executor import GraphOp
from tfdialect.dialects.value_flow import call_arguments, called_functions
from tfdialect.ir import attrs
from tfdialect.ir.diagnostics import CompileError, OpError
from tfdialect.ir.limits import MAX_NESTING
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import blocks_of, captured_values, enclosing, reachable, walk
from tfdialect.text.parser import parse_module

from ..analysis.aliases import Aliases
from .marks import FROM_HOST_SUFFIX, TO_HOST_SUFFIX, TOKEN_INPUTS, TOKEN_NAME

_HostCompute = tf.XlaHostComputeOp | tf.InternalXlaHostComputeMlirOp
_HostReceive = tf.InternalXlaRecvAtHostOp | tf.InternalXlaRecvAtHostV2Op
_HostSend = tf.InternalXlaSendFromHostOp | tf.InternalXlaSendFromHostV2Op
_Transfer = _HostCompute | _HostReceive | _HostSend | tf.XlaSendToHostOp | tf.XlaRecvFromHostOp
_CHOICES = tf.IfOp | tf.IfRegionOp | tf.CaseOp | tf.CaseRegionOp
LOOPS = tf.WhileOp | tf.WhileRegionOp


class Key(NamedTuple):
    text: str
    to_host: bool

    def __str__(self) -> str:
        return f"'{self.text}'"


class _Packed(NamedTuple):
    """Bits with their lowest runs of ones and of zeros counted, so that a long chain takes linear room."""

    ones: int
    zeros: int
    rest: int

    @staticmethod
    def of(bits: int) -> "_Packed":
        ones = (bits ^ (bits + 1)).bit_length() - 1
        rest = bits >> ones
        zeros = max((rest & -rest).bit_length() - 1, 0)
        return _Packed(ones, zeros, rest >> zeros)

    @property
    def bits(self) -> int:
        return (((self.rest << self.zeros) + 1) << self.ones) - 1


@dataclass(frozen=True, eq=False)
class Branch:
    """One branch of an If or a Case, or the condition or the body of a While."""

    op: Operation
    index: int
    selector: SSAValue
    outer: "Branch | None"


@dataclass(frozen=True, eq=False)
class End:
    op: Operation
    key: Key
    on_host: bool
    values: Sequence[SSAValue]
    scope: Branch | None
    program: Hashable
    """On the device, what is compiled as a whole. On the host, the device that it talks to."""
    before: _Packed
    """The transfers that are sure to come first on this side, as bits of `Scanner.bits`."""


Ends = dict[tuple[Key, bool, Hashable], End]


@dataclass(frozen=True)
class _Place:
    ends: Ends
    program: Hashable
    scope: Branch | None = None
    device: str = ""
    depth: int = 0


@dataclass
class Scanner:
    symbols: SymbolTable
    bits: dict[Key, int] = field(default_factory=dict[Key, int])
    """The place of each key's bit."""
    bound: dict[SSAValue, SSAValue] = field(default_factory=dict[SSAValue, SSAValue])
    """The operand that each argument of a function stands for."""
    domains: list[Ends] = field(default_factory=list[Ends])
    """In each, a key is one channel. Two programs may use the same key."""

    def __post_init__(self) -> None:
        self.aliases = Aliases(self.symbols)
        self.callers = self.symbols.users()
        starts = (
            op for op in walk(self.symbols.module) if isinstance(op, _Transfer | tf.InternalTPUCompileMlirOp)
        )
        self.relevant = reachable(starts, self._runners)

    def _runners(self, op: Operation) -> Iterable[Operation]:
        return (
            self.callers.get(op.sym_name.data, ())
            if isinstance(op, FuncOp)
            else filter(None, [op.parent_op()])
        )

    def scan_module(self) -> list[Ends]:
        rest: Ends = {}
        for function in self.symbols.functions():
            if function in self.relevant and function.sym_name.data not in self.callers:
                self._domain(function, _Place(rest, function))
        return [*self.domains, rest]

    def _domain(self, op: Operation, place: _Place) -> None:
        """Transfers that have both sides within `op` are matched there."""
        inner = replace(place, ends={}, program=op)
        for block in blocks_of(op):
            self._block(block, inner, 0)
        if len({end.on_host for end in inner.ends.values()}) == 2:
            self.domains.append(inner.ends)
        else:
            for identity, end in inner.ends.items():
                _add(place.ends, identity, end)

    def _block(self, block: Block, place: _Place, before: int) -> int:
        if not isinstance(block.parent_op(), GraphOp):
            for op in block.ops:
                before = self._op(op, place, before) if op in self.relevant else before
            return before
        done: dict[Operation | Block | str, _Packed] = {}
        everything = before
        for node in block.ops:
            inputs: list[Operation | Block | str] = [value.owner for value in captured_values(node)]
            inputs += [name for op in walk(node) for name in attrs.get_strs(op, TOKEN_INPUTS) or ()]
            mask = before
            for each in inputs:
                mask |= done[each].bits if each in done else 0
            mask = self._op(node, place, mask) if node in self.relevant else mask
            names = filter(None, (attrs.get_str(op, TOKEN_NAME) for op in walk(node)))
            done.update(dict.fromkeys([node, *names], _Packed.of(mask)))
            everything |= mask
        return everything

    def _op(self, op: Operation, place: _Place, before: int) -> int:
        """Record the transfers of `op`, and give those that are over when it is."""
        if device := attrs.get_str(op, "device"):
            place = replace(place, device=device)
        if isinstance(op, tf.InternalTPUReplicateOp | tf.InternalTPUCompileMlirOp):
            self._program(op, replace(place, program=op))
        elif isinstance(op, _Transfer):
            for key, on_host, values in _ends_of(op):
                if values:
                    talks_to = self._ordinal(op) if on_host else place.program
                    end = End(op, key, on_host, values, place.scope, talks_to, _Packed.of(before))
                    _add(place.ends, (key, on_host, (talks_to, place.device) if on_host else None), end)
                    before |= 1 << self.bits.setdefault(key, len(self.bits))
        elif isinstance(op, ParallelExecuteOp):
            self._domain(op, place)
        else:
            return self._bodies(op, place, before)
        return before

    def _bodies(self, op: Operation, place: _Place, before: int) -> int:
        callees = called_functions(op, self.symbols)
        if callees and place.depth >= MAX_NESTING:
            raise OpError(op, f"has host transfers in a recursive function, or over {MAX_NESTING} calls deep")
        kept = self.aliases.forwarded_arguments(callees[1]) if isinstance(op, tf.WhileOp) else None
        for callee in callees:
            parameters = () if callee.is_declaration else callee.args
            for argument, value in zip(parameters, call_arguments(op) or (), strict=False):
                if kept is None or kept[argument.index] == argument.index:
                    self.bound[argument] = value
        bodies = [each.body for each in callees] or op.regions
        after = before
        for index, body in enumerate(bodies):
            inner = replace(place, depth=place.depth + 1) if callees else place
            if isinstance(op, _CHOICES):
                inner = replace(inner, scope=Branch(op, index, op.operands[0], place.scope))
            elif isinstance(op, LOOPS) and bodies[0].blocks and (ending := bodies[0].blocks[-1].last_op):
                inner = replace(inner, scope=Branch(op, index, ending.operands[0], place.scope))
            for block in body.blocks:
                after |= self._block(block, inner, before if isinstance(op, _CHOICES) else after)
        return after

    def _program(self, op: Operation, place: _Place) -> None:
        if isinstance(op, tf.InternalTPUReplicateOp):
            for block in self.symbols.callee(op, "computation").body.blocks:
                self._block(block, replace(place, depth=place.depth + 1), 0)
            return
        try:
            module = parse_module(attrs.get_str(op, "mlir_module") or "", "mlir_module")
        except CompileError as error:
            raise OpError(op, "has an 'mlir_module' that cannot be read").also(error) from None
        inner = Scanner(SymbolTable(module), self.bits, self.bound, self.domains)
        for identity, end in inner.scan_module()[-1].items():
            _add(place.ends, identity, replace(end, program=op))

    def _ordinal(self, op: Operation) -> Hashable:
        if not op.name.endswith("V2"):
            return attrs.get_int(op, "device_ordinal")
        value = self.source(op.operands[-1])
        if isinstance(value.owner, tf.InternalTPUDeviceOrdinalPlaceholderOp):
            return value.owner.logical_core
        return tf.constant_value(value) or value

    def source(self, value: SSAValue) -> SSAValue:
        """Where a value comes from, through identities, calls and loops that leave it alone."""
        seen: set[SSAValue] = set()
        while (value := self.aliases.origin(value)) not in seen:
            seen.add(value)
            value = (
                value.owner.input if isinstance(value.owner, tf.ToBoolOp) else self.bound.get(value, value)
            )
        return value


def _ends_of(op: Operation) -> Iterator[tuple[Key, bool, Sequence[SSAValue]]]:
    key = attrs.get_str(op, "key") or ""
    if isinstance(op, _HostCompute):
        yield Key(attrs.get_str(op, "send_key") or key, True), False, op.operands
        yield Key(attrs.get_str(op, "recv_key") or key, False), False, op.results
    elif isinstance(op, tf.XlaSendToHostOp):
        yield Key(key.removesuffix(TO_HOST_SUFFIX), True), False, op.operands
    elif isinstance(op, tf.XlaRecvFromHostOp):
        yield Key(key.removesuffix(FROM_HOST_SUFFIX), False), False, op.results
    elif isinstance(op, _HostReceive):
        yield Key(key, True), True, op.results
    else:
        yield Key(key, False), True, op.operands[: -2 if op.name.endswith("V2") else -1]


def verb(end: End) -> str:
    return "receives" if end.key.to_host == end.on_host else "sends"


def _add(ends: Ends, identity: tuple[Key, bool, Hashable], end: End) -> None:
    if (first := ends.setdefault(identity, end)) is end:
        return
    if first.op is end.op and (function := enclosing(end.op, FuncOp)) is not None:
        raise OpError(
            end.op, f"{verb(end)} key {end.key} for more than one call of @{function.sym_name.data}"
        )
    raise OpError(end.op, f"{verb(end)} key {end.key}, which is already in use").note(
        "the other use", first.op
    )
