"""Graphs and islands."""

PASSES: dict[str, str] = {
    "tf-executor-island-coarsening": "coarsening",
    "tf-executor-break-up-islands": "break_up",
    "tf-executor-split-into-island-per-op": "break_up",
    "tf-executor-update-control-dependencies": "control_dependencies",
    "tf-executor-graph-pruning": "pruning",
    "tf-executor-to-functional-conversion": "conversion",
    "tf-functional-to-executor-conversion": "conversion",
    "tf-verify-for-export": "forms",
}
