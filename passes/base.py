"""The kinds of pass. Each is a frozen dataclass: its fields are its options, its docstring is its help."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import RewritePattern

from tfdialect.dialects.buffers import Buffers
from tfdialect.dialects.forms import Form, require_form
from tfdialect.dialects.hooks import parameters
from tfdialect.ir.diagnostics import OpError, try_each
from tfdialect.ir.limits import room_for_nesting
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk
from tfdialect.rewrite.driver import Driver
from tfdialect.rewrite.pattern import Pattern, listening


@dataclass(frozen=True)
class Pass(ModulePass):
    """A pass over a whole module."""

    requires: ClassVar[Form] = Form.ANY
    """The forms of control flow that it takes."""

    @abstractmethod
    def run(self, module: ModuleOp) -> None:
        """Change `module`, or raise a CompileError that says which op is in the way and why."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with room_for_nesting():
            require_form(op, self.requires, self.name)
            self.run(op)


@dataclass(frozen=True)
class FunctionPass(Pass):
    """A pass that changes one function at a time. An error in one does not hide those in the others."""

    @abstractmethod
    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None: ...

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        try_each(symbols.defined(), lambda function: self.run_on_function(function, symbols))


def _given(pattern: RewritePattern, values: Mapping[str, object]) -> RewritePattern:
    if not isinstance(pattern, Pattern):
        return pattern
    wanted = ((name, values[name]) for name in parameters(pattern.function).keywords if name in values)
    return replace(pattern, options=(*pattern.options, *wanted))


@dataclass(frozen=True)
class PatternPass(FunctionPass):
    """Applies `patterns` until none applies. A pattern's keyword parameters get the pass's options."""

    patterns: ClassVar[Sequence[RewritePattern]] = ()
    inner_first: ClassVar[bool] = False
    keeps_unused_ops: ClassVar[bool] = False
    """Otherwise an op with no effects goes when a rewrite takes its last use."""

    def patterns_for(self, op: Operation) -> Sequence[RewritePattern]:
        """Those to try on every op of this name."""
        chosen = (
            each for each in self.patterns if not isinstance(each, Pattern) or isinstance(op, each.root)
        )
        return [_given(each, vars(self)) for each in chosen]

    def goes_backwards(self) -> bool:
        return self.inner_first

    def rewrite(self, root: Operation, symbols: SymbolTable, **analyses: object) -> None:
        """Apply the patterns inside `root`. They may ask for `analyses` by keyword too."""

        def patterns(op: Operation) -> list[RewritePattern]:
            return [_given(each, analyses) for each in self.patterns_for(op)]

        is_dead: Callable[[Operation], bool] | None = (lambda op: False) if self.keeps_unused_ops else None
        Driver(patterns, symbols, Buffers(root), is_dead, top_down=not self.goes_backwards()).run(root)

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        self.rewrite(function, symbols)


@dataclass(frozen=True)
class ConversionPass(PatternPass):
    """A `PatternPass` that must get rid of some ops. One error lists each that is left, and why."""

    @abstractmethod
    def is_legal(self, op: Operation) -> bool: ...

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        reasons: dict[Operation, str | None] = {}
        with listening(lambda _, op, reason: reasons.update({op: reason})):
            super().run_on_function(function, symbols)

        def refuse(op: Operation) -> None:
            raise OpError(op, f"cannot be converted: {reasons.get(op) or 'no pattern takes it'}")

        try_each([op for op in walk(function.body) if not self.is_legal(op)], refuse)


@dataclass(frozen=True)
class Pipeline(Pass):
    """A named list of passes. The commands verify, time and print after each one of them."""

    @abstractmethod
    def passes(self) -> Sequence[Pass]: ...

    def run(self, module: ModuleOp) -> None:
        for step in self.passes():
            step.run(module)
