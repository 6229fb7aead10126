"""What the StableHLO ops share. Each has one rule, `infer`, that serves its constructor and its verifier."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, TypeVar, cast

from xdsl.dialects.builtin import (
    AnyFloat,
    ComplexType,
    DenseArrayBase,
    IntegerType,
    LocationAttr,
    Signedness,
    TensorType,
    i1,
    i64,
)
from xdsl.ir import Attribute, Operation, OpResult, Region, SSAValue, SSAValues
from xdsl.irdl import OptionalDef, VariadicDef
from xdsl.traits import NoMemoryEffect

from ...ir import attrs, elements, types
from ...ir.diagnostics import OpError
from ...ir.dims import Contradiction, require
from ..base import Op, op_definition, traits_of

Sizes = tuple[int, ...]
Padding = Sequence[Sequence[int]]
"""A low and a high amount for each dimension."""
_AttributeT = TypeVar("_AttributeT", bound=Attribute)

_KIND_NAMES = {"b": "boolean", "i": "signed integer", "u": "unsigned integer", "f": "float", "c": "complex"}


def element_kind(type_: Attribute) -> str:
    """One of NumPy's letters `biufc`, or nothing for an element type that StableHLO lacks."""
    element = types.element_type(type_)
    if isinstance(element, IntegerType):
        is_unsigned = cast(IntegerType, element).signedness.data == Signedness.UNSIGNED
        return "b" if element == i1 else "u" if is_unsigned else "i"
    return "f" if isinstance(element, AnyFloat) else "c" if isinstance(element, ComplexType) else ""


def real_element(type_: Attribute) -> Attribute:
    element = types.element_type(type_)
    return cast(ComplexType[Any], element).element_type if isinstance(element, ComplexType) else element


def shape(value: SSAValue) -> Sizes:
    return cast(TensorType[Attribute], value.type).get_shape()


def element(value: SSAValue) -> Attribute:
    return types.element_type(value.type)


def require_kinds(value: SSAValue, kinds: str) -> None:
    if element_kind(value.type) not in kinds:
        allowed = " or ".join(_KIND_NAMES[kind] for kind in kinds)
        raise Contradiction(f"needs {allowed} elements, but gets '{value.type}'")


def require_same(what: str, found: Iterable[object]) -> None:
    first, *rest = found
    for other in rest:
        if other is not first and other != first:
            raise Contradiction(f"needs the same {what}, but gets {first} and {other}")


def require_axes(name: str, axes: Sequence[int], rank: int) -> None:
    require(all(0 <= axis < rank for axis in axes), f"has {name} {list(axes)} out of range for rank {rank}")
    require(len(set(axes)) == len(axes), f"has {name} {list(axes)} with a repeated dimension")


def without(sizes: Sequence[int], axes: Sequence[int]) -> list[int]:
    return [size for axis, size in enumerate(sizes) if axis not in axes]


