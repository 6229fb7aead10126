"""The greedy driver: sweeps a function with a worklist until no pattern applies.

xDSL's own walker tries every pattern on every op, and copies a user's operands for each one replaced.
"""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count

from xdsl.ir import Operation, OpResult, SSAValue, SSAValues
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint
from xdsl.transforms.dead_code_elimination import is_trivially_dead

from ..dialects import tf
from ..dialects.base import Op
from ..dialects.buffers import Buffers
from ..ir.marks import CUSTOM_GRADIENT
from ..ir.symbols import SymbolTable
from ..ir.traversal import walk
from . import edit
from .pattern import Pattern

_WIDE = 128
"""An op with more operands than this has them replaced in batches."""

_Attempt = Callable[[Operation, PatternRewriter], object]


class _StandIn(Op):
    """Holds the results of a replaced op for its wide users. Each is equal to the operand at its place."""

    name = "tf_type.stand_in"


class _Worklist(PatternRewriter):
    """A rewriter that queues the ops that a change may have made simpler."""

    def __init__(self, root: Operation, ops: Sequence[Operation], symbols: SymbolTable, buffers: Buffers):
        super().__init__(InsertPoint.at_start(root.regions[0].blocks[0]))
        self.symbols, self.buffers = symbols, buffers
        self.abandoned: set[Operation] = set()
        """The ops that have lost a user."""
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
        self.abandoned.update(value.op for value in self._orphaned)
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
        final = edit.resolved(
            {old: new for op in live for old, new in zip(op.results, op.operands, strict=True)}
        )
        self._fresh += [use.operation for old in final for use in old.uses]
        edit.replace_values(final)
        for op in live:
            self.erase(op)
        self.note_changes()


@dataclass
class Driver:
    patterns: Callable[[Operation], Iterable[RewritePattern]]
    """Those to try on an op, in order. It is asked once for each name of op."""
    symbols: SymbolTable
    buffers: Buffers
    is_dead: Callable[[Operation], bool] | None = None
    """Which ops to erase on sight. By default, only those with no effects that a rewrite leaves unused."""
    before_sweep: Callable[[Operation], None] = lambda root: None
    ignores_gradients: bool = True
    """Whether to rewrite an op that has a custom gradient."""
    top_down: bool = True
    max_sweeps: int = 10
    max_rewrites: int = -1
    _by_name: dict[str, list[_Attempt]] = field(default_factory=dict[str, list[_Attempt]], init=False)

    def run(self, root: Operation) -> bool:
        """Simplify what is inside `root`, and say whether that came to an end within the limits."""
        if root.regions[0].first_block is None:
            return True
        return any(
            not self._sweep(root) for _ in (count() if self.max_sweeps < 0 else range(self.max_sweeps))
        )

    def _sweep(self, root: Operation) -> bool:
        self.before_sweep(root)
        ops = list(walk(root.regions[0]))
        rewriter = _Worklist(root, ops if self.top_down else ops[::-1], self.symbols, self.buffers)
        rewrites = 0
        try:
            while rewrites != self.max_rewrites and (op := rewriter.next_op()) is not None:
                if self._simplify(op, rewriter):
                    rewriter.note_changes()
                    rewrites += 1
        finally:
            rewriter.remove_stand_ins()
        return rewrites > 0

    def _simplify(self, op: Operation, rewriter: _Worklist) -> bool:
        if self.is_dead(op) if self.is_dead else op in rewriter.abandoned and is_trivially_dead(op):
            rewriter.erase(op)
            return True
        if (attempts := self._by_name.get(op.name)) is None:
            attempts = self._by_name[op.name] = [
                each.rewrite if isinstance(each, Pattern) else each.match_and_rewrite
                for each in self.patterns(op)
            ]
        if attempts:
            if CUSTOM_GRADIENT in op.attributes and not isinstance(op, tf.FunctionalOp | tf.RegionOp):
                attempts = attempts if self.ignores_gradients else ()
            rewriter.has_done_action = False
            rewriter.current_operation = op
            rewriter.insertion_point = InsertPoint.before(op)
        for attempt in attempts:
            attempt(op, rewriter)
            if rewriter.has_done_action:
                return True
        return False
