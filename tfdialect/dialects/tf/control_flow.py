"""The `tf` ops that hold regions or run functions."""

from collections.abc import Sequence
from itertools import combinations, starmap
from typing import TYPE_CHECKING, ClassVar

from xdsl.dialects.builtin import SymbolRefAttr, i1
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, SSAValue
from xdsl.traits import IsTerminator, NoMemoryEffect

from ...ir import attrs, functions, types
from ...ir.diagnostics import CompileError
from ..base import terminator_of, traits_of
from ..leniency import was_graph
from . import checks
from .op import TFOp

if TYPE_CHECKING:
    from ...ir.symbols import SymbolTable


class YieldOp(TFOp):
    name = "tf.Yield"
    traits = traits_of(IsTerminator(), NoMemoryEffect())

    def verify_(self) -> None:
        parent = self.parent_op()
        if not isinstance(parent, RegionOp):
            parents = "tf.CaseRegion, tf.IfRegion, tf.WhileRegion, tf.GeneratorDatasetRegion"
            self.fail(f"expects parent op to be one of '{parents}'")


class FunctionalOp(TFOp):
    """An op that runs functions on its operands: If, Case, While or a call."""

    first_argument: ClassVar[int] = 0
    """The operand that the functions get first. Those before it select a function."""
    function_attributes: ClassVar[tuple[str, ...]]

    @property
    def arguments(self) -> Sequence[SSAValue]:
        return self.operands[self.first_argument :]

    def function_references(self) -> list[Attribute]:
        return [self.properties[name] for name in self.function_attributes]

    def functions(self, symbols: "SymbolTable") -> list[FuncOp]:
        """Then and else; the branches in order; condition and body; or the callee."""
        return [symbols.callee(self, reference) for reference in self.function_references()]

    def set_functions(self, references: Sequence[SymbolRefAttr]) -> None:
        self.properties.update(zip(self.function_attributes, references, strict=True))

    def verify_references(self, symbols: "SymbolTable") -> None:
        """As the branches of an If or a Case."""
        branches: list[Sequence[Attribute]] = []
        for index, reference in enumerate(self.function_references()):
            name = f"branch #{index}" if isinstance(self, CaseOp) else f"'{self.function_attributes[index]}'"
            if (function := symbols.get(attrs.as_symbol(reference))) is None:
                self.fail(f"expects {name} ({reference}) to point to a defined function")
            branches.append(inputs := functions.input_types(function))
            checks.require_compatible(self, f"{name} input", inputs, "input", self.operand_types[1:])
            outputs = functions.output_types(function)
            checks.require_compatible(self, f"{name} result", outputs, "result", self.result_types)
        for index, listed in enumerate(zip(*branches, strict=True)):
            agree = all(starmap(types.cast_compatible, combinations(dict.fromkeys(listed), 2)))
            if not agree and not was_graph(self):  # A branch may be there for just one shape.
                shown = ", ".join(map(str, listed))
                self.fail(
                    f"expects all branch input type(s) ({shown}) at index {index} to be cast compatible"
                )


class ControlFlowOp(FunctionalOp):
    """An If, a Case or a While, which unlike a call may leave a function out."""

    is_stateless: bool


class IfOp(ControlFlowOp):
    name = "tf.If"
    cond: SSAValue
    first_argument = 1
    function_attributes = ("then_branch", "else_branch")


class CaseOp(ControlFlowOp):
    name = "tf.Case"
    branch_index: SSAValue
    first_argument = 1

    def function_references(self) -> list[Attribute]:
        return list(attrs.get_list(self, "branches") or ())

    def set_functions(self, references: Sequence[SymbolRefAttr]) -> None:
        self.properties["branches"] = attrs.array(references)

    def verify_(self) -> None:
        super().verify_()
        checks.require_scalar(self, self.branch_index.type, "branch_index")


