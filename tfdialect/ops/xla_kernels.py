"""Kernels of the ops in `xla` that passes make."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from xdsl.ir import Operation

from ..ir.arrays import Array, NumpyType, np
from ..ir.dims import require
from ..runtime.program import Values, call_function
from ..runtime.scheduler import Task
from ..runtime.state import Context
from .support import ints, scalar, widened
from .xla_lowering import dimension_numbers


def dynamic_update_slice(x: Array, update: Array, starts: Array) -> Array:
    """The starts are moved as far as it takes for the update to fit."""
    require(x.ndim == update.ndim == starts.size, "the update and the starts must have the rank of the input")
    clamped = np.clip(starts.ravel(), 0, np.subtract(x.shape, update.shape))
    result = x.copy()
    result[tuple(map(slice, clamped, clamped + update.shape))] = update
    return result


def _spread_and_padded(x: Array, spreads: Sequence[int], paddings: Array) -> Array:
    """`x` has its batch first and its features last. Negative padding crops."""
    sizes = [size and (size - 1) * spread + 1 for size, spread in zip(x.shape[1:-1], spreads, strict=True)]
    spread_out = np.zeros((len(x), *sizes, x.shape[-1]), x.dtype)
    spread_out[:, *(slice(None, None, spread) for spread in spreads)] = x
    padded = np.pad(spread_out, [(0, 0), *np.maximum(paddings, 0).tolist(), (0, 0)])
    return padded[:, *(slice(-low, high or None) for low, high in np.minimum(paddings, 0).tolist())]


def convolution(
    x: Array,
    filters: Array,
    *lists: Array,
    op: Operation,
    result_dtype: NumpyType,
    batch_group_count: int = 1,
) -> Array:
    strides, paddings, spreads, dilations, feature_groups = lists
    fields = dimension_numbers(op)
    inputs, outputs, batch, feature, result_batch, result_feature = (
        (fields[number] or [0])[0] for number in (3, 4, 7, 8, 9, 10)
    )
    x = widened(x.astype(result_dtype)).transpose(batch, *fields[11], feature)
    filters = filters.astype(x.dtype).transpose(*fields[6], inputs, outputs)
    x = _spread_and_padded(x, ints(spreads), paddings.reshape(-1, 2))
    spans = [(size - 1) * rate + 1 for size, rate in zip(filters.shape[:-2], ints(dilations), strict=True)]
    axes = tuple(range(1, x.ndim - 1))
    steps = [slice(None, None, step) for step in (1, *ints(strides), 1, *ints(dilations))]
    windows = np.moveaxis(np.lib.stride_tricks.sliding_window_view(x, spans, axes)[*steps], x.ndim - 1, -1)
    count = batch_group_count * scalar(feature_groups)
    groups = zip(
        np.split(windows, count, 0 if batch_group_count > 1 else -1),
        np.split(filters, count, -1),
        strict=True,
    )
    result = np.concatenate([np.tensordot(*group, filters.ndim - 1) for group in groups], -1)
    return result.transpose(np.argsort([result_batch, *fields[12], result_feature]))


def reduce(
    context: Context, *operands: Array, op: Operation, dimensions_to_reduce: list[int]
) -> Task[Values]:
    """The reducer takes the values so far and then the next ones, all scalars."""
    inputs, initials = operands[: len(operands) // 2], list(operands[len(operands) // 2 :])
    shape, reducer = inputs[0].shape, context.run.program.callee(op, "reducer")
    kept = [axis for axis in range(len(shape)) if axis not in dimensions_to_reduce]
    results = [np.empty([shape[axis] for axis in kept], each.dtype) for each in inputs]
    sizes = results[0].size, prod(shape[axis] for axis in dimensions_to_reduce)
    matrices = [each.transpose(kept + dimensions_to_reduce).reshape(sizes) for each in inputs]
    for row in range(sizes[0]):
        totals = initials
        for column in range(sizes[1]):
            totals = yield call_function(
                context, reducer, [*totals, *(each[row, column, ...] for each in matrices)]
            )
        for result, total in zip(results, totals, strict=True):
            result.flat[row] = total
    return results
