"""Convolutions and pools against TensorFlow's kernels."""

import numpy as np
import pytest

from support.kernel_cases import Cases, assert_same, f, here, i, in_tensorflow, positive
from support.tensorflow import tf

cases = Cases()
add = cases.add
IMAGE, VOLUME, ONES = f(2, 5, 6, 4), f(2, 4, 5, 3, 2), [1, 1, 1, 1]
DEPTHWISE = "DepthwiseConv2dNative"
EXPLICIT = {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 0, 0, 2, 0, 0]}
WINDOWS = [
    {"padding": padding, "strides": [1, step, step, 1]} for padding in ("SAME", "VALID") for step in (1, 2)
]


def gradient_for(kind, *inputs, **attributes):
    return f(*here(kind, inputs, attributes)[0].shape)


for window in *WINDOWS, {**EXPLICIT, "strides": [1, 2, 2, 1]}, {"padding": "SAME", "strides": [1, 4, 4, 1]}:
    for kind, filters in ("Conv2D", f(2, 3, 4, 3)), (DEPTHWISE, f(2, 3, 4, 1)), (DEPTHWISE, f(3, 2, 4, 2)):
        dy = gradient_for(kind, IMAGE, filters, **window)
        add(kind, IMAGE, filters, **window)
        add(f"{kind}BackpropInput", i(IMAGE.shape), filters, dy, **window)
        add(f"{kind}BackpropFilter", IMAGE, i(filters.shape), dy, **window)
for padding in "SAME", "VALID":
    add("Conv2D", IMAGE, f(2, 3, 4, 2), padding=padding, strides=ONES, dilations=[1, 3, 2, 1])
    add("Conv2D", IMAGE, f(2, 3, 2, 6), padding=padding, strides=[1, 1, 2, 1])
    add("Conv2D", IMAGE[:0], f(2, 3, 4, 2), padding=padding, strides=ONES)
    window = {"padding": padding, "strides": [1, 1, 2, 2, 1]}
    filters, dy = f(2, 3, 2, 2, 3), gradient_for("Conv3D", VOLUME, f(2, 3, 2, 2, 3), **window)
    add("Conv3D Conv", VOLUME, filters, **window)
    add("Conv3DBackpropInputV2", i(VOLUME.shape), filters, dy, **window)
    add("Conv3DBackpropFilterV2", VOLUME, i(filters.shape), dy, **window)
    add("Conv3DBackpropInput Conv3DBackpropFilter", VOLUME, filters, dy, **window)
    window["ksize"] = [1, 2, 3, 2, 1]
    (pooled,), dy = here("MaxPool3D", [VOLUME], window), gradient_for("MaxPool3D", VOLUME, **window)
    add("MaxPool3D AvgPool3D", VOLUME, **window)
    add("MaxPool3DGrad", VOLUME, pooled, dy, **window)
    add("MaxPool3DGradGrad", VOLUME, pooled, f(*VOLUME.shape), **window)
    add("AvgPool3DGrad", i(VOLUME.shape), dy, **window)
    add("ExtractVolumePatches", VOLUME, ksizes=window.pop("ksize"), **window)
add("Conv2D", f(3, 40, 30, 32), f(3, 3, 32, 2), **WINDOWS[0], _tolerance=1e-4, _hlo=False)  # Several blocks.
add("Conv2D", IMAGE, f(1, 1, 4, 3), **WINDOWS[1])
add("Conv2D", IMAGE, f(1, 1, 3, 3), **WINDOWS[0])
add("Conv2D", IMAGE, f(1, 1, 4, 3), padding="SAME", strides=[2, 1, 1, 1])
add("Conv2DBackpropInput", i([5, 6]), f(2, 3, 4, 2), f(2, 3, 3, 2), **WINDOWS[1])
add("Conv2DBackpropInput", i(IMAGE.shape), f(2, 3, 4, 2), f(2, 3, 4, 2), **WINDOWS[1])
for dtype in np.float16, np.float64, np.int32:
    add("Conv2D", (IMAGE * 2).astype(dtype), f(2, 1, 4, 2).astype(dtype), **WINDOWS[1], _tolerance=2e-2)
    add("MaxPool", (IMAGE * 9).astype(dtype), ksize=[1, 2, 2, 1], **WINDOWS[1])
add("AvgPool", IMAGE.astype(np.float16), ksize=[1, 2, 2, 1], **WINDOWS[1])

for steps, args in (["BiasAdd"], 1), (["BiasAdd", "LeakyRelu"], 1), (["FusedBatchNorm", "Relu6"], 4):
    vectors = [positive(3) for _ in range(args)]
    add("_FusedConv2D", IMAGE, f(2, 2, 4, 3), vectors, [], num_args=args, fused_ops=steps, **WINDOWS[1])
for mode in "REFLECT", "SYMMETRIC":  # Of a batch, TensorFlow computes only the first image.
    paddings = i([[0, 0], [2, 1], [0, 3], [0, 0]])
    add("FusedPadConv2D", IMAGE[:1], paddings, f(2, 3, 4, 2), mode=mode, **WINDOWS[3])
    add(
        "FusedResizeAndPadConv2D",
        IMAGE[:1],
        i([7, 4]),
        paddings,
        f(2, 3, 4, 2),
        mode=mode,
        resize_align_corners=mode == "REFLECT",
        **WINDOWS[0],
    )

