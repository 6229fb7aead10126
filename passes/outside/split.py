"""Splits a computation in region form into a device part, a host part and the channels between them.

The device part stays in place. Both parts meet the channels in the same order, so they cannot deadlock, and
control flow that holds host ops is copied to the host, where it is told which way the device went.

A `SplitPolicy` says which host ops travel together. The ops at the ends of a channel are stand-ins with no
key, which an emitter replaces: `extract` for MLIR, and `graph_emit` for a GraphDef.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.base import terminator_of
from tfdialect.ir.diagnostics import CompileError, OpError
from tfdialect.ir.traversal import blocks_of, defining_block, defining_op, walk, walk_inner_first
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import literal

from .marks import is_marked

_HOST_KINDS: dict[type[Operation], str] = {
    tf.IfRegionOp: "IfRegion",
    tf.CaseRegionOp: "CaseRegion",
    tf.WhileRegionOp: "WhileRegion",
    # The graph form gives these the bodies of their functions as regions.
    tf.IfOp: "IfRegion",
    tf.CaseOp: "CaseRegion",
    tf.WhileOp: "WhileRegion",
    tf.LegacyCallOp: "LegacyCall",
}


class Use(NamedTuple):
    user: Operation
    value: SSAValue


@dataclass(eq=False)
class HostGroup:
    """Host ops of one block that run between one receive and one send. No device op among them needs them."""

    ops: list[Operation]
    is_dynamic: bool = False
    """The device must infer the shapes of its results."""
    is_barrier: bool = False
    """Each side waits for the other, even with nothing to send."""


@dataclass(eq=False)
class HostChannel:
    """`device` sends its operands to `receive`, and takes its results from `send`. Either may be empty."""

    device: Operation
    receive: Operation
    send: Operation | None = None
    ops: Sequence[Operation] = ()
    """What the host runs in between. Nothing, where a loop sends its condition."""
    loop: Operation | None = None
    """The device loop whose condition this is."""


class SplitPolicy(ABC):
    """What an emitter asks of the splitter."""

    host_may_return = False
    """Whether a result of the whole computation may come straight from the host."""

    @abstractmethod
    def groups(self, block: Block, split: "Split") -> Iterable[HostGroup]:
        """The host ops of `block` in order, control flow alone. Each is moved before the next is read."""

    @abstractmethod
    def can_cross(self, type_: Attribute) -> bool: ...

    @abstractmethod
    def origin(self, value: SSAValue) -> SSAValue:
        """The earliest value that `value` is sure to be."""

    @abstractmethod
    def relays(self, group: HostGroup, use: Use, split: "Split") -> bool:
        """Whether the host takes from the device a value that it could have without it."""

    def exports(self, group: HostGroup, use: Use) -> bool:
        """Whether a result goes to the device for the sake of a later host op."""
        return False

    def rank(self, use: Use) -> int:
        """Results are sent in the order of this, and then in that of the ops that give them."""
        return 0

    def reuses(self, group: HostGroup, use: Use) -> bool:
        """Whether a value that the host has already received is good for this use too."""
        return False


@dataclass(eq=False)
class Split:
    device: Block
    policy: SplitPolicy
    host: Block = field(default_factory=Block)
    """It has no terminator. It may use values from outside the computation."""
    channels: list[HostChannel] = field(default_factory=list[HostChannel])
    """Those inside control flow come before those of the block around it; each block's are in order."""
    host_copies: dict[Operation, Operation] = field(default_factory=dict[Operation, Operation])
    """The device op that each piece of control flow on the host follows."""
    hosted: set[Operation] = field(default_factory=set[Operation])
    """Every op that runs on the host, at any depth."""
    on_device: dict[SSAValue, SSAValue] = field(default_factory=dict[SSAValue, SSAValue])
    """The device's copy of each host value that it has."""


def split_computation(body: Block, policy: SplitPolicy) -> Split:
    """Take the marked ops out of `body`. If the policy allows, its terminator keeps host values."""
    split = Split(body, policy)
    _Splitter(split).split_block(body, split.host)
    edit.remap_operands(walk(body), split.on_device)
    return split


def _signal(at: Operation) -> Operation:
    """Something to send, so that the other side has something to wait for."""
    return tf.ConstOp(literal(False), location=at.location)


