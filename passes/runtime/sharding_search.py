"""Finds the sharding that a computation asks for on one of its arguments or results."""

from collections import deque
from collections.abc import Callable, Iterator

from xdsl.dialects import func
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.value_flow import called_functions
from tfdialect.ir import attrs, types
from tfdialect.ir.devices import parse_device
from tfdialect.ir.diagnostics import OpError
from tfdialect.ir.shardings import decode_sharding, on_core
from tfdialect.ir.symbols import SymbolTable

_Step = Callable[[SSAValue], Iterator[SSAValue | bytes]]
"""From a value, the values to look at next, or a sharding."""

_Arithmetic = tf.AddV2Op | tf.SubOp | tf.MulOp


def stated_sharding(op: Operation) -> bytes | None:
    newer = attrs.get_bytes(op, "_XlaShardingV2")
    return attrs.get_bytes(op, "_XlaSharding") if newer is None else newer


def _keeps_shape(op: Operation) -> bool:
    if not isinstance(op, tf.TFOp) or not op.results:
        return False
    return isinstance(op, tf.IdentityOp | tf.CastOp) or any(map(op.is_declared, ("same_type", "same_shape")))


def _alike(a: Attribute, b: Attribute) -> bool:
    """Whether two shapes are the same but for dimensions of unknown size."""
    first, second = types.shape_of(a), types.shape_of(b)
    if first is None or second is None:
        return False
    known = [[size for size in shape if size is not None] for shape in (first, second)]
    return known[0] == known[1]


class ShardingSearch:
    """Follows values through ops that keep their shape, through calls and through loops."""

    def __init__(self, cluster: Operation, cores: int, symbols: SymbolTable):
        self._cluster, self._cores, self._symbols = cluster, cores, symbols
        self._downstream: dict[SSAValue, bytes | None] = {}
        self._upstream: dict[SSAValue, bytes | None] = {}

    def of_argument(self, value: SSAValue) -> bytes | None:
        return _search(value, self._forward, self._downstream, deque[SSAValue].popleft)

    def of_result(self, value: SSAValue) -> bytes | None:
        return _search(value, self._backward, self._upstream, deque[SSAValue].pop)

    def _forward(self, value: SSAValue) -> Iterator[SSAValue | bytes]:
        for use in value.uses:
            op = use.operation
            found = self._annotation(op) if isinstance(op, tf.XlaShardingOp) else self._pinned(op)
            if found is not None:
                yield found
            elif isinstance(op, tf.WhileRegionOp):
                yield from (region.block.args[use.index] for region in op.regions)
            elif (callee := self._callee(op)) is not None:
                yield callee.args[use.index]
            elif (
                _keeps_shape(op)
                or isinstance(op, tf.ReadVariableOp)
                or (isinstance(op, _Arithmetic) and _alike(value.type, op.results[0].type))
            ):
                yield op.results[0]

    def _backward(self, value: SSAValue) -> Iterator[SSAValue | bytes]:
        if not isinstance(value, OpResult):
            return
        op = value.op
        found = self._annotation(op) if isinstance(op, tf.XlaShardingOp) else stated_sharding(op)
        if found is not None or (found := self._pinned(op)) is not None:
            yield found
        elif isinstance(op, tf.WhileRegionOp):
            yield op.yielded(1)[value.index]
        elif (callee := self._callee(op)) is not None:
            if (returned := callee.get_return_op()) is not None:
                yield returned.operands[value.index]
        elif _keeps_shape(op) or isinstance(op, _Arithmetic):
            yield from op.operands

    def _callee(self, op: Operation) -> FuncOp | None:
        if not isinstance(op, tf.CallOp | func.CallOp):
            return None
        (callee,) = called_functions(op, self._symbols)
        return None if callee.is_declaration else callee

    def _annotation(self, op: Operation) -> bytes | None:
        older, newer = attrs.get_bytes(op, "_XlaSharding"), attrs.get_bytes(op, "_XlaShardingV2")
        if older is not None and newer is not None and decode_sharding(older) != decode_sharding(newer):
            texts = (text.decode(errors="backslashreplace") for text in (newer, older))
            raise OpError(
                self._cluster, "_XlaShardingV2 is not equivalent to _XlaSharding: " + " vs ".join(texts)
            )
        return stated_sharding(op)

    def _pinned(self, op: Operation) -> bytes | None:
        """An op on `/device:TPU_REPLICATED_CORE:n` has its values on core n."""
        name = parse_device(attrs.get_str(op, "device") or "")
        if name is None or name.type != "TPU_REPLICATED_CORE":
            return None
        if (core := name.id or 0) >= self._cores:
            raise OpError(op, f"is on logical core {core}, but 'num_cores_per_replica' is {self._cores}")
        return on_core(core)


def _search(
    start: SSAValue,
    step: _Step,
    known: dict[SSAValue, bytes | None],
    take: Callable[[deque[SSAValue]], SSAValue],
) -> bytes | None:
    """The first sharding met. `known` keeps what earlier searches learnt, so that none repeats another."""
    came_from: dict[SSAValue, SSAValue | None] = {start: None}
    pending = deque([start])
    while pending:
        value = take(pending)
        for found in (known[value],) if value in known else step(value):
            if isinstance(found, bytes):
                on_path: SSAValue | None = value
                while on_path is not None:
                    known[on_path], on_path = found, came_from[on_path]
                return found
            if found is not None and found not in came_from:
                came_from[found] = value
                pending.append(found)
    known.update(dict.fromkeys(came_from))
    return None
