"""Sound: WAV files, spectrograms and mel-frequency cepstral coefficients."""

from __future__ import annotations

import io
import wave

from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..ir import dims
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from .support import scalar

_FULL_SCALE = 1 << 15


def _decode_wav(contents: Array, *, desired_channels: int, desired_samples: int) -> tuple[Array, int]:
    """Missing samples are silence, and missing channels repeat the last."""
    try:
        with wave.open(io.BytesIO(scalar(contents))) as file:
            layout, data = file.getparams(), file.readframes(file.getnframes())
    except (wave.Error, EOFError, RuntimeError) as error:
        raise ValueError(f"the contents are not a PCM WAV file: {str(error) or 'it is cut short'}") from None
    require(layout.sampwidth == 2, f"a sample must have 16 bits, not {8 * layout.sampwidth}")
    require(len(data) == 2 * layout.nframes * layout.nchannels, "the WAV file is cut short")
    audio = np.frombuffer(data, np.int16).reshape(-1, layout.nchannels) / np.float32(_FULL_SCALE)
    if desired_samples >= 0:
        audio = np.pad(audio[:desired_samples], ((0, max(desired_samples - len(audio), 0)), (0, 0)))
    if desired_channels >= 0:
        audio = audio[:, np.minimum(np.arange(desired_channels), layout.nchannels - 1)]
    return audio, layout.framerate


def _encode_wav(audio: Array, sample_rate: Array) -> Array:
    require(audio.ndim == 2 and audio.shape[1] and scalar(sample_rate) > 0, "it needs channels and a rate")
    scaled = audio.astype(np.float64) * _FULL_SCALE
    samples = np.trunc(scaled + np.copysign(0.5, scaled)).clip(-_FULL_SCALE, _FULL_SCALE - 1)
    with wave.open(buffer := io.BytesIO(), "wb") as file:
        file.setparams((audio.shape[1], 2, scalar(sample_rate), len(audio), "NONE", ""))
        file.writeframes(samples.astype(np.int16).tobytes())
    return np.array(buffer.getvalue(), object)


define("DecodeWav", infer="-> [@desired_samples,@desired_channels] []", compute=_decode_wav)
define("EncodeWav", infer="-> []", compute=_encode_wav)


def _fft_length(window_size: int, stride: int) -> int:
    require(window_size > 1 and stride > 0, "needs a window of two samples or more, and a positive stride")
    return 1 << (window_size - 1).bit_length()


def _infer_spectrogram(audio: Fact, *, window_size: int, stride: int) -> Inferred:
    bins, (samples, channels) = _fft_length(window_size, stride) // 2 + 1, dims.with_rank(audio.shape, 2)
    return channels, None if samples is None else max((samples - window_size) // stride + 1, 0), bins


def _spectrogram(audio: Array, *, window_size: int, stride: int, magnitude_squared: bool) -> Array:
    length, offsets = _fft_length(window_size, stride), np.arange(window_size)
    starts = np.arange(0, len(audio) - window_size + 1, stride)
    hann = 0.5 - 0.5 * np.cos(2 * np.pi * offsets / window_size)
    magnitudes = np.abs(np.fft.rfft(audio.T[:, starts[:, None] + offsets] * hann, length))
    return magnitudes**2 if magnitude_squared else magnitudes


def _mel(hertz: Array | float) -> Array:
    return 1127 * np.log1p(np.asarray(hertz) / 700)


def _mfcc(
    spectrogram: Array,
    sample_rate: Array,
    *,
    upper_frequency_limit: float,
    lower_frequency_limit: float,
    filterbank_channel_count: int,
    dct_coefficient_count: int,
) -> Array:
    low, high, bands = lower_frequency_limit, upper_frequency_limit, filterbank_channel_count
    require(spectrogram.ndim == 3 and spectrogram.shape[2] > 1, "it needs a spectrogram of two bins or more")
    require(0 <= low < high and scalar(sample_rate) > 0, "the frequencies must be positive, and in order")
    require(0 < dct_coefficient_count <= bands, "there cannot be more coefficients than filters")
    bin_width = scalar(sample_rate) / 2 / (spectrogram.shape[2] - 1)
    require(high // bin_width < spectrogram.shape[2], "the upper frequency is above half the sample rate")
    bins = np.arange(int(1.5 + low / bin_width), int(high / bin_width) + 1)
    # Triangles that overlap by half, evenly spaced in mels.
    place = (_mel(bins * bin_width) - _mel(low)) / (_mel(high) - _mel(low)) * (bands + 1)
    filters = np.maximum(1 - np.abs(place[:, None] - np.arange(1, bands + 1)), 0)
    energies = np.sqrt(spectrogram[..., bins].astype(np.float64)) @ filters
    angles = np.outer(np.arange(bands) + 0.5, np.arange(dct_coefficient_count)) * np.pi / bands
    return np.log(np.maximum(energies, 1e-12)) @ np.cos(angles) * np.sqrt(2 / bands)


define("AudioSpectrogram", infer=_infer_spectrogram, compute=_spectrogram)
define("Mfcc", infer="[c,n,?] -> [c,n,@dct_coefficient_count]", compute=_mfcc)
