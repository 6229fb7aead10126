"""Constants, and the ops that work on each element. None of them broadcasts."""

from collections.abc import Sequence
from typing import Any, ClassVar, TypeVar, cast

from xdsl.dialects.builtin import ComplexType, f32, f64, i1, i64
from xdsl.ir import Attribute
from xdsl.irdl import operand_def, opt_prop_def, prop_def, result_def

from ...ir import elements, types
from ...ir.dims import Contradiction, require
from ..base import traits_of
from .attributes import ComparisonDirectionAttr, ComparisonTypeAttr, RngDistributionAttr
from .op import HloOp, element, element_kind, hlo_op, real_element, require_kinds, require_same, shape


@hlo_op
class ConstantOp(HloOp):
    name = "stablehlo.constant"
    value = prop_def()
    output = result_def()

    def infer(self) -> Sequence[Attribute]:
        if not elements.is_elements(self.value):
            raise Contradiction("needs attribute 'value' to be a tensor")
        return [self.value.type]

    def result_names(self) -> Sequence[tuple[int, str]]:
        return ((0, "cst"),)


class _Elementwise(HloOp):
    KINDS: ClassVar[str]
    result = result_def()

    def infer(self) -> Sequence[Attribute]:
        require_same("type for all operands", self.operand_types)
        require_kinds(self.operands[0], self.KINDS)
        return [self.operands[0].type]


class _Unary(_Elementwise):
    operand = operand_def()


class _Part(_Unary):
    """It gives real numbers for complex ones."""

    def infer(self) -> Sequence[Attribute]:
        return [types.with_element(type_, real_element(type_)) for type_ in super().infer()]


class _Binary(_Elementwise):
    lhs = operand_def()
    rhs = operand_def()


_ElementwiseT = TypeVar("_ElementwiseT", bound=_Elementwise)


def _define(base: type[_ElementwiseT], name: str, kinds: str) -> type[_ElementwiseT]:
    members = {"name": f"stablehlo.{name}", "KINDS": kinds, "__module__": __name__}
    members["__annotations__"] = cast(Any, {"KINDS": ClassVar[str]})
    return hlo_op(cast(type[_ElementwiseT], type(f"{name.title().replace('_', '')}Op", (base,), members)))


AbsOp = _define(_Part, "abs", "ifc")
CbrtOp = _define(_Unary, "cbrt", "fc")
CeilOp = _define(_Unary, "ceil", "f")
CosineOp = _define(_Unary, "cosine", "fc")
CountLeadingZerosOp = _define(_Unary, "count_leading_zeros", "iu")
ExponentialOp = _define(_Unary, "exponential", "fc")
ExponentialMinusOneOp = _define(_Unary, "exponential_minus_one", "fc")
FloorOp = _define(_Unary, "floor", "f")
ImagOp = _define(_Part, "imag", "fc")
LogOp = _define(_Unary, "log", "fc")
LogPlusOneOp = _define(_Unary, "log_plus_one", "fc")
LogisticOp = _define(_Unary, "logistic", "fc")
NegateOp = _define(_Unary, "negate", "iufc")
NotOp = _define(_Unary, "not", "biu")
PopcntOp = _define(_Unary, "popcnt", "iu")
RealOp = _define(_Part, "real", "fc")
RoundNearestAfzOp = _define(_Unary, "round_nearest_afz", "f")
RoundNearestEvenOp = _define(_Unary, "round_nearest_even", "f")
RsqrtOp = _define(_Unary, "rsqrt", "fc")
SignOp = _define(_Unary, "sign", "ifc")
SineOp = _define(_Unary, "sine", "fc")
SqrtOp = _define(_Unary, "sqrt", "fc")
TanOp = _define(_Unary, "tan", "fc")
TanhOp = _define(_Unary, "tanh", "fc")
AddOp = _define(_Binary, "add", "biufc")
AndOp = _define(_Binary, "and", "biu")
Atan2Op = _define(_Binary, "atan2", "fc")
DivideOp = _define(_Binary, "divide", "iufc")
MaximumOp = _define(_Binary, "maximum", "biufc")
MinimumOp = _define(_Binary, "minimum", "biufc")
MultiplyOp = _define(_Binary, "multiply", "biufc")
OrOp = _define(_Binary, "or", "biu")
PowerOp = _define(_Binary, "power", "iufc")
RemainderOp = _define(_Binary, "remainder", "iufc")
ShiftLeftOp = _define(_Binary, "shift_left", "iu")
ShiftRightArithmeticOp = _define(_Binary, "shift_right_arithmetic", "iu")
ShiftRightLogicalOp = _define(_Binary, "shift_right_logical", "iu")
SubtractOp = _define(_Binary, "subtract", "iufc")
XorOp = _define(_Binary, "xor", "biu")


