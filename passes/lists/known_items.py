"""Patterns for a list whose every write is in sight, as after unrolling. Its elements may have any shapes."""

from xdsl.ir import SSAValue

from tfdialect.dialects import tf
from tfdialect.ir import types
from tfdialect.rewrite import values
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern
from tfdialect.rewrite.values import origin


def _items(held: SSAValue, rw: Rewriter) -> list[SSAValue | None]:
    """None for an element that is not set."""
    writes: list[tf.TensorListSetItemOp | tf.TensorListPushBackOp] = []
    while isinstance(op := origin(held).owner, tf.TensorListSetItemOp | tf.TensorListPushBackOp):
        writes.append(op)
        held = op.input_handle
    length = values.one_int(op.num_elements) if isinstance(op, tf.TensorListReserveOp) else None
    length = 0 if isinstance(op, tf.EmptyTensorListOp) else length
    if length is None or length < 0:
        rw.reject("the list is not new, or its length is not known")
    found: dict[int, SSAValue] = {}
    for write in reversed(writes):
        index = values.one_int(write.index) if isinstance(write, tf.TensorListSetItemOp) else length
        grows = not isinstance(write, tf.TensorListSetItemOp) or write.resize_if_index_out_of_bounds
        if index is None or index < 0 or (index >= length and not grows) or rw.reads_variable(write):
            rw.reject("it is not known which element is written")
        found[index], length = write.operands[-1], max(length, index + 1)
    if length > 2 * len(found) + 1024:
        rw.reject("most elements are not set")
    return [found.get(index) for index in range(length)]


def _all_set(items: list[SSAValue | None], rw: Rewriter) -> list[SSAValue]:
    if not items or None in items:
        rw.reject("an element is not set")
    return list(filter(None, items))


@pattern
def get_of_set(op: tf.TensorListGetItemOp, rw: Rewriter) -> Outcome:
    index, held = values.one_int(op.index), op.input_handle
    while index is not None and (write := rw.producer(origin(held), tf.TensorListSetItemOp)):
        if (written := values.one_int(write.index)) in (None, index):
            return None if written is None else write.item
        held = write.input_handle
    return None


@pattern
def pop_of_push(op: tf.TensorListPopBackOp, rw: Rewriter) -> Outcome:
    if push := rw.producer(origin(op.input_handle), tf.TensorListPushBackOp):
        return [push.input_handle, push.tensor]


@pattern
def stack_to_pack(op: tf.TensorListStackOp, rw: Rewriter) -> Outcome:
    return rw.Pack(_all_set(_items(op.input_handle, rw), rw))


@pattern
def gather_to_pack(op: tf.TensorListGatherOp, rw: Rewriter) -> Outcome:
    items, indices = dict(enumerate(_items(op.input_handle, rw))), values.ints(op.indices)
    return rw.Pack(_all_set([items.get(index) for index in indices or ()], rw))


@pattern
def concat_of_items(op: tf.TensorListConcatOp | tf.TensorListConcatV2Op, rw: Rewriter) -> Outcome:
    items, zero = _all_set(_items(op.input_handle, rw), rw), rw.constant(0)
    size_type = types.element_type(op.lengths.type)
    lengths = rw.Pack([rw.GatherV2(rw.Shape(item, out_type=size_type), zero, zero) for item in items])
    return [rw.ConcatV2(items, zero) if len(items) > 1 else items[0], lengths]


PATTERNS = (get_of_set, pop_of_push, stack_to_pack, gather_to_pack, concat_of_items)
