"""Reductions and scans along axes."""

from __future__ import annotations

import math
from functools import partial
from math import prod
from typing import TYPE_CHECKING, Any

from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.layouts import REDUCTION
from ..dialects.leniency import require_in_mlir
from ..ir import dims, types
from ..ir.arrays import Array, NumpyType, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from . import bounded
from .division import divide
from .elementwise import SAME_SHAPE
from .support import axis_of, ints, is_integer, is_long_sum, widened

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


def _verify_axes(x: SSAValue, axes: SSAValue) -> None:
    require_in_mlir((values.rank(axes) or 0) <= 1, "dimensions can only be 0D or 1D tensor")
    if (rank := values.rank(x)) is not None:
        for index, axis in enumerate(values.ints(axes) or ()):
            require(-rank <= axis < rank, f"{index}-th dimension should be in the range of [-{rank}, {rank})")


def infer_reduction(x: Fact, axes: Fact, *, keep_dims: bool) -> Inferred:
    if not x.shape:
        return x.shape
    if axes.ints is None:
        if keep_dims:
            return tuple(1 if size == 1 else None for size in x.shape)
        return dims.unknown(len(x.shape) - 1) if dims.product(axes.shape) == 1 else None
    reduced = {dims.axis(index, len(x.shape)) for index in axes.ints}
    return tuple(
        1 if at in reduced else size for at, size in enumerate(x.shape) if keep_dims or at not in reduced
    )


def neutral(combiner: str, dtype: NumpyType) -> Any:
    """The result of combining no elements with NumPy's function of this name."""
    if combiner not in ("maximum", "minimum"):
        return getattr(np, combiner).identity
    low, high = (np.iinfo(dtype).min, np.iinfo(dtype).max) if dtype.kind in "iu" else (-np.inf, np.inf)
    return low if combiner == "maximum" else high


def _axes(x: Array, axes: Array) -> tuple[int, ...]:
    return tuple(axis_of(axis, x.ndim) for axis in ints(axes))


def _count(x: Array, axes: Array) -> int:
    return prod(x.shape[axis] for axis in _axes(x, axes))


def _is_long(x: Array, axes: Array) -> bool:
    return is_long_sum(x, _count(x, axes))


def _is_long_or_overflows(x: Array, axes: Array) -> bool:
    """Whether a total of integers wraps before it is divided depends on the device."""
    if not is_integer(x):
        return _is_long(x, axes)
    return bool((abs(x.astype(np.float64)).sum(_axes(x, axes)) > np.iinfo(x.dtype).max).any())


def _reduce(combiner: str, x: Array, axes: Array, *, keep_dims: bool) -> Array:
    x = widened(x)
    return getattr(np, combiner).reduce(
        x, _axes(x, axes), keepdims=keep_dims, initial=neutral(combiner, x.dtype)
    )


def mean(x: Array, axes: Array, *, keep_dims: bool) -> Array:
    total, count = np.asarray(_reduce("add", x, axes, keep_dims=keep_dims)), _count(x, axes)
    return divide(total, np.array(max(count, 1) if is_integer(x) else count, total.dtype))


def _norm(x: Array, axes: Array, *, keep_dims: bool) -> Array:
    return np.sqrt(_reduce("add", np.square(abs(widened(x))), axes, keep_dims=keep_dims))


def _is_long_or_integer(x: Array, axes: Array) -> bool:
    return is_integer(x) or _is_long(x, axes)


@pattern
def sum_over_no_axes(op: tf.SumOp, rw: Rewriter) -> Outcome:
    if values.shape(op.input) is not None and not op.keep_dims:
        return rw.forward(op.input)


def _lower_reduction(method: str, hlo: Hlo, x: Tensor, axes: Tensor, *, keep_dims: bool) -> Tensor:
    return getattr(hlo, method)(x, axes.ints, keep_dims)


def _lower_mean(hlo: Hlo, x: Tensor, axes: Tensor, *, keep_dims: bool) -> Tensor:
    count = prod(x.shape[dims.axis(axis, x.rank)] for axis in axes.ints)
    if x.kind in "iu":
        return hlo.sum(x.astype(f"{x.kind}8"), axes.ints, keep_dims) / max(count, 1)
    return hlo.sum(hlo.widened(x), axes.ints, keep_dims) / count


def _lower_norm(hlo: Hlo, x: Tensor, axes: Tensor, *, keep_dims: bool) -> Tensor:
    size = abs(hlo.widened(x))
    total = hlo.sum(size * size, axes.ints, keep_dims)
    return hlo.sqrt(total if total.kind == "f" else total.astype(np.float64))


