"""Pools, morphological dilation and patches, and their gradients."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from math import prod
from typing import TYPE_CHECKING

from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.layouts import Layout
from ..ir import arrays, dims, types
from ..ir.arrays import Array, NumpyType, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter
from .eager import EAGER, Value, Xp, along, eager, known
from .support import check_indices, ints, is_long_sum, widened
from .windows import PER_DIMENSION, StaticWindow, Window

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor

_AS_OPERANDS = ("ksize", "strides")
"""What the V2 ops take as their last operands, and the others as attributes."""


def _infer(x: Fact, *given: Fact, op: tf.TFOp, data_format: str = "") -> Inferred:
    if "VECT" in data_format:
        return None
    operands = {name: each.entries or [None] * 4 for name, each in zip(_AS_OPERANDS, given, strict=False)}
    return Window.of(op, dims.with_rank(x.shape, 5 if "3D" in op.kind else 4), **operands).places


def _window(op: tf.TFOp, shape: Sequence[int], given: Sequence[Value] = ()) -> StaticWindow:
    operands = {name: ints(known(each)) for name, each in zip(_AS_OPERANDS, given, strict=False)}
    window = StaticWindow(op, shape, over_channels=op.kind in ("MaxPool", "MaxPoolV2"), **operands)
    require(all(max(axis.pads) < axis.size for axis in window.axes), "has windows that hold only padding")
    depth = window.axes[window.channel]
    is_even = depth.size == depth.stride and depth.length % depth.size == 0
    require(
        is_even and depth.size in (1, prod(window.sizes)), "can pool over channels only evenly, and alone"
    )
    return window


def _pool(combine: Callable[[Array, Array], Array], x: Array, initial: Value, window: StaticWindow) -> Array:
    """One dimension after another, which takes the sum of the window's sizes and not their product."""
    x = EAGER.pad(widened(x), window.pads, initial)
    for at, axis in enumerate(window.axes):
        x = reduce(combine, (x[(*[slice(None)] * at, axis.tap(place))] for place in range(axis.size)))
    return x


def _max_pool(x: Array, *given: Array, op: tf.TFOp) -> Array:
    return _pool(np.maximum, x, EAGER.lowest(x), _window(op, x.shape, given))


def _counts(window: StaticWindow, dtype: NumpyType) -> Array:
    """How many elements of the input each window holds, shaped to broadcast."""
    counts: Array = np.ones((), dtype)
    for at, axis in enumerate(window.axes):
        starts = np.arange(axis.places if any(axis.pads) else 1) * axis.stride - axis.pads[0]
        inside = np.minimum(starts + axis.size, max(axis.length, 1)) - np.maximum(starts, 0)
        counts = counts * along(inside.astype(dtype), at, len(window.axes))
    return counts


def _avg_pool(x: Array, *, op: tf.TFOp) -> Array:
    total = _pool(np.add, x, 0, window := _window(op, x.shape))
    return total / _counts(window, total.dtype)


def _lower_max_pool(hlo: Hlo, x: Tensor, *given: Tensor, op: tf.TFOp) -> Tensor:
    window = _window(op, x.shape, given)
    return hlo.reduce_window(hlo.maximum, x, hlo.lowest(x), window.sizes, window.strides, window.pads)


def _lower_avg_pool(hlo: Hlo, x: Tensor, *, op: tf.TFOp) -> Tensor:
    window, x = _window(op, x.shape), hlo.widened(x)
    return hlo.reduce_window(hlo.add, x, 0, window.sizes, window.strides, window.pads) / _counts(
        window, x.dtype
    )


def _cost(x: Array, *given: Array, op: tf.TFOp) -> int:
    shape = ints(x) if x.ndim == 1 else x.shape
    return _window(op, shape, given[-2:] if op.kind.endswith("V2") else ()).cost(4)


def _is_long(*given: Array, ksize: list[int]) -> bool:
    return is_long_sum(given[-1], prod(ksize))


