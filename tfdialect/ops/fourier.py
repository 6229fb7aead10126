"""Fourier transforms."""

from __future__ import annotations

from math import prod
from typing import TYPE_CHECKING, Any

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from .elementwise import SAME_SHAPE
from .support import ints

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


def _rank(op: tf.TFOp) -> int:
    """How many of the last dimensions the op transforms."""
    return int(op.kind[-2]) if op.kind.endswith("D") else 1


def _axes(x: Array | Tensor, op: tf.TFOp) -> tuple[int, ...]:
    require(len(x.shape) >= _rank(op), f"the input must have {_rank(op)} dimensions or more")
    return tuple(range(-_rank(op), 0))


def _halved(lengths: tuple[Any, ...]) -> tuple[Any, ...]:
    """The shape of the spectrum of a real signal, without the half that mirrors the other."""
    return (*lengths[:-1], lengths[-1] and lengths[-1] // 2 + 1)


def _complex(x: Array, *, op: tf.TFOp) -> Array:
    axes = _axes(x, op)
    return (np.fft.ifftn if op.kind.startswith("I") else np.fft.fftn)(x, axes=axes) if x.size else x


def _infer_real(x: Fact, fft_length: Fact, *, op: tf.TFOp) -> Inferred:
    lengths = dims.with_rank(fft_length.as_shape, _rank(op))
    return x.shape and (
        *x.shape[: -len(lengths)],
        *(lengths if op.kind.startswith("I") else _halved(lengths)),
    )


def _real(x: Array, fft_length: Array, *, op: tf.TFOp) -> Array:
    """A longer input is cut. TensorFlow's Python functions pad a shorter one, and the op does not."""
    axes, lengths, is_inverse = _axes(x, op), tuple(ints(fft_length)), op.kind.startswith("I")
    require(fft_length.shape == (len(axes),), f"fft_length must have shape [{len(axes)}]")
    needed, made = (_halved(lengths), lengths) if is_inverse else (lengths, _halved(lengths))
    is_enough = all(x.shape[axis] == 0 or x.shape[axis] >= needed[axis] for axis in axes)
    require(is_enough, f"shape {list(x.shape)} is too short for fft_length {list(lengths)}")
    if not x.size or not prod(lengths):
        return np.zeros((*x.shape[: axes[0]], *made))
    return (np.fft.irfftn if is_inverse else np.fft.rfftn)(x, lengths, axes)


def _lower_complex(hlo: Hlo, x: Tensor, *, op: tf.TFOp) -> Tensor:
    return hlo.fft(x, "IFFT" if op.kind.startswith("I") else "FFT", x.shape[_axes(x, op)[0] :])


def _lower_real(hlo: Hlo, x: Tensor, fft_length: Tensor, *, op: tf.TFOp) -> Tensor:
    lengths, is_inverse = tuple(fft_length.ints), op.kind.startswith("I")
    needed = _halved(lengths) if is_inverse else lengths
    return hlo.fft(x[(..., *map(slice, needed))], "IRFFT" if is_inverse else "RFFT", lengths)


define("FFT FFT2D FFT3D IFFT IFFT2D IFFT3D", infer=SAME_SHAPE, compute=_complex, lower=_lower_complex)
define("RFFT RFFT2D RFFT3D IRFFT IRFFT2D IRFFT3D", infer=_infer_real, compute=_real, lower=_lower_real)
