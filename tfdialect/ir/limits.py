"""The sizes past which input is refused. docs/limits.md states them."""

import sys
import threading
from collections.abc import Generator
from contextlib import contextmanager

MAX_NESTING = 256
"""Levels of regions inside a function, and of attributes or types inside each other."""

MAX_SIZE = 2**63 - 1
"""TensorFlow holds a dimension, and a count of elements, in an int64."""

MAX_GRAPHDEF_BYTES = 2**31 - 1
"""Protocol buffers cannot be larger."""
TOO_LARGE_ADVICE = (
    "cut the model into parts with --inputs and --outputs, such as after its largest embedding lookup, "
    "or keep the variables in their checkpoint by writing a SavedModel or a .meta that is not frozen"
)

MAX_EXPANDED_SPLAT_BYTES = 2**30
"""The most memory that one constant stored as a single repeated value may take when written out."""

MAX_LOWERED_OPS = 1_000_000
"""The ops of a function that is lowered to StableHLO, once its calls are inlined."""

MAX_UNROLLED_STEPS = 1000
"""The steps, in one such function, of the loops that must be unrolled because their shapes change."""

_FRAMES_PER_LEVEL = 40


_lock = threading.Lock()
_limits_before: list[int] = []
"""One for each use of `room_for_nesting` that has not ended. The limit is the process's, not a thread's."""


@contextmanager
def room_for_nesting() -> Generator[None]:
    """Let code that recurses once for each level of nesting reach `MAX_NESTING`."""
    with _lock:
        _limits_before.append(sys.getrecursionlimit())
        sys.setrecursionlimit(max(_limits_before[-1], MAX_NESTING * _FRAMES_PER_LEVEL))
    try:
        yield
    finally:
        with _lock:
            sys.setrecursionlimit(_limits_before.pop())
