"""Reads the bounds and the five masks of a strided slice as the Python subscripts that they stand for."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, auto
from types import EllipsisType
from typing import Any

from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.hooks import Malformed
from ..dialects.leniency import require_in_mlir
from ..dialects.tf_type import Dims
from ..ir import attrs, dims
from ..ir.arrays import Array
from ..ir.dims import Size, require
from ..ir.facts import Fact
from ..rewrite import values
from .support import ints


class Unknown(Enum):
    """A subscript that only running the graph tells."""

    INDEX = auto()
    RANGE = auto()


Subscript = int | slice | EllipsisType | Unknown | None
"""As in NumPy, None is a new axis."""


def _mask(op: tf.TFOp, name: str) -> int:
    if (mask := attrs.as_int(op.attribute_or_default(f"{name}_mask"))) is None:
        raise Malformed(f"attribute '{name}_mask' must be of kind int")
    return mask


def decode(op: tf.TFOp, *bounds: Sequence[Size]) -> list[Subscript]:
    """`bounds` are the elements of `begin`, `end` and `strides`."""
    masks = [_mask(op, name) for name in ("begin", "end", "ellipsis", "new_axis", "shrink_axis")]
    require(masks[2].bit_count() <= 1, "cannot have multiple ellipses")
    require(
        len(set(map(len, bounds))) == 1, "requires begin, end and strides to have the same number of elements"
    )
    found: list[Subscript] = []
    for place, (start, stop, step) in enumerate(zip(*bounds, strict=True)):
        no_start, no_stop, ellipsis, new_axis, shrink = (mask >> place & 1 for mask in masks)
        if ellipsis or new_axis:
            found.append(... if ellipsis else None)
            continue
        require(step != 0, "requires non-zero strides")
        if shrink:
            require(step is None or step > 0, "an index needs a positive stride")
            found.append(Unknown.INDEX if start is None else start)
        elif step is None or (start is None and not no_start) or (stop is None and not no_stop):
            found.append(Unknown.RANGE)
        else:
            found.append(slice(None if no_start else start, None if no_stop else stop, step))
    return found


def verify_bounds(op: tf.TFOp, *bounds: SSAValue) -> None:
    counts: set[Size] = set()
    for bound in bounds:
        fact = tf.known_fact(bound)
        require(
            fact.shape is None or len(fact.shape) == 1, "requires begin, end and strides to be 1D tensors"
        )
        counts |= {fact.size(0)} - {None}
        require(len(counts) <= 1, "requires begin, end and strides to have the same number of elements")
        require_in_mlir(
            (fact.size(0) or 0) < 32, "requires begin, end and strides operands with less than 32 elements"
        )
    require_in_mlir(0 not in (values.ints(bounds[2]) or ()), "requires non-zero strides")
    require(_mask(op, "ellipsis").bit_count() <= 1, "cannot have multiple ellipses")


def known_subscripts(op: tf.TFOp, *bounds: Fact) -> list[Subscript] | None:
    """None if not even their number is known."""
    entries = [each.entries for each in bounds]
    count = next((len(each) for each in entries if each is not None), None)
    return None if count is None else decode(op, *([None] * count if e is None else e for e in entries))


def constant_subscripts(op: tf.StridedSliceOp) -> list[Subscript] | None:
    return known_subscripts(op, *map(tf.known_fact, (op.begin, op.end, op.strides)))


def on_axes(subscripts: list[Subscript], shape: Dims) -> list[tuple[Subscript, Size]]:
    """The subscripts with no ellipsis, stated or implied, each with the size of its axis."""
    spare = len(shape) - sum(each is not None and each is not ... for each in subscripts)
    require(spare >= 0, f"has more indices than shape {dims.text(shape)} has dimensions")
    at, sizes = [*subscripts, ...].index(...), iter(shape)
    whole = [*subscripts[:at], *[slice(None)] * spare, *subscripts[at + 1 :]]
    return [(each, 1 if each is None else next(sizes)) for each in whole]


def numpy_index(op: tf.TFOp, *bounds: Array) -> tuple[Any, ...]:
    """With an ellipsis, so that NumPy gives an array and never a bare element."""
    found = decode(op, *map(ints, bounds))
    return tuple(found) if ... in found else (*found, ...)
