"""Dissolves many ops at once."""

from collections.abc import Sequence

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from tfdialect.dialects.base import SingleBlockOp
from tfdialect.ir import functions
from tfdialect.rewrite import edit


def unwrap_all(wrappers: Sequence[SingleBlockOp]) -> None:
    """Put the body of each in its place, in time that does not multiply with the width of their users."""
    for wrapper in wrappers:
        edit.move_before(wrapper, wrapper.body_ops())
    edit.replace_ops({wrapper: wrapper.last_op.operands for wrapper in wrappers})


def bypass_all(function: FuncOp, ops: Sequence[Operation]) -> None:
    """Erase these ops of `function`. The users of each result get the operand at its place."""
    edit.replace_ops({op: op.operands[: len(op.results)] for op in ops})
    functions.refresh_type(function)
