"""Where new ops go: the blocks being built, their constants, and what stands for an op that failed."""

from __future__ import annotations

from collections.abc import Callable, Generator, Hashable, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from xdsl.dialects.builtin import UNKNOWN_LOC, LocationAttr
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ..dialects import stablehlo
from ..dialects.base import Op
from ..ir import arrays, dtypes, types
from ..ir.arrays import Array
from ..ir.diagnostics import CompileError
from ..ir.dims import Contradiction
from .sizes import Extent
from .tensor import Blocked, DependsOnData, LiftedVariable, Operand, Tensor

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from .tracer import Hlo

Computation = Callable[..., "Operand | tuple[Operand, ...] | list[Tensor]"]
"""A Python function of tensors that becomes a region. It returns one value, or a tuple of them."""


class Unconverted(Op):
    """Stands for an op that could not be lowered. It is an error only if it is needed in the end."""

    name = "tf_type.unconverted"
    source: Operation
    cause: Exception
    has_effects: bool


@dataclass
class Scope:
    block: Block
    is_isolated: bool = False
    """Its ops may use nothing from outside, so it has its own constants."""
    is_loop: bool = False
    constants: dict[Hashable, SSAValue] = field(default_factory=dict[Hashable, SSAValue])
    sizes: dict[Hashable, Extent] = field(default_factory=dict[Hashable, Extent])
    written: dict[LiftedVariable, Tensor] = field(default_factory=dict[LiftedVariable, Tensor])
    entered: dict[LiftedVariable, Tensor] = field(default_factory=dict[LiftedVariable, Tensor])
    """What stands for the value that a variable has at the start of a loop's step, or of the function."""


def element_of(dtype: DTypeLike) -> Attribute:
    found = np.dtype(dtype)
    return dtypes.by_numpy_name["object" if found.kind in "SU" else found.name].element


def storage_type(type_: Attribute) -> Attribute:
    """Without a ref, and with plain integers for quantized ones."""
    dtype = dtypes.dtype_of(type_)
    if dtype is None or dtype.numpy_name == "object":
        return type_
    return types.with_element(type_, dtypes.by_numpy_name[dtype.numpy_name].element)


def several(returned: Any) -> list[Any]:
    if isinstance(returned, tuple | list):
        return list(cast(Sequence[Any], returned))
    return [] if returned is None else [returned]


class Emitter:
    def __init__(self, block: Block):
        self.scopes = [Scope(block, is_isolated=True)]
        self.source: Operation | None = None
        """The op that is being lowered. New ops get its location."""
        self.unconverted: list[Unconverted] = []

    @property
    def location(self) -> LocationAttr:
        return UNKNOWN_LOC if self.source is None else self.source.location

    def wrap(self, value: SSAValue) -> Tensor:
        return Tensor(cast("Hlo", self), value.type, value)

    def stand_in(self, type_: Attribute) -> Tensor:
        """For an argument that is added later."""
        return self.wrap(Block(arg_types=[type_]).args[0])

    def insert(self, op: Operation) -> list[Tensor]:
        op.location = self.location
        self.scopes[-1].block.add_op(op)
        return [self.wrap(result) for result in op.results]

    def emit_all(self, cls: type[stablehlo.HloOp], *operands: Tensor, **properties: Any) -> list[Tensor]:
        return self.insert(cls(*map(self.value_of, operands), **properties))

    def emit(self, cls: type[stablehlo.HloOp], *operands: Tensor, **properties: Any) -> Tensor:
        """Any op with one result, as the dialect has it: no broadcasting, and no numbers for tensors."""
        return self.emit_all(cls, *operands, **properties)[0]

    def constant(self, value: Operand, dtype: DTypeLike | None = None) -> Tensor:
        """A tensor stays as it is. With no `dtype`, Python's numbers are 32 bits wide."""
        if isinstance(value, Tensor):
            return value
        array: Array = np.asarray(value)
        if dtype is None and not isinstance(value, np.ndarray | np.generic):
            dtype = {"i": np.int32, "f": np.float32, "c": np.complex64}.get(array.dtype.kind)
        if dtype is not None:
            with np.errstate(all="ignore"):
                array = array.astype(dtype, copy=False)
        return Tensor(cast("Hlo", self), types.tensor_type(array.shape, element_of(array.dtype)), None, array)

    def alike(self, *operands: Operand) -> list[Tensor]:
        """Each as a tensor. Numbers and arrays take the element type of the first tensor."""
        tensors = [each for each in operands if isinstance(each, Tensor)]
        dtype = (tensors[0] if tensors else self.constant(operands[0])).dtype
        return [self.constant(each, dtype) for each in operands]

    def value_of(self, x: Tensor) -> SSAValue:
        if x.value is not None:
            if x.is_opaque:
                raise Blocked(f"an operand has the type '{x.type}'")
            return x.value
        if x.bounded is not None:
            raise DependsOnData(x.bounded.size)
        if x.constant is None or x.is_opaque:
            raise Contradiction(f"StableHLO has no values of type '{x.type}'")
        scope = next(scope for scope in reversed(self.scopes) if scope.is_isolated)
        if x not in scope.constants:
            held = arrays.from_array(x.constant, types.element_type(x.type))
            if held not in scope.constants:
                scope.block.add_op(op := stablehlo.ConstantOp(value=held, location=self.location))
                scope.constants[held] = op.output
            scope.constants[x] = scope.constants[held]
        return scope.constants[x]

    def give_up(
        self,
        cause: Exception,
        operands: Sequence[Tensor],
        result_types: Sequence[Attribute],
        *,
        has_effects: bool = False,
    ) -> list[Tensor]:
        if self.source is None:
            raise CompileError(str(cause))
        values = [each.value for each in operands if each.value is not None]
        op = Unconverted.create(operands=values, result_types=[*map(storage_type, result_types)])
        op.source, op.cause, op.has_effects = self.source, cause, has_effects
        self.unconverted.append(op)
        return self.insert(op)

    def passed_on(self, x: Tensor) -> SSAValue:
        """As `value_of`, for what a region yields or a loop carries, which may turn out not to be needed."""
        try:
            return self.value_of(x) if x.value is None else x.value
        except Contradiction as cause:
            return self.passed_on(self.give_up(cause, (), [x.type])[0])

    @contextmanager
    def inside(self, scope: Scope) -> Generator[list[Tensor]]:
        """Build in another block, whose arguments it gives."""
        self.scopes.append(scope)
        try:
            yield [self.wrap(argument) for argument in scope.block.args]
        except BaseException:
            scope.block.drop_all_references()
            raise
        finally:
            self.scopes.pop()

    def end(self, values: Sequence[SSAValue]) -> Region:
        self.insert(stablehlo.ReturnOp.create(operands=values))
        return Region(self.scopes[-1].block)

    def scalar_region(self, function: Computation, like: Sequence[Tensor]) -> Region:
        """A reducer or a comparator. It takes a scalar for each of `like`, and uses no other tensor."""
        block = Block(arg_types=[types.with_shape(each.type, ()) for each in like])
        with self.inside(Scope(block, is_isolated=True)) as arguments:
            return self.end([self.value_of(self.constant(each)) for each in several(function(*arguments))])
