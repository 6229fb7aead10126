"""The `tf` ops that hold regions or run functions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from xdsl.dialects.builtin import SymbolRefAttr, i1
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, SSAValue
from xdsl.traits import IsTerminator, NoMemoryEffect

from ...ir import attrs, functions, types
from ..base import terminator_of, traits_of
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
            self.fail("expects parent op to be one of 'tf.CaseRegion, tf.IfRegion, tf.WhileRegion'")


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
        for function in self.functions(symbols):
            name = f"function @{function.sym_name.data}"
            self.require_compatible(
                f"{name} input", functions.input_types(function), self.arguments, "operand"
            )
            self.require_compatible(
                f"{name} result", functions.output_types(function), self.results, "result"
            )

    def require_compatible(
        self, what: str, expected: Sequence[Attribute], values: Sequence[SSAValue], noun: str
    ) -> None:
        checks.require_compatible(self, what, expected, noun, [value.type for value in values])


class IfOp(FunctionalOp):
    name = "tf.If"
    cond: SSAValue
    is_stateless: bool
    first_argument = 1
    function_attributes = ("then_branch", "else_branch")


class CaseOp(FunctionalOp):
    name = "tf.Case"
    branch_index: SSAValue
    is_stateless: bool
    first_argument = 1

    def function_references(self) -> list[Attribute]:
        return list(attrs.get_list(self, "branches") or ())

    def set_functions(self, references: Sequence[SymbolRefAttr]) -> None:
        self.properties["branches"] = attrs.array(references)

    def verify_(self) -> None:
        super().verify_()
        if not self.function_references():
            self.fail("expects to have at least 1 branch")
        checks.require_scalar(self, self.branch_index.type, "branch_index")


class WhileOp(FunctionalOp):
    name = "tf.While"
    is_stateless: bool
    function_attributes = ("cond", "body")

    def verify_references(self, symbols: "SymbolTable") -> None:
        condition, body = self.functions(symbols)
        if len(functions.output_types(condition)) != 1:
            self.fail("requires cond function to have exactly one result")
        inputs = functions.input_types(condition), functions.input_types(body)
        checks.verify_loop(self, *inputs, functions.output_types(body))


class CallOp(FunctionalOp):
    """A call of the function in `f`."""

    function_attributes = ("f",)

    def verify_references(self, symbols: "SymbolTable") -> None:
        name = attrs.get_symbol(self, "f")
        if (function := symbols.get(name)) is None:
            self.fail(f"'f' attribute refers to an undefined function: @{name}")
        for noun, found, expected in (
            ("argument", self.operands, functions.input_types(function)),
            ("result", self.results, functions.output_types(function)),
        ):
            if len(found) != len(expected):
                self.fail(
                    f"{noun} count mismatch: 'args' has {len(found)} {noun}(s), "
                    f"but '@{name}' expects {len(expected)}"
                )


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

    def verify_branches(self) -> None:
        for index, region in enumerate(self.regions):
            if region.block.args:
                self.fail(f"region #{index} should have no arguments")
            yielded = [value.type for value in self.yielded(index)]
            checks.require_compatible(self, f"branch #{index} result", yielded, "result", self.result_types)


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
        predicate = self.yielded(0)[0].type
        if types.element_type(predicate) != i1 or types.shape_of(predicate) not in (None, ()):
            self.fail("condition should yield a tensor<i1>")
        condition, body = (region.block.arg_types for region in self.regions)
        checks.verify_loop(self, condition, body, [value.type for value in self.yielded(1)])


class GeneratorDatasetRegionOp(RegionOp):
    name = "tf.GeneratorDatasetRegion"
    region_names = ("init", "next", "finalize")
