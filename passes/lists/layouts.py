"""Decides, for the lists that may flow into each other, which tensor can stand for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from math import inf, prod

from xdsl.ir import Attribute, Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.tf_type import Dims, Shape
from tfdialect.ir import dims, facts, types
from tfdialect.ir.dims import Contradiction, require
from tfdialect.ir.facts import UNKNOWN, Fact
from tfdialect.rewrite.values import origin

from ..analysis.ranges import Range, Ranges
from ..transforms.bodies import Bodies
from .groups import Group, is_copy

MAX_SPARE_ELEMENTS = 1 << 26
"""A bound that would take a larger buffer is none: it may be a `maximum_iterations` that means "never"."""

FROM_TENSOR = (
    tf.TensorListFromTensorOp,
    tf.TensorListSplitOp,
    tf.TensorListScatterOp,
    tf.TensorListScatterV2Op,
)
MAKERS = (tf.TensorListReserveOp, tf.EmptyTensorListOp, *FROM_TENSOR)
_WRITERS = (tf.TensorListPushBackOp, tf.TensorListSetItemOp, tf.TensorListScatterIntoExistingListOp)
_PICKERS = (tf.TensorListGetItemOp, tf.TensorListGatherOp, tf.TensorListPopBackOp)
CONCATS = (tf.TensorListConcatOp, tf.TensorListConcatV2Op)
_QUERIES = (tf.TensorListLengthOp, tf.TensorListElementShapeOp)
_ON_A_LIST = (*_WRITERS, *_PICKERS, *CONCATS, *_QUERIES, tf.TensorListStackOp, tf.TensorListResizeOp)
_SIZERS = (tf.TensorListPushBackOp, tf.TensorListResizeOp, tf.TensorListScatterIntoExistingListOp)
_VIEW_OPS = (
    tf.TensorListFromTensorOp,
    tf.TensorListGetItemOp,
    tf.TensorListGatherOp,
    tf.TensorListStackOp,
    *_QUERIES,
)
"""With only these, the list is the tensor that it is made from, whatever its shape."""


def element_shape_of(op: Operation) -> SSAValue | None:
    """The operand that states the shape of the elements."""
    inputs = op.signature.inputs if isinstance(op, tf.TFOp) and op.signature else ()
    return next(
        (value for each, value in zip(inputs, op.operands, strict=False) if each.name == "element_shape"),
        None,
    )


def list_links(op: Operation) -> Sequence[SSAValue]:
    if isinstance(op, _ON_A_LIST):
        changes = isinstance(op, (*_WRITERS, tf.TensorListPopBackOp, tf.TensorListResizeOp))
        return [op.operands[0], *op.results[:changes]]
    if isinstance(op, tf.AddNOp | tf.ZerosLikeOp):
        return [*op.operands, *op.results]
    return op.results if isinstance(op, MAKERS) else ()


@dataclass(frozen=True, eq=False)
class Layout:
    """A tensor with a row for each element. Rows that are not set, or are past the length, are zeros."""

    element: Attribute
    shape: Shape
    """Of an element. A size that is not known is 1 until the first write broadcasts the tensor."""
    rows: int | None
    """None for as many as the list has at the time."""
    is_counted: bool
    """The length is a value of its own, and may be less than `rows`."""
    clears: bool
    """A row that is popped may come back without being written, so it must be zeros again."""
    declared: Fact
    """The `element_shape` that the lists are made with."""
    lengths: Mapping[Operation, tuple[Range, Range]]
    """Before and after each op."""
    is_joined: bool = False
    """The tensor is the concat of the elements, each of which is any number of rows."""

    @property
    def type(self) -> Attribute:
        return types.tensor_type(dims.concat((self.rows,), self.shape), self.element)

    @property
    def is_open(self) -> bool:
        return self.shape is None or None in self.shape


class Planner:
    """Its methods raise a Contradiction that says why the lists must stay."""

    def __init__(self, bodies: Bodies, known: Mapping[SSAValue, Fact], *, dynamic: bool, uniform: bool):
        self._facts, self._dynamic, self._uniform = known, dynamic, uniform
        self._ranges = Ranges(map(bodies.flow, bodies.owners), known)

    def element_shape(self, group: Group) -> Shape:
        """One that every element has."""
        require(not group.stranger, f"it is made or used by a '{group.stranger and group.stranger.name}'")
        require(not group.is_exposed, "a function that is called from outside takes it or returns it")
        require(group.only(*MAKERS), "it is not known which op makes it")
        known = [self._facts.get(value, UNKNOWN) for value in group.values]
        written = [self._facts[op.operands[-1]].shape for op in group.ops if isinstance(op, _WRITERS[:2])]
        written += [shape for fact in known if fact.as_list for shape in fact.as_list.written]
        written += [
            dims.tail(self._facts[op.operands[1]].shape) for op in group.ops if isinstance(op, _WRITERS[2])
        ]
        stated = reduce(
            types.join_shapes, (self._facts[op.results[0]].inner_shape for op in group.only(*MAKERS))
        )
        asked = [
            self._facts[operand].as_shape
            for op in group.ops
            if not isinstance(op, (*MAKERS, *CONCATS)) and (operand := element_shape_of(op)) is not None
        ]
        try:
            shape = dims.merge(stated, reduce(types.join_shapes, written) if written else None)
            read = dims.merge_all([shape, *asked])
        except Contradiction:
            raise Contradiction("its elements are read with another shape than they have") from None
        is_stacked_once = len(asked) == 1 and group.has(tf.TensorListStackOp) and not group.has(*CONCATS)
        return read if is_stacked_once or not written else shape

    def declared_shape(self, group: Group) -> Fact:
        return reduce(
            facts.join,
            (self._facts[each] for each in filter(None, map(element_shape_of, group.only(*MAKERS)))),
        )

    def layout(self, group: Group) -> Layout:
        shape, declared = self.element_shape(group), self.declared_shape(group)
        maker = group.only(*MAKERS)[0]
        is_cut = isinstance(maker, FROM_TENSOR)
        held = maker.operands[0].type if is_cut else types.subtypes(maker.results[0].type)[0]
        element = types.plain_element(held)
        require(not types.is_variant(element) and not types.is_resource(element), "it holds lists or handles")
        is_asked = group.has(tf.TensorListElementShapeOp)
        require(not is_asked or declared.ints is not None, "its element_shape is asked for, and may vary")
        lengths = {
            op: (self._ranges.of(op.operands[0]), self._ranges.of(op.results[0]))
            for op in group.ops
            if not is_copy(op)
        }
        if self._dynamic and shape and shape[0] is None and self._is_only_joined(group, shape[1:]):
            return Layout(element, shape[1:], None, False, False, declared, lengths, is_joined=True)
        is_view = all(isinstance(op, _VIEW_OPS) or is_copy(op) for op in group.ops)
        if not is_view:
            self._check_shapes(group, shape)
        rows, is_counted = self._rows(group, lengths, shape, is_view)
        has_gaps = group.has(tf.TensorListResizeOp, _WRITERS[2]) or any(map(_may_grow, group.ops))
        return Layout(element, shape, rows, is_counted, has_gaps, declared, lengths)

    def _is_only_joined(self, group: Group, row: Dims) -> bool:
        """Whether the elements are added one after the other, and only ever read by a concat."""
        is_empty = all(self._ranges.of(op.results[0]).high == 0 for op in group.only(*MAKERS))

        def fits(op: Operation) -> bool:
            if isinstance(op, tf.TensorListSetItemOp):
                return self._ranges.appends(op)
            if isinstance(op, CONCATS):
                is_full = isinstance(origin(op.input_handle).owner, tf.WhileOp | tf.WhileRegionOp)
                is_full = is_full and group.has(tf.TensorListSetItemOp) and len(group.only(*MAKERS)) == 1
                return op.lengths.first_use is None and (is_empty or is_full)
            return is_copy(op) or isinstance(op, MAKERS[:2]) or (is_empty and isinstance(op, _WRITERS[0]))

        return None not in row and all(map(fits, group.ops))

    def _check_shapes(self, group: Group, shape: Shape) -> None:
        is_open, text = shape is None or None in shape, dims.text(shape)
        if not is_open:
            for op in group.ops:
                if isinstance(op, tf.TensorListConcatV2Op):
                    leading = self._facts[op.leading_dims].ints
                    require(
                        leading is not None and {*leading} <= {*(shape or ())[:1]},
                        "its elements differ in size",
                    )
            return
        require(self._dynamic and shape is not None, f"the shape of its elements is {text}")
        # A stack fails unless all elements have one shape, so that may be taken for granted.
        is_changed = group.has(*_WRITERS, tf.AddNOp, *FROM_TENSOR[1:], *MAKERS[:2])
        has_one_source = len(group.only(*MAKERS)) == 1 and not is_changed
        is_uniform = has_one_source or not group.has(*_PICKERS, tf.AddNOp, tf.TensorListSplitOp)
        is_uniform |= self._uniform and not group.has(tf.AddNOp, tf.TensorListSplitOp)
        stated = filter(None, map(element_shape_of, group.ops))
        is_plain = all(self._facts[each].ints is not None for each in stated)
        require(
            is_uniform and is_plain and not group.has(*CONCATS),
            f"its elements, of shape {text}, may differ from each other",
        )

    def _rows(
        self, group: Group, lengths: Mapping[Operation, tuple[Range, Range]], shape: Shape, is_view: bool
    ) -> tuple[int | None, bool]:
        sized = [op for op in group.ops if isinstance(op, (*MAKERS, *_SIZERS)) or _may_grow(op)]
        after = [lengths[op][1] for op in sized if not _is_cut_back(op)]
        most = max(length.high for length in after)
        if not group.has(tf.TensorListPopBackOp) and all(length.exact == most for length in after):
            return int(most), False
        if is_view:
            return None, False
        size = prod(each or 1 for each in shape or ())
        is_copied = all(lengths[op][1].exact is not None for op in sized if isinstance(op, FROM_TENSOR[:2]))
        if most < inf and most * size <= MAX_SPARE_ELEMENTS and is_copied:
            return int(most), True
        require(
            self._dynamic,
            "no bound on its length is known"
            if most == inf or not is_copied
            else f"its length may reach {most}",
        )
        return None, False


def _may_grow(op: Operation) -> bool:
    return isinstance(op, tf.TensorListSetItemOp) and op.resize_if_index_out_of_bounds


def _is_cut_back(op: Operation) -> bool:
    """A scatter that a resize follows. That is how one into an array of fixed size is written."""
    return isinstance(op, _WRITERS[2]) and isinstance(
        op.results[0].get_user_of_unique_use(), tf.TensorListResizeOp
    )
