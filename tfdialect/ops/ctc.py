"""Connectionist temporal classification: its loss and its decoders."""

from __future__ import annotations

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir import dims
from ..ir.facts import Fact


def _infer_beam_search(logits: Fact, lengths: Fact, *, result_count: int) -> Inferred:
    paths, batch = result_count // 3, dims.same(logits.size(1), lengths.size(0))
    return [*[(None, 2)] * paths, *[(None,)] * paths, *[(2,)] * paths, (batch, paths)]


define("CTCLoss CTCLossV2", infer="[t,b,c] _ _ [b] -> [b] [t,b,c]")
define("CTCGreedyDecoder", infer="[?,b,?] [b] -> [?,2] [?] [2] [b,1]")
define("CTCBeamSearchDecoder", infer=_infer_beam_search)
