"""The class of every `tf` op. One is made on first use, from the op table and the op's definition."""

from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, cast

from xdsl.dialects.builtin import LocationAttr
from xdsl.ir import Attribute, Block, Operation, OpResult, OpTraits, Region, SSAValue
from xdsl.irdl import OpDef
from xdsl.traits import Pure

from ...ir import arrays, attrs, elements, facts, types
from ...ir.diagnostics import OpError, advise
from ...ir.dims import Contradiction
from ...ir.xdsl_internals import set_type
from .. import derived, hooks, inference, op_table
from ..base import Op, traits_of
from ..definitions import Definition, definition
from ..leniency import is_excused
from ..op_table import Declaration, Signature, Trait
from . import checks, fields, signature_checks
from .traits import stock_traits

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ...ir.symbols import SymbolTable

Input = SSAValue | Operation
"""An operand. An op stands for its only result."""

_classes: dict[str, "type[TFOp]"] = {}
_TABLE_ENTRIES = ("signature", "declaration")
"""Properties that a class replaces by their values, once it has an op and those cannot change."""


class TFOp(Op):
    """A TensorFlow op. Its operands, results and attributes are fields: `op.a`, `op.transpose_a`."""

    kind: ClassVar[str]
    """The name in a GraphDef: `AddV2` for `tf.AddV2`."""
    region_names: ClassVar[tuple[str, ...]] = ()
    _has_fields: ClassVar[bool]

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            kind = cls.kind = cls.name.removeprefix("tf.")
            cls._has_fields = False
            for name in _TABLE_ENTRIES:
                setattr(cls, name, vars(TFOp)[name])
            if "traits" not in vars(cls):
                cls.traits = OpTraits(lambda: tuple(stock_traits(kind)))
            _classes[kind] = cls

    def __init__(
        self,
        *operands: Input | Sequence[Input],
        result_types: Sequence[Attribute] | None = None,
        location: LocationAttr | None = None,
        regions: Sequence[Region] = (),
        **attributes: Any,
    ):
        """An argument for each operand or list of them. The result types are inferred unless given."""
        names = [group.name for group in fields.groups(self.kind, "operands")]
        operands += tuple(attributes.pop(name) for name in names[len(operands) :] if name in attributes)
        runs = [list(map(SSAValue.get, run if isinstance(run, Sequence) else [run])) for run in operands]
        if len(runs) != len(names) and not self.is_unknown:
            raise TypeError(f"{self.name} takes the operands ({', '.join(names)}), but got {len(runs)}")
        kinds = fields.attribute_kinds(self.kind)
        given = {name: fields.to_attribute(value, kinds.get(name, "")) for name, value in attributes.items()}
        outputs = self._settle_attributes(runs, given, result_types is None)
        self.initialize(
            operands=[value for run in runs for value in run],
            result_types=[*map(types.unranked_type, outputs)] if result_types is None else result_types,
            attributes=given,
            location=location,
            regions=regions,
        )
        if result_types is None:
            self._infer_shapes()
        for name in () if (declaration := self.declaration) is None else declaration.derived:
            self.attributes.pop(name, None)

    def _settle_attributes(
        self, runs: Sequence[Sequence[SSAValue]], given: dict[str, Attribute], infers: bool
    ) -> list[Attribute]:
        """Add to `given` what tells lists of values apart, and return the element types of the results."""
        signature, declaration = self.signature, self.declaration
        declared = () if declaration is None else declaration.properties
        if "operandSegmentSizes" in declared:
            given["operandSegmentSizes"] = attrs.segment_sizes([len(run) for run in runs])
        if signature is None:
            if infers:
                raise TypeError(f"{self.name} has no signature, so it needs result_types")
            return []
        implied = derived.from_args(signature.inputs, [[value.type for value in run] for run in runs])
        if declaration is None and sum(arg.is_list for arg in signature.inputs) > 1:
            given.update(implied)
        known = {name: each.default for name, each in signature.attrs.items()} | implied | given
        try:
            outputs = [inference.element_types(arg, known) for arg in signature.outputs] if infers else []
        except Contradiction as error:
            raise TypeError(f"{self.name} {error}, or else result_types") from None
        if infers and "resultSegmentSizes" in declared:
            given["resultSegmentSizes"] = attrs.segment_sizes([len(run) for run in outputs])
        return [element for run in outputs for element in run]

    def _infer_shapes(self) -> None:
        try:
            found = inference.infer_results(self, [known_fact(value) for value in self.operands])
        except Contradiction:
            return  # It may be in a branch that never runs. Shape inference is the pass that reports it.
        for result, fact in zip(self.results, found, strict=True):
            set_type(result, facts.to_type(fact, result.type))

    def __post_init__(self) -> None:
        cls, declaration = type(self), self.declaration
        if not cls._has_fields:  # Not sooner: xDSL's tools ask for the classes of all ops at once.
            for name, accessor in fields.accessors(cls.kind).items():
                if not hasattr(cls, name):
                    setattr(cls, name, accessor)
            cls.PROPERTY_NAMES = () if declaration is None else tuple(declaration.properties)
            for name in () if self.is_unknown else _TABLE_ENTRIES:
                setattr(cls, name, getattr(self, name))
            cls._has_fields = True
        super().__post_init__()
        if declaration is not None and declaration.filled:
            for name, value in declaration.filled.items():
                self.properties.setdefault(name, value)

    @classmethod
    def get_irdl_definition(cls) -> OpDef:
        return fields.irdl_definition(cls)

    @property
    def signature(self) -> Signature | None:
        return op_table.signature(self.kind)

    @property
    def declaration(self) -> Declaration | None:
        return op_table.declaration(self.kind)

    @property
    def definition(self) -> Definition:
        return definition(self.kind)

    @property
    def is_unknown(self) -> bool:
        """It has no signature: it is a user's custom op, or one that TensorFlow has dropped."""
        return self.signature is None and self.declaration is None

    @classmethod
    def is_declared(cls, trait: Trait) -> bool:
        """Whether upstream's dialect gives the op this trait."""
        return (declaration := op_table.declaration(cls.kind)) is not None and trait in declaration.traits

    def attribute_or_default(self, name: str) -> Attribute | None:
        """The attribute as it is given, as the op's types imply it, or at its default."""
        found = attrs.get(self, name)
        if found is not None or (signature := self.signature) is None or name not in signature.attrs:
            return found
        if name in derived.implied_names(self.kind):
            given = attrs.all_of(self)
            found = derived.derived_attributes(self.kind, self.operand_types, self.result_types, given).get(
                name
            )
        return signature.attrs[name].default if found is None else found

    def group_sizes(self, side: fields.Side) -> list[int]:
        """How many values each named operand, or each named result, stands for."""
        count, noun, signature = len(getattr(self, side)), side[:-1], self.signature
        if self.declaration is not None or signature is None:
            return checks.group_sizes(self, fields.groups(self.kind, side), count, noun)
        args = signature.inputs if side == "operands" else signature.outputs
        if (sizes := derived.group_sizes(args, count, self.attributes, noun)) is None:
            self.fail(f"cannot take {count} {side}")
        return sizes

    def result_names(self) -> Sequence[tuple[int, str]]:
        if (declaration := self.declaration) is None or "names_results" not in declaration.traits:
            return ()
        sizes = self.group_sizes("results")
        return [(sum(sizes[:at]), group.name) for at, group in enumerate(declaration.results) if sizes[at]]

    def verify_(self) -> None:
        signature = self.signature
        if (declaration := self.declaration) is not None:
            checks.verify_declared(self, declaration)
        elif signature is not None:
            signature_checks.verify_undeclared(self, signature)
        self.verify_definition()
        # Last, since upstream has words of its own for some of this, and for all of it in a While.
        if signature is not None and self.kind != "While":
            signature_checks.verify_agreement(self, signature)

    def verify_definition(self) -> None:
        """The one part of `verify_` that looks beyond the op's own types and attributes."""
        if (verify := self.definition.verify) is not None:
            self._require(lambda: verify(*self.operands, **hooks.keywords(self, verify)))

    def verify_references(self, symbols: "SymbolTable") -> None:
        if (verify := self.definition.verify_callees) is not None:
            self._require(lambda: verify(self, symbols))

    def _require(self, check: Callable[[], object]) -> None:
        try:
            check()
        except Contradiction as error:
            if not is_excused(self, error):
                raise OpError(self, str(error)) from None


