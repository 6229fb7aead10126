"""Quantized constants, which are held as the text of a TensorProto, to and from arrays."""

import numpy as np
import pytest

from tfdialect.dialects import tf_type
from tfdialect.ir import arrays, dtypes
from tfdialect.translate import protos
from tfdialect.translate.graphdef.tensors import read_tensor, write_tensor


@pytest.mark.parametrize("element", [tf_type.quint8, tf_type.qint8, tf_type.qint16, tf_type.qint32])
def test_every_byte_comes_back(element):
    dtype = dtypes.dtype_of(element).numpy_name
    values = np.frombuffer(bytes(range(256)) + b'" int_val: 3', dtype).reshape(1, -1)
    constant, proto = arrays.from_array(values, element), protos.new("TensorProto")
    write_tensor(constant, proto)
    assert proto.tensor_content == values.tobytes()
    assert read_tensor(proto) == constant
    np.testing.assert_array_equal(arrays.to_array(constant), values, strict=True)


@pytest.mark.parametrize(("listed", "expected"), [([], [0, 0, 0]), ([-3], [-3] * 3), ([1, -2], [1, -2, -2])])
def test_the_last_listed_value_fills_the_rest(listed, expected):
    proto = protos.new("TensorProto")
    proto.dtype = dtypes.by_name["DT_QINT8"].number
    proto.tensor_shape.dim.add(size=3)
    proto.int_val.extend(listed)
    assert arrays.to_array(read_tensor(proto)).tolist() == expected
