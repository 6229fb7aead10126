"""What follows for one op's results from its operands: their element types, and their shapes."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import i1
from xdsl.ir import Attribute

from ..ir import attrs, dims, types
from ..ir.diagnostics import OpError
from ..ir.dims import Contradiction
from ..ir.facts import UNKNOWN, Fact
from ..ir.limits import MAX_SIZE
from . import hooks, shape_notation
from .definitions import Hook
from .op_table import Arg
from .tf_type import Shape, ShapeAttr

if TYPE_CHECKING:
    from .tf import TFOp

Inferred = Shape | Fact | list[Shape | Fact] | list[Shape] | list[Fact]
"""What a shape rule returns: one answer for all of the op's results, or a list with one for each."""


def element_types(arg: Arg, attributes: Mapping[str, Attribute | None]) -> list[Attribute]:
    """Those of the tensors that `arg` stands for."""

    def stated(name: str) -> Attribute:
        if (found := attributes.get(name)) is None:
            raise Contradiction(f"requires attribute '{name}'")
        return found

    if arg.type_list_attr:
        return list(attrs.as_list(stated(arg.type_list_attr)) or ())
    element = arg.type or stated(arg.type_attr)
    count = (attrs.as_int(stated(arg.number_attr)) or 0) if arg.number_attr else 1
    return [types.as_ref(element) if arg.is_ref else element] * count


def broadcast(*operands: Fact) -> Inferred:
    return reduce(dims.broadcast, [operand.shape for operand in operands], ())


def listed_shapes(attribute: str) -> Hook:
    """The rule of an op that has the shapes of its results in an attribute."""

    def rule(*operands: Fact, op: "TFOp") -> Inferred:
        return [
            each.data if isinstance(each, ShapeAttr) else None for each in attrs.get_list(op, attribute) or ()
        ]

    return rule


def _apply_rule(op: "TFOp", operands: Sequence[Fact]) -> Inferred:
    rule = op.definition.infer
    if isinstance(rule, str):
        return shape_notation.apply(rule, op, operands)
    if rule is not None:
        return rule(*operands, **hooks.keywords(op, rule))
    if op.definition.forwards:
        return list(operands[: len(op.results)])
    if op.is_declared("broadcasts"):
        return broadcast(*operands)
    if (signature := op.signature) is not None and len(signature.outputs) == 1 and len(op.results) == 1:
        if signature.outputs[0].is_ref and signature.inputs and signature.inputs[0].is_ref and operands:
            return operands[0].shape  # It updates a variable, and gives that.
        if "Dataset" in op.kind and types.is_variant(signature.outputs[0].type or i1):
            return ()
    is_same = op.is_declared("same_type") or op.is_declared("same_shape")
    return dims.merge_all(operand.shape for operand in operands) if is_same else None


def infer_results(op: "TFOp", operands: Sequence[Fact]) -> list[Fact]:
    """What is known of each result of `op`. Raises a Contradiction if it cannot take these operands."""
    try:
        found = _apply_rule(op, operands)
    except hooks.Malformed:
        found = None
    except Contradiction:
        raise
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise OpError(op, f"has a shape rule that failed: {error!r}") from error
    each = found if isinstance(found, list) else [found] * len(op.results)
    if len(each) != len(op.results):
        return [UNKNOWN] * len(op.results)
    results = [result if isinstance(result, Fact) else Fact(result) for result in each]
    return [
        fact if all(size is None or 0 <= size <= MAX_SIZE for size in fact.shape or ()) else UNKNOWN
        for fact in results
    ]
