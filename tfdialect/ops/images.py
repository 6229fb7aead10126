"""The colours of images, and their file formats."""

from __future__ import annotations

from xdsl.dialects.builtin import f32
from xdsl.ir import SSAValue

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir.arrays import np
from ..ir.dims import require
from ..ir.facts import Fact
from ..rewrite.pattern import Outcome, Rewriter
from .eager import Value, Xp, eager
from .support import sums_all


def _planes(xp: Xp, images: Value) -> list[Value]:
    require(images.shape[-1:] == (3,), "needs images of three channels")
    return [xp.widened(images[..., at]) for at in range(3)]


def _hue(xp: Xp, images: Value) -> tuple[Value, Value, Value]:
    """In sixths of a turn, with the largest channel and its distance from the smallest."""
    red, green, blue = _planes(xp, images)
    high = xp.maximum(xp.maximum(red, green), blue)
    spread = high - xp.minimum(xp.minimum(red, green), blue)
    others = xp.select(green == high, (blue - red) / spread + 2, (red - green) / spread + 4)
    hue = xp.select(spread > 0, xp.select(red == high, (green - blue) / spread, others), 0)
    return xp.select(hue < 0, hue + 6, hue), high, spread


def _colours(xp: Xp, hue: Value, high: Value, spread: Value) -> Value:
    shares = abs(hue - 3) - 1, 2 - abs(hue - 2), 2 - abs(hue - 4)
    return xp.stack([high - spread * (1 - xp.clamp(0, each, 1)) for each in shares], -1)


def _to_hsv(xp: Xp, images: Value) -> Value:
    hue, high, spread = _hue(xp, images)
    return xp.stack([hue / 6, xp.select(high > 0, spread / high, 0), high], -1)


def _to_rgb(xp: Xp, images: Value) -> Value:
    hue, saturation, high = _planes(xp, images)
    return _colours(xp, hue * 6, high, saturation * high)


def _check(images: Value, amount: Value) -> None:
    require(len(images.shape) >= 3 and amount.shape == (), "needs images of rank 3 or more, and a scalar")


def _adjust_hue(xp: Xp, images: Value, delta: Value) -> Value:
    _check(images, delta)
    hue, high, spread = _hue(xp, images)
    hue = hue + delta * 6
    return _colours(xp, hue - 6 * xp.floor(hue / 6), high, spread)


def _adjust_saturation(xp: Xp, images: Value, scale: Value) -> Value:
    _check(images, scale)
    hue, high, spread = _hue(xp, images)
    return _colours(xp, hue, high, xp.clamp(0, xp.select(high > 0, spread / high, 0) * scale, 1) * high)


def _adjust_contrast(xp: Xp, images: Value, factor: Value, *limits: Value) -> Value:
    """The first version also clamps."""
    _check(images, factor)
    images = images.astype(np.float32)
    mean = xp.sum(images, [-3, -2], keepdims=True) / (images.shape[-3] * images.shape[-2])
    adjusted = (images - mean) * factor + mean
    return xp.clamp(limits[0], adjusted, limits[1]) if limits else adjusted


def _clamp_contrast(
    rw: Rewriter, images: SSAValue, factor: SSAValue, low: SSAValue, high: SSAValue
) -> Outcome:
    return rw.Maximum(rw.Minimum(rw.AdjustContrastv2(rw.Cast(images, DstT=f32), factor), high), low)


def _infer_decoded(*_: Fact, channels: int) -> Inferred:
    return (None, None, channels or None)


define("RGBToHSV", infer="*s -> *s", compute=eager(_to_hsv), lower=_to_hsv)
define("HSVToRGB", infer="*s -> *s", compute=eager(_to_rgb), lower=_to_rgb)
define("AdjustHue", infer="*s -> *s", compute=eager(_adjust_hue), lower=_adjust_hue)
define("AdjustSaturation", infer="*s -> *s", compute=eager(_adjust_saturation), lower=_adjust_saturation)
define(
    "AdjustContrast",
    infer="*s -> *s",
    compute=eager(_adjust_contrast),
    decompose=_clamp_contrast,
    retired=True,
)
define(
    "AdjustContrastv2",
    infer="*s -> *s",
    compute=eager(_adjust_contrast),
    ambiguous=sums_all,
    lower=_adjust_contrast,
)
define("DecodeJpeg DecodeAndCropJpeg DecodePng DecodeBmp", infer=_infer_decoded)
define("ExtractJpegShape", infer="-> [3]")
