"""Makes an exported function of each signature of a SavedModel, and of what its loader runs."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp, StringAttr, SymbolRefAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from tfdialect.dialects import saved_model
from tfdialect.dialects.executor import FetchOp, GraphOp, graph_of
from tfdialect.dialects.executor.graph_view import GraphView
from tfdialect.dialects.saved_model import AssetOp, SessionInitializerOp
from tfdialect.ir import attrs, functions, types
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.node_names import (
    CALLED_FROM_OUTSIDE,
    FEEDS,
    FETCHES,
    KEPT,
    MAIN,
    EntryNames,
    split_tensor_name,
)
from tfdialect.ir.symbols import SymbolTable
from tfdialect.rewrite import edit
from tfdialect.runtime.saved_state import SavedState

from ..graphdef.upgrades import name_shared_resources


class Extractor:
    """Copies parts of a module's graph, each as a function."""

    def __init__(self, module: ModuleOp, assets: Mapping[str, AssetOp] = {}):
        """`assets` has the one that each node stands for."""
        name_shared_resources(module)  # The copies of a node must share its variable or its table.
        main = SymbolTable(module).get(MAIN)
        graph = main and graph_of(main)
        assert graph is not None
        self._view, self._assets = GraphView(graph), assets
        self._numbers = {
            self._view.name(node): node for node in range(len(self._view)) if self._view.nodes[node].results
        }

    def _tensor(self, name: str) -> SSAValue:
        node, port = split_tensor_name(name)
        if node not in self._numbers or port >= len(outputs := self._view.nodes[self._numbers[node]].outputs):
            raise CompileError(f"a signature names the tensor '{name}', which the graph does not have")
        return outputs[port]

    def _needed(
        self, roots: Sequence[SSAValue], given: Mapping[SSAValue, object]
    ) -> tuple[list[int], set[SSAValue]]:
        """The nodes in order, and the values that they take."""
        view, nodes, taken, pending = self._view, set[int](), set[SSAValue](), list(roots)
        while pending:
            taken.add(value := pending.pop())
            if value in given or (node := view.edge(value).node) in nodes:
                continue
            for each in node, view.back_edges.get(node, node):
                nodes.add(each)
                pending += [*map(view.value, view.inputs[each]), *view.nodes[each].control_inputs]
        return sorted(nodes), taken

    def function(
        self, name: str, inputs: Mapping[str, str], outputs: Mapping[str, str], controls: Sequence[str] = ()
    ) -> FuncOp:
        """The keys of `inputs` and `outputs` are the index paths."""
        view, fed = self._view, {self._tensor(tensor): key for key, tensor in inputs.items()}
        if len(fed) < len(inputs):
            raise CompileError(f"the signature '{name}' feeds one tensor under two keys")
        assets = {self._tensor(node): asset for node, asset in self._assets.items()}
        replaced = [view.nodes[view.edge(value).node] for value in (*fed, *assets)]
        ready = {
            node.control for node in replaced if len(node.outputs) == 1
        }  # An argument waits for nothing.
        roots = [
            *map(self._tensor, outputs.values()),
            *(view.nodes[self._numbers[each]].control for each in controls),
        ]
        nodes, taken = self._needed(roots, {**fed, **assets, **dict.fromkeys(ready)})
        entries: dict[SSAValue, dict[str, Attribute]] = {value: _at(key) for value, key in fed.items()}
        for value, asset in assets.items():
            if value in taken and value not in fed:
                entries[value] = {saved_model.BOUND_INPUT: SymbolRefAttr(asset.symbol)}
        block = Block(
            arg_types=[
                types.without_ref(each.type) if each in fed else assets[each].bound_type for each in entries
            ]
        )
        arguments: dict[SSAValue, SSAValue] = dict(zip(entries, block.args, strict=True))
        values, copies = dict(arguments), list[Operation]()
        for node in map(view.nodes.__getitem__, nodes):
            copies.append(copy := edit.clone(node, values))
            copy.operands = [
                new for old, new in zip(node.operands, copy.operands, strict=True) if old not in ready
            ]
            values.update({result: arguments[result] for result in node.results if result in arguments})
        graph = GraphOp(Block([*copies, FetchOp([values[root] for root in roots if root not in ready])]))
        block.add_ops([graph, functions.make_return(graph.results)])
        function = functions.make_function(
            name, functions.function_type(block.arg_types, graph.result_types), Region(block), private=False
        )
        functions.set_argument_attributes(function, list(entries.values()))
        functions.set_result_attributes(function, list(map(_at, outputs)))
        attrs.put(function, saved_model.EXPORTED_NAMES, [name])
        if not controls:
            EntryNames(list(inputs.values()), list(outputs.values())).put_on(function)
        return function

    def initializer(self, nodes: Sequence[str], kind: str) -> FuncOp:
        function = self.function(nodes[0].replace("/", "_"), {}, {}, nodes)
        return as_initializer(function, kind)


