"""Quantizing, dequantizing and fake quantization against TensorFlow's kernels."""

import numpy as np

from support.kernel_cases import RANDOM, Cases, f, i
from support.tensorflow import tf

cases = Cases()
add = cases.add
X, f32 = f(4, 5, 3), np.float32
RANGES = [(f32(low), f32(high)) for low, high in ((-1.5, 1), (0.25, 1.7), (-0.3, 0.9), (0, 0))]
EACH = f32([-1, 0, -0.2]), f32([1.3, 0, 1.9])


def quantized(dtype):
    storage = np.iinfo(dtype.name[1:])
    return tf.bitcast(RANDOM.integers(storage.min, storage.max + 1, X.shape, storage.dtype), dtype)


for dtype in tf.quint8, tf.qint8, tf.qint16, tf.quint16:
    for mode in "MIN_COMBINED", "MIN_FIRST", "SCALED":
        for ends in RANGES[1:] if dtype.size == 1 else RANGES[:1]:
            add("Dequantize", quantized(dtype), *ends, mode=mode)
            add("QuantizeV2", X, *ends, T=dtype, mode=mode)
for dtype in tf.quint8, tf.qint8:
    for options in {"mode": "SCALED", "narrow_range": True}, {"mode": "MIN_COMBINED"}:
        add("Dequantize", quantized(dtype), *EACH, axis=2, **options)
        add("QuantizeV2", X, *EACH, T=dtype, axis=2, **options)
add("Dequantize", quantized(tf.qint32), *RANGES[0], mode="SCALED")
add("Dequantize", quantized(tf.quint8), *RANGES[0], dtype=tf.bfloat16)
for rounding in "HALF_TO_EVEN", "HALF_AWAY_FROM_ZERO":
    add(
        "QuantizeV2",
        f32([0.5, 1.5, -2.5]),
        f32(-128),
        f32(127),
        T=tf.qint8,
        mode="SCALED",
        round_mode=rounding,
    )

for axis, scales, zeros in (-1, f32(0.02), i(3)), (2, f32([0.01, 0.5, 0.03]), i([0, -9, 4])):
    options = {"quantization_axis": axis, "quantization_min_val": -127, "quantization_max_val": 127}
    add("UniformQuantize", X, scales, zeros, Tout=tf.qint8, **options)
    add("UniformDequantize", quantized(tf.qint8), scales, zeros, Tout=tf.float32, **options)

for options in {}, {"num_bits": 3, "narrow_range": True}:
    for low, high in RANGES:
        add("FakeQuantWithMinMaxArgs", X, min=float(low), max=float(high), **options)
        add("FakeQuantWithMinMaxArgsGradient", f(*X.shape), X, min=float(low), max=float(high), **options)
        add("FakeQuantWithMinMaxVars", X, low, high, **options)
        add("FakeQuantWithMinMaxVarsGradient", f(*X.shape), X, low, high, **options)
    add("FakeQuantWithMinMaxVarsPerChannel", X, *EACH, **options)
    add("FakeQuantWithMinMaxVarsPerChannelGradient", f(*X.shape), X, *EACH, **options)
add("FakeQuantWithMinMaxVars", X, *RANGES[0], num_bits=17)

for options in {}, {"signed_input": False}, {"narrow_range": True}:
    for given in False, True:
        for axis, ends in (-1, RANGES[0]), (-1, RANGES[1]), (2, EACH):
            chosen = {**options, "range_given": given, "axis": axis}
            ends = ends if given else RANGES[3]
            if (
                axis == -1 or not given
            ):  # With an axis, these two fail on a CPU whatever range they are given.
                add("QuantizeAndDequantizeV2 QuantizeAndDequantizeV4", X, *ends, num_bits=4, **chosen)
            add("QuantizeAndDequantizeV3", X.astype(np.float64), *map(np.float64, ends), i(5), **chosen)
add(
    "QuantizeAndDequantizeV4",
    f32([0.5, 1.5, -2.5]),
    f32(-128),
    f32(127),
    range_given=True,
    round_mode="HALF_UP",
)
add("QuantizeAndDequantize", X, num_bits=5)
add("QuantizeAndDequantize", X, range_given=True, input_min=-1.0, input_max=0.5)

test_kernel = cases.test()