@hlo_op
class IsFiniteOp(_Unary):
    name = "stablehlo.is_finite"
    KINDS: ClassVar[str] = "f"

    def infer(self) -> Sequence[Attribute]:
        return [types.with_element(type_, i1) for type_ in super().infer()]


@hlo_op
class ReducePrecisionOp(_Unary):
    name = "stablehlo.reduce_precision"
    KINDS: ClassVar[str] = "f"
    exponent_bits = prop_def()
    mantissa_bits = prop_def()

    def infer(self) -> Sequence[Attribute]:
        has_bits = self.integer("exponent_bits") > 0 and self.integer("mantissa_bits") >= 0
        require(has_bits, "needs positive exponent_bits, and mantissa_bits that are not negative")
        return super().infer()


@hlo_op
class ComplexOp(_Binary):
    name = "stablehlo.complex"
    KINDS: ClassVar[str] = "f"

    def infer(self) -> Sequence[Attribute]:
        require(element(self.lhs) in (f32, f64), f"needs f32 or f64 elements, but gets '{self.lhs.type}'")
        return [
            types.with_element(each, ComplexType(cast(Any, element(self.lhs)))) for each in super().infer()
        ]


_COMPARISON_KINDS = {"NOTYPE": "biufc", "FLOAT": "fc", "TOTALORDER": "f", "SIGNED": "i", "UNSIGNED": "bu"}


@hlo_op
class CompareOp(_Binary):
    name = "stablehlo.compare"
    KINDS: ClassVar[str] = "biufc"
    comparison_direction = prop_def(ComparisonDirectionAttr)
    compare_type = opt_prop_def(ComparisonTypeAttr)

    def infer(self) -> Sequence[Attribute]:
        self.typed("comparison_direction", ComparisonDirectionAttr)
        if "compare_type" in self.properties:
            require_kinds(self.lhs, _COMPARISON_KINDS[self.typed("compare_type", ComparisonTypeAttr).data])
        return [types.with_element(type_, i1) for type_ in super().infer()]


@hlo_op
class SelectOp(HloOp):
    name = "stablehlo.select"
    pred = operand_def()
    on_true = operand_def()
    on_false = operand_def()
    result = result_def()

    def infer(self) -> Sequence[Attribute]:
        require_kinds(self.pred, "b")
        require_same("type for both choices", self.operand_types[1:])
        require(
            shape(self.pred) in ((), shape(self.on_true)), "needs a scalar predicate, or one for each element"
        )
        return [self.on_true.type]


@hlo_op
class ClampOp(HloOp):
    name = "stablehlo.clamp"
    min = operand_def()
    operand = operand_def()
    max = operand_def()
    result = result_def()

    def infer(self) -> Sequence[Attribute]:
        require_same("element type for all operands", map(element, self.operands))
        for bound in self.min, self.max:
            require(shape(bound) in ((), shape(self.operand)), "needs scalar bounds, or one for each element")
        return [self.operand.type]


@hlo_op
class ConvertOp(HloOp):
    name = "stablehlo.convert"
    operand = operand_def()
    result = result_def()

    def infer(self) -> Sequence[Attribute]:
        return [types.with_element(self.operand.type, element(self.stated))]


def _bits(type_: Attribute) -> int:
    return cast(Any, real_element(type_)).bitwidth * (2 if element_kind(type_) == "c" else 1)


@hlo_op
class BitcastConvertOp(HloOp):
    name = "stablehlo.bitcast_convert"
    operand = operand_def()
    result = result_def()

    def infer(self) -> Sequence[Attribute]:
        source, target, sizes = element(self.operand), element(self.stated), shape(self.operand)
        is_mixed = (element_kind(source) == "c") != (element_kind(target) == "c")
        require(not is_mixed, "cannot convert between real and complex types")
        if _bits(target) < _bits(source):
            sizes = (*sizes, _bits(source) // _bits(target))
        elif _bits(target) > _bits(source):
            parts = _bits(target) // _bits(source)
            require(
                sizes[-1:] == (parts,), f"needs a last dimension of {parts} to make an element of '{target}'"
            )
            sizes = sizes[:-1]
        return [types.tensor_type(sizes, target)]


@hlo_op
class RngOp(HloOp):
    name = "stablehlo.rng"
    traits = traits_of()  # Two of them differ.
    a = operand_def()
    b = operand_def()
    sizes = operand_def()
    rng_distribution = prop_def(RngDistributionAttr)
    result = result_def()

    def infer(self) -> Sequence[Attribute]:
        is_normal = self.typed("rng_distribution", RngDistributionAttr).data == "NORMAL"
        require_kinds(self.a, "f" if is_normal else "biuf")
        require(self.a.type == self.b.type and not shape(self.a), "needs two scalars of one type")
        is_shape = self.sizes.type == types.tensor_type([len(shape(self.stated))], i64)
        require(is_shape, "needs an i64 size for each dimension")
        return [types.with_shape(self.a.type, shape(self.stated))]
