"""How a rule is written: a function of a `Match` that returns what replaces the op, or None.

    @rule("Sub")
    def sub_of_neg(m: Match) -> Outcome:
        x, y = m.operands
        if neg := m.producer(y, "Neg"):
            return m.new("AddV2", x, neg.operands[0])

A rule makes new ops only once it is sure to apply. Results may also be given as constants.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint

from tfdialect.dialects import tf
from tfdialect.dialects.op_table import Trait
from tfdialect.ir import attrs, types
from tfdialect.ir.diagnostics import OpError, warn
from tfdialect.ir.elements import Elements
from tfdialect.ir.marks import CLUSTER_MARKS
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import helper_location, inherited_attributes

Outcome = SSAValue | Elements | Sequence[SSAValue | Elements] | None


def reads_ref(op: Operation) -> bool:
    """Such an op reads a variable at the time when it runs, so no other op can do that for it."""
    return any(types.is_ref(value.type) for value in op.operands)


class Match:
    """An op that a rule is tried on, and the means to build what replaces it."""

    def __init__(self, op: Operation, rewriter: PatternRewriter):
        self.op = op
        self.rewriter = rewriter
        self.operands = tuple(op.operands)
        self._made: list[Operation] = []

    @property
    def kind(self) -> str:
        return self.op.name.removeprefix("tf.")

    @property
    def type(self) -> Attribute:
        """That of the first result."""
        return self.op.results[0].type

    def producer(self, value: SSAValue, *kinds: str) -> tf.TFOp | None:
        """The op that defines `value`, if it is of one of `kinds` and may be fused with the matched op."""
        op = value.owner
        if not isinstance(op, tf.TFOp) or op.kind not in kinds or reads_ref(op):
            return None
        marks = (name for name in CLUSTER_MARKS if name in op.attributes)
        return op if all(op.attributes[name] == self.op.attributes.get(name) for name in marks) else None

    def forward(self, value: SSAValue) -> SSAValue | None:
        """`value`, if it has the type of the result."""
        return value if value.type == self.type else None

    def new(
        self, kind: str, *operands: SSAValue, type_: Attribute | None = None, **given: attrs.Value
    ) -> SSAValue:
        """The result of a new op, which has the matched op's placement and by default its type."""
        type_ = self.type if type_ is None else type_
        op = self.new_op(kind, operands, [type_], given)
        try:
            op.verify_()
        except OpError:  # A broadcast with an unranked operand may not claim more than the others show.
            edit.set_type(op.results[0], types.with_shape(type_, None))
        return self.cast(op.results[0], type_)

    def new_op(
        self,
        kind: str,
        operands: Sequence[SSAValue],
        result_types: Sequence[Attribute],
        given: Mapping[str, attrs.Value] = {},
    ) -> Operation:
        return self._insert(
            tf.create(kind, operands, result_types, {**inherited_attributes(self.op), **given})
        )

    def constant(self, value: Elements, type_: Attribute | None = None) -> SSAValue:
        op = tf.ConstOp.create(
            result_types=[value.type if type_ is None else type_], properties={"value": value}
        )
        return self._insert(op).results[0]

    def cast(self, value: SSAValue, type_: Attribute) -> SSAValue:
        """`value` with another shape or other subtypes."""
        if value.type == type_:
            return value
        cast = self.new_op("Cast", [value], [type_], {"Truncate": False})
        attrs.remove(cast, "device")
        return cast.results[0]

    def hoist(self, ops: Iterable[Operation]) -> None:
        """Move ops out of a region, to just before the matched op."""
        for op in list(ops):
            op.detach()
            self.rewriter.insert(op, InsertPoint.before(self.op))

    def modified(self, op: Operation | None = None) -> None:
        """Say that the matched op, or another, was changed in place."""
        self.rewriter.notify_op_modified(op or self.op)

    def substitute(self, replacements: Mapping[SSAValue, SSAValue]) -> None:
        """Replace the uses of many values at once."""
        users = dict.fromkeys(use.operation for old in replacements for use in old.uses)
        edit.remap_operands(users, replacements)
        for user in users:
            self.modified(user)

    def finish(self, outcome: Outcome) -> None:
        if outcome is None:
            return
        items = outcome if isinstance(outcome, Sequence) else [outcome]
        pairs = list(zip(items, self.op.results, strict=True))
        if not all(
            isinstance(new, SSAValue) or types.cast_compatible(new.type, old.type) for new, old in pairs
        ):
            return  # The op's type contradicts its value. Shape inference is the pass that reports this.
        values = [new if isinstance(new, SSAValue) else self.constant(new, old.type) for new, old in pairs]
        if values and isinstance(heir := values[0].owner, Operation) and heir in self._made:
            heir.location = self.op.location
        self.rewriter.replace(self.op, [], values)

    def _insert(self, op: Operation) -> Operation:
        op.location = helper_location(self.op, op.name.removeprefix("tf."))
        self._made.append(op)
        return self.rewriter.insert(op, InsertPoint.before(self.op))


Rewrite = Callable[[Match], Outcome]


@dataclass(frozen=True)
class Rule(RewritePattern):
    rewrite: Rewrite
    selects: Callable[[Operation], bool]
    """Which ops it is tried on. It gives one answer for all ops of a name."""
    caveat: str = ""
    """How the rule can change a result, if it can by more than rounding."""

    @property
    def name(self) -> str:
        return self.rewrite.__name__.title().replace("_", "")

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if self.selects(op):
            self.rewrite_selected(op, rewriter)

    def rewrite_selected(self, op: Operation, rewriter: PatternRewriter) -> None:
        match = Match(op, rewriter)
        outcome = self.rewrite(match)
        if outcome is not None and self.caveat:
            warn(f"{self.caveat}; -canonicalize=disable-patterns={self.name} prevents it", op)
        match.finish(outcome)


def rule(*kinds: str, caveat: str = "") -> Callable[[Rewrite], Rule]:
    """A rule for `tf` ops of these kinds. Ops of other dialects are named in full."""
    names = {kind if "." in kind else f"tf.{kind}" for kind in kinds}
    return lambda rewrite: Rule(rewrite, lambda op: op.name in names, caveat)


def trait_rule(trait: Trait) -> Callable[[Rewrite], Rule]:
    """A rule for every `tf` op that has a trait in the op table."""
    return lambda rewrite: Rule(rewrite, lambda op: isinstance(op, tf.TFOp) and op.is_declared(trait))


def is_constant(value: SSAValue) -> bool:
    return tf.constant_value(value) is not None
