"""`-inline`."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp, UnregisteredOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from tfdialect.dialects import tf
from tfdialect.dialects.executor import GraphOp, IslandOp, node_of
from tfdialect.dialects.value_flow import called_functions
from tfdialect.ir import attrs, functions, types
from tfdialect.ir.locations import node_name
from tfdialect.ir.symbols import SymbolTable, is_private, references, use_counts
from tfdialect.ir.traversal import walk
from tfdialect.rewrite import edit

from ..analysis.calls import call_graph, callers_first, require_bounded
from ..analysis.effects import Effects
from ..base import Pass
from ..options import make_pass
from ..transforms import islands
from ..transforms.dependencies import keeping_dependencies
from ..transforms.inline import inline_call


def _can_duplicate(op: Operation) -> bool:
    """Two copies of a seeded random op, or of an op that we know nothing of, may not act as one run twice."""
    if not isinstance(op, tf.TFOp):
        return not isinstance(op, UnregisteredOp)
    if op.is_declared("cannot_duplicate"):
        return False
    if op.declaration is not None:
        return True
    return bool(attrs.get_bool(op, "is_stateless")) if op.signature is None else not op.signature.stateful


def _can_inline(function: FuncOp) -> bool:
    return len(function.body.blocks) == 1 and not any(
        isinstance(op, GraphOp) for op in function.body.block.ops
    )


def _keep_node_name(call: Operation) -> None:
    """A call that is a node of a graph may be fetched by its name, which an identity takes over."""
    if isinstance(island := node_of(call), IslandOp) and node_name(call) is not None:
        island.last_op.operands = edit.insert_after(
            call, islands.forwarding_op(call.results, call.location)
        ).results


class _Inliner:
    """Works from the callers down, so that an op moves once however long the chain of calls is."""

    def __init__(self, module: ModuleOp):
        self.symbols = SymbolTable(module)
        self.uses = use_counts(module)
        self.order, recursive = callers_first(call_graph(self.symbols))
        self.inlinable = {each for each in self.order if each not in recursive and _can_inline(each)}
        self.duplicable: set[FuncOp] = set()
        copied: dict[FuncOp, Sequence[FuncOp]] = {}
        for function in reversed(self.order):
            ops = list(walk(function.body))
            callees = [callee for op in ops if (callee := self._callee(op)) is not None]
            copied[function] = [callee for callee in callees if callee in self.duplicable]
            moved_in = filter(self._is_last_use, callees)
            if all(map(_can_duplicate, ops)) and all(callee in self.duplicable for callee in moved_in):
                self.duplicable.add(function)
        require_bounded(self.order, copied)

    def _is_last_use(self, function: FuncOp) -> bool:
        return is_private(function) and self.uses[function.sym_name.data] == 1

    def _callee(self, op: Operation) -> FuncOp | None:
        if not isinstance(op, func.CallOp | tf.CallOp):
            return None
        (callee,) = called_functions(op, self.symbols)
        if callee not in self.inlinable:
            return None
        kept_apart = attrs.get_bool(callee, "tf._noinline") and not attrs.has(callee, "tf._XlaMustCompile")
        if kept_apart and isinstance(op, tf.CallOp):
            return None
        declared = (*functions.input_types(callee), *functions.output_types(callee))
        # A cast between other types would convert the values.
        fits = all(map(types.cast_compatible, (*op.operand_types, *op.result_types), declared))
        return callee if fits else None

    def run(self) -> bool:
        for function in self.order:
            self._erase_if_unused(function)
        # A public function stays, so it is flattened once, before it is copied.
        public = [function for function in reversed(self.order) if not is_private(function)]
        changed = False
        for function in (*public, *filter(is_private, self.order)):
            self._erase_if_unused(function)
            if function.parent is not None:
                changed |= self._inline_into(function)
        return changed

    def _erase_if_unused(self, function: FuncOp) -> None:
        is_defined = function.parent is not None and not function.is_declaration
        if is_defined and is_private(function) and not self.uses[function.sym_name.data]:
            self.uses.subtract(use_counts(function))
            self.symbols.erase(function)

    def _inline_into(self, function: FuncOp) -> bool:
        changed = False
        pending = list(walk(function.body))[::-1]
        while pending:
            if (callee := self._callee(call := pending.pop())) is None:
                continue
            move = self._is_last_use(callee)
            if move or callee in self.duplicable:
                self.uses.subtract(references(call))
                _keep_node_name(call)
                added = [inner for op in inline_call(call, callee, move=move) for inner in walk(op)]
                if move:
                    self.uses.subtract(references(callee))
                    self.symbols.erase(callee)
                else:
                    self.uses.update(name for op in added for name in references(op))
                pending += reversed(added)
                changed = True
        return changed


@dataclass(frozen=True)
class Inline(Pass):
    """Replace calls by the bodies of their functions, and erase the private functions that are left unused.

    These stay as calls: recursive functions, declarations, functions with `tf._noinline`, in executor form or
    of several blocks, and functions with several callers that hold a random or an unknown op.
    `default-pipeline` runs before each round of inlining and after the last; it may be empty. There are at
    most `max-iterations` rounds.
    """

    name = "inline"

    default_pipeline: str = "canonicalize"
    max_iterations: int = 4

    def _simplifiers(self) -> Sequence[Pass]:
        if self.default_pipeline in ("", "canonicalize"):
            return [make_pass(self.default_pipeline, {})] if self.default_pipeline else []
        from ..pipeline_text import parse_pipeline  # Importing lark takes a tenth of a short run.

        return parse_pipeline(self.default_pipeline)

    def run(self, module: ModuleOp) -> None:
        simplifiers = self._simplifiers()
        for step in simplifiers:
            step.run(module)
        for _ in range(max(self.max_iterations, 1)):
            with keeping_dependencies(module, Effects(SymbolTable(module))):
                changed = _Inliner(module).run()
            if not changed:
                break
            for step in simplifiers:
                step.run(module)
