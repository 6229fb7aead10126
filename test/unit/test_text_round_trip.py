"""Constants, strings and names come back from text bit for bit."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from xdsl.dialects.builtin import SymbolRefAttr

from tfdialect.dialects import tf_type
from tfdialect.ir import arrays, attrs, dtypes, elements, locations, types
from tfdialect.text.parser import parse_attribute
from tfdialect.text.printer import attribute_text

NUMBERS = [dtype for dtype in dtypes.by_numpy_name.values() if dtype.numpy_name != "object"]
seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def round_trip(attribute):
    return parse_attribute(attribute_text(attribute))


@seeded
@given(
    st.sampled_from(NUMBERS), st.sampled_from([(), (0,), (3,), (2, 5), (101,), (40, 40)]), st.integers(0, 999)
)
def test_numbers(dtype, shape, seed):
    numpy_type = arrays.numpy_type(dtype.element)
    noise = np.random.default_rng(seed).integers(0, 256, (*shape, numpy_type.itemsize), np.uint8)
    noise &= (1 << min(8, getattr(dtype.element, "bitwidth", 8))) - 1
    values = noise.view(numpy_type).reshape(shape)
    constant = arrays.from_array(values)
    assert round_trip(constant) == constant
    assert arrays.to_array(constant).tobytes() == values.tobytes()


@seeded
@given(st.lists(st.binary(), min_size=1, max_size=3))
def test_bytes(values):
    tensor = elements.from_strings(types.tensor_type([len(values)], tf_type.string), values)
    assert arrays.to_array(round_trip(tensor)).tolist() == values
    assert attrs.as_bytes(round_trip(attrs.string(values[0]))) == values[0]


@seeded
@given(st.text(min_size=1))
def test_names(name):
    for attribute in SymbolRefAttr(name), locations.name_location(name), attrs.to_attribute({name: 1}):
        assert round_trip(attribute) == attribute


def test_a_large_splat_stays_small():
    splat = parse_attribute("dense<1.5> : tensor<100000x100000xf32>")
    assert len(splat.data.data) == 4
    assert arrays.from_array(arrays.to_array(splat)) == splat


def test_subtypes_tell_handles_apart():
    spellings = ["!tf_type.resource", "!tf_type.resource<tensor<f32>>", "!tf_type.variant<tensor<f32>>"]
    assert len(set(map(parse_attribute, spellings))) == 3
