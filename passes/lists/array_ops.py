"""What each TensorArray op and each stack op is on a list."""

from collections.abc import Sequence

from xdsl.dialects.builtin import i64
from xdsl.ir import Attribute, Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.tf_type import Shape, ShapeAttr, VariantType
from tfdialect.ir import attrs, dims, types
from tfdialect.rewrite import edit, values
from tfdialect.rewrite.builder import Builder
from tfdialect.rewrite.values import origin

from ..analysis.shapes.measures import measured_by
from .array_uses import Container, action_of


def _stated_shape(op: Operation, name: str) -> Shape:
    stated = attrs.get_typed(op, name, ShapeAttr)
    return None if stated is None else stated.data


def _element_type(container: Container) -> Attribute:
    if container.holds is not None:
        return list_type(container.holds)
    if container.forward is not None:
        element = _element_type(container.forward)
        return (
            types.with_shape(element, None)
            if isinstance(container.made_by, tf.TensorArrayGradWithShapeOp)
            else element
        )
    op = container.made_by
    element = attrs.get(op, "dtype") or attrs.get(op, "elem_type")
    assert element is not None
    return types.tensor_type(_stated_shape(op, "element_shape"), element)


def list_type(container: Container) -> Attribute:
    return types.scalar_type(VariantType((_element_type(container),)))


def shape_operand(builder: Builder, shape: Shape) -> SSAValue:
    """As list ops take it, with -1 for what is not known."""
    return builder.constant(-1 if shape is None else [-1 if size is None else size for size in shape])


def unused_list(before: Operation, container: Container) -> SSAValue:
    ops = ArrayOps(before, container)
    return ops.TensorListReserve(ops.element_shape(), 0, result_type=ops.type)


def replace_keeping_name(op: Operation, results: Sequence[SSAValue]) -> None:
    """The new op just before `op` takes its name, if it gives the first result."""
    if (
        results
        and (last := op.prev_op) is not None
        and last is results[0].owner
        and results[0].first_use is None
    ):
        last.location = op.location
    edit.replace_op(op, results)


def _counted_by(indices: SSAValue) -> SSAValue | int | None:
    """`n`, if `indices` are 0 to n - 1."""
    if (known := values.ints(indices := origin(indices))) is not None:
        return len(known) if known == list(range(len(known))) else None
    op = indices.owner
    is_range = isinstance(op, tf.RangeOp) and [
        values.one_int(origin(op.start)),
        values.one_int(origin(op.delta)),
    ] == [0, 1]
    return op.operands[1] if is_range and isinstance(op, Operation) else None


def _size_key(size: SSAValue | int) -> SSAValue | int | tuple[SSAValue]:
    """Equal for sizes that are sure to be equal: a number, or the first dimension of a tensor."""
    if isinstance(size, int):
        return size
    if (known := values.one_int(size := origin(size))) is not None:
        return known
    measured = measured_by(size)
    return _rows_key(measured[0]) if measured and measured[1] == 0 else size


def _rows_key(tensor: SSAValue) -> int | tuple[SSAValue]:
    rows = (values.shape(tensor) or (None,))[0]
    return (origin(tensor),) if rows is None else rows


