"""The ops of `arith` and `tensor` that appear beside TensorFlow's. An `i32` or an `index` is a 0-d array."""

from typing import Any

import numpy as np

from ..ir.arrays import Array
from ..ops import division, logic
from .program import SCALARS


def _unsigned(x: Array) -> Array:
    return x.astype(f"u{x.itemsize}")


def _constant(*, value: Any) -> Any:
    return value


def _compare_integers(x: Array, y: Array, *, predicate: int) -> Array:
    orders = np.less, np.less_equal, np.greater, np.greater_equal
    compare = (np.equal, np.not_equal, *orders, *orders)[predicate]
    return compare(x, y) if predicate < 6 else compare(_unsigned(x), _unsigned(y))


def _compare_floats(x: Array, y: Array, *, predicate: int) -> Array:
    unordered = np.isnan(x) | np.isnan(y)
    ordered = unordered & False, x == y, x > y, x >= y, x < y, x <= y, (x < y) | (x > y), ~unordered
    return ordered[predicate] if predicate < 8 else unordered | ordered[(*range(1, 7), 0, 7)[predicate - 8]]


def _extract(x: Array, *indices: Array) -> Array:
    return x[(*map(int, indices), ...)]


def _extend_sign(x: Array) -> Array:
    return -x.astype(np.int8) if x.dtype == np.bool_ else x


_KERNELS: dict[str, Any] = {
    "arith.constant": _constant,
    "arith.addi arith.addf": np.add,
    "arith.subi arith.subf": np.subtract,
    "arith.muli arith.mulf": np.multiply,
    "arith.divsi arith.divf": division.divide,
    "arith.floordivsi": division.floor_div,
    "arith.remsi": division.truncate_mod,
    "arith.negf": np.negative,
    "arith.andi": np.bitwise_and,
    "arith.ori": np.bitwise_or,
    "arith.xori": np.bitwise_xor,
    "arith.maxsi arith.maximumf": np.maximum,
    "arith.minsi arith.minimumf": np.minimum,
    "arith.cmpi": _compare_integers,
    "arith.cmpf": _compare_floats,
    "arith.select": logic.select_v2,
    "arith.extsi arith.sitofp arith.index_cast": _extend_sign,
    "arith.extui arith.uitofp": _unsigned,
    "arith.extf arith.truncf arith.fptosi tensor.cast": _extract,
    "tensor.extract": _extract,
}
SCALARS.update({name: function for names, function in _KERNELS.items() for name in names.split()})
