"""Builds a loop or a branch in a pattern or a decomposition."""

from collections.abc import Callable, Sequence

from xdsl.ir import Block, Region, SSAValue

from ..dialects import tf
from ..dialects.base import terminator_of
from .builder import Builder

_Part = Callable[..., Sequence[SSAValue]]


def _region(outer: Builder, initial: Sequence[SSAValue], build: _Part) -> Region:
    end = tf.YieldOp.create(location=outer.op.location)
    block = Block([end], arg_types=[value.type for value in initial])
    end.operands = build(Builder(end), *block.args)
    return Region(block)


def build_if(
    builder: Builder, condition: SSAValue, then: _Part, otherwise: _Part, *, is_stateless: bool
) -> Sequence[SSAValue]:
    """An IfRegion. Each branch gets a builder, and both give values of the same types."""
    regions = [_region(builder, (), part) for part in (then, otherwise)]
    result_types = terminator_of(regions[0]).operand_types
    choice = tf.create("IfRegion", [condition], result_types, {"is_stateless": is_stateless}, regions=regions)
    return builder.add(choice).results


def build_while(
    builder: Builder, initial: Sequence[SSAValue], condition: _Part, body: _Part
) -> Sequence[SSAValue]:
    """A WhileRegion. Each part gets a builder and then the variables, whose shapes the body must keep."""
    regions = [_region(builder, initial, part) for part in (condition, body)]
    settings = {"is_stateless": True, "parallel_iterations": 10}
    loop = tf.create("WhileRegion", initial, [value.type for value in initial], settings, regions=regions)
    return builder.add(loop).results
