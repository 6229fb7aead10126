"""Ops that resize and crop images. Places are computed in float32, in the order that TensorFlow does it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from math import pi
from operator import add

from xdsl.dialects.builtin import f32, i32, i64
from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..ir import arrays, dims
from ..ir.arrays import Array, NumpyType, np
from ..ir.dims import require
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter
from .eager import EAGER, Value, Xp, along, eager, known
from .support import ints

_Taps = tuple[Array, Array]
"""For each new pixel along one axis, the old ones that it is made of, and their weights."""

_CUBIC_STEPS = 1024
"""TensorFlow looks the weights of a bicubic resize up in a table of this size."""


def _scale(old: int, new: int, align_corners: bool) -> np.float32:
    require(old > 0 and new > 0, "an image must not be empty")
    return np.float32(old - 1) / (new - 1) if align_corners and new > 1 else np.float32(old) / new


def _places(old: int, new: int, align_corners: bool, half_pixel_centers: bool) -> Array:
    require(not (align_corners and half_pixel_centers), "cannot both align corners and centre pixels")
    shift = 0.5 * half_pixel_centers
    return (np.arange(new, dtype=np.float32) + shift) * _scale(old, new, align_corners) - shift


def _new_sizes(x: Value, size: Value) -> list[tuple[int, int]]:
    """The width first, as TensorFlow interpolates."""
    require(len(x.shape) == 4 and size.shape == (2,), "needs images of rank 4, and a height and a width")
    height, width = ints(known(size))
    return [(2, width), (1, height)]


def _neighbours(places: Array, old: int) -> list[Array]:
    return [np.clip(edge(places), 0, old - 1).astype(np.int32) for edge in (np.floor, np.ceil)]


def resize_bilinear(xp: Xp, x: Value, size: Value, *, align_corners: bool, half_pixel_centers: bool) -> Value:
    for axis, new in _new_sizes(x, size):
        places = _places(x.shape[axis], new, align_corners, half_pixel_centers)
        low, high = (xp.take(x, each, axis).astype(np.float32) for each in _neighbours(places, x.shape[axis]))
        x = low + (high - low) * along(places - np.floor(places), axis, 4)
    return x


def _nearest(old: int, new: int, *, align_corners: bool, half_pixel_centers: bool) -> Array:
    require(not (align_corners and half_pixel_centers), "cannot both align corners and centre pixels")
    places = (np.arange(new, dtype=np.float32) + 0.5 * half_pixel_centers) * _scale(old, new, align_corners)
    return np.minimum(EAGER.round_nearest_afz(places) if align_corners else places, old - 1).astype(np.int32)


def _resize_nearest(xp: Xp, x: Value, size: Value, *, align_corners: bool, half_pixel_centers: bool) -> Value:
    for axis, new in _new_sizes(x, size):
        x = xp.take(
            x,
            _nearest(x.shape[axis], new, align_corners=align_corners, half_pixel_centers=half_pixel_centers),
            axis,
        )
    return x


def _gather_nearest(
    rw: Rewriter, x: SSAValue, size: SSAValue, *, align_corners: bool, half_pixel_centers: bool
) -> Outcome:
    """One Gather from the flattened images, for sizes that need not be known."""
    require(not align_corners and not half_pixel_centers, "its pixels are aligned or centred")
    require(values.rank(x) == 4 and values.static_shape(size) == (2,), "a rank is unknown")
    first, one = rw.constant(0, i64), rw.constant(1)

    def vector(*sizes: SSAValue) -> SSAValue:
        return rw.ConcatV2([rw.ExpandDims(each, first) for each in sizes], first)

    def sources(old: SSAValue, new: SSAValue) -> SSAValue:
        scale = rw.Div(rw.Cast(old, DstT=f32), count := rw.Cast(new, DstT=f32))
        places = rw.Range(0, count, 1)
        return rw.Cast(
            rw.Mul(places, scale) if values.ints(size) is None else rw.Mul(scale, places), DstT=i32
        )

    batch, height, width, depth = rw.add(
        tf.UnpackOp(rw.Cast(rw.Shape(x, out_type=i64), DstT=i32), num=4, axis=0)
    ).results
    old_count = rw.Mul(height, width)
    rows, columns = rw.add(tf.UnpackOp(size, num=2, axis=0)).results
    new_count, shape = rw.Mul(rows, columns), vector(batch, rows, columns, depth)
    starts = rw.Mul(rw.Reshape(sources(height, rows), vector(rows, one)), width)
    indices = rw.AddV2(starts, rw.Reshape(sources(width, columns), vector(one, columns)))
    indices = rw.Reshape(indices, rw.Reshape(new_count, rw.constant([1], i64)))
    return rw.Reshape(
        rw.GatherV2(rw.Reshape(x, vector(batch, old_count, depth)), indices, one, batch_dims=0), shape
    )


def _normalized(weights: Array) -> Array:
    total = weights.sum(1, keepdims=True)
    return weights / np.where(abs(total) < 1000 * np.finfo(np.float32).tiny, 1, total)


def _keys(x: Array, a: float = -0.5) -> Array:
    return np.where(x <= 1, ((a + 2) * x - (a + 3)) * x * x + 1, ((a * x - 5 * a) * x + 8 * a) * x - 4 * a)


def _cubic(old: int, new: int, *, align_corners: bool, half_pixel_centers: bool) -> _Taps:
    places = _places(old, new, align_corners, half_pixel_centers)[:, None]
    offsets, below = np.arange(-1, 3), np.floor(places)
    distances, indices = (
        abs(np.rint((places - below) * _CUBIC_STEPS) / _CUBIC_STEPS - offsets),
        below + offsets,
    )
    if half_pixel_centers:
        return indices, _normalized(_keys(distances) * ((indices >= 0) & (indices < old)))
    return indices, _keys(distances, -0.75)


def _area(old: int, new: int, *, align_corners: bool) -> _Taps:
    scale = _scale(old, new, align_corners)
    edges = np.arange(new + 1, dtype=np.float32)[:, None] * scale
    indices = np.floor(edges[:-1]) + np.arange(int(scale) + 2)
    return indices, np.maximum(
        np.minimum(indices + 1, edges[1:]) - np.maximum(indices, edges[:-1]), 0
    ) / scale


def _weighted(xp: Xp, x: Value, axis: int, taps: _Taps) -> Value:
    indices, weights = np.clip(taps[0], 0, x.shape[axis] - 1).astype(np.int32), taps[1].astype(np.float32)
    pairs = zip(indices.T, weights.T, strict=True)
    return reduce(add, (xp.take(x, at, axis).astype(np.float32) * along(by, axis, 4) for at, by in pairs))


def _resize_by(xp: Xp, x: Value, size: Value, taps: Callable[[int, int], _Taps]) -> Value:
    for axis, new in _new_sizes(x, size):
        x = _weighted(xp, x, axis, taps(x.shape[axis], new))
    return x


def _resize_bicubic(xp: Xp, x: Value, size: Value, *, align_corners: bool, half_pixel_centers: bool) -> Value:
    return _resize_by(
        xp, x, size, partial(_cubic, align_corners=align_corners, half_pixel_centers=half_pixel_centers)
    )


def _resize_area(xp: Xp, x: Value, size: Value, *, align_corners: bool) -> Value:
    return _resize_by(xp, x, size, partial(_area, align_corners=align_corners))


def _matrix(taps: _Taps, old: int, dtype: NumpyType) -> Array:
    """A row of weights for each new pixel."""
    indices, weights = taps
    matrix = np.zeros((len(indices), old), dtype)
    np.add.at(matrix, (np.arange(len(matrix))[:, None], np.clip(indices, 0, old - 1).astype(int)), weights)
    return matrix


def _as_products(rw: Rewriter, x: SSAValue, size: SSAValue, taps: Callable[[int, int], _Taps]) -> Outcome:
    shape, sizes = dims.with_rank(values.shape(x), 4), values.ints(size) or []
    require(len(sizes) == 2 and all(shape[1:]), "more than the batch size is open")
    height, width, depth = (each or 0 for each in shape[1:])
    x = rw.Transpose(rw.Cast(x, DstT=f32), [0, 3, 1, 2])
    for old, new, other in (width, sizes[1], height), (height, sizes[0], sizes[1]):
        matrix = rw.constant(arrays.from_array(_matrix(taps(old, new), old, np.dtype(np.float32)).T, f32))
        rows = rw.MatMul(rw.Reshape(x, [-1, old]), matrix)
        x = rw.Transpose(rw.Reshape(rows, [-1, depth, other, new]), [0, 1, 3, 2])
    return rw.Transpose(x, [0, 2, 3, 1])


def _decompose_bicubic(
    rw: Rewriter, x: SSAValue, size: SSAValue, *, align_corners: bool, half_pixel_centers: bool
) -> Outcome:
    taps = partial(_cubic, align_corners=align_corners, half_pixel_centers=half_pixel_centers)
    return _as_products(rw, x, size, taps)


def _decompose_area(rw: Rewriter, x: SSAValue, size: SSAValue, *, align_corners: bool) -> Outcome:
    return _as_products(rw, x, size, partial(_area, align_corners=align_corners))


def _lanczos(radius: int, x: Array) -> Array:
    return np.where(
        x <= 1e-3, 1, radius * np.sin(pi * x) * np.sin(pi * x / radius) / (pi * np.maximum(x, 1e-3)) ** 2
    )


def _mitchell(x: Array) -> Array:
    return np.where(x < 1, (7 / 6 * x - 2) * x * x + 8 / 9, ((-7 / 18 * x + 2) * x - 10 / 3) * x + 16 / 9)


_FILTERS: dict[str, tuple[float, Callable[[Array], Array]]] = {
    **{f"lanczos{radius}": (radius, partial(_lanczos, radius)) for radius in (1, 3, 5)},
    "gaussian": (1.5, lambda x: np.exp(-2 * x * x)),
    "box": (1, lambda x: np.heaviside(0.5 - x, 0.5)),
    "triangle": (1, lambda x: 1 - x),
    "keyscubic": (2, _keys),
    "mitchellcubic": (2, _mitchell),
}
"""The radius of each, and its weight at a distance below that."""


def _filtered(old: int, new: int, scale: np.float32, shift: np.float32, name: str, antialias: bool) -> _Taps:
    require(name in _FILTERS, f"has the unknown kernel type '{name}'")
    require(old > 0 and new > 0 and scale > 0, "needs positive sizes and scales")
    (radius, weight), inverse = _FILTERS[name], 1 / scale
    width = max(inverse, np.float32(1)) if antialias else np.float32(1)
    places = (np.arange(new, dtype=np.float32)[:, None] + 0.5) * inverse - inverse * shift
    indices = np.clip(np.ceil(places - radius * width - 0.5), 0, old - 1)
    indices = indices + np.arange(min(int(2 * radius * width) + 2, old), dtype=np.float32)
    distances = abs((indices + 0.5 - places) * (1 / width))
    counts = (distances < radius) & (indices < old) & (places >= 0) & (places <= old)
    return indices, _normalized(np.where(counts, weight(distances), 0))


def _scale_and_translate(
    xp: Xp, x: Value, size: Value, scale: Value, shift: Value, *, kernel_type: str, antialias: bool
) -> Value:
    for axis, new in _new_sizes(x, size):
        taps = _filtered(
            x.shape[axis], new, known(scale)[axis - 1], known(shift)[axis - 1], kernel_type, antialias
        )
        x = _weighted(xp, x, axis, taps)
    return x


def _cost(x: Array, other: Array, *_: Array, op: tf.TFOp) -> int:
    """Between the two axes, an image may have the larger size along both."""
    height, width = map(max, x.shape[1:3], ints(other) if other.ndim == 1 else other.shape[1:3])
    taps = height + width if "Grad" in op.kind or "Scale" in op.kind else 16
    return len(x) * x.shape[3] * height * width * taps + 2000 * (height + width)


_RESIZED = "[b,?,?,c] {h,w} -> [b,h,w,c]"
define("ResizeBilinear", infer=_RESIZED, compute=eager(resize_bilinear), cost=_cost, lower=resize_bilinear)
define(
    "ResizeNearestNeighbor",
    infer=_RESIZED,
    compute=eager(_resize_nearest),
    moves=slice(1),
    cost=_cost,
    decompose=_gather_nearest,
    lower=_resize_nearest,
)
define(
    "ResizeBicubic",
    infer=_RESIZED,
    compute=eager(_resize_bicubic),
    cost=_cost,
    decompose=_decompose_bicubic,
    lower=_resize_bicubic,
)
define(
    "ResizeArea",
    infer=_RESIZED,
    compute=eager(_resize_area),
    cost=_cost,
    decompose=_decompose_area,
    lower=_resize_area,
)
define(
    "ScaleAndTranslate",
    infer=_RESIZED,
    compute=eager(_scale_and_translate),
    cost=_cost,
    lower=_scale_and_translate,
)
define("ExtractGlimpse ExtractGlimpseV2", infer=_RESIZED)


def _spread(xp: Xp, dy: Value, sizes: tuple[int, ...], taps: Callable[[int, int], _Taps]) -> Value:
    """The gradient of a resize from images of these sizes: a product with its matrix along each axis."""
    dims.with_rank(dy.shape, 4)
    dy = xp.widened(dy)
    for axis, old in enumerate(sizes, 1):
        matrix = _matrix(taps(old, dy.shape[axis]), old, dy.dtype)
        dy = xp.moveaxis(xp.matmul(xp.moveaxis(dy, axis, -1), matrix), -1, axis)
    return dy


def _bilinear_gradient(
    xp: Xp, dy: Value, x: Value, *, align_corners: bool, half_pixel_centers: bool
) -> Value:
    def taps(old: int, new: int) -> _Taps:
        places = _places(old, new, align_corners, half_pixel_centers)
        return np.stack(_neighbours(places, old), 1), np.stack([1 - places % 1, places % 1], 1)

    return _spread(xp, dy, x.shape[1:3], taps)


def _bicubic_gradient(xp: Xp, dy: Value, x: Value, *, align_corners: bool, half_pixel_centers: bool) -> Value:
    return _spread(
        xp,
        dy,
        x.shape[1:3],
        partial(_cubic, align_corners=align_corners, half_pixel_centers=half_pixel_centers),
    )


def _nearest_gradient(
    xp: Xp, dy: Value, size: Value, *, align_corners: bool, half_pixel_centers: bool
) -> Value:
    def taps(old: int, new: int) -> _Taps:
        indices = _nearest(old, new, align_corners=align_corners, half_pixel_centers=half_pixel_centers)
        return indices[:, None], np.ones((new, 1), dy.dtype)

    return _spread(xp, dy, tuple(ints(known(size))), taps)


define(
    "ResizeBilinearGrad",
    infer="_ *s -> *s",
    compute=eager(_bilinear_gradient),
    cost=_cost,
    lower=_bilinear_gradient,
)
define(
    "ResizeBicubicGrad",
    infer="_ *s -> *s",
    compute=eager(_bicubic_gradient),
    cost=_cost,
    lower=_bicubic_gradient,
)
define(
    "ResizeNearestNeighborGrad",
    infer=_RESIZED,
    compute=eager(_nearest_gradient),
    cost=_cost,
    lower=_nearest_gradient,
)
define("ScaleAndTranslateGrad", infer="_ *s -> *s")
