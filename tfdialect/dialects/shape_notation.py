"""Shape rules in one line: `[*b,m,k] [*b,k,n] -> [*b,m,n]`.

    [a,2,?]   an operand or result of that shape; a name stands for the same size wherever it appears
    *s        any number of dimensions; outside brackets, the whole shape
    {h,w}     an operand whose elements are those sizes
    _         an operand that says nothing, or a result of which nothing is known
    @name     in a result, the integer attribute of that name; `*@name` is a shape attribute

Operands after the last one written are ignored. The last result written stands for all that follow.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

from ..ir import attrs, dims
from ..ir.dims import Contradiction
from ..ir.facts import Fact
from .tf_type import Shape, ShapeAttr

if TYPE_CHECKING:
    from .tf import TFOp

_Terms = tuple[str, ...]


@cache
def _parse(side: str) -> list[tuple[str, _Terms]]:
    return [(word[0], tuple(filter(None, word.strip("[]{}").split(",")))) for word in side.split()]


def _bind(terms: _Terms, shape: Shape, bound: dict[str, Shape]) -> None:
    if shape is None:
        return
    spare = len(shape) - len(terms)
    if not any(term[0] == "*" for term in terms):
        dims.with_rank(shape, len(terms))
    elif spare < -1:
        raise Contradiction(f"needs a tensor of rank {len(terms) - 1} or more, but gets {dims.text(shape)}")
    start = 0
    for term in terms:
        part = shape[start : start + (spare + 1 if term[0] == "*" else 1)]
        start += len(part)
        if term[0] == "*":
            bound[term] = dims.merge(bound.get(term), part)
        elif term != "?":
            earlier = int(term) if term.isdecimal() else dims.size_at(bound.get(term), 0)
            bound[term] = (dims.same(earlier, part[0]),)


def _expand(term: str, op: "TFOp", bound: Mapping[str, Shape]) -> Shape:
    if term.startswith("*@"):
        stated = op.attribute_or_default(term[2:])
        return stated.data if isinstance(stated, ShapeAttr) else None
    if term[0] == "@":
        size = attrs.as_int(op.attribute_or_default(term[1:]))
        return (None if size is None or size < 0 else size,)
    if term[0] in "*_":
        return bound.get(term)
    return (int(term),) if term.isdecimal() else bound.get(term, (None,))


def apply(notation: str, op: "TFOp", given: Sequence[Fact]) -> list[Shape]:
    operands, results = map(_parse, notation.split("->"))
    bound: dict[str, Shape] = {}
    for fact, (opening, terms) in zip(given, operands, strict=False):
        if opening == "{":
            is_one_size = len(terms) == 1 and terms[0][0] != "*"
            _bind(terms, (fact.as_size,) if is_one_size else fact.as_shape, bound)
        elif opening != "_":
            _bind(terms, fact.shape, bound)
    shapes = [dims.concat(*(_expand(term, op, bound) for term in terms)) for _, terms in results]
    return shapes + shapes[-1:] * (len(op.results) - len(shapes))
