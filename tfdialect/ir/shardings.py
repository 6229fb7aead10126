"""XLA shardings, which attributes hold as a serialized `OpSharding` or as HLO text: `{devices=[2,1]0,1}`."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from math import prod
from typing import Any

from . import tpu_protos

MAX_TILES = 1 << 20
REPLICATED = b""

_NUMBERS = r"[0-9]{1,9}(?:,[0-9]{1,9})*"
_TEXT = re.compile(
    r"\{(?:(?P<plain>replicated|manual|unknown|unreduced)|maximaldevice=(?P<core>[0-9]{1,9})"
    rf"|devices=\[(?P<tiles>{_NUMBERS})\]"
    rf"(?:(?P<cores>{_NUMBERS})|<=\[(?P<iota>{_NUMBERS})\](?:T\((?P<order>{_NUMBERS})\))?)"
    r"(?:(?P<copied>last_tile_dim_replicate)"
    r"|last_tile_dims=\{(?P<groups>(?:replicated|manual)(?:,(?:replicated|manual))*)\})?)\}"
)


@dataclass(frozen=True)
class Sharding:
    kind: str
    """`REPLICATED`, `MAXIMAL` (on one core), `OTHER` (tiled), `MANUAL` or `TUPLE`."""
    splits: tuple[int, ...]
    """Into how many parts each dimension of the tensor is cut."""
    copies: int
    """How many cores hold each tile."""
    cores: tuple[int, ...]
    """The holders of each tile in a row, with the tiles in row-major order."""
    proto: Any = field(compare=False)

    @property
    def is_replicated(self) -> bool:
        """Every core holds the whole tensor."""
        has_copies = len(self.splits) < len(self.proto.tile_assignment_dimensions)
        return self.kind == "REPLICATED" or (self.kind == "OTHER" and has_copies and prod(self.splits) == 1)

    @property
    def is_tiled(self) -> bool:
        return self.kind == "OTHER" and not self.is_replicated


def on_core(core: int) -> bytes:
    fields = {"type": "MAXIMAL", "tile_assignment_dimensions": [1], "tile_assignment_devices": [core]}
    return tpu_protos.new(tpu_protos.SHARDING, **fields).SerializeToString()


@lru_cache(maxsize=1024)
def decode_sharding(data: bytes) -> Sharding | None:
    """None for what is not a sharding."""
    proto = tpu_protos.decode(tpu_protos.SHARDING, data)
    if proto is None and (proto := _from_text(data.decode(errors="replace"))) is None:
        return None
    kinds = proto.DESCRIPTOR.enum_types_by_name["Type"].values_by_number
    tiles, iota = tuple(proto.tile_assignment_dimensions), tuple(proto.iota_reshape_dims)
    order = tuple(proto.iota_transpose_perm) or tuple(range(len(iota)))
    if proto.type not in kinds or sorted(order) != list(range(len(iota))):
        return None
    kind: str = kinds[proto.type].name
    if kind != "OTHER":
        return Sharding(kind, (), 1, tuple(proto.tile_assignment_devices) if kind == "MAXIMAL" else (), proto)
    rank = len(tiles) - proto.replicate_on_last_tile_dim - len(proto.last_tile_dims)
    if rank < 0 or min((*tiles, *iota, 1)) < 1 or max(prod(tiles), prod(iota)) > MAX_TILES:
        return None
    cores = _transposed_range(iota, order) if iota else tuple(proto.tile_assignment_devices)
    return Sharding(kind, tiles[:rank], prod(tiles[rank:]), cores, proto)


def _transposed_range(dims: tuple[int, ...], order: tuple[int, ...]) -> tuple[int, ...]:
    numbers = [0]
    for axis in order:
        stride = prod(dims[axis + 1 :])
        numbers = [number + index * stride for number in numbers for index in range(dims[axis])]
    return tuple(numbers)


def _from_text(text: str) -> Any | None:
    if (match := _TEXT.fullmatch("".join(text.split()))) is None:
        return None
    if match["plain"]:
        return tpu_protos.new(tpu_protos.SHARDING, type=match["plain"].upper())
    if match["core"]:
        return tpu_protos.new(
            tpu_protos.SHARDING, type="MAXIMAL", tile_assignment_devices=[int(match["core"])]
        )
    tiles, cores, iota, order = (
        [int(number) for number in match[part].split(",")] if match[part] else []
        for part in ("tiles", "cores", "iota", "order")
    )
    return tpu_protos.new(
        tpu_protos.SHARDING,
        type="OTHER",
        tile_assignment_dimensions=tiles,
        tile_assignment_devices=cores,
        iota_reshape_dims=iota,
        iota_transpose_perm=order or range(len(iota)),
        replicate_on_last_tile_dim=bool(match["copied"]),
        last_tile_dims=match["groups"].upper().split(",") if match["groups"] else [],
    )
