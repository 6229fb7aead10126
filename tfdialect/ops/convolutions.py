"""Convolutions in two and three dimensions: plain, in groups, depthwise, and fused with what follows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import prod
from typing import TYPE_CHECKING, Any, cast

from xdsl.dialects.builtin import f16, f32
from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.layouts import Layout, channels_first_on_gpu
from ..dialects.leniency import require_inferred
from ..ir import dims, types
from ..ir.arrays import Array, np
from ..ir.dims import Contradiction, require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter
from .eager import EAGER, Value
from .fused import apply_fused, build_fused
from .normalization import normalized
from .resizes import resize_bilinear
from .support import is_long_sum, widened
from .windows import PER_DIMENSION, StaticWindow, Window, channel_axis

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor

_BLOCK = 1 << 17
"""How many elements of patches are copied at a time, so that they stay in the cache."""


def verify_steps(rank: int, strides: list[int], dilations: list[int]) -> None:
    for name, steps in ("strides", strides), ("dilations", dilations):
        require(len(steps) == rank, f"requires {name} attribute length to be {rank}")
        require(min(steps) > 0, f"requires positive {name}")


def _verify_result(op: tf.Conv2DOp | tf.Conv3DOp, rank: int) -> None:
    shape, kernel = (dims.with_rank(values.shape(each), rank) for each in op.operands)
    window = Window.of(op, shape, sizes=kernel[:-2])
    inferred: list[dims.Size] = [shape[0], *[kernel[-1]] * (rank - 1)]
    for at in window.spatial:
        inferred[at] = window.axes[at].places
    require_inferred(op, types.with_shape(op.output.type, inferred))


def _verify(
    x: SSAValue, filters: SSAValue, *, op: tf.Conv2DOp | tf.Conv3DOp, strides: list[int],
    dilations: list[int], padding: str, data_format: str, explicit_paddings: Sequence[int] = (),
) -> None:  # fmt: skip
    rank = 4 if isinstance(op, tf.Conv2DOp) else 5
    require(
        values.may_have_rank(x, rank) and values.may_have_rank(filters, rank),
        f"requires operands to be {rank}D tensor",
    )
    if padding == "EXPLICIT":
        require(explicit_paddings, "requires attribute 'explicit_paddings' with 'EXPLICIT' padding mode")
        require(
            len(explicit_paddings) == 2 * rank,
            f"requires explicit_paddings attribute length to be {2 * rank}",
        )
        require(min(explicit_paddings) >= 0, "requires non negative explicit paddings")
    verify_steps(rank, strides, dilations)
    depth, each = (
        dims.size_at(values.shape(x), channel_axis(data_format, rank)),
        dims.size_at(values.shape(filters), -2),
    )
    if depth and each and depth % each:
        raise Contradiction(
            "requires the number of input channels to be divisible by the number of filter input channels; "
            f"found {depth} and {each}, respectively"
        )
    _verify_result(op, rank)


def _infer(
    x: Fact,
    filters: Fact,
    *_: Fact,
    op: tf.TFOp,
    strides: list[int],
    batch_dims: int = 1,
    data_format: str = "",
    filter_format: str = "HWIO",
) -> Inferred:
    rank = len(strides) if isinstance(op, tf.ConvOp) else 5 if "3D" in op.kind else 4
    if batch_dims != 1 or "VECT" in data_format or filter_format != "HWIO":
        return None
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


class Convolution(StaticWindow):
    """A depthwise one is taken as one with a group for each channel."""

    def __init__(self, op: tf.TFOp, shape: Sequence[int], filter_shape: Sequence[int]):
        require(len(shape) == len(filter_shape) > 2, "needs an input and a filter of one rank")
        *sizes, inputs, outputs = filter_shape
        super().__init__(op, shape, sizes=sizes)
        depth = shape[self.channel]
        if "Depthwise" in op.kind:
            dims.same(depth, inputs)
            inputs, outputs = 1, inputs * outputs
        self.groups = depth // max(inputs, 1)
        fits = self.groups and self.groups * inputs == depth and outputs % self.groups == 0
        require(fits, f"has an input of {depth} channels, and a filter from {inputs} to {outputs}")
        self.inputs, self.outputs = inputs, outputs // self.groups
        """The channels of each group."""
        self.filter_shape = (*sizes, inputs, outputs)
        self.result_shape = (*self.places[: self.channel], outputs, *self.places[self.channel + 1 :])

    def spelled(self, batch: str, channel: str) -> str:
        """The input's dimensions as StableHLO names them: `b01f` for NHWC."""
        spatial = "012"[: len(self.spatial)]
        return batch + (channel + spatial if self.channel == 1 else spatial + channel)

    @property
    def layouts(self) -> list[str]:
        """Of the input, the filter and the result."""
        return [self.spelled("b", "f"), "012"[: len(self.spatial)] + "io", self.spelled("b", "f")]

    def grouped(self, filters: Value) -> Value:
        return filters.reshape((*self.filter_shape[:-1], self.groups, self.outputs))


