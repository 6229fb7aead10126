"""Moves the variable accesses in an op's bodies out to just before and after the op.

The bodies have been through this already, so each access is directly in a body's block.
"""

from collections.abc import Callable, Mapping, Sequence

from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, BlockArgument, Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.base import terminator_of
from tfdialect.ir import functions, types
from tfdialect.ir.diagnostics import CompileError, OpError
from tfdialect.ir.symbols import SymbolTable, use_counts
from tfdialect.ir.traversal import defining_block
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import helper_location, inherit_fetches

from ..transforms.inline import cast_to
from ..transforms.signatures import Editor, clone_function
from .accesses import read_before
from .promotion import Usage, final_values, promote, usages, value_type

FindAliased = Callable[[Mapping[SSAValue, bool]], set[SSAValue]]
"""Given handles and whether each may be written, those that must stay because they share a variable."""


def _handle_indices(values: Sequence[SSAValue]) -> list[int]:
    return [index for index, value in enumerate(values) if types.is_resource(value.type)]


def _read_before(op: Operation, handle: SSAValue, type_: Attribute) -> SSAValue:
    return read_before(op, handle, type_, helper_location(op, "ReadVariableOp"))


def _assign_after(op: Operation, handles: Sequence[SSAValue], values: Sequence[SSAValue]) -> None:
    location = helper_location(op, "AssignVariableOp")
    pairs = zip(handles, values, strict=True)
    assigns = [tf.AssignVariableOp(*pair, validate_shape=False, location=location) for pair in pairs]
    inherit_fetches(op, assigns)
    edit.move_after(op, assigns)


def _require_read_only_condition(op: Operation, condition: Block) -> None:
    if any(usage.writes for usage in usages(condition).values()):
        raise OpError(op, "found resource write in loop condition.")


def _liftable(found: Mapping[SSAValue, Sequence[Usage]], aliased: FindAliased) -> list[SSAValue]:
    stuck = aliased({handle: any(u.writes or u.escapes for u in each) for handle, each in found.items()})
    return [
        handle for handle, each in found.items() if handle not in stuck and not any(u.escapes for u in each)
    ]


def _forward_results(editor: Editor, sources: Mapping[int, SSAValue]) -> None:
    """Results that are handles from outside are not needed."""
    if sources:
        edit.replace_values({editor.op.results[index]: handle for index, handle in sources.items()})
        editor.erase_results(sources)


def _capture_loop_handles(loop: Editor) -> None:
    """A handle that a WhileRegion carries unchanged can be used from outside."""
    indices = _handle_indices(loop.arguments)
    returned, initial = loop.returned(1), loop.arguments
    for index in indices:
        if returned[index] not in (loop.bodies[1].args[index], initial[index]):
            raise OpError(loop.op, f"Result #{index} is not tied to arg #{index} of the body")
    if indices:
        edit.replace_values({body.args[index]: initial[index] for body in loop.bodies for index in indices})
        loop.erase_arguments(indices)


def _forward_branch_results(editor: Editor) -> None:
    sources: dict[int, SSAValue] = {}
    returned = [editor.returned(body) for body in range(len(editor.bodies))]
    for index in _handle_indices(editor.op.results):
        handle = returned[0][index]
        if any(values[index] is not handle for values in returned):
            raise OpError(editor.op, f"Result #{index} not tied to the same capture across all regions")
        if defining_block(handle) not in editor.bodies:
            sources[index] = handle
    _forward_results(editor, sources)


def hoist_from_regions(op: Operation, aliased: FindAliased) -> None:
    """`op` is a cluster, or the region form of If, Case or While."""
    editor = Editor(op, ())
    if editor.is_loop:
        _capture_loop_handles(editor)
        _require_read_only_condition(editor.op, editor.bodies[0])
    else:
        _forward_branch_results(editor)
    found: dict[SSAValue, list[Usage]] = {}
    for body in editor.bodies:
        for handle, usage in usages(body).items():
            if defining_block(handle) is not body:
                found.setdefault(handle, []).append(usage)
    lifted = _liftable(found, aliased)
    written = [handle for handle in lifted if any(usage.writes for usage in found[handle])]
    initial: dict[SSAValue, SSAValue | None] = {}
    for handle in lifted:
        overwrites = sum(usage.writes and not usage.reads_initial_value for usage in found[handle])
        needed = overwrites < len(editor.bodies)
        initial[handle] = (
            _read_before(editor.op, handle, value_type(handle, found[handle])) if needed else None
        )
    if not written:
        for body in editor.bodies:
            promote(body, initial)
    elif editor.is_loop:
        first = len(editor.arguments)
        carried = editor.add_arguments(final_values(initial, written))
        finals = [
            promote(body, initial | dict(zip(written, values, strict=True)))
            for body, values in zip(editor.bodies, carried, strict=True)
        ]
        editor.set_returned(1, dict(enumerate(final_values(finals[1], written), first)))
        _assign_after(editor.op, written, editor.op.results[first:])
    else:
        results = editor.add_results(
            [final_values(promote(body, initial), written) for body in editor.bodies]
        )
        _assign_after(editor.op, written, results)


