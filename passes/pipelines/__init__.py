"""Pipelines."""

PASSES: dict[str, str] = {
    "tf-rescue-pipeline": "rescue",
    "tf-simplify-for-inference": "simplify",
    "tf-standard-pipeline": "standard",
    "tf-lists-pipeline": "lists",
    "tf-dialect-to-executor-v2": "export",
    "tf-graph-extract-outside-compilation": "outside",
    "tf-tpu-bridge": "bridge",
    "tf-xla-bridge": "bridge",
    "tf-replicated-clustering-bridge-v2": "bridge",
    "tfrt-lower-cluster-to-runtime-ops-tpu": "bridge",
}
