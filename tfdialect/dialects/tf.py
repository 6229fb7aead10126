"""The `tf` dialect. Any `tf.Name` is an op; the op table says what is known of it.

Only ops that hold regions, name functions or are constants have a class written out here.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, cast

from xdsl.dialects.builtin import LocationAttr, SymbolRefAttr, i1
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Dialect, Operation, OpTraits, Region, SSAValue
from xdsl.traits import Commutative, IsTerminator, NoMemoryEffect, OpTrait, Pure

from ..ir import attrs, elements, functions, types
from . import op_table, tf_checks
from .base import Op, terminator_of, traits_of
from .op_table import Declaration, Signature, Trait

if TYPE_CHECKING:
    from ..ir.symbols import SymbolTable

# Upstream calls these pure. But two placeholders are two inputs, and a callee may do anything.
_NOT_PURE = {"Placeholder", "PlaceholderWithDefault", "LegacyCall", "PartitionedCall", "BatchFunction"}


def _stock_traits(kind: str) -> tuple[OpTrait, ...]:
    declaration = op_table.declaration(kind)
    if declaration is None or "pure" not in declaration.traits or kind in _NOT_PURE:
        return ()
    signature = op_table.signature(kind)
    if signature is not None and signature.stateful:
        return ()
    # Not `Pure`, which also says that the op cannot fail and so may be run speculatively.
    return (NoMemoryEffect(), Commutative()) if "commutative" in declaration.traits else (NoMemoryEffect(),)


class _PropertyNames:
    """Reads the op table when an op is first made, not when its class is."""

    def __get__(self, instance: object, owner: "type[TFOp]") -> Collection[str]:
        declaration = op_table.declaration(owner.kind)
        owner.property_names = () if declaration is None else tuple(declaration.properties)
        return owner.property_names


_classes: dict[str, "type[TFOp]"] = {}


class TFOp(Op):
    """A TensorFlow op. Make one with `create`, and read its attributes with `attrs`."""

    kind: ClassVar[str]
    """The name in a GraphDef: `AddV2` for `tf.AddV2`."""

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            kind = cls.kind = cls.name.removeprefix("tf.")
            cls.property_names = cast(Any, _PropertyNames())
            if "traits" not in vars(cls):
                cls.traits = OpTraits(lambda: _stock_traits(kind))
            _classes[kind] = cls

    def __post_init__(self) -> None:
        super().__post_init__()
        if (declaration := self.declaration) is not None:
            for name, value in declaration.filled.items():
                self.properties.setdefault(name, value)

    @property
    def signature(self) -> Signature | None:
        return op_table.signature(self.kind)

    @property
    def declaration(self) -> Declaration | None:
        return op_table.declaration(self.kind)

    @property
    def is_unknown(self) -> bool:
        """Neither TensorFlow nor upstream's dialect has it: it is a user's custom op."""
        return self.signature is None and self.declaration is None

    def is_declared(self, trait: Trait) -> bool:
        """Whether upstream's dialect gives the op this trait."""
        return (declaration := self.declaration) is not None and trait in declaration.traits

    def attribute_or_default(self, name: str) -> Attribute | None:
        found = attrs.get(self, name)
        if found is None and (signature := self.signature) is not None and name in signature.attrs:
            return signature.attrs[name].default
        return found

    def operand_groups(self) -> dict[str, Sequence[SSAValue]]:
        """The operands by their declared names. Empty for an op that upstream's dialect does not declare."""
        groups = () if (declaration := self.declaration) is None else declaration.operands
        return tf_checks.split_groups(self, groups, tuple(self.operands), "operand")

    def result_groups(self) -> dict[str, Sequence[SSAValue]]:
        groups = () if (declaration := self.declaration) is None else declaration.results
        return tf_checks.split_groups(self, groups, self.results, "result")

    def result_names(self) -> Sequence[tuple[int, str]]:
        if not self.is_declared("names_results"):
            return ()
        names: list[tuple[int, str]] = []
        start = 0
        for name, values in self.result_groups().items():
            if values:
                names.append((start, name))
            start += len(values)
        return names

    def verify_(self) -> None:
        if (declaration := self.declaration) is not None:
            tf_checks.verify_declared(self, declaration)


