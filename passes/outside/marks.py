"""The attributes that say where an op runs, and in what order a device talks to its host."""

from xdsl.ir import Operation

from tfdialect.ir import attrs
from tfdialect.ir.marks import OUTSIDE_COMPILATION

OUTSIDE = OUTSIDE_COMPILATION
"""The op runs on the host. The value names its group."""
MAPPED = "_xla_map_outside_compilation"
"""The op runs once for each core, on that core's shard."""
HAS_TRANSFER = "_xla_has_host_transfer"
SEQUENCER = "_xla_host_transfer_sequencer"
FROM_DEVICE, TO_DEVICE = "_xla_connected_from_xla_computation", "_xla_connected_to_xla_computation"
"""On a host node: it had a control edge from the computation, or to it, before that was encapsulated."""

TOKEN_INPUTS = "_xla_token_input_nodes"
TOKEN_NAME = "_xla_original_oc_node_name"
FIRST_TOKEN = "_xla_token_arg_node"
TO_HOST_SUFFIX, FROM_HOST_SUFFIX = "_dtoh_0", "_htod_0"
"""In a GraphDef, `XlaSendToHost` and `XlaRecvFromHost` add these to the key that the host uses."""


def is_marked(op: Operation) -> bool:
    return attrs.as_str(op.attributes.get(OUTSIDE)) is not None
