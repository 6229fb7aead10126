"""Generic clean-up."""

PASSES: dict[str, str] = {}
