"""`-tf-simplify-loops`."""

from dataclasses import dataclass
from typing import cast

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import device, tf
from tfdialect.dialects.buffers import Buffers
from tfdialect.dialects.forms import Form
from tfdialect.dialects.value_flow import ValueFlow
from tfdialect.ir import attrs, types
from tfdialect.ir.traversal import enclosing
from tfdialect.rewrite import edit
from tfdialect.rewrite.values import origin

from ..analysis.aliases import Aliases
from ..base import Pass
from ..transforms.bodies import Bodies, erasing_orphans
from ..transforms.dead_values import erase_dead_values
from ..transforms.inline import cast_to
from .unroll import unroll_loops

_MOST_COPIED_ELEMENTS = 1024
"""A larger constant may move into a body, but is not copied."""


def _forwarded_results(flow: ValueFlow, aliases: Aliases, buffers: Buffers) -> dict[int, int]:
    """The results that are always one of the arguments, with the index of that."""
    origins = list(map(aliases.origin, flow.arguments))
    first = {value: index for index, value in reversed(list(enumerate(origins)))}
    found: dict[int, int] = {}
    for result in flow.op.results:
        source = aliases.origin(result)
        index = (
            (result.index if origins[result.index] is source else None) if flow.is_loop else first.get(source)
        )
        if index is None or buffers.may_change(given := flow.arguments[index]):
            continue
        if types.cast_compatible(given.type, result.type):
            found[result.index] = index
    return found


def _is_only_use(value: SSAValue) -> bool:
    while isinstance(value.owner, tf.IdentityOp) and value.has_one_use():
        value = value.owner.input
    return value.has_one_use()


def _bypass(bodies: Bodies, op: Operation, forwarded: dict[int, int], buffers: Buffers) -> None:
    """Make those who use an unchanged value, inside `op` and after it, take it from where it comes."""
    editor = bodies.editor(op)
    arguments = editor.arguments
    if editor.is_loop:
        editor.set_returned(1, {index: editor.bodies[1].args[index] for index in forwarded})
    returned = editor.bodies[-1].last_op if editor.is_loop else None
    seen: dict[SSAValue, int] = {}
    for index in forwarded if editor.is_loop else range(len(arguments)):
        given = arguments[index]
        first, constant = seen.setdefault(given, index), tf.constant_value(origin(given))
        readers = {
            body: users
            for body in editor.bodies
            if (
                users := [
                    use.operation
                    for use in body.args[index].uses
                    if (use.operation, use.index) != (returned, index)
                ]
            )
        }
        is_large = constant is not None and (types.element_count(constant.type) or 0) > _MOST_COPIED_ELEMENTS
        for body, users in readers.items():
            argument, start = body.args[index], body.first_op
            assert start is not None
            if op.regions:
                source = given
            elif buffers.may_be_overwritten(argument):
                continue
            elif constant is not None and (not is_large or (len(readers) == 1 and _is_only_use(given))):
                source = edit.insert_before(
                    start, tf.ConstOp(constant, location=cast(Operation, origin(given).owner).location)
                ).output
            else:
                source = body.args[first]
            if types.cast_compatible(source.type, argument.type):
                edit.remap_operands(users, {argument: cast_to(source, argument.type, start)})
    edit.replace_values(
        {
            result: cast_to(arguments[index], result.type, op)
            for at, index in forwarded.items()
            if (result := op.results[at]).first_use is not None
        }
    )


def _bypass_all(module: ModuleOp) -> None:
    bodies = Bodies(module)
    aliases, buffers = Aliases(bodies.symbols), Buffers(module)
    plans = {op: _forwarded_results(bodies.flow(op), aliases, buffers) for op in bodies.owners}
    for op, forwarded in plans.items():
        _bypass(bodies, op, forwarded, buffers)
        # Our inference follows shapes that change. This mark only holds it to the types as they are written.
        may_stay = all(map(types.cast_compatible, op.operand_types, op.result_types))
        if isinstance(op, tf.WhileOp | tf.WhileRegionOp) and may_stay and not enclosing(op, device.ClusterOp):
            attrs.remove(op, "shape_invariant")
    erase_dead_values(bodies)


@dataclass(frozen=True)
class SimplifyLoops(Pass):
    """Take out of loops and branches the values that need not pass through them.

    A constant moves into the bodies that use it. A value that a loop does not change is used directly after
    the loop, and in a region inside it too. Variables, arguments, results and ops that nothing needs go, also
    where they feed each other. A loop that is known to run once or never is replaced by its ops.
    """

    name = "tf-simplify-loops"
    requires = Form.FUNCTIONAL | Form.REGION

    def run(self, module: ModuleOp) -> None:
        with erasing_orphans(module):
            _bypass_all(module)
        if unroll_loops(module, 1):
            with erasing_orphans(module):
                _bypass_all(module)
