"""XLA auto-clustering."""

PASSES: dict[str, str] = {"tf-xla-mark-for-compilation": "mark", "tf-xla-encapsulate-clusters": "encapsulate"}
