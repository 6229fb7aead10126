"""Tensor lists. The subtype of a list's variant is the type of its elements."""

from tfdialect.dialects.tf_type import Shape
from tfdialect.ir import attrs, dims, facts, types
from tfdialect.ir.facts import Fact

from ..patterns import define
from ..table import Results, Site, rule
from .state import holding

define(
    {"TensorListLength EmptyTensorMap TensorMapErase TensorMapHasKey TensorMapInsert TensorMapSize": "-> []"}
)


@rule("EmptyTensorList TensorListReserve")
def _new_list(op: Site) -> Results:
    stated = types.subtypes(op.op.results[0].type)
    return holding(op.as_shape(0), stated[0] if stated else attrs.get(op.op, "element_dtype"))


@rule("TensorListFromTensor TensorListSplit")
def _list_of(op: Site) -> Results:
    return holding(op.as_shape(1), types.plain_element(op.op.operands[0].type))


@rule("TensorListScatter TensorListScatterV2")
def _scattered_list(op: Site) -> Results:
    return holding(op.as_shape(2), types.plain_element(op.op.operands[0].type))


@rule("TensorListPushBack TensorListResize TensorListSetItem TensorListScatterIntoExistingList")
def _updated_list(op: Site) -> Results:
    return Fact((), op.facts[0].subtypes)


@rule("TensorListPushBackBatch")
def _updated_lists(op: Site) -> Results:
    return op.facts[0]


def _element(op: Site, shape_operand: int) -> Shape:
    held, asked = op.inner_shape(0), op.as_shape(shape_operand)
    return dims.merge(held, asked) if types.shapes_compatible(held, asked) else None


@rule("TensorListGetItem")
def _item(op: Site) -> Results:
    subtypes = op.facts[0].subtypes
    return Fact(_element(op, 2), facts.of_type(subtypes[0]).subtypes if subtypes else ())


@rule("TensorListPopBack")
def _pop(op: Site) -> Results:
    held = op.inner_shape(0)
    return [Fact((), op.facts[0].subtypes), held]


@rule("TensorListStack")
def _stack(op: Site) -> Results:
    count = op.int_attribute("num_elements")
    return dims.concat((None if count < 0 else count,), _element(op, 1))


@rule("TensorListGather")
def _gather(op: Site) -> Results:
    return dims.concat(dims.with_rank(op.shape(1), 1), _element(op, 2))


@rule("TensorListConcat TensorListConcatV2")
def _concat(op: Site) -> Results:
    return [dims.concat((None,), dims.tail(op.inner_shape(0))), (None,)]