class FunctionHoister:
    """Hoists from the functions of If, Case, While and calls, whose handle arguments become values."""

    def __init__(self, symbols: SymbolTable, aliased: FindAliased):
        self._symbols, self._aliased = symbols, aliased
        self._uses = use_counts(symbols.module)
        self._lifted_callees: dict[FuncOp, FuncOp] = {}

    def hoist(self, op: tf.FunctionalOp) -> None:
        originals = op.functions(self._symbols)
        are_blocks = all(len(function.body.blocks) == 1 for function in originals)
        if not are_blocks or not _handle_indices([*op.arguments, *op.results]):
            return
        forwarded = _forwarded_arguments(op, originals)
        by_argument = _argument_usages(op, originals)
        stand_ins = {index: originals[-1].args[index] for index in by_argument}
        liftable = set(
            _liftable({stand_ins[index]: each for index, each in by_argument.items()}, self._aliased)
        )
        lifted = {index: each for index, each in by_argument.items() if stand_ins[index] in liftable}
        editor = Editor(op, [self._copy_for(op, function) for function in originals])
        op.set_functions([SymbolRefAttr(function.sym_name) for function in editor.functions])
        _lift_arguments(editor, forwarded, lifted)
        if isinstance(op, tf.CallOp):
            self._share_callee(editor, originals[0])

    def _copy_for(self, op: Operation, function: FuncOp) -> FuncOp:
        """The function itself, if nothing else uses it. A callee always keeps its signature."""
        name, is_call = function.sym_name.data, isinstance(op, tf.CallOp)
        if self._uses[name] <= 1 and not is_call:
            return function
        self._uses[name] -= 1
        suffix = "_resource_lifted" if is_call else "_lifted"
        copy = clone_function(function, self._symbols, name=name + suffix)
        self._uses.update(use_counts(copy))
        return copy

    def _share_callee(self, call: Editor, original: FuncOp) -> None:
        """What is lifted depends on the callee alone, so its calls all come to the same function."""
        kept = self._lifted_callees.setdefault(original, call.functions[0])
        if kept is not call.functions[0]:
            call.op.properties["f"] = SymbolRefAttr(kept.sym_name)
            self._symbols.erase(call.functions[0])


def _forwarded_arguments(op: tf.FunctionalOp, bodies: Sequence[FuncOp]) -> dict[int, int]:
    """The argument that each handle among the results is."""
    forwarded: dict[int, int] = {}
    for function in bodies[1:] if isinstance(op, tf.WhileOp) else bodies:
        returned = terminator_of(function.body).operands
        for index in _handle_indices(op.results):
            value = returned[index]
            argument = value.index if isinstance(value, BlockArgument) else None
            if isinstance(op, tf.WhileOp) and argument not in (None, index):
                raise OpError(
                    op, f"Result #{index} is tied to argument #{argument}, which is another variable"
                )
            if argument is None and isinstance(op, tf.CallOp):
                raise CompileError(
                    "unsupported function call: resource return value does not alias an input.", function
                )
            if argument is None:
                name = function.sym_name.data
                raise OpError(op, f"result #{index} not tied to function argument for branch @{name}")
            if forwarded.setdefault(index, argument) != argument:
                raise OpError(op, f"result #{index} is not tied to the same argument across all branches")
    return forwarded


def _argument_usages(op: tf.FunctionalOp, bodies: Sequence[FuncOp]) -> dict[int, list[Usage]]:
    if isinstance(op, tf.WhileOp):
        _require_read_only_condition(op, bodies[0].body.block)
    found: dict[int, list[Usage]] = {index: [] for index in _handle_indices(op.arguments)}
    for function in bodies:
        in_body = usages(function.body.block, ignored=[terminator_of(function.body)])
        for index, each in found.items():
            each.append(in_body.get(function.args[index], Usage()))
    return found


def _lift_arguments(
    editor: Editor, forwarded: Mapping[int, int], lifted: Mapping[int, Sequence[Usage]]
) -> None:
    handles = tuple(editor.arguments)
    used = {
        index: value_type(handles[index], each)
        for index, each in lifted.items()
        if any(u.value_types for u in each)
    }
    written = [index for index in used if any(usage.writes for usage in lifted[index])]
    sources = {result: handles[argument] for result, argument in forwarded.items()}
    if editor.is_loop:
        edit.replace_values({editor.op.results[index]: handle for index, handle in sources.items()})
    else:
        _forward_results(editor, sources)
    finals = [_pass_by_value(function, used, written) for function in editor.functions]
    reads = {index: _read_before(editor.op, handles[index], type_) for index, type_ in used.items()}
    selectors = editor.op.operands[: len(editor.op.operands) - len(handles)]
    editor.op.operands = [*selectors, *(reads.get(index, value) for index, value in enumerate(handles))]
    if editor.is_loop:
        returned = terminator_of(editor.bodies[1])
        editor.set_returned(
            1, {i: cast_to(value, used[i], returned) for i, value in zip(written, finals[1], strict=True)}
        )
        for index, type_ in used.items():
            edit.set_type(editor.op.results[index], type_)
        results = [editor.op.results[index] for index in written]
    else:
        results = editor.add_results(finals)
    _assign_after(editor.op, [handles[index] for index in written], results)
    editor.erase_arguments(index for index in lifted if index not in used)


def _pass_by_value(function: FuncOp, used: Mapping[int, Attribute], written: Sequence[int]) -> list[SSAValue]:
    """Make these arguments the variables' values, and return the last values of the written ones."""
    entries = functions.argument_attributes(function)
    for index, type_ in used.items():
        edit.set_type(function.args[index], type_)
        entries[index].clear()
    functions.set_argument_attributes(function, entries)
    final = promote(function.body.block, {function.args[index]: function.args[index] for index in used})
    functions.refresh_type(function)
    return final_values(final, [function.args[index] for index in written])