_LAYOUT = Layout(per_dimension=PER_DIMENSION)
define(
    "MaxPool",
    infer=_infer,
    compute=_max_pool,
    layout=Layout(per_dimension=PER_DIMENSION, absorbs=lambda op: True, on_gpu=lambda op, _: "NCHW"),
    cost=_cost,
    lower=_lower_max_pool,
)


def _as_two_pools(
    rw: Rewriter,
    x: SSAValue,
    *,
    op: tf.TFOp,
    ksize: list[int],
    strides: list[int],
    padding: str,
    data_format: str,
) -> Outcome:
    """Each frame is pooled as an image, and then the frames, as the rows of one."""
    old = dims.with_rank(values.shape(x), 5)[1:]
    require(data_format == "NDHWC" and all(old), "it needs NDHWC, with only the batch size open")
    new = Window.of(op, (None, *old)).places[1:]
    for shape, axes in (([-1, *old[1:]], (2, 3)), ([-1, old[0], dims.product(new[1:3]), old[3]], (1, 0))):
        sizes, steps = ([1, *(each[axis] for axis in axes), 1] for each in (ksize, strides))
        x = rw.build(
            op.kind.removesuffix("3D"), rw.Reshape(x, shape), ksize=sizes, strides=steps, padding=padding
        )
    return rw.Reshape(x, [-1, *new])


define(
    "MaxPool3D",
    infer=_infer,
    compute=_max_pool,
    layout=_LAYOUT,
    cost=_cost,
    decompose=_as_two_pools,
    lower=_lower_max_pool,
)


def _with_window_attributes(rw: Rewriter, x: SSAValue, ksize: SSAValue, strides: SSAValue) -> Outcome:
    sizes, steps = values.ints(ksize), values.ints(strides)
    return rw.become("MaxPool", [x], ksize=sizes, strides=steps) if sizes and steps else None


define(
    "MaxPoolV2",
    infer=_infer,
    compute=_max_pool,
    layout=_LAYOUT,
    cost=_cost,
    decompose=_with_window_attributes,
    lower=_lower_max_pool,
)
define(
    "AvgPool",
    infer=_infer,
    compute=_avg_pool,
    layout=_LAYOUT,
    cost=_cost,
    ambiguous=_is_long,
    lower=_lower_avg_pool,
)
define(
    "AvgPool3D",
    infer=_infer,
    compute=_avg_pool,
    layout=_LAYOUT,
    cost=_cost,
    ambiguous=_is_long,
    decompose=_as_two_pools,
    lower=_lower_avg_pool,
)


def _with_argmax(xp: Xp, x: Value, window: StaticWindow) -> tuple[Value, Value]:
    """Each maximum, and the flat index of its first occurrence."""
    indices = xp.pad(xp.iota([x.size]).reshape(x.shape), window.pads, -1)
    taps = zip(window.taps(xp.pad(x, window.pads, xp.lowest(x))), window.taps(indices), strict=True)
    (_, best), (_, where) = next(taps)
    for (_, value), (_, index) in taps:
        wins = (value > best) | (where < 0)
        best, where = xp.select(wins, value, best), xp.select(wins, index, where)
    return best, where


def _max_pool_with_argmax(
    xp: Xp, x: Value, *, op: tf.TFOp, include_batch_in_index: bool
) -> tuple[Value, Value]:
    best, where = _with_argmax(xp, xp.widened(x), _window(op, x.shape))
    return best, where if include_batch_in_index else xp.remainder(where, prod(x.shape[1:]))


def _summed_at(x: Array, indices: Array, dy: Array) -> Array:
    require(indices.shape == dy.shape, f"needs a gradient of shape {dims.text(indices.shape)}")
    check_indices(indices, x.size)
    return np.bincount(indices.ravel(), widened(dy).ravel(), x.size).reshape(x.shape)


