"""TPU and XLA runtime."""

PASSES: dict[str, str] = {}
