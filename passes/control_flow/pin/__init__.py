"""`--pin`: placeholders become constants, and the branches that those rule out are removed."""

from collections.abc import Mapping

from xdsl.dialects.builtin import ModuleOp

from tfdialect.dialects import tf
from tfdialect.dialects.executor import IslandOp, graph_of
from tfdialect.dialects.executor.graph_view import GraphView
from tfdialect.dialects.executor.interface import PLACEHOLDERS
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.locations import node_location, node_name
from tfdialect.ir.node_names import MAIN, split_tensor_name
from tfdialect.ir.symbols import SymbolTable
from tfdialect.rewrite import edit

from ...registry import suggestion
from .decisions import Decisions
from .prune import prune
from .values import parse_value


def pin(module: ModuleOp, values: Mapping[str, str]) -> None:
    """`values` has the text of a value for the name of each placeholder of `main`."""
    symbols = SymbolTable(module)
    main = symbols.get(MAIN)
    if main is None or (graph := graph_of(main)) is None:
        raise CompileError(
            "--pin needs a function @main that is one tf_executor.graph, as an imported graph is"
        )
    view = GraphView(graph)
    numbers = {name: node for node, op in enumerate(view.ops) if (name := node_name(op)) is not None}
    constants: dict[int, tf.ConstOp] = {}
    for written, text in values.items():
        node = _placeholder(view, numbers, written)
        op = view.ops[node]
        if node in constants:
            raise CompileError("--pin gives this placeholder two values", op)
        constants[node] = tf.ConstOp(parse_value(text, op), location=node_location("Const", view.name(node)))
        kept = {name: value for name, value in op.attributes.items() if name in ("device", "_class")}
        constants[node].attributes.update(kept)
    for node, constant in constants.items():
        # The type stays as its users know it. Like a fed value, it waits for no control input.
        old = view.nodes[node]
        edit.set_type(constant.results[0], old.results[0].type)
        edit.replace_op(old, edit.insert_before(old, IslandOp.wrap(constant)).results)
    prune(Decisions(GraphView(graph), constants), main, symbols)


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
