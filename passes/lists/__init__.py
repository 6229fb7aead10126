"""Lists, stacks and TensorArrays."""

PASSES: dict[str, str] = {
    "tf-lower-tensor-arrays": "lower_arrays",
    "tf-lower-lists": "lower_lists",
    "tf-replicate-tensor-list-init-ops": "replicate_init",
}
