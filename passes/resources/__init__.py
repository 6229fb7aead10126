"""Resource variables."""

PASSES: dict[str, str] = {}
