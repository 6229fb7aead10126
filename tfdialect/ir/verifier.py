"""Checks a module: each op, terminators, dominance and symbols, in time linear in its size."""

from collections.abc import Hashable
from functools import cache

from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, ModuleOp, StringAttr, UnregisteredOp
from xdsl.ir import Block, ErasedSSAValue, Operation, Region, SSAValue
from xdsl.irdl.dominance import DominanceInfo
from xdsl.parser.core import ForwardDeclaredValue
from xdsl.traits import IsolatedFromAbove, IsTerminator, NoTerminator
from xdsl.utils.exceptions import DiagnosticException

from ..dialects import tf
from ..dialects.base import Op
from ..dialects.executor import IslandOp
from ..dialects.saved_model.checks import require_analyzable, verify_attributes
from ..text.stock_syntax import is_unranked_arithmetic
from . import attrs, functions
from .diagnostics import CompileError, OpError, try_each
from .identity import likeness
from .limits import room_for_nesting
from .symbols import SymbolTable, is_private
from .traversal import defining_block, defining_op, post_order, walk
from .xdsl_internals import operands_of

_VISIBILITIES = ("public", "private", "nested")


def verify(module: ModuleOp) -> None:
    """Raise a CompileError with the first fault of each function."""
    seen: dict[str, Operation] = {}
    for op in module.ops:
        name = attrs.get_str(op, "sym_name")
        if name is not None and (earlier := seen.setdefault(name, op)) is not op:
            error = CompileError(f"redefinition of symbol named '{name}'", op)
            raise error.note("see existing symbol definition here", earlier)
    require_analyzable(module)
    with room_for_nesting():
        top_level: set[SSAValue] = {result for op in module.ops for result in op.results}
        passed: set[Hashable] = set()
        try_each(module.ops, lambda op: _verify_op(op, top_level, passed))
        verify_attributes(module)
        symbols = SymbolTable(module)
        try_each(module.ops, lambda op: _verify_references(op, symbols))


def _is_opaque(op: Operation | None) -> bool:
    """Nothing is known of such an op: it may be a terminator, and its regions may be in any order."""
    return isinstance(op, UnregisteredOp) or (isinstance(op, tf.TFOp) and op.declaration is None)


def _verify_op(op: Operation, visible: set[SSAValue], passed: set[Hashable]) -> None:
    """`passed` has the likeness of each `tf` op that fits its entry in the op table."""
    if type(op) is IslandOp and (inner := op.faultless_wrapped_op()) and not _is_terminator(type(inner)):
        _verify_op(inner, visible, passed)
        return _verify_operands(op, visible)
    if isinstance(op, tf.TFOp) and type(op).verify_ is tf.TFOp.verify_:
        if (key := likeness(op)) in passed:
            op.verify_definition()
        else:
            op.verify_()
            passed.add(key)
    elif isinstance(op, Op):
        op.verify_()
    elif isinstance(op, ModuleOp):
        _verify_stock(op)
        return verify(op)
    else:
        _verify_stock(op)
    if op.regions:
        inside = set[SSAValue]() if not isinstance(op, Op) and _is_isolated(op) else visible
        for region in op.regions:
            _verify_region(op, region, inside, passed)
    return _verify_operands(op, visible)


def _verify_operands(op: Operation, visible: set[SSAValue]) -> None:
    if not visible.issuperset(operands_of(op)):
        _reject_operand(op, *next(each for each in enumerate(op.operands) if each[1] not in visible))


def _is_isolated(op: Operation) -> bool:
    return op.has_trait(IsolatedFromAbove, value_if_unregistered=False)


def _reject_operand(op: Operation, index: int, value: SSAValue) -> None:
    if isinstance(value, ForwardDeclaredValue):
        raise OpError(op, f"operand #{index} is used before it is defined")
    if isinstance(value, ErasedSSAValue) or defining_block(value) is None:
        raise OpError(op, f"operand #{index} is a value that has been erased")
    error = CompileError(f"operand #{index} does not dominate this use", op)
    raise error if (owner := defining_op(value)) is None else error.note("operand defined here", owner)


def _values_of(block: Block) -> list[SSAValue]:
    return [*block.args, *(result for op in block.ops for result in op.results)]


def _verify_region(owner: Operation, region: Region, visible: set[SSAValue], passed: set[Hashable]) -> None:
    if region.first_block is region.last_block:
        if region.first_block is not None:
            _verify_block(owner, region.first_block, visible, passed)
        return
    dominance = DominanceInfo(region)
    reachable = set(
        post_order([region.blocks[0]], lambda block: block.last_op.successors if block.last_op else ())
    )
    for block in region.blocks:
        # As in MLIR, every other block dominates one that never runs.
        others = [
            b
            for b in region.blocks
            if dominance.strictly_dominates(b, block) or (block not in reachable and b is not block)
        ]
        above = [value for other in others for value in _values_of(other)]
        visible.update(above)
        _verify_block(owner, block, visible, passed)
        visible.difference_update(above)


