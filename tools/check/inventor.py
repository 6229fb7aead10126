"""Invents the inputs of a check and the results of unknown ops, alike for the runs before and after."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from hashlib import blake2b
from typing import cast

import numpy as np
from xdsl.ir import Attribute

from tfdialect.ir import types
from tfdialect.ir.arrays import Array, known_numpy_type
from tfdialect.ops.sampling import seeded
from tfdialect.runtime.saved_state import SavedState
from tfdialect.runtime.state import Unsupported

from .comparing import agree

_MAX_ELEMENTS = 1 << 24
_NEAR_CALLS = 32
"""How many calls of one op are searched for inputs that differ only by rounding."""
_FREE_SHAPES = (), (2,), (), (2, 2), (), (3,), (), (1,)
"""For each trial, the shape of a tensor of unknown rank."""


def _digest(value: object) -> Hashable:
    if isinstance(value, tuple):
        return tuple(map(_digest, cast(tuple[object, ...], value)))
    if isinstance(value, np.ndarray):
        array = cast(Array, value)
        return array.dtype.name, array.shape, blake2b(array.tobytes(), digest_size=8).hexdigest()
    return cast(Hashable, value)


@dataclass(eq=False)
class Call:
    """An unknown op on some inputs. Both sides of a check get the same object for the same call."""

    name: str
    inputs: tuple[object, ...]
    key: str


class Inventor:
    """The invented values of one trial, which the runs before and after a pass share."""

    def __init__(self, trial: int, saved: SavedState):
        self.trial = trial
        self.saved = saved
        self.values: dict[str, list[Array]] = {}
        """Those that have been asked for, by key, in each shape that was asked for."""
        self._calls: dict[Hashable, Call] = {}
        self._calls_of: dict[str, list[Call]] = {}

    def call(self, name: str, attributes: str, inputs: tuple[object, ...]) -> Call:
        key = repr((name, attributes, _digest(inputs)))
        if key not in self._calls:
            others = self._calls_of.setdefault(name + attributes, [])
            near = next((other for other in others[:_NEAR_CALLS] if agree(other.inputs, inputs)), None)
            self._calls[key] = near or Call(
                name, inputs, blake2b(key.encode(errors="replace")).hexdigest()[:12]
            )
            others += [] if near else [self._calls[key]]
        return self._calls[key]

    def tensor(self, key: str, type_: Attribute, *, any_shape: bool = False) -> Array:
        dtype, shape = known_numpy_type(type_) or np.dtype(np.float32), types.shape_of(type_)
        shape = shape if types.is_tensor(type_) else ()
        known = self.values.setdefault(key, [])
        for value in known:
            if any_shape or (value.dtype == dtype and types.shapes_compatible(value.shape, shape)):
                return value
        free = _FREE_SHAPES[self.trial % len(_FREE_SHAPES)] if dtype != np.bool_ else ()
        dims = free if shape is None else [(2, 3, 2, 1)[self.trial % 4] if n is None else n for n in shape]
        if math.prod(dims) > _MAX_ELEMENTS:
            raise Unsupported(f"a value of type '{type_}' is too large to invent")
        known.append(np.asarray(self._numbers(key, list(dims), dtype)).astype(dtype))
        return known[-1]

    def _numbers(self, key: str, dims: list[int], dtype: np.dtype[np.generic]) -> Array | np.generic:
        generator = seeded(self.trial, key)
        if dtype.hasobject:
            return np.array(
                [b"s%d" % n for n in generator.integers(1000, size=math.prod(dims))], object
            ).reshape(dims)
        if dtype == np.bool_:
            # The first trials take both branches of every cond that is fed.
            is_fixed = self.trial < 2 and key.startswith("input")
            return np.full(dims, self.trial == 0) if is_fixed else generator.random(dims) < 0.5
        signed = self.trial % 2 == 1 and dtype.kind != "u"
        if dtype.kind in "iu":
            return generator.integers(-2 if signed else 0, (2, 5, 4, 8)[self.trial % 4], dims)
        real = generator.uniform(-2, 2, dims) if signed else generator.uniform(0.1, 1, dims)
        return real + 1j * generator.uniform(-1, 1, dims) if dtype.kind == "c" else real
