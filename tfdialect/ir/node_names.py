"""The names by which a graph's users reach its nodes, and where the IR records them."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import DictionaryAttr
from xdsl.ir import Operation

from . import attrs
from .marks import ANONYMOUS_NAME

MAIN = "main"
"""The function that is the graph itself. The others are its library."""
ENTRY_FUNCTION = "tf.entry_function"
CALLED_FROM_OUTSIDE = "tf.called_from_outside"
"""On a function that a SavedModel's objects call too, so that its calls in the module do not tell all."""
FEEDS = "tf.feeds"
"""On a module: the tensors of `main` that a signature or a saver feeds."""
FETCHES = "tf.fetches"
"""On a module: the tensors and nodes that `main` is for, as its signatures or the user say."""
KEPT = "tf.kept"
"""On a module: the other nodes of `main` that a saver or a collection names."""
FROZEN = "tf.frozen"
"""On a module whose variables have become constants, so that it needs no checkpoint and no assets."""
INIT_ALL_TABLES = "init_all_tables"
"""The node that fills the tables of a frozen graph."""
THAWED = "_thawed"
"""On the assignment that the importer adds where another freezer has left a constant in a handle's place."""
COLOCATION_PREFIX = "loc:@"
"""In a node's `_class`, it comes before the name of a node to be placed with."""


def split_tensor_name(name: str) -> tuple[str, int]:
    """The node and the port in `node:1`. A bare node name is its port 0."""
    node, colon, port = name.rpartition(":")
    return (node, int(port)) if colon and port.isdecimal() and len(port) < 10 else (name, 0)


def resource_name(container: str, shared_name: str, node: str) -> str:
    """What tells a variable or a table from the others in a session."""
    own = shared_name if shared_name not in ("", ANONYMOUS_NAME) else node
    return f"{container}/{own}" if container else own


def node_for_tensor(name: str) -> str:
    """What a tensor is called once it is a node of its own: `n` for `n:0`, and `n_1` for `n:1`."""
    node, port = split_tensor_name(name)
    return f"{node}_{port}" if port else node


@dataclass(frozen=True)
class EntryNames:
    """`tf.entry_function`: what a function's arguments, results and fetched control tokens are called."""

    inputs: Sequence[str] = ()
    outputs: Sequence[str] = ()
    control_outputs: Sequence[str] = ()

    @staticmethod
    def of(function: Operation) -> "EntryNames | None":
        found = attrs.get_typed(function, ENTRY_FUNCTION, DictionaryAttr)
        if found is None:
            return None
        texts = (attrs.as_str(found.data.get(key)) or "" for key in ("inputs", "outputs", "control_outputs"))
        return EntryNames(*([name for name in text.split(",") if name] for text in texts))

    def put_on(self, function: Operation) -> None:
        attrs.put(function, ENTRY_FUNCTION, {key: ",".join(names) for key, names in vars(self).items()})
