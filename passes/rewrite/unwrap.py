"""Dissolves many one-region ops at once."""

from collections.abc import Sequence

from xdsl.ir import Operation, SSAValue

from tfdialect.dialects.base import terminator_of

from . import edit


def unwrap_all(wrappers: Sequence[Operation]) -> None:
    """`outline.unwrap` for each, in time that does not multiply with the width of their users."""
    values: dict[SSAValue, SSAValue] = {}
    for wrapper in wrappers:
        values.update(zip(wrapper.results, terminator_of(wrapper.regions[0]).operands, strict=True))
        edit.move_before(wrapper, list(wrapper.regions[0].block.ops)[:-1])
    for start in values:
        chain = [start]
        while (value := values[chain[-1]]) in values:
            chain.append(value)
        values.update(dict.fromkeys(chain, value))
    edit.replace_values(values)
    edit.erase(wrappers)