def _verify_max_gradient(x: SSAValue, y: SSAValue, dy: SSAValue) -> None:
    for name, value in ("orig_input", x), ("orig_output", y), ("grad", dy):
        require(values.may_have_rank(value, 4), f"requires {name} to be rank 4")


def _max_gradient(x: Array, _: Array, dy: Array, *given: Array, op: tf.TFOp) -> Array:
    return _summed_at(x, _with_argmax(EAGER, widened(x), _window(op, x.shape, given))[1], dy)


def _max_gradient_at(x: Array, dy: Array, where: Array, *, include_batch_in_index: bool) -> Array:
    starts = along(np.arange(len(x)) * prod(x.shape[1:]), 0, x.ndim)
    return _summed_at(x, where if include_batch_in_index else where + starts, dy)


def _max_second_gradient(xp: Xp, x: Value, _: Value, dx: Value, *given: Value, op: tf.TFOp) -> Value:
    dims.merge(x.shape, dx.shape)
    return xp.take(dx.reshape([x.size]), _with_argmax(xp, xp.widened(x), _window(op, x.shape, given))[1])


def _shares(xp: Xp, sizes: Value, dy: Value, op: tf.TFOp) -> tuple[Value, StaticWindow]:
    window, dy = _window(op, ints(known(sizes))), xp.widened(dy)
    require(window.places == dy.shape, f"needs a gradient of shape {dims.text(window.places)}")
    return dy / _counts(window, dy.dtype), window


def _avg_gradient(sizes: Array, dy: Array, *, op: tf.TFOp) -> Array:
    shares, window = _shares(EAGER, sizes, dy, op)
    total = np.zeros([axis.length + sum(axis.pads) for axis in window.axes], shares.dtype)
    for _, view in window.taps(total):
        view += shares
    return window.unpadded(total)


def _lower_max_gradient(hlo: Hlo, x: Tensor, _: Tensor, dy: Tensor, *given: Tensor, op: tf.TFOp) -> Tensor:
    """Not by `select_and_scatter`, which XLA gives another winner among equal elements."""
    where, dy = _with_argmax(hlo, x, _window(op, x.shape, given))[1], hlo.widened(dy)
    dims.merge(where.shape, dy.shape)
    return hlo.scatter_nd(hlo.add, hlo.full([x.size], 0, dy.dtype), where[..., None], dy).reshape(x.shape)


def _lower_avg_gradient(hlo: Hlo, sizes: Tensor, dy: Tensor, *, op: tf.TFOp) -> Tensor:
    shares, window = _shares(hlo, sizes, dy, op)
    spread = hlo.pad(
        shares, [axis.transposed_pads for axis in window.axes], 0, [step - 1 for step in window.strides]
    )
    return hlo.reduce_window(hlo.add, spread, 0, window.sizes)


_OF_MAXIMA = Layout(data=slice(3), per_dimension=PER_DIMENSION)
_OF_AVERAGES = Layout(data=slice(1, 2), per_dimension=PER_DIMENSION)
define(
    "MaxPoolWithArgmax",
    infer=_infer,
    compute=eager(_max_pool_with_argmax),
    cost=_cost,
    lower=_max_pool_with_argmax,
)
define(
    "MaxPoolGrad",
    verify=_verify_max_gradient,
    infer="[a,b,c,d] -> [a,b,c,d]",
    compute=_max_gradient,
    layout=_OF_MAXIMA,
    cost=_cost,
    lower=_lower_max_gradient,
)
define(
    "MaxPoolGradV2",
    infer="[a,b,c,d] -> [a,b,c,d]",
    compute=_max_gradient,
    layout=_OF_MAXIMA,
    cost=_cost,
    lower=_lower_max_gradient,
)
define(
    "MaxPool3DGrad",
    infer="[a,b,c,d,e] -> [a,b,c,d,e]",
    compute=_max_gradient,
    layout=_OF_MAXIMA,
    cost=_cost,
    lower=_lower_max_gradient,
)
define("MaxPoolGradWithArgmax", infer="[a,b,c,d] -> [a,b,c,d]", compute=_max_gradient_at)
define(
    "MaxPoolGradGrad MaxPoolGradGradV2 MaxPool3DGradGrad",
    infer="_ *s -> *s",
    compute=eager(_max_second_gradient),
    cost=_cost,
    lower=_max_second_gradient,
)
define(
    "AvgPoolGrad",
    infer="{a,b,c,d} -> [a,b,c,d]",
    compute=_avg_gradient,
    layout=_OF_AVERAGES,
    cost=_cost,
    ambiguous=_is_long,
    lower=_lower_avg_gradient,
)
define(
    "AvgPool3DGrad",
    infer="{a,b,c,d,e} -> [a,b,c,d,e]",
    compute=_avg_gradient,
    layout=_OF_AVERAGES,
    cost=_cost,
    ambiguous=_is_long,
    lower=_lower_avg_gradient,
)


