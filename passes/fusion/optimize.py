"""`-tf-optimize`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import i64
from xdsl.dialects.func import FuncOp

from tfdialect.dialects import tf
from tfdialect.ir.dims import require
from tfdialect.ir.symbols import SymbolTable
from tfdialect.rewrite import values
from tfdialect.rewrite.constants import gather_constants
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from ..base import PatternPass
from .layers import find_layer, finite_constant, with_constant


@pattern
def mul_into_convolution(op: tf.MulOp, rw: Rewriter) -> Outcome:
    if not (pair := with_constant(op)) or not (layer := find_layer(rw, pair[0])):
        return None
    require(isinstance(layer.op, tf.Conv2DOp) and layer.channel == 3, "the layer is no Conv2D in NHWC")
    result = layer.scaled(rw, scale := layer.per_channel(pair[1]))
    return (
        result if layer.bias is None else rw.AddV2(result, finite_constant(rw, layer.bias * scale, rw.type))
    )


@pattern
def reshape_before_broadcast(op: tf.ReshapeOp, rw: Rewriter) -> Outcome:
    """Where the Reshape only adds and removes dimensions of size 1."""
    if (broadcast := rw.producer(op.tensor, tf.BroadcastToOp)) is None:
        return None
    small, wide, final = map(values.static_shape, (broadcast.input, broadcast.output, op.output))
    if small is None or wide is None or final is None or len(small) > len(wide):
        return rw.reject("a shape is unknown")
    require([n for n in wide if n != 1] == [n for n in final if n != 1], "dimensions are split or merged")
    kept = (m for m, n in zip((1,) * (len(wide) - len(small)) + small, wide, strict=True) if n != 1)
    reshaped = rw.Reshape(broadcast.input, rw.constant([1 if n == 1 else next(kept) for n in final], i64))
    return rw.BroadcastTo(reshaped, rw.constant(final, i64))


@dataclass(frozen=True)
class Optimize(PatternPass):
    """Fold a product with a constant into the Conv2D before it, and broadcast after reshaping, not before.

    `-tf-fold-batch-norms` folds more kinds of layer.
    """

    name = "tf-optimize"
    patterns = (mul_into_convolution, reshape_before_broadcast)

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        super().run_on_function(function, symbols)
        gather_constants(function)
