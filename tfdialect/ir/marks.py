"""The attributes that say which cluster an op belongs to, and what it is compiled for."""

from xdsl.ir import Operation

from . import attrs
from .diagnostics import OpError

VERSIONS = "tf.versions"
"""On a module that was imported from a graph."""
REPLICATION_INFO = "_replication_info"
COMPILE_DEVICE_TYPE = "_xla_compile_device_type"
LEGACY_REPLICATION = "_tpu_replicate"
OUTSIDE_COMPILATION = "_xla_outside_compilation"
CLUSTER_MARKS = (LEGACY_REPLICATION, REPLICATION_INFO, OUTSIDE_COMPILATION)
"""Ops that differ in one of these end up in different programs."""
COMPILATION_MARKS = (*CLUSTER_MARKS, COMPILE_DEVICE_TYPE)
FETCHED_BY = "_fetched_by"
"""On an op with effects: the names of the fetches that need it, with commas between."""
PLACEMENT = ("device", *COMPILATION_MARKS, FETCHED_BY)
"""Where and when an op runs. Ops that take over its work inherit these."""
BRANCH_IDS = "_parallel_execution_ids"
"""Such as `r0:1,p2:0`: replica 1 of the first replicate, and within it region 0 of the third
parallel_execute. Ops in different branches of one group are never ordered by their effects."""
CUSTOM_GRADIENT = "_gradient_op_type"
"""Names the gradient that TensorFlow takes for this node, in place of that of its op."""
ANONYMOUS_NAME = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"
"""The `shared_name` that asks for a new resource each time."""
IS_STATEFUL = "tf.signature.is_stateful"
"""On a function."""
LISTED_VALUES = "tf.listed_values"
"""On a constant: how many values its GraphDef node lists, or `PACKED` for `tensor_content`."""
PACKED = -1


def computation_of(op: Operation) -> str | None:
    """The name of the TPU computation that a node is part of, in either spelling."""
    return attrs.get_str(op, REPLICATION_INFO) or attrs.get_str(op, LEGACY_REPLICATION)


def check_compilation_attributes(op: Operation, *, target_alone: bool = True) -> None:
    """`target_alone` allows an op that is compiled but not replicated."""
    cluster, target = attrs.get_str(op, REPLICATION_INFO), attrs.get_str(op, COMPILE_DEVICE_TYPE)
    if (cluster is None) != (target is None) and not (target_alone and cluster is None):
        both = f"'{REPLICATION_INFO}' and '{COMPILE_DEVICE_TYPE}'"
        raise OpError(op, f"is expected to have either both or none of {both} attributes.")
    if cluster == "":
        raise OpError(op, f"has an empty '{REPLICATION_INFO}' attribute")
    if target not in (None, "", "CPU", "GPU", "TPU"):
        raise OpError(op, f"has invalid '{COMPILE_DEVICE_TYPE}' value '{target}'")
