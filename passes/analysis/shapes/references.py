"""Ref variables whose shape changes. `Assign` with `validate_shape=false` overrides the stated shape."""

from xdsl.ir import SSAValue

from tfdialect.dialects import tf
from tfdialect.ir import attrs, types
from tfdialect.ir.facts import Fact
from tfdialect.ir.traversal import reachable

from .flows import FlowEdge, Flows


def _neighbours(flows: Flows) -> dict[SSAValue, list[SSAValue]]:
    """For each reference, those next to it that may be to the same variable."""
    pairs = [(source, edge.target) for source, edges in flows.edges.items() for edge in edges]
    shared: dict[str, SSAValue] = {}
    for op in flows.ops:
        if isinstance(op, tf.TFOp) and op.results and op not in flows.structural:
            sources = op.inputs if isinstance(op, tf.RefSelectOp) else op.operands[:1]
            pairs += [(value, op.results[0]) for value in sources]
            if isinstance(op, tf.VariableOp | tf.VariableV2Op) and (name := attrs.get_str(op, "shared_name")):
                pairs.append((shared.setdefault(name, op.results[0]), op.results[0]))
    neighbours: dict[SSAValue, list[SSAValue]] = {}
    for a, b in pairs:
        if types.is_ref(a.type) and types.is_ref(b.type):
            neighbours.setdefault(a, []).append(b)
            neighbours.setdefault(b, []).append(a)
    return neighbours


def connect_reshaping_assignments(flows: Flows) -> list[SSAValue]:
    """Make each reference to such a variable take every shape that is assigned, and return them all."""
    assignments = [op for op in flows.ops if isinstance(op, tf.AssignOp) and not op.validate_shape]
    neighbours = _neighbours(flows) if assignments else {}
    leaders: dict[SSAValue, SSAValue] = {}
    for op in assignments:
        if op.ref not in leaders:
            for member in reachable([op.ref], lambda each: neighbours.get(each, ())):
                leaders[member] = op.ref
                if member is not op.ref:
                    flows.add(op.ref, FlowEdge(member))
        flows.add(op.value, FlowEdge(leaders[op.ref], Fact.without_items))
    return list(leaders)