class ConstOp(TFOp):
    name = "tf.Const"
    traits = traits_of(Pure())
    output: OpResult

    def __init__(
        self,
        value: "elements.Elements | ArrayLike",
        element: Attribute | None = None,
        *,
        location: LocationAttr | None = None,
    ):
        """A constant, or anything that NumPy takes for an array, converted to `element` if that is given."""
        held = value if isinstance(value, Attribute) else arrays.from_array(value, element)
        self.initialize(result_types=[held.type], properties={"value": held}, location=location)

    @property
    def value(self) -> elements.Elements:
        return cast(elements.Elements, self.properties["value"])

    def result_names(self) -> Sequence[tuple[int, str]]:
        return ((0, "cst"),)


def class_name(kind: str) -> str:
    """`MatMulOp` for `MatMul`, `NoOp` for `NoOp`, and `InternalSendOp` for `_Send`."""
    is_whole = kind.endswith("Op") and kind[:-2] not in op_table.known_ops()
    if not kind.isidentifier():  # An op's name may hold any bytes.
        return "CustomOp"
    public = f"Internal{kind.lstrip('_')}" if kind.startswith("_") else kind
    return public if is_whole else f"{public}Op"


def op_class(kind: str) -> type[TFOp]:
    """The class of `tf.<kind>`. It is made on first use, for a user's custom op too."""
    if kind not in _classes:
        type(class_name(kind), (TFOp,), {"name": f"tf.{kind}", "__module__": __package__})
    return _classes[kind]


