"""Einsum."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from xdsl.ir import SSAValue

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.tf_type import Shape
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter
from .einsum_products import Decomposition, Labels, expanded_labels, lower_labelled
from .support import is_long_sum, widened

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


def _parse(equation: str) -> tuple[list[str], str]:
    """The labels of each operand and of the result, with `.` for an ellipsis."""
    inputs, arrow, output = equation.replace(" ", "").replace("...", ".").partition("->")
    if not arrow:
        output = "".join(sorted(label for label, n in Counter(inputs).items() if n == 1 and label != ","))
    return inputs.split(","), output


def _label_shapes(equation: str, shapes: Sequence[Shape]) -> dict[str, Shape]:
    """The dimensions that each label stands for."""
    inputs, _ = _parse(equation)
    require(len(inputs) == len(shapes), f"has {len(shapes)} operands for '{equation}'")
    found: dict[str, Shape] = {".": ()}
    for labels, shape in zip(inputs, shapes, strict=True):
        before, dot, after = labels.partition(".")
        if shape is None:
            found["."] = None if dot else found["."]
            continue
        if dot:
            end = max(len(shape) - len(after), len(before))
            found["."] = dims.broadcast(found["."], shape[len(before) : end])
            shape = (*shape[: len(before)], *shape[end:])
        for label, size in zip(before + after, dims.with_rank(shape, len(before + after)), strict=True):
            found[label] = (dims.same(dims.size_at(found.get(label), 0), size),)
    return found


def _infer(*operands: Fact, equation: str) -> Inferred:
    found = _label_shapes(equation, [operand.shape for operand in operands])
    return dims.concat(*(found.get(label, (None,)) for label in _parse(equation)[1]))


def _count(inputs: Sequence[Array], equation: str, without: str = "") -> int:
    found = _label_shapes(equation, [x.shape for x in inputs])
    return dims.product(dims.concat(*(found[label] for label in found if label not in without))) or 0


def _cost(*inputs: Array, equation: str) -> int:
    return _count(inputs, equation)


def _is_long(*inputs: Array, equation: str) -> bool:
    return is_long_sum(inputs[0], _count(inputs, equation, without=_parse(equation)[1]))


def _verify(*inputs: SSAValue) -> None:
    require(len(inputs) in (1, 2), "must have 1 or 2 operands")


def _einsum(*inputs: Array, equation: str) -> Array:
    _label_shapes(equation, [x.shape for x in inputs])  # NumPy would broadcast a named dimension.
    operands, output = _parse(equation)
    numbers: dict[str, Any] = {label: at for at, label in enumerate(dict.fromkeys("".join(operands)))} | {
        ".": ...
    }
    require(set(output) <= set(numbers), f"'{equation}' has a label in its result that no operand has")
    paired = [
        each
        for x, labels in zip(inputs, operands, strict=True)
        for each in (widened(x), [numbers[c] for c in labels])
    ]
    distinct = [numbers[label] for label in dict.fromkeys(output)]
    result = np.einsum(*paired, distinct, optimize=len(inputs) == 2)
    if len(distinct) == len(output):
        return result
    # A label that the result repeats makes a diagonal.
    shape = _infer(*(Fact(x.shape) for x in inputs), equation=equation)
    spread: Any = np.zeros(cast(tuple[int, ...], shape), result.dtype)
    np.einsum(spread, [numbers[label] for label in output], distinct)[...] = result
    return spread


def labels_of(equation: str, ranks: Sequence[int | None]) -> tuple[list[Labels], Labels]:
    require(None not in ranks, "an operand's rank is not known")
    return expanded_labels(*_parse(equation), [rank or 0 for rank in ranks])


def _decompose(rw: Rewriter, *inputs: SSAValue, equation: str) -> Outcome:
    return Decomposition(rw, rw.constant).build(inputs, *labels_of(equation, [*map(values.rank, inputs)]))


def _lower(hlo: Hlo, *inputs: Tensor, equation: str) -> Tensor:
    return lower_labelled(hlo, inputs, *labels_of(equation, [x.rank for x in inputs]))


define(
    "Einsum XlaEinsum",
    infer=_infer,
    verify=_verify,
    compute=_einsum,
    cost=_cost,
    ambiguous=_is_long,
    decompose=_decompose,
    lower=_lower,
)
