"""Resource variables."""

PASSES: dict[str, str] = {
    "tf-device-decompose-resource-ops": "decompose",
    "tf-device-decompose-resource-ops-in-cluster": "decompose",
    "tf-resource-op-lifting": "lifting",
    "tf-promote-resources-to-args": "arguments",
    "tf-promote-var-handles-to-args": "arguments",
    "tf-resource-device-inference": "device_inference",
    "tf-tpu-resource-read-for-write": "read_for_write",
    "tf-tpu-merge-variables-with-execute": "merge_with_execute",
    "tf-hoist-replicate-invariant-resource-writes": "replicated",
    "tf-tpu-colocate-composite-resource-ops": "replicated",
    "tf-device-mark-input-output-aliases": "mark_aliases",
}