class ArrayOps(Builder):
    """Builds, just before an op, the list ops that stand for it."""

    def __init__(self, op: Operation, container: Container):
        super().__init__(op)
        self._container = container
        self._element = _element_type(container)
        self.type = list_type(container)

    def element_shape(self, more: Shape = None) -> SSAValue:
        shape = types.shape_of(self._element)
        return shape_operand(self, dims.merge(shape, more) if types.shapes_compatible(shape, more) else more)

    def new(self) -> SSAValue:
        if self.op.name.startswith("tf.Stack"):
            return self.EmptyTensorList(self.element_shape(), -1, result_type=self.type)
        self._container.size = _size_key(self.op.operands[0])
        return self.TensorListReserve(self.element_shape(), self.op.operands[0], result_type=self.type)

    def new_gradient(self, forward: SSAValue) -> SSAValue:
        """Zeros, with the shapes of what the forward array holds."""
        made_by = self._container.made_by
        if not isinstance(made_by, tf.TensorArrayGradWithShapeOp):
            return self.ZerosLike(forward, result_type=self.type)
        leading, stated = (
            values.ints(origin(made_by.shape_to_prepend)),
            types.shape_of(types.subtypes(forward.type)[0]),
        )
        shape = shape_operand(self, dims.concat(tuple(leading), stated) if leading is not None else None)
        return self.TensorListReserve(shape, self.TensorListLength(forward), result_type=self.type)

    def pop(self, held: SSAValue, type_: Attribute) -> Sequence[SSAValue]:
        return self.add(
            tf.TensorListPopBackOp(held, self.element_shape(), result_types=[self.type, type_])
        ).results

    def apply(self, held: SSAValue) -> tuple[SSAValue, Sequence[SSAValue]]:
        """The list after the op, and the op's results."""
        op = self.op
        _, *given = op.operands
        match action_of(op):
            case "Push":
                return self.TensorListPushBack(held, given[0], result_type=self.type), [
                    self.cast(given[0], op.results[0].type)
                ]
            case "Pop":
                rest, item = self.pop(held, op.results[0].type)
                return rest, [item]
            case "Size":
                return held, [self.TensorListLength(held, result_type=op.results[0].type)]
            case "Read":
                return held, [
                    self.TensorListGetItem(
                        held, given[0], self.element_shape(), result_type=op.results[0].type
                    )
                ]
            case "Gather" | "Pack":
                return held, [self._gather(held, given[0] if len(given) > 1 else None)]
            case "Concat":
                shape = self.element_shape(dims.concat((None,), _stated_shape(op, "element_shape_except0")))
                made = tf.TensorListConcatV2Op(
                    held, shape, self.constant(values.vector([], i64)), result_types=op.result_types
                )
                return held, self.add(made).results
            case "Write":
                changed = self._write(held, given[0], given[1])
            case "Split":
                changed = self._fill(
                    held,
                    self.TensorListSplit(given[0], self.element_shape(), given[1], result_type=self.type),
                )
            case _:
                changed = self._scatter(held, given[0] if len(given) > 2 else None, given[-2])
        return changed, [self.cast(given[-1], op.results[0].type)]

    def _gather(self, held: SSAValue, indices: SSAValue | None) -> SSAValue:
        shape, type_ = self.element_shape(_stated_shape(self.op, "element_shape")), self.op.results[0].type
        count = None if indices is None else _counted_by(indices)
        if indices is None or (count is not None and self._is_length(held, count)):
            return self.TensorListStack(held, shape, result_type=type_)
        return self.TensorListGather(held, indices, shape, result_type=type_)

    def _is_length(self, held: SSAValue, count: SSAValue | int) -> bool:
        size = _size_key(count)
        if isinstance(size, SSAValue) and isinstance(length := size.owner, tf.TensorListLengthOp):
            return length.input_handle is held
        return size == self._container.size and not self._container.grows

    def _write(self, held: SSAValue, index: SSAValue, item: SSAValue) -> SSAValue:
        if self._container.forward is not None:
            item = self.AddV2(
                self.TensorListGetItem(held, index, self.Shape(item), result_type=item.type), item
            )
        grows = {"resize_if_index_out_of_bounds": True} if self._container.grows else {}
        return self.TensorListSetItem(held, index, item, result_type=self.type, **grows)

    def _fill(self, held: SSAValue, parts: SSAValue) -> SSAValue:
        """After a split, which gives every element."""
        return parts if self._container.forward is None else self.AddN([held, parts], result_type=self.type)

    def _scatter(self, held: SSAValue, indices: SSAValue | None, tensor: SSAValue) -> SSAValue:
        container = self._container
        is_in_order = indices is None or _counted_by(indices) is not None
        if (
            is_in_order
            and isinstance(fresh := held.owner, tf.TensorListReserveOp)
            and container.forward is None
        ):
            whole, size = (
                self.TensorListFromTensor(tensor, self.element_shape(), result_type=self.type),
                fresh.num_elements,
            )
            if _size_key(size) == _rows_key(tensor) or (container.grows and _size_key(size) == 0):
                return whole
            size = self.Maximum(size, self.TensorListLength(whole)) if container.grows else size
            return self.TensorListResize(whole, size, result_type=self.type)
        if indices is None:
            indices = self.Range(0, self.GatherV2(self.Shape(tensor), self.constant(0), self.constant(0)), 1)
        if container.forward is not None:
            if not is_in_order:  # What is written to the same place adds up.
                indices, groups = self.add(tf.UniqueOp(indices)).results
                tensor = self.UnsortedSegmentSum(tensor, groups, self.Size(indices))
            shape = self.Slice(self.Shape(tensor), self.constant([1]), self.constant([-1]))
            tensor = self.AddV2(self.TensorListGather(held, indices, shape, result_type=tensor.type), tensor)
        if container.grows:  # TensorFlow's scatter would leave garbage in the gaps that it makes.
            end = self.AddV2(self.Max(indices, self.constant([0])), 1)
            held = self.TensorListResize(
                held, self.Maximum(self.TensorListLength(held), end), result_type=self.type
            )
        changed = self.TensorListScatterIntoExistingList(held, tensor, indices, result_type=self.type)
        # This says that the length stays, though a list would grow.
        return self.TensorListResize(changed, self.TensorListLength(held), result_type=self.type)