class ConstOp(TFOp):
    name = "tf.Const"
    traits = traits_of(Pure())

    @property
    def value(self) -> elements.Elements:
        return cast(elements.Elements, self.properties["value"])

    def result_names(self) -> Sequence[tuple[int, str]]:
        return ((0, "cst"),)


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
        tf_checks.require_compatible(self, what, expected, noun, [value.type for value in values])


class IfOp(FunctionalOp):
    name = "tf.If"
    first_argument = 1
    function_attributes = ("then_branch", "else_branch")


class CaseOp(FunctionalOp):
    name = "tf.Case"
    first_argument = 1

    def function_references(self) -> list[Attribute]:
        return list(attrs.get_list(self, "branches") or ())

    def set_functions(self, references: Sequence[SymbolRefAttr]) -> None:
        self.properties["branches"] = attrs.array(references)

    def verify_(self) -> None:
        super().verify_()
        if not self.function_references():
            self.fail("expects to have at least 1 branch")
        tf_checks.require_scalar(self, self.operands[0].type, "branch_index")


class WhileOp(FunctionalOp):
    name = "tf.While"
    function_attributes = ("cond", "body")

    def verify_references(self, symbols: "SymbolTable") -> None:
        condition, body = self.functions(symbols)
        if len(functions.output_types(condition)) != 1:
            self.fail("requires cond function to have exactly one result")
        inputs = functions.input_types(condition), functions.input_types(body)
        tf_checks.verify_loop(self, *inputs, functions.output_types(body))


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

    terminator = YieldOp
    region_names: ClassVar[tuple[str, ...]]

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
            tf_checks.require_compatible(
                self, f"branch #{index} result", yielded, "result", self.result_types
            )


class IfRegionOp(RegionOp):
    name = "tf.IfRegion"
    region_names = ("then_branch", "else_branch")

    def verify_(self) -> None:
        super().verify_()
        self.verify_branches()


class CaseRegionOp(RegionOp):
    name = "tf.CaseRegion"
    region_names = ("branches",)

    def verify_(self) -> None:
        super().verify_()
        if not self.regions:
            self.fail("expects to have at least 1 region")
        tf_checks.require_scalar(self, self.operands[0].type, "branch_index")
        self.verify_branches()


class WhileRegionOp(RegionOp):
    name = "tf.WhileRegion"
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
        tf_checks.verify_loop(self, condition, body, [value.type for value in self.yielded(1)])


class GeneratorDatasetRegionOp(RegionOp):
    name = "tf.GeneratorDatasetRegion"
    region_names = ("init", "next", "finalize")


def op_class(kind: str) -> type[TFOp]:
    """The class of `tf.<kind>`. It is made on first use, for a user's custom op too."""
    if kind not in _classes:
        class_name = f"{kind}Op" if kind.isidentifier() else "CustomOp"  # An op's name may hold any bytes.
        type(class_name, (TFOp,), {"name": f"tf.{kind}", "__module__": __name__})
    return _classes[kind]


def create(
    kind: str,
    operands: Sequence[SSAValue] = (),
    result_types: Sequence[Attribute] = (),
    attributes: Mapping[str, attrs.Value] = {},
    location: LocationAttr | None = None,
    regions: Sequence[Region] = (),
) -> TFOp:
    """A new op, in no block: `create("MatMul", [a, b], [type_], {"transpose_a": True})`."""
    return op_class(kind).create(
        operands=operands,
        result_types=result_types,
        attributes={name: attrs.to_attribute(value) for name, value in attributes.items()},
        location=location,
        regions=regions,
    )


def constant(value: elements.Elements, location: LocationAttr | None = None) -> ConstOp:
    return ConstOp.create(result_types=[value.type], properties={"value": value}, location=location)


def constant_value(value: SSAValue) -> elements.Elements | None:
    """The tensor that `value` is, if a `tf.Const` or an `arith.constant` defines it."""
    owner = value.owner
    if isinstance(owner, Operation) and owner.name in ("tf.Const", "arith.constant"):
        found = owner.properties.get("value")
        return found if elements.is_elements(found) else None
    return None


def kind_of(op: object) -> str | None:
    """`AddV2` for a `tf.AddV2`, and None for anything that is not a `tf` op, such as a block."""
    return op.kind if isinstance(op, TFOp) else None


@cache
def dialect() -> Dialect:
    """The dialect with a class for every op in the table, for contexts that make none on demand."""
    return Dialect("tf", [op_class(kind) for kind in op_table.known_ops()])
