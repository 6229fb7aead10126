"""All use of xDSL's private state. test_xdsl_internals.py fails if xDSL changes it."""

# pyright: reportPrivateUsage=false

from abc import ABCMeta
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar

from xdsl.dialects.builtin import UNKNOWN_LOC, LocationAttr
from xdsl.ir import (
    Attribute,
    Block,
    BlockArgument,
    Operation,
    OpOperands,
    OpResult,
    Region,
    SSAValue,
    SSAValues,
    Use,
)
from xdsl.irdl import IRDLOperation

if TYPE_CHECKING:
    from xdsl.parser import AttrParser

_Frozen = TypeVar("_Frozen")

operands_of: Callable[[Operation], Sequence[SSAValue]] = attrgetter("_operands")
"""`op.operands` as a tuple, for loops over whole modules."""
type_of: Callable[[SSAValue], Attribute] = attrgetter("_type")
"""`value.type`, for `map`."""


class WithoutVirtualSubclasses(ABCMeta):
    """Makes `isinstance` on our classes a plain look at the bases. ABCMeta's took a tenth of a whole run."""

    __instancecheck__, __subclasscheck__ = type.__instancecheck__, type.__subclasscheck__


# The next classes behave as their bases do. They leave to C what xDSL does in Python at every access.


class _Result(OpResult):
    if not TYPE_CHECKING:
        __eq__, __hash__ = object.__eq__, object.__hash__
        type, owner = property(type_of), property(attrgetter("op"))


class _Values(SSAValues[Any]):
    if not TYPE_CHECKING:

        def __getitem__(self, index, get=tuple.__getitem__):
            found = get(self, index)
            return _Values(found) if type(found) is tuple else found


class _Operands(OpOperands):
    if not TYPE_CHECKING:
        __iter__ = property(attrgetter("_op._operands.__iter__"))
        __len__ = property(attrgetter("_op._operands.__len__"))
        __getitem__ = property(attrgetter("_op._operands.__getitem__"))


_NO_VALUES = _Values()
_NO_ENTRIES: Mapping[str, Attribute] = {}


class QuickOperation(IRDLOperation, metaclass=WithoutVirtualSubclasses):
    def initialize(
        self,
        operands: Iterable[SSAValue] = (),
        result_types: Iterable[Attribute] = (),
        properties: Mapping[str, Attribute] = _NO_ENTRIES,
        attributes: Mapping[str, Attribute] = _NO_ENTRIES,
        location: LocationAttr | None = None,
        regions: Iterable[Region] = (),
    ) -> None:
        """As `Operation.__init__`."""
        self._operands = values = _Values(operands) or _NO_VALUES
        uses: list[Use] = []
        for value in values:
            uses.append(use := Use(self, len(uses)))
            value.add_use(use)
        self._operand_uses = tuple(uses)
        self._view = _Operands(self)
        results: list[OpResult] = []
        for type_ in result_types:
            results.append(_Result(type_, self, len(results)))
        self.results = _Values(results) if results else _NO_VALUES
        self.properties = {**properties}
        self.attributes = {**attributes}
        self.location = UNKNOWN_LOC if location is None else location
        self.regions = ()
        for region in regions:
            self.add_region(region)
        self.__post_init__()

    if not TYPE_CHECKING:
        __eq__, __hash__ = object.__eq__, object.__hash__
        next_op = property(attrgetter("_next_op"))
        result_types = property(lambda self: tuple(map(type_of, self.results)))
        operand_types = property(lambda self: tuple(map(type_of, self._operands)))

        def _set_operands(self, new):
            Operation.operands.fset(self, new)
            self._view = _Operands(self)

        operands = property(attrgetter("_view"), _set_operands)

        @classmethod
        def create(
            cls,
            *,
            operands=(),
            result_types=(),
            properties=_NO_ENTRIES,
            attributes=_NO_ENTRIES,
            location=None,
            successors=(),
            regions=(),
        ):
            op = cls.__new__(cls)
            op.initialize(operands, result_types, properties, attributes, location, regions)
            if successors:
                op.successors = successors
            return op

        def is_ancestor(self, op):
            # xDSL asks at every insertion, and walks up through all the levels around the place.
            return Operation.is_ancestor(self, op) if self.regions else op is self

        def parent_op(self):
            block = self.parent
            return None if block is None or block.parent is None else block.parent.parent


def region_of(ops: Iterable[Operation]) -> Region:
    """`Region(Block(ops))`. A new block is inside no op, which xDSL would check for each."""
    region, block, last = Region.__new__(Region), Block.__new__(Block), None
    block._args, block._first_op = (), None
    for op in ops:
        if op.parent is not None:
            raise ValueError(f"'{op.name}' is in a block already")
        op.parent, op._prev_op = block, last
        if last is None:
            block._first_op = op
        else:
            last._next_op = op
        last = op
    block._last_op, block.parent = last, region
    region._first_block = region._last_block = block
    return region


def only_two_ops(owner: Operation) -> tuple[Operation, Operation] | None:
    """Those in `owner`, if it has one region of one block, with two ops."""
    if len(owner.regions) == 1:
        region = owner.regions[0]
        if (block := region._first_block) is not None and block is region._last_block:
            first, last = block._first_op, block._last_op
            if first is not None and last is not None and first._next_op is last:
                return first, last
    return None


def walk_blocks(blocks: Sequence[Block]) -> Iterator[Operation]:
    """The loop of `traversal.walk`."""
    pending = [block._first_op for block in reversed(blocks)]
    while pending:
        op = pending.pop()
        while op is not None:
            following = op._next_op
            yield op
            if op.regions and op.parent is not None:
                pending.append(following)
                for region in reversed(op.regions):
                    block = region._last_block
                    while block is not None:
                        pending.append(block._first_op)
                        block = block._prev_block
                break
            op = following


def unchecked(cls: type[_Frozen], **fields: object) -> _Frozen:
    """Build an attribute from fields that are valid by construction. IRDL's checks cost ten times more."""
    made = object.__new__(cls)
    made.__dict__.update(fields)
    return made


def set_type(value: SSAValue, type_: Attribute) -> None:
    """Change a value's type in place. xDSL's way makes a new value, and moves every use to it."""
    value._type = type_


def add_arguments(block: Block, types: Iterable[Attribute]) -> list[BlockArgument]:
    added = [BlockArgument(type_, block, index) for index, type_ in enumerate(types, len(block.args))]
    block._args = (*block.args, *added)
    return added


def erase_arguments(block: Block, indices: Iterable[int]) -> None:
    """The arguments must have no uses."""
    gone = set(indices)
    assert all(block.args[index].first_use is None for index in gone)
    block._args = tuple(argument for argument in block.args if argument.index not in gone)
    for index, argument in enumerate(block.args):
        argument.index = index


def parse_enclosed_text(parser: "AttrParser") -> str:
    """What stands between the next `<` and its `>`."""
    return parser._parse_dialect_symbol_body()


def step_back(parser: "AttrParser", text: str) -> None:
    """Make the parser read again from the last `text` that it has passed."""
    position = parser.lexer.input.content.rindex(text, 0, parser.pos)
    parser._resume_from(position)
