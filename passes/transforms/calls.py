"""What a pass needs to write a PartitionedCall."""

from xdsl.ir import Attribute, Operation

from tfdialect.ir import attrs


def call_attributes(callee: Attribute) -> dict[str, attrs.Value]:
    return {"f": callee, "config": "", "config_proto": "", "executor_type": ""}


def branch_call_kind(op: Operation) -> str:
    """The op that calls one branch of this If or Case."""
    return "PartitionedCall" if attrs.get_bool(op, "is_stateless") else "StatefulPartitionedCall"
