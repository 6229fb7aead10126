"""Ops that a converter takes, and in some form or for some inputs gets wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, cast

from xdsl.dialects.builtin import f32, f64, i32
from xdsl.dialects.func import FuncOp
from xdsl.pattern_rewriter import PatternRewriter

from tfdialect.dialects import tf
from tfdialect.dialects.forms import Form
from tfdialect.ir import arrays, attrs, types
from tfdialect.ir.arrays import np
from tfdialect.ir.dims import require
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type
from tfdialect.ops.windows import Window
from tfdialect.rewrite import values
from tfdialect.rewrite.decomposition import decomposed
from tfdialect.rewrite.pattern import Outcome, Pattern, Rewriter, pattern

from ..base import FunctionPass

_Quantizing = tf.QuantizeAndDequantizeV2Op | tf.QuantizeAndDequantizeV3Op | tf.QuantizeAndDequantizeV4Op
_Suppression = tf.NonMaxSuppressionV3Op | tf.NonMaxSuppressionV4Op | tf.NonMaxSuppressionV5Op
_Unsorted = (
    tf.UnsortedSegmentSumOp | tf.UnsortedSegmentProdOp | tf.UnsortedSegmentMaxOp | tf.UnsortedSegmentMinOp
)


@pattern
def plain_masks(op: tf.StridedSliceOp, rw: Rewriter) -> Outcome:
    """TensorFlow ignores the bits past the last subscript, and the bounds of a new or masked axis."""
    if (shape := values.static_shape(op.begin)) is not None:
        every = (1 << shape[0]) - 1
        added = op.new_axis_mask & ~op.ellipsis_mask & every
        masks = {"new_axis_mask": added, "shrink_axis_mask": op.shrink_axis_mask & ~added & ~op.ellipsis_mask}
        masks |= {"begin_mask": op.begin_mask, "end_mask": op.end_mask, "ellipsis_mask": op.ellipsis_mask}
        for name, mask in masks.items():
            attrs.put(op, name, mask & every)
        for at, usual, unread in (1, 0, added | op.begin_mask), (2, 0, added | op.end_mask), (3, 1, added):
            given = values.ints(op.operands[at]) or []
            if (plain := [usual if unread >> n & 1 else each for n, each in enumerate(given)]) != given:
                op.operands[at] = rw.constant(plain, op.operands[at].type)
        rw.modified()


@pattern
def reduction_over_nothing(
    op: tf.MinOp | tf.MaxOp | tf.ProdOp | tf.AllOp | tf.AnyOp, rw: Rewriter
) -> Outcome:
    """tf2onnx takes no axes for all."""
    if values.static_shape(op.reduction_indices) == (0,):
        return op.input


@pattern
def select_by_nan(op: tf.SelectV2Op, rw: Rewriter) -> Outcome:
    """tf2onnx multiplies by any other condition, so a NaN or an infinity that is not chosen spoils it."""
    choices = [values.distinct_numbers(each) for each in op.operands[1:]]
    is_finite = all(each is not None and np.isfinite(each).all() for each in choices)
    if types.element_type(rw.type) in (f32, f64) and not is_finite:
        return rw.SelectV2(rw.IsNan(rw.Sqrt(rw.Neg(rw.Cast(op.condition, DstT=f32)))), *op.operands[1:])


@pattern
def empty_segments(op: tf.SegmentMaxOp | tf.SegmentMinOp, rw: Rewriter) -> Outcome:
    """tf2onnx gives them an infinity, and not 0."""
    ids = op.segment_ids
    count = rw.Max(rw.ConcatV2([rw.AddV2(ids, 1), [0]], 0), 0)
    sizes = rw.UnsortedSegmentSum(rw.Fill(rw.Shape(op.data), 1.0), ids, count)
    return rw.SelectV2(rw.Greater(sizes, 0), rw.build(f"Unsorted{op.kind}", op.data, ids, count), 0)


@pattern
def dropped_segments(op: _Unsorted, rw: Rewriter) -> Outcome:
    """tf2onnx counts a negative id from the end, and starts a maximum or a minimum at an infinity."""
    ids, count = op.segment_ids, op.num_segments
    extra = rw.SelectV2(rw.Less(ids, 0), rw.Cast(count, DstT=types.element_type(ids.type)), ids)
    found = rw.GatherV2(rw.build(op.kind, op.data, extra, rw.AddV2(count, 1)), rw.Range(0, count, 1), 0)
    if not values.is_float(rw.type) or isinstance(op, tf.UnsortedSegmentSumOp | tf.UnsortedSegmentProdOp):
        return found
    most = float(np.finfo(arrays.numpy_type(types.element_type(rw.type))).max)
    return rw.Maximum(found, -most) if isinstance(op, tf.UnsortedSegmentMaxOp) else rw.Minimum(found, most)


@pattern
def inexact_scale(op: tf.ResizeBilinearOp | tf.ResizeNearestNeighborOp, rw: Rewriter) -> Outcome:
    """tf2onnx states a constant size as a float32 factor, by which 7 rows may become 8 and not 9."""
    shape, size = values.shape(op.images), values.ints(op.size)
    if shape is None or size is None or not all(shape[1:]):
        return None
    pairs = zip(cast(Sequence[int], shape[1:3]), size, strict=True)
    require(any(old * float(np.float32(new / old)) < new for old, new in pairs), "the factors are enough")
    corners = rw.Cast(rw.Slice(op.images, [0] * 4, [-1, 1, 1, 1]), DstT=f32)
    hidden = rw.Maximum(op.size, rw.Cast(rw.Greater(rw.Sum(corners, [0, 1, 2, 3]), 0), DstT=i32))
    return rw.Reshape(rw.become(op.kind, [op.images, hidden]).results[0], [-1, *size, shape[3] or 0])


def _is_unusual(op: tf.EinsumOp) -> bool:
    operands, _, result = op.equation.replace("...", ".").partition("->")
    return "" in operands.split(",") or len(set(result)) < len(result)


@pattern
def unusual_einsum(op: tf.EinsumOp, rw: Rewriter) -> Outcome:
    """tf2onnx drops a scalar operand, and a label that the result repeats."""
    return decomposed(op, rw) if _is_unusual(op) else None


@pattern
def strict_overlap(op: _Suppression, rw: Rewriter) -> Outcome:
    """TFLite and OpenVINO suppress a box whose overlap is just the threshold, as that of 0 always is."""
    if (given := values.distinct_numbers(op.iou_threshold)) is not None and (given < 1).all():
        above = np.nextafter(np.maximum(given, 1e-30), 1)
        op.operands[3] = rw.constant(float(above.item()), op.iou_threshold.type)
        rw.modified()


@pattern
def stride_past_the_filter(op: tf.Conv2DOp | tf.DepthwiseConv2dNativeOp, rw: Rewriter) -> Outcome:
    """TFLite's XNNPACK gives zeros for SAME padding there, as of a 1 by 3 filter with strides of 2."""
    shape, filters = values.shape(op.input), values.static_shape(op.filter)
    if op.padding != "SAME" or shape is None or filters is None or filters[:2] == (1, 1):
        return None
    window = Window.of(op, shape, sizes=filters[:2])
    axes = [window.axes[at] for at in window.spatial]
    if all(each.length for each in axes) and any((each.reach or 0) < (each.stride or 0) for each in axes):
        pads = [list(each.pads) if at in window.spatial else [0, 0] for at, each in enumerate(window.axes)]
        return rw.become(op.kind, [rw.Pad(op.input, pads), op.filter], padding="VALID")


