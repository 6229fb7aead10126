"""`-tf-device-cluster-formation`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, OpResult, SSAValue

from tfdialect.dialects.device import LaunchOp, ReturnOp
from tfdialect.dialects.executor import IslandOp
from tfdialect.dialects.tf import TFOp
from tfdialect.ir import attrs
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import blocks_of, captured_values, dependency_order, ops_of_type
from tfdialect.rewrite import edit

from ..analysis.effects import Effects
from ..base import Pass


@dataclass(frozen=True)
class DeviceClusterFormation(Pass):
    """Gather ops with the same `device` attribute into `tf_device.launch` ops.

    It works within each function body and each island. An op joins the latest launch of its device, unless
    it depends, by data or by effects, on something that comes after that launch's first op.
    """

    name = "tf-device-cluster-formation"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        effects = Effects(symbols)
        bodies = [*symbols.functions(), *ops_of_type(module, IslandOp)]
        plans = [(block, _plan(block, effects)) for body in bodies for block in blocks_of(body)]
        clusters: list[list[Operation]] = []
        for block, groups in plans:
            if groups and block.last_op is not None:
                edit.move_before(block.last_op, [op for group in groups for op in group])
                clusters += [group for group in groups if _device(group[0])]
        _form_launches([(ops, edit.values_used_outside(ops)) for ops in clusters])


def _form_launches(groups: Iterable[tuple[Sequence[Operation], Sequence[SSAValue]]]) -> None:
    """A launch in place of the last op of each group, which returns the values given with the group."""
    outer: dict[SSAValue, SSAValue] = {}
    users: dict[Operation, set[SSAValue]] = {}
    for ops, results in groups:
        last, block = ops[-1], Block()
        anchor, device = last.next_op, _device(last) or ""
        assert anchor is not None
        for op in ops:
            attrs.remove(op, "device")
        edit.move_to_end(block, ops)
        for value in results:
            for use in value.uses:
                if not block.is_ancestor(use.operation):
                    users.setdefault(use.operation, set()).add(value)
        block.add_op(ReturnOp(results, last.location))
        launch = edit.insert_before(anchor, LaunchOp(block, {"device": device}, last.location))
        outer.update(zip(results, launch.results, strict=True))
    for user, values in users.items():
        edit.remap_operands([user], {value: outer[value] for value in values})


def _device(op: Operation) -> str | None:
    return attrs.get_str(op, "device") if isinstance(op, TFOp) else None


def _plan(block: Block, effects: Effects) -> list[list[Operation]]:
    """The block's ops in groups, in an order in which they can run. Empty if none has a device."""
    ops = list(block.ops)[:-1]
    if not any(map(_device, ops)):
        return []
    position = {op: index for index, op in enumerate(ops)}
    ordered_after = effects.order(ops).predecessors
    # A group is known by the position of its first op. It depends only on earlier ones, so there is no cycle.
    leaders: list[int] = []
    members: dict[int, list[int]] = {}
    needs: dict[int, set[int]] = {}
    latest: dict[str | None, int] = {}
    for index, op in enumerate(ops):
        producers = [value.op for value in captured_values(op) if isinstance(value, OpResult)]
        earlier = [position[each] for each in [*producers, *ordered_after[op]] if each in position]
        device = _device(op)
        leader = latest.get(device, index) if device else index
        if any(each > leader and leaders[each] != leader for each in earlier):
            leader = index
        latest[device] = leader
        leaders.append(leader)
        members.setdefault(leader, []).append(index)
        needs.setdefault(leader, set()).update(leaders[each] for each in earlier if leaders[each] != leader)
    # Each group goes where its last op was, or as soon after that as what it needs has run.
    order = dependency_order(sorted(members, key=lambda leader: members[leader][-1]), needs.__getitem__)
    return [[ops[index] for index in members[leader]] for leader in order]
