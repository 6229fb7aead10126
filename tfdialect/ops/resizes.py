"""Ops that resize and crop images."""

from __future__ import annotations

from ..dialects.definitions import define
from ..ir.arrays import Array, np
from ..ir.dims import require
from .support import check_indices, ints


def _scale(old: int, new: int, align_corners: bool) -> np.float32:
    require(old > 0 and new > 0, "an image must not be empty")
    return np.float32((old - 1) / (new - 1) if align_corners and new > 1 else old / new)


def _interpolate(x: Array, places: Array, axis: int) -> Array:
    below, above = (np.clip(edge(places), 0, x.shape[axis] - 1).astype(int) for edge in (np.floor, np.ceil))
    weight = (places - np.floor(places)).reshape((-1,) + (1,) * (x.ndim - 1 - axis))
    low = np.take(x, below, axis).astype(np.float32)
    return low + (np.take(x, above, axis) - low) * weight


def _resize_bilinear(x: Array, size: Array, *, align_corners: bool, half_pixel_centers: bool) -> Array:
    shift = 0.5 * half_pixel_centers
    for axis, new in zip((2, 1), ints(size)[::-1], strict=True):
        scale = _scale(x.shape[axis], new, align_corners)
        x = _interpolate(x, (np.arange(new, dtype=np.float32) + shift) * scale - shift, axis)
    return x


def _resize_nearest(x: Array, size: Array, *, align_corners: bool, half_pixel_centers: bool) -> Array:
    for axis, new in zip((1, 2), ints(size), strict=True):
        scale = _scale(x.shape[axis], new, align_corners)
        places = (np.arange(new, dtype=np.float32) + 0.5 * half_pixel_centers) * scale
        x = np.take(x, (places + 0.5 * align_corners).astype(int), axis, mode="clip")
    return x


def _crop_and_resize(
    images: Array, boxes: Array, owners: Array, size: Array, *, method: str, extrapolation_value: float
) -> Array:
    check_indices(owners, len(images))
    result = np.empty((len(boxes), *ints(size), images.shape[3]), np.float32)
    for crop, box, owner in zip(result, boxes, ints(owners), strict=True):
        image, outside = images[owner], np.zeros(ints(size), bool)
        for axis in 1, 0:
            start, stop, last, count = box[axis], box[axis + 2], image.shape[axis] - 1, crop.shape[axis]
            if count > 1:
                places = start * last + np.arange(count, dtype=np.float32) * (
                    (stop - start) * last / (count - 1)
                )
            else:
                places = np.array([0.5 * (start + stop) * last])
            outside |= np.expand_dims((places < 0) | (places > last), 1 - axis)
            image = _interpolate(image, places if method == "bilinear" else np.floor(places + 0.5), axis)
        crop[...] = np.where(outside[..., None], extrapolation_value, image)
    return result


_RESIZED = "[b,?,?,c] {h,w} -> [b,h,w,c]"
define("ResizeBilinear", infer=_RESIZED, compute=_resize_bilinear)
define("ResizeNearestNeighbor", infer=_RESIZED, compute=_resize_nearest)
define(
    "ResizeArea ResizeBicubic ResizeNearestNeighborGrad ScaleAndTranslate ExtractGlimpse ExtractGlimpseV2",
    infer=_RESIZED,
)
define("ResizeBicubicGrad ResizeBilinearGrad ScaleAndTranslateGrad", infer="_ *s -> *s")
define("ImageProjectiveTransformV2 ImageProjectiveTransformV3", infer="[b,?,?,c] _ {h,w} -> [b,h,w,c]")
define("CropAndResize", infer="[?,?,?,c] [n,?] [n] {h,w} -> [n,h,w,c]", compute=_crop_and_resize)
define("CropAndResizeGradImage", infer="_ _ _ {a,b,c,d} -> [a,b,c,d]")
define("CropAndResizeGradBoxes", infer="_ _ *s -> *s")
