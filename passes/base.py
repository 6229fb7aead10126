"""The kinds of pass. Each is a frozen dataclass: its fields are its options, its docstring is its help."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass

from tfdialect.ir.diagnostics import try_each
from tfdialect.ir.limits import room_for_nesting
from tfdialect.ir.symbols import SymbolTable


@dataclass(frozen=True)
class Pass(ModulePass):
    """A pass over a whole module."""

    @abstractmethod
    def run(self, module: ModuleOp) -> None:
        """Change `module`, or raise a CompileError that says which op is in the way and why."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with room_for_nesting():
            self.run(op)


@dataclass(frozen=True)
class FunctionPass(Pass):
    """A pass that changes one function at a time. An error in one does not hide those in the others."""

    @abstractmethod
    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None: ...

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        defined = [function for function in symbols.functions() if not function.is_declaration]
        try_each(defined, lambda function: self.run_on_function(function, symbols))


@dataclass(frozen=True)
class Pipeline(Pass):
    """A named list of passes. The commands verify, time and print after each one of them."""

    @abstractmethod
    def passes(self) -> Sequence[Pass]: ...

    def run(self, module: ModuleOp) -> None:
        for step in self.passes():
            step.run(module)