def _infer_dilation(x: Fact, filters: Fact, *, op: tf.TFOp) -> Inferred:
    return Window.of(op, dims.with_rank(x.shape, 4), sizes=dims.with_rank(filters.shape, 3)[:2]).places


def _dilation(xp: Xp, x: Value, filters: Value, *, op: tf.TFOp) -> Value:
    dims.merge(x.shape[3:], filters.shape[2:])
    window, lowest = StaticWindow(op, x.shape, sizes=filters.shape[:2]), xp.lowest(x)
    inside = window.taps(xp.pad(xp.full(x.shape, True), window.pads, False))
    taps = zip(window.taps(xp.pad(x, window.pads)), inside, strict=True)
    return reduce(
        xp.maximum, (xp.select(mask, view + filters[place], lowest) for (place, view), (_, mask) in taps)
    )


def _infer_patches(x: Fact, *, op: tf.TFOp, ksizes: list[int]) -> Inferred:
    *places, depth = Window.of(op, dims.with_rank(x.shape, 5 if "Volume" in op.kind else 4)).places
    return (*places, dims.product([depth, *ksizes]))


def _patches(xp: Xp, x: Value, *, op: tf.TFOp) -> Value:
    window = StaticWindow(op, x.shape)
    return xp.concatenate([view for _, view in window.taps(xp.pad(x, window.pads))], -1)


def _taps_cost(x: Array, *filters: Array, op: tf.TFOp) -> int:
    window = StaticWindow(op, x.shape, sizes=filters[0].shape[:2]) if filters else StaticWindow(op, x.shape)
    return window.cost(4)


def _patches_as_convolution(
    rw: Rewriter, x: SSAValue, *, ksizes: list[int], strides: list[int], rates: list[int], padding: str
) -> Outcome:
    """Its filter only copies. An infinity or a NaN would spread over its patch."""
    depth = dims.size_at(values.shape(x), 3) or 0
    require(depth and values.is_float(x.type), "it needs floats, and a known number of channels")
    require(max(rates) == 1 or max(strides) == 1, "it has both rates and strides")
    copies = np.eye(depth * prod(ksizes), dtype=np.float32).reshape(*ksizes[1:3], depth, -1)
    filters = rw.constant(arrays.from_array(copies, types.element_type(x.type)))
    return rw.Conv2D(x, filters, strides=strides, dilations=rates, padding=padding)


define("Dilation2D", infer=_infer_dilation, compute=eager(_dilation), cost=_taps_cost, lower=_dilation)
define("Dilation2DBackpropInput", infer="[a,b,c,d] -> [a,b,c,d]")
define("Dilation2DBackpropFilter", infer="_ *s -> *s")
define(
    "ExtractVolumePatches",
    infer=_infer_patches,
    compute=eager(_patches),
    moves=slice(1),
    cost=_taps_cost,
    lower=_patches,
)
define(
    "ExtractImagePatches",
    infer=_infer_patches,
    compute=eager(_patches),
    moves=slice(1),
    cost=_taps_cost,
    decompose=_patches_as_convolution,
    lower=_patches,
)
