"""Factorizations as loops of StableHLO ops. Each works on a whole batch at once.

StableHLO has only `cholesky` and `triangular_solve` of its own, and IREE compiles neither.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..ir.arrays import np
from .ranking import descending, first_place

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor

_MAX_SWEEPS = 60
"""Jacobi's method takes about ten. This only ends the loop where rounding keeps it going."""


def below_diagonal(hlo: Hlo, shape: Sequence[int]) -> Tensor:
    """For each element of a matrix, its row less its column."""
    return hlo.iota(shape[-2:], 0) - hlo.iota(shape[-2:], 1)


def identity(hlo: Hlo, size: int, like: Tensor) -> Tensor:
    """One for each matrix of `like`."""
    one = (below_diagonal(hlo, (size, size)) == 0).astype(like.dtype)
    return hlo.broadcast_to(one, (*like.shape[:-2], size, size))


def diagonal(hlo: Hlo, x: Tensor) -> Tensor:
    rows, columns = x.shape[-2:]
    return x.reshape((*x.shape[:-2], rows * columns))[..., :: columns + 1][..., : min(rows, columns)]


def adjoint(hlo: Hlo, x: Tensor) -> Tensor:
    return hlo.conjugate(hlo.moveaxis(x, -1, -2))


def phase(hlo: Hlo, x: Tensor) -> Tensor:
    """x / abs(x), and 1 for 0."""
    return hlo.select(x == 0, 1, x / abs(x).astype(x.dtype))


def _squared_norm(hlo: Hlo, x: Tensor) -> Tensor:
    """Of each column, as a row."""
    size = abs(x)
    return hlo.sum(size * size, -2, keepdims=True)


def _normalized(hlo: Hlo, x: Tensor) -> tuple[Tensor, Tensor]:
    """Matrices whose squares neither overflow nor vanish, and what they were divided by."""
    largest = hlo.max(abs(x), (-2, -1), keepdims=True)
    scale = hlo.select(largest == 0, 1, largest).astype(x.dtype)
    return x / scale, scale


class Eliminated(NamedTuple):
    triangles: Tensor
    """The lower one without its diagonal of ones, and the upper one."""
    order: Tensor
    """The row of the matrix that each row comes from."""
    is_odd: Tensor
    """Whether that permutation is."""


def eliminate(hlo: Hlo, x: Tensor) -> Eliminated:
    """Gaussian elimination with partial pivoting. Columns beyond a square take part as right-hand sides."""
    *batch, height, width = x.shape
    rows, columns = hlo.iota((height, 1), 0), hlo.iota((1, width), 1)

    def step(k: Tensor, a: Tensor, order: Tensor, is_odd: Tensor) -> list[Tensor]:
        size = abs(hlo.take(a, k, -1))[..., None]
        size = hlo.select(rows < k, -1, hlo.select(hlo.is_nan(size), np.inf, size))
        best = first_place(hlo, size == hlo.max(size, -2, keepdims=True), -2)[..., None]

        def swapped(y: Tensor) -> Tensor:
            chosen = hlo.sum(hlo.select(rows == best, y, 0), -2, keepdims=True)
            return hlo.select(
                rows == k, chosen, hlo.select(rows == best, hlo.take(y, k, -2)[..., None, :], y)
            )

        a = swapped(a)
        top, column = hlo.take(a, k, -2)[..., None, :], hlo.take(a, k, -1)[..., None]
        pivot = hlo.take(top, k, -1)[..., None]
        factors = column / hlo.select(pivot == 0, 1, pivot)
        reduced = hlo.select(columns == k, factors, a - factors * top)
        return [
            hlo.select((rows > k) & (columns >= k), reduced, a),
            swapped(order),
            is_odd ^ (best != k)[..., 0, 0],
        ]

    order, is_odd = hlo.broadcast_to(rows, (*batch, height, 1)), hlo.full(batch, False)
    if height:
        x, order, is_odd = hlo.for_loop(height, step, x, order, is_odd)
    return Eliminated(x, order[..., 0], is_odd)


def substitute(hlo: Hlo, a: Tensor, b: Tensor, *, lower: bool) -> Tensor:
    """The x of a @ x = b for one triangle of a. Only b needs the whole batch."""
    height = a.shape[-1]
    rows = hlo.iota((height, 1), 0)

    def step(count: Tensor, x: Tensor) -> Tensor:
        k = count if lower else height - 1 - count
        column = hlo.take(a, k, -1)[..., None]
        found = (hlo.take(x, k, -2) / hlo.take(column, k, -2))[..., None, :]
        return hlo.select(
            rows == k, found, hlo.select(rows > k if lower else rows < k, x - column * found, x)
        )

    return hlo.for_loop(height, step, b)[0]


def cholesky(hlo: Hlo, x: Tensor) -> Tensor:
    """The lower factor, with leftovers above it."""
    columns = hlo.iota((1, x.shape[-1]), 1)

    def step(k: Tensor, a: Tensor) -> Tensor:
        column = hlo.take(a, k, -1)[..., None]
        column /= hlo.sqrt(hlo.real(hlo.take(column, k, -2))).astype(a.dtype)[..., None]
        return hlo.select(columns == k, column, hlo.select(columns > k, a - column * adjoint(hlo, column), a))

    return hlo.for_loop(x.shape[-1], step, x)[0]


def solve(hlo: Hlo, a: Tensor, b: Tensor) -> Tensor:
    size, both = a.shape[-1], eliminate(hlo, hlo.concatenate([a, b], -1)).triangles
    return substitute(hlo, both[..., :size], both[..., size:], lower=False)


