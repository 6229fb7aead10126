"""What is known of each TensorFlow op, from data/ops.tsv (see scripts/generate_op_table.py).

An op has up to two descriptions: its `Signature` in a GraphDef, and its `Declaration` in upstream's MLIR
dialect, which covers fewer than half of the ops and decides how they verify and print.
"""

import json
import re
from collections.abc import Iterator, KeysView, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from xdsl.ir import Attribute

from .. import plugins
from ..ir import attrs, dtypes, elements
from .tf_type import FuncAttr, ShapeAttr

DATA = Path(__file__).parent.parent / "data"

Trait = Literal[
    "pure",
    "declares_effects",
    "commutative",
    "idempotent",
    "involution",
    "no_constant_fold",
    "cannot_duplicate",
    "unique_resource",
    "allocates_handle",
    "has_resource_instance",
    "broadcasts",
    "same_type",
    "same_element_type",
    "same_shape",
    "names_results",
]


@dataclass(frozen=True)
class Arg:
    """An input or output. Its type is fixed, or given by the attribute that one of the other fields names."""

    name: str
    type: Attribute | None = None
    type_attr: str = ""
    number_attr: str = ""
    type_list_attr: str = ""
    is_ref: bool = False

    @property
    def is_list(self) -> bool:
        return bool(self.number_attr or self.type_list_attr)


@dataclass(frozen=True)
class AttrDef:
    name: str
    kind: str
    """As TensorFlow spells it: `int`, `type`, `list(shape)` and so on."""
    default: Attribute | None
    allowed: tuple[Attribute, ...]
    """Empty where any value of the kind is allowed."""
    minimum: int | None = None
    """Of an int, or of the length of a list."""


@dataclass(frozen=True)
class Signature:
    inputs: tuple[Arg, ...]
    outputs: tuple[Arg, ...]
    attrs: Mapping[str, AttrDef]
    stateful: bool

    @property
    def names_functions(self) -> bool:
        return any("func" in each.kind for each in self.attrs.values())


@dataclass(frozen=True)
class Group:
    """A named run of operands or results."""

    name: str
    variadic: bool
    constraint: str = ""
    """In upstream's words."""


@dataclass(frozen=True)
class Property:
    kind: str
    """MLIR's class name without `Attr`: `String`, `Integer`, `FlatSymbolRef` and so on."""
    required: bool
    constraint: str


@dataclass(frozen=True)
class Declaration:
    operands: tuple[Group, ...]
    results: tuple[Group, ...]
    properties: Mapping[str, Property]
    derived: tuple[str, ...]
    """Attributes that a GraphDef has and the op leaves out, since its types imply them."""
    traits: frozenset[Trait]
    filled: Mapping[str, Attribute]
    """Properties that every op of this kind has, with the values that they start at."""


@cache
def _rows() -> dict[str, str]:
    lines = (DATA / "ops.tsv").read_text(encoding="utf-8").splitlines()
    return dict(line.split("\t") for line in lines)


def known_ops() -> KeysView[str]:
    return _rows().keys()


@cache
def _facts(kind: str) -> dict[str, Any]:
    if kind not in _rows():
        plugins.load_installed()
    return json.loads(_rows().get(kind, "{}"))


def _value(kind: str, value: Any) -> Attribute:
    if kind.startswith("list("):
        return attrs.array(_value(kind[5:-1], item) for item in value)
    match kind:
        case "type":
            return dtypes.by_number[value].element
        case "shape":
            return ShapeAttr(None if value is None else tuple(None if n < 0 else n for n in value))
        case "tensor":
            return elements.from_numbers(value[1], [len(value[1])], _value("type", value[0]))
        case "func":
            return FuncAttr(value)
        case _:
            return attrs.to_attribute(float(value) if kind == "float" else value)


def _arg(facts: dict[str, Any]) -> Arg:
    others = {key: value for key, value in facts.items() if key != "type"}
    return Arg(type=_value("type", facts["type"]) if "type" in facts else None, **others)


