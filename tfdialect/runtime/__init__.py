"""Runs the IR with NumPy: the engine of `tf-run`, of `tfdialect.run` and of `--check-semantics`.

`program` runs blocks, `graphs` runs executor graphs, and `scheduler` interleaves what is concurrent.
Ops with no state are in `tfdialect.kernels`. The others have handlers in the modules of `_HANDLERS`.
"""
