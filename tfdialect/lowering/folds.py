"""What is known of an op's results before the program runs: constants, and the entries of shapes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..dialects import tf
from ..ir import arrays, dims, facts
from ..ir.arrays import Array
from ..ir.diagnostics import CompileError
from ..ir.facts import Fact
from ..rewrite import folding, values
from ..runtime import kernels
from .sizes import Entry, Size
from .tensor import Tensor


def folded(op: tf.TFOp, operands: Sequence[Tensor], found: Sequence[Fact], room: int) -> list[Array] | None:
    """The results, if they are known and have at most `room` elements more than the operands."""
    if not op.results or not folding.is_foldable(type(op)) or any(map(values.is_handle, op.result_types)):
        return None
    inferred = [
        _from_fact(*pair) for pair in zip(found, map(arrays.known_numpy_type, op.result_types), strict=True)
    ]
    if len(known := [each for each in inferred if each is not None]) == len(inferred):
        return known
    if any(x.constant is None for x in operands) or not kernels.has_kernel(op.kind):
        return None
    inputs, defined = [x.array for x in operands], op.definition
    room += sum(each.size for each in inputs if any(each.strides))
    sizes = [*(dims.product(fact.shape) for fact in found), *(each.size for each in inputs)]
    if any(not defined.selects if size is None else size > room for size in sizes):
        return None
    try:
        is_cheap = folding.ask(defined.cost, op, inputs) <= folding.FREE_WORK + room
        return kernels.evaluate(op, inputs) if is_cheap else None
    except CompileError:
        return None  # It may be in a branch that never runs.


def _from_fact(fact: Fact, dtype: arrays.NumpyType | None) -> Array | None:
    items = () if dims.product(fact.shape) == 0 else facts.known_items(fact)
    if items is None or dtype is None or fact.shape is None or None in fact.shape:
        return None
    return np.array(items, dtype).reshape([size or 0 for size in fact.shape])


def _is_short(x: Tensor) -> bool:
    return not x.is_opaque and x.kind in "ib" and x.size <= facts.MOST_ITEMS


def _entries(x: Tensor) -> Array:
    if x.constant is not None or x.sizes is not None:
        return x.array if x.sizes is None else x.sizes
    return np.array([Entry(x.value, at) for at in range(x.size)], object).reshape(x.shape)


def with_entries(op: tf.TFOp, operands: Sequence[Tensor], results: Sequence[Tensor]) -> Sequence[Tensor]:
    """The kernel of an op that computes shapes also runs on `Size`s. With none left, it gives a constant."""
    compute = op.definition.compute
    if compute is None or not op.definition.computes_sizes or not all(map(_is_short, [*operands, *results])):
        return results
    if isinstance(
        op, tf.MinimumOp | tf.MaximumOp
    ):  # Where the ranges do not decide, these make a new unknown.
        hlo = results[0].hlo
        compute = np.frompyfunc(hlo.least if isinstance(op, tf.MinimumOp) else hlo.greatest, 2, 1)
    inputs = [*map(_entries, operands)]
    try:
        is_kept = isinstance(op, tf.CastOp) and results[0].kind == "i" and results[0].dtype.itemsize >= 4
        returned = inputs if is_kept else compute(*inputs, **kernels.keyword_values(op, compute))
        found = [np.asarray(each, object) for each in kernels.as_results(returned, len(results))]
    except kernels.FAILURES:
        return results
    return [_told(x, each) if each.shape == x.shape else x for x, each in zip(results, found, strict=True)]


def _told(x: Tensor, entries: Array) -> Tensor:
    items: list[Any] = entries.ravel().tolist()
    if any(isinstance(item, Size | Entry) for item in items):
        return replace(x, sizes=entries)
    return x.hlo.constant(np.array(items, np.int64).reshape(x.shape), x.dtype)
