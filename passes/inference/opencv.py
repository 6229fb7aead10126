"""`-tf-fit-opencv`. OpenCV holds images as NCHW, and guesses from the ops near it which tensor is one."""

from dataclasses import dataclass
from typing import cast

from xdsl.dialects.builtin import i32, i64
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.forms import Form
from tfdialect.ir import attrs, dims, elements, types
from tfdialect.ir.diagnostics import OpError
from tfdialect.ir.dims import require
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type
from tfdialect.ops.subscripts import constant_subscripts, on_axes
from tfdialect.rewrite import edit, values
from tfdialect.rewrite.builder import Builder
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from ..base import PatternPass

_LARGEST_FLOAT = 3.4028234e38
_EPSILON = 2**-10


def _is_image(value: SSAValue) -> bool:
    shape = values.shape(value) or ()
    return len(shape) == 4 and None not in shape[1:]


def _sizes(value: SSAValue) -> list[int]:
    """With -1 for an open batch."""
    shape = values.shape(value)
    require(shape and None not in shape[1:], "more than its batch size is open")
    return [-1 if size is None else size for size in shape or ()]


def _negated(rw: Rewriter, constant: SSAValue) -> SSAValue:
    numbers = values.distinct_numbers(constant)
    assert numbers is not None
    return rw.constant(values.like(constant, -numbers))


@pattern
def narrow_indices(
    op: tf.TransposeOp | tf.ReshapeOp | tf.PadOp | tf.MirrorPadOp | tf.SliceOp, rw: Rewriter
) -> Outcome:
    wide = {each: values.ints(each) for each in op.operands[1:] if types.element_type(each.type) == i64}
    if wide and all(items and values.fit(map(abs, items), i32) for items in wide.values()):
        narrow = {
            each: elements.from_numbers(wide[each] or [], values.static_shape(each) or (), i32)
            for each in wide
        }
        op.operands = [op.operands[0], *(rw.constant(narrow[each]) for each in op.operands[1:])]
        rw.modified()


@pattern
def difference_as_sum(op: tf.SubOp, rw: Rewriter) -> Outcome:
    if values.numbers(op.y) is not None:
        return rw.AddV2(op.x, _negated(rw, op.y))
    if values.numbers(op.x) is not None:
        return rw.AddV2(rw.Mul(op.y, -1), op.x)


@pattern
def sum_as_bias(op: tf.AddV2Op, rw: Rewriter) -> Outcome:
    constant, shape = values.numbers(op.y), values.shape(op.x)
    if constant is None or not shape or len(shape) < 2 or not values.never_broadcasts(op.x, op.y):
        return None
    if (sizes := elements.shape(constant)) and sizes[-1] == shape[-1] == dims.product(sizes):
        vector = elements.from_bytes(types.with_shape(constant.type, sizes[-1:]), elements.to_bytes(constant))
        return rw.BiasAdd(op.x, rw.constant(vector))


@pattern
def bias_as_batch_norm(op: tf.BiasAddOp, rw: Rewriter) -> Outcome:
    """Unless it is fused into a convolution, a bias takes a batch of one only."""
    fuses = isinstance(op.value.owner, tf.Conv2DOp | tf.DepthwiseConv2dNativeOp | tf.Conv2DBackpropInputOp)
    if _is_image(op.value) and op.data_format == "NHWC" and not (fuses and op.value.has_one_use()):
        scale, mean, variance = (
            rw.constant([each] * _sizes(op.value)[-1], rw.type) for each in (1, 0, 1 - _EPSILON)
        )
        norm = tf.FusedBatchNormOp(
            op.value, scale, op.bias, mean, variance, epsilon=_EPSILON, is_training=False
        )
        return rw.add(norm).y


@pattern
def negation_as_product(op: tf.NegOp, rw: Rewriter) -> Outcome:
    return rw.Mul(op.x, -1)


def _bounds_norm(op: object) -> bool:
    """OpenCV knows `tf.nn.l2_normalize` by its ops."""
    if not isinstance(op, tf.MaximumOp) or not isinstance(total := op.x.owner, tf.SumOp):
        return False
    return isinstance(total.input.owner, tf.SquareOp)


@pattern
def inverse_root(op: tf.RsqrtOp, rw: Rewriter) -> Outcome:
    if not _bounds_norm(op.x.owner):
        return rw.Reciprocal(rw.Sqrt(op.x))


@pattern
def quotient_of_constant(op: tf.RealDivOp, rw: Rewriter) -> Outcome:
    if values.numbers(op.x) is not None:
        return rw.Mul(rw.Reciprocal(op.y), op.x)


@pattern
def simple_power(op: tf.PowOp, rw: Rewriter) -> Outcome:
    exponent = values.distinct_numbers(op.y) if values.shape(op.y) == () else None
    if exponent is not None and (kind := {0.5: "Sqrt", 2: "Square"}.get(exponent.item())):
        return rw.build(kind, op.x)