def _cannot_cross(use: Use, direction: str) -> CompileError:
    producer = defining_op(use.value)
    error = OpError(use.user, f"uses a value of type '{use.value.type}', which cannot be sent {direction}")
    if producer is not None:
        return error.note(f"the value comes from this '{producer.name}'; run both on the same side", producer)
    block = defining_block(use.value)
    return error.note("the value is carried by this op on the device", block and block.parent_op())


_OpenUses = dict[Block | None, list[Use]]
"""Uses of values that the host has not received, by the device block that may yet send them."""


class _Splitter:
    def __init__(self, split: Split):
        self.split, self.policy, self.hosted = split, split.policy, split.hosted
        self.holders: set[Operation] = set()
        """The device ops with host ops inside."""
        self.device_blocks: set[Block] = set()
        self.moved: set[Operation] = set()
        self.open_uses: dict[Operation, _OpenUses] = {}
        """Those of each of `host_copies`, so that no level walks those below."""
        self._find_host_ops(split.device)

    def _find_host_ops(self, block: Block) -> bool:
        found = False
        for op in block.ops:
            if is_marked(op):
                self.hosted.update(walk(op))
            elif sum(map(self._find_host_ops, blocks_of(op))):
                if type(op) not in _HOST_KINDS:
                    raise OpError(op, "holds ops for the host, but only If, Case and While can be split")
                self.holders.add(op)
            found = found or op in self.hosted or op in self.holders
        return found

    def split_block(self, block: Block, host: Block) -> None:
        self._split_inner(block)
        self._split_own(block, host, {})

    def _split_inner(self, block: Block) -> None:
        self.device_blocks.add(block)
        for op in [op for op in block.ops if op in self.holders]:
            self._copy_to_host(op)

    def _split_own(self, block: Block, host: Block, open_uses: _OpenUses) -> None:
        received: dict[SSAValue, SSAValue] = {}
        for group in self.policy.groups(block, self.split):
            inner = self.open_uses.pop(group.ops[0], None)
            due = _uses_from_outside(group) if inner is None else inner.pop(block, [])
            for source, uses in (inner or {}).items():
                open_uses.setdefault(source, []).extend(uses)
            for use in self._move(group, due, block, host, received):
                if (source := defining_block(use.value)) is not None and source in self.device_blocks:
                    open_uses.setdefault(source, []).append(use)

    def _copy_to_host(self, op: Operation) -> None:
        blocks = [region.block for region in op.regions]
        for block in blocks:
            self._split_inner(block)
        kind = _HOST_KINDS[type(op)]
        condition = self._send_condition(op) if kind == "WhileRegion" else None
        hosts = [Block() for _ in blocks]
        open_uses: _OpenUses = {}
        for block, host in zip(blocks, hosts, strict=True):
            self._split_own(block, host, open_uses)
        for host in hosts:
            ending = [condition] if condition is not None and host is hosts[0] else []
            values = [value for receive in ending for value in receive.results]
            host.add_ops([*ending, tf.create("Yield", values, location=op.location)])
        selector = op.operands[:1] if kind in ("IfRegion", "CaseRegion") else ()
        host_copy = tf.create(kind, selector, location=op.location, regions=[Region(host) for host in hosts])
        edit.insert_before(op, host_copy)
        self.split.host_copies[host_copy] = op
        self.hosted.add(host_copy)
        open_uses.setdefault(op.parent, []).extend(Use(host_copy, value) for value in selector)
        self.open_uses[host_copy] = open_uses

    def _send_condition(self, loop: Operation) -> Operation:
        terminator = terminator_of(loop.regions[0])
        condition = terminator.operands[0]
        send = edit.insert_before(terminator, tf.XlaSendToHostOp(condition, location=loop.location))
        receive = tf.create("_XlaRecvAtHost", (), [condition.type], location=loop.location)
        self.split.channels.append(HostChannel(send, receive, loop=loop))
        return receive

    def _move(
        self, group: HostGroup, uses: list[Use], block: Block, host: Block, received: dict[SSAValue, SSAValue]
    ) -> list[Use]:
        """Move a group to the end of `host`, and return those of `uses` whose values it did not receive."""
        last = group.ops[-1]
        sent: list[Use] = []
        left: list[Use] = []
        reused: dict[Operation, dict[SSAValue, SSAValue]] = {}
        for use in uses:
            if not self.policy.can_cross(use.value.type):
                left.append(self._without_transfer(use, host))
            elif not self._is_sent(group, use, block):
                left.append(use)
            elif use.value in received and self.policy.reuses(group, use):
                reused.setdefault(use.user, {})[use.value] = received[use.value]
            else:
                sent.append(use)
        for user, copies in reused.items():
            edit.remap_operands([user], copies)
        inputs, outputs = list(dict.fromkeys(use.value for use in sent)), self._outputs(group)
        if group.is_barrier and not inputs:
            inputs += edit.insert_before(last, _signal(last)).results
        receive = tf.create("_XlaRecvAtHost", (), [value.type for value in inputs], location=last.location)
        host.add_op(receive)
        arrived = dict(zip(inputs, receive.results, strict=True))
        edit.remap_operands(dict.fromkeys(use.user for use in sent), arrived)
        for value, copy in arrived.items():
            received.setdefault(value, copy)
        if group.is_barrier and not outputs:
            host.add_op(signal := _signal(last))
            outputs += signal.results
        result_types = [value.type for value in outputs]
        device = edit.insert_before(
            last, tf.create("XlaHostCompute", inputs, result_types, {}, last.location)
        )
        send = tf.create("_XlaSendFromHost", outputs, location=last.location)
        edit.move_to_end(host, [*group.ops, send])
        self.moved.update(group.ops)
        self.split.on_device.update(zip(outputs, device.results, strict=True))
        self.split.channels.append(HostChannel(device, receive, send, group.ops))
        return left

    def _is_on_device(self, value: SSAValue) -> bool:
        return value.owner not in self.hosted and defining_block(value) in self.device_blocks

    def _is_sent(self, group: HostGroup, use: Use, block: Block) -> bool:
        value = use.value
        if value.owner in self.moved and value not in self.split.on_device:
            return False
        # The argument of an outer loop is sent once, ahead of the control flow that needs it.
        is_due = not isinstance(value, BlockArgument) or value.block is block
        return (self._is_on_device(value) and is_due) or self.policy.relays(group, use, self.split)

    def _without_transfer(self, use: Use, host: Block) -> Use:
        """Give a host op its own way to a value that cannot be sent."""
        if not self._is_on_device(use.value):
            return use
        origin = self.policy.origin(use.value)
        if self._is_on_device(origin) and origin.owner is not self.split.device:
            if not isinstance(origin.owner, tf.ConstOp):
                raise _cannot_cross(use, "from the device to the host")
            host.add_op(copy := origin.owner.clone())
            self.hosted.add(copy)
            origin = copy.results[0]
        edit.remap_operands([use.user], {use.value: origin})
        return Use(use.user, origin)

    def _outputs(self, group: HostGroup) -> list[SSAValue]:
        inside = {inner for op in group.ops if op.results for inner in walk(op)} | set(group.ops)
        sent: list[Use] = []
        for op in group.ops:
            for use in _uses_of(op):
                is_returned = self.policy.host_may_return and use.user is self.split.device.last_op
                if use.user in inside or is_returned:
                    continue
                if self.policy.can_cross(use.value.type):
                    if use.user not in self.hosted or self.policy.exports(group, use):
                        sent.append(use)
                elif use.user not in self.hosted and use.value not in self.split.on_device:
                    if not isinstance(op, tf.ConstOp):
                        raise _cannot_cross(use, "from the host to the device")
                    copy = edit.insert_before(op, tf.ConstOp(op.value, location=op.location))
                    self.split.on_device[use.value] = copy.results[0]
        return list(dict.fromkeys(use.value for use in sorted(sent, key=self.policy.rank)))


def _uses_from_outside(group: HostGroup) -> list[Use]:
    ops = [inner for op in group.ops for inner in walk_inner_first(op)]
    inside: set[Operation | Block] = {*ops, *(block for op in ops for block in blocks_of(op))}
    return [Use(op, value) for op in ops for value in dict.fromkeys(op.operands) if value.owner not in inside]


def _uses_of(op: Operation) -> Iterator[Use]:
    """The uses of an op's results, a user at a time and in the order of its operands."""
    by_user: dict[Operation, list[tuple[int, SSAValue]]] = {}
    for result in op.results:
        for use in result.uses:
            by_user.setdefault(use.operation, []).append((use.index, result))
    for user, operands in by_user.items():
        yield from (Use(user, value) for _, value in sorted(operands, key=lambda operand: operand[0]))
