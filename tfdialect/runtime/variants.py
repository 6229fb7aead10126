"""TensorLists and Optionals, which are values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from xdsl.ir import Operation

from ..dialects.tf_type import Shape
from ..ir import types
from ..ir.arrays import Array
from ..kernels.shapes import zeros
from ..kernels.table import ints, numpy_type_of, require, scalar
from .items import NumpyType, pieces, rows, stacked, unwritten_shape
from .program import REWRAPPERS, Program, Step, stateful
from .state import Context, Value, boxed, unboxed

_NO_COUNT = np.zeros((), np.int32)


class TensorList:
    """A list that never changes. A new version takes over the storage, and the old one keeps the difference.

    So a loop that sets one element in each iteration takes linear time.
    """

    def __init__(self, shape: Shape, length: int, storage: dict[int, Array | None]):
        self.shape, self.length = shape, length
        self._storage = storage
        self._undo: tuple[TensorList, int, Array | None] | None = None

    def _own(self) -> dict[int, Array | None]:
        path: list[TensorList] = [self]
        while (undo := path[-1]._undo) is not None:
            path.append(undo[0])
        for older in reversed(path[:-1]):
            assert older._undo is not None
            newer, index, item = older._undo
            newer._undo, older._undo = (older, index, self._storage.get(index)), None
            self._storage[index] = item
        return self._storage

    def get(self, index: int) -> Array | None:
        require(0 <= index < self.length, f"index {index} is not below {self.length}")
        return self._own().get(index)

    def items(self) -> list[Array | None]:
        return list(map(self._own().get, range(self.length)))

    def with_item(self, index: int, item: Array | None, length: int) -> "TensorList":
        storage = self._own()
        newer = TensorList(self.shape, length, storage)
        self._undo, storage[index] = (newer, index, storage.get(index)), item
        return newer


def _shape_in(value: Array) -> Shape:
    return None if value.ndim == 0 else tuple(None if size < 0 else size for size in ints(value))


def list_of(shape: Shape, items: list[Any]) -> Value:
    return boxed(TensorList(shape, len(items), dict(enumerate(items))))


@stateful("EmptyTensorList", "TensorListReserve")
def new_list(context: Context, op: Operation, shape: Value, count: Value) -> Value:
    length = scalar(count) if op.name == "tf.TensorListReserve" else 0
    require(length >= 0, "the length must not be negative")
    return boxed(TensorList(_shape_in(shape), length, {}))


@stateful("TensorListFromTensor")
def list_from_tensor(context: Context, op: Operation, value: Value, shape: Value) -> Value:
    return list_of(_shape_in(shape), rows(value))


@stateful("TensorListPushBack")
def list_push(context: Context, op: Operation, handle: Value, item: Value) -> Value:
    old = unboxed(handle, TensorList)
    return boxed(old.with_item(old.length, item, old.length + 1))


@stateful("TensorListPopBack")
def list_pop(context: Context, op: Operation, handle: Value, shape: Value) -> list[Value]:
    old = unboxed(handle, TensorList)
    dtype = numpy_type_of(op.results[1].type) or np.dtype(np.float32)
    item = list_get(context, op, handle, np.array(old.length - 1), shape, result_dtype=dtype)
    return [boxed(old.with_item(old.length - 1, None, old.length - 1)), item]


@stateful("TensorListSetItem")
def list_set(
    context: Context,
    op: Operation,
    handle: Value,
    at: Value,
    item: Value,
    *,
    resize_if_index_out_of_bounds: bool,
) -> Value:
    old, index = unboxed(handle, TensorList), scalar(at)
    fits = index < old.length or resize_if_index_out_of_bounds
    require(index >= 0 and fits, f"index {index} is not below {old.length}")
    return boxed(old.with_item(index, item, max(old.length, index + 1)))


@stateful("TensorListGetItem")
def list_get(
    context: Context, op: Operation, handle: Value, at: Value, shape: Value, *, result_dtype: NumpyType
) -> Value:
    source = unboxed(handle, TensorList)
    if (item := source.get(scalar(at))) is not None:
        return item
    written = next((each.shape for each in source.items() if each is not None), None)
    return zeros(unwritten_shape(source.shape, _shape_in(shape), written), result_dtype)


@stateful("TensorListStack")
def list_stack(
    context: Context, op: Operation, handle: Value, shape: Value, *, result_dtype: NumpyType
) -> Value:
    source = unboxed(handle, TensorList)
    return stacked(source.items(), result_dtype, source.shape, _shape_in(shape))


@stateful("TensorListGather")
def list_gather(
    context: Context, op: Operation, handle: Value, at: Value, shape: Value, *, result_dtype: NumpyType
) -> Value:
    source = unboxed(handle, TensorList)
    return stacked(list(map(source.get, ints(at))), result_dtype, source.shape, _shape_in(shape))


@stateful("TensorListScatterIntoExistingList")
def list_scatter(context: Context, op: Operation, handle: Value, value: Value, at: Value) -> Value:
    result = unboxed(handle, TensorList)
    for index, item in zip(ints(at), rows(value), strict=True):
        require(index >= 0, "an index is negative")
        result = result.with_item(index, item, max(result.length, index + 1))
    return boxed(result)


@stateful("TensorListScatter", "TensorListScatterV2")
def list_scatter_new(
    context: Context, op: Operation, value: Value, at: Value, shape: Value, count: Value = _NO_COUNT
) -> Value:
    return list_scatter(
        context, op, boxed(TensorList(_shape_in(shape), max(int(scalar(count)), 0), {})), value, at
    )


@stateful("TensorListSplit")
def list_split(context: Context, op: Operation, value: Value, shape: Value, lengths: Value) -> Value:
    return list_of(_shape_in(shape), pieces(value, lengths))


@stateful("TensorListConcat", "TensorListConcatV2")
def list_concat(context: Context, op: Operation, handle: Value, *_: Value) -> list[Value]:
    source = unboxed(handle, TensorList)
    items = [np.zeros(unwritten_shape(source.shape)) if item is None else item for item in source.items()]
    whole = (
        np.concatenate(items) if items else np.zeros([0, *unwritten_shape(source.shape and source.shape[1:])])
    )
    return [whole, np.array([len(item) for item in items])]


@stateful("TensorListResize")
def list_resize(context: Context, op: Operation, handle: Value, size: Value) -> Value:
    source, length = unboxed(handle, TensorList), scalar(size)
    require(length >= 0, "the length must not be negative")
    return boxed(TensorList(source.shape, length, dict(enumerate(source.items()[:length]))))


@stateful("TensorListLength")
def list_length(context: Context, op: Operation, handle: Value) -> int:
    return unboxed(handle, TensorList).length


@stateful("TensorListElementShape")
def list_element_shape(context: Context, op: Operation, handle: Value) -> Value:
    shape = unboxed(handle, TensorList).shape
    return np.array(-1 if shape is None else [-1 if size is None else size for size in shape])


@dataclass(frozen=True)
class Optional:
    values: tuple[Array, ...] | None


@stateful("OptionalFromValue", "OptionalNone")
def optional(context: Context, op: Operation, *values: Value) -> Value:
    return boxed(Optional(values if op.name == "tf.OptionalFromValue" else None))


@stateful("OptionalHasValue")
def optional_has_value(context: Context, op: Operation, handle: Value) -> bool:
    return unboxed(handle, Optional).values is not None


@stateful("OptionalGetValue")
def optional_value(context: Context, op: Operation, handle: Value) -> Value:
    values = unboxed(handle, Optional).values
    require(values is not None, "the optional has no value")
    return values


def _sum(values: Sequence[Array | None], scale: int) -> Array | None:
    """`scale` times the sum of tensors, or of the tensors inside variants. One that is missing is zero."""
    present = [value for value in values if value is not None]
    if not present or not present[0].dtype.hasobject:
        return (
            np.asarray(reduce(np.add, present) if scale else np.zeros_like(present[0])) if present else None
        )
    if isinstance(present[0].item(), Optional):
        parts = [each for value in present if (each := unboxed(value, Optional).values) is not None]
        sums = [_sum(group, scale) for group in zip(*parts, strict=True)]
        return boxed(Optional(tuple(each for each in sums if each is not None) if parts else None))
    lists = [unboxed(value, TensorList) for value in present]
    groups = zip(*(each.items() for each in lists), strict=True)
    return list_of(lists[0].shape, [_sum(group, scale) for group in groups])


def _on_variants(program: Program, step: Step) -> Step:
    """Gradients add up and clear lists and optionals."""
    scale = {"tf.AddN": 1, "tf.ZerosLike": 0}.get(step.op.name)
    if scale is None or not types.is_variant(step.op.results[0].type):
        return step

    def call(context: Context, inputs: list[Value]) -> list[Value]:
        return [_sum(inputs, scale)]

    return Step(step.op, step.operands, call)


REWRAPPERS.insert(0, _on_variants)
