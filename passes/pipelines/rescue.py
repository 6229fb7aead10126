"""`-tf-rescue-pipeline`."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..base import Pass, Pipeline
from ..control_flow.functionalize import FunctionalizeControlFlow
from ..control_flow.to_functional import RegionControlFlowToFunctional
from ..executor.conversion import ExecutorToFunctional
from ..fusion.batch_norms import FoldBatchNorms
from ..generic.symbol_dce import SymbolDCE
from ..inference.annotations import StripAnnotations
from ..inference.checks import RemoveChecks
from ..inference.close import CloseGraph
from ..inference.upgrade import UpgradeRetiredOps
from ..layout.optimization import LayoutOptimization
from ..lists.lower_arrays import LowerTensorArrays
from .simplify import SimplifyForInference
from .targets import target_named


@dataclass(frozen=True)
class RescuePipeline(Pipeline):
    """What `tf-rescue` does to a graph once it is cut, pinned and frozen.

    It converts the control flow, cleans the graph up for inference, and shapes it for `target`, which is one
    of those of `tf-rescue --for`.
    """

    name = "tf-rescue-pipeline"

    target: str = "tensorflow"

    def passes(self) -> Sequence[Pass]:
        target = target_named(self.target)
        simplify = SimplifyForInference()
        return [
            CloseGraph(),
            StripAnnotations(),
            SymbolDCE(),
            FunctionalizeControlFlow(loop_counters=False),
            ExecutorToFunctional(),
            *([] if target.keeps_checks else [RemoveChecks()]),
            UpgradeRetiredOps(),
            RegionControlFlowToFunctional(),
            LowerTensorArrays(),
            simplify,
            target.lists,
            simplify,
            LayoutOptimization(force_data_format="NHWC"),
            simplify,
            FoldBatchNorms(),
            simplify,
            *(step for lowering in target.lowerings for step in (lowering, simplify)),
            *target.finishing,
        ]
