"""The ops that stand for XLA's own, as the StableHLO ops that they are."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import i32
from xdsl.ir import Operation

from ..ir import attrs
from ..ir.arrays import LazyModule, NumpyType

if TYPE_CHECKING:
    from ..dialects import stablehlo
    from ..lowering import Hlo, Tensor
else:
    stablehlo = LazyModule("tfdialect.dialects.stablehlo")


def _varints(data: Iterator[int]) -> Iterator[int]:
    number = shift = 0
    for byte in data:
        number, shift = number | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            yield number
            number = shift = 0


def dimension_numbers(op: Operation) -> dict[int, list[int]]:
    """The fields of the attribute, by number. XLA's messages of this kind hold only integers."""
    fields: dict[int, list[int]] = defaultdict(list)
    data = iter(attrs.get_bytes(op, "dimension_numbers") or b"")
    numbers = _varints(data)
    for tag, value in zip(numbers, numbers, strict=False):
        is_packed = tag & 7 == 2
        fields[tag >> 3] += _varints(islice(data, value)) if is_packed else [value]
    return fields


def _function(hlo: Hlo, op: Operation, attribute: str) -> Callable[..., list[Tensor]]:
    return lambda *arguments: hlo.call(hlo.symbols.callee(op, attribute), arguments)


def _binary(hlo: Hlo, op: Operation, attribute: str) -> Callable[[Tensor, Tensor], Tensor]:
    return lambda x, y: _function(hlo, op, attribute)(x, y)[0]


def dynamic_slice(hlo: Hlo, x: Tensor, starts: Tensor, sizes: Tensor) -> Tensor:
    return hlo.dynamic_slice(x, starts, sizes.ints)


def pad(hlo: Hlo, x: Tensor, value: Tensor, low: Tensor, high: Tensor, interior: Tensor) -> Tensor:
    return hlo.pad(x, list(zip(low.ints, high.ints, strict=True)), value, interior.ints)


def broadcast_helper(hlo: Hlo, x: Tensor, y: Tensor, axes: Tensor) -> list[Tensor]:
    """The operand of lower rank gets the other's, with its dimensions at `axes`."""
    rank = max(x.rank, y.rank)

    def placed(each: Tensor) -> Tensor:
        sizes = dict(zip(axes.ints, each.shape, strict=True))
        return each.reshape([sizes.get(axis, 1) for axis in range(rank)])

    return [placed(each) if each.rank < rank and axes.size else each for each in (x, y)]


def dot(hlo: Hlo, a: Tensor, b: Tensor, *, op: Operation, result_dtype: NumpyType) -> Tensor:
    fields = dimension_numbers(op)
    a, b = a.astype(result_dtype), b.astype(result_dtype)
    return hlo.dot_general(a, b, (fields[1], fields[2]), (fields[3], fields[4]))


def convolution(
    hlo: Hlo,
    x: Tensor,
    kernel: Tensor,
    *lists: Tensor,
    op: Operation,
    result_dtype: NumpyType,
    batch_group_count: int = 1,
) -> Tensor:
    fields, (strides, padding, lhs_dilation, rhs_dilation, groups) = dimension_numbers(op), lists

    def layout(letters: str, first: int, second: int, spatial: int) -> str:
        axes = [(fields[first] or [0])[0], (fields[second] or [0])[0], *fields[spatial]]
        labels = zip(axes, [*letters, *map(str, range(len(axes) - 2))], strict=True)
        return "".join(label for _, label in sorted(labels))

    return hlo.convolution(
        x.astype(result_dtype),
        kernel.astype(result_dtype),
        (layout("bf", 7, 8, 11), layout("io", 3, 4, 6), layout("bf", 9, 10, 12)),
        strides.ints,
        padding.array.tolist(),
        lhs_dilation=lhs_dilation.ints,
        rhs_dilation=rhs_dilation.ints,
        feature_groups=groups.scalar,
        batch_groups=batch_group_count,
    )


