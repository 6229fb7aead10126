"""Devices and replication."""

PASSES: dict[str, str] = {}
