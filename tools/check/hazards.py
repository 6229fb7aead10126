"""Faults that TensorFlow's runtime would show, and ours does not: it shares no buffers and has no steps."""

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.buffers import shared_with
from tfdialect.dialects.effects import Effect
from tfdialect.dialects.executor import GraphOp
from tfdialect.dialects.executor.graph_view import GraphView
from tfdialect.dialects.op_effects import own_effects
from tfdialect.dialects.value_flow import value_flow
from tfdialect.ir import types
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import defining_op, ops_of_type, post_order
from tfdialect.passes.analysis.frames import Frames


def _bad_frames(module: ModuleOp) -> Iterator[CompileError]:
    for graph in ops_of_type(module, GraphOp):
        try:
            Frames(GraphView(graph))
        except CompileError as error:
            yield error


def _overwritten_twice(module: ModuleOp) -> Iterator[CompileError]:
    """A constant is made once for all runs."""
    writers: dict[SSAValue, Operation] = {}
    for op in ops_of_type(module, tf.TFOp):
        if op.definition.overwrites:
            sources = post_order(
                [op.operands[0]], lambda each: () if _is_written(each) else shared_with(each)
            )
            for source in (each for each in sources if _is_written(each) or not shared_with(each)):
                if tf.constant_value(source) is not None:
                    yield CompileError(f"'{op.name}' writes into a constant", op)
                elif writers.setdefault(source, op) is not op:
                    yield CompileError(f"'{op.name}' writes into the same tensor as another op", op)


def _is_written(value: SSAValue) -> bool:
    return isinstance(value.owner, tf.TFOp) and value.owner.definition.overwrites


def _outliving_their_step(module: ModuleOp) -> Iterator[CompileError]:
    symbols = SymbolTable(module)

    def inner_sources(value: SSAValue) -> list[SSAValue]:
        flow = value_flow(defining_op(value), symbols)
        return list(shared_with(value) if flow is None else flow.into(value))

    for call in ops_of_type(module, tf.CallOp):
        handles = [each for each in call.results if types.is_resource(each.type)]
        if handles and not isinstance(call, tf.LegacyCallOp):
            for op in filter(None, map(defining_op, post_order(handles, inner_sources))):
                if Effect.PER_STEP | Effect.DISTINCT in own_effects(op).effect:
                    yield CompileError(f"the call returns what '{op.name}' makes, which dies on return", call)


def new_hazard(before: ModuleOp, after: ModuleOp) -> CompileError | None:
    """One of a kind that `before` is free of."""
    for find in _bad_frames, _overwritten_twice, _outliving_their_step:
        if (found := next(find(after), None)) is not None and next(find(before), None) is None:
            return found
    return None
