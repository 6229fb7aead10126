"""Which resources a handle or a ref-typed tensor may stand for."""

from collections import deque
from collections.abc import Hashable, Sequence
from functools import cached_property

from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, BlockArgument, Operation, OpResult, SSAValue

from tfdialect.dialects import device, executor, tf
from tfdialect.dialects.base import terminator_of
from tfdialect.dialects.effects import UNKNOWN_RESOURCE
from tfdialect.ir import attrs, functions, types
from tfdialect.ir.locations import node_name
from tfdialect.ir.marks import ANONYMOUS_NAME
from tfdialect.ir.symbols import SymbolTable, is_private

from .calls import call_arguments, called_functions, callees_first

UNKNOWN = UNKNOWN_RESOURCE
ANY = frozenset([UNKNOWN])

_MOST_ALIASES = 32  # Past this a handle is unknown, which keeps the analysis linear.
_IDENTITIES = {"Identity", "IdentityN", "RefIdentity", "Snapshot", "StopGradient"}
_FRESH = {"TensorArrayV3", "StackV2", "TemporaryVariable", "MlirLocalVarOp"}
_WRAPPERS = (device.LaunchOp, device.ClusterOp, executor.IslandOp, executor.GraphOp)


def is_handle(type_: Attribute) -> bool:
    """Whether a value of this type gives access to mutable state."""
    return types.is_resource(type_) or types.is_ref(type_)


