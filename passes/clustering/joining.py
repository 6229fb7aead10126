"""The policy for groups of nodes: which may become one cluster, cycles aside."""

from dataclasses import dataclass
from math import inf

from tfdialect.dialects import tf
from tfdialect.dialects.executor.graph_view import GraphView
from tfdialect.ir import attrs, types
from tfdialect.ir.devices import DeviceName

from ..analysis.formulas import Predicate
from ..analysis.frames import Frame
from ..analysis.predicates import Liveness
from . import xla_ops
from .candidates import full_device


@dataclass(frozen=True, slots=True)
class Traits:
    """What a group of nodes has in common.

    XLA reads all of a cluster's variables when it starts and writes them when it ends, so a read may not
    share a cluster with a write that leads to it. A write's rank is one more than that of any before it.
    """

    device: DeviceName | None
    frame: Frame
    liveness: Predicate
    scope: str | None
    size: int
    lowest_write: float
    highest_write_read: int
    """The highest rank of a write, anywhere in the graph, that leads to a read in the group. -1 for none."""

    def joined(self, other: "Traits") -> "Traits":
        return Traits(
            self.device,
            self.frame,
            self.liveness,
            other.scope if self.scope is None else self.scope,
            self.size + other.size,
            min(self.lowest_write, other.lowest_write),
            max(self.highest_write_read, other.highest_write_read),
        )


def cannot_run_together(a: Traits, b: Traits) -> str | None:
    if a.device != b.device:
        return f"they are on different devices, {a.device} and {b.device}"
    if a.frame is not b.frame:
        return f"one runs in {a.frame}, and the other in {b.frame}"
    if a.liveness != b.liveness:
        return "one may be dead while the other is alive, since they depend on different Switch outputs"
    return None


@dataclass(frozen=True)
class JoinPolicy:
    max_size: int | None
    strict_scopes: bool

    def conflict(self, a: Traits, b: Traits) -> str | None:
        if (reason := cannot_run_together(a, b)) is not None:
            return reason
        if a.scope != b.scope and (self.strict_scopes or None not in (a.scope, b.scope)):
            scopes = ("none" if scope is None else f"'{scope}'" for scope in (a.scope, b.scope))
            return f"they have different `_XlaScope`s, {' and '.join(scopes)}"
        if a.lowest_write <= b.highest_write_read or b.lowest_write <= a.highest_write_read:
            return "XLA could read a variable before a write that has to come first"
        if self.max_size is not None and a.size + b.size > self.max_size:
            return f"together they would have more than `max-cluster-size`, {self.max_size} nodes"
        return None


def variable_access(view: GraphView, node: int) -> tuple[bool, bool]:
    """Whether the node may read, and write, a resource variable."""
    op, facts = view.ops[node], xla_ops.facts(view.kind(node))
    if isinstance(op, tf.FunctionalOp) and any(types.is_resource(value.type) for value in op.operands):
        return True, True
    return "reads" in facts, "writes" in facts


def node_traits(view: GraphView, liveness: Liveness) -> list[Traits]:
    traits: list[Traits] = []
    highest_write: list[int] = []  # At each node or before it.
    for node, op in enumerate(view.ops):
        before = max((highest_write[other] for other in view.predecessors[node]), default=-1)
        reads, writes = variable_access(view, node)
        highest_write.append(before + writes)
        traits.append(
            Traits(
                full_device(view.device(node)),
                liveness.frames.of_node[node],
                liveness.of_node(node),
                attrs.get_str(op, "_XlaScope") or attrs.get_str(op, "_XlaInternalScope"),
                1,
                before + 1 if writes else inf,
                before if reads else -1,
            )
        )
    return traits
