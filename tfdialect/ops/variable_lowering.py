"""Variables in StableHLO. The builder keeps each one's value, and threads it through branches and loops."""

from __future__ import annotations

from typing import TYPE_CHECKING

from xdsl.ir import Operation

from ..dialects import tf
from ..dialects.definitions import Hook
from ..ir import attrs, facts
from ..ir.dims import require
from ..ir.marks import ANONYMOUS_NAME
from ..runtime.saved_state import resource_of

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


def variable_name(op: Operation) -> str | None:
    """None for a variable that is new each time."""
    return None if attrs.get_str(op, "shared_name") == ANONYMOUS_NAME else resource_of(op)


def named(hlo: Hlo, *, op: tf.TFOp) -> Tensor:
    return hlo.handle(facts.to_type(hlo.infer(op, ())[0], op.results[0].type), variable_name(op))


def local(hlo: Hlo, *, op: tf.TFOp) -> Tensor:
    return hlo.handle(op.results[0].type)


def read(hlo: Hlo, handle: Tensor, *, op: Operation) -> Tensor:
    return hlo.read(handle, op.results[0].type)


def is_initialized(hlo: Hlo, handle: Tensor) -> bool:
    """The function gets a value for each variable that outlives it."""
    require(handle.variable is not None and not handle.variable.is_local, "its variable is a local one")
    return True


def write(hlo: Hlo, handle: Tensor, value: Tensor, *, op: Operation) -> Tensor | None:
    hlo.write(handle, value)
    return handle if op.results else None


def combining(method: str) -> Hook:
    def lower(hlo: Hlo, handle: Tensor, change: Tensor, *, op: Operation) -> Tensor | None:
        return write(hlo, handle, getattr(hlo, method)(hlo.read(handle, change.type), change), op=op)

    return lower


def scattering(method: str | None) -> Hook:
    def lower(hlo: Hlo, handle: Tensor, indices: Tensor, updates: Tensor, *, op: tf.TFOp) -> Tensor | None:
        rows = indices if "ScatterNd" in op.kind else indices[..., None]
        new = hlo.scatter_nd(getattr(hlo, method) if method else None, hlo.read(handle), rows, updates)
        return write(hlo, handle, new, op=op)

    return lower


def assign_slice(hlo: Hlo, handle: Tensor, *inputs: Tensor, op: tf.TFOp) -> Tensor | None:
    masks = {name: value for name, value in attrs.all_of(op).items() if name.endswith("_mask")}
    return write(hlo, handle, hlo.op("TensorStridedSliceUpdate", hlo.read(handle), *inputs, **masks), op=op)


def gather_nd(hlo: Hlo, handle: Tensor, indices: Tensor) -> Tensor:
    return hlo.op("GatherNd", hlo.read(handle), indices)
