"""Devices and replication."""

PASSES: dict[str, str] = {
    "tf-device-attribute-to-launch": "attribute_to_launch",
    "tf-device-cluster-formation": "cluster_formation",
    "tf-device-cluster-outlining": "outlining",
    "tf-device-constant-sinking": "constant_sinking",
    "tf-device-convert-launch-func-to-tf-call": "launch_func_to_call",
    "tf-device-launch-outlining": "outlining",
    "tf-launch-to-device-attribute": "launch_to_attribute",
    "tf-parallel-execute-to-islands": "parallel_execute_to_islands",
    "tf-replica-id-to-device-ordinal": "device_ordinal",
    "tf-replicate-invariant-op-hoisting": "invariant_hoisting",
    "tf-replicate-to-island": "replicate_to_island",
}
