"""Which resources a handle or a ref-typed tensor may stand for."""

from collections import deque
from collections.abc import Hashable, Sequence
from functools import cache, cached_property, partial

from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, BlockArgument, Operation, OpResult, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.effects import UNKNOWN_RESOURCE, Effect
from tfdialect.dialects.op_effects import own_effects
from tfdialect.dialects.value_flow import ValueFlow, value_flow
from tfdialect.ir import attrs, functions, types
from tfdialect.ir.locations import node_name
from tfdialect.ir.marks import ANONYMOUS_NAME
from tfdialect.ir.symbols import SymbolTable, is_private

UNKNOWN = UNKNOWN_RESOURCE
ANY = frozenset([UNKNOWN])

_MOST_ALIASES = 32  # Past this a handle is unknown, which keeps the analysis linear.


def is_handle(type_: Attribute) -> bool:
    """Whether a value of this type gives access to mutable state."""
    return types.is_resource(type_) or types.is_ref(type_)


def takes_ref_first(op: Operation) -> bool:
    """As Assign and its like do, which return the variable that they changed."""
    inputs = op.signature.inputs if isinstance(op, tf.TFOp) and op.signature else ()
    return bool(op.operands) and any(each.is_ref for each in inputs[:1])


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
        self._flow = cache(partial(value_flow, symbols=symbols))

    def origin(self, value: SSAValue) -> SSAValue:
        """The earliest value of the same function that `value` is sure to be: through identities, wrappers,
        calls and branches that return an argument, and loops that do not change it."""
        while isinstance(value := self._local_origin(value), BlockArgument):
            flow = self._flow(value.block.parent_op())
            if flow is None or not flow.is_loop or not self._is_invariant(flow, value.index):
                break
            value = flow.arguments[value.index]
        return value

    def forwarded_arguments(self, function: FuncOp) -> list[int | None]:
        """For each result, the argument that it always is, if any."""
        if function not in self._forwarded:
            order = self._symbols.callees_first(function, self._forwarded)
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

    def _is_invariant(self, loop: ValueFlow, index: int) -> bool:
        if loop.functions:
            return self.forwarded_arguments(loop.functions[1])[index] == index
        sources = zip(loop.leaving(loop.op.results[index]), reversed(loop.bodies), strict=False)
        return all(self._local_origin(source) is body.args[index] for source, body in sources)

    def _same_as(self, value: OpResult) -> SSAValue | None:
        op, index = value.op, value.index
        if tf.forwards(op):
            return op.operands[index]
        if (flow := self._flow(op)) is None:
            return op.operands[0] if types.is_ref(value.type) and takes_ref_first(op) else None
        if flow.is_loop:
            return flow.arguments[index] if self._is_invariant(flow, index) else None
        if flow.forwards:
            choices = flow.into(value)
        elif isinstance(op, tf.RegionOp):
            choices = [self._from_outside(op, each) for each in flow.into(value)]
        else:
            choices = self._returned_arguments(flow, index)
        return choices[0] if choices and all(choice is choices[0] for choice in choices) else None

    def _from_outside(self, op: Operation, value: SSAValue | None) -> SSAValue | None:
        # Only steps inside the branch are taken here, so that a chain of branches costs no recursion.
        while isinstance(value, OpResult) and op.is_ancestor(value.op):
            value = self._same_as(value)
        return value

    def _returned_arguments(self, flow: ValueFlow, result: int) -> list[SSAValue]:
        """The operand that each function of a call or a branch returns there, if they all return one."""
        found: list[SSAValue] = []
        for forwarded in map(self.forwarded_arguments, flow.functions):
            index = forwarded[result] if result < len(forwarded) else None
            if index is None or index >= len(flow.arguments):
                return []
            found.append(flow.arguments[index])
        return found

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

    def _choices(self, value: OpResult) -> Sequence[SSAValue]:
        if (flow := self._flow(value.op)) is None:
            # Every request for an array's gradient gives the same one.
            is_gradient = isinstance(value.op, tf.TensorArrayGradV3Op | tf.TensorArrayGradWithShapeOp)
            return value.op.operands[:1] if is_gradient else ()
        if flow.functions:
            return () if flow.is_loop else self._returned_arguments(flow, value.index)
        return flow.into(value)

    def _created(self, op: tf.TFOp, value: OpResult) -> frozenset[int] | None:
        if _is_fresh(op) or op.is_declared("unique_resource"):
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
        if (flow := self._flow(owner)) is not None:
            return frozenset(), flow.into(argument)
        if not isinstance(owner, FuncOp) or argument.block is not owner.body.first_block:
            return ANY, ()
        users = [op for op in self._users.get(owner.sym_name.data, ()) if op.parent is not None]
        passed: list[SSAValue] = []
        for flow in filter(None, map(self._flow, users)):
            if index < len(flow.arguments) and owner in flow.functions:
                passed.append(flow.arguments[index])
                if flow.is_loop and not self._is_invariant(flow, index):
                    return ANY, ()
        if is_private(owner) and users and len(passed) == len(users):
            return frozenset(), passed
        if owner not in self._argument_attributes:
            self._argument_attributes[owner] = functions.argument_attributes(owner)
        stated = attrs.as_int(self._argument_attributes[owner][index].get("tf._resource_arg_unique_id"))
        return self._resource(argument) if stated is None else self._resource(owner, stated), passed


def _is_fresh(op: tf.TFOp) -> bool:
    """Each run of it makes a new resource."""
    return isinstance(op, tf.MlirLocalVarOp) or Effect.DISTINCT | Effect.PER_STEP in own_effects(op).effect