def _attr_def(facts: dict[str, Any]) -> AttrDef:
    kind: str = facts["kind"]
    # A default of DT_INVALID says that the type is unused.
    has_default = "default" in facts and not (kind == "type" and facts["default"] == 0)
    item_kind = kind.removeprefix("list(").removesuffix(")")
    allowed = tuple(_value(item_kind, value) for value in facts.get("allowed", ()))
    default = _value(kind, facts["default"]) if has_default else None
    return AttrDef(facts["name"], kind, default, allowed, facts.get("minimum"))


_KINDS: dict[type, str] = {bool: "bool", int: "int", float: "float", str: "string", list: "list(int)"}
_ARG = re.compile(r"\s*(\w+)\s*:\s*(?:(\w+)\s*\*\s*)?(\w+)\s*")


def register(kind: str, signature_text: str, attributes: Mapping[str, Any]) -> None:
    """Add an op that TensorFlow lacks: `"x: T, sizes: N * int32 -> y: T"`, `{"alpha": 0.5, "mode": str}`.

    An attribute is given by its default, or by its Python type if it has none.
    """
    if kind in _rows() or "->" not in signature_text:
        raise ValueError(f"op '{kind}' has a signature already, or this one has no '->'")
    facts: dict[str, Any] = {"inputs": [], "outputs": [], "stateful": False}
    found: dict[str, dict[str, Any]] = {}
    for side, text in zip(("inputs", "outputs"), signature_text.split("->", 1), strict=True):
        for part in filter(str.strip, text.split(",")):
            if (match := _ARG.fullmatch(part)) is None:
                raise ValueError(f"op '{kind}': expected 'name: type' or 'name: N * type', not '{part}'")
            name, count, element = match.groups("")
            dtype = dtypes.by_name.get(f"DT_{element.upper()}") or dtypes.by_numpy_name.get(element)
            typed = {"type": dtype.number} if dtype else {"type_attr": element}
            facts[side].append({"name": name, "number_attr": count, **typed})
            found |= {count: {"kind": "int"}} if count else {}
            found |= {} if dtype else {element: {"kind": "type"}}
    for name, value in attributes.items():
        is_required = value in tuple(_KINDS)
        kind_name = _KINDS[value if is_required else value.__class__]
        found[name] = {"kind": kind_name} | ({} if is_required else {"default": value})
    facts["attrs"] = [{"name": name, **each} for name, each in found.items()]
    _rows()[kind] = json.dumps({"graph": facts})
    _facts.cache_clear()
    signature.cache_clear()


@cache
def signature(kind: str) -> Signature | None:
    """The op's inputs, outputs and attributes in a GraphDef. `kind` has no `tf.` prefix."""
    if (facts := _facts(kind).get("graph")) is None:
        return None
    return Signature(
        tuple(map(_arg, facts["inputs"])),
        tuple(map(_arg, facts["outputs"])),
        {attr["name"]: _attr_def(attr) for attr in facts["attrs"]},
        facts["stateful"],
    )


@cache
def _constraints() -> list[str]:
    return (DATA / "constraints.txt").read_text(encoding="utf-8").splitlines()


def _groups(spellings: list[str], words: Iterator[str]) -> tuple[Group, ...]:
    return tuple(Group(text.rstrip("*?"), text.endswith(("*", "?")), next(words)) for text in spellings)


@cache
def declaration(kind: str) -> Declaration | None:
    if (facts := _facts(kind).get("mlir")) is None:
        return None
    filled = {name: attrs.to_attribute(value) for name, value in facts.get("filled", {}).items()}
    for side in "operand", "result":
        if f"{side}SegmentSizes" in facts["properties"]:
            filled[f"{side}SegmentSizes"] = attrs.segment_sizes([0] * len(facts[f"{side}s"]))
    words = (_constraints()[int(line)] for line in facts["constraints"])
    return Declaration(
        _groups(facts["operands"], words),
        _groups(facts["results"], words),
        {
            name: Property(text.rstrip("?"), text[-1] != "?", next(words))
            for name, text in facts["properties"].items()
        },
        tuple(facts["derived"]),
        frozenset(facts["traits"]),
        filled,
    )
