"""`--pin`: placeholders become constants, and the branches that those rule out are removed."""

from collections.abc import Iterable, Mapping

from xdsl.dialects.builtin import ModuleOp

from tfdialect.dialects import tf
from tfdialect.dialects.executor import IslandOp
from tfdialect.dialects.executor.graph_view import GraphView
from tfdialect.dialects.executor.interface import PLACEHOLDERS
from tfdialect.ir.diagnostics import CompileError, suggestion
from tfdialect.ir.locations import node_location, node_name
from tfdialect.ir.node_names import split_tensor_name
from tfdialect.ir.symbols import SymbolTable
from tfdialect.rewrite import edit

from ...analysis.predicates import is_switch
from ...transforms.select import main_graph
from .decisions import Decisions
from .prune import prune
from .values import parse_value

_PLACEMENT = ("device", "_class")


def parse_pins(arguments: Iterable[str]) -> dict[str, str]:
    """The values of `--pin`."""
    values: dict[str, str] = {}
    for argument in arguments:
        name, equals, value = argument.partition("=")
        if not name or not equals:
            raise CompileError(f"--pin takes NAME=VALUE, as in is_training=false, and got '{argument}'")
        if values.setdefault(name, value) != value:
            raise CompileError("--pin gives this placeholder two values", name)
    return values


def placeholder_values(view: GraphView, values: Mapping[str, str]) -> dict[str, str]:
    """`values` by the exact names of their placeholders."""
    numbers = {name: node for node, op in enumerate(view.ops) if (name := node_name(op)) is not None}
    exact: dict[str, str] = {}
    for written, text in values.items():
        if (name := view.name(_placeholder(view, numbers, written))) in exact:
            raise CompileError("--pin gives this placeholder two values", name)
        exact[name] = text
    return exact


def pin(module: ModuleOp, values: Mapping[str, str], *, and_constants: bool = False) -> bool:
    """`values` has the text of a value for the name of each placeholder of `main`. Says if anything changed.

    With `and_constants`, the graph's own constants decide branches too, as nothing will be fed to them.
    """
    main, view = main_graph(module, "--pin works")
    if not values and not any(is_switch(view, node) for node in range(len(view))):
        return False
    values = placeholder_values(view, values)
    pinned = {node: values[name] for node, op in enumerate(view.ops) if (name := node_name(op)) in values}
    for node, text in pinned.items():
        op, old = view.ops[node], view.nodes[node]
        constant = tf.ConstOp(parse_value(text, op), location=node_location("Const", view.name(node)))
        constant.attributes.update(
            {name: op.attributes[name] for name in _PLACEMENT if name in op.attributes}
        )
        # The type stays as its users know it. Like a fed value, it waits for no control input.
        edit.set_type(constant.results[0], old.results[0].type)
        edit.replace_by(old, IslandOp.wrap(constant))
    view = GraphView(view.graph) if pinned else view
    fixed = {node for node, op in enumerate(view.ops) if and_constants and isinstance(op, tf.ConstOp)}
    decisions = Decisions(view, pinned, fixed)
    if changes := bool(pinned or decisions.taken):
        prune(decisions, main, SymbolTable(module))
    return changes


def _placeholder(view: GraphView, numbers: Mapping[str, int], written: str) -> int:
    name, port = split_tensor_name(written)
    placeholders = [each for each, node in numbers.items() if view.kind(node) in PLACEHOLDERS]
    alike = [each for each in placeholders if each.casefold() == name.casefold()]
    if name not in numbers and len(alike) == 1:
        name = alike[0]
    if name not in numbers or port:
        error = CompileError(
            f"--pin: the graph has no placeholder '{written}'{suggestion(name, placeholders)}"
        )
        raise error.note(f"its placeholders are: {', '.join(placeholders[:20])}") if placeholders else error
    node = numbers[name]
    if view.kind(node) not in PLACEHOLDERS:
        raise CompileError(
            f"--pin takes a placeholder, and the op of this node is {view.kind(node)}", view.ops[node]
        )
    return node
