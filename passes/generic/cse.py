"""`-cse`."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import cast

from xdsl.dialects.builtin import DictionaryAttr, FloatAttr, ModuleOp
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.traits import Commutative

from tfdialect.dialects.effects import Effect
from tfdialect.dialects.executor import GraphOp, IslandOp
from tfdialect.ir import attrs
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import blocks_of, is_unused
from tfdialect.rewrite import edit

from ..analysis.effects import Effects
from ..base import Pass
from ..transforms.dependencies import keeping_dependencies


def _exact(attribute: Attribute) -> Hashable:
    """xDSL takes 0.0 and -0.0 for equal."""
    if isinstance(attribute, FloatAttr):
        return cast(Attribute, attribute), attribute.value.data.hex()
    if isinstance(attribute, DictionaryAttr):
        return frozenset((name, _exact(value)) for name, value in attribute.data.items())
    items = attrs.as_list(attribute)
    return attribute if items is None else tuple(map(_exact, items))


def _key(op: Operation) -> Hashable:
    operands = tuple(op.operands)
    unordered = len(operands) == 2 and op.has_trait(Commutative, value_if_unregistered=False)
    settings = frozenset((name, _exact(value)) for name, value in attrs.all_of(op).items())
    return op.name, frozenset(operands) if unordered else operands, op.result_types, settings


class _Merger:
    def __init__(self, effects: Effects):
        self.effects = effects
        self.visible: dict[Hashable, Operation] = {}
        self.replacements: dict[SSAValue, SSAValue] = {}
        self.erased: list[Operation] = []

    def visit(self, block: Block) -> None:
        owner = block.parent_op()
        ops, is_overwritten = list(block.ops), self.effects.buffers.may_be_overwritten
        # A node has a name that others may ask for, and control edges that its op does not show.
        are_nodes = isinstance(owner, GraphOp) or (isinstance(owner, IslandOp) and len(ops) == 2)
        added: list[Hashable] = []
        reads: dict[Hashable, Operation] = {}
        for op in ops:
            edit.remap_operands([op], self.replacements)
            effect = self.effects.summary(op).effect
            if effect & Effect.WRITES:
                reads = {}
            if are_nodes or op.next_op is None or (isinstance(op, GraphOp) and op.is_open):
                earlier = op
            elif self.effects.is_removable(op) and is_unused(op):
                self.erased.append(op)
                continue
            elif (
                op.regions
                or effect not in (Effect.NONE, Effect.READS)
                or any(map(is_overwritten, op.results))
            ):
                earlier = op
            elif effect:
                earlier = reads.setdefault(_key(op), op)
            elif (earlier := self.visible.setdefault(key := _key(op), op)) is op:
                added.append(key)
            if earlier is not op:
                self.replacements.update(zip(op.results, earlier.results, strict=True))
                self.erased.append(op)
            for inner in blocks_of(op):
                self.visit(inner)
        for key in added:
            del self.visible[key]


@dataclass(frozen=True)
class CSE(Pass):
    """Merge ops that compute the same thing, and erase unused ops that have no effect.

    Two reads are merged when nothing between them writes. Placeholders, random ops, new handles and calls of
    functions with effects never are. The nodes of a `tf_executor.graph` stay as they are.
    """

    name = "cse"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        merger = _Merger(Effects(symbols))
        with keeping_dependencies(module, merger.effects):
            for function in symbols.functions():
                for block in function.body.blocks:
                    merger.visit(block)
            edit.replace_values(merger.replacements)
            edit.erase(merger.erased)
