"""Connectionist temporal classification: its loss and its decoders."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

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


def _search(logits: Array, width: int) -> tuple[list[tuple[int, ...]], Array]:
    """The likeliest labellings, the best first, and their log probabilities. The last class is the blank."""
    beam: list[tuple[int, ...]] = [()]
    # Of the paths that give each labelling, those that end with a blank, and the others.
    closed, running, labels = np.zeros(1), np.full(1, -np.inf), logits.shape[1] - 1
    for step in logits - np.logaddexp.reduce(logits, 1, keepdims=True):
        total, places = np.logaddexp(closed, running), {each: at for at, each in enumerate(beam)}
        longer = total[:, None] + step[:-1]
        ended = [(at, each[-1]) for at, each in enumerate(beam) if each]
        for at, last in ended:
            longer[at, last] = closed[at] + step[last]
        for at, last in ended:
            running[at] += step[last]
            if (parent := places.get(beam[at][:-1])) is not None:
                running[at], longer[parent, last] = np.logaddexp(running[at], longer[parent, last]), -np.inf
        closed = np.concatenate([total + step[-1], np.full(longer.size, -np.inf)])
        running = np.concatenate([running, longer.ravel()])
        total = np.logaddexp(closed, running)
        best = np.argsort(-total, kind="stable")[: min(width, np.isfinite(total).sum())]
        grown = (divmod(at - len(beam), labels) if at >= len(beam) else (at,) for at in ints(best))
        beam, closed, running = [(*beam[at], *label) for at, *label in grown], closed[best], running[best]
    return beam, np.logaddexp(closed, running)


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
