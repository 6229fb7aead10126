"""How an op's definition says what in the op follows the order of its data's dimensions."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from xdsl.dialects.builtin import f16

from ..ir import types


@dataclass(frozen=True, kw_only=True)
class Layout:
    """With these changed to match, the op takes its data transposed, and gives its results transposed.

    A `data_format` attribute is changed too. What a reduction leaves keeps its order.
    """

    data: slice = field(default_factory=lambda: slice(1))
    """The operands. All have one rank, or broadcast to it."""
    results: slice = field(default_factory=lambda: slice(1))
    per_dimension: tuple[str, ...] = ()
    """The attributes and operands that have an entry, or a pair, for each dimension, if the op has them."""
    axes: str = ""
    """The operand that names some dimensions."""
    absorbs: Callable[[Any], bool] = lambda op: False
    """Whether the op may change its `data_format` to save a Transpose, being about as fast in any."""
    on_gpu: Callable[[Any, bool], str | None] | None = None
    """The `data_format` that is fastest, given the op and whether every GPU has tensor cores."""


def channels_first_on_gpu(op: Any, has_tensor_cores: bool) -> str:
    """What cuDNN is fastest at, except that tensor cores take half precision with the channels last."""
    return "NHWC" if has_tensor_cores and types.plain_element(op.results[0].type) == f16 else "NCHW"


ELEMENTWISE = Layout(data=slice(None))
CHANNELS = Layout()
"""For an op that needs only its `data_format` changed."""
REDUCTION = Layout(axes="reduction_indices")
