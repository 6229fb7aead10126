"""Inference."""

PASSES: dict[str, str] = {
    "tf-close-graph": "close",
    "tf-strip-annotations": "annotations",
    "tf-upgrade-retired-ops": "upgrade",
    "tf-remove-identities": "identities",
    "tf-remove-checks": "checks",
    "tf-remove-dead-ops": "dead",
    "tf-remove-dropout": "dropout",
    "tf-fold-weights": "weights",
    "tf-decompose-unsupported-ops": "support",
    "tf-require-supported-ops": "support",
    "tf-trim-suppression": "workarounds",
    "tf-batch-variable-matmuls": "workarounds",
    "tf-restate-loop-shapes": "workarounds",
    "tf-restate-image-sizes": "workarounds",
    "tf-separate-results": "workarounds",
    "tf-name-nodes-apart": "workarounds",
    "tf-recount-empty-rows": "workarounds",
    "tf-fit-opencv": "opencv",
    "tf-count-loop-iterations": "loop_counters",
    "tf-spell-out": "spelling",
}
