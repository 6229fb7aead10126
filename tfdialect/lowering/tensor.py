"""What a lowering sees of a value. It reads as a NumPy array does, and its operators emit ops."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from types import EllipsisType
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from xdsl.ir import Attribute, SSAValue

from ..dialects.stablehlo.op import element_kind
from ..ir import arrays, dims, facts, types
from ..ir.arrays import Array, NumpyType
from ..ir.dims import Contradiction, require
from .sizes import Size

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from .tracer import Hlo


class NotConstant(Contradiction):
    """StableHLO holds in an attribute what the op gets as a tensor."""


class Blocked(Contradiction):
    """An operand has no form in StableHLO, because of an earlier op that has its own error."""


class DependsOnData(Contradiction):
    """A bounded tensor is where a static one is needed."""

    def __init__(self, size: Size):
        super().__init__("it needs a static shape for a tensor whose size depends on the data")
        self.source = size.terms[0][0].source


class Bounded(NamedTuple):
    padded: Tensor
    axis: int
    size: Size


@dataclass(eq=False)
class LiftedVariable:
    """State that becomes an argument of the function, and a result if it is written."""

    name: str
    type: Attribute | None
    """That of its value, where the handle says."""
    is_local: bool = False
    """It does not outlive the function."""

    @staticmethod
    def of(handle: Attribute, name: str | None) -> LiftedVariable:
        held = types.without_ref(handle) if types.is_ref(handle) else next(iter(types.subtypes(handle)), None)
        return LiftedVariable(name or "", held, name is None)


Contents = Mapping[tuple[Attribute, ...], Sequence["Tensor"]]
Subscript = int | slice | EllipsisType | None


def _operator(name: str, *, reflected: bool = False) -> Callable[[Tensor, Operand], Tensor]:
    def apply(self: Tensor, other: Operand) -> Tensor:
        return getattr(self.hlo, name)(*((other, self) if reflected else (self, other)))

    return apply


@dataclass(eq=False)
class Tensor:
    """An SSA value, a constant that has not been emitted, a bounded tensor, an Optional or a handle."""

    hlo: Hlo
    type: Attribute
    value: SSAValue | None = None
    constant: Array | None = None
    variable: LiftedVariable | None = None
    bounded: Bounded | None = None
    contents: Contents | None = None
    """What an Optional may hold. The branches that it comes from can give it tensors of different types."""
    sizes: Array | None = None
    """Its elements as ints, `Size`s and `Entry`s, if it is a short one that ops on shapes have made."""

    __array_ufunc__ = None  # So that `array * tensor` comes here.

    @property
    def is_opaque(self) -> bool:
        """It can be passed on, but nothing can be computed from it."""
        return types.static_shape(self.type) is None or not element_kind(self.type)

    @property
    def shape(self) -> tuple[int, ...]:
        if (found := types.static_shape(self.type)) is None:
            if self.bounded is not None:
                raise DependsOnData(self.bounded.size)
            raise Blocked(f"an operand has the type '{self.type}', whose shape is not static")
        return found

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def dtype(self) -> NumpyType:
        return arrays.numpy_type(self.type)

    @property
    def kind(self) -> str:
        """One of `biufc`, as `dtype.kind` but `f` for bfloat16 too."""
        return element_kind(self.type) or "O"

    @property
    def array(self) -> Array:
        """The elements. To ask is to require a constant."""
        if self.constant is not None:
            return self.constant
        if self.bounded is not None:
            raise DependsOnData(self.bounded.size)
        if self.is_opaque:
            raise Blocked(f"an operand of type '{self.type}' must be a constant")
        raise NotConstant(f"an operand of type '{self.type}' must be a constant")

    @property
    def ints(self) -> list[int]:
        return [int(item) for item in self.array.ravel().tolist()]

    @property
    def scalar(self) -> Any:
        require(self.array.size == 1, f"expected a scalar, got shape {list(self.shape)}")
        return self.array.item()

    @property
    def fact(self) -> facts.Fact:
        if self.constant is not None and facts.is_small(self.type, self.constant.size):
            items = self.ints if self.kind == "b" else self.constant.ravel().tolist()
            return facts.with_items(self.shape, items)
        if self.sizes is not None:
            return facts.with_items(self.shape, [n if isinstance(n, int) else None for n in self.sizes.flat])
        return facts.of_type(self.type)

    def reshape(self, shape: Sequence[int]) -> Tensor:
        return self.hlo.reshape(self, shape)

    def transpose(self, permutation: Sequence[int]) -> Tensor:
        return self.hlo.transpose(self, permutation)

    def astype(self, dtype: DTypeLike) -> Tensor:
        return self.hlo.convert(self, dtype)

    def __getitem__(self, key: Subscript | tuple[Subscript, ...]) -> Tensor:
        """NumPy's basic indexing."""
        items = list(key) if isinstance(key, tuple) else [key]
        at = items.index(...) if ... in items else len(items)
        spare = self.rank - sum(item is not None and item is not ... for item in items)
        require(spare >= 0, f"has too many indices for rank {self.rank}")
        items[at : at + 1] = [slice(None)] * spare
        spans: list[range] = []
        result: list[int] = []
        for item in items:
            if item is None:
                result.append(1)
            elif isinstance(item, slice):
                spans.append(range(self.shape[len(spans)])[item])
                result.append(len(spans[-1]))
            else:
                index = dims.axis(int(cast(int, item)), self.shape[len(spans)])
                spans.append(range(index, index + 1))
        rising = [(span if span.step > 0 else span[::-1]) or range(0) for span in spans]
        limits = [span[-1] + 1 if span else 0 for span in rising]
        part = self.hlo.slice(self, [span.start for span in rising], limits, [span.step for span in rising])
        return self.hlo.reverse(part, [axis for axis, span in enumerate(spans) if span.step < 0]).reshape(
            result
        )

    def __iter__(self) -> Iterator[Tensor]:
        return (self[index] for index in range(self.shape[0]))

    def __bool__(self) -> bool:
        raise TypeError("a tensor has no truth value before it is computed")

    def __neg__(self) -> Tensor:
        return self.hlo.negate(self)

    def __invert__(self) -> Tensor:
        return self.hlo.not_(self)

    def __abs__(self) -> Tensor:
        return self if self.kind == "u" else self.hlo.abs(self)

    __add__, __radd__ = _operator("add"), _operator("add", reflected=True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", reflected=True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", reflected=True)
    # As StableHLO divides: integers are truncated.
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", reflected=True)
    __and__, __rand__ = _operator("and_"), _operator("and_", reflected=True)
    __or__, __ror__ = _operator("or_"), _operator("or_", reflected=True)
    __xor__, __rxor__ = _operator("xor"), _operator("xor", reflected=True)
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")

    def __eq__(self, other: Any) -> Tensor:  # pyright: ignore[reportIncompatibleMethodOverride]
        return self.hlo.equal(self, other)

    def __ne__(self, other: Any) -> Tensor:  # pyright: ignore[reportIncompatibleMethodOverride]
        return self.hlo.not_equal(self, other)

    __hash__ = object.__hash__


Operand = Tensor | Array | np.generic | bool | int | float | complex | Sequence[Any]
"""Anything but a `Tensor` takes the element type of the tensors beside it."""
