"""The forms that control flow can have. A pass says which of them it takes."""

from enum import Flag, auto

from xdsl.ir import Operation

from ..ir.diagnostics import OpError
from ..ir.traversal import walk
from . import executor, tf


class Form(Flag):
    DATAFLOW = auto()
    """Switch, Merge and frames."""
    GRAPH = auto()
    """Islands in a `tf_executor.graph`."""
    FUNCTIONAL = auto()
    """If, Case and While, which name functions."""
    REGION = auto()
    """IfRegion, CaseRegion and WhileRegion."""
    ANY = DATAFLOW | GRAPH | FUNCTIONAL | REGION


_WAY_OUT = {
    Form.DATAFLOW: ("is dataflow control flow", "-tf-functionalize-control-flow"),
    Form.GRAPH: ("is in executor form", "-tf-executor-to-functional-conversion"),
    Form.FUNCTIONAL: ("is not in region form", "-tf-functional-control-flow-to-regions"),
    Form.REGION: ("is in region form", "-tf-region-control-flow-to-functional"),
}


def form_of(op: Operation) -> Form | None:
    if isinstance(op, executor.NodeOp):
        return None if isinstance(op, executor.IslandOp) else Form.DATAFLOW
    if isinstance(op, tf.ControlFlowOp):
        return Form.FUNCTIONAL
    if isinstance(op, executor.GraphOp):
        return Form.GRAPH
    return Form.REGION if isinstance(op, tf.RegionOp) else None


def require_form(root: Operation, allowed: Form, needed_by: str) -> None:
    """Where several forms are in the way, the error is of the one that has to go first."""
    found = {} if allowed == Form.ANY else {form_of(op): op for op in reversed(list(walk(root)))}
    for form, (fault, remedy) in _WAY_OUT.items():
        if form in found and form not in allowed:
            raise OpError(found[form], f"{fault}, which '{needed_by}' does not take; run {remedy} first")
