"""Builds a loop in a pattern or a decomposition."""

from collections.abc import Callable, Sequence

from xdsl.ir import Block, Region, SSAValue

from ..dialects import tf
from .builder import Builder

_Part = Callable[..., Sequence[SSAValue]]


def _region(outer: Builder, initial: Sequence[SSAValue], build: _Part) -> Region:
    end = tf.YieldOp.create(location=outer.op.location)
    block = Block([end], arg_types=[value.type for value in initial])
    end.operands = build(Builder(end), *block.args)
    return Region(block)


def build_while(
    builder: Builder, initial: Sequence[SSAValue], condition: _Part, body: _Part
) -> Sequence[SSAValue]:
    """A WhileRegion. Each part gets a builder and then the variables, whose shapes the body must keep."""
    regions = [_region(builder, initial, part) for part in (condition, body)]
    settings = {"is_stateless": True, "parallel_iterations": 10}
    loop = tf.create("WhileRegion", initial, [value.type for value in initial], settings, regions=regions)
    return builder.add(loop).results