@pattern
def suppression_of_any_score(op: tf.NonMaxSuppressionOp | tf.NonMaxSuppressionV2Op, rw: Rewriter) -> Outcome:
    """OpenVINO leaves out the boxes that have negative scores."""
    overlap = op.iou_threshold if isinstance(op, tf.NonMaxSuppressionV2Op) else rw.constant(op.iou_threshold)
    return rw.NonMaxSuppressionV3(*op.operands[:3], overlap, float(np.finfo(np.float32).min))


@pattern
def response_normalization(op: tf.LRNOp, rw: Rewriter) -> Outcome:
    """OpenVINO sums over a window of another size."""
    padded, shape = (
        rw.Pad(rw.Mul(op.input, op.input), [[0, 0]] * 3 + [[op.depth_radius] * 2]),
        rw.Shape(op.input),
    )
    require(op.depth_radius <= 64, "its window is too wide to spell out")
    total = rw.AddN([rw.Slice(padded, [0, 0, 0, at], shape) for at in range(2 * op.depth_radius + 1)])
    return rw.Mul(op.input, rw.Pow(rw.AddV2(rw.Mul(total, op.alpha), op.bias), -op.beta))


@pattern
def padding_with_a_variable(op: tf.PadV2Op, rw: Rewriter) -> Outcome:
    """OpenVINO pads with 0 then."""
    if tf.constant_value(op.constant_values) is None:
        inside = rw.Greater(rw.Pad(rw.Fill(rw.Shape(op.input), 1.0), op.paddings), 0)
        return rw.SelectV2(inside, rw.Pad(op.input, op.paddings), op.constant_values)


