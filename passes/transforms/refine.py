"""Writes the shapes that inference finds into the types of a module."""

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue

from tfdialect.dialects import executor, tf
from tfdialect.dialects.value_flow import ValueFlow, value_flow
from tfdialect.ir import attrs, diagnostics, facts, types
from tfdialect.ir.diagnostics import OpError, try_each, warn
from tfdialect.rewrite import edit

from ..analysis.shapes.conditional import conditional_ops
from ..analysis.shapes.flows import host_receives, origin
from ..analysis.shapes.solver import DEFAULT_ROUNDS, Inference, infer
from .inline import cast_to
from .retype import retype


def refine_shapes(module: ModuleOp, rounds: int = DEFAULT_ROUNDS) -> None:
    """Give every tensor its most precise type. An op that always runs and must fail is an error."""
    inference = infer(module, rounds)
    _warn_of_shared_branches(inference)
    failing = _failing_ops(inference)
    # Where shapes contradict each other the old types stay, which verify.
    kept = [*inference.misfits, *(value for op in inference.contradictions for value in op.operands)]
    errors = [OpError(op, inference.contradictions[op]) for op in failing]
    retype(module, _wanted_types(inference), kept)
    _answer_element_shapes(inference)
    _copy_constants_to_host(inference)
    try_each(errors, diagnostics.report)


def _failing_ops(inference: Inference) -> list[Operation]:
    if not inference.contradictions:
        return []
    optional = conditional_ops(inference.flows)
    # Every read of a variable is inferred from its stated shape, whichever branch assigns another.
    return [
        op
        for op in inference.flows.ops
        if op in inference.contradictions and (op not in optional or isinstance(op, tf.AssignVariableOp))
    ]


def _warn_of_shared_branches(inference: Inference) -> None:
    for function, callers in inference.flows.callers.items():
        users = [op for op in dict.fromkeys(callers) if isinstance(op, tf.ControlFlowOp)]
        if len({tuple(inference.facts[value].shape for value in op.arguments) for op in users}) > 1:
            name = function.sym_name.data
            warn(
                f"expected control flow function @{name} to have exactly 1 use, found {len(callers)}. "
                "It gets only the shapes that they share; run -tf-guarantee-all-funcs-one-use first",
                function,
            )


def _wanted_types(inference: Inference) -> dict[SSAValue, Attribute]:
    wanted = {value: inference.type_of(value) for value in inference.facts}
    for op in inference.flows.ops:
        is_node = isinstance(op, executor.NodeOp)
        if is_node and not isinstance(op, executor.IslandOp | executor.NextIterationSourceOp):
            # As upstream, leave a ranked type that is written on a node. The ops after it are refined anyway.
            for result in op.results:
                if types.shape_of(result.type) is not None:
                    wanted.pop(result, None)
        elif isinstance(op, tf.WhileOp | tf.WhileRegionOp) and attrs.has(op, "shape_invariant"):
            loop = value_flow(op, inference.flows.symbols) or ValueFlow(op)
            # The result types are the loop's invariants, which its variables keep.
            for result in op.results:
                invariant = types.shape_of(result.type)
                for value in (result, *(body.args[result.index] for body in loop.bodies)):
                    fact = inference.facts[value]
                    widened = facts.Fact(types.join_shapes(fact.shape, invariant), fact.subtypes)
                    if types.shapes_compatible(widened.shape, types.shape_of(value.type)):
                        wanted[value] = facts.to_type(
                            facts.meet(facts.of_type(value.type), widened), value.type
                        )
    return wanted


def _answer_element_shapes(inference: Inference) -> None:
    """Folding would answer from the list's refined type, which says more than the running op does."""
    for query, shape in inference.element_shapes.items():
        result = query.results[0]
        is_free = all(isinstance(use.operation, tf.TFOp) for use in result.uses)
        wanted = types.with_element(shape.type, types.element_type(result.type)) if is_free else result.type
        edit.replace_values({result: cast_to(shape, wanted, query)})


def _copy_constants_to_host(inference: Inference) -> None:
    """TensorFlow infers an XlaHostCompute's shape graph again, where it cannot see the op's operands."""
    table = inference.flows.symbols
    for op in inference.flows.ops:
        if not isinstance(op, tf.XlaHostComputeOp):
            continue
        for receive in host_receives(op, table):
            block = receive.parent
            if block is None or block.first_op is None or isinstance(block.parent_op(), executor.IslandOp):
                continue
            first = block.first_op
            for sent, received in zip(op.operands, receive.results, strict=True):
                constant = tf.constant_value(origin(sent))
                is_known = received.first_use and facts.known_items(inference.facts[received]) is not None
                if constant is not None and is_known and constant.type == received.type:
                    copy = edit.insert_before(first, tf.ConstOp(constant))
                    edit.replace_values({received: copy.results[0]})
