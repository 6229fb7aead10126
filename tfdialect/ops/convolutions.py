"""Convolutions in two and three dimensions, and their gradients."""

from __future__ import annotations

from functools import reduce

from xdsl.dialects.builtin import f16, f32

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.layouts import Layout, channels_first_on_gpu
from ..ir import dims, types
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from .support import ints, widened
from .windows import PER_DIMENSION, Window, channel_axis


def _infer(x: Fact, filters: Fact, *_: Fact, op: tf.TFOp) -> Inferred:
    rank = 5 if "3D" in op.kind else 4
    shape = dims.with_rank(x.shape, rank)
    if filters.shape is None:
        return (shape[0], *[None] * (rank - 1))
    *sizes, inputs, outputs = dims.with_rank(filters.shape, rank)
    window = Window.of(op, shape, sizes=sizes)
    depth = shape[window.channel]
    if "Depthwise" in op.kind:
        outputs = dims.product([dims.same(depth, inputs), outputs])
    elif inputs and depth:
        require(depth % inputs == 0, f"has an input of {depth} channels, and a filter for {inputs}")
    return dims.replaced(window.places, window.channel, outputs)


def _convolve(x: Array, filters: Array, *, op: tf.TFOp) -> Array:
    window = Window.of(op, x.shape, sizes=filters.shape[:-2])
    groups, at = x.shape[window.channel] // filters.shape[-2], window.channel
    inputs, weights = np.split(window.padded(widened(x)), groups, at), np.split(widened(filters), groups, -1)
    sums = [
        reduce(np.add, (np.tensordot(view, each[place], (at, 0)) for place, view in window.taps(part)))
        for part, each in zip(inputs, weights, strict=True)
    ]
    return np.moveaxis(np.concatenate(sums, -1), -1, at)


def _convolve_depthwise(x: Array, filters: Array, *, op: tf.TFOp) -> Array:
    window = Window.of(op, x.shape, sizes=filters.shape[:-2])
    taps, at = window.taps(window.padded(widened(x))), window.channel
    total = reduce(np.add, (np.moveaxis(view, at, -1)[..., None] * filters[place] for place, view in taps))
    return np.moveaxis(total.reshape(*total.shape[:-2], filters.shape[-2] * filters.shape[-1]), -1, at)


def _fastest_on_gpu(op: tf.Conv2DOp, has_tensor_cores: bool) -> str | None:
    shape = types.shape_of(op.filter.type)
    if types.plain_element(op.input.type) not in (f16, f32) or shape is None:
        return None
    is_matrix_product = {*shape[:2], *op.strides, *op.dilations} == {1}
    return "NHWC" if is_matrix_product else channels_first_on_gpu(op, has_tensor_cores)


_FORWARD = Layout(per_dimension=PER_DIMENSION)
define(
    "Conv2D",
    infer=_infer,
    compute=_convolve,
    layout=Layout(per_dimension=PER_DIMENSION, on_gpu=_fastest_on_gpu),
)
define("Conv3D", infer=_infer, compute=_convolve, layout=_FORWARD)
define("DepthwiseConv2dNative", infer=_infer, compute=_convolve_depthwise, layout=_FORWARD)
define("_FusedConv2D _FusedConv3D _FusedDepthwiseConv2dNative", infer=_infer)


def _infer_input_gradient(sizes: Fact, filters: Fact, dy: Fact, *, data_format: str) -> Inferred:
    shape, batch = sizes.as_shape, dims.with_rank(dy.shape, 4)[0]
    if shape is not None and len(shape) == 2:  # Only the height and the width.
        depth = filters.size(2)
        return (batch, depth, *shape) if channel_axis(data_format, 4) == 1 else (batch, *shape, depth)
    shape = dims.with_rank(shape, 4)
    return (dims.same(shape[0], batch), *shape[1:])


def _input_gradient(sizes: Array, filters: Array, dy: Array, *, op: tf.TFOp) -> Array:
    window = Window.of(op, ints(sizes), sizes=filters.shape[:-2])
    total, at = window.padded(np.zeros(ints(sizes), widened(dy).dtype)), window.channel
    for place, view in window.taps(total):
        view += np.moveaxis(np.tensordot(widened(dy), widened(filters[place]), (at, 1)), -1, at)
    return window.unpadded(total)


def _filter_gradient(x: Array, sizes: Array, dy: Array, *, op: tf.TFOp) -> Array:
    window = Window.of(op, x.shape, sizes=ints(sizes)[:-2])
    total, summed = np.zeros(ints(sizes), dy.dtype), [0, *window.spatial]
    for place, view in window.taps(window.padded(widened(x))):
        total[place] = np.tensordot(view, widened(dy), (summed, summed))
    return total


define(
    "Conv2DBackpropInput",
    infer=_infer_input_gradient,
    compute=_input_gradient,
    layout=Layout(data=slice(2, 3), per_dimension=PER_DIMENSION, on_gpu=channels_first_on_gpu),
)
define(
    "Conv2DBackpropFilter",
    infer="_ {a,b,c,d} -> [a,b,c,d]",
    compute=_filter_gradient,
    layout=Layout(
        data=slice(0, 3, 2), results=slice(0), per_dimension=PER_DIMENSION, on_gpu=channels_first_on_gpu
    ),
)
define("DepthwiseConv2dNativeBackpropFilter", infer="_ {a,b,c,d} -> [a,b,c,d]")
define("DepthwiseConv2dNativeBackpropInput", infer="{a,b,c,d} -> [a,b,c,d]")
define("Conv3DBackpropFilterV2", infer="_ {a,b,c,d,e} -> [a,b,c,d,e]")
define("Conv3DBackpropInputV2", infer="{a,b,c,d,e} -> [a,b,c,d,e]")
define("Conv2DBackpropInputV2", infer="[a,b,c,d] -> [a,b,c,d]")
define("Conv3DBackpropInput", infer="[a,b,c,d,e] -> [a,b,c,d,e]")
define("Conv2DBackpropFilterV2 Conv3DBackpropFilter", infer="_ *s -> *s")