def _blocks(shape: Sequence[int]) -> Iterator[tuple[slice, ...]]:
    """Whole images, or else rows of one."""
    rows = max(1, _BLOCK // prod(shape[2:]))
    images = max(1, rows // shape[1])
    for image in range(0, shape[0], images):
        for row in range(0, shape[1], rows):
            yield slice(image, image + images), slice(row, row + rows)


def _patches(padded: Array, window: Convolution) -> Array:
    """A view whose dimensions are the batch, the places, the window and the channels."""
    axes = window.moving
    view: Array = np.lib.stride_tricks.sliding_window_view(
        np.ascontiguousarray(np.moveaxis(padded, window.channel, -1)),
        [axis.reach for axis in axes],
        cast(Any, tuple(range(1, 1 + len(axes)))),
    )
    steps = [1, *(axis.stride for axis in axes), 1, *(axis.dilation for axis in axes)]
    return np.moveaxis(view[tuple(slice(None, None, step) for step in steps)], 1 + len(axes), -1)


def _convolve(x: Array, filters: Array, *, op: tf.TFOp, batch_dims: int = 1) -> Array:
    require(batch_dims == 1, "can take only one batch dimension")
    window = Convolution(op, x.shape, filters.shape)
    if 0 in window.result_shape or not x.size:
        return np.zeros(window.result_shape, x.dtype)
    patches = _patches(EAGER.pad(widened(x), window.pads), window)
    weights, outer, groups = window.grouped(widened(filters)), patches.shape[: x.ndim - 1], window.groups
    if window.inputs == window.outputs == 1:
        taps = "ijk"[: x.ndim - 2]
        result = np.einsum(f"...{taps}c,{taps}c->...c", patches, weights[..., 0, :, 0])
    else:
        weights = np.moveaxis(weights.reshape(-1, groups, window.outputs), 1, 0)
        result = np.empty((*outer, groups * window.outputs), patches.dtype)
        for block in _blocks(patches.shape):
            rows = patches[block].reshape(-1, prod(window.sizes), groups, window.inputs).transpose(2, 0, 1, 3)
            into = result[block].reshape(-1, groups, window.outputs).transpose(1, 0, 2)
            np.matmul(rows.reshape(groups, -1, weights.shape[1]), weights, out=into)
    return np.moveaxis(result, -1, window.channel)


def _lower(hlo: Hlo, x: Tensor, filters: Tensor, *, op: tf.TFOp, batch_dims: int = 1) -> Tensor:
    require(batch_dims == 1, "can take only one batch dimension")
    window = Convolution(op, x.shape, filters.shape)
    return hlo.convolution(
        x,
        filters.reshape(window.filter_shape),
        window.layouts,
        [axis.stride for axis in window.moving],
        [axis.pads for axis in window.moving],
        rhs_dilation=[axis.dilation for axis in window.moving],
        feature_groups=window.groups,
    )


def _cost(x: Array, filters: Array, *_: Array, op: tf.TFOp) -> int:
    window = Convolution(op, x.shape, filters.shape)
    return window.cost(window.outputs)


def _is_long(x: Array, filters: Array, *_: Array) -> bool:
    return is_long_sum(x, prod(filters.shape[:-1]))


def _fastest_on_gpu(op: tf.Conv2DOp, has_tensor_cores: bool) -> str | None:
    shape = types.shape_of(op.filter.type)
    if types.plain_element(op.input.type) not in (f16, f32) or shape is None:
        return None
    is_matrix_product = {*shape[:2], *op.strides, *op.dilations} == {1}
    return "NHWC" if is_matrix_product else channels_first_on_gpu(op, has_tensor_cores)


_LAYOUT = Layout(per_dimension=PER_DIMENSION)
define(
    "Conv2D",
    verify=_verify,
    infer=_infer,
    compute=_convolve,
    layout=Layout(per_dimension=PER_DIMENSION, on_gpu=_fastest_on_gpu),
    cost=_cost,
    ambiguous=_is_long,
    lower=_lower,
)
define(
    "Conv3D",
    verify=_verify,
    infer=_infer,
    compute=_convolve,
    layout=_LAYOUT,
    cost=_cost,
    ambiguous=_is_long,
    lower=_lower,
)
define(
    "DepthwiseConv2dNative",
    infer=_infer,
    compute=_convolve,
    layout=_LAYOUT,
    cost=_cost,
    ambiguous=_is_long,
    lower=_lower,
)
define("Conv", infer=_infer, compute=_convolve, cost=_cost, ambiguous=_is_long, lower=_lower)


def _convolve_fused(
    x: Array,
    filters: Array,
    *args: Array,
    op: tf.TFOp,
    fused_ops: list[str],
    data_format: str,
    epsilon: float,
    leakyrelu_alpha: float,
) -> Array:
    at = channel_axis(data_format, x.ndim)
    last = [
        np.moveaxis(each, at, -1) if each.ndim > 1 else each for each in (_convolve(x, filters, op=op), *args)
    ]
    y, *rest = last
    if fused_ops[:1] == ["FusedBatchNorm"]:
        scale, offset, mean, variance, *rest = rest
        y, fused_ops = (y - mean) * (scale / np.sqrt(variance + epsilon)) + offset, fused_ops[1:]
    return np.moveaxis(apply_fused(y, rest, fused_ops, leakyrelu_alpha), -1, at)


def _unfuse(
    rw: Rewriter,
    x: SSAValue,
    filters: SSAValue,
    *args: SSAValue,
    op: tf.TFOp,
    fused_ops: list[str],
    data_format: str,
    epsilon: float,
    leakyrelu_alpha: float,
) -> Outcome:
    require(
        data_format in ("NHWC", "NDHWC") and values.is_float(x.type), "it is not of floats with channels last"
    )
    names = "strides", "padding", "explicit_paddings", "data_format", "dilations"
    window = {name: found for name in names if (found := op.attribute_or_default(name)) is not None}
    y = rw.build(op.kind.removeprefix("_Fused"), x, filters, **window)
    if fused_ops[:1] == ["FusedBatchNorm"]:
        require(len(args) >= 4, "a batch norm needs four arguments")
        y = normalized(rw, y, *args[:4], epsilon=epsilon)
        args, fused_ops = args[4:], fused_ops[1:]
    return build_fused(rw, y, args, fused_ops, leakyrelu_alpha)


define(
    "_FusedConv2D _FusedConv3D _FusedDepthwiseConv2dNative",
    infer=_infer,
    compute=_convolve_fused,
    cost=_cost,
    ambiguous=_is_long,
    decompose=_unfuse,
)


def _infer_padded(x: Fact, *given: Fact, op: tf.TFOp, strides: list[int]) -> Inferred:
    *size, paddings, filters = given
    shape, amounts = dims.with_rank(x.shape, 4), paddings.entries or [None] * 8
    require(len(amounts) == 8, "needs paddings of shape [4,2]")
    if size:
        shape = (shape[0], *dims.with_rank(size[0].as_shape, 2), shape[3])
    padded = tuple(dims.total([each, *amounts[2 * at : 2 * at + 2]]) for at, each in enumerate(shape))
    return _infer(Fact(padded), filters, op=op, strides=strides)


def _convolve_padded(
    x: Array, *given: Array, op: tf.TFOp, mode: str, resize_align_corners: bool = False
) -> Array:
    *size, paddings, filters = given
    if size:
        x = resize_bilinear(EAGER, x, size[0], align_corners=resize_align_corners, half_pixel_centers=False)
    room = np.array(x.shape)[:, None] - (mode == "REFLECT")
    require(paddings.shape == (4, 2) and (paddings <= room).all(), "cannot mirror that much")
    return _convolve(np.pad(x, paddings, "reflect" if mode == "REFLECT" else "symmetric"), filters, op=op)


def _unfuse_padding(
    rw: Rewriter,
    x: SSAValue,
    *given: SSAValue,
    mode: str,
    strides: list[int],
    padding: str,
    resize_align_corners: bool = False,
) -> Outcome:
    *size, paddings, filters = given
    if size:
        x = rw.Cast(
            rw.ResizeBilinear(x, *size, align_corners=resize_align_corners), DstT=types.plain_element(x.type)
        )
    return rw.Conv2D(rw.MirrorPad(x, paddings, mode=mode), filters, strides=strides, padding=padding)


def _padded_cost(x: Array, *given: Array) -> int:
    """Mirroring at most triples a size."""
    *size, _, filters = given
    return 9 * len(x) * prod(np.maximum(x.shape[1:3], size[0] if size else 0).tolist()) * filters.size


def _is_batch(x: Array, *given: Array) -> bool:
    """TensorFlow repeats the result for the first image."""
    return len(x) > 1 or _is_long(x, given[-1])


define(
    "FusedPadConv2D FusedResizeAndPadConv2D",
    infer=_infer_padded,
    compute=_convolve_padded,
    cost=_padded_cost,
    ambiguous=_is_batch,
    decompose=_unfuse_padding,
)
