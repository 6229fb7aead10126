"""The fused LSTM and GRU cells."""

from __future__ import annotations

from math import prod

from ..dialects import tf
from ..dialects.definitions import define
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import require
from .eager import EAGER
from .support import is_long_sum, scalar, widened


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


def _cost(*given: Array, op: tf.TFOp) -> int:
    x, *rest = given[1:] if op.kind.startswith("Block") else given
    steps = len(x) if x.ndim == 3 else 1
    return prod(x.shape[:-1]) * sum(each.size for each in rest[1:]) + 100_000 * steps


def _is_long(x: Array, state: Array, *_: Array) -> bool:
    return is_long_sum(x, x.shape[-1] + state.shape[-1])


def _leaves_gates_unset(length: Array, x: Array, *rest: Array) -> bool:
    return scalar(length) < len(x) or _is_long(x, *rest)


define("GRUBlockCell", infer="[b,?] [b,n] -> [b,n]", compute=_gru_cell, cost=_cost, ambiguous=_is_long)
define("GRUBlockCellGrad", infer="[b,i] [b,n] -> [b,i] [b,n] [b,n] [b,?]")
define("LSTMBlockCell", infer="[b,?] [b,n] -> [b,n]", compute=_lstm_cell, cost=_cost, ambiguous=_is_long)
define(
    "BlockLSTM BlockLSTMV2",
    infer="_ [t,b,?] [b,n] -> [t,b,n]",
    compute=_block_lstm,
    cost=_cost,
    ambiguous=_leaves_gates_unset,
)