def householder(hlo: Hlo, x: Tensor, *, is_full: bool) -> tuple[Tensor, Tensor]:
    """Q and R, with the signs that LAPACK and Eigen give them."""
    (height, width), (x, scale) = x.shape[-2:], _normalized(hlo, x)
    rows, least = hlo.iota((height, 1), 0), min(height, width)

    def reflected(a: Tensor, v: Tensor, tau: Tensor) -> Tensor:
        return a - tau * v * hlo.sum(hlo.conjugate(v) * a, -2, keepdims=True)

    def reduce(k: Tensor, a: Tensor, vectors: Tensor, taus: Tensor) -> list[Tensor]:
        column = hlo.take(a, k, -1)[..., None]
        head, tail = hlo.take(column, k, -2)[..., None], hlo.select(rows > k, column, 0)
        rest, real = _squared_norm(hlo, tail), hlo.real(head)
        norm = hlo.sqrt(abs(head) * abs(head) + rest)
        beta = hlo.select(real >= 0, -norm, norm).astype(a.dtype)
        is_done = (rest == 0) & (head == real.astype(a.dtype))
        v = hlo.select(rows == k, 1, hlo.select(is_done, 0, tail / (head - beta)))
        tau, start = hlo.select(is_done, 0, (beta - head) / beta), [*[0] * (a.rank - 1), k]
        kept = (hlo.dynamic_update_slice(*pair, start) for pair in ((vectors, v), (taus, tau)))
        return [reflected(a, v, hlo.conjugate(tau)), *kept]

    empty = (hlo.full((*x.shape[:-2], size, least), 0, x.dtype) for size in (height, 1))
    r, vectors, taus = hlo.for_loop(least, reduce, x, *empty)

    def expand(count: Tensor, q: Tensor) -> Tensor:
        return reflected(q, *(hlo.take(each, least - 1 - count, -1)[..., None] for each in (vectors, taus)))

    inner = height if is_full else least
    start = (below_diagonal(hlo, (height, inner)) == 0).astype(x.dtype)
    (q,) = hlo.for_loop(least, expand, hlo.broadcast_to(start, (*x.shape[:-1], inner)))
    return q, hlo.select(below_diagonal(hlo, r.shape) > 0, 0, r * scale)[..., :inner, :]


def _rotate_pairs(hlo: Hlo, x: Tensor, height: int) -> tuple[Tensor, Tensor]:
    """Make the first `height` rows of each column of the left half orthogonal to those of its partner in the
    right half. Then give each column a new partner, as in a round robin. It says whether any had to turn."""
    half = x.shape[-1] // 2
    left, right = x[..., :half], x[..., half:]
    a, b = (_squared_norm(hlo, each[..., :height, :]) for each in (left, right))
    product = hlo.sum(hlo.conjugate(left[..., :height, :]) * right[..., :height, :], -2, keepdims=True)
    eps = float(np.finfo(x.dtype).eps)
    turns = (abs(product) > 2 * eps * hlo.sqrt(a) * hlo.sqrt(b)) & (hlo.minimum(a, b) > eps**4)
    ratio = (b - a) / (2 * abs(product))
    tangent = hlo.select(turns, phase(hlo, ratio) / (abs(ratio) + hlo.sqrt(1 + ratio * ratio)), 0)
    cosine = hlo.rsqrt(1 + tangent * tangent).astype(x.dtype)
    sine = cosine * tangent.astype(x.dtype) * phase(hlo, product)
    left, right = cosine * left - hlo.conjugate(sine) * right, sine * left + cosine * right
    moved = [left[..., :1], right[..., :1], left[..., 1:-1], right[..., 1:], left[..., -1:]]
    return hlo.concatenate(moved if half > 1 else [left, right], -1), hlo.any(turns)


def orthogonalize(hlo: Hlo, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """By Jacobi's one-sided method: the singular values s, u * s up to a factor, and v. x is not wide."""
    (height, width), (x, scale) = x.shape[-2:], _normalized(hlo, x)
    both = hlo.concatenate([x, identity(hlo, width, x)], -2)  # The same rotations make v of the identity.
    both = hlo.pad(both, [*[(0, 0)] * (x.rank - 1), (0, width % 2)])

    def play(_: Tensor, a: Tensor, has_turned: Tensor) -> list[Tensor]:
        a, turns = _rotate_pairs(hlo, a, height)
        return [a, has_turned | turns]

    def sweep(count: Tensor, a: Tensor, _: Tensor) -> list[Tensor]:
        """After it, each column has met every other, and is back in its place."""
        return [count + 1, *hlo.for_loop(a.shape[-1] - 1, play, a, False)]

    def goes_on(count: Tensor, _: Tensor, has_turned: Tensor) -> Tensor:
        return has_turned & (count < _MAX_SWEEPS)

    both = hlo.while_loop(goes_on, sweep, 0, both, True)[1][..., :width]
    squares, order = descending(hlo, _squared_norm(hlo, both[..., :height, :]))
    both = hlo.matmul(both, (hlo.iota((width, 1), 0) == order).astype(x.dtype))
    return (hlo.sqrt(squares) * hlo.real(scale))[..., 0, :], both[..., :height, :], both[..., height:, :]


def singular(hlo: Hlo, x: Tensor, *, is_full: bool) -> tuple[Tensor, Tensor, Tensor]:
    """s, u and v."""
    if x.shape[-2] < x.shape[-1]:
        s, v, u = singular(hlo, adjoint(hlo, x), is_full=is_full)
        return s, u, v
    s, scaled, v = orthogonalize(hlo, x)
    q, r = householder(hlo, scaled, is_full=is_full)  # It finds columns for the singular values that are 0.
    signs = phase(hlo, diagonal(hlo, r))[..., None, :]
    return s, q * hlo.pad(signs, [*[(0, 0)] * (x.rank - 1), (0, q.shape[-1] - x.shape[-1])], 1), v
