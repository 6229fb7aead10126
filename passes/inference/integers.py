"""`-tf-avoid-negative-integers`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import i32, i64
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.forms import Form
from tfdialect.ir import types
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type
from tfdialect.rewrite import edit, values
from tfdialect.rewrite.builder import Builder

from ..base import FunctionPass

_Counts = tf.ShapeOp | tf.SizeOp | tf.RankOp | tf.ArgMaxOp | tf.ArgMinOp | tf.WhereOp
_KeepsSigns = tf.AddV2Op | tf.MulOp | tf.FloorDivOp | tf.FloorModOp | tf.PackOp


def _naturals(ops: list[tf.TFOp]) -> set[SSAValue]:
    """Sizes, indices and what is made of them, taken not to wrap around."""
    found = set[SSAValue]()
    for op in ops:
        if not op.results or not values.is_index(op.results[0].type):
            continue
        if isinstance(op, tf.ConstOp):
            numbers = values.distinct_numbers(op.output)
            is_natural = numbers is not None and bool((numbers >= 0).all())
        elif isinstance(op, tf.CastOp | tf.StridedSliceOp | tf.ReshapeOp | tf.GatherV2Op | tf.ProdOp):
            is_natural = op.operands[0] in found
        else:
            is_natural = isinstance(op, _Counts) or (
                isinstance(op, _KeepsSigns) and found.issuperset(op.operands)
            )
        if is_natural:
            found.add(op.results[0])
    return found


def _floored(op: tf.FloorDivOp | tf.FloorModOp) -> tf.TFOp:
    b = Builder(op)
    truncated = b.Div(op.x, op.y)
    rest = b.Sub(op.x, b.Mul(truncated, op.y))
    is_over = b.LogicalAnd(b.NotEqual(rest, 0), b.NotEqual(b.Less(rest, 0), b.Less(op.y, 0)))
    step, type_ = b.Cast(is_over, DstT=types.element_type(op.z.type)), op.z.type
    if isinstance(op, tf.FloorDivOp):
        return tf.SubOp(truncated, step, result_types=[type_], location=op.location)
    return tf.AddV2Op(rest, b.Mul(step, op.y), result_types=[type_], location=op.location)


@dataclass(frozen=True)
class AvoidNegativeIntegers(FunctionPass):
    """Rewrite FloorDiv, FloorMod and OneHot where an integer may be negative.

    tf2onnx rounds such a quotient towards zero, and counts such an index from the end.
    """

    name = "tf-avoid-negative-integers"
    requires = Form.FUNCTIONAL

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        naturals = _naturals(ops := ops_of_type(function, tf.TFOp))
        for op in ops:
            if not op.operands or not values.is_index(op.operands[0].type):
                continue
            if isinstance(op, tf.FloorDivOp | tf.FloorModOp) and not naturals.issuperset(op.operands):
                edit.replace_by(op, _floored(op))
            elif isinstance(op, tf.OneHotOp) and op.indices not in naturals:
                b = Builder(op)
                beyond = (
                    op.depth if types.element_type(op.indices.type) == i32 else b.Cast(op.depth, DstT=i64)
                )
                op.operands = [b.SelectV2(b.Less(op.indices, 0), beyond, op.indices), *op.operands[1:]]
