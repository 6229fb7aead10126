"""Conversions between element types."""

from __future__ import annotations

from typing import TYPE_CHECKING

from xdsl.ir import Attribute, SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.layouts import ELEMENTWISE
from ..dialects.tf_type import ElementType, QuantizedType
from ..ir import elements, types
from ..ir.arrays import Array, LazyModule, NumpyType, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..ir.traversal import users
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .elementwise import SAME_SHAPE

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


_ml_dtypes = LazyModule("ml_dtypes")


@pattern
def cast_to_same_type(op: tf.CastOp | tf.BitcastOp, rw: Rewriter) -> Outcome:
    return rw.forward(op.x if isinstance(op, tf.CastOp) else op.input)


@pattern
def read_variable_of_cast(op: tf.CastOp, rw: Rewriter) -> Outcome:
    if types.is_resource(op.x.type) and all(
        isinstance(use.operation, tf.ReadVariableOp) for use in op.y.uses
    ):
        for read in users(op.y):
            read.operands = [op.x]
            rw.modified(read)
            rw.modified()


def _infer_cast(x: Fact, *, op: tf.CastOp) -> Inferred:
    return x.without_items() if types.plain_element(op.x.type) == types.plain_element(op.y.type) else x.shape


def _dropped_bits(source: NumpyType, target: NumpyType) -> int:
    """How many low bits of the mantissa `Truncate` zeroes. A double is always rounded to bfloat16."""
    if not all("float" in each.name or each.kind == "c" for each in (source, target)):
        return 0
    if target.name == "bfloat16" and source != np.float32:
        return 0
    return max(_ml_dtypes.finfo(source).nmant - _ml_dtypes.finfo(target).nmant, 0) * (source.itemsize > 1)


def cast(x: Array, *, result_dtype: NumpyType, Truncate: bool = False) -> Array:
    require(x.dtype.hasobject == result_dtype.hasobject, f"cannot cast {x.dtype} to {result_dtype}")
    if Truncate and (dropped := _dropped_bits(x.dtype, result_dtype)):
        bits = np.ascontiguousarray(x).view(f"u{np.real(x).itemsize}")
        x = np.where(np.isnan(x), x, (bits >> dropped << dropped).view(x.dtype).reshape(x.shape))
    if x.dtype.kind == "c" and result_dtype.kind != "c":
        x = np.real(x)
    return x.astype(np.float32) if result_dtype == np.float16 else x  # TensorFlow rounds twice too.


def _is_undefined(x: Array, *, result_dtype: NumpyType, Truncate: bool = False) -> bool:
    """C++ leaves the conversion of a float undefined where the integer type cannot hold it."""
    if Truncate and x.dtype == np.float64 and result_dtype == np.complex64:
        return True  # TensorFlow's kernel zeroes nearly all of the mantissa.
    if "int" not in result_dtype.name or not x.size or not ("float" in x.dtype.name or x.dtype.kind == "c"):
        return False
    whole, limits = np.trunc(np.real(x).astype(np.float64)), _ml_dtypes.iinfo(result_dtype)
    return not limits.min <= float(whole.min()) <= float(whole.max()) <= limits.max


def _lower_cast(hlo: Hlo, x: Tensor, *, result_dtype: NumpyType, Truncate: bool) -> Tensor:
    if x.kind == "c" and result_dtype.kind == "c":
        part = np.finfo(result_dtype).dtype
        real, imag = (
            _lower_cast(hlo, y, result_dtype=part, Truncate=Truncate) for y in (hlo.real(x), hlo.imag(x))
        )
        return hlo.complex(real, imag)
    dropped = Truncate and _dropped_bits(x.dtype, result_dtype)
    x = hlo.real(x) if x.kind == "c" else x
    if dropped:
        bits = hlo.bitcast(x, f"i{x.dtype.itemsize}") & -(1 << dropped)
        x = hlo.select(hlo.is_nan(x), x, hlo.bitcast(bits, x.dtype))
    return (x.astype(np.float32) if x.dtype == np.float64 and result_dtype == np.float16 else x).astype(
        result_dtype
    )


define(
    "Cast",
    infer=_infer_cast,
    compute=cast,
    ambiguous=_is_undefined,
    views=True,
    computes_sizes=True,
    folds=[cast_to_same_type],
    patterns=[read_variable_of_cast],
    layout=ELEMENTWISE,
    lower=_lower_cast,
)
define("_HostCast", infer=SAME_SHAPE, compute=cast, ambiguous=_is_undefined, lower=_lower_cast)


def item_bytes(type_: Attribute) -> int | None:
    element = types.plain_element(type_)
    element = element.STORAGE if isinstance(element, QuantizedType) else element
    has_size = not isinstance(element, ElementType) and not 1 < getattr(element, "bitwidth", 8) < 8
    return elements.item_size(element) if has_size else None


@pattern
def bitcast_nested(op: tf.BitcastOp, rw: Rewriter) -> Outcome:
    if inner := rw.producer(op.input, tf.BitcastOp):
        steps = inner.input.type, op.input.type, rw.type
        # With three widths, the two casts give another shape than one does.
        if all(map(values.is_number, steps)) and len(set(map(item_bytes, steps))) < 3:
            return rw.Bitcast(inner.input, result_type=rw.type)


def _verify_bitcast(x: SSAValue, *, op: tf.BitcastOp) -> None:
    given, made = values.static_shape(x), values.static_shape(op.output)
    before, after = (values.is_number(each) and item_bytes(each) for each in (x.type, op.output.type))
    if given is None or made is None or not before or not after:
        return
    if before == after:
        return require(given == made, "output tensor shape shall be equal to input tensor shape")
    rank = len(given) + (1 if before > after else -1)
    require(
        len(made) == rank,
        f"rank of input tensor is {len(given)}. "
        f"rank of output tensor is expected to be {rank}, instead of {len(made)}.",
    )
    side, longer, parts = (
        ("output", made, before // after) if before > after else ("input", given, after // before)
    )
    require(
        longer[-1] == parts,
        f"{side} rightmost dimension size is not equal to the divisor. "
        f"the last dimension of {side} is expected to be {parts}",
    )
    for index, (a, b) in enumerate(zip(given, made, strict=False)):
        require(
            a == b,
            f"the {index}th dim of output tensor is {b}. "
            f"It is not equal to the one in input tensor, which is {a}",
        )


def _infer_bitcast(x: Fact, *, op: tf.BitcastOp) -> Inferred:
    before, after = item_bytes(op.input.type), item_bytes(op.output.type)
    if x.shape is None or not before or not after:
        return None
    return x.shape if before == after else (*x.shape, before // after) if before > after else x.shape[:-1]


def bitcast(x: Array, *, result_dtype: NumpyType) -> Array:
    flat = np.ascontiguousarray(x).reshape(-1).view(result_dtype)
    if result_dtype.itemsize < x.itemsize:
        return flat.reshape(*x.shape, x.itemsize // result_dtype.itemsize)
    return flat.reshape(x.shape if result_dtype.itemsize == x.itemsize else x.shape[:-1])


def _lower_bitcast(hlo: Hlo, x: Tensor, *, result_dtype: NumpyType) -> Tensor:
    require("c" not in (x.kind, result_dtype.kind), "StableHLO casts no bits between complex and real types")
    return hlo.bitcast(x, result_dtype)


define(
    "Bitcast",
    verify=_verify_bitcast,
    infer=_infer_bitcast,
    compute=bitcast,
    views=True,
    folds=[cast_to_same_type],
    patterns=[bitcast_nested],
    lower=_lower_bitcast,
)
