"""Einsum."""

from __future__ import annotations

from collections import Counter

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.tf_type import Shape
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import Size, require
from ..ir.facts import Fact
from .support import widened


def infer_einsum(*operands: Fact, equation: str) -> Inferred:
    inputs, arrow, output = equation.replace(" ", "").replace("...", ".").partition("->")
    if not arrow:
        output = "".join(sorted(label for label, n in Counter(inputs).items() if n == 1 and label != ","))
    require(inputs.count(",") + 1 == len(operands), f"has {len(operands)} operands for '{equation}'")
    sizes: dict[str, Size] = {}
    batch: Shape = ()
    for labels, (shape, *_) in zip(inputs.split(","), operands, strict=True):
        before, dot, after = labels.partition(".")
        if shape is None:
            batch = None if dot else batch
            continue
        end = max(len(shape) - len(after), len(before))
        batch = dims.broadcast(batch, shape[len(before) : end]) if dot else batch
        named = dims.with_rank((*shape[: len(before)], *shape[end:]) if dot else shape, len(before + after))
        for label, size in zip(before + after, named, strict=True):
            sizes[label] = dims.same(sizes.get(label), size)
    return dims.concat(*(batch if label == "." else (sizes.get(label),) for label in output))


def einsum(*inputs: Array, equation: str) -> Array:
    return np.einsum(equation, *map(widened, inputs))


define("Einsum XlaEinsum", infer=infer_einsum, compute=einsum)
