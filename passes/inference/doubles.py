"""`-tf-narrow-doubles`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp, f32, f64
from xdsl.ir import SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.base import terminator_of
from tfdialect.dialects.forms import Form
from tfdialect.ir import arrays, attrs, functions, types
from tfdialect.ir.diagnostics import OpError, warn
from tfdialect.ir.node_names import MAIN
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import Builder

from ..base import Pass


def _is_double(value: SSAValue) -> bool:
    return types.element_type(value.type) == f64


@dataclass(frozen=True)
class NarrowDoubles(Pass):
    """Compute in float32 what was float64, with a warning. Inputs and outputs keep their types.

    TFLite has hardly any op for float64, and OpenVINO narrows it without a word.
    """

    name = "tf-narrow-doubles"
    requires = Form.FUNCTIONAL

    def run(self, module: ModuleOp) -> None:
        ops = [op for op in ops_of_type(module, tf.TFOp) if any(map(_is_double, (*op.operands, *op.results)))]
        if not (computed := [op for op in ops if not isinstance(op, tf.ConstOp | tf.CastOp)]):
            return
        if reinterpreting := [op for op in ops if isinstance(op, tf.BitcastOp | tf.DecodeRawOp)]:
            raise OpError(reinterpreting[0], "needs the bits of a float64, which cannot be narrowed")
        warn("float64 is computed as float32, here and wherever else the model has it", computed[0])
        for function in SymbolTable(module).functions():
            end, is_main = terminator_of(function.body), function.sym_name.data == MAIN
            wide = [_is_double(value) for value in end.operands]
            for value in filter(_is_double, function.args):
                if not is_main:
                    edit.set_type(value, types.with_element(value.type, f32))
                elif users := [use.operation for use in value.uses]:
                    narrow = Builder(function.body.block.first_op or end).Cast(value, DstT=f32)
                    edit.remap_operands(users, {value: narrow})
            for op in ops_of_type(function, tf.TFOp):
                for result in filter(_is_double, op.results):
                    edit.set_type(result, types.with_element(result.type, f32))
                    if isinstance(op, tf.ConstOp):
                        attrs.put(op, "value", arrays.from_array(arrays.to_array(op.value), f32))
            if is_main:
                pairs = zip(end.operands, wide, strict=True)
                end.operands = [Builder(end).Cast(each, DstT=f64) if was else each for each, was in pairs]
            functions.refresh_type(function)
