"""Pools, morphological dilation and patches, and their gradients."""

from __future__ import annotations

from functools import reduce

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.layouts import Layout
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.facts import Fact
from .support import ints, is_integer, widened
from .windows import PER_DIMENSION, Window


def _infer(x: Fact, *given: Fact, op: tf.TFOp) -> Inferred:
    operands = {
        name: each.entries or [None] * 4 for name, each in zip(("ksize", "strides"), given, strict=False)
    }
    return Window.of(op, dims.with_rank(x.shape, 5 if "3D" in op.kind else 4), **operands).places


def _max_pool(x: Array, *given: Array, op: tf.TFOp) -> Array:
    window = Window.of(op, x.shape, **dict(zip(("ksize", "strides"), map(ints, given), strict=False)))
    padded = window.padded(widened(x), np.iinfo(x.dtype).min if is_integer(x) else -np.inf)
    return reduce(np.maximum, (view for _, view in window.taps(padded)))


def _avg_pool(x: Array, *, op: tf.TFOp) -> Array:
    window, x = Window.of(op, x.shape), widened(x)
    total, count = (
        reduce(np.add, (view for _, view in window.taps(window.padded(each))))
        for each in (x, np.ones_like(x))
    )
    return total / count


_LAYOUT = Layout(per_dimension=PER_DIMENSION)
define(
    "MaxPool",
    infer=_infer,
    compute=_max_pool,
    layout=Layout(per_dimension=PER_DIMENSION, absorbs=lambda op: True, on_gpu=lambda op, _: "NCHW"),
)
define("MaxPoolV2 MaxPool3D", infer=_infer, compute=_max_pool, layout=_LAYOUT)
define("AvgPool AvgPool3D", infer=_infer, compute=_avg_pool, layout=_LAYOUT)
define("MaxPoolWithArgmax", infer=_infer)
define("AvgPoolGrad", infer="{a,b,c,d} -> [a,b,c,d]")
define("AvgPool3DGrad", infer="{a,b,c,d,e} -> [a,b,c,d,e]")
define(
    "MaxPoolGrad MaxPoolGradV2 MaxPoolGradWithArgmax Dilation2DBackpropInput", infer="[a,b,c,d] -> [a,b,c,d]"
)
define("MaxPool3DGrad", infer="[a,b,c,d,e] -> [a,b,c,d,e]")
define("Dilation2DBackpropFilter MaxPoolGradGrad MaxPoolGradGradV2 MaxPool3DGradGrad", infer="_ *s -> *s")


def _infer_dilation(x: Fact, filters: Fact, *, op: tf.TFOp) -> Inferred:
    return Window.of(op, dims.with_rank(x.shape, 4), sizes=dims.with_rank(filters.shape, 3)[:2]).places


def _infer_patches(x: Fact, *, op: tf.TFOp, ksizes: list[int]) -> Inferred:
    *places, depth = Window.of(op, dims.with_rank(x.shape, 5 if "Volume" in op.kind else 4)).places
    return (*places, dims.product([depth, *ksizes]))


define("Dilation2D", infer=_infer_dilation)
define("ExtractImagePatches ExtractVolumePatches", infer=_infer_patches)
