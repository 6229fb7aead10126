"""The fused LSTM and GRU cells."""

from __future__ import annotations

from ..dialects.definitions import define
from ..ir.arrays import Array, np
from .support import widened


def _sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-widened(x)))


def _gru_block_cell(x: Array, h: Array, w_ru: Array, w_c: Array, b_ru: Array, b_c: Array) -> list[Array]:
    reset, update = np.split(_sigmoid(np.concatenate([x, h], 1) @ w_ru + b_ru), 2, 1)
    candidate = np.tanh(np.concatenate([x, h * reset], 1) @ w_c + b_c)
    return [reset, update, candidate, update * h + (1 - update) * candidate]


define("GRUBlockCell", infer="[b,?] [b,n] -> [b,n]", compute=_gru_block_cell)
define("GRUBlockCellGrad", infer="[b,i] [b,n] -> [b,i] [b,n] [b,n] [b,?]")
define("LSTMBlockCell", infer="[b,?] [b,n] -> [b,n]")
define("BlockLSTM BlockLSTMV2", infer="_ [t,b,?] [b,n] -> [t,b,n]")
