"""`-tf-split-subscripts`."""

from dataclasses import dataclass

from tfdialect.dialects import tf
from tfdialect.ir import types
from tfdialect.ir.dims import require
from tfdialect.ops.subscripts import Subscript, Unknown, constant_subscripts, on_axes
from tfdialect.rewrite import values
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from ..base import PatternPass

_WHOLE = (slice(None), slice(None, None, 1))


def _is_index(subscript: Subscript) -> bool:
    return isinstance(subscript, int) or subscript is Unknown.INDEX


@pattern
def split_subscripts(op: tf.StridedSliceOp, rw: Rewriter) -> Outcome:
    shape, subscripts = values.shape(op.input), constant_subscripts(op)
    if shape is None or subscripts is None or None not in shape:
        return None
    require(None in subscripts or Unknown.INDEX in subscripts, "the converters take it")
    places = (place for place, each in enumerate(subscripts) if _is_index(each))
    result, axis = op.input, 0
    for each, _ in on_axes(subscripts, shape):
        if _is_index(each):
            size = rw.GatherV2(rw.Shape(result, out_type=types.element_type(op.begin.type)), axis, 0)
            result = rw.GatherV2(result, rw.FloorMod(rw.GatherV2(op.begin, next(places), 0), size), axis)
            continue
        require(each is None or each in _WHOLE, "it takes a part of an axis")
        result, axis = rw.ExpandDims(result, axis) if each is None else result, axis + 1
    return result


@dataclass(frozen=True)
class SplitSubscripts(PatternPass):
    """Make Gather and ExpandDims of `x[i]` and `x[..., None]`, where `x` has open sizes.

    OpenVINO fails on the first in a loop, and TFLite on the second. An index out of range now wraps around.
    """

    name = "tf-split-subscripts"
    patterns = (split_subscripts,)
