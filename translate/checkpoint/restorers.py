"""Finds, from a graph's own restore ops, which tensor of a checkpoint each variable and table gets."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from tfdialect.dialects.definitions import definition
from tfdialect.ir.node_names import resource_name, split_tensor_name

from ..protos import Message
from .table import name_of

VARIABLE_OPS = ("Variable", "VariableV2", "VarHandleOp")
_RESTORES = ("RestoreV2", "RestoreSlice", "Restore")
_IMPORTS = ("LookupTableImport", "LookupTableImportV2")
_CALLS = ("StatefulPartitionedCall", "PartitionedCall")


@dataclass(frozen=True)
class Source:
    """Where in a checkpoint a value comes from."""

    key: str
    part: str = ""
    """As a restore op spells it, such as `4 5 0,2:-`. Empty for the whole tensor."""
    adapters: frozenset[str] = frozenset()
    """The ops between the restore op and the variable."""


@dataclass
class Restorers:
    variables: dict[str, list[Source]] = field(default_factory=dict[str, list[Source]])
    """By resource name, one for each saver that has the variable, in the graph's order."""
    tables: dict[str, tuple[Source, Source]] = field(default_factory=dict[str, tuple[Source, Source]])
    """The keys and the values, by the name of a mutable table's node."""


def node_of(edge: str) -> str:
    return edge.removeprefix("^").partition(":")[0]


def text_attribute(node: Message, key: str) -> str:
    return name_of(node.attr[key].s) if key in node.attr else ""


def resource_of(node: Message) -> str:
    return resource_name(text_attribute(node, "container"), text_attribute(node, "shared_name"), node.name)


def ancestors(nodes: Mapping[str, Message], roots: Sequence[str]) -> set[str]:
    """These nodes, and all that they depend on."""
    found: set[str] = set()
    pending = list(roots)
    while pending:
        if (name := node_of(pending.pop())) not in found and name in nodes:
            found.add(name)
            pending += nodes[name].input
    return found


@dataclass(frozen=True)
class _Scope:
    """The graph, or a function as one node calls it."""

    nodes: Mapping[str, Message]
    caller: "_Scope | None" = None
    arguments: Mapping[str, str] = field(default_factory=dict[str, str])
    """The caller's tensor for each argument."""

    def origin(self, edge: str) -> "tuple[_Scope, Message, int] | None":
        """The node and the port that `edge` comes from, past identities and calls."""
        scope, seen = self, set[tuple[int, str]]()
        while (id(scope), edge) not in seen:
            seen.add((id(scope), edge))
            if scope.caller is not None and edge in scope.arguments:
                scope, edge = scope.caller, scope.arguments[edge]
                continue
            node, port = scope.nodes.get(node_of(edge)), split_tensor_name(edge)[1]
            if node is None or not definition(node.op).forwards or port >= len(node.input):
                return node and (scope, node, port)
            edge = node.input[port]
        return None

    def strings(self, edge: str) -> Sequence[bytes]:
        found = self.origin(edge)
        is_constant = found is not None and found[1].op == "Const" and "value" in found[1].attr
        return found[1].attr["value"].tensor.string_val if found and is_constant else ()

    def source(self, edge: str) -> Source | None:
        """The tensor of the checkpoint that `edge` is, or is computed from."""
        scope, adapters = self, set[str]()
        for _ in range(4):  # A saver puts an op or two in between, and no more.
            if (found := scope.origin(edge)) is None or not found[1].input:
                break
            scope, node, port = found
            if node.op in _RESTORES:
                source = scope._restored(node, port)
                return source and replace(source, adapters=frozenset(adapters))
            adapters.add(node.op)
            edge = node.input[3 if node.op.startswith("CudnnRNNCanonical") and node.input[3:] else 0]
        return None

    def _restored(self, node: Message, port: int) -> Source | None:
        names, parts, *_ = [*map(self.strings, node.input[1:3]), (), ()]
        if not names:
            return None
        # In a constant, the last value fills the rest.
        name, part = (each[min(port, len(each) - 1)] if each else b"" for each in (names, parts))
        return Source(name_of(name), name_of(part))


def _writers(
    graph: Message, nodes: Mapping[str, Message], chosen: Sequence[Message]
) -> Iterator[tuple[_Scope, Message]]:
    library = {function.signature.name: function for function in graph.library.function}
    pending = [(_Scope(nodes), chosen)]
    for scope, listed in pending:
        for node in listed:
            if node.op in ("Assign", "AssignVariableOp", *_IMPORTS):
                yield scope, node
                continue
            callee = node.attr["f"].func.name if node.op in _CALLS and "f" in node.attr else node.op
            if (function := library.pop(callee, None)) is not None:
                arguments = dict(
                    zip((arg.name for arg in function.signature.input_arg), node.input, strict=False)
                )
                inner = {each.name: each for each in function.node_def}
                pending.append((_Scope(inner, scope, arguments), function.node_def))


def find_restorers(graph: Message, nodes: Mapping[str, Message], restore_op: str) -> Restorers:
    """Those of the saver with this restore op. If the graph has no such node, those of all its savers."""
    needed = ancestors(nodes, [restore_op]) or nodes
    found = Restorers()
    for scope, node in _writers(graph, nodes, [each for name, each in nodes.items() if name in needed]):
        values = node.input[1 : 3 if node.op in _IMPORTS else 2]
        sources = [source for edge in values if (source := scope.source(edge))]
        if not sources or (target := scope.origin(node.input[0])) is None:
            continue
        if target[1].op in VARIABLE_OPS:
            found.variables.setdefault(resource_of(target[1]), []).append(sources[0])
        elif len(sources) == 2 and target[0].caller is None:
            found.tables.setdefault(target[1].name, (sources[0], sources[1]))
    return found
