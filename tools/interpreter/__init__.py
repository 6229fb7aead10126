"""Runs the IR with NumPy: the engine of `tf-run`, of `tfdialect.run` and of `--check-semantics`.

`program` runs blocks, `graphs` runs executor graphs, and `scheduler` interleaves what is concurrent.
Ops with no state are in `tfdialect.kernels`. The others have handlers in the modules of `_HANDLERS`.
"""

from importlib import import_module

from tfdialect.kernels import register_kernel

from .session import run

__all__ = ["register_kernel", "run"]

_HANDLERS = (
    *("channels", "control", "graphs", "optimizers", "replicas", "sampling", "scalars", "tensor_arrays"),
    *("tpu", "variables", "variants"),
)
for _module in _HANDLERS:
    import_module(f".{_module}", __name__)  # It registers its handlers.
