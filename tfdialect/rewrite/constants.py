"""Merges equal constants and moves them to the start of their function or island, in MLIR's order."""

from collections.abc import Hashable

from xdsl.dialects.builtin import UnregisteredOp
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.traits import IsolatedFromAbove

from ..dialects import executor, tf
from ..ir import attrs, elements
from ..ir.marks import CLUSTER_MARKS
from . import edit


def _identity(op: Operation) -> Hashable:
    """Equal for constants that can stand for each other."""
    value = op.properties.get("value")
    if isinstance(value, elements.ElidedElementsAttr):
        return op
    marks = tuple(attrs.get_str(op, name) or "" for name in ("device", *CLUSTER_MARKS))
    return op.name, value if elements.is_elements(value) else str(value), op.results[0].type, marks


def _keeps_constants(op: Operation) -> bool:
    if isinstance(op, tf.TFOp):
        return op.declaration is None and not isinstance(op, tf.RegionOp)
    return isinstance(op, executor.IslandOp | UnregisteredOp) or op.has_trait(IsolatedFromAbove)


class _Pool:
    """The constants at the start of one block."""

    def __init__(self, block: Block, duplicates: dict[SSAValue, SSAValue]):
        self.block = block
        self.duplicates = duplicates
        self.known: dict[Hashable, Operation] = {}
        self.members: set[Operation] = set()

    def collect(self, region: Region) -> None:
        for block in region.blocks:
            for op in block.ops:
                if op.name in ("tf.Const", "arith.constant"):
                    self._add(op)
                for inner in op.regions:
                    if (first := inner.first_block) is not None:
                        (_Pool(first, self.duplicates) if _keeps_constants(op) else self).collect(inner)

    def _add(self, op: Operation) -> None:
        if (earlier := self.known.setdefault(_identity(op), op)) is not op:
            self.duplicates[op.results[0]] = earlier.results[0]
            op.detach()
            return
        if op.parent is not self.block or (op.prev_op is not None and op.prev_op not in self.members):
            edit.move_to_start(self.block, [op])
        self.members.add(op)


def gather_constants(root: Operation) -> None:
    duplicates: dict[SSAValue, SSAValue] = {}
    _Pool(root.regions[0].blocks[0], duplicates).collect(root.regions[0])
    edit.replace_values(duplicates)
