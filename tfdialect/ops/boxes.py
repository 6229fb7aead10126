"""Ops on bounding boxes, such as non-max suppression."""

from __future__ import annotations

from xdsl.dialects.builtin import i32

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir import types
from ..ir.arrays import Array, np
from ..ir.facts import Fact
from ..rewrite.pattern import Outcome, Rewriter, pattern
from .support import scalar


def _non_max_suppression(
    boxes: Array, scores: Array, most: Array, overlap: Array, least_score: Array | float = float("-inf")
) -> Array:
    low, high = np.minimum(boxes[:, :2], boxes[:, 2:]), np.maximum(boxes[:, :2], boxes[:, 2:])
    areas = (high - low).prod(1)
    order = np.argsort(-scores, kind="stable")
    order = order[scores[order] > least_score]
    chosen: list[int] = []
    while order.size and len(chosen) < scalar(most):
        best, order = order[0], order[1:]
        chosen.append(best)
        shared = np.maximum(np.minimum(high[best], high[order]) - np.maximum(low[best], low[order]), 0).prod(
            1
        )
        order = order[~(shared / (areas[best] + areas[order] - shared) > overlap)]
    return np.array(chosen, np.int32)


def _infer_padded(
    _boxes: Fact, _scores: Fact, most: Fact, *_: Fact, pad_to_max_output_size: bool, result_count: int
) -> Inferred:
    return [*[(most.as_size if pad_to_max_output_size else None,)] * (result_count - 1), ()]


@pattern
def non_max_suppression_to_v4(op: tf.NonMaxSuppressionV3Op, rw: Rewriter) -> Outcome:
    return rw.become(
        "NonMaxSuppressionV4", more_results=[types.scalar_type(i32)], pad_to_max_output_size=False
    )


define("NonMaxSuppression NonMaxSuppressionWithOverlaps", infer="-> [?]")
define("NonMaxSuppressionV2", infer="-> [?]", compute=_non_max_suppression)
define(
    "NonMaxSuppressionV3", infer="-> [?]", compute=_non_max_suppression, patterns=[non_max_suppression_to_v4]
)
define("NonMaxSuppressionV4 NonMaxSuppressionV5", infer=_infer_padded)
define("CombinedNonMaxSuppression", infer="[b,?,?,4] -> [b,?,4] [b,?] [b,?] [b]")
define("DrawBoundingBoxes DrawBoundingBoxesV2", infer="*s -> *s")
define(
    "SampleDistortedBoundingBox SampleDistortedBoundingBoxV2 StatelessSampleDistortedBoundingBox",
    infer="-> [3] [3] [1,1,4]",
)
