"""Puts a function's body in place of a call, with casts where the types differ."""

from collections.abc import Sequence

from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import helper_location, inherit_placement


def cast_to(value: SSAValue, type_: Attribute, before: Operation) -> SSAValue:
    """`value` as `type_`, through a `tf.Cast` if that is not its type."""
    if value.type is type_ or value.type == type_:
        return value
    cast = tf.CastOp(value, Truncate=False, result_types=[type_], location=helper_location(before, "Cast"))
    return edit.insert_before(before, cast).y


def cast_all(values: Sequence[SSAValue], types: Sequence[Attribute], before: Operation) -> list[SSAValue]:
    return [cast_to(value, type_, before) for value, type_ in zip(values, types, strict=True)]


def inline_call(call: Operation, callee: FuncOp, *, move: bool = False) -> list[Operation]:
    """Replace `call` by a copy of the one-block body of `callee`, and return the ops that came in.

    With `move`, the ops themselves go, and the caller erases `callee`. Ops with no device or cluster of their
    own take the call's.
    """
    ops, results = inline_block(call, callee.body.block, tuple(call.operands), move=move)
    edit.replace_op(call, cast_all(results, call.result_types, call))
    return ops


def inline_block(
    call: Operation, block: Block, arguments: Sequence[SSAValue], *, move: bool = False
) -> tuple[list[Operation], list[SSAValue]]:
    """Run `block` just before `call`, which stays. Gives the ops that came in, and what they return."""
    arguments = cast_all(arguments, block.arg_types, call)
    values = dict[SSAValue, SSAValue](zip(block.args, arguments, strict=True))
    *ops, terminator = block.ops
    if move:
        edit.replace_values(values)
    else:
        ops = [edit.clone(op, values) for op in ops]
    edit.move_before(call, ops)
    results = [values.get(value, value) for value in terminator.operands]
    inherit_placement(call, ops)
    return ops, results
