"""`-tf-replicate-to-island`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import i64
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.base import terminator_of
from tfdialect.dialects.device import ReplicateOp
from tfdialect.dialects.executor import IslandOp
from tfdialect.ir import attrs
from tfdialect.ir.devices import core_alias, parse_device
from tfdialect.ir.diagnostics import OpError
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk
from tfdialect.rewrite import edit
from tfdialect.rewrite.values import scalar

from ..base import FunctionPass
from ..transforms.inline import cast_all
from .branches import expand_groups, island_like
from .device_ordinal import REPLICA_ID, EmbeddingEnqueue


@dataclass(frozen=True)
class ReplicateToIsland(FunctionPass):
    """Copy the body of each `tf_device.replicate` into one island for each replica.

    Each copy gets its replica's operands, devices and device ordinals. With `legacy-graph-export`, the graph
    fetches the replicas that nothing uses. Without it, each op gets its own island and is labelled with its
    replica, and `-tf-executor-update-control-dependencies` must follow to put effects in order.
    """

    name = "tf-replicate-to-island"
    legacy_graph_export: bool = True

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        expand_groups(function, ReplicateOp, "r", self.legacy_graph_export, _replicas)


def _replicas(island: IslandOp, replicate: ReplicateOp) -> list[tuple[IslandOp, Sequence[SSAValue]]]:
    devices, n = replicate.devices, replicate.n
    inputs = [replicate.operands_of(argument) for argument in replicate.block.args]
    outputs = island.outputs
    replicas: list[tuple[IslandOp, Sequence[SSAValue]]] = []
    for replica in range(n):
        values: dict[SSAValue, SSAValue] = {
            argument: operands[replica % len(operands)]
            for argument, operands in zip(replicate.block.args, inputs, strict=True)
        }
        block = Block([edit.clone(op, values) for op in replicate.block.ops])
        for op in list(walk(block)):
            _specialize(op, replica, devices)
        returned, replaced = terminator_of(block), outputs[replica::n]
        returned.operands = cast_all(returned.operands, [old.type for old in replaced], returned)
        replicas.append((island_like(island, block), replaced))
    return replicas


def _specialize(op: Operation, replica: int, devices: Mapping[str, Sequence[str]]) -> None:
    if isinstance(op, tf.InternalTPUDeviceOrdinalPlaceholderOp):
        ordinal = scalar(_ordinal(op, core_alias(op.logical_core or 0), replica, devices), i64)
        edit.replace_by(op, tf.ConstOp(ordinal, location=op.location))
        return
    if isinstance(op, EmbeddingEnqueue):
        attrs.put(op, REPLICA_ID, replica)
    if (alias := attrs.get_str(op, "device")) and alias in devices:
        attrs.put(op, "device", devices[alias][replica])


def _ordinal(op: Operation, alias: str, replica: int, devices: Mapping[str, Sequence[str]]) -> int:
    if not devices:
        raise OpError(op, "devices attribute is not present in 'tf.device.replicate' op")
    if alias not in devices:
        rule = f"requires device ordinal from device {alias} to be present in 'tf.device.replicate' op"
        raise OpError(op, rule)
    text = devices[alias][replica]
    if (name := parse_device(text)) is None:
        raise OpError(op, f"invalid device '{text}'")
    if name.id is None:
        raise OpError(op, f"device '{text}' has no id")
    return name.id
