"""Registers the handlers."""

from importlib import import_module

_HANDLERS = (
    *("control", "graphs", "replicas", "scalars"),
    *("variants",),
)


def load() -> None:
    for module in _HANDLERS:
        import_module(f".{module}", __package__)
    import_module("..ops.transfers", __package__)
