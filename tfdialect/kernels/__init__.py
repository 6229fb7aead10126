"""One table of pure NumPy kernels, for the interpreter, constant folding and shape inference.

Importing this imports NumPy.
"""

from . import algebra, elementwise, images, neural, reductions, shapes, slicing, windows
from .table import KernelError, bind, evaluate, has_kernel, kernel_kinds, register_kernel

__all__ = ["KernelError", "bind", "evaluate", "has_kernel", "kernel_kinds", "register_kernel"]

# Each of these adds its kernels to the table when it is imported.
_FAMILIES = (algebra, elementwise, images, neural, reductions, shapes, slicing, windows)
