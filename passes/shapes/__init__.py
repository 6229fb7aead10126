"""Shapes."""

PASSES: dict[str, str] = {}
