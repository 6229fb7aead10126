"""Takes bound inputs out of a function's signature."""

from collections.abc import Collection, Mapping

from xdsl.dialects.func import FuncOp
from xdsl.ir import BlockArgument, Operation, SSAValue

from tfdialect.dialects.executor import IslandOp, graph_of
from tfdialect.ir import attrs, functions
from tfdialect.rewrite import edit

from .signatures import without


def drop_arguments(function: FuncOp, indices: Collection[int]) -> None:
    """They have no uses. Unlike `signatures.erase_arguments`, this takes several blocks, and keeps shapes."""
    entries, entry = without(functions.argument_attributes(function), indices), function.body.blocks[0]
    if (shapes := attrs.get_list(function, "tf._input_shapes")) is not None:
        attrs.put(function, "tf._input_shapes", without(shapes, indices))
    edit.erase_arguments(entry, indices)
    function.function_type = functions.function_type(entry.arg_types, functions.output_types(function))
    functions.set_argument_attributes(function, entries)


def define_at_start(function: FuncOp, op: Operation) -> SSAValue:
    """As a node, if the function is a graph."""
    graph = graph_of(function)
    first = (function.body.blocks[0] if graph is None else graph.block).first_op
    assert first is not None
    return edit.insert_before(first, op if graph is None else IslandOp.wrap(op)).results[0]


def unbind(function: FuncOp, makers: Mapping[BlockArgument, Operation]) -> None:
    """Each of these ops, which are in no block, takes the place of its argument."""
    if not makers:
        return
    used = [argument for argument in reversed(list(makers)) if argument.uses]
    edit.replace_values({argument: define_at_start(function, makers[argument]) for argument in used})
    drop_arguments(function, {argument.index for argument in makers})
