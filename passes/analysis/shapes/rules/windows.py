"""Convolutions and pools: ops that slide a window over spatial dimensions."""

from collections.abc import Sequence

from tfdialect.dialects.tf_type import Dims
from tfdialect.ir import dims
from tfdialect.ir.dims import Contradiction, Size

from ..patterns import define
from ..table import Results, Site, rule

define(
    {
        "Conv2DBackpropFilter DepthwiseConv2dNativeBackpropFilter": "_ {a,b,c,d} -> [a,b,c,d]",
        "DepthwiseConv2dNativeBackpropInput AvgPoolGrad": "{a,b,c,d} -> [a,b,c,d]",
        "Conv3DBackpropFilterV2": "_ {a,b,c,d,e} -> [a,b,c,d,e]",
        "Conv3DBackpropInputV2 AvgPool3DGrad": "{a,b,c,d,e} -> [a,b,c,d,e]",
        """MaxPoolGrad MaxPoolGradV2 MaxPoolGradWithArgmax Conv2DBackpropInputV2
        Dilation2DBackpropInput""": "[a,b,c,d] -> [a,b,c,d]",
        "MaxPool3DGrad Conv3DBackpropInput": "[a,b,c,d,e] -> [a,b,c,d,e]",
        """Conv2DBackpropFilterV2 Conv3DBackpropFilter Dilation2DBackpropFilter MaxPoolGradGrad
        MaxPoolGradGradV2 MaxPool3DGradGrad""": "_ *s -> *s",
    }
)


def windowed_size(size: Size, window: Size, stride: Size, dilation: int = 1, padding: int = 0) -> Size:
    """How many places a window has inside a dimension that `padding` is added to."""
    if size is None or window is None or stride is None:
        return None
    span = (window - 1) * dilation + 1
    if size + padding - span + stride < 0:
        raise Contradiction(f"has a window of size {span}, which does not fit a dimension of size {size}")
    return (size + padding - span + stride) // stride


def _channel_axis(op: Site, rank: int) -> int:
    layout = op.text("data_format")
    if "VECT" in layout:
        raise ValueError("vectorized layouts have no rule")
    return 1 if layout.startswith("NC") else rank - 1


def _slide(op: Site, shape: Dims, windows: Sequence[Size], strides: Sequence[Size], rates: str = "") -> Dims:
    """`shape` after a window, which has a size for every dimension, has gone over it."""
    dilations = op.ints_attribute(rates) or [1] * len(shape)
    mode = op.text("padding")
    if mode not in ("SAME", "VALID", "EXPLICIT"):
        raise ValueError(f"unknown padding {mode}")
    amounts = op.ints_attribute("explicit_paddings") if mode == "EXPLICIT" else [0] * 2 * len(shape)
    return tuple(
        (None if size is None or stride is None else dims.ceil_divide(size, stride))
        if mode == "SAME"
        else windowed_size(size, window, stride, dilation, before + after)
        for size, window, stride, dilation, before, after in zip(
            shape, windows, strides, dilations, amounts[::2], amounts[1::2], strict=True
        )
    )


@rule("Conv2D Conv3D DepthwiseConv2dNative _FusedConv2D _FusedConv3D _FusedDepthwiseConv2dNative")
def _convolution(op: Site) -> Results:
    rank = 5 if "3D" in op.op.kind else 4
    channel = _channel_axis(op, rank)
    shape = dims.with_rank(op.shape(0), rank)
    if op.shape(1) is None:
        return (shape[0], *[None] * (rank - 1))
    *windows, inputs, outputs = dims.with_rank(op.shape(1), rank)
    if "Depthwise" in op.op.kind:
        outputs = dims.product([dims.same(shape[channel], inputs), outputs])
    elif inputs and (shape[channel] or 0) % inputs:
        raise Contradiction(f"has an input of {shape[channel]} channels, and a filter for {inputs}")
    windows = [1, 1, *windows] if channel == 1 else [1, *windows, 1]
    return dims.replaced(
        _slide(op, shape, windows, op.ints_attribute("strides"), "dilations"), channel, outputs
    )


@rule("Conv2DBackpropInput")
def _transposed_convolution(op: Site) -> Results:
    channel, sizes = _channel_axis(op, 4), op.as_shape(0)
    batch = dims.with_rank(op.shape(2), 4)[0]
    if sizes is not None and len(sizes) == 2:  # Only the height and the width.
        depth = op.size(1, 2)
        return (batch, depth, *sizes) if channel == 1 else (batch, *sizes, depth)
    sizes = dims.with_rank(sizes, 4)
    return (dims.same(sizes[0], batch), *sizes[1:])


@rule("AvgPool MaxPool MaxPoolWithArgmax AvgPool3D MaxPool3D")
def _pool(op: Site) -> Results:
    rank = 5 if "3D" in op.op.kind else 4
    _channel_axis(op, rank)
    return _slide(
        op, dims.with_rank(op.shape(0), rank), op.ints_attribute("ksize"), op.ints_attribute("strides")
    )


@rule("MaxPoolV2")
def _pool_by_operands(op: Site) -> Results:
    _channel_axis(op, 4)
    return _slide(
        op, dims.with_rank(op.shape(0), 4), op.entries(1) or [None] * 4, op.entries(2) or [None] * 4
    )


@rule("Dilation2D")
def _dilation(op: Site) -> Results:
    height, width, _ = dims.with_rank(op.shape(1), 3)
    return _slide(
        op, dims.with_rank(op.shape(0), 4), [1, height, width, 1], op.ints_attribute("strides"), "rates"
    )


@rule("ExtractImagePatches ExtractVolumePatches")
def _patches(op: Site) -> Results:
    windows = op.ints_attribute("ksizes")
    shape = _slide(
        op, dims.with_rank(op.shape(0), len(windows)), windows, op.ints_attribute("strides"), "rates"
    )
    return (*shape[:-1], dims.product([shape[-1], *windows]))
