"""The graph form of outside compilation."""

from collections.abc import Sequence
from dataclasses import dataclass

from tfdialect.ir.marks import LEGACY_REPLICATION

from ..base import Pass, Pipeline
from ..control_flow.functionalize import FunctionalizeControlFlow
from ..outside.graph_extract import SplitComputations
from ..shapes.inference import ShapeInference


@dataclass(frozen=True)
class GraphExtractOutsideCompilation(Pipeline):
    """Split each TPU computation of a GraphDef into a function for the device and nodes for the host.

    It takes the graph that `tf.compat.v1.tpu.rewrite` writes. The computation becomes a `_TPUReplicate` node
    whose function has an `XlaHostCompute` for each group of marked nodes. Those move into the graph, between
    an `_XlaRecvAtHost` and an `_XlaSendFromHost`. See docs/outside-compilation.md.
    """

    name = "tf-graph-extract-outside-compilation"

    def passes(self) -> Sequence[Pass]:
        return [FunctionalizeControlFlow(attribute=LEGACY_REPLICATION), ShapeInference(), SplitComputations()]
