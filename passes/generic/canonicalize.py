"""`-canonicalize`. The patterns of a `tf` op are in its definition."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Literal

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.folder import Folder
from xdsl.ir import Operation, Region
from xdsl.pattern_rewriter import RewritePattern
from xdsl.traits import ConstantLike, HasCanonicalizationPatternsTrait, HasFolder, IsTerminator

from tfdialect.context import TFContext
from tfdialect.dialects import tf
from tfdialect.dialects.executor import GraphOp
from tfdialect.ir.diagnostics import CompileError, try_each
from tfdialect.ir.symbols import SymbolTable, references
from tfdialect.ir.traversal import ops_of_type, reachable
from tfdialect.rewrite.canonical import all_patterns, canonical_patterns
from tfdialect.rewrite.constants import gather_constants
from tfdialect.rewrite.driver import Driver
from tfdialect.rewrite.pattern import Outcome, Pattern, Rewriter, pattern

from ..analysis.effects import Effects
from ..base import FunctionPass
from ..transforms.dependencies import keeping_dependencies
from . import structure_patterns


def _erase_unreachable_blocks(body: Region) -> None:
    reached = reachable([body.blocks[0]], lambda block: block.last_op.successors if block.last_op else ())
    for block in [block for block in body.blocks if block not in reached]:
        body.detach_block(block).drop_all_references()


def _is_dead(effects: Effects, op: Operation) -> bool:
    for result in op.results:
        if result.first_use is not None:
            return False
    # Unused graph nodes are left to graph pruning, and control flow to the passes that know it.
    if op.regions or op.name.startswith("tf_executor.") or op.has_trait(IsTerminator):
        return False
    if references(op) and not (isinstance(op, tf.TFOp) and op.is_declared("pure")):
        return False
    return effects.is_removable(op)


def _only(driver: Driver, *, graphs: bool) -> Driver:
    """A driver that rewrites only graphs, or only the other ops."""

    def patterns(op: Operation) -> Iterable[RewritePattern]:
        return driver.patterns(op) if isinstance(op, GraphOp) == graphs else ()

    return replace(driver, patterns=patterns)


@cache
def _folder() -> Folder:
    return Folder(TFContext())


@pattern
def fold_interface(op: Operation, rw: Rewriter) -> Outcome:
    """For an op of another dialect, which folds as xDSL's do."""
    if op.has_trait(ConstantLike) or (folded := _folder().try_fold(op)) is None:
        return None
    for constant in folded[1]:
        rw.add(constant)
    return folded[0] if folded[0] != list(op.results) else None


@dataclass(frozen=True)
class Canonicalize(FunctionPass):
    """Fold constants, drop unused ops and simplify the rest, until nothing changes.

    Constants are merged and moved to the start of their function or island. Old ops become their newer
    versions, If and Case on a constant become the branch taken, and a graph of one island becomes plain ops.
    Nothing stateful or random is folded, nor an op whose result would be much larger than its operands.

    Floating-point results may round differently, and `x + 0` is `x` even for -0.0. The few patterns that
    change more than that, such as `not (x < y)` to `x >= y`, which differs on NaN, warn where they apply.
    `exact`, which the pipelines set, leaves out those and the ones that change a gradient.

    `max-iterations` limits the sweeps over a function (-1 for no limit), and `test-convergence` makes it an
    error to reach that limit. `max-num-rewrites` limits the rewrites in a sweep, and `top-down=false` sweeps
    from the last op. Unreachable blocks go unless `region-simplify=disabled`. `disable-patterns` and
    `enable-patterns` choose patterns by name, such as `AddToAddV2`.
    """

    name = "canonicalize"

    top_down: bool = True
    region_simplify: Literal["disabled", "normal", "aggressive"] = "normal"
    max_iterations: int = 10
    max_num_rewrites: int = -1
    test_convergence: bool = False
    disable_patterns: tuple[str, ...] = ()
    enable_patterns: tuple[str, ...] = ()
    exact: bool = False
    patterns: tuple[RewritePattern, ...] = field(default=(), metadata={"option": False})
    """A caller's own, which are tried on every op after ours."""

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        effects = Effects(symbols)
        driver = self.driver(effects)
        try_each(symbols.functions(), lambda function: self._converge(driver, effects, function))

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        self._converge(self.driver(effects := Effects(symbols)), effects, function)

    def driver(self, effects: Effects) -> Driver:
        """Its `run` takes one function at a time, and keeps what it learns of callees for the next."""
        for name in (*self.disable_patterns, *self.enable_patterns):
            if all(name != each.name for each in (*all_patterns(), *structure_patterns.PATTERNS)):
                raise CompileError(f"pass '{self.name}' has no pattern '{name}'")

        def patterns_for(op: Operation) -> list[RewritePattern]:
            if isinstance(op, tf.TFOp):
                own = canonical_patterns(type(op))
            else:
                traits = op.get_traits_of_type(HasCanonicalizationPatternsTrait)
                own = [each for trait in traits for each in trait.get_patterns(type(op))]
                own += [fold_interface] if op.has_trait(HasFolder, value_if_unregistered=False) else []
                own += [each for each in structure_patterns.PATTERNS if isinstance(op, each.root)]
            used = (each for each in own if not isinstance(each, Pattern) or self._uses(each))
            return [*used, *self.patterns]

        return Driver(
            patterns_for,
            effects.symbols,
            buffers=effects.buffers,
            is_dead=partial(_is_dead, effects),
            before_sweep=self._tidy,
            ignores_gradients=not self.exact,
            top_down=self.top_down,
            max_sweeps=self.max_iterations,
            max_rewrites=self.max_num_rewrites,
        )

    def _uses(self, pattern: Pattern) -> bool:
        is_enabled = not self.enable_patterns or pattern.name in self.enable_patterns
        return (
            is_enabled and pattern.name not in self.disable_patterns and (pattern.is_exact or not self.exact)
        )

    def _tidy(self, function: Operation) -> None:
        if self.region_simplify != "disabled":
            _erase_unreachable_blocks(function.regions[0])
        gather_constants(function)

    def _converge(self, driver: Driver, effects: Effects, function: FuncOp) -> None:
        with keeping_dependencies(function, effects) as has_dependencies:
            # The nodes of a graph stay until their dependencies are safe.
            converged = (_only(driver, graphs=False) if has_dependencies else driver).run(function)
        if has_dependencies:
            _only(driver, graphs=True).run(function)
            if not ops_of_type(function, GraphOp):
                converged = driver.run(function)
        if not converged and self.test_convergence:
            name = function.sym_name.data
            raise CompileError(
                f"@{name} did not converge with max-iterations={self.max_iterations}", function
            )