define(
    "Sum",
    infer=infer_reduction,
    compute=partial(_reduce, "add"),
    ambiguous=_is_long,
    computes_sizes=True,
    folds=[sum_over_no_axes],
    layout=REDUCTION,
    lower=partial(_lower_reduction, "sum"),
    lower_bounded=bounded.reduction(0),
)
define(
    "Prod",
    infer=infer_reduction,
    compute=partial(_reduce, "multiply"),
    ambiguous=_is_long,
    computes_sizes=True,
    layout=REDUCTION,
    lower=partial(_lower_reduction, "prod"),
    lower_bounded=bounded.reduction(1),
)
define(
    "Max",
    infer=infer_reduction,
    compute=partial(_reduce, "maximum"),
    computes_sizes=True,
    layout=REDUCTION,
    lower=partial(_lower_reduction, "max"),
    lower_bounded=bounded.reduction(-math.inf),
)
define(
    "Min",
    infer=infer_reduction,
    compute=partial(_reduce, "minimum"),
    computes_sizes=True,
    layout=REDUCTION,
    lower=partial(_lower_reduction, "min"),
    lower_bounded=bounded.reduction(math.inf),
)
define(
    "All",
    verify=_verify_axes,
    infer=infer_reduction,
    compute=partial(_reduce, "logical_and"),
    computes_sizes=True,
    layout=REDUCTION,
    lower=partial(_lower_reduction, "all"),
    lower_bounded=bounded.reduction(1),
)
define(
    "Any",
    verify=_verify_axes,
    infer=infer_reduction,
    compute=partial(_reduce, "logical_or"),
    computes_sizes=True,
    layout=REDUCTION,
    lower=partial(_lower_reduction, "any"),
    lower_bounded=bounded.reduction(0),
)
define(
    "Mean",
    infer=infer_reduction,
    compute=mean,
    ambiguous=_is_long_or_overflows,
    layout=REDUCTION,
    lower=_lower_mean,
    lower_bounded=bounded.reduction(0),
)
define(
    "EuclideanNorm", infer=infer_reduction, compute=_norm, ambiguous=_is_long_or_integer, lower=_lower_norm
)


def _verify_scan(x: SSAValue, axis: SSAValue, *, op: tf.TFOp) -> None:
    require_in_mlir(
        types.cast_compatible(x.type, op.results[0].type),
        "failed to verify that all of {x, out} have dynamically equal types",
    )
    require(not values.rank(axis), "requires scalar axis operand")
    if (rank := values.rank(x)) is not None and (index := values.one_int(axis)) is not None:
        require(
            -rank <= index < rank,
            f"axis operand should be within range [{-rank}, {rank}); actual value: {index}",
        )


def _scan(combiner: str, x: Array, axis: Array, *, exclusive: bool, reverse: bool) -> Array:
    along, step = axis_of(axis, x.ndim), -1 if reverse else 1
    totals = getattr(np, combiner).accumulate(np.moveaxis(x, along, 0)[::step])
    if exclusive:
        totals = np.concatenate([np.full_like(totals[:1], neutral(combiner, x.dtype)), totals[:-1]])
    return np.moveaxis(totals[::step], 0, along)


def _log_add_exp(hlo: Hlo, x: Tensor, y: Tensor) -> Tensor:
    gap = hlo.select(x == y, 0, -abs(x - y))  # Equal infinities have no difference.
    return hlo.maximum(x, y) + hlo.log_plus_one(hlo.exponential(gap))


def _lower_scan(
    combiner: str, hlo: Hlo, x: Tensor, axis: Tensor, *, exclusive: bool, reverse: bool
) -> Tensor:
    """Each step doubles the run that an element covers. As a window, most consumers take quadratic time."""
    along, start = dims.axis(axis.scalar, x.rank), getattr(np, combiner).identity
    combine = partial(_log_add_exp, hlo) if combiner == "logaddexp" else getattr(hlo, combiner)

    def shifted(totals: Tensor, steps: int) -> Tensor:
        steps = -steps if reverse else steps
        return hlo.pad(totals, [(steps, -steps) if at == along else (0, 0) for at in range(x.rank)], start)

    totals = shifted(hlo.widened(x), int(exclusive))
    for power in range((x.shape[along] - 1).bit_length()):
        totals = combine(totals, shifted(totals, 1 << power))
    return totals


define(
    "Cumsum",
    verify=_verify_scan,
    infer=SAME_SHAPE,
    compute=partial(_scan, "add"),
    ambiguous=_is_long,
    computes_sizes=True,
    lower=partial(_lower_scan, "add"),
)
define(
    "Cumprod",
    verify=_verify_scan,
    infer=SAME_SHAPE,
    compute=partial(_scan, "multiply"),
    ambiguous=_is_long,
    computes_sizes=True,
    lower=partial(_lower_scan, "multiply"),
)
define(
    "CumulativeLogsumexp",
    verify=_verify_scan,
    infer=SAME_SHAPE,
    compute=partial(_scan, "logaddexp"),
    ambiguous=_is_long,
    lower=partial(_lower_scan, "logaddexp"),
)
