"""Ops that take each row of a dense or sparse tensor for a set."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.tf_type import Shape
from ..ir.arrays import Array, NumpyType, np
from ..ir.dims import require
from ..ir.facts import Fact
from .sparse import check_sparse, require_ordered
from .support import check_indices, ints

_OPERATIONS: dict[str, Callable[[set[Any], set[Any]], set[Any]]] = {
    "a-b": lambda a, b: a - b,
    "b-a": lambda a, b: b - a,
    "intersection": lambda a, b: a & b,
    "union": lambda a, b: a | b,
}


class _Sets(NamedTuple):
    shape: list[int]
    """Without the last axis, along which the members are."""
    members: dict[tuple[int, ...], set[Any]]


def _read(indices: Array, items: Array, shape: Array, validate: bool) -> _Sets:
    check_sparse(indices, items, shape)
    require(shape.size >= 2, "sets need a tensor of rank 2 or more")
    check_indices(indices, shape)
    if validate:
        require_ordered(indices)
    sets = _Sets(ints(shape)[:-1], {})
    for place, item in zip(indices[:, :-1].tolist(), items.tolist(), strict=True):
        sets.members.setdefault(tuple(place), set()).add(item)
    return sets


def _as_sparse(x: Array) -> tuple[Array, Array, Array]:
    return np.argwhere(np.ones(x.shape, bool)), x.ravel(), np.array(x.shape)


def _combine(
    *inputs: Array, set_operation: str, validate_indices: bool, result_dtype: NumpyType
) -> list[Array]:
    """There is one operand for a dense tensor, and three for a sparse one."""
    require(set_operation.lower() in _OPERATIONS, f"there is no set operation '{set_operation}'")
    split = 3 if len(inputs) == 6 else 1
    sides = [_as_sparse(*side) if len(side) == 1 else side for side in (inputs[:split], inputs[split:])]
    a, b = (_read(indices, items, shape, validate_indices) for indices, items, shape in sides)
    require(a.shape == b.shape, f"cannot pair the sets of shapes {a.shape} and {b.shape}")
    operation, nothing = _OPERATIONS[set_operation.lower()], set[Any]()
    found = {
        place: sorted(operation(a.members.get(place, nothing), b.members.get(place, nothing)))
        for place in sorted({*a.members, *b.members})
    }
    places = [(*place, at) for place, members in found.items() for at in range(len(members))]
    return [
        np.array(places, result_dtype).reshape(-1, len(a.shape) + 1),
        np.array([item for members in found.values() for item in members], sides[0][1].dtype),
        np.array([*a.shape, max(map(len, found.values()), default=0)]),
    ]


def _infer_of_dense(a: Fact, *_: Fact) -> Inferred:
    rank = None if a.shape is None else len(a.shape)
    return list[Shape]([(None, rank), (None,), (rank,)])


define("DenseToDenseSetOperation DenseToSparseSetOperation", infer=_infer_of_dense, compute=_combine)
define("SparseToSparseSetOperation", infer="[?,r] -> [?,r] [?] [r]", compute=_combine)


def _set_size(indices: Array, items: Array, shape: Array, *, validate_indices: bool) -> Array:
    sets = _read(indices, items, shape, validate_indices)
    sizes = np.zeros(sets.shape, np.int32)
    for place, members in sets.members.items():
        sizes[place] = len(members)
    return sizes


define("SetSize", infer="_ _ {*s,?} -> *s", compute=_set_size)
