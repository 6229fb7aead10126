"""`-tf-decompose-optionals`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp, i32
from xdsl.ir import Attribute, Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.forms import Form
from tfdialect.dialects.tf_type import VariantType
from tfdialect.ir import types
from tfdialect.rewrite import edit, values
from tfdialect.rewrite.builder import Builder

from ..base import Pass
from ..transforms.bodies import Bodies, calls_reaching, erasing_orphans
from .expansion import Expansion, Parts
from .groups import Group, find_groups, is_copy
from .list_tensors import zero_of

_MAKERS = (tf.OptionalFromValueOp, tf.OptionalNoneOp)
_READERS = (tf.OptionalGetValueOp, tf.OptionalHasValueOp)


class _Contents(NamedTuple):
    types: Sequence[Attribute]
    has_flag: bool
    """Whether there is a value is asked, so that goes along as the last part."""


def _links(op: Operation) -> Sequence[SSAValue]:
    return op.results if isinstance(op, _MAKERS) else op.operands[:1] if isinstance(op, _READERS) else ()


def _contents(group: Group) -> _Contents | None:
    """None for optionals that must stay."""
    held = [list(op.operand_types) for op in group.only(tf.OptionalFromValueOp)]
    held = held or [list(op.result_types) for op in group.only(tf.OptionalGetValueOp)]
    held = held or [list(types.subtypes(group.values[0].type)) or [types.scalar_type(i32)]]
    elements = {tuple(map(types.plain_element, each)) for each in held}
    if group.stranger or len(elements) > 1 or not held[0]:
        return None
    joined = [reduce(types.join_types, choices) for choices in zip(*held, strict=True)]
    has_flag = group.has(tf.OptionalHasValueOp)
    if group.has(tf.OptionalNoneOp) and any(map(types.is_resource, joined)):
        return None
    return None if group.is_exposed and (has_flag or len(joined) > 1) else _Contents(joined, has_flag)


class _Unwrapping(Expansion[None]):
    def __init__(self, bodies: Bodies, contents: Mapping[Operation, _Contents]):
        super().__init__(bodies)
        self._contents = contents

    def convert(self, op: Operation) -> None:
        if (contents := self._contents.get(op)) is None:
            return
        builder = Builder(op)
        if is_copy(op):
            self.bypass(op)
        elif isinstance(op, _MAKERS):
            given = op.operands or [_stand_in(builder, type_) for type_ in contents.types]
            first, *rest = (
                builder.Identity(each, result_type=type_)
                for each, type_ in zip(given, contents.types, strict=True)
            )
            self.parts[first] = Parts(
                None, [*rest, *[builder.constant(bool(op.operands)) for _ in range(contents.has_flag)]]
            )
            edit.replace_op(op, [first])
        else:
            parts = [op.operands[0], *self.parts[op.operands[0]].others]
            parts = parts[-1:] if isinstance(op, tf.OptionalHasValueOp) else parts
            edit.replace_op(op, list(map(builder.cast, parts, op.result_types)))


def _stand_in(builder: Builder, type_: Attribute) -> SSAValue:
    """For the value that an empty optional lacks."""
    if types.is_variant(type_):
        return builder.EmptyTensorList(
            builder.constant(-1),
            0,
            result_type=types.scalar_type(VariantType(types.subtypes(type_) or (types.unranked_type(i32),))),
        )
    sizes = values.vector([size or 0 for size in types.shape_of(type_) or ()])
    return builder.Fill(builder.constant(sizes), builder.constant(zero_of(types.plain_element(type_))))


@dataclass(frozen=True)
class DecomposeOptionals(Pass):
    """Replace each Optional, such as the gradient of a cond has, by the values in it, or else by zeros.

    If OptionalHasValue asks, a flag goes along. A function that takes or returns an optional of one value
    then takes or returns that value. Optionals that other ops make or use, such as an iterator's, stay.
    """

    name = "tf-decompose-optionals"
    requires = Form.FUNCTIONAL | Form.REGION

    def run(self, module: ModuleOp) -> None:
        with erasing_orphans(module):
            bodies = Bodies(
                module, calls_reaching(module, lambda op: isinstance(op, _MAKERS), types.is_variant)
            )
            groups = [(group, found) for group in find_groups(bodies, _links) if (found := _contents(group))]
            unwrapping = _Unwrapping(bodies, {op: found for group, found in groups for op in group.ops})
            held = {value: found.types[0] for group, found in groups for value in group.values}
            for function in bodies.roots:
                for argument in filter(held.__contains__, function.args):
                    edit.set_type(argument, held[argument])
                    unwrapping.parts[argument] = Parts(None, [])
            unwrapping.run_roots()
