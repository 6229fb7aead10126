"""Passes that convert, check and clear the attributes that put an op in a compiled cluster."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from tfdialect.dialects.device import ClusterOp
from tfdialect.ir import attrs
from tfdialect.ir.devices import device_type
from tfdialect.ir.marks import (
    COMPILE_DEVICE_TYPE,
    FETCHED_BY,
    LEGACY_REPLICATION,
    REPLICATION_INFO,
    check_compilation_attributes,
)
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type, walk

from ..base import FunctionPass, Pass


def _type_of(device: str) -> str:
    """A name may be local, as `GPU:0` is."""
    return device_type(device) or device_type(f"/device:{device}") or ""


def is_logical_core(device: str | None) -> bool:
    return device_type(device or "") == "TPU_REPLICATED_CORE"


def clear_cluster_attributes(op: Operation) -> None:
    """Drop what the cluster around `op` says for it. A logical core stays: sharding is inferred from it."""
    for name in REPLICATION_INFO, COMPILE_DEVICE_TYPE, FETCHED_BY:
        op.attributes.pop(name, None)
    device = attrs.as_str(op.attributes.get("device"))
    if device is not None and not is_logical_core(device):
        del op.attributes["device"]


@dataclass(frozen=True)
class CanonicalizeCompileAndReplicateAttributes(FunctionPass):
    """Turn `_tpu_replicate` and `_XlaMustCompile` into `_replication_info` and `_xla_compile_device_type`."""

    name = "tf-canonicalize-compile-and-replicate-attributes"

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        for op in walk(function):
            if (cluster := attrs.remove(op, LEGACY_REPLICATION)) is not None:
                attrs.put(op, REPLICATION_INFO, cluster)
                attrs.put(op, COMPILE_DEVICE_TYPE, "TPU")
            if attrs.as_bool(attrs.remove(op, "_XlaMustCompile")) and not attrs.has(op, COMPILE_DEVICE_TYPE):
                attrs.put(op, COMPILE_DEVICE_TYPE, _type_of(attrs.get_str(op, "device") or ""))


@dataclass(frozen=True)
class ConvertToLegacyCompileAndReplicateAttributes(FunctionPass):
    """Turn `_replication_info` and `_xla_compile_device_type` back into `_tpu_replicate`."""

    name = "tf-convert-to-legacy-compile-and-replicate-attributes"

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        for op in walk(function):
            check_compilation_attributes(op, target_alone=False)
        for op in walk(function):
            if (cluster := attrs.remove(op, REPLICATION_INFO)) is not None:
                attrs.put(op, LEGACY_REPLICATION, cluster)
                attrs.remove(op, COMPILE_DEVICE_TYPE)


@dataclass(frozen=True)
class CleanupClusterAttributes(Pass):
    """Drop the placement and replication attributes of the ops that each `tf_device.cluster` holds or calls.

    A `tf_device.launch` keeps its device, and so does an op that is placed on a logical core.
    """

    name = "tf-tpu-cleanup-cluster-attributes"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        for scope in symbols.reachable(ops_of_type(module, ClusterOp)):
            for op in walk(scope):
                if not isinstance(op, ClusterOp | FuncOp):
                    clear_cluster_attributes(op)
                    op.attributes.pop("_class", None)
