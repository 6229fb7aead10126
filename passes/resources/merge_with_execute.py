"""Lets a TPU program read and update variables in place, with no copy to and from the host."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from tfdialect.dialects import device, tf
from tfdialect.dialects.base import terminator_of
from tfdialect.ir import attrs, functions, types
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import captured_values, enclosing, ops_of_type
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import inherit_fetches

from ..analysis.aliases import UNKNOWN, Aliases
from ..base import Pass
from .accesses import only_assignment


def _handles_used_by(op: Operation) -> list[SSAValue]:
    return [value for value in captured_values(op) if types.is_resource(value.type)]


def _ops_from(first: Operation | None, *, backwards: bool) -> Iterator[Operation]:
    while first is not None:
        yield first
        first = first.prev_op if backwards else first.next_op


class _VariableMerger:
    def __init__(self, symbols: SymbolTable):
        self._aliases = Aliases(symbols)
        self._argument_devices: dict[Block, list[str | None]] = {}

    def _device_of(self, handle: SSAValue) -> str | None:
        if isinstance(handle.owner, Operation):
            return attrs.get_str(handle.owner, "device")
        function = handle.owner.parent_op()
        if not isinstance(function, FuncOp) or not isinstance(handle, BlockArgument):
            return None
        if handle.block not in self._argument_devices:
            entries = functions.argument_attributes(function)
            self._argument_devices[handle.block] = [attrs.as_str(entry.get("tf.device")) for entry in entries]
        return self._argument_devices[handle.block][handle.index]

    def _unobstructed(
        self,
        ops: Iterable[Operation],
        accesses: Iterable[Operation],
        beside: Sequence[SSAValue],
        *,
        past_reads: bool,
    ) -> set[Operation]:
        """The `accesses` that come in `ops` before anything else touches their variable."""
        waiting, found = set(accesses), set[Operation]()
        touched = {number for handle in beside for number in self._aliases.resources(handle)}
        for op in ops:
            if not waiting or UNKNOWN in touched:
                break
            if op in waiting:
                waiting.remove(op)
                numbers = self._aliases.resources(op.operands[0])
                if not touched or (UNKNOWN not in numbers and touched.isdisjoint(numbers)):
                    found.add(op)
            if not (past_reads and isinstance(op, tf.ReadVariableOp)):
                touched.update(
                    number for handle in _handles_used_by(op) for number in self._aliases.resources(handle)
                )
        return found

    def merge(self, launch: device.LaunchOp, execute: Operation) -> None:
        parent = launch.parent_op()
        anchor = parent if isinstance(parent, device.ParallelExecuteOp) else launch
        beside = [] if anchor is launch else _handles_used_by(anchor)
        is_replicated = enclosing(launch, device.ReplicateOp) is not None
        reads = {
            index: read
            for index, value in enumerate(execute.operands)
            if isinstance(read := value.owner, tf.ReadVariableOp)
        }
        counts = Counter(read.resource for read in reads.values())
        reads = {
            index: read
            for index, read in reads.items()
            if read.parent is anchor.parent
            and counts[read.resource] == 1
            and (is_replicated or self._device_of(read.resource) == launch.device)
        }
        earlier = _ops_from(anchor.prev_op, backwards=True)
        clear = self._unobstructed(earlier, reads.values(), beside, past_reads=True)
        merged = {read.resource: index for index, read in reads.items() if read in clear}
        assigns = {
            result.index: assign
            for result in launch.results
            if (assign := only_assignment(result)) is not None
            and assign.resource in merged
            and assign.parent is anchor.parent
        }
        for handle, count in Counter(assign.resource for assign in assigns.values()).items():
            if count > 1:  # The op can update a variable with only one of its results.
                del merged[handle]
        if not merged:
            return
        assigns = {index: assign for index, assign in assigns.items() if assign.resource in merged}
        later = _ops_from(anchor.next_op, backwards=False)
        clear = self._unobstructed(later, assigns.values(), beside, past_reads=False)
        _rewrite(
            launch, execute, merged, {index: assign for index, assign in assigns.items() if assign in clear}
        )


def _rewrite(
    launch: Operation,
    execute: Operation,
    merged: dict[SSAValue, int],
    assigns: dict[int, tf.AssignVariableOp],
) -> None:
    """`merged` has the operand that each handle replaces, and `assigns` the assignment of each result."""
    for index, value in enumerate(execute.operands):
        if types.is_resource(value.type):
            raise CompileError(
                f"operand #{index} is a resource that was neither read nor written to; "
                "this resource potentially failed to be hoisted",
                execute,
            )
    handles = {index: handle for handle, index in merged.items()}
    updates = {assign.resource: index for index, assign in assigns.items()}
    reads = [read for index in handles if isinstance(read := execute.operands[index].owner, Operation)]
    attributes = {
        "device_var_reads_indices": list(handles),
        "device_var_updates_indices": [updates.get(handle, -1) for handle in merged],
    }
    operands = [handles.get(index, value) for index, value in enumerate(execute.operands)]
    kept = [result for result in execute.results if result.index not in assigns]
    result_types = [result.type for result in kept]
    updating = tf.create("TPUExecuteAndUpdateVariables", operands, result_types, attributes, execute.location)
    inherit_fetches(execute, [edit.insert_before(execute, updating)])
    edit.replace_values(dict(zip(kept, updating.results, strict=True)))
    edit.erase(assigns.values())
    _erase_results(launch, set(assigns))
    edit.erase([execute])
    edit.erase(read for read in reads if read.results[0].first_use is None)


def _erase_results(op: Operation, indices: set[int]) -> None:
    """Of a launch or a `parallel_execute`. Their only use may be that an enclosing one returns them."""
    uses = [use for index in sorted(indices) for use in op.results[index].uses]
    if uses and isinstance(parallel := op.parent_op(), device.ParallelExecuteOp):
        _erase_results(parallel, {parallel.result_for(use).index for use in uses})
    start = 0
    for terminator in map(terminator_of, op.regions):
        returned = list(enumerate(terminator.operands, start))
        terminator.operands = [value for index, value in returned if index not in indices]
        start += len(returned)
    edit.resize_results(op, indices)


@dataclass(frozen=True)
class MergeVariablesWithExecute(Pass):
    """Fold the reads and assignments around a `tf.TPUExecute` into `TPUExecuteAndUpdateVariables`.

    A variable is merged if it is on the program's device, or the program is replicated, and nothing else
    touches it in between.
    """

    name = "tf-tpu-merge-variables-with-execute"

    def run(self, module: ModuleOp) -> None:
        merger = _VariableMerger(SymbolTable(module))
        for launch in ops_of_type(module, device.LaunchOp):
            if isinstance(execute := launch.wrapped_op(), tf.TPUExecuteOp):
                merger.merge(launch, execute)
