"""Compiles and runs StableHLO text with jaxlib. Without it, the importing test module is skipped."""

import os

import numpy as np
import pytest

os.environ.setdefault("JAX_PLATFORMS", "cpu")
jax = pytest.importorskip("jax")
jax.config.update("jax_enable_x64", True)


def compiled(text):
    from jax.extend import backend

    cpu, options = backend.get_backend("cpu"), backend.get_compile_options(1, 1)
    debug = options.executable_build_options.debug_options
    debug.xla_backend_optimization_level, debug.xla_llvm_disable_expensive_passes = 0, True
    program = cpu.compile_and_load(text, cpu.devices()[:1], options)
    return lambda arguments: [*map(np.asarray, program.execute([*map(jax.device_put, arguments)]))]
