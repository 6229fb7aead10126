"""Passes that convert, check and clear the attributes that put an op in a compiled cluster."""

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from tfdialect import attrs
from tfdialect.diagnostics import OpError
from tfdialect.dialects.device import ClusterOp
from tfdialect.symbols import SymbolTable
from tfdialect.traversal import ops_of_type, walk

from ..analysis.devices import device_type
from ..base import FunctionPass
from .marks import COMPILE_DEVICE, LEGACY_REPLICATION, REPLICATION

_DEVICE_TYPES = ("", "CPU", "GPU", "TPU")


def check_cluster_attributes(op: Operation) -> None:
    replication, compile_device = attrs.get_str(op, REPLICATION), attrs.get_str(op, COMPILE_DEVICE)
    if replication is not None and compile_device is None:
        raise OpError(
            op,
            f"is expected to have either both or none of '{REPLICATION}' and '{COMPILE_DEVICE}' attributes",
        )
    if replication == "":
        raise OpError(op, f"has an empty '{REPLICATION}' attribute")
    if compile_device is not None and compile_device not in _DEVICE_TYPES:
        raise OpError(op, f"has invalid '{COMPILE_DEVICE}' value '{compile_device}'")


def clear_cluster_attributes(op: Operation) -> None:
    """Drop what the cluster around `op` says for it. A logical core stays: sharding is inferred from it."""
    op.attributes.pop(REPLICATION, None)
    op.attributes.pop(COMPILE_DEVICE, None)
    device = attrs.as_str(op.attributes.get("device"))
    if device is not None and device_type(device) != "TPU_REPLICATED_CORE":
        del op.attributes["device"]


@dataclass(frozen=True)
class CanonicalizeCompileAndReplicateAttributes(FunctionPass):
    """Turn `_tpu_replicate` and `_XlaMustCompile` into `_replication_info` and `_xla_compile_device_type`."""

    name = "tf-canonicalize-compile-and-replicate-attributes"

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        for op in walk(function):
            if (cluster := attrs.remove(op, LEGACY_REPLICATION)) is not None:
                attrs.put(op, REPLICATION, cluster)
                attrs.put(op, COMPILE_DEVICE, "TPU")
            if attrs.as_bool(attrs.remove(op, "_XlaMustCompile")) and not attrs.has(op, COMPILE_DEVICE):
                attrs.put(op, COMPILE_DEVICE, device_type(attrs.get_str(op, "device") or "") or "")


@dataclass(frozen=True)
class ConvertToLegacyCompileAndReplicateAttributes(FunctionPass):
    """Turn `_replication_info` and `_xla_compile_device_type` back into `_tpu_replicate`."""

    name = "tf-convert-to-legacy-compile-and-replicate-attributes"

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        for op in walk(function):
            check_cluster_attributes(op)
        for op in walk(function):
            if (cluster := attrs.remove(op, REPLICATION)) is not None:
                attrs.put(op, LEGACY_REPLICATION, cluster)
                attrs.remove(op, COMPILE_DEVICE)


@dataclass(frozen=True)
class CleanupClusterAttributes(FunctionPass):
    """Drop the placement and replication attributes of the ops inside each `tf_device.cluster`.

    A `tf_device.launch` keeps its device, and so does an op that is placed on a logical core.
    """

    name = "tf-tpu-cleanup-cluster-attributes"

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        for cluster in ops_of_type(function, ClusterOp):
            for op in walk(cluster):
                if not isinstance(op, ClusterOp):
                    clear_cluster_attributes(op)
                    op.attributes.pop("_class", None)
