"""CropAndResize, which samples a grid of pixels from each of some boxes."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from xdsl.dialects.builtin import f32, i32
from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter
from .support import check_indices, ints


def _grid(start: Array, stop: Array, last: int, count: int) -> Array:
    """A row of places for each box, rounded as TensorFlow rounds them: a place past `last` is outside."""
    if count == 1:
        return 0.5 * (start + stop) * last
    return start * last + np.arange(count, dtype=np.float32) * ((stop - start) * last / (count - 1))


def _crop_and_resize(
    images: Array, boxes: Array, owners: Array, size: Array, *, method: str, extrapolation_value: float
) -> Array:
    (count, height, width, depth), sizes = images.shape, ints(size)
    require(len(sizes) == 2 and min(height, width, *sizes) > 0, "an image and a crop must not be empty")
    if not boxes.size and not owners.size:
        return np.zeros((0, *sizes, depth), np.float32)
    require(
        owners.ndim == 1 and boxes.shape == (len(owners), 4), "needs four corners and an index for each box"
    )
    require(np.isfinite(boxes).all(), "a box is not finite")
    check_indices(owners, count)
    ys = _grid(boxes[:, :1], boxes[:, 2:3], height - 1, sizes[0])[:, :, None]
    xs = _grid(boxes[:, 1:2], boxes[:, 3:], width - 1, sizes[1])[:, None, :]
    outside, pixels = (ys < 0) | (ys > height - 1) | (xs < 0) | (xs > width - 1), images.reshape(-1, depth)
    ys, xs = np.clip(ys, 0, height - 1), np.clip(xs, 0, width - 1)

    def at(y: Array, x: Array) -> Array:
        rows = owners[:, None, None] * height + y.astype(int)
        return pixels.take(rows * width + x.astype(int), 0).astype(np.float32, copy=False)

    def between(low: Array, high: Array, places: Array) -> Array:
        return low + (high - low) * (places - np.floor(places))[..., None]

    if method == "nearest":
        crops = at(np.floor(ys + 0.5), np.floor(xs + 0.5))
    else:
        top, bottom = (
            between(at(y, np.floor(xs)), at(y, np.ceil(xs)), xs) for y in (np.floor(ys), np.ceil(ys))
        )
        crops = between(top, bottom, ys)
    crops[outside] = extrapolation_value
    return crops


class _Axis(NamedTuple):
    places: SSAValue
    """Clamped to the image."""
    is_inside: SSAValue


def _build_axis(
    rw: Rewriter, start: SSAValue, stop: SSAValue, old: SSAValue, count: int, shape: list[int]
) -> _Axis:
    last = rw.Cast(rw.Sub(old, 1), DstT=f32)
    if count == 1:
        places = rw.Mul(rw.Mul(rw.AddV2(start, stop), 0.5), last)
    else:
        step = rw.RealDiv(rw.Mul(rw.Sub(stop, start), last), count - 1)
        places = rw.AddV2(rw.Mul(start, last), rw.Mul(step, rw.constant(range(count), f32)))
    places = rw.Reshape(places, shape)
    return _Axis(
        rw.Maximum(rw.Minimum(places, last), 0),
        rw.LogicalAnd(rw.GreaterEqual(places, 0), rw.LessEqual(places, last)),
    )


def _gather_crops(
    rw: Rewriter,
    images: SSAValue,
    boxes: SSAValue,
    owners: SSAValue,
    size: SSAValue,
    *,
    method: str,
    extrapolation_value: float,
) -> Outcome:
    sizes = values.ints(size) or []
    require(len(sizes) == 2 and min(sizes) > 0, "the size of the crops is not a positive constant")
    _, height, width, depth = rw.add(tf.UnpackOp(rw.Shape(images), num=4, axis=0)).results
    top, left, bottom, right = rw.add(tf.SplitOp(rw.constant(1), boxes, num_split=4)).results
    ys = _build_axis(rw, top, bottom, height, sizes[0], [-1, sizes[0], 1])
    xs = _build_axis(rw, left, right, width, sizes[1], [-1, 1, sizes[1]])
    pixels = rw.Reshape(rw.Cast(images, DstT=f32), rw.Pack([rw.constant(-1), depth]))
    first_rows = rw.Reshape(rw.Mul(owners, height), [-1, 1, 1])

    def at(y: SSAValue, x: SSAValue) -> SSAValue:
        rows = rw.AddV2(first_rows, rw.Cast(y, DstT=i32))
        return rw.GatherV2(pixels, rw.AddV2(rw.Mul(rows, width), rw.Cast(x, DstT=i32)), 0)

    def between(places: SSAValue, value_at: Callable[[SSAValue], SSAValue]) -> SSAValue:
        if method == "nearest":
            return value_at(rw.Floor(rw.AddV2(places, 0.5)))
        low, high = value_at(below := rw.Floor(places)), value_at(rw.Ceil(places))
        return rw.AddV2(low, rw.Mul(rw.Sub(high, low), rw.ExpandDims(rw.Sub(places, below), 3)))

    crops = between(ys.places, lambda y: between(xs.places, partial(at, y)))
    return rw.SelectV2(
        rw.ExpandDims(rw.LogicalAnd(ys.is_inside, xs.is_inside), 3), crops, extrapolation_value
    )


define(
    "CropAndResize",
    infer="[?,?,?,c] [n,?] [n] {h,w} -> [n,h,w,c]",
    compute=_crop_and_resize,
    decompose=_gather_crops,
)
define("CropAndResizeGradImage", infer="_ _ _ {a,b,c,d} -> [a,b,c,d]")
define("CropAndResizeGradBoxes", infer="_ _ *s -> *s")
