"""Graphs and islands."""

PASSES: dict[str, str] = {}
