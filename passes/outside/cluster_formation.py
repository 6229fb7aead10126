"""Gathers the ops of each TPU computation in a `tf_device.cluster`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation

from tfdialect.dialects import executor, tf
from tfdialect.dialects.device import ClusterOp
from tfdialect.ir import attrs
from tfdialect.ir.diagnostics import CompileError, OpError, try_each, warn
from tfdialect.ir.marks import COMPILE_DEVICE_TYPE, REPLICATION_INFO, check_compilation_attributes
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import captured_values, defining_op, walk
from tfdialect.rewrite import edit

from ..analysis.effects import Effects
from ..base import Pass
from ..transforms.outline import wrap_ops
from .attributes import clear_cluster_attributes
from .replication import erase_replication_ops, replicate

_Metadata = dict[str, Attribute]


@dataclass(frozen=True)
class TPUClusterFormation(Pass):
    """Gather the ops that share a `_replication_info` in a `tf_device.cluster`, and replicate it.

    The cluster takes the attributes of its `tf.TPUReplicateMetadata`. With more than one replica it goes
    in a `tf_device.replicate`, which replaces the `tf.TPUReplicatedInput` and `tf.TPUReplicatedOutput` ops.
    An op whose effects come between those of two ops of a cluster runs before the cluster, with a warning.
    """

    name = "tf-tpu-cluster-formation"

    exact: bool = field(default=False, metadata={"option": False})
    """Make that an error, as the pipelines do."""

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        effects = Effects(symbols)
        try_each(symbols.defined(), lambda function: _form_in_function(function, effects, self.exact))


def _form_in_function(function: FuncOp, effects: Effects, exact: bool) -> None:
    if len(function.body.blocks) != 1:
        raise OpError(function, "Expecting a single block function")
    for op in walk(function):
        # Equal constants are merged whatever their attributes, so those cannot be trusted.
        if isinstance(op, tf.ConstOp):
            op.attributes.clear()
        elif isinstance(op, tf.TPUReplicateMetadataOp) and executor.node_of(op) is not op:
            raise OpError(op, "is a node of a graph, apart from the rest of its cluster").note(
                "run -tf-executor-island-coarsening first"
            )
    _form_in_block(function, function.body.block, effects, exact)
    erase_replication_ops(function)


def _form_in_block(owner: Operation, block: Block, effects: Effects, exact: bool) -> None:
    metadata = _take_metadata(block)
    if not metadata:
        for op in block.ops:
            for region in op.regions:
                if len(region.blocks) != 1:
                    raise OpError(op, "Expected single block region")
                _form_in_block(op, region.block, effects, exact)
        return
    for name, members in _members_by_cluster(owner, block).items():
        if name in metadata:
            attributes = metadata[name]
            replicas = attrs.as_int(attributes.pop("num_replicas", None)) or 0
            replicate(_form_cluster(members, attributes, effects, exact), replicas)
        else:
            subject = f"TPUReplicateMetadata for associated '{REPLICATION_INFO}' attribute '{name}'"
            warn(f"{subject} is missing", owner)


def _take_metadata(block: Block) -> dict[str, _Metadata]:
    found: dict[str, _Metadata] = {}
    ops = [op for op in block.ops if isinstance(op, tf.TPUReplicateMetadataOp)]
    for op in ops:
        if not (name := attrs.get_str(op, REPLICATION_INFO)):
            error = CompileError(f"requires '{REPLICATION_INFO}' string attribute", op)
            if attrs.has(op, "_tpu_replicate"):
                error.note("run -tf-canonicalize-compile-and-replicate-attributes first")
            raise error
        if name in found:
            same = f"the same '{REPLICATION_INFO}' attribute '{name}'"
            raise CompileError(f"multiple TPUReplicateMetadata ops with {same} found", op)
        found[name] = {key: value for key, value in attrs.all_of(op).items() if key != "name"}
    edit.erase(ops)
    return found


def _members_by_cluster(owner: Operation, block: Block) -> dict[str, list[Operation]]:
    device_types = sorted({name for op in block.ops if (name := attrs.get_str(op, COMPILE_DEVICE_TYPE))})
    if len(device_types) > 1:
        values = f"'{COMPILE_DEVICE_TYPE}' attribute values ({','.join(device_types)})"
        raise CompileError(f"found different {values} in same block which is not supported", owner)
    members: dict[str, list[Operation]] = {}
    for op in block.ops:
        check_compilation_attributes(op, target_alone=False)
        if attrs.get_str(op, COMPILE_DEVICE_TYPE) == "TPU" and (name := attrs.get_str(op, REPLICATION_INFO)):
            members.setdefault(name, []).append(op)
    return members


def _span(members: Sequence[Operation]) -> list[Operation]:
    """The ops from the first member to the last. Forming another cluster may have reordered them."""
    missing = set(members[1:])
    before: list[Operation] = []
    after = [members[0]]
    earlier, later = members[0].prev_op, members[0].next_op
    while missing:
        if earlier is not None:
            before.append(earlier)
            missing.discard(earlier)
            earlier = earlier.prev_op
        if later is not None:
            after.append(later)
            missing.discard(later)
            later = later.next_op
    ops, inside = before[::-1] + after, set(members)
    places = [place for place, op in enumerate(ops) if op in inside]
    return ops[places[0] : places[-1] + 1]


def _form_cluster(
    members: Sequence[Operation], attributes: _Metadata, effects: Effects, exact: bool
) -> ClusterOp:
    span, inside = _span(members), set(members)
    followers = _followers(span, inside, effects, exact)
    ops = [op for op in span if op in inside]
    for op in ops:
        for inner in walk(op):
            clear_cluster_attributes(inner)
    cluster = wrap_ops(ops, lambda block: ClusterOp(block, attributes, ops[-1].location))
    edit.move_after(cluster, followers)
    return cluster


def _followers(
    span: Sequence[Operation], members: Collection[Operation], effects: Effects, exact: bool
) -> list[Operation]:
    """The ops among the members that depend on one, and so must move behind the cluster."""
    if len(span) == len(members):
        return []
    ordered_after = effects.order(span).predecessors
    inputs = {op: [defining_op(value) for value in captured_values(op)] for op in span}
    needed: set[Operation | None] = set(members)
    for op in reversed(span):
        if op in needed:
            needed.update(inputs[op], ordered_after[op])
    behind: dict[Operation | None, None] = dict.fromkeys(members)
    for op in span:
        if op in members or not any(earlier in behind for earlier in (*inputs[op], *ordered_after[op])):
            continue
        if op not in needed:
            behind[op] = None
            continue
        cycle = "Op has cyclic dependency with a compilation cluster: it must run both before and after it"
        if exact:
            raise CompileError(cycle, op).note("put it in the cluster, or mark it for outside compilation")
        warn(cycle, op)
        for index, producer in enumerate(inputs[op]):
            if producer in behind:
                message = f"operand #{index} does not dominate this use: it needs the cluster, which needs it"
                raise CompileError(message, op).note("operand defined here (op in the same block)", span[-1])
    return [op for op in span if op in behind and op not in members]