@pattern
def bound_as_clip(op: tf.MaximumOp | tf.MinimumOp, rw: Rewriter) -> Outcome:
    if values.numbers(op.y) is not None and values.shape(op.y) == () and not _bounds_norm(op):
        limits = (op.y, _LARGEST_FLOAT) if isinstance(op, tf.MaximumOp) else (-_LARGEST_FLOAT, op.y)
        return rw.ClipByValue(op.x, *limits)


@pattern
def change_of_rank_as_reshape(op: tf.ExpandDimsOp | tf.SqueezeOp, rw: Rewriter) -> Outcome:
    return rw.Reshape(op.input, _sizes(op.output))


@pattern
def softmax_of_rows(op: tf.SoftmaxOp, rw: Rewriter) -> Outcome:
    if values.rank(op.logits) == 4:
        sizes = _sizes(op.logits)
        return rw.Reshape(rw.Softmax(rw.Reshape(op.logits, [-1, sizes[-1]])), sizes)


@pattern
def split_as_slices(op: tf.SplitOp | tf.SplitVOp, rw: Rewriter) -> Outcome:
    sizes, axis = _sizes(op.value), values.one_int(op.split_dim)
    require(axis is not None and sizes[axis] > 0, "its axis is not known")
    begin, pieces = [0] * len(sizes), list[SSAValue]()
    for result in op.results:
        pieces.append(rw.Slice(op.value, begin, _sizes(result)))
        begin[axis or 0] += _sizes(result)[axis or 0]
    return pieces


@pattern
def subscript_as_slice(op: tf.StridedSliceOp, rw: Rewriter) -> Outcome:
    subscripts, begin, size = constant_subscripts(op), list[int](), list[int]()
    require(subscripts is not None and _sizes(op.input), "its bounds are not known")
    for each, length in on_axes(subscripts or [], values.shape(op.input) or ()):
        if each is None:
            continue
        require(
            isinstance(each, int | slice) and (length or each == slice(None, None, 1) or each == slice(None)),
            "its bounds are not known",
        )
        taken = (
            range(length or 1)[each] if isinstance(each, slice) else range(length or 1)[cast(int, each) :][:1]
        )
        require(taken.step == 1 and taken, "it has a stride, or takes nothing")
        begin.append(taken.start)
        size.append(len(taken) if length else -1)
    piece = rw.Slice(op.input, begin, size)
    return piece if piece.type == rw.type else rw.Reshape(piece, _sizes(op.output))


def _marked_as_image(builder: Builder, value: SSAValue) -> SSAValue:
    return builder.MaxPool(value, ksize=[1] * 4, strides=[1] * 4, padding="VALID", data_format="NHWC")


def _says_layout(value: SSAValue) -> bool:
    return all(attrs.has(use.operation, "data_format") for use in value.uses)


def _make_image_from_pixel(op: tf.ReshapeOp) -> None:
    """OpenCV moves the channels in a Reshape from an image only. One pixel is the same in both layouts."""
    builder = Builder(op)
    pixel = builder.Reshape(op.tensor, [-1, 1, 1, dims.product(_sizes(op.output)[1:])])
    shielded = builder.BiasAdd(
        pixel, [0], data_format="NCHW"
    )  # Or it would take `op.tensor` for an image too.
    op.operands = [_marked_as_image(builder, shielded), op.shape]


def _require_right(op: tf.TFOp) -> None:
    if isinstance(op, tf.MirrorPadOp) and op.mode != "REFLECT":
        raise OpError(op, f"has the mode {op.mode}, which OpenCV takes for REFLECT")
    if attrs.get_bool(op, "is_training") and dims.size_at(values.shape(op.operands[0]), 0) != 1:
        raise OpError(op, "normalizes over the batch, and OpenCV over each image; give a batch of 1")


@dataclass(frozen=True)
class FitOpenCV(PatternPass):
    """Write what OpenCV's importer lacks or misreads in a way that it takes, or else refuse it.

    It misreads a constant minus a tensor, a Softmax or a Split of an image, and most of StridedSlice. Indices
    become int32. Ops that change nothing tell it which tensors are images. Only the batch size may be open.
    """

    name = "tf-fit-opencv"
    requires = Form.FUNCTIONAL
    patterns = (
        *(
            narrow_indices,
            difference_as_sum,
            sum_as_bias,
            bias_as_batch_norm,
            negation_as_product,
            inverse_root,
            quotient_of_constant,
        ),
        *(
            simple_power,
            bound_as_clip,
            change_of_rank_as_reshape,
            softmax_of_rows,
            split_as_slices,
            subscript_as_slice,
        ),
    )

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        super().run_on_function(function, symbols)
        ops = ops_of_type(function, tf.TFOp)
        for op in ops:
            _require_right(op)
            if isinstance(op, tf.ReshapeOp) and _is_image(op.output) and values.rank(op.tensor) != 4:
                _make_image_from_pixel(op)
        for image in function.args:
            if _is_image(image) and not _says_layout(image):
                users = [use.operation for use in image.uses]
                edit.remap_operands(users, {image: _marked_as_image(Builder(ops[0]), image)})
