"""Stacks and TensorArrays, which are resources."""

from dataclasses import dataclass, field

import numpy as np
from xdsl.ir import Operation

from ..dialects.tf_type import Shape
from ..ir.arrays import Array
from ..kernels.shapes import zeros
from ..kernels.table import ints, require, scalar
from .items import NumpyType, pieces, rows, stacked, unwritten_shape
from .program import stateful
from .state import Context, Value, boxed, unboxed

_FLOW = np.zeros((), np.float32)


@dataclass(eq=False)
class Stack:
    limit: int
    items: list[Array] = field(default_factory=list[Array])


@stateful("StackV2")
def stack(context: Context, op: Operation, limit: Value) -> Value:
    return boxed(Stack(scalar(limit)))


@stateful("StackPushV2")
def push(context: Context, op: Operation, handle: Value, value: Value) -> Value:
    target = unboxed(handle, Stack)
    require(len(target.items) != target.limit, f"the stack is full at {target.limit} elements")
    target.items.append(context.tensor(value))
    return target.items[-1]


@stateful("StackPopV2")
def pop(context: Context, op: Operation, handle: Value) -> Value:
    require(unboxed(handle, Stack).items, "the stack is empty")
    return unboxed(handle, Stack).items.pop()


@stateful("StackCloseV2", "TensorArrayCloseV3")
def close(context: Context, op: Operation, handle: Value) -> None:
    return None


@dataclass(eq=False)
class TensorArray:
    size: int
    shape: Shape
    grows: bool = False
    clears: bool = False
    forward: "TensorArray | None" = None
    """The array that this is a gradient of. Writes to one place of a gradient add up."""
    items: dict[int, Array] = field(default_factory=dict[int, Array])
    read: set[int] = field(default_factory=set[int])
    gradients: dict[str, "TensorArray"] = field(default_factory=dict[str, "TensorArray"])

    def put(self, index: int, value: Array) -> None:
        require(index >= 0 and (self.grows or index < self.size), f"index {index} is not below {self.size}")
        require(self.forward or index not in self.items, f"element {index} is written twice")
        self.items[index] = np.asarray(self.items[index] + value) if index in self.items else value
        self.size = max(self.size, index + 1)

    def get(self, index: int, dtype: NumpyType, shape: Shape = None) -> Array:
        require(0 <= index < self.size, f"index {index} is not below {self.size}")
        require(not self.clears or index not in self.read, f"element {index} was cleared by an earlier read")
        if index in self.items:
            self.read.add(index)
            return self.items[index]
        like = (self.forward or self).items.get(index, next(iter(self.items.values()), None))
        return zeros(unwritten_shape(self.shape, shape) if like is None else like.shape, dtype)


@stateful("TensorArrayV3")
def tensor_array(
    context: Context,
    op: Operation,
    size: Value,
    *,
    element_shape: Shape,
    dynamic_size: bool,
    clear_after_read: bool,
) -> list[Value]:
    require(scalar(size) >= 0, "the size must not be negative")
    return [
        np.repeat(boxed(TensorArray(scalar(size), element_shape, dynamic_size, clear_after_read)), 2),
        _FLOW,
    ]


@stateful("TensorArrayGradV3")
def array_gradient(
    context: Context, op: Operation, handle: Value, flow: Value, *, source: str
) -> list[Value]:
    array = unboxed(handle, TensorArray)
    gradient = array.gradients.setdefault(source, TensorArray(array.size, array.shape, forward=array))
    return [np.repeat(boxed(gradient), 2), flow]


@stateful("TensorArrayWriteV3", "TensorArrayScatterV3")
def array_write(
    context: Context, op: Operation, handle: Value, at: Value, value: Value, flow: Value
) -> Value:
    value = context.tensor(value)
    for index, item in zip(ints(at), rows(value) if "Scatter" in op.name else [value], strict=True):
        unboxed(handle, TensorArray).put(index, item)
    return flow


@stateful("TensorArraySplitV3")
def array_split(
    context: Context, op: Operation, handle: Value, value: Value, lengths: Value, flow: Value
) -> Value:
    for index, item in enumerate(pieces(value, lengths)):
        unboxed(handle, TensorArray).put(index, item)
    return flow


@stateful("TensorArrayReadV3")
def array_read(
    context: Context, op: Operation, handle: Value, index: Value, _: Value, *, result_dtype: NumpyType
) -> Value:
    return unboxed(handle, TensorArray).get(scalar(index), result_dtype)


@stateful("TensorArrayGatherV3")
def array_gather(
    context: Context,
    op: Operation,
    handle: Value,
    at: Value,
    _: Value,
    *,
    element_shape: Shape,
    result_dtype: NumpyType,
) -> Value:
    array = unboxed(handle, TensorArray)
    items: list[Array | None] = [array.get(index, result_dtype, element_shape) for index in ints(at)]
    return stacked(items, result_dtype, array.shape, element_shape)


@stateful("TensorArrayConcatV3")
def array_concat(
    context: Context,
    op: Operation,
    handle: Value,
    _: Value,
    *,
    element_shape_except0: Shape,
    result_dtype: NumpyType,
) -> list[Value]:
    array = unboxed(handle, TensorArray)
    items = [array.get(index, result_dtype) for index in range(array.size)]
    whole = (
        np.concatenate(items) if items else zeros([0, *unwritten_shape(element_shape_except0)], result_dtype)
    )
    return [whole, np.array([len(item) for item in items])]


@stateful("TensorArraySizeV3")
def array_size(context: Context, op: Operation, handle: Value, _: Value) -> int:
    return unboxed(handle, TensorArray).size
