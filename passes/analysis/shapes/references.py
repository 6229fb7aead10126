"""Ref variables whose shape changes. `Assign` with `validate_shape=false` overrides the stated shape."""

from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.ir import attrs, types
from tfdialect.ir.facts import Fact

from .flows import Edge, Flows


def _neighbours(flows: Flows) -> dict[SSAValue, list[SSAValue]]:
    """For each reference, those next to it that may be to the same variable."""
    pairs = [(source, edge.target) for source, edges in flows.edges.items() for edge in edges]
    shared: dict[str, SSAValue] = {}
    for op in flows.ops:
        if isinstance(op, tf.TFOp) and op.results and op not in flows.structural:
            pairs += [
                (value, op.results[0])
                for value in op.operands[: None if isinstance(op, tf.RefSelectOp) else 1]
            ]
            if isinstance(op, tf.VariableOp | tf.VariableV2Op) and (name := attrs.get_str(op, "shared_name")):
                pairs.append((shared.setdefault(name, op.results[0]), op.results[0]))
    neighbours: dict[SSAValue, list[SSAValue]] = {}
    for a, b in pairs:
        if types.is_ref(a.type) and types.is_ref(b.type):
            neighbours.setdefault(a, []).append(b)
            neighbours.setdefault(b, []).append(a)
    return neighbours


def _reshapes(op: Operation) -> bool:
    return isinstance(op, tf.AssignOp) and attrs.get_bool(op, "validate_shape") is False


def connect_reshaping_assignments(flows: Flows) -> list[SSAValue]:
    """Make each reference to such a variable take every shape that is assigned, and return them all."""
    assignments = [op for op in flows.ops if _reshapes(op)]
    neighbours = _neighbours(flows) if assignments else {}
    hubs: dict[SSAValue, SSAValue] = {}
    for op in assignments:
        reference, value = op.operands
        if reference not in hubs:
            hubs[reference] = reference
            members = [reference]
            for member in members:
                for other in neighbours.get(member, ()):
                    if other not in hubs:
                        hubs[other] = reference
                        members.append(other)
                        flows.add(reference, Edge(other))
        flows.add(value, Edge(hubs[reference], Fact.without_items))
    return list(hubs)