def window_counts(
    sizes: Sequence[int],
    window: Sequence[int],
    strides: Sequence[int],
    padding: Padding,
    base_dilations: Sequence[int],
    window_dilations: Sequence[int],
) -> list[int]:
    require(
        min([*strides, *base_dilations, *window_dilations, 1]) > 0, "needs positive strides and dilations"
    )
    counts: list[int] = []
    for size, extent, stride, (low, high), base, rate in zip(
        sizes, window, strides, padding, base_dilations, window_dilations, strict=True
    ):
        padded, reach = low + high + (size and (size - 1) * base + 1), extent and (extent - 1) * rate + 1
        counts.append(0 if padded <= 0 or reach > padded else (padded - reach) // stride + 1)
    return counts


def _property(name: str, value: Any) -> Attribute:
    if isinstance(value, Attribute | bool):
        return attrs.to_attribute(value)
    if name == "padding":
        return elements.from_numbers([int(item) for pair in value for item in pair], (len(value), 2), i64)
    if isinstance(value, Iterable):
        return DenseArrayBase.from_list(i64, [int(item) for item in cast(Iterable[int], value)])
    return attrs.integer(int(value))


class HloOp(Op):
    """`TransposeOp(x, permutation=[1, 0])`. Give `result_type` where the operands do not imply it."""

    traits = traits_of(NoMemoryEffect())
    REGION_COUNT: ClassVar[int | None] = 0

    def __init__(
        self,
        *operands: SSAValue,
        result_type: Attribute | None = None,
        regions: Sequence[Region] = (),
        location: LocationAttr | None = None,
        **properties: Any,
    ):
        Operation.__init__(
            self,
            operands=operands,
            result_types=() if result_type is None else [result_type],
            properties={name: _property(name, each) for name, each in properties.items() if each is not None},
            regions=regions,
            location=location,
        )
        try:
            self._verify_structure()
            inferred = self.infer()
        except Contradiction as error:
            self.drop_all_references()
            raise Contradiction(f"'{self.name}' {error}") from None
        self.results = SSAValues(OpResult(type_, self, index) for index, type_ in enumerate(inferred))

    def infer(self) -> Sequence[Attribute]:
        """Check the specification's constraints, and give the result types. All shapes are static."""
        raise NotImplementedError

    def verify_(self) -> None:
        values = (*self.operands, *self.results, *self._region_values())
        try:
            self._verify_structure()
            for value in values:
                if types.shape_of(value.type) is None or not element_kind(value.type):
                    raise Contradiction(f"needs ranked tensors of numbers, but has '{value.type}'")
            if any(types.static_shape(value.type) is None for value in values):
                return  # We emit none, and leave them to the consumer.
            inferred = tuple(self.infer())
        except Contradiction as error:
            raise OpError(self, str(error)) from None
        if inferred != tuple(self.result_types):
            expected = ", ".join(f"'{type_}'" for type_ in inferred) or "no results"
            self.fail(f"has result types that differ from the inferred {expected}")

    def _region_values(self) -> list[SSAValue]:
        blocks = [block for region in self.regions for block in region.blocks]
        ends = [block.last_op for block in blocks if block.last_op is not None]
        return [*(arg for block in blocks for arg in block.args), *(v for end in ends for v in end.operands)]

    def _verify_structure(self) -> None:
        definition = self.get_irdl_definition()
        fixed = sum(not isinstance(each, VariadicDef) for _, each in definition.operands)
        if len(self.operands) < fixed or len(self.operands) > fixed == len(definition.operands):
            raise Contradiction(f"cannot take {len(self.operands)} operands")
        for name, each in definition.properties.items():
            if name not in self.properties and not isinstance(each, OptionalDef):
                raise Contradiction(f"requires attribute '{name}'")
        if self.REGION_COUNT is not None and len(self.regions) != self.REGION_COUNT:
            raise Contradiction(f"needs {self.REGION_COUNT} regions, but has {len(self.regions)}")
        for region in self.regions:
            is_ended = len(region.blocks) == 1 and isinstance(region.block.last_op, self.TERMINATOR or ())
            require(is_ended, "needs regions of one block that ends with 'stablehlo.return'")

    @property
    def stated(self) -> SSAValue:
        """The result, for an op whose operands do not imply its type."""
        require(len(self.results) == 1, "requires one result")
        return self.results[0]

    def typed(self, name: str, kind: type[_AttributeT]) -> _AttributeT:
        if not isinstance(found := self.properties.get(name), kind):
            raise Contradiction(f"needs attribute '{name}' to be a #{kind.name}")
        return found

    def integer(self, name: str) -> int:
        if (found := attrs.get_int(self, name)) is None:
            raise Contradiction(f"needs attribute '{name}' to be an integer")
        return found

    def ints(self, name: str, count: int | None = None) -> list[int]:
        """Absent strides and dilations are ones."""
        if (found := self.properties.get(name)) is None:
            return [1] * (count or 0)
        is_array = isinstance(found, DenseArrayBase) and cast(DenseArrayBase[Any], found).elt_type == i64
        require(is_array, f"needs attribute '{name}' to be an array<i64>")
        items = attrs.get_ints(self, name) or []
        require(count in (None, len(items)), f"needs {count} items in '{name}', but has {len(items)}")
        return items

    def pairs(self, count: int) -> Padding:
        if (found := self.properties.get("padding")) is None:
            return [(0, 0)] * count
        fits = elements.is_numbers(found) and found.type == types.tensor_type((count, 2), i64)
        require(fits, f"needs attribute 'padding' to be a tensor<{count}x2xi64>")
        items = elements.to_ints(found) or []
        return list(zip(items[::2], items[1::2], strict=True))


OPS: dict[str, type[HloOp]] = {}
"""By the name without the dialect."""
_OpT = TypeVar("_OpT", bound=HloOp)


def hlo_op(cls: type[_OpT]) -> type[_OpT]:
    OPS[cls.name.removeprefix("stablehlo.")] = defined = op_definition(cls)
    return defined