def gather(hlo: Hlo, x: Tensor, indices: Tensor, sizes: Tensor, *, op: Operation) -> Tensor:
    fields = dimension_numbers(op)
    return hlo.gather(
        x,
        indices,
        sizes.ints,
        offset_dims=fields[1],
        collapsed_slice_dims=fields[2],
        start_index_map=fields[3],
        index_vector_dim=fields[4] or 0,
        operand_batching_dims=fields[5],
        start_indices_batching_dims=fields[6],
    )


def scatter(hlo: Hlo, x: Tensor, indices: Tensor, updates: Tensor, *, op: Operation) -> Tensor:
    fields = dimension_numbers(op)
    return hlo.scatter(
        _binary(hlo, op, "update_computation"),
        x,
        indices,
        updates,
        update_window_dims=fields[1],
        inserted_window_dims=fields[2],
        scatter_dims_to_operand_dims=fields[3],
        index_vector_dim=fields[4] or 0,
        input_batching_dims=fields[5],
        scatter_indices_batching_dims=fields[6],
    )


def reduce(hlo: Hlo, *operands: Tensor, op: Operation, dimensions_to_reduce: list[int]) -> list[Tensor]:
    count = len(operands) // 2
    return hlo.reduce_many(
        _function(hlo, op, "reducer"), operands[:count], operands[count:], dimensions_to_reduce
    )


def reduce_window(hlo: Hlo, x: Tensor, initial: Tensor, *lists: Tensor, op: Operation) -> Tensor:
    window, strides, base_dilations, window_dilations, padding = lists
    return hlo.reduce_window(
        _binary(hlo, op, "computation"),
        x,
        initial,
        window.ints,
        strides.ints,
        padding.array.tolist(),
        base_dilations=base_dilations.ints,
        window_dilations=window_dilations.ints,
    )


def select_and_scatter(hlo: Hlo, x: Tensor, *operands: Tensor, op: Operation) -> Tensor:
    window, strides, padding, source, initial = operands
    return hlo.emit(
        stablehlo.SelectAndScatterOp,
        x,
        source,
        initial,
        window_dimensions=window.ints,
        window_strides=strides.ints,
        padding=padding.array.tolist(),
        regions=[hlo.scalar_region(_function(hlo, op, name), [x, x]) for name in ("select", "scatter")],
    )


def sort(hlo: Hlo, *inputs: Tensor) -> list[Tensor]:
    def is_less(a: Tensor, b: Tensor, *others: Tensor) -> Tensor:
        return hlo.compare(a, b, "LT", total=True)

    return hlo.sort(is_less, inputs)


def variadic_sort(hlo: Hlo, *operands: Tensor, op: Operation) -> list[Tensor]:
    return hlo.sort(_function(hlo, op, "comparator"), operands[:-1], operands[-1].scalar)


def barrier(hlo: Hlo, *inputs: Tensor) -> list[Tensor]:
    return hlo.emit_all(stablehlo.OptimizationBarrierOp, *inputs)


def reduce_precision(hlo: Hlo, x: Tensor, *, exponent_bits: int, mantissa_bits: int) -> Tensor:
    exponent, mantissa = (attrs.integer(bits, i32) for bits in (exponent_bits, mantissa_bits))
    return hlo.emit(stablehlo.ReducePrecisionOp, x, exponent_bits=exponent, mantissa_bits=mantissa)


def if_(hlo: Hlo, predicate: Tensor, *inputs: Tensor, op: Operation) -> list[Tensor]:
    branches = (partial(_function(hlo, op, name), *inputs) for name in ("then_branch", "else_branch"))
    return hlo.cond(predicate.astype(bool), *branches)


def while_(hlo: Hlo, *inputs: Tensor, op: Operation) -> list[Tensor]:
    def goes_on(*values: Tensor) -> Tensor:
        return _function(hlo, op, "cond")(*values)[0]

    return hlo.while_loop(goes_on, _function(hlo, op, "body"), *inputs)
