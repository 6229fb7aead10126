"""XLA auto-clustering."""

PASSES: dict[str, str] = {}
