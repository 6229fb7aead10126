"""Dissolves many ops at once."""

from collections.abc import Mapping, Sequence

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects.base import terminator_of
from tfdialect.ir import functions
from tfdialect.rewrite import edit


def unwrap_all(wrappers: Sequence[Operation]) -> None:
    """Put the body of each in its place, in time that does not multiply with the width of their users."""
    values: dict[SSAValue, SSAValue] = {}
    for wrapper in wrappers:
        values.update(zip(wrapper.results, terminator_of(wrapper.regions[0]).operands, strict=True))
        edit.move_before(wrapper, list(wrapper.regions[0].block.ops)[:-1])
    edit.replace_values(resolved(values))
    edit.erase(wrappers)


def resolved(replacements: Mapping[SSAValue, SSAValue]) -> dict[SSAValue, SSAValue]:
    """Where `a` is to be replaced by `b` and `b` by `c`, both are replaced by `c`."""
    values = dict(replacements)
    for start in replacements:
        chain = [start]
        while (value := values[chain[-1]]) in values:
            chain.append(value)
        values.update(dict.fromkeys(chain, value))
    return values


def bypass_all(function: FuncOp, ops: Sequence[Operation]) -> None:
    """Erase these ops of `function`. The users of each result get the operand at its place."""
    edit.replace_values(
        resolved({new: old for op in ops for new, old in zip(op.results, op.operands, strict=False)})
    )
    edit.erase(ops)
    functions.refresh_type(function)
