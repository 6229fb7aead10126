"""TensorFlow's data types, with the MLIR element type and the NumPy type of each."""

from dataclasses import dataclass

from xdsl.dialects import builtin
from xdsl.dialects.builtin import ComplexType, IntegerType
from xdsl.ir import Attribute

from ..dialects import tf_type
from .identity import by_identity
from .types import element_type, without_subtypes

REF_OFFSET = 100
"""The number of a ref type is that of its value type plus this."""


@dataclass(frozen=True)
class DType:
    number: int
    """Its value in the DataType enum of a GraphDef."""
    name: str
    element: Attribute
    numpy_name: str
    """Known to NumPy once ml_dtypes is imported. Quantized types have that of their storage."""


_VALUE_TYPES = [
    DType(1, "DT_FLOAT", builtin.f32, "float32"),
    DType(2, "DT_DOUBLE", builtin.f64, "float64"),
    DType(3, "DT_INT32", builtin.i32, "int32"),
    DType(4, "DT_UINT8", tf_type.unsigned(8), "uint8"),
    DType(5, "DT_INT16", builtin.i16, "int16"),
    DType(6, "DT_INT8", builtin.i8, "int8"),
    DType(7, "DT_STRING", tf_type.string, "object"),
    DType(8, "DT_COMPLEX64", ComplexType(builtin.f32), "complex64"),
    DType(9, "DT_INT64", builtin.i64, "int64"),
    DType(10, "DT_BOOL", builtin.i1, "bool"),
    DType(14, "DT_BFLOAT16", builtin.bf16, "bfloat16"),
    DType(17, "DT_UINT16", tf_type.unsigned(16), "uint16"),
    DType(18, "DT_COMPLEX128", ComplexType(builtin.f64), "complex128"),
    DType(19, "DT_HALF", builtin.f16, "float16"),
    DType(22, "DT_UINT32", tf_type.unsigned(32), "uint32"),
    DType(23, "DT_UINT64", tf_type.unsigned(64), "uint64"),
    DType(24, "DT_FLOAT8_E5M2", builtin.f8E5M2, "float8_e5m2"),
    DType(25, "DT_FLOAT8_E4M3FN", builtin.f8E4M3FN, "float8_e4m3fn"),
    DType(26, "DT_FLOAT8_E4M3FNUZ", builtin.f8E4M3FNUZ, "float8_e4m3fnuz"),
    DType(27, "DT_FLOAT8_E4M3B11FNUZ", builtin.f8E4M3B11FNUZ, "float8_e4m3b11fnuz"),
    DType(28, "DT_FLOAT8_E5M2FNUZ", builtin.f8E5M2FNUZ, "float8_e5m2fnuz"),
    DType(29, "DT_INT4", IntegerType(4), "int4"),
    DType(30, "DT_UINT4", tf_type.unsigned(4), "uint4"),
    DType(31, "DT_INT2", IntegerType(2), "int2"),
    DType(32, "DT_UINT2", tf_type.unsigned(2), "uint2"),
    DType(33, "DT_FLOAT4_E2M1FN", builtin.f4E2M1FN, "float4_e2m1fn"),
    # These share their NumPy type with one above, which `by_numpy_name` prefers.
    DType(11, "DT_QINT8", tf_type.qint8, "int8"),
    DType(12, "DT_QUINT8", tf_type.quint8, "uint8"),
    DType(13, "DT_QINT32", tf_type.qint32, "int32"),
    DType(15, "DT_QINT16", tf_type.qint16, "int16"),
    DType(16, "DT_QUINT16", tf_type.quint16, "uint16"),
    DType(20, "DT_RESOURCE", tf_type.resource, "object"),
    DType(21, "DT_VARIANT", tf_type.variant, "object"),
]
ALL = _VALUE_TYPES + [
    DType(dtype.number + REF_OFFSET, f"{dtype.name}_REF", tf_type.REF_TYPES[dtype.element], dtype.numpy_name)
    for dtype in _VALUE_TYPES
]

by_number = {dtype.number: dtype for dtype in ALL}
by_name = {dtype.name: dtype for dtype in ALL}
by_numpy_name = {dtype.numpy_name: dtype for dtype in reversed(_VALUE_TYPES)}
_by_element = {dtype.element: dtype for dtype in ALL}


@by_identity
def dtype_of(type_: Attribute) -> DType | None:
    """The data type of a tensor type or an element type, or None if TensorFlow has no such type."""
    return _by_element.get(without_subtypes(element_type(type_)))
