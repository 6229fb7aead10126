"""All use of xDSL's private state. test_xdsl_internals.py fails if xDSL changes it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeVar

from xdsl.ir import Attribute, Block, BlockArgument, SSAValue

if TYPE_CHECKING:
    from xdsl.parser import AttrParser

_Frozen = TypeVar("_Frozen")


def unchecked(cls: type[_Frozen], **fields: object) -> _Frozen:
    """Build an attribute from fields that are valid by construction. IRDL's checks cost ten times more."""
    made = object.__new__(cls)
    vars(made).update(fields)
    return made


def set_type(value: SSAValue, type_: Attribute) -> None:
    """Change a value's type in place. xDSL's way makes a new value, and moves every use to it."""
    vars(value)["_type"] = type_


def add_arguments(block: Block, types: Iterable[Attribute]) -> list[BlockArgument]:
    added = [BlockArgument(type_, block, index) for index, type_ in enumerate(types, len(block.args))]
    vars(block)["_args"] = (*block.args, *added)
    return added


def erase_arguments(block: Block, indices: Iterable[int]) -> None:
    """The arguments must have no uses."""
    gone = set(indices)
    assert all(block.args[index].first_use is None for index in gone)
    vars(block)["_args"] = tuple(argument for argument in block.args if argument.index not in gone)
    for index, argument in enumerate(block.args):
        argument.index = index


def parse_enclosed_text(parser: "AttrParser") -> str:
    """What stands between the next `<` and its `>`."""
    return parser._parse_dialect_symbol_body()  # pyright: ignore[reportPrivateUsage]


def step_back(parser: "AttrParser", text: str) -> None:
    """Make the parser read again from the last `text` that it has passed."""
    position = parser.lexer.input.content.rindex(text, 0, parser.pos)
    parser._resume_from(position)  # pyright: ignore[reportPrivateUsage]
