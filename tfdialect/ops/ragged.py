"""Ragged tensors, which are passed as flat values and the places where each level of rows begins."""

from __future__ import annotations

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.tf_type import Shape
from ..ir import dims
from ..ir.dims import require
from ..ir.facts import Fact


def _infer_gather(*inputs: Fact, result_count: int) -> Inferred:
    require(len(inputs) > 2, "needs row splits, values and indices")
    return list[Shape]([*[(None,)] * (result_count - 1), dims.concat((None,), dims.tail(inputs[-2].shape))])


def _infer_to_tensor(shape: Fact, items: Fact, *_: Fact, row_partition_types: list[str]) -> Inferred:
    levels = sum(kind != "FIRST_DIM_SIZE" for kind in row_partition_types)
    return shape.as_shape or dims.concat(dims.unknown(levels + 1), dims.tail(items.shape))


define("RaggedGather", infer=_infer_gather)
define("RaggedRange", infer="-> [?]")
define("RaggedTensorToSparse", infer="-> [?,?] [?] [?]")
define("RaggedTensorToTensor", infer=_infer_to_tensor)
