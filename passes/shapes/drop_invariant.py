"""Removes `shape_invariant`, which says that a loop's variables may change shape."""

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp

from tfdialect.dialects import device, tf
from tfdialect.ir import attrs, types
from tfdialect.ir.diagnostics import OpError
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from ..base import FunctionPass, PatternPass


@pattern
def drop_shape_invariant(loop: tf.WhileOp | tf.WhileRegionOp, rw: Rewriter) -> Outcome:
    if attrs.has(loop, "shape_invariant"):
        for index, (first, last) in enumerate(zip(loop.operand_types, loop.result_types, strict=True)):
            if not types.cast_compatible(first, last):
                raise OpError(
                    loop, f"needs 'shape_invariant': variable #{index} goes from '{first}' to '{last}'"
                )
        attrs.remove(loop, "shape_invariant")
        rw.modified()


@dataclass(frozen=True)
class DropWhileShapeInvariant(PatternPass):
    """Remove `shape_invariant` from every While and WhileRegion.

    Shape inference then refines the types of the loops' variables, which it otherwise keeps as stated.
    """

    name = "tf-drop-while-shape-invariant"
    patterns = (drop_shape_invariant,)


@dataclass(frozen=True)
class DropWhileShapeInvariantInDeviceCluster(FunctionPass):
    """Remove `shape_invariant` from the loops inside a `tf_device.cluster`, whose shapes XLA holds fixed."""

    name = "tf-drop-while-shape-invariant-in-device-cluster"

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        for cluster in ops_of_type(function, device.ClusterOp):
            DropWhileShapeInvariant().rewrite(cluster, symbols)
