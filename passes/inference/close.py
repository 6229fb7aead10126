"""`-tf-close-graph`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfdialect.dialects.executor.interface import is_open_graph, unused_nodes
from tfdialect.ir import attrs
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.node_names import FEEDS, FETCHES, INIT_ALL_TABLES, KEPT, MAIN, node_for_tensor
from tfdialect.ir.symbols import SymbolTable

from ..base import Pass
from ..transforms.entry import close_graph
from ..transforms.select import main_graph, nodes_by_name, tensor_named


@dataclass(frozen=True)
class CloseGraph(Pass):
    """Give an imported graph its placeholders as arguments, and just its outputs as results.

    Both are in the order of `--inputs` and `--outputs`, or of the signatures. With neither, the outputs are
    the nodes that nothing uses. The output `n:1` is called `n_1` from here on. No other node can be fed or
    fetched by name afterwards, so passes are free to remove any.
    """

    name = "tf-close-graph"

    def run(self, module: ModuleOp) -> None:
        if (main := SymbolTable(module).get(MAIN)) is None or not is_open_graph(main):
            return
        _, view = main_graph(module, "a graph can be closed")
        nodes, outputs = nodes_by_name(view), dict[str, SSAValue]()
        for name in attrs.get_strs(module, FETCHES) or map(view.name, unused_nodes(view)):
            value = tensor_named(name, nodes, view)
            if outputs.setdefault(node_for_tensor(name), value) is not value:
                raise CompileError(f"two of the outputs would both be called '{node_for_tensor(name)}'")
        if INIT_ALL_TABLES in (attrs.get_strs(module, KEPT) or ()) and INIT_ALL_TABLES in nodes:
            outputs[INIT_ALL_TABLES] = nodes[INIT_ALL_TABLES].control
        close_graph(main, list(map(node_for_tensor, attrs.get_strs(module, FEEDS) or ())), outputs)
        for key in FEEDS, FETCHES, KEPT:
            attrs.remove(module, key)
