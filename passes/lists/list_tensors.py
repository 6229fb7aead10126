"""What each list op is on the tensor that a `Layout` describes, in ops that converters take."""

from collections.abc import Sequence
from functools import cached_property

from xdsl.dialects.builtin import i32
from xdsl.ir import Attribute, Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.ir import arrays, elements, types
from tfdialect.ops.support import zeros
from tfdialect.rewrite import values
from tfdialect.rewrite.builder import Builder

from .layouts import CONCATS, MAKERS, Layout

_LENGTH = types.scalar_type(i32)


class ListTensor(Builder):
    """One list, as `op` changes it or reads it."""

    def __init__(self, op: Operation, layout: Layout, tensor: SSAValue | None, count: Sequence[SSAValue]):
        super().__init__(op)
        self.layout, self._tensor = layout, tensor
        self._count = count[0] if count else None
        self._before, self._after = layout.lengths[op]

    @property
    def tensor(self) -> SSAValue:
        assert self._tensor is not None
        return self._tensor

    @property
    def count(self) -> list[SSAValue]:
        """The length, if the tensor does not say it."""
        return [self._count] if self.layout.is_counted and self._count else []

    def apply(self) -> Sequence[SSAValue]:
        """Change the list as the op does, and give the op's results other than the list."""
        if self.layout.is_joined:
            return self._join()
        match op := self.op:
            case tf.TensorListReserveOp():
                self._start(op.num_elements)
            case tf.EmptyTensorListOp():
                self._start(self.constant(0))
            case tf.TensorListFromTensorOp():
                self._take(op.tensor)
            case tf.TensorListSplitOp():
                rows = -1 if self._after.exact is None else self._after.exact
                self._take(self.Reshape(op.tensor, self.constant([rows, *self._sizes])))
            case tf.TensorListScatterOp() | tf.TensorListScatterV2Op():
                self._start(self.Maximum(op.operands[3], 0) if len(op.operands) > 3 else self.constant(0))
                self._scatter(op.indices, op.tensor)
            case tf.TensorListScatterIntoExistingListOp():
                self._scatter(op.indices, op.tensor)
            case tf.TensorListPushBackOp():
                self._grow(self.AddV2(index := self._length(), 1))
                self._set(index, op.tensor)
            case tf.TensorListSetItemOp():
                if op.resize_if_index_out_of_bounds and not self._is_fixed:
                    self._grow(self.Maximum(self._length(), self.AddV2(self._scalar(op.index), 1)))
                self._set(self._scalar(op.index), op.item)
            case tf.TensorListPopBackOp():
                return [self._pop()]
            case tf.TensorListResizeOp():
                self._resize(self._scalar(op.size))
            case tf.AddNOp() | tf.ZerosLikeOp():
                self._tensor = self.build(op.kind, list(op.operands) if isinstance(op, tf.AddNOp) else op.x)
            case _:
                return self._read()
        return []

    def _join(self) -> Sequence[SSAValue]:
        op = self.op
        if isinstance(op, CONCATS):
            return [self.tensor, op.lengths]  # Nothing uses the lengths.
        if isinstance(op, MAKERS):
            self._start(self.constant(0))
        else:
            self._tensor = self.ConcatV2([self.tensor, op.operands[-1]], self.constant(0))
        return []

    def _read(self) -> Sequence[SSAValue]:
        op, type_ = self.op, self.op.results[0].type
        if isinstance(op, tf.TensorListGetItemOp | tf.TensorListGatherOp):
            index = self._scalar(op.index) if isinstance(op, tf.TensorListGetItemOp) else op.indices
            return [self._get(index)]
        if isinstance(op, tf.TensorListLengthOp):
            return [self._length()]
        if isinstance(op, tf.TensorListElementShapeOp):
            shape, sizes = self.layout.declared.shape, self.layout.declared.ints or []
            return [
                self.constant(sizes if shape else sizes[0], type_)
                if sizes
                else self.constant(values.vector([], type_))
            ]
        if not isinstance(op, CONCATS):
            return [self._whole()]
        (size, *rest), length = self._sizes, self._length()
        joined = self.Reshape(self._whole(), self._vector(self.Mul(length, size), rest))
        return [joined, self.Fill(self._vector(length, []), self.constant(size, op.results[1].type))]

    @cached_property
    def _sizes(self) -> list[int]:
        return [1 if size is None else size for size in self.layout.shape or ()]

    @property
    def _is_fixed(self) -> bool:
        return self.layout.rows is not None and not self.layout.is_counted

    def _scalar(self, value: SSAValue) -> SSAValue:
        return value if value.type == _LENGTH else self.Reshape(value, self.constant(values.vector([])))

    def _vector(self, first: SSAValue, rest: Sequence[int]) -> SSAValue:
        if (known := values.one_int(first)) is not None:
            return self.constant([known, *rest])
        return self.Pack([first, *map(self.constant, rest)])

    def _length(self) -> SSAValue:
        if self._is_fixed or (self._before.exact is not None and not isinstance(self.op, MAKERS)):
            return self.constant((self.layout.rows if self._is_fixed else self._before.exact) or 0)
        return self._count or self._rows()

    def _rows(self) -> SSAValue:
        if self.layout.rows is not None:
            return self.constant(self.layout.rows)
        return self.GatherV2(self.Shape(self.tensor), self.constant(0), self.constant(0))

    def _zero(self) -> SSAValue:
        return self.constant(zero_of(self.layout.element))

    def _start(self, length: SSAValue) -> None:
        self._count = self._scalar(length)
        rows = self._count if self.layout.rows is None else self._rows()
        self._tensor = self.Fill(self._vector(rows, self._sizes), self._zero())

    def _take(self, tensor: SSAValue) -> None:
        self._tensor, length = tensor, self._after.exact or 0
        if self.layout.is_counted:
            self._count = self.constant(length)
            if spare := (self.layout.rows or 0) - length:
                self._append_zeros(self.constant(spare))

    def _row_shape(self, rows: SSAValue, like: SSAValue, skipped: int = 1) -> SSAValue:
        """That of so many elements like those in `like`, after its first `skipped` dimensions."""
        if not self.layout.is_open:
            return self._vector(rows, self._sizes)
        shape, zero = self.Shape(like), self.constant(0)
        sizes = [
            self.GatherV2(shape, self.constant(axis), zero) if size is None else self.constant(size)
            for axis, size in enumerate(self.layout.shape or (), skipped)
        ]
        return self.Pack([rows, *sizes])

    def _append_zeros(self, rows: SSAValue) -> None:
        spare = self.Fill(self._row_shape(rows, self.tensor), self._zero())
        self._tensor = self.ConcatV2([self.tensor, spare], self.constant(0))

    def _grow(self, length: SSAValue) -> None:
        if self.layout.rows is None:
            self._append_zeros(self.Sub(length, self._rows()))
        self._count = length if self.layout.is_counted else None

    def _first(self, length: SSAValue) -> SSAValue:
        sizes = [-1 if size is None else size for size in self.layout.shape or ()]
        return self.Slice(self.tensor, self.constant([0] * (1 + len(sizes))), self._vector(length, sizes))

    def _whole(self) -> SSAValue:
        is_full = not self.layout.is_counted or self._before.exact == self.layout.rows
        return self.tensor if is_full else self._first(self._length())

    def _where(self, compare: str, limit: SSAValue, taken: SSAValue, other: SSAValue) -> SSAValue:
        """`taken` in the rows whose index compares so with `limit`."""
        mask = self.build(compare, self.Range(0, self._rows(), 1), limit)
        return self.SelectV2(self.Reshape(mask, self.constant([-1] + [1] * len(self._sizes))), taken, other)

    def _resize(self, length: SSAValue) -> None:
        if self.layout.rows is None:
            self._grow(self.Maximum(length, self._rows()))
            self._tensor = self._first(length)
        elif self.layout.is_counted:
            if self._after.low < self._before.high:
                self._tensor = self._where("Less", length, self.tensor, self._zero())
            self._count = length

    def _get(self, index: SSAValue) -> SSAValue:
        if self.layout.rows == 0 and values.rank(index) == 0:  # This never runs, but must have a shape.
            return self.Fill(self.constant(values.vector(self._sizes)), self._zero())
        return self.GatherV2(self.tensor, index, self.constant(0))

    def _set(self, index: SSAValue, item: SSAValue) -> None:
        if self.layout.is_open:
            # It fails on an element of another shape. A scatter would fail on one with no numbers, too.
            row = self.Reshape(item, self._row_shape(self.constant(1), item, 0))
            widened = self.BroadcastTo(self.tensor, self._row_shape(self._rows(), item, 0))
            self._tensor = self._where("Equal", index, row, widened)
        else:
            row = self.Reshape(item, self.constant([1, *self._sizes]))
            self._update(self.Reshape(index, self.constant([1, 1])), row)

    def _update(self, indices: SSAValue, rows: SSAValue) -> None:
        if 0 not in (self.layout.rows, *self._sizes):
            self._tensor = self.TensorScatterUpdate(self.tensor, indices, rows)

    def _scatter(self, indices: SSAValue, rows: SSAValue) -> None:
        if not self._is_fixed:
            self._grow(self.Maximum(self._length(), self.AddV2(self.Max(indices, self.constant([0])), 1)))
        if self.layout.is_open:
            self._tensor = self.BroadcastTo(self.tensor, self._row_shape(self._rows(), rows))
        self._update(self.ExpandDims(indices, self.constant(1)), rows)

    def _pop(self) -> SSAValue:
        item = self._get(last := self.Sub(self._length(), 1))
        if self.layout.rows is None:
            self._tensor = self._first(last)
        elif self.layout.clears:
            self._tensor = self._where("Less", last, self.tensor, self._zero())
        self._count = last
        return item


def zero_of(element: Attribute) -> elements.Elements:
    """For strings, the empty one."""
    if values.is_number(element):
        return values.filled(0, (), types.scalar_type(element))
    return arrays.from_array(zeros((), arrays.numpy_type(element)), element)
