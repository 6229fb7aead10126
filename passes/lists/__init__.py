"""Lists, stacks and TensorArrays."""

PASSES: dict[str, str] = {
    "tf-lower-tensor-arrays": "lower_arrays",
    "tf-lower-lists": "lower_lists",
    "tf-replicate-tensor-list-init-ops": "replicate_init",
    "tf-tensor-list-ops-decomposition": "decompose_lists",
    "tf-tensor-array-ops-decomposition": "decompose_resources",
    "tf-stack-ops-decomposition": "decompose_resources",
    "tf-decompose-optionals": "optionals",
}
