"""Which ops XLA has kernels for, from data/xla_kernels.tsv (see scripts/generate_xla_kernels.py)."""

from collections.abc import Mapping
from functools import cache
from typing import Literal

from tfdialect.dialects import op_table

DeviceType = Literal["CPU", "GPU"]
Kernel = Mapping[str, frozenset[int]]
"""The type attributes that a kernel constrains, each with the `DType.number`s that it takes."""


@cache
def _rows() -> dict[tuple[str, str], list[list[str]]]:
    path = op_table.DATA / "xla_kernels.tsv"
    rows: dict[tuple[str, str], list[list[str]]] = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        kind, device, *constraints = line.split("\t")
        rows.setdefault((kind, device), []).append(constraints)
    return rows


def has_kernel(kind: str, device: DeviceType) -> bool:
    """Whether XLA compiles the op for some types. `kind` has no `tf.` prefix."""
    return (kind, device) in _rows()


@cache
def kernels(kind: str, device: DeviceType) -> tuple[Kernel, ...]:
    """XLA compiles a node if its type attributes meet every constraint of one of these."""
    return tuple(dict(map(_constraint, row)) for row in _rows().get((kind, device), ()))


def _constraint(text: str) -> tuple[str, frozenset[int]]:
    attribute, _, numbers = text.partition("=")
    return attribute, frozenset(int(number) for number in numbers.split(",") if number)
