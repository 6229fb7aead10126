"""The greedy driver: sweeps a function with a worklist until no pattern applies.

xDSL's own walker tries every pattern on every op, and copies a user's operands for each one replaced.
"""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count

from xdsl.ir import Block, Operation, OpResult, Region, SSAValue, SSAValues
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint
from xdsl.traits import HasCanonicalizationPatternsTrait, IsTerminator

from tfdialect.dialects import tf
from tfdialect.dialects.base import Op
from tfdialect.ir.symbols import references
from tfdialect.ir.traversal import walk
from tfdialect.rewrite import edit

from ...analysis.effects import Effects
from .constants import gather_constants
from .rules import Rule

_WIDE = 128
"""An op with more operands than this has them replaced in batches."""

_Attempt = Callable[[Operation, PatternRewriter], object]


class _StandIn(Op):
    """Holds the results of a replaced op for its wide users. Each is equal to the operand at its place."""

    name = "tf_type.stand_in"


class _Rewriter(PatternRewriter):
    """Keeps the worklist: the ops that a change may have made simpler."""

    def __init__(self, root: Operation, ops: Sequence[Operation]):
        super().__init__(InsertPoint.at_start(root.regions[0].blocks[0]))
        self._queue = deque(ops)
        self._queued = dict.fromkeys(ops)
        self._stand_ins: list[Operation] = []
        self._orphaned: list[OpResult] = []
        self._fresh: list[Operation] = []
        self.operation_insertion_handler.append(self._fresh.append)
        self.operation_modification_handler.append(self._fresh.append)
        self.operation_removal_handler.append(self._release_operands)

    def next_op(self) -> Operation | None:
        while self._queue or self._stand_ins:
            if not self._queue:
                self.remove_stand_ins()
                continue
            del self._queued[op := self._queue.popleft()]
            if op.parent is not None and not isinstance(op, _StandIn):
                return op
        return None

    def note_changes(self) -> None:
        """New and changed ops come next. Those that lost a user come last, when they may have lost all."""
        self._queue.extendleft(reversed(self._unqueued(self._fresh)))
        lonely = (value.op for value in self._orphaned if value.first_use is None or value.has_one_use())
        self._queue.extend(self._unqueued(lonely))
        self._fresh.clear()
        self._orphaned.clear()

    def _unqueued(self, ops: Iterable[Operation]) -> list[Operation]:
        added = [op for op in dict.fromkeys(ops) if op not in self._queued]
        self._queued.update(dict.fromkeys(added))
        return added

    def _release_operands(self, op: Operation) -> None:
        self._orphaned += [
            value for each in walk(op) for value in each.operands if isinstance(value, OpResult)
        ]

    def replace(
        self,
        op: Operation,
        new_ops: Operation | Sequence[Operation],
        new_results: Sequence[SSAValue | None] | None = None,
        safe_erase: bool = True,
    ) -> None:
        values = [value for value in new_results or () if value is not None]
        uses = [use for result in op.results for use in result.uses]
        if len(values) != len(op.results) or all(len(use.operation.operands) <= _WIDE for use in uses):
            super().replace(op, new_ops, new_results, safe_erase)
            return
        self.insert(new_ops, InsertPoint.before(op))
        for old, new in zip(op.results, values, strict=True):
            self.replace_uses_with_if(old, new, lambda use: len(use.operation.operands) <= _WIDE)
        stand_in = edit.insert_before(op, _StandIn.create(operands=values))
        stand_in.results, op.results = op.results, SSAValues()
        for result in stand_in.results:
            result.op = stand_in
        self._stand_ins.append(stand_in)
        self.erase(op)

    def remove_stand_ins(self) -> None:
        live = [op for op in self._stand_ins if op.parent is not None]
        self._stand_ins.clear()
        final: dict[SSAValue, SSAValue] = {}
        for op in live:
            final.update(zip(op.results, op.operands, strict=True))
        for old, new in final.items():
            while new in final:
                new = final[new]
            final[old] = new
        self._fresh += [use.operation for old in final for use in old.uses]
        edit.replace_values(final)
        for op in live:
            self.erase(op)
        self.note_changes()


def _erase_unreachable_blocks(body: Region) -> None:
    reached, pending = set[Block](), [body.blocks[0]]
    while pending:
        if (block := pending.pop()) not in reached:
            reached.add(block)
            pending += () if block.last_op is None else block.last_op.successors
    for block in [block for block in body.blocks if block not in reached]:
        body.detach_block(block).drop_all_references()


@dataclass
class Driver:
    patterns: Sequence[RewritePattern]
    effects: Effects
    top_down: bool = True
    max_sweeps: int = 10
    max_rewrites: int = -1
    simplify_regions: bool = True
    _by_name: dict[str, list[_Attempt]] = field(default_factory=dict[str, list[_Attempt]], init=False)

    def run(self, root: Operation) -> bool:
        """Simplify what is inside `root`, and say whether that came to an end within the limits."""
        if root.regions[0].first_block is None:
            return True
        return any(
            not self._sweep(root) for _ in (count() if self.max_sweeps < 0 else range(self.max_sweeps))
        )

    def _sweep(self, root: Operation) -> bool:
        if self.simplify_regions:
            _erase_unreachable_blocks(root.regions[0])
        gather_constants(root)
        ops = list(walk(root.regions[0]))
        rewriter, rewrites = _Rewriter(root, ops if self.top_down else ops[::-1]), 0
        try:
            while rewrites != self.max_rewrites and (op := rewriter.next_op()) is not None:
                if self._simplify(op, rewriter):
                    rewriter.note_changes()
                    rewrites += 1
        finally:
            rewriter.remove_stand_ins()
        return rewrites > 0

    def _simplify(self, op: Operation, rewriter: PatternRewriter) -> bool:
        if self._is_dead(op):
            rewriter.erase(op)
            return True
        if (attempts := self._by_name.get(op.name)) is None:
            attempts = self._by_name[op.name] = self._attempts(op)
        if attempts:
            rewriter.has_done_action = False
            rewriter.current_operation = op
            rewriter.insertion_point = InsertPoint.before(op)
        for attempt in attempts:
            attempt(op, rewriter)
            if rewriter.has_done_action:
                return True
        return False

    def _attempts(self, op: Operation) -> list[_Attempt]:
        """Our rules for ops of this name, the caller's patterns, and those that a stock op brings along."""
        traits = op.get_traits_of_type(HasCanonicalizationPatternsTrait)
        stock = [pattern for trait in traits for pattern in trait.get_canonicalization_patterns()]
        return [
            pattern.rewrite_selected if isinstance(pattern, Rule) else pattern.match_and_rewrite
            for pattern in (*self.patterns, *stock)
            if not isinstance(pattern, Rule) or pattern.selects(op)
        ]

    def _is_dead(self, op: Operation) -> bool:
        for result in op.results:
            if result.first_use is not None:
                return False
        # Unused graph nodes are left to graph pruning, and control flow to the passes that know it.
        if op.regions or op.name.startswith("tf_executor.") or op.has_trait(IsTerminator):
            return False
        if references(op) and not (isinstance(op, tf.TFOp) and op.is_declared("pure")):
            return False
        return self.effects.is_removable(op)
