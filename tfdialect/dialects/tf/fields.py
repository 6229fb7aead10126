"""The named operands, results and attributes of an op's class, and its IRDL definition."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, Literal

from xdsl import irdl
from xdsl.ir import Attribute, SSAValue

from ...ir import attrs
from .. import op_table
from ..op_table import Group
from ..tf_type import ShapeAttr

if TYPE_CHECKING:
    from .op import TFOp

Side = Literal["operands", "results"]


@cache
def groups(kind: str, side: Side) -> tuple[Group, ...]:
    """As upstream's dialect names them, or else the signature. xDSL has taken `operands` and `results`."""
    if (declaration := op_table.declaration(kind)) is not None:
        found = declaration.operands if side == "operands" else declaration.results
    elif (signature := op_table.signature(kind)) is not None:
        args = signature.inputs if side == "operands" else signature.outputs
        found = [Group(arg.name, arg.is_list) for arg in args]
    else:
        found = [Group("", True)]
    return tuple(Group(f"{side}_", each.variadic) if each.name in ("", side) else each for each in found)


def attribute_kinds(kind: str) -> dict[str, str]:
    """Each attribute, with its kind as TensorFlow spells it, or as MLIR does where only that has it."""
    signature, declaration = op_table.signature(kind), op_table.declaration(kind)
    declared = () if declaration is None else declaration.properties.items()
    kinds = {name: each.kind for name, each in declared if not name.endswith("SegmentSizes")}
    return kinds | ({} if signature is None else {name: each.kind for name, each in signature.attrs.items()})


def to_attribute(value: Any, kind: str) -> Attribute:
    """As `attrs.to_attribute`, where the attribute's kind tells a shape from a list and 1.0 from 1."""
    if kind.startswith("list(") and not isinstance(value, Attribute):
        return attrs.array(to_attribute(item, kind[5:-1]) for item in value)
    if kind == "shape" and not isinstance(value, Attribute):
        return ShapeAttr(None if value is None else tuple(value))
    return attrs.to_attribute(float(value) if kind == "float" and type(value) is int else value)


@dataclass(frozen=True)
class _Values:
    side: Side
    index: int
    variadic: bool

    def __get__(self, op: "TFOp | None", owner: type) -> Any:
        if op is None:
            return self
        start, end = self._bounds(op)
        values = getattr(op, self.side)
        return values[start:end] if self.variadic else values[start]

    def __set__(self, op: "TFOp", value: SSAValue | Sequence[SSAValue]) -> None:
        if self.side == "results":
            raise AttributeError("an op's results cannot be set")
        start, end = self._bounds(op)
        given = [value] if isinstance(value, SSAValue) else value
        op.operands = [*op.operands[:start], *given, *op.operands[end:]]

    def _bounds(self, op: "TFOp") -> tuple[int, int]:
        sizes = op.group_sizes(self.side)
        return (start := sum(sizes[: self.index])), start + sizes[self.index]


class _Leading(_Values):
    """One value with no list before it, as nearly all are."""

    def _bounds(self, op: "TFOp") -> tuple[int, int]:
        return self.index, self.index + 1


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str

    def __get__(self, op: "TFOp | None", owner: type) -> Any:
        if op is None:
            return self
        found = op.attribute_or_default(self.name)
        return None if found is None else attrs.to_python(found)

    def __set__(self, op: "TFOp", value: Any) -> None:
        attrs.put(op, self.name, to_attribute(value, self.kind))


def accessors(kind: str) -> dict[str, object]:
    found: dict[str, object] = {name: _Attribute(name, each) for name, each in attribute_kinds(kind).items()}
    for side in "operands", "results":
        accessor = _Leading
        for index, group in enumerate(groups(kind, side)):
            accessor = _Values if group.variadic else accessor
            found[group.name] = accessor(side, index, group.variadic)
    return found


@cache
def irdl_definition(cls: "type[TFOp]") -> irdl.OpDef:
    anything, declaration = irdl.AnyAttr(), op_table.declaration(cls.kind)
    definition = irdl.OpDef(cls.name, traits=cls.traits)
    for group in groups(cls.kind, "operands"):
        definition.operands += [
            (group.name, (irdl.VarOperandDef if group.variadic else irdl.OperandDef)(anything))
        ]
    for group in groups(cls.kind, "results"):
        definition.results += [
            (group.name, (irdl.VarResultDef if group.variadic else irdl.ResultDef)(anything))
        ]
    definition.regions += [(name, irdl.RegionDef()) for name in cls.region_names]
    for name in () if declaration is None else declaration.properties:
        definition.properties[name] = irdl.OptPropertyDef(anything)
    for name in attribute_kinds(cls.kind):
        if name not in definition.properties:
            definition.attributes[name] = irdl.OptAttributeDef(anything)
    for option in irdl.AttrSizedOperandSegments, irdl.AttrSizedResultSegments:
        if option.attribute_name in definition.properties:
            definition.options.append(option(as_property=True))
    return definition
