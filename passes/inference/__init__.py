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
    "tf-count-loop-iterations": "loop_counters",
    "tf-spell-out": "spelling",
}
