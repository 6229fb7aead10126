"""Moves ops into and out of graphs and islands."""

from collections.abc import Iterable, Mapping, Sequence

from xdsl.dialects.builtin import LocationAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.executor import FetchOp, GraphOp, IslandOp, is_control
from tfdialect.ir import attrs, functions, types
from tfdialect.ir.diagnostics import OpError
from tfdialect.ir.marks import IS_STATEFUL
from tfdialect.rewrite import edit


def set_controls(node: Operation, controls: Iterable[SSAValue]) -> None:
    """Replace the control inputs of a node or a fetch. Repeats are dropped."""
    node.operands = [*(value for value in node.operands if not is_control(value)), *dict.fromkeys(controls)]


def add_controls(node: Operation, controls: Iterable[SSAValue]) -> None:
    set_controls(node, [*filter(is_control, node.operands), *controls])


def barrier(
    controls: Sequence[SSAValue], before: Operation, location: LocationAttr | None = None
) -> IslandOp:
    """A new NoOp node that waits for `controls`."""
    return edit.insert_before(before, IslandOp.wrap(tf.NoOp(location=location), controls))


def delay_results(graph: GraphOp, controls: Sequence[SSAValue]) -> None:
    """Make each result wait for `controls`. TensorFlow inlines the functions of an If or a While, and what
    waits for that op then waits only for their results."""
    values = list(dict.fromkeys(value for value in graph.fetch.operands if not is_control(value)))
    if len(values) > 1 and len(controls) > 1:
        controls = [barrier(controls, graph.fetch).control]
    hold_results(graph, dict.fromkeys(values, controls))


def hold_results(graph: GraphOp, waits: Mapping[SSAValue, Sequence[SSAValue]]) -> None:
    """Fetch each of these values through an Identity that has its control inputs."""
    held = {value: IslandOp.wrap(forwarding_op([value]), controls) for value, controls in waits.items()}
    edit.move_before(graph.fetch, held.values())
    edit.remap_operands([graph.fetch], {value: island.outputs[0] for value, island in held.items()})


def identity_kind(type_: Attribute) -> str:
    """The op that forwards a value, and gives it this type."""
    return "RefIdentity" if types.is_ref(type_) else "Identity"


def forwarding_kind(values: Sequence[SSAValue]) -> str:
    """The op that passes on this many values and does nothing else."""
    return ("NoOp", "Identity", "IdentityN")[min(len(values), 2)]


def forwarding_op(values: Sequence[SSAValue], location: LocationAttr | None = None) -> tf.TFOp:
    return tf.create(forwarding_kind(values), values, [value.type for value in values], location=location)


def graph_function(name: str, body: Block, graph: GraphOp, *, is_stateful: bool = False) -> FuncOp:
    """A private function whose arguments are those of the empty block `body`, and that runs `graph`."""
    body.add_ops([graph, functions.make_return(graph.results, graph.location)])
    function = functions.function_of(name, body)
    if is_stateful:
        attrs.put(function, IS_STATEFUL, attrs.UNIT)
    return function


def fill_if_empty(island: IslandOp) -> None:
    """A GraphDef has no node without an op: give such an island a NoOp, an Identity or an IdentityN."""
    yielded = island.last_op
    if island.block.first_op is yielded:
        op = forwarding_op(tuple(yielded.operands), island.location)
        yielded.operands = edit.insert_before(yielded, op).results


def needs_splitting(island: IslandOp) -> bool:
    return island.block.first_op is not island.last_op and island.wrapped_op() is None


def split_ops(island: IslandOp) -> dict[Operation, IslandOp]:
    """As `split_island`, but users of the island are left to the caller."""
    pieces: dict[Operation, IslandOp] = {}
    users: dict[Operation, None] = {}
    own: dict[SSAValue, SSAValue] = {}
    for op in island.body_ops():
        op.detach()
        users.update(dict.fromkeys(use.operation for result in op.results for use in result.uses))
        pieces[op] = piece = edit.insert_before(island, IslandOp.wrap(op))
        own.update(zip(op.results, piece.outputs, strict=True))
    edit.remap_operands(users, own)
    return pieces


def split_island(island: IslandOp) -> dict[Operation, IslandOp]:
    """Put each op of `island` in an island of its own before it, with no control inputs.

    Users of its data get the new islands' outputs. The caller moves the users of its control, and erases it.
    """
    pieces = split_ops(island)
    edit.replace_values(dict(zip(island.outputs, island.last_op.operands, strict=True)))
    return pieces


def wrap_in_graph(function: FuncOp) -> GraphOp:
    """Make a one-block body into a graph of one island."""
    *ops, returned = function.body.block.ops
    for op in ops:
        op.detach()
    island = IslandOp(ops, tuple(returned.operands), location=function.location)
    fetch = FetchOp(island.outputs or [island.control], function.location)
    graph = edit.insert_before(returned, GraphOp(Block([island, fetch]), function.location))
    returned.operands = graph.results
    return graph


def require_only_islands(graph: GraphOp) -> None:
    for node in graph.body_ops():
        if not isinstance(node, IslandOp):
            message = "is not supported for lifting out of tf_executor.graph, expected tf_executor.island"
            raise OpError(node, message).note("run -tf-functionalize-control-flow first")


def lift_graph(graph: GraphOp) -> None:
    """Replace a graph of islands by their ops, in block order. Every op then runs, fetched or not."""
    require_only_islands(graph)
    values = dict[SSAValue, SSAValue](zip(graph.results, graph.fetch.operands, strict=False))
    for island in graph.body_ops():
        *ops, yielded = island.regions[0].block.ops
        values.update(zip(island.results, yielded.operands, strict=False))
        edit.move_before(graph, ops)
    edit.replace_values(edit.resolved(values))
    edit.erase([graph])
