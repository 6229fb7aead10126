"""`-tf-lower-tensor-arrays`."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp, f32
from xdsl.ir import Block, Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.base import terminator_of
from tfdialect.dialects.forms import Form
from tfdialect.ir import types
from tfdialect.ir.traversal import walk
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import Builder

from ..base import Pass
from ..transforms.bodies import Bodies, calls_reaching, erasing_orphans
from ..transforms.dead_values import erase_dead_values
from .array_ops import ArrayOps, list_type, replace_keeping_name, unused_list
from .array_uses import ArrayUses, Container, action_of

_Lists = dict[Container, SSAValue]
"""What each array holds at one point of the program."""
_NOTHING = types.scalar_type(f32)
"""The type that handles get. Like the flows, they then mean nothing, and go as dead values."""


class _Lowering:
    """Ops run in their order, so an array is a variable that each write gives a new list."""

    def __init__(self, bodies: Bodies):
        self._bodies, self._uses = bodies, ArrayUses(bodies)

    def run(self) -> None:
        self._disarm_handles()
        for function in self._bodies.roots:
            self._lower_block(function.body.block, {})

    def _disarm_handles(self) -> None:
        handles = self._uses.handles
        for handle in handles:
            edit.set_type(handle, _NOTHING)
        for op in self._bodies.owners:
            editor = self._bodies.editor(op)
            given = [] if editor.is_loop else [result.index for result in op.results if result in handles]
            for at, body in enumerate(editor.bodies):
                builder = Builder(terminator_of(body))
                editor.set_returned(at, {index: builder.constant(0.0) for index in given})
        for handle in handles:
            if isinstance(copy := handle.owner, tf.CastOp | tf.RefIdentityOp):
                edit.replace_op(copy, copy.operands)

    def _lower_block(self, block: Block, lists: _Lists) -> None:
        uses, saving = self._uses, list[tuple[Container, Container]]()
        for op in list(block.ops):
            for gradient in uses.gradients_before.get(op, ()):
                assert gradient.forward is not None
                lists[gradient] = ArrayOps(op, gradient).new_gradient(lists[gradient.forward])
            if op in uses.carried or op in uses.escaping:
                self._cross(op, lists)
            elif op in self._bodies.owners:
                for body in self._bodies.flow(op).bodies:
                    self._lower_block(body, {})
            elif (container := uses.containers.get(op)) is not None:
                if action_of(op) == "Push" and container.saves_arrays and container.holds:
                    saving.append((container, container.holds))
                replace_keeping_name(op, self._lower_op(op, container, lists))
        for stack, array in saving:  # Only now is the array complete.
            builder = Builder(terminator_of(block))
            lists[stack] = builder.TensorListPushBack(
                lists[stack], lists[array], result_type=lists[stack].type
            )

    def _lower_op(self, op: Operation, container: Container, lists: _Lists) -> Sequence[SSAValue]:
        action, ops = action_of(op), ArrayOps(op, container)
        if action == "New":
            lists[container] = ops.new()
        elif action == "Pop" and container.saves_arrays and container.holds:
            lists[container], array = ops.pop(lists[container], list_type(container.holds))
            if op in self._uses.popped:
                lists[self._uses.popped[op]] = array
        elif action not in ("Grad", "Close") and container.holds is None:
            lists[container], results = ops.apply(lists[container])
            return results
        return [ops.constant(0.0) for _ in op.results]

    def _cross(self, op: Operation, lists: _Lists) -> None:
        editor, carried = self._bodies.editor(op), self._uses.carried.get(op, {})
        written = [container for container, writes in carried.items() if writes]
        # A region sees the lists that it only reads.
        passed = written if op.regions else list(carried)
        count = len(op.results)
        inside = [
            {each: lists[each] for each in carried} | dict(zip(passed, arguments, strict=True))
            for arguments in editor.add_arguments([lists[each] for each in passed])
        ]
        for body, held in zip(editor.bodies, inside, strict=True):
            self._lower_block(body, held)
        if editor.is_loop:
            editor.set_returned(1, {count + at: inside[1][each] for at, each in enumerate(passed)})
            lists.update(
                {each: editor.op.results[count + at] for at, each in enumerate(passed) if carried[each]}
            )
            return
        escaping = self._uses.escaping.get(op, {})
        returned = [[held[each] for each in written] for held in inside]
        for array, sources in escaping.items():
            for body, held, source, values in zip(editor.bodies, inside, sources, returned, strict=True):
                values.append(held[source] if source else unused_list(terminator_of(body), array))
        lists.update(zip([*written, *escaping], editor.add_results(returned), strict=True))


@dataclass(frozen=True)
class LowerTensorArrays(Pass):
    """Turn TensorArrays and stacks into TensorLists, which loops and branches carry as values.

    It takes every version of the ops, with any shapes: arrays that grow, concat and split, scatter and
    gather, and gradient arrays. An op is refused if it is not known which array it works on. Mistakes that
    TensorFlow finds when it runs, such as a second write to an element, are no longer errors.
    """

    name = "tf-lower-tensor-arrays"
    requires = Form.FUNCTIONAL | Form.REGION

    def run(self, module: ModuleOp) -> None:
        if not any(map(action_of, walk(module))):
            return
        with erasing_orphans(module):
            _Lowering(bodies := Bodies(module, calls_reaching(module, action_of, types.is_resource))).run()
            erase_dead_values(bodies.after_edits())
