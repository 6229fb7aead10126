"""`-tf-replica-id-to-device-ordinal`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from tfdialect.dialects import tf
from tfdialect.ir import attrs
from tfdialect.ir.devices import module_devices
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk

from ..base import Pass

REPLICA_ID = "_xla_replica_id"
EmbeddingEnqueue = (
    tf.EnqueueTPUEmbeddingSparseTensorBatchOp
    | tf.EnqueueTPUEmbeddingRaggedTensorBatchOp
    | tf.EnqueueTPUEmbeddingArbitraryTensorBatchOp
)


@dataclass(frozen=True)
class ReplicaIdToDeviceOrdinal(Pass):
    """Give each TPU embedding enqueue whose `device_ordinal` is -1 the ordinal of its replica."""

    name = "tf-replica-id-to-device-ordinal"

    def run(self, module: ModuleOp) -> None:
        tpus = sum(name.type == "TPU" for name in module_devices(module))
        for function in SymbolTable(module).functions() if tpus else ():
            enqueues = {
                op: replica
                for op in walk(function)
                if isinstance(op, EmbeddingEnqueue)
                and attrs.has(op, "device_ordinal")
                and (replica := attrs.get_int(op, REPLICA_ID)) is not None
            }
            for op, replica in enqueues.items():
                if attrs.get_int(op, "device_ordinal") == -1:
                    # One enqueue alone feeds a single device, whatever its replica is called.
                    attrs.put(op, "device_ordinal", replica % tpus if len(enqueues) > 1 else 0)
