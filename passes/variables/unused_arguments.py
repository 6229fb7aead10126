"""`-tf-remove-unused-arguments`."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import BlockArgument, Operation

from tfdialect.dialects import tf
from tfdialect.ir import functions
from tfdialect.ir.symbols import SymbolTable, is_private
from tfdialect.rewrite import edit

from ..base import Pass
from ..transforms.signatures import drop_per_value_attributes, without


@dataclass(frozen=True)
class RemoveUnusedArguments(Pass):
    """Remove the arguments that a private function does not use, and the results that are just arguments.

    A function that anything but a call refers to, such as the branch of an If, stays as it is.
    """

    name = "tf-remove-unused-arguments"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        users = symbols.users()
        for function in symbols.callees_first():
            calls = users.get(function.sym_name.data, [])
            is_only_called = all(
                isinstance(op, func.CallOp | tf.CallOp | tf.TPUPartitionedCallOp) for op in calls
            )
            if (
                is_private(function)
                and not function.is_declaration
                and is_only_called
                and len(set(calls)) == len(calls)
            ):
                forwarded = _forwarded(function, calls)
                unused = _trim_function(function, forwarded)
                for call in calls if unused or forwarded else ():
                    _trim_call(call, unused, forwarded)


def _returns(function: FuncOp) -> list[ReturnOp]:
    return [op for block in function.body.blocks if isinstance(op := block.last_op, ReturnOp)]


def _forwarded(function: FuncOp, calls: Iterable[Operation]) -> dict[int, int]:
    """The argument that each result always is, where the callers can use that in its place."""
    found: dict[int, int] = {}
    for index, (first, *others) in enumerate(zip(*(op.operands for op in _returns(function)), strict=True)):
        is_argument = isinstance(first, BlockArgument) and first.block is function.body.first_block
        if is_argument and all(other is first for other in others):
            found[index] = first.index
    return {
        result: argument
        for result, argument in found.items()
        if all(call.operands[argument].type == call.results[result].type for call in calls)
    }


def _trim_function(function: FuncOp, forwarded: Collection[int]) -> set[int]:
    """Gives the indices of the arguments that have gone."""
    for op in _returns(function):
        op.operands = without(op.operands, forwarded)
    unused = {argument.index for argument in function.args if argument.first_use is None}
    arguments = without(functions.argument_attributes(function), unused)
    results = without(functions.result_attributes(function), forwarded)
    edit.erase_arguments(function.body.blocks[0], unused)
    outputs = without(functions.output_types(function), forwarded)
    function.function_type = functions.function_type(function.body.blocks[0].arg_types, outputs)
    functions.set_argument_attributes(function, arguments)
    functions.set_result_attributes(function, results)
    if unused:
        function.attributes.pop("tf._input_shapes", None)
    return unused


def _trim_call(call: Operation, unused: Collection[int], forwarded: Mapping[int, int]) -> None:
    smaller = edit.with_results(call, without(call.result_types, forwarded))
    smaller.operands = without(call.operands, unused)
    drop_per_value_attributes(smaller)
    kept = iter(smaller.results)
    edit.replace_op(
        call,
        [call.operands[forwarded[at]] if at in forwarded else next(kept) for at in range(len(call.results))],
    )
