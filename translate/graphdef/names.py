"""Legal names for the nodes and arguments of one graph or function."""

import re

_ILLEGAL = re.compile(r"^[/>-]|[^A-Za-z0-9_./>-]|>(?=[_/>-]|\Z)")
"""A `>` starts a new part of a name, which has to begin with a letter, a digit or a dot."""
_PLAIN = re.compile(r"[A-Za-z0-9_.][A-Za-z0-9_./-]*")
"""Nearly every name, and ten times quicker to match."""
_NOT_IN_ARGUMENTS = re.compile(r"[^a-z0-9_]")


def legal_node_name(name: str) -> str:
    return name if _PLAIN.fullmatch(name) else _ILLEGAL.sub(".", name)


def legal_argument_name(name: str) -> str:
    return _NOT_IN_ARGUMENTS.sub("_", name.lower()).lstrip("_0123456789") or "unknown"