def _verify_block(owner: Operation, block: Block, visible: set[SSAValue], passed: set[Hashable]) -> None:
    opaque = _is_opaque(owner)
    defined = _values_of(block) if opaque else list[SSAValue](block.args)
    visible.update(defined)
    op = block.first_op
    while op is not None:
        _verify_op(op, visible, passed)
        visible.update(op.results)
        defined += op.results
        if _is_terminator(type(op)) and op.next_op is not None:
            raise OpError(op, "must be the last operation in the parent block")
        op = op.next_op
    visible.difference_update(defined)
    last = block.last_op
    if isinstance(owner, Op) and owner.TERMINATOR is not None:
        if not isinstance(last, owner.TERMINATOR):
            found = "nothing" if last is None else f"'{last.name}'"
            owner.fail(f"expects regions to end with '{owner.TERMINATOR.name}', found {found}")
    elif not opaque and not owner.has_trait(NoTerminator):
        if last is None:
            raise CompileError("empty block: expect at least a terminator", owner)
        if not _is_terminator(type(last)) and not isinstance(last, UnregisteredOp):
            raise CompileError(f"block with no terminator, has '{last.name}'", last)


@cache
def _is_terminator(cls: type[Operation]) -> bool:
    return cls.has_trait(IsTerminator, value_if_unregistered=False)


def _verify_stock(op: Operation) -> None:
    if isinstance(op, func.ReturnOp):
        return _verify_return(op)
    if isinstance(op, func.FuncOp):
        return _verify_function(op)
    if isinstance(op, func.CallOp):  # Its own check scans the module.
        return None
    if op.name == "arith.constant" and tf.constant_value(op.results[0]) is not None:
        return None  # xDSL's check does not know our kinds of tensor constant.
    if is_unranked_arithmetic(op):
        return None
    try:
        op.verify_()
    except DiagnosticException as error:
        raise OpError(op, str(error).strip()) from None
    return None


def _verify_function(op: func.FuncOp) -> None:
    """xDSL's check is several times slower, and a module has many functions."""
    if not isinstance(op.properties.get("function_type"), FunctionType) or len(op.regions) != 1:
        raise OpError(op, "requires one region and attribute 'function_type'")
    if not isinstance(op.properties.get("sym_name"), StringAttr):
        raise OpError(op, "requires attribute 'sym_name'")
    if attrs.has(op, "sym_visibility") and attrs.get_str(op, "sym_visibility") not in _VISIBILITIES:
        raise OpError(op, "visibility expected to be one of public, private or nested")
    inputs, entry = functions.input_types(op), op.regions[0].first_block
    if entry is None and not is_private(op):
        raise OpError(op, "symbol declaration cannot have public visibility")
    if entry is not None and entry.arg_types != inputs:
        raise OpError(op, "expects the arguments of its entry block to have the types of its signature")
    for name, count in ("arg_attrs", len(inputs)), ("res_attrs", len(functions.output_types(op))):
        if name in op.properties and len(attrs.get_list(op, name) or ()) != count:
            raise OpError(op, f"expects '{name}' to have {count} dictionaries")


def _verify_return(op: func.ReturnOp) -> None:
    function = op.parent_op()
    if not isinstance(function, func.FuncOp):
        raise OpError(op, "expects parent op 'func.func'")
    name, expected = function.sym_name.data, functions.output_types(function)
    if len(op.operands) != len(expected):
        raise OpError(
            op, f"has {len(op.operands)} operands, but enclosing function (@{name}) returns {len(expected)}"
        )
    for index, (found, declared) in enumerate(zip(op.operand_types, expected, strict=True)):
        if found != declared:
            raise CompileError(
                f"type of return operand {index} ('{found}') doesn't match function result type "
                f"('{declared}') in function @{name}",
                op,
            )


def _verify_references(root: Operation, symbols: SymbolTable) -> None:
    if isinstance(root, ModuleOp):
        return
    for op in walk(root):
        if isinstance(op, Op):
            op.verify_references(symbols)
        elif isinstance(op, func.CallOp):
            if (callee := symbols.get(name := attrs.get_symbol(op, "callee"))) is None:
                raise OpError(op, f"'{name}' does not reference a valid function")
            if (found := functions.function_type(op.operand_types, op.result_types)) != callee.function_type:
                raise OpError(op, f"has type '{found}', but @{name} has type '{callee.function_type}'")
