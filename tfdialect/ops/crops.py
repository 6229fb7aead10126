"""CropAndResize, which samples a grid of pixels from each of some boxes."""

from __future__ import annotations

from ..dialects.definitions import define
from ..ir.arrays import Array, np
from ..ir.dims import require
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


define("CropAndResize", infer="[?,?,?,c] [n,?] [n] {h,w} -> [n,h,w,c]", compute=_crop_and_resize)
define("CropAndResizeGradImage", infer="_ _ _ {a,b,c,d} -> [a,b,c,d]")
define("CropAndResizeGradBoxes", infer="_ _ *s -> *s")
