"""`-tf-fit-opencv`."""

from dataclasses import dataclass
from typing import cast

from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.base import terminator_of
from tfdialect.dialects.forms import Form
from tfdialect.ir.locations import node_location, node_name
from tfdialect.ir.node_names import EntryNames
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type
from tfdialect.rewrite import edit, values
from tfdialect.rewrite.builder import Builder

from ...base import PatternPass
from . import arithmetic, convolutions, layers, movement
from .layouts import mark_images
from .refusals import refuse_blocks, refuse_faults


def _name_outputs(function: FuncOp) -> None:
    """OpenCV forgets the name of an Identity, and that of a bias."""
    end, results = terminator_of(function.body), list[SSAValue]()
    if (names := EntryNames.of(function)) is None:
        return
    ops = {node_name(op): op for op in ops_of_type(function, tf.TFOp)}
    for name, value in zip(names.outputs, tuple(end.operands), strict=True):
        if values.is_float(value.type) and name not in names.inputs:
            if (namesake := ops.get(name)) is not None:
                namesake.location = node_location(namesake.kind, f"{name}/{namesake.kind}")
            # Its elementwise layers may fail on a vector.
            kind, neutral = ("Reshape", [-1]) if values.rank(value) == 1 else ("Mul", 1)
            value = Builder(end).build(kind, value, neutral, result_type=value.type)
            cast(tf.TFOp, value.owner).location = node_location(kind, name)
        results.append(value)
    end.operands = results


def _read_inputs_first(function: FuncOp) -> None:
    """OpenCV fails on a product of tensors while an input is unread, and may skip an input of a concat."""
    products = ops_of_type(function, tf.MulOp)
    has_product = any(all(values.numbers(each) is None for each in op.operands) for op in products)
    for each in function.args:
        users = [use.operation for use in each.uses]
        is_needed = has_product or any(isinstance(user, tf.ConcatV2Op) for user in users)
        if is_needed and values.is_float(each.type) and (first := function.body.block.first_op):
            edit.remap_operands(users, {each: Builder(first).LeakyRelu(each, alpha=1.0)})


@dataclass(frozen=True)
class FitOpenCV(PatternPass):
    """Write what OpenCV's importer lacks or misreads in a way that it takes, or else refuse it.

    It misreads dilations, most reductions, most arithmetic with a constant, a Softmax or a Split of an image,
    and most of StridedSlice. Indices become int32. Ops that change nothing tell it which tensors are images,
    and what the outputs are called. Only the batch size may be open.
    """

    name = "tf-fit-opencv"
    requires = Form.FUNCTIONAL
    patterns = (*arithmetic.PATTERNS, *convolutions.PATTERNS, *layers.PATTERNS, *movement.PATTERNS)

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        refuse_blocks(function)
        super().run_on_function(function, symbols)
        refuse_faults(function)
        _name_outputs(function)
        mark_images(function)
        _read_inputs_first(function)
