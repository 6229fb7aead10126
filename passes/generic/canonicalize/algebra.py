"""Arithmetic and logic with fewer or cheaper ops."""

from xdsl.dialects.builtin import IntegerType, i32
from xdsl.ir import SSAValue

from tfdialect.dialects import tf_type
from tfdialect.ir import attrs, elements, types
from tfdialect.rewrite import values
from tfdialect.rewrite.values import is_all, is_float, never_broadcasts, rank

from .rules import Match, Outcome, rule

_OPPOSITES = {"Less": "GreaterEqual", "GreaterEqual": "Less", "Greater": "LessEqual", "LessEqual": "Greater"}


@rule("AddV2")
def add_of_neg(m: Match) -> Outcome:
    for x, y in m.operands[::-1], m.operands:
        if neg := m.producer(y, "Neg"):
            return m.new("Sub", x, neg.operands[0])


@rule("Sub")
def sub_of_neg(m: Match) -> Outcome:
    x, y = m.operands
    if neg := m.producer(y, "Neg"):
        return m.new("AddV2", x, neg.operands[0])


@rule("Square")
def square_of_sub(m: Match) -> Outcome:
    # On complex numbers SquaredDifference is the squared magnitude, and it takes no narrow integers.
    if (sub := m.producer(m.operands[0], "Sub")) and (is_float(m.type) or values.is_index(m.type)):
        return m.new("SquaredDifference", *sub.operands)


@rule("Log")
def log_of_softmax(m: Match) -> Outcome:
    if softmax := m.producer(m.operands[0], "Softmax"):
        return m.new("LogSoftmax", *softmax.operands)


@rule("Log")
def log_to_log1p(m: Match) -> Outcome:
    if (add := m.producer(m.operands[0], "AddV2")) and is_float(m.type):
        x, one = add.operands
        constant = values.numbers(one)
        if constant is not None and elements.shape(constant) == () and is_all(one, 1):
            return m.new("Log1p", x)


def _inverse_root(m: Match) -> SSAValue | None:
    if root := m.producer(m.operands[1], "Sqrt"):
        return m.new("Rsqrt", *root.operands, type_=root.results[0].type)


@rule("Div", "RealDiv")
def div_with_sqrt_divisor(m: Match) -> Outcome:
    if factor := _inverse_root(m):
        return m.new("Mul", m.operands[0], factor)


@rule("TruncateDiv", caveat="truncate_div(x, sqrt(y)) became x * rsqrt(y), which is not truncated")
def truncate_div_with_sqrt_divisor(m: Match) -> Outcome:
    return div_with_sqrt_divisor.rewrite(m)


@rule("Xdivy")
def xdivy_with_sqrt_divisor(m: Match) -> Outcome:
    if factor := _inverse_root(m):
        return m.new("MulNoNan", factor, m.operands[0])


@rule("RealDiv")
def real_div_with_const_divisor(m: Match) -> Outcome:
    """Only for powers of two. With any other divisor, 41 / 41 can come out below 1."""
    x, y = m.operands
    if not is_float(m.type) or (divisor := values.distinct_numbers(y)) is None:
        return None
    import numpy as np

    fraction, exponent = np.frexp(divisor.astype(np.float64))
    # Further out, a half-precision reciprocal would be subnormal, which TensorFlow may flush to zero.
    if not values.is_float8(m.type) and (abs(fraction) == 0.5).all() and (abs(exponent - 1) <= 14).all():
        return m.new("Mul", x, m.constant(values.like(y, 1 / divisor.astype(np.float64))))


@rule("DivNoNan", "MulNoNan")
def no_nan_with_constant(m: Match) -> Outcome:
    """These give 0 where y is 0, and so are plain ops where it never is."""
    x, y = m.operands
    if (constant := values.distinct_numbers(y)) is None:
        return None
    if not constant.any():
        dims = types.static_shape(m.type)
        return None if dims is None else m.forward(y) or values.filled(0, dims, m.type)
    if constant.all():
        return m.new(m.kind.removesuffix("NoNan"), x, y)


@rule("Maximum")
def maximum_of_zero_to_relu(m: Match) -> Outcome:
    x, y = m.operands
    if is_all(y, 0) and never_broadcasts(x, y):
        # A GPU has no Relu for int32.
        on_gpu = "GPU" in (attrs.get_str(m.op, "device") or "").upper().replace("/", ":").split(":")
        return None if on_gpu and types.element_type(m.type) == i32 else m.new("Relu", x)


@rule("Relu")
def relu_of_minimum6_to_relu6(m: Match) -> Outcome:
    if minimum := m.producer(m.operands[0], "Minimum"):
        x, y = minimum.operands
        if is_all(y, 6) and never_broadcasts(x, y):
            return m.new("Relu6", x)


@rule("LogicalNot")
def logical_not_of_equality(m: Match) -> Outcome:
    if test := m.producer(m.operands[0], "Equal", "NotEqual"):
        strict = attrs.get_bool(test, "incompatible_shape_error") is not False
        opposite = "NotEqual" if test.kind == "Equal" else "Equal"
        return m.new(opposite, *test.operands, incompatible_shape_error=strict)


@rule("LogicalNot")
def logical_not_of_integer_order(m: Match) -> Outcome:
    test = m.producer(m.operands[0], *_OPPOSITES)
    if test and isinstance(types.element_type(test.operands[0].type), IntegerType):
        return m.new(_OPPOSITES[test.kind], *test.operands)


@rule("LogicalNot", caveat="a negated comparison became the opposite comparison, which differs on NaN")
def logical_not_of_float_order(m: Match) -> Outcome:
    if (test := m.producer(m.operands[0], *_OPPOSITES)) and is_float(test.operands[0].type):
        return m.new(_OPPOSITES[test.kind], *test.operands)


@rule("Equal", "NotEqual")
def equality_of_compatible_shapes(m: Match) -> Outcome:
    """Shapes that do not broadcast give a scalar, so a result of any other rank shows that they do."""
    result_rank = rank(m.op.results[0])
    is_lenient = attrs.get_bool(m.op, "incompatible_shape_error") is False
    if is_lenient and result_rank is not None and (result_rank or all(rank(x) == 0 for x in m.operands)):
        attrs.put(m.op, "incompatible_shape_error", True)
        m.modified()


@rule("ToBool")
def to_bool_of_scalar(m: Match) -> Outcome:
    (x,) = m.operands
    if rank(x) == 0 and (values.is_number(x.type) or types.element_type(x.type) == tf_type.string):
        zero = (
            values.filled(0, (), x.type) if values.is_number(x.type) else elements.from_strings(x.type, [b""])
        )
        return m.new("NotEqual", x, m.constant(zero), incompatible_shape_error=True)
