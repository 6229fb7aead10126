"""The gradients of convolutions. That for the input is also the transposed convolution of a decoder."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.layouts import Layout, channels_first_on_gpu
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter
from .convolutions import Convolution, verify_steps
from .eager import EAGER, Value, known
from .support import ints, is_long_sum, widened
from .windows import PER_DIMENSION, channel_axis

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


def _verify(
    _: SSAValue, filters: SSAValue, dy: SSAValue, *, op: tf.TFOp, strides: list[int], dilations: list[int]
) -> None:
    require(
        values.may_have_rank(filters, 4) and values.may_have_rank(dy, 4), "requires operands to be 4D tensor"
    )
    require(values.may_have_rank(op.results[0], 4), "requires result to be 4D tensor")
    verify_steps(4, strides, dilations)


def _infer_transposed(sizes: Fact, filters: Fact, dy: Fact, *, data_format: str) -> Inferred:
    shape, batch = sizes.as_shape, dims.with_rank(dy.shape, 4)[0]
    if shape is not None and len(shape) == 2:  # Only the height and the width.
        depth = filters.size(2)
        return (batch, depth, *shape) if channel_axis(data_format, 4) == 1 else (batch, *shape, depth)
    shape = dims.with_rank(shape, 4)
    return (dims.same(shape[0], batch), *shape[1:])


def _shape_in(value: Value) -> Sequence[int]:
    """Some versions of the ops take a tensor, and others its sizes."""
    return ints(known(value)) if len(value.shape) == 1 else value.shape


def _forward(x: Value, filters: Value, dy: Value, op: tf.TFOp) -> Convolution:
    """The convolution whose gradient this is."""
    shape, kernel = list(_shape_in(x)), _shape_in(filters)
    if len(shape) == 2 and isinstance(op, tf.Conv2DBackpropInputOp):
        shape.insert(0, dy.shape[0])
        shape.insert(channel_axis(op.data_format, 4), kernel[2])
    window = Convolution(op, shape, kernel)
    require(window.result_shape == dy.shape, f"needs a gradient of shape {dims.text(window.result_shape)}")
    return window


def _by_group(x: Array, window: Convolution) -> Array:
    """A matrix for each group, with a row for each place."""
    depth = x.shape[window.channel] // window.groups
    return np.moveaxis(widened(x), window.channel, -1).reshape(-1, window.groups, depth).transpose(1, 0, 2)


def _input_gradient(x: Array, filters: Array, dy: Array, *, op: tf.TFOp) -> Array:
    window = _forward(x, filters, dy, op)
    total = np.zeros([axis.length + sum(axis.pads) for axis in window.axes], widened(dy).dtype)
    if dy.size:
        rows, weights = _by_group(dy, window), window.grouped(widened(filters))
        for place, view in window.taps(total):
            last = np.moveaxis(view, window.channel, -1)
            last += (rows @ weights[place].transpose(1, 2, 0)).transpose(1, 0, 2).reshape(last.shape)
    return window.unpadded(total)


def _filter_gradient(x: Array, filters: Array, dy: Array, *, op: tf.TFOp) -> Array:
    window = _forward(x, filters, dy, op)
    total = np.zeros(_shape_in(filters), dy.dtype)
    if dy.size:
        rows, grouped = _by_group(dy, window), window.grouped(total)
        for place, view in window.taps(EAGER.pad(x, window.pads)):
            grouped[place] = (_by_group(view, window).transpose(0, 2, 1) @ rows).transpose(1, 0, 2)
    return total


def _lower_input_gradient(hlo: Hlo, x: Tensor, filters: Tensor, dy: Tensor, *, op: tf.TFOp) -> Tensor:
    window = _forward(x, filters, dy, op)
    axes, count = window.moving, len(window.moving)
    swapped = window.grouped(filters).transpose([*range(count), -1, -2, -3])
    return hlo.convolution(
        dy,
        hlo.reverse(swapped.reshape([*swapped.shape[:-2], -1]), range(count)),
        window.layouts,
        padding=[axis.transposed_pads for axis in axes],
        lhs_dilation=[axis.stride for axis in axes],
        rhs_dilation=[axis.dilation for axis in axes],
        feature_groups=window.groups,
    )


def _lower_filter_gradient(hlo: Hlo, x: Tensor, filters: Tensor, dy: Tensor, *, op: tf.TFOp) -> Tensor:
    """The gradient slides over the input, and the batch is what is summed over."""
    window = _forward(x, filters, dy, op)
    axes = window.moving
    layouts = window.spelled("f", "b"), window.spelled("i", "o"), "012"[: len(axes)] + "bf"
    pads = [
        (axis.pads[0], axis.reach + (axis.places - 1) * axis.stride - axis.length - axis.pads[0])
        for axis in axes
    ]
    steps, gaps = [axis.dilation for axis in axes], [axis.stride for axis in axes]
    total = hlo.convolution(x, dy, layouts, steps, pads, rhs_dilation=gaps, batch_groups=window.groups)
    return total.reshape(_shape_in(filters))


def _with_sizes(
    rw: Rewriter,
    x: SSAValue,
    filters: SSAValue,
    dy: SSAValue,
    *,
    op: tf.TFOp,
    strides: list[int],
    padding: str,
    dilations: list[int],
) -> Outcome:
    operands = (rw.Shape(x), filters) if isinstance(op, tf.Conv3DBackpropInputOp) else (x, rw.Shape(filters))
    return rw.build(f"{op.kind}V2", *operands, dy, strides=strides, padding=padding, dilations=dilations)


def _cost(x: Array, filters: Array, dy: Array, *, op: tf.TFOp) -> int:
    window = _forward(x, filters, dy, op)
    return window.cost(window.outputs)


def _is_long(_: Array, filters: Array, dy: Array) -> bool:
    return is_long_sum(dy, dy.size)


_OF_INPUT = Layout(data=slice(2, 3), per_dimension=PER_DIMENSION, on_gpu=channels_first_on_gpu)
_OF_FILTER = Layout(
    data=slice(0, 3, 2), results=slice(0), per_dimension=PER_DIMENSION, on_gpu=channels_first_on_gpu
)
define(
    "Conv2DBackpropInput",
    verify=_verify,
    infer=_infer_transposed,
    compute=_input_gradient,
    layout=_OF_INPUT,
    cost=_cost,
    ambiguous=_is_long,
    lower=_lower_input_gradient,
)
define(
    "DepthwiseConv2dNativeBackpropInput",
    infer="{a,b,c,d} -> [a,b,c,d]",
    compute=_input_gradient,
    layout=_OF_INPUT,
    cost=_cost,
    ambiguous=_is_long,
    lower=_lower_input_gradient,
)
define(
    "Conv3DBackpropInputV2",
    infer="{a,b,c,d,e} -> [a,b,c,d,e]",
    compute=_input_gradient,
    layout=_OF_INPUT,
    cost=_cost,
    ambiguous=_is_long,
    lower=_lower_input_gradient,
)
define(
    "Conv2DBackpropInputV2",
    infer="[a,b,c,d] -> [a,b,c,d]",
    compute=_input_gradient,
    cost=_cost,
    ambiguous=_is_long,
    lower=_lower_input_gradient,
)
define(
    "Conv3DBackpropInput",
    infer="[a,b,c,d,e] -> [a,b,c,d,e]",
    compute=_input_gradient,
    cost=_cost,
    ambiguous=_is_long,
    decompose=_with_sizes,
    retired=True,
)
define(
    "Conv2DBackpropFilter DepthwiseConv2dNativeBackpropFilter",
    infer="_ {a,b,c,d} -> [a,b,c,d]",
    compute=_filter_gradient,
    layout=_OF_FILTER,
    cost=_cost,
    ambiguous=_is_long,
    lower=_lower_filter_gradient,
)
define(
    "Conv3DBackpropFilterV2",
    infer="_ {a,b,c,d,e} -> [a,b,c,d,e]",
    compute=_filter_gradient,
    layout=_OF_FILTER,
    cost=_cost,
    ambiguous=_is_long,
    lower=_lower_filter_gradient,
)
define(
    "Conv2DBackpropFilterV2",
    infer="_ *s -> *s",
    compute=_filter_gradient,
    cost=_cost,
    ambiguous=_is_long,
    lower=_lower_filter_gradient,
)
define(
    "Conv3DBackpropFilter",
    infer="_ *s -> *s",
    compute=_filter_gradient,
    cost=_cost,
    ambiguous=_is_long,
    decompose=_with_sizes,
    retired=True,
)
