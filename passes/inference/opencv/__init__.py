"""`-tf-fit-opencv`."""

from dataclasses import dataclass
from typing import cast

from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.base import terminator_of
from tfdialect.dialects.forms import Form
from tfdialect.ir import attrs, dims
from tfdialect.ir.diagnostics import OpError
from tfdialect.ir.locations import node_location, node_name
from tfdialect.ir.node_names import EntryNames
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type
from tfdialect.rewrite import values
from tfdialect.rewrite.builder import Builder

from ...base import PatternPass
from . import arithmetic, layers, movement
from .layouts import is_image, mark_images


def _require_right(op: tf.TFOp) -> None:
    if isinstance(op, tf.MirrorPadOp) and op.mode != "REFLECT":
        raise OpError(op, f"has the mode {op.mode}, which OpenCV takes for REFLECT")
    if attrs.get_bool(op, "is_training") and dims.size_at(values.shape(op.operands[0]), 0) != 1:
        raise OpError(op, "normalizes over the batch, and OpenCV over each image; give a batch of 1")
    if isinstance(op, tf.ArgMaxOp | tf.ArgMinOp) and is_image(op.input):
        raise OpError(op, "searches an image, which OpenCV gets wrong")
    if max(attrs.get_ints(op, "dilations") or [1]) > 1:
        raise OpError(op, "has dilations, which OpenCV ignores")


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
            value = Builder(end).Mul(value, 1, result_type=value.type)
            cast(tf.TFOp, value.owner).location = node_location("Mul", name)
        results.append(value)
    end.operands = results


@dataclass(frozen=True)
class FitOpenCV(PatternPass):
    """Write what OpenCV's importer lacks or misreads in a way that it takes, or else refuse it.

    It misreads dilations, most reductions, most arithmetic with a constant, a Softmax or a Split of an image,
    and most of StridedSlice. Indices become int32. Ops that change nothing tell it which tensors are images,
    and what the outputs are called. Only the batch size may be open.
    """

    name = "tf-fit-opencv"
    requires = Form.FUNCTIONAL
    patterns = (*arithmetic.PATTERNS, *layers.PATTERNS, *movement.PATTERNS)

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        super().run_on_function(function, symbols)
        for op in ops_of_type(function, tf.TFOp):
            _require_right(op)
        _name_outputs(function)
        mark_images(function)
