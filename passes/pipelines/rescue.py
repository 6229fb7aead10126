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
from ..inference.lookups import JoinShardedLookups
from ..inference.support import DecomposeUnsupportedOps, RequireSupportedOps
from ..inference.upgrade import UpgradeRetiredOps
from ..layout.optimization import LayoutOptimization
from ..lists.lower_arrays import LowerTensorArrays
from ..lists.lower_lists import LowerLists
from ..loops.unroll import UnrollLoops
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
        simplify, to_functions = SimplifyForInference(), RegionControlFlowToFunctional()
        decompose = DecomposeUnsupportedOps(target.converter or "", target.decomposes)
        unrolling = [UnrollLoops(target.most_unrolled_trips, early_exits=False), simplify]
        no_lists = not target.takes_lists
        return [
            CloseGraph(),
            StripAnnotations(),
            SymbolDCE(),
            FunctionalizeControlFlow(loop_counters=False),
            ExecutorToFunctional(),
            *([] if target.keeps_checks else [RemoveChecks()]),
            *(UpgradeRetiredOps(), to_functions, LowerTensorArrays(), simplify),
            *([] if target.keeps_checks else [JoinShardedLookups(), simplify]),
            *(unrolling if target.most_unrolled_trips > 1 else []),
            *(LowerLists(), simplify),  # The shapes that this shows may let more lists go.
            *(LowerLists(dynamic=no_lists, strict=no_lists, uniform=no_lists), simplify),
            *(LayoutOptimization(force_data_format="NHWC"), simplify),
            *(FoldBatchNorms(), simplify),
            *(decompose, to_functions, simplify),
            decompose,  # What the simplification has put together again.
            *target.workarounds,
            *([] if target.converter is None else [RequireSupportedOps(target.converter)]),
            target.last,
        ]
