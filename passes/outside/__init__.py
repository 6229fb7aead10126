"""Outside compilation: forms TPU clusters, and splits them from the ops that must run on the host."""

PASSES: dict[str, str] = {
    "tf-canonicalize-compile-and-replicate-attributes": "attributes",
    "tf-convert-to-legacy-compile-and-replicate-attributes": "attributes",
    "tf-tpu-cleanup-cluster-attributes": "attributes",
    "tf-tpu-cluster-formation": "cluster_formation",
    "tf-mark-ops-for-outside-compilation": "mark_ops",
    "tf-tpu-host-computation-expansion": "head_tail",
    "tf-extract-head-tail-outside-compilation": "head_tail",
    "tf-extract-outside-compilation": "extract",
    "prepare-tpu-computation-for-tf-export": "prepare_export",
    "tf-verify-host-transfers": "verify_transfers",
}
