"""Ops that carry axes and sizes from one data format to another."""

from __future__ import annotations

from xdsl.ir import SSAValue

from ..dialects.definitions import define
from ..dialects.leniency import require_in_mlir
from ..ir import dims
from ..ir.arrays import np
from ..ir.dims import require
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter
from .eager import Value, Xp, eager


def _positions(letters: str, within: str) -> list[int]:
    is_permutation = len(set(letters)) == len(letters) and sorted(letters) == sorted(within)
    require(
        is_permutation, f"needs formats with the same letters, each once, but gets {letters} and {within}"
    )
    return list(map(within.index, letters))


def _map_dimensions(xp: Xp, x: Value, *, src_format: str, dst_format: str) -> Value:
    table = xp.constant(np.array(_positions(src_format, dst_format), np.int32))
    return xp.take(table, xp.remainder(x + len(src_format), len(src_format)))


def _verify_permute(x: SSAValue, *, src_format: str) -> None:
    require(values.may_have_rank(x, 1, 2), "requires input of rank 1 or 2")
    rows, *columns = values.shape(x) or (None,)
    count = 5 if len(src_format) == 5 else 4
    if columns:
        require_in_mlir(rows in (None, count), f"requires first dimensions of 2D input to be of size {count}")
        require(columns[0] in (None, 2), "requires second dimensions of 2D input to be of size 2")
    else:
        require(rows in (None, count, count - 2), f"requires 1D input of size {count} or size {count - 2}")


def _order(rows: int, source: str, target: str) -> list[int]:
    """Two rows fewer than the formats have letters stand for the spatial dimensions."""
    if rows == len(source) - 2:
        source, target = ("".join(letter for letter in each if letter in "DHW") for each in (source, target))
    require(rows == len(source), f"has {rows} sizes for the format {source}")
    return _positions(target, source)


def _permute(xp: Xp, x: Value, *, src_format: str, dst_format: str) -> Value:
    return xp.take(x, _order(x.shape[0], src_format, dst_format), 0)


def _gather_rows(rw: Rewriter, x: SSAValue, *, src_format: str, dst_format: str) -> Outcome:
    if (rows := dims.size_at(values.shape(x), 0)) is None:
        return rw.reject("the number of sizes is unknown")
    return rw.GatherV2(x, _order(rows, src_format, dst_format), 0)


define(
    "DataFormatDimMap",
    infer="*s -> *s",
    compute=eager(_map_dimensions),
    computes_sizes=True,
    lower=_map_dimensions,
)
define(
    "DataFormatVecPermute",
    verify=_verify_permute,
    infer="*s -> *s",
    compute=eager(_permute),
    moves=slice(1),
    computes_sizes=True,
    decompose=_gather_rows,
)
