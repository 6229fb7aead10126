"""Writes tfdialect/data/xla_kernels.tsv: the ops that XLA compiles, and the types that each kernel takes.

    python scripts/generate_xla_kernels.py

Run it with a Python that has `tensorflow==2.21.0`. `tensorflow-cpu` has no XLA_GPU_JIT kernels; no GPU is
needed. A row is an op, a device type, and each constrained attribute with its DataType numbers.
"""

import sys
from pathlib import Path

import tensorflow as tf
from tensorflow.python.framework import kernels

TABLE = Path(__file__).parent.parent / "tfdialect/data/xla_kernels.tsv"
DEVICES = {"XLA_CPU_JIT": "CPU", "XLA_GPU_JIT": "GPU"}


def row(kernel):
    constraints = sorted(
        f"{constraint.name}={','.join(map(str, sorted(constraint.allowed_values.list.type)))}"
        for constraint in kernel.constraint
    )
    return "\t".join([kernel.op, DEVICES[kernel.device_type], *constraints])


def main():
    tf.function(lambda x: x + 1, jit_compile=True)(tf.constant(1))  # XLA registers its kernels on first use.
    found = [
        kernel for kernel in kernels.get_all_registered_kernels().kernel if kernel.device_type in DEVICES
    ]
    if {kernel.device_type for kernel in found} != set(DEVICES):
        sys.exit("this TensorFlow has no XLA_GPU_JIT kernels: install tensorflow, not tensorflow-cpu")
    # A kernel with a label is only used by nodes that ask for it.
    rows = sorted({row(kernel) for kernel in found if not kernel.label})
    TABLE.write_text("\n".join(rows) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
