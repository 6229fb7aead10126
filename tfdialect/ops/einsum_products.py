"""Einsum as one product of matrices, with sums, transposes and reshapes around it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import i64
from xdsl.ir import SSAValue

from ..ir import dims, types
from ..ir.dims import Size, require
from ..ir.elements import Elements
from ..rewrite import values
from ..rewrite.pattern import Rewriter

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor

Labels = list[str]
"""One for each dimension. Those of an ellipsis are `.1`, `.2` and so on, counted from its end."""


def expanded_labels(inputs: Sequence[str], output: str, ranks: Sequence[int]) -> tuple[list[Labels], Labels]:
    def expand(labels: str, count: int) -> Labels:
        before, dot, after = labels.partition(".")
        return [*before, *(f".{at}" for at in range(count if dot else 0, 0, -1)), *after]

    require(len(inputs) == len(ranks), f"has {len(ranks)} operands, and its equation {len(inputs)}")
    counts = [rank - len(labels.replace(".", "")) for labels, rank in zip(inputs, ranks, strict=True)]
    found, result = [*map(expand, inputs, counts)], expand(output, max(counts))
    used = {label for labels in found for label in labels}
    is_valid = all(label.isalpha() or (label in result and label != ".") for label in used) and used >= {
        *result
    }
    require(is_valid and [*map(len, found)] == list(ranks), "its equation does not fit its operands")
    return found, result


def _groups(lhs: Labels, rhs: Labels, result: Labels) -> tuple[Labels, Labels, Labels, Labels]:
    """The batch, the rows, the contracted dimensions and the columns."""
    shared = [label for label in lhs if label in rhs]
    return (
        [label for label in shared if label in result],
        [label for label in lhs if label not in rhs],
        [label for label in shared if label not in result],
        [label for label in rhs if label not in lhs],
    )


def _needed(inputs: Sequence[Labels], index: int, result: Labels) -> set[str]:
    return {*result, *(label for at, labels in enumerate(inputs) if at != index for label in labels)}


def _without_repeats(hlo: Hlo, x: Tensor, labels: Labels, needed: set[str]) -> tuple[Tensor, Labels]:
    """The diagonal of a label that is there twice, and the sum over one that nothing else has."""
    repeats = [at for at, label in enumerate(labels) if labels.index(label) != at]
    for at in repeats:
        x = hlo.select(hlo.iota(x.shape, at) == hlo.iota(x.shape, labels.index(labels[at])), x, 0)
    summed = [at for at, label in enumerate(labels) if at in repeats or label not in needed]
    return hlo.sum(x, summed), [label for at, label in enumerate(labels) if at not in summed]


def lower_labelled(hlo: Hlo, operands: Sequence[Tensor], inputs: Sequence[Labels], result: Labels) -> Tensor:
    parts = [
        _without_repeats(hlo, hlo.widened(x), labels, _needed(inputs, at, result))
        for at, (x, labels) in enumerate(zip(operands, inputs, strict=True))
    ]
    x, labels = parts[0]
    if len(parts) > 1:
        require(len(parts) == 2, "it has more than two operands")
        sizes = {label: n for part, own in parts for label, n in zip(own, part.shape, strict=True) if n != 1}
        lhs, rhs = (hlo.broadcast_to(part, [sizes.get(label, 1) for label in own]) for part, own in parts)
        batch, rows, inner, columns = _groups(labels, parts[1][1], result)
        contracting, batching = ([[*map(own.index, group)] for _, own in parts] for group in (inner, batch))
        x, labels = hlo.dot_general(lhs, rhs, contracting, batching), [*batch, *rows, *columns]
    if len(result) == len(labels):
        return x.transpose([*map(labels.index, result)])
    shape = [x.shape[labels.index(label)] for label in result]
    x = hlo.broadcast_in_dim(x, shape, [*map(result.index, labels)])
    for at, label in enumerate(result):
        if result.index(label) != at:
            x = hlo.select(hlo.iota(shape, at) == hlo.iota(shape, result.index(label)), x, 0)
    return x


@dataclass
class Decomposition:
    rw: Rewriter
    constant: Callable[[Elements], SSAValue]
    """Makes the permutations, axes and shapes."""

    def build(self, operands: Sequence[SSAValue], inputs: Sequence[Labels], result: Labels) -> SSAValue:
        require(all(len({*each}) == len(each) for each in (*inputs, result)), "a label is repeated")
        require(len(operands) <= 2, "it has more than two operands")
        parts = [self._summed(x, inputs[at], _needed(inputs, at, result)) for at, x in enumerate(operands)]
        x, labels = parts[0] if len(parts) == 1 else self._product(*parts[0], *parts[1], result)
        return self._transposed(x, labels, result)

    def _summed(self, x: SSAValue, labels: Labels, needed: set[str]) -> tuple[SSAValue, Labels]:
        if axes := [at for at, label in enumerate(labels) if label not in needed]:
            x = self.rw.Sum(x, self.constant(values.vector(axes)), keep_dims=False)
        return x, [label for label in labels if label in needed]

    def _transposed(self, x: SSAValue, labels: Labels, wanted: Labels) -> SSAValue:
        if labels == wanted:
            return x
        return self.rw.Transpose(x, self.constant(values.vector([*map(labels.index, wanted)])))

    def _product(
        self, lhs: SSAValue, left: Labels, rhs: SSAValue, right: Labels, result: Labels
    ) -> tuple[SSAValue, Labels]:
        batch, rows, inner, columns = _groups(left, right, result)
        stated = dict(zip(result, dims.with_rank(types.shape_of(self.rw.type), len(result)), strict=True))
        a, b = (dict(zip(own, values.shape(x) or (), strict=True)) for x, own in ((lhs, left), (rhs, right)))
        # With no batch, the rows can be one: the right side is broadcast over them.
        outer = [[label] for label in batch or rows[:-1]]
        own_rows = rows if batch else rows[-1:]
        ones = {label for label in (*rows, *columns) if stated[label] == 1}
        x = self._transposed(lhs, left, [*batch, *rows, *inner])
        y = self._transposed(rhs, right, [*batch, *inner, *columns])
        x = self._merged(x, [*outer, own_rows, inner], a, ones)
        y = self._merged(y, [*outer[: len(batch)], inner, columns], b, ones)
        groups, labels = [*outer, own_rows, columns], [*batch, *rows, *columns]
        known = dims.broadcast(*(tuple(sizes[label] for label in batch) for sizes in (a, b))) or ()
        sizes = a | b | dict(zip(batch, known, strict=True))
        matrices = [dims.product(sizes[label] for label in group) for group in groups]
        type_ = types.with_shape(lhs.type, matrices)
        product = self.rw.BatchMatMulV2(x, y, adj_x=False, adj_y=False, result_type=type_)
        if _is_in_place(groups, ones):
            return product, labels
        shape = [dims.same(sizes[label], stated[label]) for label in labels]
        if (target := self._static_shape(shape)) is None:
            # The batch of an ellipsis broadcasts, so that neither operand need have its sizes.
            own = len(batch) if any(label.startswith(".") for label in batch) else 0
            sources = [(product, range(own)), (lhs, [*map(left.index, [*batch, *rows][own:])])]
            sources = [each for each in (*sources, (rhs, [*map(right.index, columns)])) if each[1]]
            shapes = [self.rw.Shape(source) for source, _ in sources]
            picked = [
                self.rw.Gather(whole, self.constant(values.vector(axes)), validate_indices=True)
                for whole, (_, axes) in zip(shapes, sources, strict=True)
            ]
            target = self.rw.Concat(0, picked) if len(picked) > 1 else picked[0]
        return self.rw.Reshape(product, target, result_type=types.with_shape(lhs.type, shape)), labels

    def _static_shape(self, shape: Sequence[Size]) -> SSAValue | None:
        if shape.count(None) > (0 not in shape):
            return None
        return self.constant(values.vector([-1 if size is None else size for size in shape], i64))

    def _merged(
        self, x: SSAValue, groups: Sequence[Labels], sizes: dict[str, Size], ones: set[str]
    ) -> SSAValue:
        """With one dimension for each group."""
        if _is_in_place(groups, ones):
            return x
        shape = [dims.product(sizes[label] for label in group) for group in groups]
        if (target := self._static_shape(shape)) is None:
            segments = values.vector([at for at, group in enumerate(groups) for _ in group])
            target = self.rw.UnsortedSegmentProd(self.rw.Shape(x), self.constant(segments), len(groups))
        return self.rw.Reshape(x, target, result_type=types.with_shape(x.type, shape))


def _is_in_place(groups: Sequence[Labels], ones: set[str]) -> bool:
    """Whether merging each group gives the shape that there is."""
    places = [(label, at) for at, group in enumerate(groups) for label in group]
    return len(places) == len(groups) and all(
        at == index or label in ones for index, (label, at) in enumerate(places)
    )
