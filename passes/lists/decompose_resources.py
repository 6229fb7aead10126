"""`-tf-stack-ops-decomposition` and `-tf-tensor-array-ops-decomposition`."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import ClassVar, NamedTuple, TypeVar, cast

from xdsl.dialects.builtin import ModuleOp, i32, i64
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.forms import Form
from tfdialect.dialects.tf_type import Shape
from tfdialect.ir import attrs, dims, functions, types
from tfdialect.ir.diagnostics import OpError
from tfdialect.ir.traversal import captured_values
from tfdialect.rewrite import edit, values

from ..base import Pass
from ..transforms.signatures import Editor
from .decomposition import BufferOps, decompose, shape_of
from .expansion import Expansion, Parts
from .groups import is_copy

_Info = TypeVar("_Info")
MAX_SCATTERED_ROWS = 10_000


class _ToVariables(Expansion[_Info]):
    """A handle becomes that of a local variable. An op that only passes one on is bypassed."""

    erases_results: ClassVar[bool]

    def accesses(self, handles: Sequence[SSAValue]) -> Iterator[Operation]:
        """The ops, not yet decomposed, that take one of these handles, wherever it is passed."""
        for handle in (pending := list(handles)):
            for use in reversed(list(handle.uses)):
                if (op := use.operation) in self.bodies.owners:
                    flow = self.bodies.flow(op)
                    index = use.index - (len(op.operands) - len(flow.arguments))
                    pending += [body.args[index] for body in flow.bodies if index >= 0]
                    pending += op.results[index : index + flow.is_loop]
                elif is_copy(op):
                    pending.append(op.results[use.index])
                elif use.index == 0:
                    yield op

    def cross(self, editor: Editor) -> None:
        op = editor.op
        for index, value in enumerate(op.operands if op.regions else ()):
            if value in self.parts:
                self._refuse(op, "operand", index, value)
        self.enter(editor)
        returned = [editor.returned(body) for body in range(editor.is_loop, len(editor.bodies))]
        passed: dict[SSAValue, SSAValue] = {
            argument: given
            for body in editor.bodies
            for argument, given in zip(body.args, editor.arguments, strict=True)
        }
        forwarded: dict[int, SSAValue] = {}
        for index, choices in enumerate(zip(*returned, strict=True)):
            if (
                isinstance(op, tf.RegionOp)
                and not editor.is_loop
                and any(each in self.parts for each in choices)
            ):
                self._refuse(op, "result", index, op.results[index])
            outside: set[SSAValue] = {passed.get(each) or each for each in choices}
            given = editor.arguments[index] if editor.is_loop else next(iter(outside))
            if editor.is_loop and given in self.parts and outside != {given}:
                raise OpError(op, f"changes the handle in its variable #{index}")
            if given in self.parts and outside == {given} and given in editor.arguments:
                forwarded[index] = given
                edit.set_type(editor.op.results[index], given.type)
        edit.replace_values({editor.op.results[index]: given for index, given in forwarded.items()})
        if forwarded and self.erases_results and not editor.is_loop:
            editor.erase_results(forwarded)
        for function in editor.functions:
            functions.refresh_type(function)

    def _refuse(self, op: Operation, noun: str, index: int, value: SSAValue) -> None:
        raise OpError(
            op,
            f"found unexpected type '{value.type}' of {noun} #{index}, resource type {noun}s are expected "
            "to have been canonicalized away for region based control flow ops",
        )

    def convert(self, op: Operation) -> None:
        if is_copy(op):
            self.bypass(op)
        elif not self.decompose(op, BufferOps(op)) and self.lets_out(op):
            raise OpError(op, "takes a handle, and would get that of a variable in its place")

    @abstractmethod
    def decompose(self, op: Operation, ops: BufferOps) -> bool:
        """Says whether the op is one of those to decompose."""


def _first_static(shapes: Iterable[Shape]) -> list[int] | None:
    return next(
        ([size or 0 for size in shape] for shape in shapes if shape is not None and None not in shape), None
    )


class _Stacks(_ToVariables[None]):
    """One variable holds the buffer, and another the size."""

    erases_results = True

    def decompose(self, op: Operation, ops: BufferOps) -> bool:
        if isinstance(op, tf.StackV2Op):
            self._make(op, ops)
        elif isinstance(op, tf.StackCloseV2Op):
            ops.finish()
        elif isinstance(op, tf.StackPushV2Op | tf.StackPopV2Op):
            if op.handle not in self.parts:
                raise OpError(op, "unknown stack")
            (size_variable,) = self.parts[op.handle].others
            buffer, size = ops.read(op.handle), ops.read(size_variable)
            if isinstance(op, tf.StackPushV2Op):
                ops.assign(op.handle, ops.with_element(buffer, size, item := op.elem))
                size = ops.AddV2(size, ops.sizes([1]))
            else:
                item = ops.element(buffer, size := ops.Sub(size, ops.sizes([1])))
            ops.assign(size_variable, size)
            ops.finish(item)
        else:
            return False
        return True

    def _make(self, op: tf.StackV2Op, ops: BufferOps) -> None:
        pushed = [each.elem for each in self.accesses([op.handle]) if isinstance(each, tf.StackPushV2Op)]
        if (shape := _first_static(map(values.shape, pushed))) is None:
            raise OpError(op, "cannot infer element shape of stack")
        buffer = ops.zeros([ops.max_count(op.max_size), *shape], types.element_type(pushed[0].type))
        variable, size = ops.variable(buffer.type), ops.variable(types.tensor_type([1], i32))
        ops.assign(size, ops.sizes([0]))
        ops.assign(variable, buffer)
        self.parts[variable] = Parts(None, [size])
        ops.finish(variable)


class _Array(NamedTuple):
    """One variable holds the buffer. The other parts are the variables of its gradients."""

    is_gradient: bool = False
    sources: tuple[str, ...] = ()


_READS = (tf.TensorArrayReadV3Op, tf.TensorArrayGatherV3Op, tf.TensorArrayConcatV3Op)


def _shapes_shown(op: Operation) -> list[Shape]:
    """What an access says of the shape of an element."""
    match op:
        case tf.TensorArrayWriteV3Op():
            return [values.shape(op.value)]
        case tf.TensorArrayScatterV3Op():
            return [dims.tail(values.shape(op.value))]
        case tf.TensorArraySplitV3Op():
            return [dims.concat((_split_length(op),), dims.tail(values.shape(op.value)))]
        case tf.TensorArrayGatherV3Op():
            return [dims.tail(values.shape(op.value)), op.element_shape]
        case _:
            return []


def _split_length(op: tf.TensorArraySplitV3Op) -> int:
    if (lengths := values.ints(op.lengths)) is None:
        raise OpError(op, "non-constant split lengths")
    if len(set(lengths)) != 1:
        raise OpError(
            op, "different split lengths are not supported" if lengths else "non-positive split count"
        )
    return lengths[0]


class _Arrays(_ToVariables[_Array]):
    erases_results = False

    def _gradient_ops(self, handles: Sequence[SSAValue]) -> list[tf.TensorArrayGradV3Op]:
        return [op for op in self.accesses(handles) if isinstance(op, tf.TensorArrayGradV3Op)]

    def _gradient(self, array: SSAValue, source: str, ops: BufferOps) -> SSAValue:
        info, variables = self.parts[array]
        if source not in info.sources:
            if isinstance(array, BlockArgument):
                raise OpError(ops.op, "takes the gradient of a gradient that its function is given")
            (held,) = types.subtypes(array.type)
            variables = [*variables, made := ops.variable(held)]
            ops.assign(made, ops.zeros(types.static_shape(held) or (), types.element_type(held)))
            self.parts[array] = Parts(info := info._replace(sources=(*info.sources, source)), variables)
        self.parts.setdefault(found := variables[info.sources.index(source)], Parts(_Array(True), []))
        return found

    def cross(self, editor: Editor) -> None:
        """A gradient that the bodies use is made before them, and only such are passed in."""
        op, outer = editor.op, dict[SSAValue, Parts[_Array]]()
        for array in dict.fromkeys(filter(self.parts.__contains__, captured_values(op))):
            if op.regions:
                # Upstream makes it in the region, anew each time. That is the same only if nothing reads it.
                requests = self._gradient_ops([array])
                requests = (
                    [each for each in requests if op.is_ancestor(each)] if self._is_read(requests) else []
                )
            else:
                places = [index for index, value in enumerate(editor.arguments) if value is array]
                requests = self._gradient_ops(
                    [body.args[index] for index in places for body in editor.bodies]
                )
            sources = tuple(dict.fromkeys(each.source for each in requests))
            variables = [self._gradient(array, source, BufferOps(op)) for source in sources]
            outer[array] = self.parts[array]
            if not op.regions:
                self.parts[array] = Parts(outer[array].info._replace(sources=sources), variables)
        super().cross(editor)
        self.parts.update(outer)

    def _is_read(self, requests: Sequence[tf.TensorArrayGradV3Op]) -> bool:
        return any(isinstance(op, _READS) for op in self.accesses([each.grad_handle for each in requests]))

    def decompose(self, op: Operation, ops: BufferOps) -> bool:
        if not op.name.startswith("tf.TensorArray") or not op.name.endswith("V3"):
            return False
        if isinstance(op, tf.TensorArrayV3Op):
            self._make(op, ops)
        elif isinstance(op, tf.TensorArrayCloseV3Op):
            ops.finish()
        elif (array := op.operands[0]) not in self.parts:
            raise OpError(op, "unknown tensor array")
        elif isinstance(op, tf.TensorArrayGradV3Op):
            ops.finish(self._gradient(array, op.source, ops), op.flow_in)
        elif isinstance(op, tf.TensorArraySizeV3Op):
            ops.finish(ops.constant((types.static_shape(types.subtypes(array.type)[0]) or (0,))[0]))
        elif isinstance(op, _READS):
            ops.finish(*self._read(op, ops, ops.read(array)))
        else:
            ops.assign(array, self._written(op, ops, array))
            ops.finish(op.operands[-1])
        return True

    def _make(self, op: tf.TensorArrayV3Op, ops: BufferOps) -> None:
        count = ops.max_count(op.size)
        if op.dynamic_size:
            raise OpError(op, "dynamic tensor array size is unsupported; -tf-lower-tensor-arrays takes it")
        shown = (shape for each in self.accesses([op.handle]) for shape in _shapes_shown(each))
        if (shape := _first_static(chain([op.element_shape], shown))) is None:
            raise OpError(op, "unknown element shape")
        buffer = ops.zeros([count, *shape], cast(Attribute, attrs.get(op, "dtype")))
        ops.assign(variable := ops.variable(buffer.type), buffer)
        self.parts[variable] = Parts(_Array(), [])
        ops.finish(variable, ops.constant(0.0))

    def _read(self, op: Operation, ops: BufferOps, buffer: SSAValue) -> list[SSAValue]:
        if isinstance(op, tf.TensorArrayReadV3Op):
            return [ops.element(buffer, ops.reshaped(op.index, [1]))]
        if isinstance(op, tf.TensorArrayGatherV3Op):
            return [ops.gathered(buffer, op.indices)]
        if len(shape := shape_of(buffer)) < 2:
            raise OpError(op, "cannot concat on scalar-element tensor array")
        joined = ops.reshaped(buffer, [shape[0] * shape[1], *shape[2:]])
        return [joined, ops.constant(values.vector([shape[1]] * shape[0], i64))]

    def _written(self, op: Operation, ops: BufferOps, array: SSAValue) -> SSAValue:
        """An element is written once, and is zeros until then. So adding is right for any array."""
        if isinstance(op, tf.TensorArraySplitV3Op):
            _split_length(op)
            parts = ops.reshaped(op.value, types.static_shape(types.subtypes(array.type)[0]) or ())
            return ops.sum(ops.read(array), parts)
        buffer = ops.read(array)
        if isinstance(op, tf.TensorArrayWriteV3Op):
            index = ops.reshaped(op.index, [1])
            if not self.parts[array].info.is_gradient:
                return ops.with_element(buffer, index, op.value)
            old = ops.row(buffer, index)
            return ops.with_row(buffer, index, ops.sum(ops.as_row(buffer, op.value), old))
        assert isinstance(op, tf.TensorArrayScatterV3Op)
        rows, *shape = shape_of(buffer)
        if values.ints(op.indices) == list(range(rows)):
            return ops.sum(buffer, op.value)
        count = dims.size_at(values.shape(op.value), 0) or dims.size_at(values.shape(op.indices), 0)
        if count is None or count > MAX_SCATTERED_ROWS:
            raise OpError(op, f"must scatter a known number of rows, up to {MAX_SCATTERED_ROWS}")
        sizes, row_type = ops.sizes([1, *shape]), types.with_shape(buffer.type, [1, *shape])
        for at in range(count):  # One by one, since an index may come twice.
            index = ops.Slice(
                op.indices, ops.sizes([at]), ops.sizes([1]), result_type=types.tensor_type([1], i32)
            )
            old = ops.row(buffer, index)
            new = ops.Slice(op.value, ops.sizes([at, *(0 for _ in shape)]), sizes, result_type=row_type)
            buffer = ops.with_row(buffer, index, ops.sum(old, new))
        return buffer


@dataclass(frozen=True)
class StackOpsDecomposition(Pass):
    """Turn each StackV2 of `@main`, and of what it calls, into two local variables: a buffer and a size.

    The stack's `max_size` must be a constant, and what is pushed must have a static shape. This is for XLA;
    `-tf-lower-tensor-arrays` takes any stack.
    """

    name = "tf-stack-ops-decomposition"
    requires = Form.FUNCTIONAL | Form.REGION

    def run(self, module: ModuleOp) -> None:
        decompose(module, _Stacks, lambda op: isinstance(op, tf.StackV2Op), "stack", hides_callees=False)


@dataclass(frozen=True)
class TensorArrayOpsDecomposition(Pass):
    """Turn each TensorArrayV3 of `@main`, and of what it calls, into a local variable, and its gradients too.

    The size must be a constant, and the shape of an element static. This is for XLA;
    `-tf-lower-tensor-arrays` takes any array.
    """

    name = "tf-tensor-array-ops-decomposition"
    requires = Form.FUNCTIONAL | Form.REGION

    def run(self, module: ModuleOp) -> None:
        decompose(module, _Arrays, lambda op: isinstance(op, tf.TensorArrayV3Op), "tensorarray")
