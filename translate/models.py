"""A graph file as a whole: the graph, and for a meta graph or a SavedModel, all that stands around it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from tfdialect.ir.diagnostics import CompileError
from tfdialect.runtime.saved_state import SavedState, attach

from . import file_kinds, protos
from .checkpoint import paths
from .file_kinds import Container, FileKind
from .graphdef.importer import import_graph
from .graphdef.thaw import thaw_constants
from .protos import Message
from .saved_model import meta_graphs
from .saved_model.object_graphs import ObjectReferences
from .saved_model.op_list import update_op_list
from .saved_model.state import read_state

SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")


@dataclass(frozen=True)
class Surroundings:
    """All of a meta graph or a SavedModel but the graph."""

    model: Message
    """A SavedModel, in which `meta_graphs[index]` has an empty graph."""
    index: int
    node_names: frozenset[str]
    folder: Path | None
    """Where a SavedModel's variables and assets are."""
    objects: ObjectReferences
    is_frozen: bool = False
    """The graph has taken in the variables and the assets."""

    @property
    def has_checkpoint(self) -> bool:
        return not self.is_frozen and self.model.meta_graphs[self.index].HasField("saver_def")


@dataclass(frozen=True)
class Model:
    meta: Message | None
    graph: Message
    saved_model: Message | None = None
    folder: Path | None = None
    state: SavedState = field(default_factory=SavedState)

    @property
    def op_defs(self) -> Sequence[Message]:
        return () if self.meta is None else self.meta.meta_info_def.stripped_op_list.op

    def to_module(self) -> ModuleOp:
        thaw_constants(self.graph)
        attach(module := import_graph(self.graph, self.op_defs), self.state)
        if self.meta is not None:
            meta_graphs.mark_interface(self.meta, module)
        return module

    def take_surroundings(self) -> Surroundings | None:
        """This empties the graph. The copy that it returns does not keep the weights in memory."""
        if self.meta is None:
            return None
        names = frozenset(node.name for node in self.graph.node)
        objects = ObjectReferences.of(self.meta)
        self.meta.ClearField("graph_def")
        if self.saved_model is None:
            model = protos.new("SavedModel", saved_model_schema_version=1, meta_graphs=[self.meta])
            return Surroundings(model, 0, names, None, objects)
        index = next(index for index, meta in enumerate(self.saved_model.meta_graphs) if meta == self.meta)
        return Surroundings(protos.copy(self.saved_model), index, names, self.folder, objects)


def _find_files(path: Path, checkpoint: Path | None) -> tuple[Path, Path | None]:
    """The file with the graph, and the checkpoint if `path` or the user names one."""
    if not paths.is_checkpoint(path):
        names = SAVED_MODEL_FILES if path.is_dir() else ()
        return next(filter(None, (paths.beside(path / name) for name in names)), path), checkpoint
    prefix = paths.prefix_of(path)
    if (graph := paths.graph_for(prefix)) is None:
        raise CompileError(f"{path} has weights but no graph: {prefix}.meta is missing").note(
            f"give the graph as the input, with --checkpoint {prefix}; --summarize lists the weights"
        )
    return graph, checkpoint or (prefix if paths.has_data(prefix) else None)


def read_model(path: Path, tags: Sequence[str] | None = None, checkpoint: Path | None = None) -> Model:
    """`path` is a graph file, a SavedModel or a checkpoint. Any other name is a GraphDef as text."""
    path, checkpoint = _find_files(path, checkpoint)
    kind = file_kinds.kind_of_name(path.name) or FileKind()
    message = file_kinds.decode(file_kinds.read_bytes(path, kind), kind, str(path))
    model = model_of(message, path, tags)
    return replace(model, state=read_state(model.graph, model.meta, path, checkpoint))


def model_of(message: Message, path: Path, tags: Sequence[str] | None) -> Model:
    if message.DESCRIPTOR.name == "SavedModel":
        meta = meta_graphs.select(message, tags, str(path))
        return Model(meta, meta.graph_def, message, path.parent)
    return (
        Model(None, message) if message.DESCRIPTOR.name == "GraphDef" else Model(message, message.graph_def)
    )


def surround(
    graph: Message, container: Container, around: Surroundings | None, is_stripped: bool = False
) -> Message:
    """The message that a file of this kind holds. `is_stripped` says that the graph has no defaults."""
    if container == "GraphDef":
        return graph
    if around is None:
        model = protos.new("SavedModel", saved_model_schema_version=1)
        meta = model.meta_graphs.add()
    else:
        model = protos.copy(around.model)
        meta = model.meta_graphs[around.index]
    meta.graph_def.CopyFrom(graph)
    if around is not None:
        if around.is_frozen:
            meta_graphs.drop_saved_state(meta)
            model = protos.new("SavedModel", saved_model_schema_version=1, meta_graphs=[meta])
            meta = model.meta_graphs[0]  # The other meta graphs would still need the variables.
        elif container == "SavedModel":
            around.objects.restore(meta)
        meta_graphs.mark_resource_variables(meta)
        meta_graphs.drop_stale_entries(meta, around.node_names, must_load=container == "SavedModel")
    if around is None or around.is_frozen or meta.meta_info_def.HasField("stripped_op_list"):
        update_op_list(meta)
    if is_stripped:
        meta.meta_info_def.stripped_default_attrs = True
    if container == "MetaGraphDef":
        return meta
    if not meta.meta_info_def.tags and (around is None or around.folder is None):
        meta.meta_info_def.tags.append("serve")
    return model
