"""`-tf-promote-resources-to-args` and `-tf-promote-var-handles-to-args`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.saved_model import RESOURCE_NAME, SessionInitializerOp
from tfdialect.ir import attrs, functions, types
from tfdialect.ir.diagnostics import CompileError, OpError
from tfdialect.ir.marks import ANONYMOUS_NAME
from tfdialect.ir.node_names import MAIN
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import users
from tfdialect.rewrite import edit
from tfdialect.runtime.saved_state import resource_of

from ..base import Pass
from ..transforms import signatures
from .accesses import Access
from .lifting import lift_control_flow
from .promotion import Usage, promote, usages

ALIASING_OUTPUT = "tf.aliasing_output"
_EXPECTED = "to be 'tf.ReadVariableOp' or 'tf.AssignVariableOp'"


@dataclass(frozen=True)
class PromoteVarHandlesToArgs(Pass):
    """Make each variable that a function opens with a VarHandleOp an argument, with `tf.resource_name`.

    The callers of such a function in the module open the variable in its place.
    """

    name = "tf-promote-var-handles-to-args"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        users_of = symbols.users()
        for function in symbols.callees_first():
            if function.is_declaration:
                continue
            _require_one_block(function)
            callers = [
                op
                for op in users_of.get(function.sym_name.data, ())
                if not isinstance(op, SessionInitializerOp)
            ]
            if not all(isinstance(op, tf.CallOp | CallOp) and not function.is_ancestor(op) for op in callers):
                continue  # The branches of an If, or the functions of a While, must keep one signature.
            opened = _handles_to_arguments(function)
            for call in callers if opened else ():
                handles = [edit.insert_before(call, edit.clone(op)).results[0] for op in opened]
                call.operands = [*call.operands, *handles]
                signatures.drop_per_value_attributes(call)


@dataclass(frozen=True)
class PromoteResourcesToArgs(Pass):
    """Make `main`, or each of `functions`, a function of values, with no variables.

    A variable that is read becomes an argument. One that is written becomes a result as well, which
    `tf.aliasing_output` on the argument points to. Accesses in branches, loops and calls are lifted out
    first. Run `-tf-device-decompose-resource-ops` before, so that only reads and assignments are left.
    """

    name = "tf-promote-resources-to-args"
    functions: tuple[str, ...] = ()

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        for name in self.functions or [MAIN]:
            if (function := symbols.get(name)) is None or function.is_declaration:
                if self.functions:
                    raise CompileError(f"there is no function '{name}' with a body")
                continue
            _require_one_block(function)
            if function.get_return_op() is None:
                raise CompileError(f"expects function '{name}' to have a MLIR ReturnOp", function)
            if callers := symbols.users().get(name):
                raise CompileError(
                    f"cannot change the signature of '{name}', which is called", function
                ).note("here", callers[0])
            lift_control_flow(function, symbols)
            _check_handles(function)
            own = len(function.args)
            _handles_to_arguments(function)
            _resources_to_values(function, own)


def _require_one_block(function: FuncOp) -> None:
    if (count := len(function.body.blocks)) != 1:
        raise CompileError(
            f"expects function '{function.sym_name.data}' to have 1 block, got {count}", function
        )


def _named_handles(function: FuncOp) -> list[tf.VarHandleOp]:
    """A variable that has no value yet cannot be passed in."""
    handles = (op for op in function.body.block.ops if isinstance(op, tf.VarHandleOp))
    named = (op for op in handles if op.shared_name != ANONYMOUS_NAME)
    return [op for op in named if attrs.get_bool(op, "_is_initialized") is not False]


def _other_users(handle: SSAValue) -> str:
    names = sorted({op.name for op in users(handle) if not isinstance(op, Access)})
    return f"[{', '.join(names)}]" if names else ""


def _check_handles(function: FuncOp) -> None:
    handles = _named_handles(function)
    for op in handles:
        if len(types.subtypes(op.resource.type)) != 1:
            raise OpError(op, "must have exactly one subtype in the result resource type")
        if others := _other_users(op.resource):
            raise OpError(op, f"expects users {_EXPECTED}, got {others}")
    arguments = [argument for argument in function.args if types.is_resource(argument.type)]
    for argument in arguments:
        if len(types.subtypes(argument.type)) != 1:
            element = types.element_type(argument.type)
            raise CompileError(
                f"expects resource type of argument {argument.index} to have one subtype, got '{element}'",
                function,
            )
        if others := _other_users(argument):
            raise CompileError(
                f"expects users of resource argument {argument.index} {_EXPECTED}, got {others}", function
            )
    for handle in (*arguments, *(op.resource for op in handles)):
        for user in users(handle):
            if user.parent is not function.body.block:
                raise OpError(user, "cannot be lifted out of its region, so its variable cannot be a value")


def _handles_to_arguments(function: FuncOp) -> list[Operation]:
    """Gives a copy of the op that opened each new argument."""
    by_name: dict[str, list[tf.VarHandleOp]] = {}
    for op in _named_handles(function):
        by_name.setdefault(resource_of(op), []).append(op)
    if not by_name:
        return []
    opened = [edit.clone(ops[0]) for ops in by_name.values()]
    arguments = signatures.add_arguments(function, [op.results[0].type for op in opened])
    functions.mark_arguments(
        function, RESOURCE_NAME, dict(enumerate(by_name, len(function.args) - len(opened)))
    )
    edit.replace_ops({op: [new] for new, ops in zip(arguments, by_name.values(), strict=True) for op in ops})
    functions.refresh_type(function)
    return list(opened)


def _resources_to_values(function: FuncOp, own: int) -> None:
    """The first `own` arguments are the caller's, and stay even if they are only written."""
    block, entries = function.body.block, functions.argument_attributes(function)
    found = usages(block)
    handles = {each: found.get(each, Usage()) for each in block.args if types.is_resource(each.type)}
    for handle in handles:
        edit.set_type(handle, types.subtypes(handle.type)[0])
    final = promote(block, {handle: handle for handle in handles})
    written = [handle for handle, usage in handles.items() if usage.writes]
    first = len(functions.output_types(function))
    signatures.add_results(function, [final[handle] or handle for handle in written])
    unread = {
        handle for handle, usage in handles.items() if handle.index >= own and not usage.reads_initial_value
    }
    results = functions.result_attributes(function)
    for position, handle in enumerate(written, first):
        if handle in unread:
            results[position][RESOURCE_NAME] = entries[handle.index][RESOURCE_NAME]
        else:
            entries[handle.index][ALIASING_OUTPUT] = attrs.integer(position)
    functions.set_argument_attributes(function, entries)
    functions.set_result_attributes(function, results)
    signatures.erase_arguments(function, [handle.index for handle in unread])
