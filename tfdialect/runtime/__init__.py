"""Runs the IR with NumPy: the engine of `tf-run`, of `tfdialect.run` and of `--check-semantics`.

`program` runs blocks, `graphs` runs executor graphs, and `scheduler` interleaves what is concurrent.
A `tf` op runs by its definition. The modules that `entry` imports register the ops of other dialects.
"""
