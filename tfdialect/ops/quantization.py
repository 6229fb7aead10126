"""Ops that quantize, dequantize, or round as quantizing would."""

from __future__ import annotations

from ..dialects import tf
from ..dialects.definitions import define
from ..rewrite.pattern import Outcome, Rewriter, pattern


@pattern(changes_gradient=True)
def quantize_and_dequantize_to_v4(op: tf.QuantizeAndDequantizeV2Op, rw: Rewriter) -> Outcome:
    return rw.become("QuantizeAndDequantizeV4")


define("QuantizeAndDequantizeV2", infer="*s -> *s", patterns=[quantize_and_dequantize_to_v4])
define(
    """Dequantize FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel QuantizeAndDequantizeV3
    QuantizeAndDequantizeV4 UniformDequantize UniformQuantize UniformQuantizedClipByValue
    UniformRequantize""",
    infer="*s -> *s",
)
define("QuantizeDownAndShrinkRange QuantizedRelu QuantizedRelu6 Requantize", infer="*s -> *s []")
define("QuantizeV2", infer="*s -> *s _")
define("FakeQuantWithMinMaxVarsGradient FakeQuantWithMinMaxVarsPerChannelGradient", infer="*s *s *m -> *s *m")
define("UniformQuantizedDot UniformQuantizedDotHybrid", infer="[m,k] [k,n] -> [m,n]")