@pattern
def padding_before_padding(op: tf.PadOp | tf.PadV2Op, rw: Rewriter) -> Outcome:
    """OpenVINO fuses a Pad into a window that pads too, and loses one of the two."""
    users = [use.operation for use in op.output.uses if attrs.get_str(use.operation, "padding") == "SAME"]
    if users:
        padded = rw.build(op.kind, *op.operands, result_type=rw.type)
        return rw.Maximum(padded, padded)


@pattern
def explicit_depthwise_padding(op: tf.DepthwiseConv2dNativeOp, rw: Rewriter) -> Outcome:
    """OpenVINO takes that only of a Conv2D."""
    if op.padding == "EXPLICIT":
        padded = rw.Pad(op.input, [list(op.explicit_paddings[at : at + 2]) for at in range(0, 8, 2)])
        return rw.become(op.kind, [padded, op.filter], padding="VALID", explicit_paddings=attrs.array([]))


@pattern
def empty_range(
    op: tf.FakeQuantWithMinMaxVarsOp | tf.FakeQuantWithMinMaxVarsPerChannelOp, rw: Rewriter
) -> Outcome:
    """OpenVINO gives NaN where a range is from 0 to 0, as that of a dead channel is."""
    if (limits := values.distinct_numbers(op.max)) is None or not limits.all():
        return decomposed(op, rw)


_REWRITES: dict[str, tuple[Pattern, ...]] = {
    "tf2onnx": (
        plain_masks,
        reduction_over_nothing,
        unusual_einsum,
        inexact_scale,
        dropped_segments,
        empty_segments,
        select_by_nan,
    ),
    "tflite": (plain_masks, strict_overlap, stride_past_the_filter),
    "openvino": (
        plain_masks,
        suppression_of_any_score,
        strict_overlap,
        response_normalization,
        padding_with_a_variable,
        padding_before_padding,
        explicit_depthwise_padding,
        empty_range,
    ),
}


def misread_form(converter: str, op: tf.TFOp) -> str | None:
    """What it is about `op` that `converter` gets wrong, where no rewrite is known."""
    if converter in _REWRITES and attrs.get_str(op, "bad_indices_policy") == "IGNORE":
        return "that ignores bad indices"
    if converter == "tf2onnx" and isinstance(op, _Quantizing):
        bits = values.one_int(op.operands[3]) if isinstance(op, tf.QuantizeAndDequantizeV3Op) else op.num_bits
        if bits != 8 or attrs.get_str(op, "round_mode") == "HALF_UP" or not op.range_given:
            return "other than 8 bits in a given range, rounded to even"
    if converter == "tf2onnx" and isinstance(op, tf.Conv2DBackpropInputOp):
        sizes, filters = values.shape(op.output), values.shape(op.filter)
        depths = {sizes[op.data_format.index("C")], filters[2]} - {None} if sizes and filters else set[int]()
        return "with groups or explicit padding" if op.padding == "EXPLICIT" or len(depths) > 1 else None
    if converter == "tf2onnx" and isinstance(op, tf.EinsumOp) and _is_unusual(op):
        return "with a scalar operand, or a repeated label in its result"
    if converter == "tf2onnx" and isinstance(op, tf.NonMaxSuppressionV5Op):
        return None if values.is_all(op.soft_nms_sigma, 0) else "that is soft"
    if converter == "openvino" and isinstance(op, tf.MaxPoolWithArgmaxOp) and op.ksize != op.strides:
        return "with a stride other than its window"
    if converter == "openvino" and isinstance(op, tf.UniqueOp | tf.UniqueWithCountsOp):
        return None if op.idx.first_use else "whose indices are not used"
    if converter == "openvino" and isinstance(op, _Suppression) and values.is_all(op.iou_threshold, 1):
        return "at a threshold of 1"
    if converter == "openvino" and isinstance(op, tf.LRNOp):
        return "of a wide window"
    return None


@dataclass(frozen=True)
class AvoidMisreadOps(FunctionPass):
    """Write in another way the ops that `converter` takes, but gets wrong for some inputs or attributes.

    `converter` is `tf2onnx`, `tflite` or `openvino`. `-tf-require-supported-ops` refuses the forms that are
    left.
    """

    name = "tf-avoid-misread-ops"
    requires = Form.FUNCTIONAL

    converter: Literal["tf2onnx", "tflite", "openvino"] = "tf2onnx"

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        for each in _REWRITES[self.converter]:  # Once each, since most give an op of the same kind again.
            for op in ops_of_type(function, each.root):
                each.match_and_rewrite(op, PatternRewriter(op))