def _at(key: str) -> dict[str, Attribute]:
    return {saved_model.INDEX_PATH: attrs.to_attribute([key])}


def as_initializer(function: FuncOp, kind: str) -> FuncOp:
    attrs.put(
        function, saved_model.EXPORTED_NAMES, [f"{saved_model.INITIALIZER_PREFIX}_{function.sym_name.data}"]
    )
    attrs.put(function, saved_model.INITIALIZER_TYPE, kind)
    return function


def make_asset(index: int, filename: str) -> AssetOp:
    return AssetOp.of(f"__tf_saved_model_asset{index}_{Path(filename).name}", filename)


def replace_main(
    module: ModuleOp,
    state: SavedState,
    folder: Path,
    exported: Sequence[FuncOp],
    declared: Sequence[saved_model.Bindable],
    initializer: FuncOp | None,
) -> None:
    """Make the module one of the `tf_saved_model` dialect, which is still under construction."""
    symbols = SymbolTable(module)
    for function in symbols.functions():
        attrs.remove(function, CALLED_FROM_OUTSIDE)
        function.sym_visibility = StringAttr("private")
    if (main := symbols.get(MAIN)) is not None:
        symbols.erase(main)
    initializers = (
        [Extractor(state.startup).initializer(state.table_restorers, "restore_op")]
        if state.table_restorers
        else []
    )
    initializers += [initializer] if initializer else []
    for function in (*initializers, *exported):
        symbols.insert(function)
    leading = [
        *declared,
        *([SessionInitializerOp.of(initializers)] if initializers else []),
        *initializers,
        *exported,
    ]
    for op in leading:
        if op.parent is not None:
            op.detach()
    block = module.body.block
    block.add_ops(leading) if block.first_op is None else block.insert_ops_before(leading, block.first_op)
    for key in FEEDS, FETCHES, KEPT:
        attrs.remove(module, key)
    for key in saved_model.SEMANTICS, saved_model.UNDER_CONSTRUCTION:
        attrs.put(module, key, attrs.UNIT)
    if any(isinstance(op, AssetOp) for op in declared):
        attrs.put(module, saved_model.FOLDER, str(folder))


def export_signatures(module: ModuleOp, state: SavedState, folder: Path, names: Sequence[str]) -> None:
    """`module` is the model's graph. With no `names`, every signature is exported."""
    if not names and not state.signatures:
        raise CompileError(f"{folder} has no signatures")
    base = Path(os.path.abspath(folder))
    relative = (
        path.relative_to(base) if path.is_relative_to(base) else path for path in state.assets.values()
    )
    assets = {
        node: make_asset(index, str(path))
        for index, (node, path) in enumerate(zip(state.assets, relative, strict=True))
    }
    extractor = Extractor(module, assets)
    chosen = {name: state.signature(name) for name in names or state.signatures}
    exported = [extractor.function(name, each.inputs, each.outputs) for name, each in chosen.items()]
    initializer = extractor.initializer(state.initializers, "init_op") if state.initializers else None
    replace_main(module, state, folder, exported, list(assets.values()), initializer)
