"""`-tf-layout-optimization`."""

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp

from tfdialect.ir.symbols import SymbolTable

from ..base import FunctionPass
from .assignment import DataFormat, LayoutAssignment
from .transposes import MoveTransposes


@dataclass(frozen=True)
class LayoutOptimization(FunctionPass):
    """Run `-tf-layout-assignment`, and then `-tf-move-transposes` towards the beginning and towards the end.

    `force-data-format=NHWC` makes a model that was trained in NCHW run on a CPU and pass the converters. Its
    inputs and outputs keep their layout. `skip-fold-transpose-in-ops` moves Transposes only across
    elementwise ops.
    """

    name = "tf-layout-optimization"

    force_data_format: DataFormat = ""
    skip_fold_transpose_in_ops: bool = False

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        folds = not self.skip_fold_transpose_in_ops
        LayoutAssignment(self.force_data_format).run_on_function(function, symbols)
        for direction in "begin", "end":
            MoveTransposes(direction, folds, self.force_data_format).run_on_function(function, symbols)
