"""Registers the handlers."""

from importlib import import_module

_HANDLERS = (
    *("channels", "control", "graphs", "optimizers", "replicas", "sampling", "scalars", "tensor_arrays"),
    *("tpu", "variables", "variants"),
)


def load() -> None:
    for module in _HANDLERS:
        import_module(f".{module}", __package__)