TIED = np.round(IMAGE)
for window in WINDOWS:
    pool, as_operands = {**window, "ksize": [1, 3, 2, 1]}, (i([1, 3, 2, 1]), i(window["strides"]))
    (pooled,), dy = here("MaxPool", [TIED], pool), gradient_for("MaxPool", TIED, **pool)
    add("MaxPool AvgPool", IMAGE, **pool)
    add("MaxPoolV2", IMAGE, *as_operands, padding=window["padding"])
    add("MaxPoolGrad", TIED, pooled, dy, **pool)
    add("MaxPoolGradV2", TIED, pooled, dy, *as_operands, padding=window["padding"])
    add("MaxPoolGradGrad", TIED, pooled, IMAGE, **pool)
    add("MaxPoolGradGradV2", TIED, pooled, IMAGE, *as_operands, padding=window["padding"])
    add("AvgPoolGrad", i(IMAGE.shape), dy, **pool)
    pool["include_batch_in_index"] = window["padding"] == "SAME"
    add("MaxPoolWithArgmax", TIED, **pool)
    add("MaxPoolGradWithArgmax", TIED, dy, here("MaxPoolWithArgmax", [TIED], pool)[1], **pool)
    add("Dilation2D", IMAGE, f(2, 3, 4), rates=[1, 2, 1, 1], **window)
    add("ExtractImagePatches", IMAGE, ksizes=[1, 2, 3, 1], rates=[1, 1, 2, 1], **window)
add("ExtractImagePatches", i(IMAGE * 9), ksizes=[1, 2, 2, 1], rates=ONES, **WINDOWS[0])
add("MaxPool", IMAGE, ksize=[1, 2, 3, 1], strides=ONES, **EXPLICIT)
add("MaxPool", IMAGE, ksize=[1, 1, 1, 2], strides=[1, 1, 1, 2], padding="VALID")
add("MaxPool AvgPool", IMAGE, ksize=[1, 9, 9, 1], **WINDOWS[1])
add("MaxPool AvgPool", IMAGE, ksize=[1, 9, 9, 1], **WINDOWS[2])

test_kernel = cases.test()


# TensorFlow's CPU kernels refuse these cases. They are checked by identities, and serve the lowerings' test.
beyond = Cases()
NCHW = {"padding": "SAME", "strides": [1, 1, 2, 1], "dilations": [1, 1, 1, 2], "data_format": "NCHW"}
X, FILTERS = f(2, 4, 7, 6), {"Conv2D": f(2, 3, 2, 6), DEPTHWISE: f(2, 3, 4, 2)}
DY = {kind: gradient_for(kind, X, filters, **NCHW) for kind, filters in FILTERS.items()}
for kind, filters in FILTERS.items():
    beyond.add(kind, X, filters, **NCHW)
    beyond.add(f"{kind}BackpropInput", i(X.shape), filters, DY[kind], **NCHW)
    beyond.add(f"{kind}BackpropFilter", X, i(filters.shape), DY[kind], **NCHW)
beyond.add("Conv2DBackpropInputV2 Conv2DBackpropFilterV2", X, FILTERS["Conv2D"], DY["Conv2D"], **NCHW)
beyond.add("MaxPool AvgPool", X, ksize=[1, 1, 3, 2], strides=[1, 1, 2, 1], padding="SAME", data_format="NCHW")
for kind, x, filters in ("Conv3D", VOLUME, f(1, 2, 2, 2, 4)), (DEPTHWISE, IMAGE, f(2, 2, 4, 1)):
    beyond.add(
        f"_Fused{kind}",
        x,
        filters,
        [f(4)],
        fused_ops=["BiasAdd", "Relu"],
        padding="SAME",
        strides=[1] * x.ndim,
    )


@pytest.mark.parametrize("kind", FILTERS)
def test_channels_first_with_groups_and_dilations(kind):
    grouped = FILTERS[kind] if kind == "Conv2D" else FILTERS[kind].reshape(2, 3, 1, -1)
    expected = tf.nn.conv2d(X.transpose(0, 2, 3, 1), grouped, [2, 1], "SAME", dilations=[1, 2])
    assert_same(here(*beyond[kind][0][:3])[0], expected.numpy().transpose(0, 3, 1, 2))


@pytest.mark.parametrize("kind", [kind for kind in beyond if "Backprop" in kind])
def test_a_gradient_is_the_adjoint(kind):
    forward = kind.partition("Backprop")[0]
    (y,), (gradient,) = here(*beyond[forward][0][:3]), here(*beyond[kind][0][:3])
    operand = X if "Input" in kind else FILTERS[forward]
    np.testing.assert_allclose(np.vdot(gradient, operand), np.vdot(y, DY[forward]), rtol=1e-4)


@pytest.mark.parametrize("kind", ["Conv3D", DEPTHWISE])
def test_a_fused_convolution_is_its_parts(kind):
    fused, (x, filters, [bias]), attributes, *_ = beyond[f"_Fused{kind}"][0]
    (y,) = in_tensorflow(kind, [x, filters], {name: attributes[name] for name in ("padding", "strides")})
    assert_same(here(fused, [x, filters, [bias]], attributes)[0], np.maximum(y + bias, 0))
