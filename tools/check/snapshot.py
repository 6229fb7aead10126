"""Checks that a pass has not changed what a module computes, by running it before and after."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects.effects import Effect
from tfdialect.dialects.executor import GraphOp, graph_of
from tfdialect.dialects.executor.graph_view import GraphView
from tfdialect.dialects.executor.interface import fetched_names, is_open_graph, output_nodes
from tfdialect.dialects.op_effects import own_effects
from tfdialect.ir import attrs, functions, types
from tfdialect.ir.diagnostics import CompileError, handling_warnings
from tfdialect.ir.locations import node_name
from tfdialect.ir.node_names import MAIN
from tfdialect.ir.symbols import SymbolTable, is_private
from tfdialect.ir.traversal import walk
from tfdialect.passes.analysis.fetches import SEPARATE_FETCHES
from tfdialect.rewrite.edit import clone
from tfdialect.runtime.entry import Entry, Selection, canonical
from tfdialect.runtime.kernels import KernelError
from tfdialect.runtime.saved_state import saved_state_of
from tfdialect.runtime.state import StepLimit, Unsupported
from tfdialect.translate.graphdef.exporter import export_graph
from tfdialect.translate.graphdef.importer import import_graph

from ..graph_files import is_exportable, lower_for_export
from .comparing import contents
from .differences import Difference, Outcome, describe, differences
from .hazards import new_hazard
from .invented import InventedState
from .inventor import Inventor

_TRIALS = 8
_ENOUGH_STEPS = 30_000
"""Once trials have taken this many steps, two of them will do."""
_GROUPS = 6
"""The outputs of an open graph are fetched in at most this many runs."""


def _fingerprint(root: Operation) -> list[object]:
    """Equal before and after a pass only if it has left `root` alone."""
    return [
        (op, op.parent, attrs.all_of(op), tuple(op.operands), op.operand_types, op.result_types)
        for op in walk(root)
    ]


class _Unchecked(Exception):
    """Why no verdict can be given."""


@dataclass
class Verdict:
    checked: list[str] = field(default_factory=list[str])
    unchecked: dict[str, str] = field(default_factory=dict[str, str])
    """The reason for each function."""


class Snapshot:
    """A module as it was before a pass."""

    def __init__(self, module: ModuleOp):
        self.before = clone(module)
        self._fingerprints = {
            each.sym_name.data: _fingerprint(each) for each in SymbolTable(module).functions()
        }

    def compare(self, after: ModuleOp, pass_name: str) -> Verdict:
        """Raises a CompileError for a difference. Functions that the pass cannot affect are left out."""
        old, new, verdict = SymbolTable(self.before), SymbolTable(after), Verdict()
        _require_no_hazard(self.before, after, pass_name)
        changed = {
            name: None
            for name, fingerprint in self._fingerprints.items()
            if (function := new.get(name)) is None or _fingerprint(function) != fingerprint
        }
        affected, users = dict(changed), old.users()
        sizes: dict[FuncOp, int] = {}
        """The ops in each function and in what it calls."""
        largest = 4 * sum(map(len, self._fingerprints.values()))
        for function in old.callees_first():
            ops = list(walk(function))
            callees = [callee for op in ops for callee in old.callees(op)]
            sizes[function] = min(len(ops) + sum(sizes.get(callee, 0) for callee in callees), largest)
            if any(callee.sym_name.data in affected for callee in callees):
                affected[function.sym_name.data] = None
        covered: set[Operation] = set()
        for function in reversed(old.callees_first()):
            name, counterpart = function.sym_name.data, new.get(function.sym_name.data)
            if name not in affected or function.is_declaration:
                continue
            if counterpart is None:
                if name not in users and not is_private(function):
                    verdict.unchecked[name] = "the pass removed or renamed it"
            elif name in users and name != MAIN and (is_private(function) or function in covered):
                # A pass may fit a function to its callers, so it is judged by them.
                if function in covered:
                    verdict.checked.append(name)
                elif name in changed:
                    verdict.unchecked[name] = "no run of its callers reached it"
            else:
                try:
                    pair = _Pair(self.before, function, after, counterpart, pass_name, sizes[function])
                    covered.update(pair.check())
                    if name == MAIN and _outputs(pair.old):
                        _compare_as_files(self.before, after, pass_name, sizes[function])
                    verdict.checked.append(name)
                except _Unchecked as reason:
                    verdict.unchecked[name] = str(reason)
        if not self._fingerprints and not all(isinstance(op, FuncOp) for op in after.ops):
            verdict.unchecked[""] = "its ops are not in a function"
        return verdict


def _require_no_hazard(before: ModuleOp, after: ModuleOp, pass_name: str) -> None:
    if (hazard := new_hazard(before, after)) is not None:
        raise CompileError(f"pass '{pass_name}' made a graph that TensorFlow would not run rightly").also(
            hazard
        )


def _as_file(module: ModuleOp) -> ModuleOp:
    """What TensorFlow would be given: there, only edges keep an order, and each fetch has its own effects."""
    if not is_exportable(module):
        lower_for_export(module := clone(module))
    return import_graph(export_graph(module))


def _compare_as_files(before: ModuleOp, after: ModuleOp, pass_name: str, size: int) -> None:
    try:
        with handling_warnings(lambda warning: None):
            old, new = _as_file(before), _as_file(after)
    except CompileError:
        return  # Not every form between two passes can be written.
    _require_no_hazard(old, new, pass_name)
    old_main, new_main = SymbolTable(old).get(MAIN), SymbolTable(new).get(MAIN)
    if old_main is not None and new_main is not None:
        with suppress(_Unchecked):
            _Pair(old, old_main, new, new_main, pass_name, 4 * size).check(each_fetch_only=True)


@dataclass
class _Side:
    """One version of a function, and what to ask of it."""

    module: ModuleOp
    entry: Entry
    argument_names: Sequence[str]
    fetches: Sequence[str] | None
    """None for a call."""
    everything: bool
    """Whether nodes that nothing fetches run too."""

    def __post_init__(self) -> None:
        self._wanted = {name: found for name in self.fetches or () if (found := self.entry.find(name))}
        wanted = None if self.fetches is None else list(self._wanted.values())
        self._selection = Selection(self.module, self.entry, (), wanted, self.everything)

    def run(self, inventor: Inventor, max_steps: int) -> Outcome:
        runtime, arguments = InventedState(inventor), self.entry.function.args
        self.runtime = runtime
        """That of the last run, even if it failed."""
        feeds: dict[SSAValue, object] = {
            each: runtime.input(name, each.type)
            for name, each in zip(self.argument_names, arguments, strict=True)
        }
        run, returned = self._selection.run(runtime, feeds, max_steps)
        if self.fetches is None:
            return Outcome(runtime, {f"result #{n}": value for n, value in enumerate(returned)}, run.steps)
        tensors = {name: each for name, each in self._wanted.items() if isinstance(each, SSAValue)}
        results = {name: run.fetched[each] for name, each in tensors.items() if each in run.fetched}
        return Outcome(runtime, results, run.steps)


def _outputs(entry: Entry) -> list[str]:
    graph = graph_of(entry.function)
    if graph is None or not is_open_graph(entry.function):
        return [*entry.declared.outputs, *entry.declared.control_outputs]
    view = GraphView(graph)
    return [name for node in output_nodes(entry.function, view) if (name := node_name(view.ops[node]))]


class _Pair:
    """A function before and after a pass."""

    def __init__(
        self, before: ModuleOp, old: FuncOp, after: ModuleOp, new: FuncOp, pass_name: str, size: int
    ):
        self.modules, self.pass_name = (before, after), pass_name
        if new.is_declaration:
            raise _Unchecked("the pass removed its body")
        self.old, self.new = Entry(old), Entry(new)
        self.max_steps = 500 + 20 * size
        self.covered: dict[Operation, None] = {}

    def _sides(self, fetches: Sequence[str] | None, everything: bool) -> tuple[_Side, _Side]:
        by_position = fetches is None and not (self.old.declared.inputs and self.new.declared.inputs)
        names = self.old.argument_names if by_position else self.new.argument_names
        return (
            _Side(self.modules[0], self.old, self.old.argument_names, fetches, everything),
            _Side(self.modules[1], self.new, names, fetches, everything),
        )

    def _same_signature(self) -> bool:
        old, new = self.old.function, self.new.function
        return all(
            len(side(old)) == len(side(new)) and all(map(types.cast_compatible, side(old), side(new)))
            for side in (functions.input_types, functions.output_types)
        )

    def _questions(self) -> Iterator[tuple[Sequence[str] | None, bool]]:
        """What to fetch in each comparison, and whether unfetched nodes may be left out of it."""
        old, new = self.old, self.new
        names = [name for name in _outputs(new) or _outputs(old) if old.find(name) and new.find(name)]
        if is_open_graph(old.function) and is_open_graph(new.function):
            # An effect in a v1 branch that becomes part of an If runs whenever the If does.
            outputs = set(_outputs(old))
            effects = [name for name in names if name not in outputs]
            for start in range(min(len(names), _GROUPS)):
                yield names[start::_GROUPS] + effects, False
            yield names, True
        elif is_open_graph(old.function) and (_outputs(new) or not new.result_names):
            yield names, True
        elif self._same_signature():
            yield None, True
        elif names and {*map(canonical, new.argument_names)} <= {*map(canonical, old.argument_names)}:
            yield names, True
        else:
            raise _Unchecked("the pass changed its signature")

    def check(self, *, each_fetch_only: bool = False) -> dict[Operation, None]:
        """Gives the functions that ran."""
        reasons: list[str] = []
        for fetches, everything in self._questions():
            if everything and each_fetch_only:
                continue
            try:
                self._ask(fetches, everything)
            except _Unchecked as reason:
                if fetches and not everything:
                    reason = _Unchecked(f"for {', '.join(map(repr, fetches[:3]))}: {reason}")
                # That all nodes of an open graph can run at once is more than its users need.
                if not (everything and self.covered):
                    reasons.append(str(reason))
        if reasons:
            raise _Unchecked(reasons[0])
        return self.covered

    def _ask(self, fetches: Sequence[str] | None, everything: bool) -> None:
        if everything:
            # Nodes that nothing fetches may be run or dropped. A check that runs them says more.
            try:
                return self._trials(*self._sides(fetches, True))
            except (_Unchecked, CompileError):
                if not self._may_drop_unfetched_nodes(fetches):
                    raise
        return self._trials(*self._sides(fetches, False))

    def _may_drop_unfetched_nodes(self, fetches: Sequence[str] | None) -> bool:
        """An open graph that says nothing of its fetches may be asked for any node."""
        new = self.new.function
        if fetches and is_open_graph(new) and not fetched_names(new):
            return False
        return any(isinstance(op, GraphOp) for module in self.modules for op in walk(module))

    def _trials(self, old: _Side, new: _Side) -> None:
        passed, steps = 0, 0
        reason: _Unchecked | None = None
        for trial in range(_TRIALS):
            try:
                steps += self._trial(old, new, Inventor(trial, saved_state_of(new.module)))
                passed += 1
            except _Inconclusive:
                raise
            except _Unchecked as failure:
                reason = reason or failure
            if passed >= 2 and steps > _ENOUGH_STEPS:
                break
        if reason is not None and not passed:
            raise reason

    def _trial(self, old: _Side, new: _Side, inventor: Inventor) -> int:
        # The new version runs first: its types are the more precise, so the values invented for it fit both.
        after = _attempt(lambda: new.run(inventor, self.max_steps))
        before = _attempt(lambda: old.run(inventor, self.max_steps))
        if _is_deliberate(before) and not isinstance(after, CompileError):
            self._judge(old.runtime, new.runtime, [Difference(f"it runs after, and fails before: {before}")])
        if isinstance(before, CompileError):
            raise _Unchecked(f"it does not run before the pass: {_summary(before)}")
        if isinstance(after, StepLimit):
            after = _attempt(lambda: new.run(inventor, self.max_steps + 20 * before.steps))
        if isinstance(after, Unsupported):
            raise _Unchecked(_summary(after))
        if isinstance(after, CompileError):
            self._judge(old.runtime, new.runtime, [Difference(f"it runs before, and fails after: {after}")])
        else:
            self._judge(old.runtime, new.runtime, differences(before, after))
        self.covered.update(before.runtime.record.functions)
        return before.steps

    def _judge(self, old: InventedState, new: InventedState, found: Iterable[Difference]) -> None:
        excuse = None
        for difference in found:
            if rewritten := sorted(old.record.guessed.keys() ^ new.record.guessed.keys()):
                raise _Inconclusive(f"the result depends on {rewritten[0]}, which has no kernel")
            if old.record.misfits:
                op, type_, _ = old.record.misfits[0]
                raise _Unchecked(f"the inputs tried do not make '{op.name}' give its type, '{type_}'")
            if old.draws.keys() != new.draws.keys() and old.draws.total() == new.draws.total():
                raise _Inconclusive("the pass renamed a random op, which changes its numbers")
            if difference.only_lost_order and attrs.has(self.old.function, SEPARATE_FETCHES):
                excuse = "it had separate fetches in one sequence, and their order is not compared"
                continue
            if old.record.races and difference.needs_order:
                excuse = f"its uses of variable '{next(iter(old.record.races))}' are in no fixed order"
                continue
            name = self.old.function.sym_name.data
            error = CompileError(
                f"pass '{self.pass_name}' changed what @{name} computes: {difference.text}",
                difference.at or self.old.function,
            )
            starts = {f"variable '{key}'": old.initial_value(key) for key in old.variables}
            given = {**old.inputs, **starts}.items()
            inputs = [f"{key} = {describe(contents(value))}" for key, value in given if value is not None]
            raise error.note(f"with {'; '.join(inputs[:20]) or 'no inputs'}")
        if excuse is not None:
            raise _Inconclusive(excuse)


class _Inconclusive(_Unchecked):
    """The runs differ, but the pass may be right all the same."""


def _attempt(run: Callable[[], Outcome]) -> Outcome | CompileError:
    try:
        return run()
    except CompileError as error:
        return error


def _is_deliberate(outcome: Outcome | CompileError) -> bool:
    return isinstance(outcome, KernelError) and Effect.CHECKS in own_effects(outcome.op).effect


def _summary(error: CompileError) -> str:
    first = error.diagnostics[0]
    messages = (each.message for each in (first, *first.notes[:2]))
    return "it does not end" if isinstance(error, StepLimit) else "; ".join(messages)
