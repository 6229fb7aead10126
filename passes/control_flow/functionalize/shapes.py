"""Gives the new ops the shapes of their results. TensorFlow infers shapes through a Merge, but not
through an If."""

from collections.abc import Sequence

from xdsl.dialects.builtin import ModuleOp

from tfdialect.dialects.base import terminator_of
from tfdialect.dialects.executor import NodeOp
from tfdialect.ir import types
from tfdialect.rewrite import edit


def state_shapes(module: ModuleOp, islands: Sequence[NodeOp]) -> None:
    """Each of `islands` wraps an If, Case or While. A result changes only if all of its users take any
    type."""
    vague = [
        (outer, inner)
        for island in islands
        for outer, inner in zip(island.outputs, terminator_of(island.regions[0]).operands, strict=True)
        if types.static_shape(outer.type) is None
    ]
    if not vague:
        return
    from ...analysis.shapes.solver import infer  # It imports NumPy.

    inference = infer(module, rounds=1)
    for outer, inner in vague:
        shape = types.shape_of(inference.type_of(inner))
        if all(use.operation.name.startswith("tf.") for use in outer.uses):
            for value in outer, inner:
                edit.set_type(value, types.with_shape(value.type, shape))
