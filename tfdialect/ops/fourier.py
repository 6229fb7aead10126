"""Fourier transforms."""

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir import dims
from ..ir.facts import Fact
from .elementwise import SAME_SHAPE


def _infer_real(x: Fact, fft_length: Fact, *, op: tf.TFOp) -> Inferred:
    rank = int(op.kind[-2]) if op.kind.endswith("D") else 1
    *lengths, last = dims.with_rank(fft_length.as_shape, rank)
    if last and op.kind.startswith("R"):
        last = last // 2 + 1
    return x.shape and (*x.shape[:-rank], *lengths, last)


define("FFT FFT2D FFT3D IFFT IFFT2D IFFT3D", infer=SAME_SHAPE)
define("RFFT RFFT2D RFFT3D IRFFT IRFFT2D IRFFT3D", infer=_infer_real)
