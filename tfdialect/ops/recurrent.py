"""The fused LSTM and GRU cells."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import repeat
from math import prod

from xdsl.dialects.builtin import i1, i32
from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..ir import dims, types
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..rewrite import values
from ..rewrite.builder import Builder
from ..rewrite.loops import build_while
from ..rewrite.pattern import Outcome, Rewriter
from .eager import EAGER
from .support import is_long_sum, scalar, widened

_MOST_UNROLLED = 16


def _gru_cell(x: Array, h: Array, w_ru: Array, w_c: Array, b_ru: Array, b_c: Array) -> list[Array]:
    reset, update = np.split(EAGER.logistic(np.concatenate([x, h], 1) @ w_ru + b_ru), 2, 1)
    candidate = np.tanh(np.concatenate([x, h * reset], 1) @ w_c + b_c)
    return [reset, update, candidate, update * (h - candidate) + candidate]


def _gate_order(op: tf.TFOp) -> str:
    """In the columns of the weights: input, candidate, forget and output."""
    return "ifco" if isinstance(op, tf.BlockLSTMV2Op) else "icfo"


def _lstm_cell(
    *given: Array, op: tf.TFOp, forget_bias: float = 0, cell_clip: float, use_peephole: bool
) -> list[Array]:
    x, state, h, weights, to_input, to_forget, to_output, bias = map(widened, given)
    dims.merge(state.shape, h.shape)
    require(bias.shape == (4 * h.shape[1],), "needs a bias for each of the four gates of each cell")
    gates = dict(
        zip(_gate_order(op), np.split(np.concatenate([x, h], 1) @ weights + bias, 4, 1), strict=True)
    )

    def gate(total: Array, seen: Array, peephole: Array) -> Array:
        return EAGER.logistic(total + seen * peephole if use_peephole else total)

    admitted, kept = gate(gates["i"], state, to_input), gate(gates["f"] + forget_bias, state, to_forget)
    candidate = np.tanh(gates["c"])
    state = admitted * candidate + kept * state
    if cell_clip > 0:
        state = np.clip(state, -cell_clip, cell_clip)
    shown, squashed = gate(gates["o"], state, to_output), np.tanh(state)
    return [admitted, state, kept, shown, candidate, squashed, shown * squashed]


def _block_lstm(
    length: Array,
    x: Array,
    state: Array,
    h: Array,
    *weights: Array,
    op: tf.TFOp,
    forget_bias: float = 0,
    cell_clip: float,
    use_peephole: bool,
) -> list[Array]:
    """Past `length`, TensorFlow gives zeros for the state and the output, and leaves the gates unset."""
    require(x.ndim == 3 and 0 <= scalar(length) <= len(x), "needs a sequence at least as long as seq_len_max")
    results = np.zeros((7, len(x), *h.shape), x.dtype)
    for step in range(scalar(length)):
        results[:, step] = _lstm_cell(
            x[step],
            state,
            h,
            *weights,
            op=op,
            forget_bias=forget_bias,
            cell_clip=cell_clip,
            use_peephole=use_peephole,
        )
        state, h = results[1, step], results[6, step]
    return list(results)


def _gates(
    rw: Builder, x: SSAValue, h: SSAValue, weights: SSAValue, bias: SSAValue, count: int
) -> Sequence[SSAValue]:
    total = rw.BiasAdd(rw.MatMul(rw.ConcatV2([x, h], 1), weights), bias)
    return [total] if count == 1 else rw.add(tf.SplitOp(rw.constant(1), total, num_split=count)).results


def _decompose_gru_cell(
    rw: Rewriter, x: SSAValue, h: SSAValue, w_ru: SSAValue, w_c: SSAValue, b_ru: SSAValue, b_c: SSAValue
) -> Outcome:
    reset, update = map(rw.Sigmoid, _gates(rw, x, h, w_ru, b_ru, 2))
    candidate = rw.Tanh(*_gates(rw, x, rw.Mul(h, reset), w_c, b_c, 1))
    return [reset, update, candidate, rw.AddV2(rw.Mul(update, rw.Sub(h, candidate)), candidate)]


def _decompose_lstm_cell(
    rw: Builder, *given: SSAValue, op: tf.TFOp, forget_bias: float = 0, cell_clip: float, use_peephole: bool
) -> list[SSAValue]:
    x, state, h, weights, to_input, to_forget, to_output, bias = given
    gates = dict(zip(_gate_order(op), _gates(rw, x, h, weights, bias, 4), strict=True))

    def gate(total: SSAValue, seen: SSAValue, peephole: SSAValue) -> SSAValue:
        return rw.Sigmoid(rw.AddV2(total, rw.Mul(seen, peephole)) if use_peephole else total)

    admitted, candidate = gate(gates["i"], state, to_input), rw.Tanh(gates["c"])
    kept = gate(rw.AddV2(gates["f"], forget_bias) if forget_bias else gates["f"], state, to_forget)
    state = rw.AddV2(rw.Mul(admitted, candidate), rw.Mul(kept, state))
    if cell_clip > 0:
        state = rw.Maximum(rw.Minimum(state, cell_clip), -cell_clip)
    shown, squashed = gate(gates["o"], state, to_output), rw.Tanh(state)
    return [admitted, state, kept, shown, candidate, squashed, rw.Mul(shown, squashed)]


def _decompose_block_lstm(
    rw: Rewriter,
    length: SSAValue,
    x: SSAValue,
    state: SSAValue,
    h: SSAValue,
    *weights: SSAValue,
    op: tf.TFOp,
    forget_bias: float = 0,
    cell_clip: float,
    use_peephole: bool,
) -> Outcome:
    """A short sequence of known length is unrolled, and any other becomes a loop."""
    cell = partial(
        _decompose_lstm_cell, op=op, forget_bias=forget_bias, cell_clip=cell_clip, use_peephole=use_peephole
    )
    count = values.one_int(length)
    if count and count == dims.size_at(values.shape(x), 0) and count <= _MOST_UNROLLED:
        steps: list[list[SSAValue]] = []
        for row in rw.add(tf.UnpackOp(x, num=count, axis=0)).results:
            steps.append(cell(rw, row, state, h, *weights))
            state, h = steps[-1][1], steps[-1][6]
        return [rw.Pack(column, axis=0) for column in zip(*steps, strict=True)]
    sizes = rw.ConcatV2([rw.Slice(rw.Shape(x), [0], [1]), rw.Shape(h)], 0)
    empty = rw.Fill(
        sizes,
        rw.constant(0, h.type),
        result_type=types.with_shape(rw.type, dims.with_rank(types.shape_of(rw.type), 3)),
    )
    limit, used = rw.Cast(length, DstT=i32), [each.index for each in op.results if each.first_use]

    def goes_on(inner: Builder, step: SSAValue, *_: SSAValue) -> list[SSAValue]:
        return [inner.Less(step, limit, result_type=types.scalar_type(i1))]

    def body(
        inner: Builder, step: SSAValue, state: SSAValue, h: SSAValue, *stacks: SSAValue
    ) -> list[SSAValue]:
        new, place = cell(inner, inner.GatherV2(x, step, 0), state, h, *weights), inner.Reshape(step, [1, 1])
        rows = (inner.ExpandDims(new[at], 0) for at in used)
        return [
            inner.AddV2(step, 1),
            new[1],
            new[6],
            *map(inner.TensorScatterUpdate, stacks, repeat(place), rows),
        ]

    stacks = build_while(rw, [rw.constant(0), state, h, *[empty] * len(used)], goes_on, body)[3:]
    return [stacks[used.index(at)] if at in used else empty for at in range(len(op.results))]


def _cost(*given: Array, op: tf.TFOp) -> int:
    x, *rest = given[1:] if op.kind.startswith("Block") else given
    steps = len(x) if x.ndim == 3 else 1
    return prod(x.shape[:-1]) * sum(each.size for each in rest[1:]) + 100_000 * steps


def _is_long(x: Array, state: Array, *_: Array) -> bool:
    return is_long_sum(x, x.shape[-1] + state.shape[-1])


def _leaves_gates_unset(length: Array, x: Array, *rest: Array) -> bool:
    return scalar(length) < len(x) or _is_long(x, *rest)


define(
    "GRUBlockCell",
    infer="[b,?] [b,n] -> [b,n]",
    compute=_gru_cell,
    cost=_cost,
    ambiguous=_is_long,
    decompose=_decompose_gru_cell,
)
define("GRUBlockCellGrad", infer="[b,i] [b,n] -> [b,i] [b,n] [b,n] [b,?]")
define(
    "LSTMBlockCell",
    infer="[b,?] [b,n] -> [b,n]",
    compute=_lstm_cell,
    cost=_cost,
    ambiguous=_is_long,
    decompose=_decompose_lstm_cell,
)
define(
    "BlockLSTM BlockLSTMV2",
    infer="_ [t,b,?] [b,n] -> [t,b,n]",
    compute=_block_lstm,
    cost=_cost,
    ambiguous=_leaves_gates_unset,
    decompose=_decompose_block_lstm,
)
