"""Removes `shape_invariant`, which says that a loop's variables may change shape."""

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from tfdialect.dialects import device, tf
from tfdialect.ir import attrs, types
from tfdialect.ir.diagnostics import OpError
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import enclosing, walk

from ..base import FunctionPass


def _marked_loops(function: FuncOp) -> list[Operation]:
    return [
        op
        for op in walk(function)
        if isinstance(op, tf.WhileOp | tf.WhileRegionOp) and attrs.has(op, "shape_invariant")
    ]


def _drop(loops: list[Operation]) -> None:
    for loop in loops:
        for index, (first, last) in enumerate(zip(loop.operand_types, loop.result_types, strict=True)):
            if not types.cast_compatible(first, last):
                raise OpError(
                    loop, f"needs 'shape_invariant': variable #{index} goes from '{first}' to '{last}'"
                )
    for loop in loops:
        attrs.remove(loop, "shape_invariant")


@dataclass(frozen=True)
class DropWhileShapeInvariant(FunctionPass):
    """Remove `shape_invariant` from every While and WhileRegion.

    Shape inference then refines the types of the loops' variables, which it otherwise keeps as stated.
    """

    name = "tf-drop-while-shape-invariant"

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        _drop(_marked_loops(function))


@dataclass(frozen=True)
class DropWhileShapeInvariantInDeviceCluster(FunctionPass):
    """Remove `shape_invariant` from the loops inside a `tf_device.cluster`, whose shapes XLA holds fixed."""

    name = "tf-drop-while-shape-invariant-in-device-cluster"

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        _drop([loop for loop in _marked_loops(function) if enclosing(loop, device.ClusterOp) is not None])
