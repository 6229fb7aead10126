"""The bridge: from a `tpu.rewrite` or `jit_compile` graph to one that TensorFlow's runtime takes."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..base import Pass, Pipeline
from ..control_flow.functionalize import FunctionalizeControlFlow
from ..control_flow.to_regions import FunctionalControlFlowToRegions
from ..device.attribute_to_launch import DeviceAttributeToLaunch
from ..device.constant_sinking import ConstantSinking
from ..device.invariant_hoisting import ReplicateInvariantOpHoisting
from ..device.outlining import ClusterOutlining
from ..executor.conversion import ExecutorToFunctional
from ..executor.pruning import GraphPruning
from ..generic.cse import CSE
from ..generic.one_use import GuaranteeAllFuncsOneUse
from ..generic.symbol_dce import SymbolDCE
from ..outside.attributes import CanonicalizeCompileAndReplicateAttributes, CleanupClusterAttributes
from ..outside.cluster_formation import TPUClusterFormation
from ..outside.extract import ExtractOutsideCompilation
from ..outside.head_tail import ExtractHeadTailOutsideCompilation, HostComputationExpansion
from ..outside.mark_ops import MarkOpsForOutsideCompilation
from ..resources.decompose import DecomposeResourceOpsInCluster
from ..resources.device_inference import ResourceDeviceInference
from ..resources.lifting import ResourceOpLifting
from ..resources.mark_aliases import MarkInputOutputAliases
from ..resources.merge_with_execute import MergeVariablesWithExecute
from ..resources.read_for_write import ResourceReadForWrite
from ..resources.replicated import ColocateCompositeResourceOps, HoistReplicateInvariantResourceWrites
from ..runtime.parameter_replication import AnnotateParameterReplication
from ..runtime.sharding_identification import TPUShardingIdentification
from ..runtime.tpu_rewrite import TPURewrite
from ..runtime.unsupported import CheckTPUClusters, CheckTPUInputs
from ..runtime.xla_clusters import XlaClusterFormation, XlaValidateInputs
from ..runtime.xla_rewrite import XlaRewrite
from ..shapes.drop_invariant import DropWhileShapeInvariantInDeviceCluster
from ..shapes.inference import ShapeInference
from .export import DialectToExecutor
from .standard import INLINE, SIMPLIFY
from .xla_constants import compile_time_arguments


@dataclass(frozen=True)
class ReplicatedClustering(Pipeline):
    """Turn each TPU computation into a `tf_device.cluster_func` on values, with its host ops beside it.

    It takes graphs with no Switch or Merge, or plain functions. An op that needs one of upstream's passes for
    embeddings, partitioned variables or dynamic shapes is refused. See docs/bridge.md.
    """

    name = "tf-replicated-clustering-bridge-v2"

    def passes(self) -> Sequence[Pass]:
        return [
            CanonicalizeCompileAndReplicateAttributes(),
            GraphPruning(("tf.TPUReplicateMetadata", "tf.TPUCompilationResult", "tf.TPUReplicatedOutput")),
            ExecutorToFunctional(),
            GuaranteeAllFuncsOneUse(),
            ShapeInference(),
            CheckTPUInputs(),
            TPUClusterFormation(exact=True),
            CleanupClusterAttributes(),
            DeviceAttributeToLaunch(),
            SIMPLIFY,
            DecomposeResourceOpsInCluster(),
            HostComputationExpansion(),
            FunctionalControlFlowToRegions(),
            INLINE,
            DropWhileShapeInvariantInDeviceCluster(),
            ShapeInference(),
            SIMPLIFY,
            CleanupClusterAttributes(),
            ResourceOpLifting(),
            SIMPLIFY,
            CSE(),
            MarkOpsForOutsideCompilation(),
            ExtractHeadTailOutsideCompilation(),
            ExtractOutsideCompilation(),
            CheckTPUClusters(),
            ConstantSinking(),
            ResourceDeviceInference(),
            ClusterOutlining(),
            ResourceReadForWrite(),
            MarkInputOutputAliases(),
            TPUShardingIdentification(),
            AnnotateParameterReplication(),
            HoistReplicateInvariantResourceWrites(),
        ]


@dataclass(frozen=True)
class LowerClustersToTPURuntime(Pipeline):
    """Replace each TPU `tf_device.cluster_func` by the ops that compile and execute it."""

    name = "tfrt-lower-cluster-to-runtime-ops-tpu"

    def passes(self) -> Sequence[Pass]:
        return [
            TPURewrite(),
            SymbolDCE(),
            ReplicateInvariantOpHoisting(exact=True),
            MergeVariablesWithExecute(),
            ColocateCompositeResourceOps(),
        ]


@dataclass(frozen=True)
class TPUBridge(Pipeline):
    """Turn a graph of `tpu.rewrite` or `tpu.replicate` into one that a TPU host runs. It needs `--devices`.

    The output is checked against upstream's passes and by simulation, not on a TPU. See docs/bridge.md.
    """

    name = "tf-tpu-bridge"

    def passes(self) -> Sequence[Pass]:
        return [
            FunctionalizeControlFlow(loop_counters=False),
            ReplicatedClustering(),
            LowerClustersToTPURuntime(),
            DialectToExecutor(),
        ]


@dataclass(frozen=True)
class XlaBridge(Pipeline):
    """Turn each `jit_compile=True` call of a graph into an `XlaLaunch`, for a CPU or a GPU."""

    name = "tf-xla-bridge"

    def passes(self) -> Sequence[Pass]:
        return [
            FunctionalizeControlFlow(loop_counters=False),
            CanonicalizeCompileAndReplicateAttributes(),
            XlaValidateInputs(),
            GraphPruning(),
            ExecutorToFunctional(),
            GuaranteeAllFuncsOneUse(),
            ShapeInference(),
            XlaClusterFormation(),
            SIMPLIFY,
            DecomposeResourceOpsInCluster(),
            FunctionalControlFlowToRegions(),
            INLINE,
            DropWhileShapeInvariantInDeviceCluster(),
            ShapeInference(),
            SIMPLIFY,
            ResourceOpLifting(),
            SIMPLIFY,
            CSE(),
            ConstantSinking(),
            ClusterOutlining(),
            XlaRewrite(find_constants=compile_time_arguments),
            DialectToExecutor(),
        ]
