"""Stacks and TensorArrays, which are resources. Before V3, and a stack before V2, a handle is two strings."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.effects import Effect, Effects
from ..dialects.inference import Inferred
from ..dialects.tf_type import Shape
from ..ir import attrs, dims, types
from ..ir.arrays import Array, NumpyType, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..runtime.state import Context, boxed, unboxed
from .list_values import concatenated, pieces, rows, stacked, unwritten_shape
from .support import ints, scalar, zeros

_MAKES = Effects(Effect.DISTINCT | Effect.PER_STEP)
_READS = Effects(Effect.PER_STEP, writes_handles=False)
_WRITES = Effects(Effect.PER_STEP, writes_handles=True)
"""Reading an element clears it, so that counts too."""
_BY_NAME = Effects(Effect.PER_STEP, writes=("array by name",))


@dataclass(eq=False)
class Stack:
    limit: int
    items: list[Array] = field(default_factory=list[Array])


def _stack(context: Context, *limit: Array) -> Array:
    return boxed(Stack(scalar(limit[0]))) if limit else np.repeat(boxed(Stack(-1)), 2)


def _push(context: Context, handle: Array, item: Array) -> Array:
    target = unboxed(handle, Stack)
    require(len(target.items) != target.limit, f"the stack is full at {target.limit} elements")
    target.items.append(item)
    return item


def _pop(context: Context, handle: Array) -> Array:
    require(unboxed(handle, Stack).items, "the stack is empty")
    return unboxed(handle, Stack).items.pop()


def _close(context: Context, handle: Array) -> None:
    return None


define("Stack StackV2", infer="-> [2]", execute=_stack, effects=_MAKES)
define("StackPushV2", infer="_ *s -> *s", execute=_push, effects=_WRITES)
define("StackPush", infer="_ *s -> *s", execute=_push, effects=_BY_NAME)
define("StackPopV2", execute=_pop, effects=_WRITES)
define("StackPop", execute=_pop, effects=_BY_NAME)
define("StackCloseV2 TensorArrayCloseV3", execute=_close, effects=_WRITES)
define("StackClose TensorArrayClose TensorArrayCloseV2", execute=_close, effects=_BY_NAME)


@dataclass(eq=False)
class TensorArray:
    size: int
    shape: Shape
    grows: bool = False
    clears: bool = False
    forward: TensorArray | None = None
    """The array that this is a gradient of. Writes to one place of a gradient add up."""
    leading: tuple[int, ...] = ()
    """The sizes that an element has before those of the forward array's."""
    items: dict[int, Array] = field(default_factory=dict[int, Array])
    read: set[int] = field(default_factory=set[int])
    gradients: dict[str, TensorArray] = field(default_factory=dict)

    def put(self, indices: list[int], items: list[Array]) -> Array:
        """Gives the flow, which only orders the ops."""
        for index, item in zip(indices, items, strict=True):
            require(
                index >= 0 and (self.grows or index < self.size), f"index {index} is not below {self.size}"
            )
            require(self.forward or index not in self.items, f"element {index} is written twice")
            self.items[index] = np.asarray(self.items[index] + item) if index in self.items else item
            self.size = max(self.size, index + 1)
        return np.zeros((), np.float32)

    def get(self, index: int, dtype: NumpyType, shape: Shape = None) -> Array:
        require(0 <= index < self.size, f"index {index} is not below {self.size}")
        require(not self.clears or index not in self.read, f"element {index} was cleared by an earlier read")
        if index in self.items:
            self.read.add(index)
            return self.items[index]
        if self.forward and index in self.forward.items:
            return zeros((*self.leading, *self.forward.items[index].shape), dtype)
        like = next(iter(self.items.values()), None)
        return zeros(unwritten_shape(self.shape, shape) if like is None else like.shape, dtype)

    def as_results(self, count: int) -> list[Array]:
        return [np.repeat(boxed(self), 2), self.put([], [])][:count]


def _infer_array(size: Fact, *, element_shape: Shape, op: tf.TFOp) -> Inferred:
    element = attrs.get(op, "dtype")
    return [Fact((2,), (types.with_shape(element, element_shape),) if element else ()), ()]


def _array(
    context: Context,
    size: Array,
    *,
    element_shape: Shape,
    dynamic_size: bool,
    clear_after_read: bool,
    result_count: int,
) -> list[Array]:
    require(scalar(size) >= 0, "the size must not be negative")
    return TensorArray(scalar(size), element_shape, dynamic_size, clear_after_read).as_results(result_count)


define("TensorArrayV3", infer=_infer_array, execute=_array, effects=_MAKES)
define("TensorArray TensorArrayV2", infer="-> [2]", execute=_array, effects=_MAKES)


