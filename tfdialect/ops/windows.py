"""A window that slides over a tensor: the one geometry of every convolution and pool."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, cast

from ..dialects import hooks, tf
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import Size, require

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
    return 1 if data_format.startswith("NC") else rank - 1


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
        if any(len(each) != rank for each in columns) or 0 in strides:
            raise hooks.Malformed(f"has a window that does not fit a tensor of rank {rank}")
        self.axes = list(map(Axis, shape, *columns))

    @staticmethod
    def of(op: tf.TFOp, shape: Sequence[Size], **given: Sequence[Size]) -> Window:
        """What the attributes of `op` say. A filter gives `sizes`, for the spatial dimensions only."""
        return Window(shape, **hooks.keywords(op, Window, 1) | given)

    @property
    def places(self) -> tuple[Size, ...]:
        return tuple(axis.places for axis in self.axes)

    def padded(self, x: Array, fill: Any = 0) -> Array:
        pads = [axis.pads for axis in self.axes]
        return np.pad(x, pads, constant_values=fill) if any(map(any, pads)) else x

    def unpadded(self, x: Array) -> Array:
        return x[tuple(slice(axis.pads[0], axis.pads[0] + cast(int, axis.length)) for axis in self.axes)]

    def patches(self, padded: Array) -> Array:
        """A view with the dimensions of the result, and then the spatial ones of the window."""
        is_spatial = all(
            self.axes[at][1:] in ((1, 1, 1, None), (1, 1, 1, (0, 0))) for at in (0, self.channel)
        )
        require(is_spatial, "cannot move a window over the batch or the channels")
        outer = [step * cast(int, axis.stride) for step, axis in zip(padded.strides, self.axes, strict=True)]
        inner = [padded.strides[at] * self.axes[at].dilation for at in self.spatial]
        places = [
            axis.places if at in self.spatial else padded.shape[at] for at, axis in enumerate(self.axes)
        ]
        shape = cast(list[int], [*places, *(self.axes[at].size for at in self.spatial)])
        return np.lib.stride_tricks.as_strided(padded, shape, outer + inner)

    def taps(self, padded: Array) -> Iterator[tuple[tuple[int, ...], Array]]:
        """For each place in the window, a view of the elements that it meets."""
        patches = self.patches(padded)
        return ((place, patches[..., *place]) for place in np.ndindex(patches.shape[padded.ndim :]))
