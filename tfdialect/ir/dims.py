"""Arithmetic on sizes and shapes of which any part may be unknown."""

from collections.abc import Iterable
from functools import reduce
from itertools import groupby, zip_longest
from math import prod
from typing import cast

from ..dialects.tf_type import Dims, Shape
from . import types

Size = int | None

MAX_RANK = 254
"""TensorFlow's own limit."""


class Contradiction(ValueError):
    """An op cannot take these operands or attributes. The message completes `'tf.X' op ...`."""


def require(holds: object, message: str) -> None:
    """How each hook of a definition, and each pattern, states a condition."""
    if not holds:
        raise Contradiction(message)


def text(shape: Shape) -> str:
    return "[*]" if shape is None else f"[{','.join('?' if size is None else str(size) for size in shape)}]"


def unknown(rank: Size) -> Shape:
    return None if rank is None or not 0 <= rank <= MAX_RANK else (None,) * rank


def same_rank(shape: Shape) -> Shape:
    """As many dimensions as `shape` has, of unknown size."""
    return None if shape is None else (None,) * len(shape)


def with_rank(shape: Shape, rank: int) -> Dims:
    if shape is not None and len(shape) != rank:
        raise Contradiction(f"needs a tensor of rank {rank}, but gets shape {text(shape)}")
    return (None,) * rank if shape is None else shape


def same(a: Size, b: Size) -> Size:
    """The one size that both are."""
    if a is not None and b is not None and a != b:
        raise Contradiction(f"needs dimensions of equal size, but gets {a} and {b}")
    return b if a is None else a


def merge(a: Shape, b: Shape) -> Shape:
    """The one shape that both are."""
    if a is None or b is None or a == b:
        return b if a is None else a
    if not types.shapes_compatible(a, b):
        raise Contradiction(f"needs equal shapes, but gets {text(a)} and {text(b)}")
    return tuple(map(same, a, b))


def merge_all(shapes: Iterable[Shape]) -> Shape:
    return reduce(merge, shapes, cast(Shape, None))


def broadcast(a: Shape, b: Shape) -> Shape:
    if a is None or b is None:
        return None
    if (result := types.broadcast_dims(a, b)) is None:
        raise Contradiction(f"cannot broadcast shapes {text(a)} and {text(b)}")
    return result


def kernel_can_broadcast(*shapes: Dims) -> bool:
    """TensorFlow joins neighbouring axes that broadcast alike, and its kernels take five of what is left."""
    columns = zip_longest(*map(reversed, shapes), fillvalue=1)
    kinds = [
        object() if None in sizes else [size == 1 for size in sizes] for sizes in columns if set(sizes) != {1}
    ]
    return len(list(groupby(kinds))) <= 5


def axis(index: int, rank: int) -> int:
    """`index`, which may count from the end, as counted from the start."""
    if not -rank <= index < rank:
        raise Contradiction(f"has axis {index}, which is out of range for rank {rank}")
    return index % rank


def replaced(shape: Dims, index: int, *sizes: Size) -> Dims:
    """`shape` with any number of `sizes` in place of one dimension."""
    index = axis(index, len(shape))
    return (*shape[:index], *sizes, *shape[index + 1 :])


def inserted(shape: Shape, index: int, size: Size) -> Shape:
    """`shape` with a new dimension, whose axis in the result is `index`."""
    if shape is None:
        return None
    index = axis(index, len(shape) + 1)
    return (*shape[:index], size, *shape[index:])


def concat(*shapes: Shape) -> Shape:
    return None if None in shapes else tuple(size for shape in shapes for size in shape or ())


def tail(shape: Shape, start: int = 1) -> Shape:
    return None if shape is None else shape[start:]


def size_at(shape: Shape, index: int) -> Size:
    return None if shape is None else shape[axis(index, len(shape))]


def total(sizes: Iterable[Size]) -> Size:
    sizes = list(sizes)
    return None if None in sizes else sum(cast("list[int]", sizes))


def product(sizes: Iterable[Size] | None) -> Size:
    if sizes is None:
        return None
    sizes = list(sizes)
    return 0 if 0 in sizes else None if None in sizes else prod(cast("list[int]", sizes))


def divide(size: Size, parts: Size) -> Size:
    if size is None or parts is None:
        return None
    if parts <= 0 or size % parts:
        raise Contradiction(f"cannot divide a dimension of size {size} into {parts} equal parts")
    return size // parts


def ceil_divide(size: int, step: int) -> int:
    return -(-size // step)
