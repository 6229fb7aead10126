"""Connectionist temporal classification: its loss and its decoders."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from heapq import heappop, heappush
from itertools import groupby
from math import inf
from typing import NamedTuple

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from .support import check_indices, ints


def _sequences(logits: Array, lengths: Array) -> list[Array]:
    require(logits.ndim == 3 and lengths.shape == logits.shape[1:2], "needs a length for each sequence")
    require(logits.size, "needs logits that are not empty")
    check_indices(lengths, len(logits) + 1)
    return [logits[:length, at] for at, length in enumerate(ints(lengths))]


def _merged(labels: Sequence[int], merge_repeated: bool) -> list[int]:
    return [label for label, _ in groupby(labels)] if merge_repeated else list(labels)


def _sparse(rows: Sequence[Sequence[int]]) -> list[Array]:
    indices = [(at, place) for at, row in enumerate(rows) for place in range(len(row))]
    labels, shape = [label for row in rows for label in row], (len(rows), max(map(len, rows)))
    return [np.array(indices, int).reshape(-1, 2), np.array(labels, int), np.array(shape)]


def _decode_greedily(logits: Array, lengths: Array, *, merge_repeated: bool, blank_index: int) -> list[Array]:
    sequences, blank = _sequences(logits, lengths), dims.axis(blank_index, logits.shape[2])
    rows = [
        [label for label in _merged(ints(each.argmax(1)), merge_repeated) if label != blank]
        for each in sequences
    ]
    return [*_sparse(rows), np.array([[-each.max(1).sum()] for each in sequences])]


_Labels = tuple[int, ...]


class _Chance(NamedTuple):
    """The log probabilities of the paths that give a labelling."""

    total: float
    closed: float
    """Of those that end with a blank."""
    running: float


def _extended(labels: _Labels, chance: _Chance, label: int) -> float:
    """A label can be repeated only after a blank."""
    return chance.closed if labels[-1:] == (label,) else chance.total


def _advance(old: dict[_Labels, _Chance], step: Array, width: int) -> dict[_Labels, _Chance]:
    """In TensorFlow's order, which matters: a labelling that leaves the beam may no longer be extended."""
    beam: dict[_Labels, _Chance] = {}
    endings = defaultdict[_Labels, list[int]](list)
    for labels, (total, _, running) in old.items():
        if labels:
            parent, last = labels[:-1], labels[-1]
            endings[parent].append(last)
            joined = _extended(parent, old[parent], last) if parent in old else -inf
            running = np.logaddexp(running, joined) + step[last]
        beam[labels] = _Chance(np.logaddexp(total + step[-1], running), total + step[-1], running)
    worst, dropped = sorted((chance.total, labels) for labels, chance in beam.items()), set[_Labels]()

    def bar() -> float:
        return worst[0][0] if len(worst) == width else -inf

    for labels, chance in old.items():
        if labels in dropped:
            continue
        for label in sorted({*ints(np.flatnonzero(chance.total + step[:-1] > bar())), *endings[labels]}):
            if (child := (*labels, label)) in beam:
                continue
            if (total := _extended(labels, chance, label) + step[label]) <= bar():
                dropped.add(child)
                continue
            if len(worst) == width:
                del beam[heappop(worst)[1]]
            beam[child] = _Chance(total, -inf, total)
            heappush(worst, (total, child))
    return dict(sorted(beam.items(), key=lambda item: -item[1].total))


def _search(logits: Array, width: int) -> tuple[list[_Labels], list[float]]:
    """The likeliest labellings, the best first, and their log probabilities. The last class is the blank."""
    beam: dict[_Labels, _Chance] = {(): _Chance(0, 0, -inf)}
    for step in logits - np.logaddexp.reduce(logits, 1, keepdims=True):
        beam = _advance(beam, step, width)
    return list(beam), [chance.total for chance in beam.values()]


def _decode_beams(
    logits: Array, lengths: Array, *, beam_width: int, top_paths: int, merge_repeated: bool
) -> list[Array]:
    found = [_search(each, beam_width) for each in _sequences(logits, lengths)]
    require(all(len(beam) >= top_paths for beam, _ in found), "the beam has fewer paths than are asked for")
    paths = [_sparse([_merged(beam[at], merge_repeated) for beam, _ in found]) for at in range(top_paths)]
    parts = [path[part] for part in range(3) for path in paths]
    return [*parts, np.array([scores[:top_paths] for _, scores in found])]


def _infer_beams(logits: Fact, lengths: Fact, *, result_count: int) -> Inferred:
    paths, batch = result_count // 3, dims.same(logits.size(1), lengths.size(0))
    return [*[(None, 2)] * paths, *[(None,)] * paths, *[(2,)] * paths, (batch, paths)]


define("CTCLoss CTCLossV2", infer="[t,b,c] _ _ [b] -> [b] [t,b,c]")
define("CTCGreedyDecoder", infer="[?,b,?] [b] -> [?,2] [?] [2] [b,1]", compute=_decode_greedily, selects=True)
define("CTCBeamSearchDecoder", infer=_infer_beams, compute=_decode_beams)
