"""How an op's definition says what the op does besides computing its results."""

from dataclasses import dataclass
from enum import Flag, auto


class Effect(Flag):
    NONE = 0
    DISTINCT = auto()
    """Two such ops differ though their operands are the same: an allocation, a Placeholder."""
    READS = auto()
    WRITES = auto()
    MUST_RUN = auto()
    """It stays in a graph though nothing fetched depends on it."""
    CHECKS = auto()
    """It is there to fail on bad input, so it runs even if its results are unused."""
    PER_STEP = auto()
    """What it makes or uses dies with the step. A PartitionedCall is a step of its own."""


@dataclass(frozen=True)
class Effects:
    flags: Effect = Effect.NONE
    writes_handles: bool | None = None
    """Whether it writes, or only reads, its resource and ref operands. None where it only passes them on."""
    writes: tuple[str, ...] = ()
    """The channels that it writes: state that ops share with no handle, such as `"random"`."""
    reads: tuple[str, ...] = ()
    instance: str = ""
    """The attribute that tells the instances of its channels apart."""


NO_EFFECTS = Effects()
DISTINCT = Effects(Effect.DISTINCT)
MUST_RUN = Effects(Effect.MUST_RUN)
READS_HANDLES = Effects(writes_handles=False)
WRITES_HANDLES = Effects(writes_handles=True)
ANY_EFFECT = Effects(writes=("unknown",), writes_handles=True)

UNKNOWN_RESOURCE = -1
"""Stands for any resource at all. The alias analysis numbers the others from 0."""
