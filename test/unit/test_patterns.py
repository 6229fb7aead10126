"""The builder, patterns, and the passes that are made of them."""

from dataclasses import dataclass

import pytest
from xdsl.pattern_rewriter import PatternRewriteWalker

import tfdialect
from tfdialect.dialects import tf
from tfdialect.passes.base import ConversionPass, PatternPass
from tfdialect.rewrite.pattern import pattern

SOURCE = """
func.func @main(%x: tensor<2xf16>) -> tensor<?xf16> {
  %n = "tf.Neg"(%x) : (tensor<2xf16>) -> tensor<2xf16> loc("minus")
  %y = "tf.Square"(%n) {device = "/CPU:0", _mark = 1} : (tensor<2xf16>) -> tensor<?xf16> loc("out")
  return %y : tensor<?xf16>
}"""


@pattern
def square_as_power(op: tf.SquareOp, rw, *, exponent=2):
    absolute = rw.Abs(neg.x if (neg := rw.producer(op.x, tf.NegOp)) else op.x)
    if exponent % 2:
        return rw.reject("the exponent is odd")
    return rw.Pow(absolute, exponent)


@dataclass(frozen=True)
class Powers(PatternPass):
    name = "powers"
    exponent: int = 2
    patterns = (square_as_power,)


@dataclass(frozen=True)
class NoSquares(Powers, ConversionPass):
    def is_legal(self, op):
        return not isinstance(op, tf.SquareOp)


def ops_of(module):
    return [op for op in module.walk() if isinstance(op, tf.TFOp)]


def test_new_ops_inherit_placement_and_the_last_takes_the_name():
    tfdialect.run_passes(module := tfdialect.parse(SOURCE), [Powers(exponent=4)])
    absolute, exponent, power = ops_of(module)  # The Neg has lost its user, and gone.
    assert str(exponent.value) == "dense<4.000000e+00> : tensor<f16>"
    assert (str(absolute.y.type), str(power.z.type)) == ("tensor<2xf16>", "tensor<?xf16>")
    assert absolute.attributes.keys() == power.attributes.keys() == {"device", "_mark"}
    assert '"out/Abs"' in str(absolute.location) and str(power.location) == 'loc("out")'


def test_a_rejection_leaves_nothing_behind():
    tfdialect.run_passes(module := tfdialect.parse(SOURCE), [Powers(exponent=3)])
    assert [op.kind for op in ops_of(module)] == ["Neg", "Square"]


def test_a_conversion_gives_the_reason():
    with pytest.raises(tfdialect.CompileError, match=r"node 'out'.*cannot be converted: the exponent is odd"):
        tfdialect.run_passes(tfdialect.parse(SOURCE), [NoSquares(exponent=3)])


def test_xdsl_drives_our_patterns():
    PatternRewriteWalker(square_as_power).rewrite_module(module := tfdialect.parse(SOURCE))
    assert [op.kind for op in ops_of(module)] == ["Neg", "Abs", "Const", "Pow"]
