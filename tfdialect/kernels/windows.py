"""Convolution and pooling, in any number of dimensions, as a sum over the places in the window."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

import numpy as np

from ..ir.arrays import Array
from .reductions import neutral
from .table import ints, kernel, require, widened


class _Window:
    """A window that slides over a tensor. Tensors are taken and given back in the op's own format."""

    def __init__(
        self, shape: Sequence[int], size: Sequence[int], strides: list[int], padding: str, data_format: str,
        dilations: list[int] | None = None, explicit: list[int] | None = None,
    ):  # fmt: skip
        require(len(shape) == len(strides) == len(size) + 2, "the input's rank does not fit the window")
        self.channels = 1 if data_format.startswith("NC") else len(shape) - 1
        spatial = [axis for axis in range(1, len(shape)) if axis != self.channels]
        self.size, self.lengths = size, [shape[axis] for axis in spatial]
        self.strides = [strides[axis] for axis in spatial]
        self.dilations = [dilations[axis] if dilations else 1 for axis in spatial]
        self.pads: list[tuple[int, int]] = []
        self.counts: list[int] = []
        for axis, k, stride, dilation in zip(spatial, size, self.strides, self.dilations, strict=True):
            n, reach = shape[axis], (k - 1) * dilation + 1
            total = max((-(-n // stride) - 1) * stride + reach - n, 0) if padding == "SAME" else 0
            pad = (
                (explicit[2 * axis], explicit[2 * axis + 1]) if explicit else (total // 2, total - total // 2)
            )
            self.pads.append(pad)
            self.counts.append((n + sum(pad) - reach + stride) // stride)
        require(min(self.counts) >= 0, "the window is larger than the input")

    def channels_last(self, x: Array) -> Array:
        return np.moveaxis(widened(x), self.channels, -1)

    def restored(self, x: Array) -> Array:
        return np.moveaxis(x, -1, self.channels)

    def padded(self, x: Array, fill: Any = 0) -> Array:
        return np.pad(self.channels_last(x), [(0, 0), *self.pads, (0, 0)], constant_values=fill)

    def unpadded(self, x: Array) -> Array:
        inner = [slice(low, low + n) for (low, _), n in zip(self.pads, self.lengths, strict=True)]
        return self.restored(x[(slice(None), *inner)])

    def views(self, padded: Array) -> Iterator[tuple[tuple[int, ...], Array]]:
        """For each place in the window, the elements that it meets."""
        for place in np.ndindex(*self.size):
            steps = zip(place, self.dilations, self.strides, self.counts, strict=True)
            yield place, padded[(slice(None), *(slice(k * d, k * d + n * s, s) for k, d, s, n in steps))]


@kernel("Conv2D", "Conv3D")
def conv(
    x: Array, filters: Array, *, strides: list[int], padding: str, data_format: str, dilations: list[int],
    explicit_paddings: list[int] | None = None,
) -> Array:  # fmt: skip
    window = _Window(x.shape, filters.shape[:-2], strides, padding, data_format, dilations, explicit_paddings)
    groups = x.shape[window.channels] // filters.shape[-2]
    parts = zip(np.split(window.padded(x), groups, -1), np.split(widened(filters), groups, -1), strict=True)
    sums = [
        reduce(np.add, (np.tensordot(view, weights[place], 1) for place, view in window.views(part)))
        for part, weights in parts
    ]
    return window.restored(np.concatenate(sums, -1))


@kernel("DepthwiseConv2dNative")
def depthwise_conv(
    x: Array, filters: Array, *, strides: list[int], padding: str, data_format: str, dilations: list[int],
    explicit_paddings: list[int],
) -> Array:  # fmt: skip
    window = _Window(x.shape, filters.shape[:-2], strides, padding, data_format, dilations, explicit_paddings)
    total = reduce(
        np.add, (view[..., None] * filters[place] for place, view in window.views(window.padded(x)))
    )
    return window.restored(total.reshape(*total.shape[:-2], filters.shape[-2] * filters.shape[-1]))


@kernel("Conv2DBackpropInput")
def conv_input_gradient(
    sizes: Array, filters: Array, dy: Array, *, strides: list[int], padding: str, data_format: str,
    dilations: list[int], explicit_paddings: list[int],
) -> Array:  # fmt: skip
    shape = ints(sizes)
    window = _Window(shape, filters.shape[:-2], strides, padding, data_format, dilations, explicit_paddings)
    total = window.padded(np.zeros(shape, dy.dtype))
    for place, view in window.views(total):
        view += window.channels_last(dy) @ widened(filters[place]).T
    return window.unpadded(total)


@kernel("Conv2DBackpropFilter")
def conv_filter_gradient(
    x: Array, sizes: Array, dy: Array, *, strides: list[int], padding: str, data_format: str,
    dilations: list[int], explicit_paddings: list[int],
) -> Array:  # fmt: skip
    window = _Window(x.shape, ints(sizes)[:-2], strides, padding, data_format, dilations, explicit_paddings)
    total = np.zeros(ints(sizes), dy.dtype)
    for place, view in window.views(window.padded(x)):
        total[place] = np.tensordot(view, window.channels_last(dy), ((0, 1, 2), (0, 1, 2)))
    return total


def _pool_window(
    x: Array, ksize: list[int], strides: list[int], padding: str, data_format: str, explicit: list[int] | None
) -> _Window:
    first = data_format.startswith("NC")
    require(ksize[0] == ksize[1 if first else -1] == 1, "cannot pool over the batch or the channels")
    return _Window(
        x.shape, ksize[2:] if first else ksize[1:-1], strides, padding, data_format, None, explicit
    )


@kernel("MaxPool", "MaxPool3D")
def max_pool(
    x: Array, *, ksize: list[int], strides: list[int], padding: str, data_format: str,
    explicit_paddings: list[int] | None = None,
) -> Array:  # fmt: skip
    window = _pool_window(x, ksize, strides, padding, data_format, explicit_paddings)
    views = window.views(window.padded(x, neutral(np.maximum, x)))
    return window.restored(reduce(np.maximum, (view for _, view in views)))


@kernel("MaxPoolV2")
def max_pool_v2(x: Array, ksize: Array, strides: Array, *, padding: str, data_format: str) -> Array:
    return max_pool(x, ksize=ints(ksize), strides=ints(strides), padding=padding, data_format=data_format)


@kernel("AvgPool", "AvgPool3D")
def avg_pool(x: Array, *, ksize: list[int], strides: list[int], padding: str, data_format: str) -> Array:
    window = _pool_window(x, ksize, strides, padding, data_format, None)
    total, count = (
        reduce(np.add, (view for _, view in window.views(window.padded(each))))
        for each in (x, np.ones_like(x))
    )
    return window.restored(total / count)