class Aliases:
    """Answers are found on demand and kept: make one for a whole pass, and another after rewiring handles.

    As in TensorFlow, the arguments that come from outside the module are distinct resources, unless they have
    the same `tf._resource_arg_unique_id`. What the module's own calls pass is followed into the callee.
    """

    def __init__(self, symbols: SymbolTable):
        self._symbols = symbols
        self._numbers: dict[Hashable, int] = {}
        self._resources: dict[SSAValue, frozenset[int]] = {}
        self._local_origins: dict[SSAValue, SSAValue] = {}
        self._forwarded: dict[FuncOp, list[int | None]] = {}
        self._argument_attributes: dict[FuncOp, list[dict[str, Attribute]]] = {}
        self._calls: dict[Operation, tuple[Sequence[SSAValue], list[FuncOp]]] = {}

    def origin(self, value: SSAValue) -> SSAValue:
        """The earliest value of the same function that `value` is sure to be: through identities, wrappers,
        calls and branches that return an argument, and loops that do not change it."""
        while isinstance(value := self._local_origin(value), BlockArgument):
            loop = value.block.parent_op()
            if not isinstance(loop, tf.WhileRegionOp) or not self._is_invariant(loop, value.index):
                break
            value = loop.operands[value.index]
        return value

    def forwarded_arguments(self, function: FuncOp) -> list[int | None]:
        """For each result, the argument that it always is, if any."""
        if function not in self._forwarded:
            order = callees_first(function, self._symbols, self._forwarded)
            self._forwarded.update({each: [None] * len(functions.output_types(each)) for each in order})
            for each in order:
                if len(each.body.blocks) == 1 and (returned := each.get_return_op()) is not None:
                    self._forwarded[each] = [
                        origin.index if isinstance(origin, BlockArgument) else None
                        for origin in map(self._local_origin, returned.operands)
                    ]
        return self._forwarded[function]

    def resources(self, value: SSAValue) -> frozenset[int]:
        """The numbers of the resources that `value` may be, or `ANY`."""
        if value not in self._resources:
            self._solve(value)
        return self._resources[value]

    def is_unknown(self, value: SSAValue) -> bool:
        return UNKNOWN in self.resources(value)

    def _local_origin(self, value: SSAValue) -> SSAValue:
        """As `origin`, but it stops at any block argument."""
        path: list[SSAValue] = []
        while value not in self._local_origins and isinstance(value, OpResult):
            if (earlier := self._same_as(value)) is None:
                break
            path.append(value)
            value = earlier
        found = self._local_origins.get(value, value)
        self._local_origins.update(dict.fromkeys([*path, value], found))
        return found

    def _is_invariant(self, loop: tf.WhileRegionOp, index: int) -> bool:
        condition, body = (region.block.args for region in loop.regions)
        passed_on = loop.yielded(0)
        if len(passed_on) > 1 and self._local_origin(passed_on[index + 1]) is not condition[index]:
            return False
        return self._local_origin(loop.yielded(1)[index]) is body[index]

    def _call(self, op: Operation) -> tuple[Sequence[SSAValue], list[FuncOp]]:
        if op not in self._calls:
            self._calls[op] = call_arguments(op) or (), called_functions(op, self._symbols)
        return self._calls[op]

    def _same_as(self, value: OpResult) -> SSAValue | None:
        op, index = value.op, value.index
        if tf.kind_of(op) in _IDENTITIES:
            return op.operands[index] if index < len(op.operands) else None
        if isinstance(op, _WRAPPERS):
            return op.last_op.operands[index] if index < len(op.last_op.operands) else None
        if isinstance(op, executor.FORWARDING_NODES):
            return None if executor.is_control(value) else op.operands[0]
        if isinstance(op, tf.WhileRegionOp):
            return op.operands[index] if self._is_invariant(op, index) else None
        if isinstance(op, tf.WhileOp):
            return (
                op.operands[index] if self.forwarded_arguments(self._call(op)[1][1])[index] == index else None
            )
        if isinstance(op, tf.IfRegionOp | tf.CaseRegionOp):
            first, *others = (self._yielded_from_outside(op, each, index) for each in range(len(op.regions)))
            return first if all(other is first for other in others) else None
        if isinstance(op, tf.TFOp) and types.is_ref(value.type) and (signature := op.signature) is not None:
            # Assign and its like return the variable that they changed.
            return op.operands[0] if op.operands and signature.inputs and signature.inputs[0].is_ref else None
        choices = self._returned_arguments(value)
        return choices[0] if choices and all(choice is choices[0] for choice in choices) else None

    def _yielded_from_outside(self, op: tf.RegionOp, region: int, index: int) -> SSAValue | None:
        # Only steps inside the branch are taken here, so that a chain of branches costs no recursion.
        value: SSAValue | None = op.yielded(region)[index]
        while isinstance(value, OpResult) and op.is_ancestor(value.op):
            value = self._same_as(value)
        return value

    def _returned_arguments(self, value: OpResult) -> list[SSAValue] | None:
        """The operand that each function of a call or a branch returns as `value`, if they all return one."""
        arguments, callees = self._call(value.op)
        found: list[SSAValue] = []
        for callee in callees:
            forwarded = self.forwarded_arguments(callee)
            index = forwarded[value.index] if value.index < len(forwarded) else None
            if index is None or index >= len(arguments):
                return None
            found.append(arguments[index])
        return found or None

    def _solve(self, root: SSAValue) -> None:
        """Find what `root` flows from, then push the resources forward until nothing changes."""
        known = self._resources
        flows_to: dict[SSAValue, list[SSAValue]] = {root: []}
        pending = [root]
        while pending:
            if (value := pending.pop()) not in known:
                known[value], sources = self._sources(value)
                for source in sources:
                    if source not in flows_to:
                        pending.append(source)
                    flows_to.setdefault(source, []).append(value)
        changed = deque(value for value in flows_to if known[value])
        while changed:
            for value in flows_to[source := changed.popleft()]:
                merged = known[value] | known[source]
                merged = ANY if UNKNOWN in merged or len(merged) > _MOST_ALIASES else merged
                if merged != known[value]:
                    known[value] = merged
                    changed.append(value)
        known.update({value: ANY for value in flows_to if not known[value]})

    def _resource(self, *key: Hashable) -> frozenset[int]:
        return frozenset([self._numbers.setdefault(key, len(self._numbers))])

    def _sources(self, value: SSAValue) -> tuple[frozenset[int], Sequence[SSAValue]]:
        """The resources that start at `value`, and the values that flow into it."""
        if (origin := self.origin(value)) is not value:
            return frozenset(), [origin]
        if isinstance(value, BlockArgument):
            return self._argument_sources(value)
        if not isinstance(value, OpResult):
            return ANY, ()
        if isinstance(value.op, tf.TFOp) and (created := self._created(value.op, value)) is not None:
            return created, ()
        sources = self._choices(value)
        return (frozenset(), sources) if sources else (ANY, ())

    def _choices(self, value: OpResult) -> Sequence[SSAValue] | None:
        op, index = value.op, value.index
        if isinstance(op, tf.WhileRegionOp):
            return [op.regions[1].block.args[index]]
        if isinstance(op, tf.IfRegionOp | tf.CaseRegionOp):
            return [op.yielded(region)[index] for region in range(len(op.regions))]
        if isinstance(op, executor.MergeOp):
            return op.data_inputs
        if isinstance(op, executor.NextIterationSourceOp):
            return op.sink.data_inputs
        if isinstance(op, device.ParallelExecuteOp):
            return [[each for region in op.regions for each in terminator_of(region).operands][index]]
        if tf.kind_of(op) in ("TensorArrayGradV3", "TensorArrayGradWithShape"):
            return op.operands[:1]  # Every request for an array's gradient gives the same one.
        return None if isinstance(op, tf.WhileOp) else self._returned_arguments(value)

    def _created(self, op: tf.TFOp, value: OpResult) -> frozenset[int] | None:
        if op.kind in _FRESH or op.is_declared("unique_resource"):
            return self._resource(value)
        signature = op.signature
        if signature is None or "shared_name" not in signature.attrs:
            return None
        name = attrs.get_str(op, "shared_name")
        if name == ANONYMOUS_NAME:
            return self._resource(value)
        # The device is left out: two spellings may name the same one.
        return self._resource(attrs.get_str(op, "container") or "", name or node_name(op) or "")

    @cached_property
    def _users(self) -> dict[str, list[Operation]]:
        return self._symbols.users()

    def _argument_sources(self, argument: BlockArgument) -> tuple[frozenset[int], Sequence[SSAValue]]:
        owner, index = argument.block.parent_op(), argument.index
        if isinstance(owner, tf.WhileRegionOp):
            passed_on = owner.yielded(0)
            carried = [passed_on[index + 1]] if len(passed_on) > 1 else []
            return frozenset(), [owner.operands[index], owner.yielded(1)[index], *carried]
        if isinstance(owner, device.ReplicateOp):
            return frozenset(), owner.operands_of(argument)
        if not isinstance(owner, FuncOp) or argument.block is not owner.body.first_block:
            return ANY, ()
        users = [op for op in self._users.get(owner.sym_name.data, ()) if op.parent is not None]
        passed: list[SSAValue] = []
        for op in users:
            arguments, callees = self._call(op)
            if index < len(arguments) and owner in callees:
                passed.append(arguments[index])
                if isinstance(op, tf.WhileOp) and self.forwarded_arguments(callees[1])[index] != index:
                    return ANY, ()
        if is_private(owner) and users and len(passed) == len(users):
            return frozenset(), passed
        if owner not in self._argument_attributes:
            self._argument_attributes[owner] = functions.argument_attributes(owner)
        stated = attrs.as_int(self._argument_attributes[owner][index].get("tf._resource_arg_unique_id"))
        return self._resource(argument) if stated is None else self._resource(owner, stated), passed
