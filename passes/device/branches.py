"""Replaces an island by several that run side by side: one for each replica, region or op."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import TypeVar

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue

from tfdialect.dialects.executor import GraphOp, IslandOp
from tfdialect.ir import attrs
from tfdialect.ir.diagnostics import OpError
from tfdialect.ir.marks import BRANCH_IDS
from tfdialect.ir.traversal import ops_of_type
from tfdialect.rewrite import edit

from ..transforms import islands
from ..transforms.islands import needs_splitting

_OpT = TypeVar("_OpT", bound=Operation)


def island_like(island: IslandOp, block: Block) -> IslandOp:
    """A new island before `island`, with its control inputs. It takes the ops of `block`."""
    *ops, terminator = block.ops
    yielded = tuple(terminator.operands)
    for op in ops:
        op.detach()
    edit.erase([terminator])
    return edit.insert_before(island, IslandOp(ops, yielded, island.operands, island.location))


class IslandExpansion:
    """The replacements in one graph. Users are rewritten once, in `finish`, since a fetch may use them all.

    With `legacy`, the new islands stay whole, and the graph fetches those that nothing uses. Without it,
    each op gets an island of its own.
    """

    def __init__(self, graph: GraphOp, legacy: bool):
        self._graph, self._legacy = graph, legacy
        self._values: dict[SSAValue, SSAValue] = {}
        self._unused: list[SSAValue] = []
        self._old: list[IslandOp] = []

    def replace(self, island: IslandOp, branches: Sequence[tuple[IslandOp, Sequence[SSAValue]]]) -> None:
        """Each branch comes with the outputs of `island` that it gives. Go through the graph in order."""
        controls: list[SSAValue] = []
        awaited = island.control.first_use is not None
        for branch, replaced in branches:
            if self._legacy and not awaited and all(value.first_use is None for value in replaced):
                self._unused.append(branch.control)
            outputs, pieces = branch.outputs, [branch]
            if not self._legacy and needs_splitting(branch):
                pieces = list(islands.split_island(branch).values())
                for piece in pieces:
                    piece.operands = tuple(island.operands)
                outputs = [self._values.get(value, value) for value in branch.last_op.operands]
                edit.erase([branch])
            self._values.update(zip(replaced, outputs, strict=True))
            controls += [piece.control for piece in pieces]
        if awaited:
            sink = edit.insert_before(island, IslandOp([], [], controls, island.location))
            self._values[island.control] = sink.control
        self._old.append(island)

    def finish(self) -> None:
        edit.replace_values(self._values)
        edit.erase(self._old)
        if self._unused:
            islands.add_controls(self._graph.fetch, self._unused)


def expand_groups(
    function: FuncOp,
    kind: type[_OpT],
    prefix: str,
    legacy: bool,
    branches_of: Callable[[IslandOp, _OpT], Sequence[tuple[IslandOp, Sequence[SSAValue]]]],
) -> None:
    """Replace every island that wraps an op of `kind` by the branches that `branches_of` makes."""
    numbers = count()
    while groups := ops_of_type(function, kind):  # Once for each level of nesting.
        expansions: dict[GraphOp, IslandExpansion] = {}
        for group in groups:
            island = group.parent_op()
            graph = None if island is None else island.parent_op()
            if not isinstance(island, IslandOp) or not isinstance(graph, GraphOp):
                continue
            if island.wrapped_op() is group:
                branches = branches_of(island, group)
                if not legacy:
                    _label(group, f"{prefix}{next(numbers)}", [branch for branch, _ in branches])
                expansions.setdefault(graph, IslandExpansion(graph, legacy)).replace(island, branches)
        if not expansions:
            raise OpError(groups[0], f"must be the only op of an island; {_advice(groups[0])}")
        for expansion in expansions.values():
            expansion.finish()


def _label(group: Operation, name: str, branches: Sequence[IslandOp]) -> None:
    outer = attrs.get_str(group, BRANCH_IDS)
    for index, branch in enumerate(branches):
        label = attrs.string(f"{outer},{name}:{index}" if outer else f"{name}:{index}")
        for op in branch.block.ops:
            attrs.put(op, BRANCH_IDS, label)


def _advice(group: Operation) -> str:
    parent = group.parent_op()
    first = {
        "func.func": "-tf-functional-to-executor-conversion and -tf-executor-split-into-island-per-op",
        "tf_executor.island": "-tf-executor-split-into-island-per-op or -tf-executor-break-up-islands",
        "tf_device.replicate": "-tf-replicate-to-island",
        "tf_device.parallel_execute": "-tf-parallel-execute-to-islands",
        "tf_device.launch": "-tf-launch-to-device-attribute",
        "tf_device.cluster": "-tf-device-cluster-outlining",
    }.get("" if parent is None else parent.name, "-tf-region-control-flow-to-functional")
    return f"run {first} first"