class WhileOp(ControlFlowOp):
    name = "tf.While"
    function_attributes = ("cond", "body")

    def verify_references(self, symbols: "SymbolTable") -> None:
        for role, name in zip(
            ("cond", "body"), map(attrs.as_symbol, self.function_references()), strict=True
        ):
            if symbols.get(name) is None:
                self.fail(f"{role} refers to an undefined function : {name}")
        condition, body = self.functions(symbols)
        if len(functions.output_types(condition)) != 1:
            self.fail("requires cond function to have exactly one result")
        inputs = functions.input_types(condition), functions.input_types(body)
        checks.verify_loop(self, *inputs, functions.output_types(body))


class CallOp(FunctionalOp):
    """A call of the function in `f`."""

    function_attributes = ("f",)

    def verify_references(self, symbols: "SymbolTable") -> None:
        checks.verify_call(self, symbols, len(self.operands))


class PartitionedCallOp(CallOp):
    name = "tf.PartitionedCall"


class StatefulPartitionedCallOp(CallOp):
    name = "tf.StatefulPartitionedCall"


class LegacyCallOp(CallOp):
    """A node whose op is the name of a library function."""

    name = "tf.LegacyCall"


class RegionOp(TFOp):
    """Control flow whose bodies are regions, which may use any value that is visible around them."""

    TERMINATOR = YieldOp

    def yielded(self, region: int) -> Sequence[SSAValue]:
        return terminator_of(self.regions[region]).operands

    def verify_(self) -> None:
        super().verify_()
        if not isinstance(self, CaseRegionOp):
            self.require_count("region", len(self.regions), len(self.region_names))
        self.require_single_blocks(*self.region_names)
        for last in map(terminator_of, self.regions):
            if not last.has_trait(IsTerminator):
                raise CompileError(f"block with no terminator, has '{last.name}'", last)

    def verify_branches(self) -> None:
        for index, region in enumerate(self.regions):
            if region.block.args:
                self.fail(f"region #{index} should have no arguments")
            yielded = [value.type for value in self.yielded(index)]
            is_if = isinstance(self, IfRegionOp)
            if is_if and len(yielded) != len(self.results):
                self.fail(
                    f"region control flow edge from Region #{index} to parent results: source has "
                    f"{len(yielded)} operands, but target successor needs {len(self.results)}"
                )
            name = ("then", "else")[index] if is_if else f"branch #{index}"
            checks.require_compatible(self, f"{name} result", yielded, "result", self.result_types)


class IfRegionOp(RegionOp):
    name = "tf.IfRegion"
    cond: SSAValue
    is_stateless: bool
    region_names = ("then_branch", "else_branch")

    def verify_(self) -> None:
        super().verify_()
        self.verify_branches()


class CaseRegionOp(RegionOp):
    name = "tf.CaseRegion"
    branch_index: SSAValue
    is_stateless: bool
    region_names = ("branches",)

    def verify_(self) -> None:
        super().verify_()
        if not self.regions:
            self.fail("expects to have at least 1 region")
        checks.require_scalar(self, self.branch_index.type, "branch_index")
        self.verify_branches()


class WhileRegionOp(RegionOp):
    name = "tf.WhileRegion"
    is_stateless: bool
    region_names = ("cond", "body")

    def verify_(self) -> None:
        super().verify_()
        # After the predicate, the condition may pass its arguments on.
        if len(self.yielded(0)) not in (1, 1 + len(self.operands)):
            self.fail("condition should yield a tensor<i1> and forward the arguments")
        if tuple(self.yielded(0)[1:]) not in ((), self.regions[0].block.args):
            self.fail("arguments on condition block aren't forwarded to yield")
        predicate = self.yielded(0)[0].type
        if types.element_type(predicate) != i1 or types.shape_of(predicate) not in (None, ()):
            self.fail("condition should have a single tensor<i1> result")
        condition, body = (region.block.arg_types for region in self.regions)
        checks.verify_loop(self, condition, body, [value.type for value in self.yielded(1)])


class GeneratorDatasetRegionOp(RegionOp):
    name = "tf.GeneratorDatasetRegion"
    region_names = ("init", "next", "finalize")
