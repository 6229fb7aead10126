"""What the objects of a TensorFlow 2 SavedModel need of its graph. No pass sees these references."""

from collections.abc import Iterator
from dataclasses import dataclass

from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.names import Names
from tfdialect.ir.node_names import split_tensor_name

from .. import protos
from ..protos import Message


def _constants(meta: Message) -> Iterator[Message]:
    return (each.constant for each in meta.object_graph_def.nodes if each.HasField("constant"))


def _asset_nodes(meta: Message) -> list[str]:
    """Objects count these by position, so none may go."""
    assets = meta.asset_file_def if meta.HasField("object_graph_def") else ()
    return [split_tensor_name(asset.tensor_info.name)[0] for asset in assets]


def _signatures(meta: Message) -> dict[str, list[list[int]]]:
    return {
        signature.name: [[arg.type for arg in args] for args in (signature.input_arg, signature.output_arg)]
        for signature in (function.signature for function in meta.graph_def.library.function)
        if signature.name in meta.object_graph_def.concrete_functions
    }


@dataclass(frozen=True)
class ObjectReferences:
    nodes: dict[str, Message]
    """The constants and the assets' placeholders, as they were read."""
    signatures: dict[str, list[list[int]]]

    @staticmethod
    def of(meta: Message) -> "ObjectReferences":
        names = {*(constant.operation for constant in _constants(meta)), *_asset_nodes(meta)}
        nodes = {node.name: protos.copy(node) for node in meta.graph_def.node if node.name in names}
        return ObjectReferences(nodes, _signatures(meta))

    def restore(self, meta: Message) -> None:
        """Put back the nodes that passes have merged, renamed or dropped. Refuse if a function is lost."""
        signatures = _signatures(meta)
        for name in sorted(meta.object_graph_def.concrete_functions):
            if signatures.get(name, ()) != self.signatures.get(name):
                raise CompileError(
                    f"the SavedModel would not load: its objects need the function '{name}' as it was"
                )
        present = {node.name: node for node in meta.graph_def.node}
        names = Names(set(present))
        for constant in _constants(meta):
            old, new = self.nodes.get(constant.operation), present.get(constant.operation)
            if old and (new is None or new.op != "Const" or new.attr["value"] != old.attr["value"]):
                constant.operation = names.invent(old.name)
                meta.graph_def.node.add(name=constant.operation, op=old.op, attr=old.attr)
        for name in dict.fromkeys(_asset_nodes(meta)):
            if name not in present and name in self.nodes:
                meta.graph_def.node.append(self.nodes[name])