def _infer_gradient(handle: Fact, flow: Fact) -> Inferred:
    return [Fact((2,), handle.subtypes), ()]


def _gradient(
    context: Context, handle: Array, flow: Array, *prefix: Array, source: str, result_count: int
) -> list[Array]:
    array, leading = unboxed(handle, TensorArray), tuple(size for each in prefix for size in ints(each))
    made = TensorArray(array.size, dims.concat(leading, array.shape), forward=array, leading=leading)
    return array.gradients.setdefault(source, made).as_results(result_count)


define("TensorArrayGradV3", infer=_infer_gradient, execute=_gradient, effects=_WRITES)
define("TensorArrayGradWithShape", infer="-> [2] []", execute=_gradient, effects=_WRITES)
define("TensorArrayGrad TensorArrayGradV2", infer="-> [2]", execute=_gradient, effects=_BY_NAME)


def _write(context: Context, handle: Array, index: Array, item: Array, flow: Array) -> Array:
    return unboxed(handle, TensorArray).put([scalar(index)], [item])


def _scatter(context: Context, handle: Array, indices: Array, tensor: Array, flow: Array) -> Array:
    return unboxed(handle, TensorArray).put(ints(indices), rows(tensor))


def _unpack(context: Context, handle: Array, tensor: Array, flow: Array) -> Array:
    return unboxed(handle, TensorArray).put(list(range(len(tensor))), rows(tensor))


def _split(context: Context, handle: Array, tensor: Array, lengths: Array, flow: Array) -> Array:
    return unboxed(handle, TensorArray).put(list(range(len(lengths))), pieces(tensor, lengths))


define("TensorArrayWriteV3", infer="-> []", execute=_write, effects=_WRITES)
define("TensorArrayWrite TensorArrayWriteV2", infer="-> []", execute=_write, effects=_BY_NAME)
define("TensorArrayScatterV3", infer="-> []", execute=_scatter, effects=_WRITES)
define("TensorArrayScatter TensorArrayScatterV2", infer="-> []", execute=_scatter, effects=_BY_NAME)
define("TensorArrayUnpack", infer="-> []", execute=_unpack, effects=_BY_NAME)
define("TensorArraySplitV3", infer="-> []", execute=_split, effects=_WRITES)
define("TensorArraySplit TensorArraySplitV2", infer="-> []", execute=_split, effects=_BY_NAME)


def _infer_read(handle: Fact, index: Fact, flow: Fact) -> Inferred:
    return handle.inner_shape


def _read(context: Context, handle: Array, index: Array, flow: Array, *, result_dtype: NumpyType) -> Array:
    return unboxed(handle, TensorArray).get(scalar(index), result_dtype)


def _infer_gather(handle: Fact, indices: Fact, flow: Fact, *, element_shape: Shape) -> Inferred:
    return dims.concat(dims.with_rank(indices.shape, 1), dims.merge(handle.inner_shape, element_shape))


def _gather(
    context: Context, handle: Array, *rest: Array, element_shape: Shape, result_dtype: NumpyType
) -> Array:
    array = unboxed(handle, TensorArray)
    indices = ints(rest[0]) if len(rest) > 1 else range(array.size)
    items = [array.get(index, result_dtype, element_shape) for index in indices]
    return stacked(items, result_dtype, array.shape, element_shape)


def _concat(
    context: Context, handle: Array, flow: Array, *, element_shape_except0: Shape, result_dtype: NumpyType
) -> list[Array]:
    array = unboxed(handle, TensorArray)
    items = [array.get(index, result_dtype) for index in range(array.size)]
    return concatenated(items, result_dtype, element_shape_except0)


def _size(context: Context, handle: Array, flow: Array) -> int:
    return unboxed(handle, TensorArray).size


define("TensorArrayReadV3", infer=_infer_read, execute=_read, effects=_WRITES)
define("TensorArrayRead TensorArrayReadV2", execute=_read, effects=_BY_NAME)
define("TensorArrayGatherV3", infer=_infer_gather, execute=_gather, effects=_WRITES)
define("TensorArrayGather TensorArrayGatherV2", infer=_infer_gather, execute=_gather, effects=_BY_NAME)
define("TensorArrayPack", execute=_gather, effects=_BY_NAME)
define("TensorArrayConcatV3", infer="-> _ [?]", execute=_concat, effects=_READS)
define("TensorArrayConcat TensorArrayConcatV2", infer="-> _ [?]", execute=_concat, effects=_BY_NAME)
define("TensorArraySizeV3", infer="-> []", execute=_size, effects=_READS)
define("TensorArraySize TensorArraySizeV2", infer="-> []", execute=_size, effects=_BY_NAME)
