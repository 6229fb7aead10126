"""A window that slides over a tensor: the one geometry of every convolution and pool."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from typing import NamedTuple, cast

from ..dialects import hooks, tf
from ..ir import dims
from ..ir.dims import Size, require
from .eager import Value

PER_DIMENSION = ("ksize", "strides", "dilations", "explicit_paddings", "input_sizes", "orig_input_shape")
"""The attributes and operands that are in the order of `data_format`."""


class Axis(NamedTuple):
    """How a window goes along one dimension."""

    length: Size
    size: Size
    stride: Size
    dilation: int = 1
    explicit: tuple[int, int] | None = (0, 0)
    """The padding before and after, or None for `SAME`."""

    @property
    def reach(self) -> Size:
        return None if self.size is None else (self.size - 1) * self.dilation + 1

    @property
    def places(self) -> Size:
        """How many the window has, which is the size of the result."""
        length, reach, stride = self.length, self.reach, self.stride
        if length is None or stride is None:
            return None
        if self.explicit is None:
            return dims.ceil_divide(length, stride)
        if reach is None:
            return None
        room = length + sum(self.explicit) - reach + stride
        require(room >= 0, f"has a window of size {reach}, which does not fit a dimension of size {length}")
        return room // stride

    @property
    def pads(self) -> tuple[int, int]:
        """The padding before and after. All sizes must be known."""
        if self.explicit is not None:
            return self.explicit
        length, reach, stride, places = cast(list[int], [self.length, self.reach, self.stride, self.places])
        total = max((places - 1) * stride + reach - length, 0)
        return total // 2, total - total // 2


def channel_axis(data_format: str, rank: int) -> int:
    return 1 if data_format.startswith(("NC", "CHANNELS_FIRST")) else rank - 1


class Window:
    """It has an `Axis` for each dimension of the input, in the op's own format."""

    def __init__(
        self, shape: Sequence[Size], *_: object, sizes: Sequence[Size] | None = None,
        ksize: Sequence[Size] = (), ksizes: Sequence[Size] = (), strides: Sequence[Size] = (), padding: str,
        data_format: str = "NHWC", dilations: Sequence[int] = (), rates: Sequence[int] = (),
        explicit_paddings: Sequence[int] = (),
    ):  # fmt: skip
        rank = len(shape)
        self.channel = channel_axis(data_format, rank)
        self.spatial = [axis for axis in range(1, rank) if axis != self.channel]
        if sizes is not None:
            ksize = [1, 1, *sizes] if self.channel == 1 else [1, *sizes, 1]
        amounts = explicit_paddings if padding == "EXPLICIT" else [0] * 2 * rank
        pads = [
            None if padding == "SAME" else pair for pair in zip(amounts[::2], amounts[1::2], strict=False)
        ]
        columns = ksize or ksizes, strides, dilations or rates or [1] * rank, pads
        if "VECT" in data_format or padding not in ("SAME", "VALID", "EXPLICIT"):
            raise hooks.Malformed(f"cannot take the format {data_format} with the padding {padding}")
        if any(len(each) != rank for each in columns) or any(
            stride is not None and stride < 1 for stride in strides
        ):
            raise hooks.Malformed(f"has a window that does not fit a tensor of rank {rank}")
        self.axes = list(map(Axis, shape, *columns))

    @staticmethod
    def of(op: tf.TFOp, shape: Sequence[Size], **given: Sequence[Size]) -> Window:
        """What the attributes of `op` say. A filter gives `sizes`, for the spatial dimensions only."""
        stated = hooks.keywords(op, Window, 1)
        stated.update(given)
        return Window(shape, **stated)

    @property
    def places(self) -> tuple[Size, ...]:
        return tuple(axis.places for axis in self.axes)


class StaticAxis(NamedTuple):
    length: int
    size: int
    stride: int
    dilation: int
    reach: int
    places: int
    pads: tuple[int, int]

    def tap(self, at: int) -> slice:
        """The elements of the padded input that one place in the window meets."""
        return slice(at * self.dilation, at * self.dilation + self.places * self.stride, self.stride)

    @property
    def transposed_pads(self) -> tuple[int, int]:
        """Those of the window that takes the result, spread out by the stride, back to the input."""
        before = self.reach - 1 - self.pads[0]
        return before, self.length + self.reach - 1 - before - ((self.places - 1) * self.stride + 1)


class StaticWindow:
    """A `Window` of which all sizes are known, as they are to a kernel or a lowering."""

    def __init__(
        self, op: tf.TFOp, shape: Sequence[int], *, over_channels: bool = False, **given: Sequence[int]
    ):
        window = Window.of(op, shape, **given)
        self.channel, self.spatial = window.channel, window.spatial
        self.axes = [
            StaticAxis._make([*axis[:4], axis.reach, axis.places, axis.pads]) for axis in window.axes
        ]
        require(all(min(axis[1:4]) > 0 <= min(axis.pads) for axis in self.axes), "needs a positive window")
        fixed = [0] if over_channels else [0, self.channel]
        is_spatial = all(self.axes[at][1:4] == (1, 1, 1) and not any(self.axes[at].pads) for at in fixed)
        require(is_spatial, "cannot move a window over the batch or the channels")
        self.moving = [self.axes[at] for at in self.spatial]
        self.sizes, self.strides = [axis.size for axis in self.axes], [axis.stride for axis in self.axes]
        self.places, self.pads = tuple(axis.places for axis in self.axes), [axis.pads for axis in self.axes]

    def unpadded(self, x: Value) -> Value:
        return x[tuple(slice(axis.pads[0], axis.pads[0] + axis.length) for axis in self.axes)]

    def taps(self, padded: Value) -> Iterator[tuple[tuple[int, ...], Value]]:
        """For each place in the window, by its spatial coordinates, the elements that it meets."""
        for place in product(*map(range, self.sizes)):
            index = tuple(axis.tap(at) for axis, at in zip(self.axes, place, strict=True))
            yield tuple(place[at] for at in self.spatial), padded[index]

    def cost(self, per_element: int = 1) -> int:
        """Of padding the input and going over every tap. A step of Python takes as long as many elements."""
        padded = prod(axis.length + sum(axis.pads) for axis in self.axes)
        return 4 * padded + prod(self.sizes) * (prod(self.places) * per_element + 2000)
