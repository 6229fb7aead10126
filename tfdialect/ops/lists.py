"""TensorLists and Optionals, which are values. The subtype of a list is the type of its elements."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from xdsl.ir import Attribute, SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.inference import Inferred
from ..dialects.tf_type import Shape
from ..ir import arrays, attrs, dims, facts, types
from ..ir.arrays import Array, NumpyType, np
from ..ir.dims import Size, require
from ..ir.facts import Fact, ListFact
from ..ir.traversal import users
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from ..runtime.state import boxed, unboxed
from .list_values import Optional, TensorList, concatenated, list_of, pieces, rows, stacked, unwritten_shape
from .shapes import shape_constant
from .support import ints, scalar, zeros

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


def _shape_in(value: Array) -> Shape:
    return None if value.ndim == 0 else tuple(None if size < 0 else size for size in ints(value))


def _sized(shape: Shape, length: int, items: list[Array | None]) -> Array:
    require(length >= 0, "the length must not be negative")
    return boxed(TensorList(shape, length, dict(enumerate(items[:length]))))


def _verify_shape(element_shape: SSAValue) -> None:
    require(values.rank(element_shape) in (None, 0, 1), "requires element_shape operand to be 0D/1D tensor")


def _verify_new(element_shape: SSAValue, count: SSAValue, *, op: tf.TFOp) -> None:
    has_subtype = len(types.subtypes(op.results[0].type)) == 1
    require(has_subtype, "must have exactly one subtype in the result variant type")
    _verify_shape(element_shape)
    name = "num_elements" if isinstance(op, tf.TensorListReserveOp) else "max_num_elements"
    require(values.rank(count) in (None, 0), f"requires {name} operand to be 0D tensor")


def _new(op: tf.TFOp, element_shape: Fact, length: Size, *written: Shape) -> Fact:
    stated = types.subtypes(op.results[0].type) or (attrs.get(op, "element_dtype"),)
    element = types.plain_element(op.operands[0].type) if written else stated[0]
    subtypes = (types.with_shape(element, element_shape.as_shape),) if element else ()
    return Fact((), subtypes, None, ListFact(length, written))


def _changed(source: Fact, length: Size, *written: Shape) -> Fact:
    old = source.as_list
    return Fact(
        (), source.subtypes, None, old and old.joined(ListFact(None, written))._replace(length=length)
    )


def _length(source: Fact) -> Size:
    return source.as_list and source.as_list.length


def _grown(length: Size, indices: Fact) -> Size:
    known = indices.ints
    return None if length is None or known is None else max([length, *(index + 1 for index in known)])


def _read(source: Fact, asked: Fact, *leading: Size) -> Fact:
    """Elements of a list. One that is not set has the shape that is declared, asked for, or set elsewhere."""
    if not types.shapes_compatible(source.inner_shape, asked.as_shape):
        return Fact(None)
    shape = dims.merge(source.inner_shape, asked.as_shape)
    if source.as_list is not None and (shape is None or None in shape):
        is_open = asked.shape == () or -1 in (asked.entries or ())
        if not source.as_list.written and is_open:
            return facts.NEVER
        for written in source.as_list.written:
            if types.shapes_compatible(shape, written):
                shape = dims.merge(shape, written) if is_open else shape
            else:
                shape = types.join_shapes(shape, written)
    inner = facts.of_type(source.subtypes[0]).subtypes if source.subtypes and not leading else ()
    return Fact(dims.concat(leading, shape), inner)


def _infer_empty(element_shape: Fact, count: Fact, *, op: tf.TFOp) -> Inferred:
    return _new(op, element_shape, count.as_size if isinstance(op, tf.TensorListReserveOp) else 0)


def _empty(element_shape: Array, count: Array, *, op: tf.TFOp) -> Array:
    return _sized(
        _shape_in(element_shape), scalar(count) if isinstance(op, tf.TensorListReserveOp) else 0, []
    )


define("EmptyTensorList TensorListReserve", verify=_verify_new, infer=_infer_empty, compute=_empty)


@pattern
def list_item_to_gather(op: tf.TensorListFromTensorOp, rw: Rewriter) -> Outcome:
    readers = users(op.output_handle)
    if all(isinstance(each, tf.TensorListGetItemOp) for each in readers) and not rw.reads_variable(op):
        for reader in readers:
            at = rw.at(reader)
            at.replace(at.GatherV2(op.tensor, reader.operands[1], at.constant(0), batch_dims=0))


def _infer_from_tensor(tensor: Fact, element_shape: Fact, *, op: tf.TFOp) -> Inferred:
    return _new(op, element_shape, tensor.size(0), dims.tail(tensor.shape))


def _from_tensor(tensor: Array, element_shape: Array) -> Array:
    return list_of(_shape_in(element_shape), rows(tensor))


define("TensorListFromTensor", infer=_infer_from_tensor, compute=_from_tensor, patterns=[list_item_to_gather])


def _infer_split(tensor: Fact, element_shape: Fact, lengths: Fact, *, op: tf.TFOp) -> Inferred:
    sizes = set(lengths.entries or ())
    part = dims.concat((sizes.pop() if len(sizes) == 1 else None,), dims.tail(tensor.shape))
    return _new(op, element_shape, lengths.size(0), part)


def _split(tensor: Array, element_shape: Array, lengths: Array) -> Array:
    return list_of(_shape_in(element_shape), pieces(tensor, lengths))


define("TensorListSplit", infer=_infer_split, compute=_split)


def _infer_push(source: Fact, item: Fact) -> Inferred:
    return _changed(source, dims.total([_length(source), 1]), item.shape)


def _push(handle: Array, item: Array) -> Array:
    old = unboxed(handle, TensorList)
    return boxed(old.with_item(old.length, item, old.length + 1))


def _infer_push_batch(sources: Fact, items: Fact) -> Inferred:
    return Fact(sources.shape, sources.subtypes)


define("TensorListPushBack", infer=_infer_push, compute=_push)
define("TensorListPushBackBatch", infer=_infer_push_batch)


def _infer_pop(source: Fact, asked: Fact) -> Inferred:
    if (length := _length(source)) == 0:
        return facts.NEVER
    item = _read(source, asked) if source.as_list else Fact(source.inner_shape)
    return [_changed(source, dims.total([length, -1])), item]


def _pop(handle: Array, asked: Array, *, op: tf.TensorListPopBackOp) -> list[Array]:
    old, dtype = unboxed(handle, TensorList), arrays.numpy_type(op.tensor.type)
    item = _get(handle, np.array(old.length - 1), asked, result_dtype=dtype)
    return [boxed(old.with_item(old.length - 1, None, old.length - 1)), item]


define("TensorListPopBack", infer=_infer_pop, compute=_pop)


def _infer_set(source: Fact, index: Fact, item: Fact, *, resize_if_index_out_of_bounds: bool) -> Inferred:
    length = _length(source)
    return _changed(source, _grown(length, index) if resize_if_index_out_of_bounds else length, item.shape)


def _set(handle: Array, at: Array, item: Array, *, resize_if_index_out_of_bounds: bool) -> Array:
    old, index = unboxed(handle, TensorList), scalar(at)
    fits = index < old.length or resize_if_index_out_of_bounds
    require(index >= 0 and fits, f"index {index} is not below {old.length}")
    return boxed(old.with_item(index, item, max(old.length, index + 1)))


define("TensorListSetItem", infer=_infer_set, compute=_set)


def _infer_get(source: Fact, index: Fact, asked: Fact) -> Inferred:
    return _read(source, asked)


def _get(handle: Array, index: Array, asked: Array, *, result_dtype: NumpyType) -> Array:
    source = unboxed(handle, TensorList)
    if (item := source.get(scalar(index))) is not None:
        return item
    written = next((each.shape for each in source.items() if each is not None), None)
    return zeros(unwritten_shape(source.shape, _shape_in(asked), written), result_dtype)


define("TensorListGetItem", infer=_infer_get, compute=_get)


def _verify_stack(handle: SSAValue, element_shape: SSAValue) -> None:
    _verify_shape(element_shape)


def _infer_stack(source: Fact, asked: Fact, *, num_elements: int) -> Inferred:
    return _read(source, asked, _length(source) if num_elements < 0 else num_elements)


def _stack(handle: Array, asked: Array, *, result_dtype: NumpyType) -> Array:
    source = unboxed(handle, TensorList)
    return stacked(source.items(), result_dtype, source.shape, _shape_in(asked))


define("TensorListStack", verify=_verify_stack, infer=_infer_stack, compute=_stack)


def _infer_gather(source: Fact, indices: Fact, asked: Fact) -> Inferred:
    return _read(source, asked, *dims.with_rank(indices.shape, 1))


def _gather(handle: Array, indices: Array, asked: Array, *, result_dtype: NumpyType) -> Array:
    source = unboxed(handle, TensorList)
    return stacked(list(map(source.get, ints(indices))), result_dtype, source.shape, _shape_in(asked))


define("TensorListGather", infer=_infer_gather, compute=_gather)


def _infer_scatter_into(source: Fact, tensor: Fact, indices: Fact) -> Inferred:
    return _changed(source, _grown(_length(source), indices), dims.tail(tensor.shape))


def _scatter_into(handle: Array, tensor: Array, indices: Array) -> Array:
    result = unboxed(handle, TensorList)
    for index, item in zip(ints(indices), rows(tensor), strict=True):
        require(index >= 0, "an index is negative")
        result = result.with_item(index, item, max(result.length, index + 1))
    return boxed(result)


def _infer_scatter(tensor: Fact, indices: Fact, element_shape: Fact, *count: Fact, op: tf.TFOp) -> Inferred:
    least = count[0].scalar if count else 0
    return _new(op, element_shape, _grown(least and max(least, 0), indices), dims.tail(tensor.shape))


def _scatter(tensor: Array, indices: Array, element_shape: Array, *count: Array) -> Array:
    return _scatter_into(_sized(_shape_in(element_shape), max([0, *map(scalar, count)]), []), tensor, indices)


define("TensorListScatterIntoExistingList", infer=_infer_scatter_into, compute=_scatter_into)
define("TensorListScatter TensorListScatterV2", infer=_infer_scatter, compute=_scatter)


def _infer_concat(source: Fact, *given: Fact) -> Inferred:
    if source.as_list is None:
        return [dims.concat((None,), dims.tail(source.inner_shape)), (None,)]
    if not source.as_list.written and not any(each.as_shape for each in given[:1]) and not source.inner_shape:
        return facts.NEVER
    part, length = _read(source, facts.SCALAR).shape, _length(source)
    # The leading sizes that are given stand for those of elements that are not set.
    is_regular = not given or given[-1].shape == (0,)
    size = dims.product([length, dims.size_at(part, 0) if is_regular else None])
    row = dims.tail(part) if source.as_list.written else dims.tail(given[0].as_shape if given else part)
    return [dims.concat((size,), row), (length,)]


def _concat(
    handle: Array, *given: Array, element_shape: Shape = None, result_dtype: NumpyType
) -> list[Array]:
    source, asked = unboxed(handle, TensorList), _shape_in(given[0]) if given else element_shape
    written = next((each.shape for each in source.items() if each is not None), None)
    leading: list[Size] = [*(ints(given[1]) if given else ()), *[None] * source.length]
    items = [
        zeros(unwritten_shape(source.shape, asked, written and (size, *written[1:]), written), result_dtype)
        if item is None
        else item
        for item, size in zip(source.items(), leading, strict=False)
    ]
    return concatenated(items, result_dtype, dims.tail(source.shape), dims.tail(asked))


define("TensorListConcat TensorListConcatV2", infer=_infer_concat, compute=_concat)


def _infer_resize(source: Fact, size: Fact) -> Inferred:
    return _changed(source, size.as_size)


def _resize(handle: Array, size: Array) -> Array:
    source = unboxed(handle, TensorList)
    return _sized(source.shape, scalar(size), source.items())


define("TensorListResize", infer=_infer_resize, compute=_resize)


def _infer_length(source: Fact) -> Inferred:
    return facts.with_items((), [_length(source)])


def _list_length(handle: Array) -> int:
    return unboxed(handle, TensorList).length


define("TensorListLength", infer=_infer_length, compute=_list_length)


@pattern
def known_shape_in_handle(op: tf.TensorListElementShapeOp, rw: Rewriter) -> Outcome:
    if len(held := types.subtypes(op.input_handle.type)) == 1:
        return shape_constant(held[0], rw.type)


def _element_shape(handle: Array) -> Array:
    shape = unboxed(handle, TensorList).shape
    return np.array(-1 if shape is None else [-1 if size is None else size for size in shape])


define("TensorListElementShape", compute=_element_shape, folds=[known_shape_in_handle])
define("EmptyTensorMap TensorMapErase TensorMapHasKey TensorMapInsert TensorMapSize", infer="-> []")


def _infer_optional(*components: Fact, op: tf.TFOp) -> Inferred:
    held: list[Attribute] = [types.plain_element(type_) for type_ in op.operand_types]
    return Fact((), tuple(map(types.tensor_type, (each.shape for each in components), held)))


def _optional(*components: Array) -> Array:
    return boxed(Optional(components or None))


def _has_value(handle: Array) -> bool:
    return unboxed(handle, Optional).values is not None


def _infer_value(optional: Fact, *, output_shapes: list[Shape]) -> Inferred:
    return output_shapes


def _value(handle: Array) -> tuple[Array, ...] | None:
    require(_has_value(handle), "the optional has no value")
    return unboxed(handle, Optional).values


def _lower_optional(hlo: Hlo, *components: Tensor, op: tf.TFOp) -> Tensor:
    return hlo.optional(op.results[0].type, components)


def _lower_value(hlo: Hlo, optional: Tensor, *, op: tf.TFOp) -> Sequence[Tensor]:
    fitting = [
        parts
        for kinds, parts in (optional.contents or {}).items()
        if len(kinds) == len(op.results) and all(map(types.cast_compatible, kinds, op.result_types))
    ]
    require(len(fitting) == 1, "it cannot be told which tensors its Optional holds")
    return fitting[0]


define("OptionalFromValue OptionalNone", infer=_infer_optional, compute=_optional, lower=_lower_optional)
define("OptionalHasValue", infer="-> []", compute=_has_value)
define("OptionalGetValue", infer=_infer_value, compute=_value, lower=_lower_value)
