"""Outside compilation."""

PASSES: dict[str, str] = {}
