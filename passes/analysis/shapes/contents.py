"""Evaluates the small tensors that shapes are computed from, of which only some elements may be known.

The interpreter's kernels do the arithmetic. Where an op only moves elements, running it again on a mask
of the known ones shows which results are known.
"""

from collections.abc import Sequence
from typing import cast

from tfdialect.dialects.tf import TFOp
from tfdialect.ir import arrays, dims
from tfdialect.ir.arrays import np
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.facts import Fact, is_small, known_items, with_items
from tfdialect.rewrite.folding import one_answer
from tfdialect.runtime import kernels


def _is_worth_running(op: TFOp, operands: Sequence[Fact], results: Sequence[Fact], partial: range) -> bool:
    if all(fact.items is None for fact in (operands[index] for index in partial or range(len(operands)))):
        return False
    return all(
        is_small(value.type, None if None in (fact.shape or ()) else dims.product(fact.shape))
        and (index in partial or known_items(fact) is not None)
        for index, (value, fact) in enumerate(zip(op.operands, operands, strict=True))
    ) and (
        op.definition.selects
        or all(map(is_small, op.result_types, (dims.product(fact.shape) for fact in results)))
    )


def evaluate(op: TFOp, operands: Sequence[Fact], results: list[Fact]) -> list[Fact]:
    """`results`, with the elements that follow from those of the operands."""
    if not op.definition.computes_sizes or all(fact.items is None for fact in operands):
        return results
    is_elementwise = op.definition.moves is None and any(
        map(op.is_declared, ("broadcasts", "same_shape", "same_type", "commutative"))
    )
    partial = range(len(operands))[slice(None) if is_elementwise else op.definition.moves or slice(0)]
    if not _is_worth_running(op, operands, results, partial):
        return results
    values: list[arrays.Array] = []
    masks: list[arrays.Array] = []
    try:
        for value, fact in zip(op.operands, operands, strict=True):
            shape, dtype = cast(tuple[int, ...], fact.shape), arrays.numpy_type(value.type)
            items = fact.items or (None,) * (dims.product(shape) or 0)
            values.append(
                np.array([1 if item is None else item for item in items], object).astype(dtype).reshape(shape)
            )
            masks.append(np.array([item is not None for item in items], dtype).reshape(shape))
        computed = one_answer(op, values)
        if all(known_items(fact) is not None for fact in operands):
            known = [np.ones(result.shape) for result in computed]
        elif is_elementwise:
            known = [np.all(np.broadcast_arrays(*masks), axis=0)]
        else:
            known = kernels.evaluate(op, [(masks if i in partial else values)[i] for i in range(len(values))])
    except (CompileError, ValueError, OverflowError):  # The op fails when it runs, if it ever does.
        return results
    return list(map(_known_part, computed, known))


def _known_part(result: arrays.Array, mask: arrays.Array) -> Fact:
    pairs = zip(result.ravel().tolist(), mask.flat, strict=True)
    return with_items(result.shape, [item if is_known else None for item, is_known in pairs])
