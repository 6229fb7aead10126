"""The colours of images, and their file formats."""

from __future__ import annotations

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir.facts import Fact


def _infer_decoded(*_: Fact, channels: int) -> Inferred:
    return (None, None, channels or None)


define("AdjustContrast AdjustContrastv2 AdjustHue AdjustSaturation HSVToRGB RGBToHSV", infer="*s -> *s")
define("DecodeJpeg DecodeAndCropJpeg DecodePng DecodeBmp", infer=_infer_decoded)
define("ExtractJpegShape", infer="-> [3]")
