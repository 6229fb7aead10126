"""Lowers one function: its signature, its variables, and the error for the ops that are left."""

from collections.abc import Sequence

from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue

from ..dialects import tf
from ..ir import arrays, attrs, dims, facts, functions, types
from ..ir.diagnostics import CompileError, OpError, try_each
from ..ir.dims import Contradiction
from ..ir.limits import MAX_LOWERED_OPS
from ..ir.locations import name_location
from ..ir.node_names import EntryNames
from ..ir.symbols import SymbolTable
from ..ir.traversal import ops_of_type, walk
from ..rewrite import edit, values
from .emitter import Unconverted, storage_type
from .liveness import remove_dead_code
from .tensor import Blocked, DependsOnData, LiftedVariable, NotConstant, Tensor
from .tracer import Hlo, TooLarge, reason_of

RESOURCE_NAME = "tf.resource_name"
"""On the argument that holds a variable's value, and on the result that holds its new one."""


def lower_function(
    function: FuncOp, symbols: SymbolTable, passed: Sequence[SSAValue] | None, dropped: dict[Operation, None]
) -> FuncOp:
    """A new, public function. `passed` is what its only caller gives it. `dropped` gets the ops left out."""
    if len(function.body.blocks) != 1:
        raise OpError(function, "cannot be lowered: it does not have a body of one block")
    hlo = Hlo(block := Block(), symbols)
    hlo.source, hlo.dropped = function, dropped
    entry = EntryNames.of(function)
    names = list(entry.inputs) if entry and len(entry.inputs) == len(function.args) else []
    given = [_argument(hlo, each, names, passed[each.index] if passed else None) for each in function.args]
    _require_static(function, names, given)
    try:
        returned = [hlo.dereference(each) for each in hlo.call(function, given)]
    except TooLarge:
        raise OpError(function, f"has more than {MAX_LOWERED_OPS} ops once its calls are inlined") from None
    except Contradiction as error:
        raise OpError(function, f"cannot be lowered: {error}") from None
    hlo.source = function.get_return_op()
    written = {variable: x for variable, x in hlo.scopes[0].written.items() if not variable.is_local}
    block.add_op(
        end := functions.make_return([*map(hlo.passed_on, [*returned, *written.values()])], hlo.location)
    )
    remove_dead_code(block)
    _report(block)
    variables = _add_arguments(hlo, function, given, names, list(written))
    type_ = functions.function_type(block.arg_types, end.operand_types)
    lowered = functions.make_function(
        function.sym_name.data, type_, Region(block), private=False, location=function.location
    )
    functions.set_argument_attributes(lowered, [*map(_naming, variables)])
    functions.set_result_attributes(lowered, [*map(_naming, [*[None] * len(returned), *written])])
    if entry is not None:
        inputs = [*entry.inputs, *(each.name for each in variables[len(given) :] if each)]
        EntryNames(inputs, [*entry.outputs, *(each.name for each in written)], []).put_on(lowered)
    return lowered


def _naming(variable: LiftedVariable | None) -> dict[str, Attribute]:
    return {} if variable is None else {RESOURCE_NAME: attrs.string(variable.name)}


def _argument(hlo: Hlo, argument: BlockArgument, names: Sequence[str], passed: SSAValue | None) -> Tensor:
    type_ = argument.type
    if passed is not None and types.is_tensor(type_) and types.cast_compatible(type_, passed.type):
        type_ = facts.to_type(facts.meet(facts.of_type(type_), facts.of_type(passed.type)), type_)
    if types.is_resource(type_) or types.is_ref(type_):
        name = names[argument.index] if names else f"arg{argument.index}"
        return Tensor(hlo, type_, variable=LiftedVariable.of(type_, name))
    constant = tf.constant_value(values.origin(passed)) if passed is not None else None
    if constant is not None and arrays.is_readable(constant):
        return hlo.constant(arrays.to_array(constant))
    return hlo.stand_in(storage_type(type_))


def _require_static(function: FuncOp, names: Sequence[str], given: Sequence[Tensor]) -> None:
    errors: list[CompileError] = []
    flags: list[str] = []
    for index, x in enumerate(given):
        if x.variable is None and x.is_opaque:
            what = f"input '{names[index]}'" if names else f"argument #{index} of @{function.sym_name.data}"
            lack = f"values of type '{types.element_type(x.type)}'" if x.kind == "O" else "open dimensions"
            errors.append(
                CompileError(f"{what} has the type '{x.type}', and StableHLO has no {lack}", function)
            )
            if x.kind != "O" and names:
                shape = types.shape_of(x.type)
                sizes = "DIMS" if shape is None else dims.text(shape)[1:-1].replace("?", "N")
                flags.append(f"--input-shapes {names[index].removesuffix(':0')}={sizes}")
    if flags:
        errors[-1].note(f"give the sizes: {' '.join(flags)}", function)
    elif any(x.kind != "O" and x.is_opaque for x in given):
        errors[-1].note("give the sizes with -tf-shape-inference=input-arg-shapes=...", function)
    try_each(errors, _raise)


def _raise(error: CompileError) -> None:
    raise error


def _report(block: Block) -> None:
    """An op that failed only because an earlier one did is not listed."""
    left, blocked = ops_of_type(block, Unconverted), set[SSAValue]()
    for op in walk(block) if left else ():
        if (isinstance(op, Unconverted) and isinstance(op.cause, Blocked)) or blocked.intersection(
            op.operands
        ):
            blocked.update(op.results)
    first = [
        op
        for op in left
        if not isinstance(op.cause, Blocked)
        and not (isinstance(op.cause, NotConstant) and blocked.intersection(op.operands))
    ] or left
    causes = {op.source: op.cause for op in reversed(first)}
    try_each([_error(op, cause) for op, cause in reversed(causes.items())], _raise)


def _error(op: Operation, cause: Exception) -> CompileError:
    if not isinstance(cause, DependsOnData) or cause.source is None:
        return OpError(op, f"cannot be lowered: {reason_of(cause)}")
    if isinstance(op, ReturnOp):
        error = OpError(cause.source, "cannot be lowered: the size of an output depends on how much it finds")
        return error.note("pad the output to a fixed size, or fetch an earlier tensor", op)
    return OpError(op, f"cannot be lowered: {cause}").note("this op decides that size", cause.source)


def _add_arguments(
    hlo: Hlo,
    function: FuncOp,
    given: Sequence[Tensor],
    names: Sequence[str],
    written: Sequence[LiftedVariable],
) -> list[LiftedVariable | None]:
    """The function's own, then the other variables that it needs. Gives the variable that each holds."""
    scope = hlo.scopes[0]
    read = [variable for variable, x in scope.entered.items() if x.value is not None and x.value.first_use]
    own = [x.variable for x in given]
    variables = [*own, *(each for each in dict.fromkeys([*read, *written]) if each not in own)]
    try:
        held = [given[at] if each is None else hlo.initial_value(each) for at, each in enumerate(variables)]
    except Contradiction as error:
        raise OpError(function, f"cannot be lowered: {error}") from None
    arguments = edit.add_arguments(scope.block, [x.type for x in held])
    edit.replace_values({x.value: new for x, new in zip(held, arguments, strict=True) if x.value is not None})
    for argument, variable in zip(arguments, variables, strict=True):
        name = names[argument.index] if argument.index < len(names) else variable and variable.name
        argument.location = name_location(name) if name else function.args[argument.index].location
    return variables
