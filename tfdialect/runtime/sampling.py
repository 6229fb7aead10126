"""Random ops. They have TensorFlow's distributions, but not its numbers.

An op's numbers depend on the run's seed, on the op's name and on how often it has run. So a pass that
moves it changes nothing, and one that copies it does.
"""

from collections.abc import Callable
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.random import Generator
from xdsl.ir import Operation

from ..ir.arrays import Array
from ..kernels.table import ints, require, scalar
from .program import stateful
from .state import Context, Value, identity_of


def seeded(*key: object) -> Generator:
    return np.random.default_rng(int.from_bytes(sha256(repr(key).encode(errors="replace")).digest()))


def _next_generator(context: Context, op: Operation) -> Generator:
    world, name = context.run.world, f"{op.name} {identity_of(op)} {context.replica or 0}"
    world.draws[name] += 1
    return seeded(world.seed, name, world.draws[name])


def _uniform(generator: Generator, shape: list[int], dtype: np.dtype[Any]) -> Array:
    steps = 2 ** {2: 7, 4: 23, 8: 52}[dtype.itemsize]  # Finer ones could round up to 1.
    return np.asarray(generator.integers(steps, size=shape) / steps)


def _normal(generator: Generator, shape: list[int], dtype: np.dtype[Any]) -> Array:
    return generator.standard_normal(shape)


def _truncated_normal(generator: Generator, shape: list[int], dtype: np.dtype[Any]) -> Array:
    values = generator.standard_normal(shape)
    while (outside := np.abs(values) > 2).any():
        values[outside] = generator.standard_normal(int(outside.sum()))
    return values


def _register(
    kind: str, stateless: str, draw: Callable[[Generator, list[int], np.dtype[Any]], Array]
) -> None:
    @stateful(kind, stateless)
    def _(context: Context, op: Operation, shape: Value, *seed: Value, result_dtype: np.dtype[Any]) -> Array:
        generator = seeded(ints(seed[0])) if seed else _next_generator(context, op)
        return draw(generator, ints(shape), result_dtype)


_register("RandomUniform", "StatelessRandomUniform", _uniform)
_register("RandomStandardNormal", "StatelessRandomNormal", _normal)
_register("TruncatedNormal", "StatelessTruncatedNormal", _truncated_normal)


@stateful("RandomUniformInt")
def uniform_integers(context: Context, op: Operation, shape: Value, low: Value, high: Value) -> Array:
    return np.asarray(_next_generator(context, op).integers(scalar(low), scalar(high), ints(shape)))


@stateful("RandomShuffle")
def shuffle(context: Context, op: Operation, value: Value) -> Array:
    require(value.ndim > 0, "the input must not be a scalar")
    return _next_generator(context, op).permutation(value)
