"""Reads a model, and takes it through every step of a rescue."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation

from tfdialect.context import TFContext
from tfdialect.dialects.executor.interface import nesting_depths
from tfdialect.ir import functions
from tfdialect.ir.diagnostics import CompileError, warn
from tfdialect.ir.locations import name_in
from tfdialect.ir.node_names import INIT_ALL_TABLES, MAIN, EntryNames, node_for_tensor
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk
from tfdialect.ir.verifier import verify
from tfdialect.passes.inference.support import Unsupported
from tfdialect.passes.lowering.to_stablehlo import ToStableHlo
from tfdialect.passes.manager import flatten
from tfdialect.passes.pipelines.rescue import RescuePipeline
from tfdialect.passes.pipelines.targets import target_named
from tfdialect.passes.transforms.select import main_graph
from tfdialect.passes.variables.freeze import FreezeVariables
from tfdialect.rewrite import edit, values
from tfdialect.runtime.saved_state import SERVING_SIGNATURE, SavedState, Signature, attach
from tfdialect.text.parser import parse_module
from tfdialect.translate.graphdef.pruning import prune
from tfdialect.translate.models import Model, read_model

from .. import files
from ..progress import status
from ..summary import node_kind
from .detours import detours
from .interface import Interface, cut_down, from_signature
from .request import Request

_MOST_SHAPES = 3


class Tensor(NamedTuple):
    name: str
    type: Attribute


@dataclass(frozen=True)
class Rescued:
    module: ModuleOp
    graph: ModuleOp
    """The module, or what it was before it was lowered to StableHLO."""
    interface: Interface
    nodes_read: int
    kinds_needed: Counter[str]
    """The ops that the outputs needed, once the graph was cut and pinned."""
    kinds_left: Counter[str]
    inputs: Sequence[Tensor]
    outputs: Sequence[Tensor]
    initializers: Sequence[str]
    """The nodes to run before any output."""


def read(request: Request) -> Model:
    if files.is_model(request.path):
        return read_model(Path(request.path), request.tags, request.checkpoint)
    from tfdialect.translate.graphdef.exporter import export_graph

    from .. import graph_files

    module = parse_module(files.read_text(request.path), files.display_name(request.path))
    graph_files.lower_for_export(module)
    return Model(None, export_graph(module))


def count_kinds(module: ModuleOp) -> Counter[str]:
    return Counter(filter(None, map(node_kind, walk(module))))


def _import(request: Request) -> tuple[ModuleOp, Interface, int]:
    """The file's bytes are freed when this returns."""
    model = read(request)
    interface = from_signature(request, model.state)
    count = len(model.graph.node) + sum(len(function.node_def) for function in model.graph.library.function)
    if interface.roots:
        prune(model.graph, interface.roots)
    return model.to_module(), interface, count


def _cuttable_nodes(module: ModuleOp) -> set[str]:
    _, view = main_graph(module, "a model can be rescued")
    return {view.name(node) for node, depth in enumerate(nesting_depths(view)) if not depth}


def _blamed(module: ModuleOp, error: CompileError) -> set[Operation]:
    if isinstance(error, Unsupported):
        return set(error.ops)
    places = {id(each.location) for each in error.diagnostics if name_in(each.location)}
    return {op for op in walk(module) if id(op.location) in places}


def _open_inputs(module: ModuleOp) -> list[str]:
    if (main := SymbolTable(module).get(MAIN)) is None or (names := EntryNames.of(main)) is None:
        return []
    pairs = zip(names.inputs, main.args, strict=False)
    return [name for name, value in pairs if values.static_shape(value) is None]


def rescue(request: Request) -> Rescued:
    target = target_named(request.target)
    status.show(f"reading {request.path}")
    module, interface, count = _import(request)
    status.show("cutting the graph")
    cut_down(module, interface, target)
    needed = count_kinds(module)
    status.show("freezing")
    FreezeVariables(keep_written=target.keeps_state).run(module)
    graph, nodes = module, _cuttable_nodes(module)
    context = TFContext()
    try:
        for step in flatten([RescuePipeline(target=request.target)]):
            if isinstance(step, ToStableHlo):
                graph = edit.clone(module)
            status.show(f"running {step.name}")
            step.apply(context, module)
    except CompileError as error:
        if isinstance(error, Unsupported) and (names := _open_inputs(graph)):
            flags = " ".join(f"--input-shapes {shlex.quote(name)}=DIMS" for name in names[:_MOST_SHAPES])
            error.note(f"with fixed sizes, fewer ops may be needed: {flags}")
        for line in detours(graph, _blamed(graph, error), nodes, interface.request):
            error.note(line)
        raise
    try:
        verify(module)
    except CompileError as error:
        raise error.note("tf-rescue left the graph in this state, which is a fault of its own") from None
    return _described(module, graph, interface, count, needed)


def _described(
    module: ModuleOp, graph: ModuleOp, interface: Interface, count: int, needed: Counter[str]
) -> Rescued:
    main, request = SymbolTable(module).get(MAIN), interface.request
    assert main is not None
    names = EntryNames.of(main) or EntryNames(
        *(list(map(node_for_tensor, n)) for n in (request.inputs, request.outputs))
    )
    for name, argument in zip(names.inputs, main.args, strict=False):
        if argument.first_use is None:
            warn("stays an input, though the outputs do not need it", name)
    inputs = list(map(Tensor, names.inputs, functions.input_types(main)))
    outputs = list(map(Tensor, names.outputs, functions.output_types(main)))
    initializers = [name for name in names.control_outputs if name == INIT_ALL_TABLES]
    signature = Signature(
        _keyed(inputs, interface.signature.inputs), _keyed(outputs, interface.signature.outputs)
    )
    attach(module, SavedState(signatures={request.signature or SERVING_SIGNATURE: signature}))
    return Rescued(module, graph, interface, count, needed, count_kinds(graph), inputs, outputs, initializers)


def _keyed(tensors: Sequence[Tensor], keys: Mapping[str, str]) -> dict[str, str]:
    """Each tensor under the keys that the model's signature had for it, or else under its name."""
    names = {each.name for each in tensors}
    kept = {key: node for key, name in keys.items() if (node := node_for_tensor(name)) in names}
    others = {each.name: each.name for each in tensors if each.name not in kept.values()}
    return {key: f"{name}:0" for key, name in (others | kept).items()}
