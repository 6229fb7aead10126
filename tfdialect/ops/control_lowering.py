"""Branches, loops and calls in StableHLO. The functional and the region forms share their lowerings."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, cast

from xdsl.ir import Block, OpResult, SSAValue

from ..dialects import tf
from ..dialects.base import terminator_of
from ..dialects.tf_type import Shape
from ..dialects.value_flow import value_flow
from ..ir.arrays import NumpyType
from ..ir.dims import require
from ..rewrite.values import origin

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


def _bodies(hlo: Hlo, op: tf.TFOp) -> list[Callable[[Sequence[Tensor]], list[Tensor]]]:
    if isinstance(op, tf.FunctionalOp):
        return [partial(hlo.call, function) for function in op.functions(hlo.symbols)]
    return [partial(hlo.inline, region.block) for region in op.regions]


def _truth(hlo: Hlo, x: Tensor) -> Tensor:
    """Any tensor but a scalar is true if it has elements."""
    return hlo.constant(x.size > 0) if x.rank else x.astype(bool)


def lower_branches(hlo: Hlo, selector: Tensor, *inputs: Tensor, op: tf.TFOp) -> list[Tensor]:
    branches = [partial(body, inputs) for body in _bodies(hlo, op)]
    if isinstance(op, tf.CaseOp | tf.CaseRegionOp):
        return hlo.case(selector, branches)
    return hlo.cond(_truth(hlo, selector), *branches)


def _is_passed_through(value: SSAValue, argument: SSAValue, hlo: Hlo) -> bool:
    """Whether `value` is `argument`, after any identities and loops that hand it on."""
    while (value := origin(value)) is not argument:
        flow = value_flow(value.owner, hlo.symbols) if isinstance(value.owner, tf.TFOp) else None
        if flow is None or not flow.is_loop or len(flow.bodies) != 2:
            return False
        index = cast(OpResult, value).index
        if not _is_invariant(flow.bodies[1], index, hlo):
            return False
        value = flow.op.operands[index]
    return True


def _is_invariant(body: Block, index: int, hlo: Hlo) -> bool:
    if (argument := body.args[index]) not in hlo.is_invariant:
        hlo.is_invariant[argument] = _is_passed_through(terminator_of(body).operands[index], argument, hlo)
    return hlo.is_invariant[argument]


def lower_loop(hlo: Hlo, *inputs: Tensor, op: tf.TFOp) -> list[Tensor]:
    """What the body only hands on is not carried, so that constants stay constants in it."""
    flow, (condition, body) = value_flow(op, hlo.symbols), _bodies(hlo, op)
    assert flow is not None
    require(len(flow.bodies) == 2, "its functions have no bodies")
    forwarded = terminator_of(flow.bodies[0]).operands[1:]
    require(tuple(forwarded) in ((), flow.bodies[0].args), "its condition changes the loop's variables")
    carried = [
        at for at, x in enumerate(inputs) if x.variable is None and not _is_invariant(flow.bodies[1], at, hlo)
    ]

    def complete(values: Sequence[Tensor]) -> list[Tensor]:
        changed = dict(zip(carried, values, strict=True))
        return [changed.get(at, x) for at, x in enumerate(inputs)]

    def goes_on(*values: Tensor) -> Tensor:
        return _truth(hlo, condition(complete(values))[0])

    def step(*values: Tensor) -> list[Tensor]:
        results = body(complete(values))
        is_same = all(x.variable in (None, y.variable) for x, y in zip(inputs, results, strict=True))
        require(is_same, "it changes which variable a handle stands for")
        return [hlo.dereference(results[at]) for at in carried]

    return complete(hlo.while_loop(goes_on, step, *(inputs[at] for at in carried)))


def lower_call(hlo: Hlo, *inputs: Tensor, op: tf.TFOp) -> list[Tensor]:
    return hlo.call(hlo.symbols.callee(op, "f" if isinstance(op, tf.CallOp) else "function"), inputs)


def lower_unused(hlo: Hlo, *, shape: Shape, result_dtype: NumpyType) -> Tensor:
    """What a branch gives in place of a value that only the other one computes."""
    return hlo.full([size or 0 for size in shape or ()], 0, result_dtype)
