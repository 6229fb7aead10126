"""Why a graph cannot be converted, in words that a user can act on."""

from tfdialect.dialects import tf
from tfdialect.dialects.executor import EnterOp, ExitOp, MergeOp, SwitchOp
from tfdialect.dialects.executor.graph_view import OUTSIDE, Edge, GraphView
from tfdialect.ir import types
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.limits import MAX_NESTING

from ...analysis.predicates import is_switch
from .plan import Fork, Guard

_ADVICE = (
    "if the model does not need this node, name what it does need with --outputs; "
    "if a flag decides the predicate, fix it with --pin NAME=VALUE"
)


class RefInTheWay(CompileError):
    """The graph would convert if it had a resource in place of a ref."""


def _tensor(view: GraphView, edge: Edge) -> str:
    return f"argument#{edge.port}" if edge.node == OUTSIDE else f"{view.name(edge.node)}:{edge.port}"


def predicate_name(view: GraphView, switch: int) -> str:
    if not is_switch(view, switch):
        return f"alive({view.name(switch)})"
    edge = view.inputs[switch][1]
    while view.is_a(edge.node, tf.IdentityOp, SwitchOp, EnterOp):
        edge = view.inputs[edge.node][0]
    return _tensor(view, edge)


def _branch_name(fork: Fork, branch: int) -> str:
    is_bool = str(types.plain_element(fork.selector.type)) == "i1"
    return ("else", "then")[branch] if is_bool else str(branch)


def describe(view: GraphView, guard: Guard) -> str:
    """As upstream writes it: `{s(p:0,then), s(q:0,else)}`."""
    steps = (
        f"s({predicate_name(view, fork.switch)},{_branch_name(fork, fork.conditions.index(step.condition))})"
        for step, fork in zip(guard.path, guard.forks, strict=True)
    )
    return "{" + ", ".join(steps) + "}"


def refusal(view: GraphView, node: int, cause: str, *guards: Guard, of_ref: bool = False) -> CompileError:
    """An error at `node`, with a note for the innermost Switch of each guard."""
    error = (RefInTheWay if of_ref else CompileError)(cause, view.ops[node])
    for switch in dict.fromkeys(guard.forks[-1].switch for guard in guards if guard.forks):
        error.note(f"this {view.kind(switch)} tests {predicate_name(view, switch)}", view.ops[switch])
    return error.note(_ADVICE)


def incompatible_inputs(view: GraphView, node: int, new: Guard, earlier: Guard) -> CompileError:
    cause = (
        "Graph contains node with inputs predicated on incompatible predicates: "
        f"{describe(view, new)} and {describe(view, earlier)}\n\tfor node {{{{node {view.name(node)}}}}}"
    )
    return refusal(view, node, cause, new, earlier)


def ambiguous_merge(view: GraphView, node: int, inputs: list[tuple[Edge, Guard]]) -> CompileError:
    first, second = (f"'{_tensor(view, edge)}' under {describe(view, guard)}" for edge, guard in inputs)
    cause = (
        f"two inputs of this Merge can be alive at once, so timing decides its result: {first} and {second}"
    )
    return refusal(view, node, cause, *(guard for _, guard in inputs))


def conditional_output(view: GraphView, node: int, guard: Guard, dead: bool) -> CompileError:
    where = "it is never alive" if dead else f"it is alive only under {describe(view, guard)}"
    cause = f"this node is fed or fetched from outside, but {where}, and no Merge gives it a value otherwise"
    return refusal(view, node, cause, guard)


def output_in_loop(view: GraphView, node: int) -> CompileError:
    return refusal(
        view, node, "this node is fed or fetched from outside, but it is inside a loop; use an Exit"
    )


def ref_crosses(view: GraphView, node: int, position: int, guard: Guard) -> CompileError:
    """Names the variable, and the last control-flow node on the way from it."""
    edge, crossing = view.inputs[node][position], None
    while view.is_a(edge.node, SwitchOp, EnterOp, MergeOp, ExitOp, tf.RefIdentityOp):
        if crossing is None and not view.is_a(edge.node, tf.RefIdentityOp):
            crossing = edge.node
        forward = [each for each in view.inputs[edge.node] if each.node not in view.back_edges]
        edge = forward[0]
    way = "" if crossing is None else f" through the {view.kind(crossing)} '{view.name(crossing)}'"
    under = f" under {describe(view, guard)}" if guard.forks else ""
    cause = (
        f"{view.kind(node)} takes '{_tensor(view, edge)}' by reference{way}{under}, "
        "and an If or While passes only the value of a ref, so a write to it would be lost"
    )
    return refusal(view, node, cause, guard, of_ref=True)


def too_deep(view: GraphView, node: int) -> CompileError:
    return CompileError(f"conds and loops are nested more than {MAX_NESTING} deep here", view.ops[node])


def split_by_filter(view: GraphView, node: int, what: str) -> CompileError:
    return CompileError(f"this {view.kind(node)} {what}", view.ops[node]).note(
        "the options 'scopes' and 'attribute' must select whole conds and loops, with all that is inside them"
    )