@cache
def nearest_kind(kind: str, cutoff: float = 0.85) -> str | None:
    """The known op whose name is most like `kind`, if one is close."""
    known = {name.lower(): name for name in op_table.known_ops()}
    typed = kind.lower()
    swaps = (typed[:at] + typed[at + 1] + typed[at] + typed[at + 2 :] for at in range(len(typed) - 1))
    close = [*get_close_matches(typed, known, 1, cutoff), *swaps]  # In a short name, a swap is not close.
    return next((known[name] for name in close if name in known), None)


def warn_if_misspelt(op: Operation) -> None:
    if isinstance(op, TFOp) and op.is_unknown and op.definition.compute is None and nearest_kind(op.kind):
        advise(f"unknown op '{op.name}'; did you mean 'tf.{nearest_kind(op.kind)}'?", op)


def create(
    kind: str,
    operands: Sequence[SSAValue] = (),
    result_types: Sequence[Attribute] = (),
    attributes: Mapping[str, attrs.Value] = {},
    location: LocationAttr | None = None,
    regions: Sequence[Region] = (),
) -> TFOp:
    """A new op of any kind, in no block: `create("MatMul", [a, b], [type_], {"transpose_a": True})`."""
    op = op_class(kind).create(
        operands=operands,
        result_types=result_types,
        attributes={name: attrs.to_attribute(value) for name, value in attributes.items()},
        location=location,
        regions=regions,
    )
    warn_if_misspelt(op)
    return op


def constant_value(value: SSAValue) -> elements.Elements | None:
    """The tensor that `value` is, if a `tf.Const` or an `arith.constant` defines it."""
    owner: Any = value.owner
    if type(owner) is not Block and owner.name in ("tf.Const", "arith.constant"):
        found = owner.properties.get("value")
        return found if elements.is_elements(found) else None
    return None


def known_fact(value: SSAValue) -> facts.Fact:
    """What the type of `value` says, and its elements if it is a small constant."""
    constant = constant_value(value)
    return facts.of_type(value.type) if constant is None else facts.of_constant(constant)


def forwards(op: object) -> bool:
    """Whether each result of `op` is the operand at its place, as that of an Identity is."""
    return isinstance(op, TFOp) and op.definition.forwards and len(op.results) <= len(op.operands)


def kind_of(op: object) -> str | None:
    """`AddV2` for a `tf.AddV2`, and None for anything that is not a `tf` op, such as a block."""
    return op.kind if isinstance(op, TFOp) else None
