"""Projective transforms of images."""

from __future__ import annotations

from ..dialects.definitions import define
from ..ir.arrays import Array, np
from ..ir.dims import require
from .support import ints, widened


def _brought_inside(place: Array, size: int, fill_mode: str) -> Array:
    """In TensorFlow's own steps, which are not quite a reflection or a wrap between the pixels."""
    below, above = place < 0, place > size - 1
    if fill_mode == "REFLECT":
        folded = place - 2 * size * np.trunc(place / (2 * size))
        from_below = np.where(folded < -size, folded + 2 * size, -folded - 1)
        from_above = np.where(folded >= size, 2 * size - folded - 1, folded)
        place = np.where(below, from_below, np.where(above, from_above, place))
    elif fill_mode == "WRAP":
        place = place - size * (np.trunc(place / max(size - 1, 1)) - below) * (below | above)
    return place if fill_mode == "CONSTANT" else place.clip(0, size - 1)


def _project(
    images: Array, transforms: Array, size: Array, *fill: Array, interpolation: str, fill_mode: str
) -> Array:
    require(
        images.ndim == 4 and transforms.shape in ((1, 8), (len(images), 8)), "it needs 8 numbers an image"
    )
    require(interpolation in ("NEAREST", "BILINEAR"), f"there is no interpolation '{interpolation}'")
    require(fill_mode in ("CONSTANT", "NEAREST", "REFLECT", "WRAP"), f"there is no fill mode '{fill_mode}'")
    require(size.shape == (2,) and (size > 0).all(), "the output's height and width must be positive")
    (count, height, width, _), outside = images.shape, np.asarray(fill[0] if fill else 0).astype(images.dtype)
    rows, columns = np.indices(ints(size), np.float32)
    a = transforms.T[..., None, None]
    scale = a[6] * columns + a[7] * rows + 1
    x = _brought_inside((a[0] * columns + a[1] * rows + a[2]) / scale, width, fill_mode)
    y = _brought_inside((a[3] * columns + a[4] * rows + a[5]) / scale, height, fill_mode)

    def read(row: Array, column: Array) -> Array:
        is_inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
        places = (np.where(is_inside, each, 0).astype(np.intp) for each in (row, column))
        return np.where(is_inside[..., None], images[np.arange(count)[:, None, None], *places], outside)

    if interpolation == "NEAREST":
        result = read(*(np.trunc(each + np.copysign(0.5, each, dtype=np.float64)) for each in (y, x)))
    else:
        top, left = np.floor(y), np.floor(x)
        upper, lower = (
            (left + 1 - x)[..., None] * widened(read(row, left)).astype(np.float32)
            + (x - left)[..., None] * widened(read(row, left + 1)).astype(np.float32)
            for row in (top, top + 1)
        )
        result = (top + 1 - y)[..., None] * upper + (y - top)[..., None] * lower
    return np.where((scale == 0)[..., None], outside, result)


define(
    "ImageProjectiveTransformV2 ImageProjectiveTransformV3",
    infer="[b,?,?,c] _ {h,w} -> [b,h,w,c]",
    compute=_project,
)
