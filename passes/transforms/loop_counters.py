"""Gives a While the two variables that come first in TensorFlow 2: a counter, and a limit of -1 for none.

tf2onnx takes the first two for those, whatever they are.
"""

from xdsl.dialects.builtin import i32
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.base import terminator_of
from tfdialect.dialects.executor import GraphOp, IslandOp, graph_of
from tfdialect.dialects.tf_type import ShapeAttr
from tfdialect.ir import attrs, functions, types
from tfdialect.ir.locations import node_location, node_name
from tfdialect.rewrite import edit, values

from .entry import set_fetches
from .signatures import Signatures

_SCALAR = types.scalar_type(i32)
_SCALAR_SHAPE = attrs.array([ShapeAttr(())])


def _add(op: tf.TFOp, before: Operation, name: str) -> SSAValue:
    """As a node, if `before` is one."""
    op.location = node_location(op.kind, name)
    return edit.insert_before(
        before, IslandOp.wrap(op) if isinstance(before.parent_op(), GraphOp) else op
    ).results[0]


def _prepend_arguments(function: FuncOp) -> list[SSAValue]:
    entries = functions.argument_attributes(function)
    added: list[SSAValue] = [function.body.block.insert_arg(_SCALAR, index) for index in range(2)]
    function.attributes.pop("tf._input_shapes", None)
    functions.refresh_type(function)
    functions.set_argument_attributes(
        function, [*({"tf._output_shapes": _SCALAR_SHAPE} for _ in added), *entries]
    )
    return added


def _count_in_body(body: FuncOp, scope: str) -> None:
    counter, limit = _prepend_arguments(body)
    entries, graph = functions.result_attributes(body), graph_of(body)
    last = terminator_of(body.body) if graph is None else graph.fetch
    step = _add(tf.ConstOp(values.scalar(1)), last, f"{scope}/step")
    returned = [_add(tf.AddV2Op(counter, step), last, f"{scope}/count"), limit, *last.operands]
    if graph is None:
        last.operands = returned
        functions.refresh_type(body)
    else:
        set_fetches(body, graph, returned)
    functions.set_result_attributes(body, [{}, {}, *entries])


def add_counter(loop: tf.WhileOp, signatures: Signatures) -> None:
    """`loop` is a plain op, or a node of its own."""
    scope, island = node_name(loop) or "while", loop.parent_op()
    condition, body = signatures.own_functions(loop)
    _prepend_arguments(condition)
    _count_in_body(body, scope)
    node = island if isinstance(island, IslandOp) and island.wrapped_op() is loop else loop
    first = [
        _add(tf.ConstOp(values.scalar(number)), node, f"{scope}/{name}")
        for name, number in (("loop_counter", 0), ("maximum_iterations", -1))
    ]
    kept = {key: value for key, value in attrs.all_of(loop).items() if key not in ("T", "output_shapes")}
    made: Operation = tf.create(
        "While", [*first, *loop.operands], [_SCALAR, _SCALAR, *loop.result_types], kept, loop.location
    )
    if isinstance(node, IslandOp):
        made = IslandOp.wrap(made, node.control_inputs)
    edit.replace_op(node, edit.insert_before(node, made).results[2:])
