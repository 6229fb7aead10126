"""Gives values new types, and keeps the IR valid around them."""

from collections.abc import Collection, Mapping

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from tfdialect.dialects import device, executor, tf
from tfdialect.dialects.base import Op
from tfdialect.dialects.value_flow import value_flow
from tfdialect.ir import facts, functions, symbols, types
from tfdialect.ir.diagnostics import OpError
from tfdialect.ir.dims import Contradiction
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk, walk_inner_first
from tfdialect.rewrite import edit

from .inline import cast_to


def _mirrored(op: Operation) -> dict[OpResult, SSAValue]:
    """The results of `op` that must have exactly the type of a value inside it, with that value."""
    is_exact = isinstance(
        op, executor.IslandOp | executor.GraphOp | device.ParallelExecuteOp | device.ReplicateOp
    )
    flow = value_flow(op) if is_exact else None
    return {result: inner for result in op.results for inner in flow.into(result)} if flow else {}


def _takes_any_shape(op: Operation) -> bool:
    return isinstance(op, Op) and op.name.startswith(("tf.", "tf_executor.", "tf_device."))


def _is_cast(op: object) -> bool:
    return isinstance(op, Operation) and op.name in ("tf.Cast", "tensor.cast")


def _verifies(op: Operation) -> bool:
    try:
        op.verify_()
    except OpError:
        return False
    return True


def retype(module: ModuleOp, wanted: Mapping[SSAValue, Attribute], kept: Collection[SSAValue] = ()) -> None:
    """Give values the types `wanted`, but for those `kept`. Each is a true type of the same tensor.

    The results of islands, graphs and functions follow. An op of another dialect gets its old operand
    types back through a `tf.Cast`.
    """
    table = SymbolTable(module)
    # A function value has a type of its own, and several returns would have to agree.
    fixed = {name for op in walk(module) if op.name == "func.constant" for name in symbols.references(op)}
    editor = _Editor(table, wanted, kept)
    for function in table.callees_first():
        if not function.is_declaration:
            editor.edit_function(function, function.sym_name.data in fixed)
    editor.cast_call_operands()


class _Editor:
    def __init__(self, table: SymbolTable, wanted: Mapping[SSAValue, Attribute], kept: Collection[SSAValue]):
        self._table, self._wanted = table, wanted
        self._kept: set[SSAValue] = set()
        self._fixed_results: set[FuncOp] = set()
        self._done: set[FuncOp] = set()
        self._calls: list[func.CallOp] = []
        self._inside: dict[Operation, dict[OpResult, SSAValue]] = {}
        for value in kept:
            self._keep(value)

    def _keep(self, value: SSAValue | None) -> None:
        while value is not None and value not in self._kept:
            self._kept.add(value)
            if not isinstance(value, OpResult):
                return
            if isinstance(value.op, func.CallOp):
                self._fixed_results.add(self._table.callee(value.op, "callee"))
            if value.op not in self._inside:
                self._inside[value.op] = _mirrored(value.op)
            value = self._inside[value.op].get(value)

    def edit_function(self, function: FuncOp, has_fixed_type: bool) -> None:
        ops = walk_inner_first(function.body)
        returns = [op for op in ops if isinstance(op, func.ReturnOp)]
        for op in ops:
            if isinstance(op, func.CallOp):
                self._calls.append(op)
                if (callee := self._table.callee(op, "callee")) not in self._done:
                    self._fixed_results.add(callee)
        follows = len(returns) == 1 and not has_fixed_type and function not in self._fixed_results
        self._free_return = returns[0] if follows else None
        self._old_types: dict[SSAValue, Attribute] = {}
        if not has_fixed_type:
            self._set_wanted(function.args)
        for loop in ops:
            if isinstance(loop, tf.WhileRegionOp):
                self._set_wanted([argument for region in loop.regions for argument in region.block.args])
        for op in ops:
            self._edit_op(op)
        self._cast_back()
        if follows:
            _fold_returned_casts(returns[0])
        outputs = returns[0].operand_types if follows else functions.output_types(function)
        function.function_type = functions.function_type([value.type for value in function.args], outputs)
        self._done.add(function)

    def _set(self, value: SSAValue, type_: Attribute) -> None:
        if type_ is not value.type and type_ != value.type:
            self._old_types[value] = value.type
            edit.set_type(value, type_)

    def _set_wanted(self, values: Collection[SSAValue]) -> None:
        for value in values:
            if value in self._wanted and value not in self._kept:
                self._set(value, self._wanted[value])

    def _edit_op(self, op: Operation) -> None:
        if isinstance(op, func.CallOp):
            for result, type_ in zip(
                op.results, functions.output_types(self._table.callee(op, "callee")), strict=True
            ):
                self._set(result, type_)
        elif mirrored := _mirrored(op):
            for result, inner in mirrored.items():
                self._set(result, inner.type)
        elif _is_cast(op):
            # Refining a cast whose users all need its old type would only add another.
            uses = list(op.results[0].uses)
            if any(_takes_any_shape(use.operation) for use in uses) or (not uses and isinstance(op, tf.TFOp)):
                self._set_wanted(op.results)
        elif _takes_any_shape(op):
            self._set_wanted(op.results)
            if isinstance(op, tf.TFOp) and op.is_declared("broadcasts"):
                self._fit_broadcast(op)

    def _fit_broadcast(self, op: tf.TFOp) -> None:
        """The verifier holds the result to the ranked operands alone, as if the others were scalars."""
        if all(types.shape_of(type_) is not None for type_ in op.operand_types) or _verifies(op):
            return
        result = op.results[0]
        edit.set_type(result, self._old_types.pop(result, result.type))
        if not _verifies(op):
            op.operands = [cast_to(each, self._old_types.get(each, each.type), op) for each in op.operands]

    def _needs_old_type(self, user: Operation) -> bool:
        if isinstance(user, func.CallOp | device.ReplicateOp) or user is self._free_return:
            return isinstance(user, device.ReplicateOp)
        return not _takes_any_shape(user)

    def _cast_back(self) -> None:
        casts, served = dict[SSAValue, SSAValue](), dict[Operation, None]()
        for value, old in self._old_types.items():
            users = [
                user
                for user in dict.fromkeys(use.operation for use in value.uses)
                if self._needs_old_type(user)
            ]
            if not users:
                continue
            owner = value.owner
            if isinstance(
                owner, executor.NodeOp
            ):  # A graph holds only nodes, so each island casts for itself.
                for user in users:
                    edit.remap_operands([user], {value: cast_to(value, old, user)})
            else:
                following = owner.next_op if isinstance(owner, Operation) else owner.first_op
                assert following is not None
                casts[value] = cast_to(value, old, following)
                served.update(dict.fromkeys(users))
        edit.remap_operands(served, casts)

    def cast_call_operands(self) -> None:
        for call in self._calls:
            expected = functions.input_types(self._table.callee(call, "callee"))
            call.operands = [
                cast_to(value, type_, call) for value, type_ in zip(call.operands, expected, strict=True)
            ]


def _fold_returned_casts(returned: Operation) -> None:
    """Return the most precise type that a cast's operand allows, with no cast where it changes nothing."""
    values = list(returned.operands)
    casts: dict[Operation, None] = {}
    for index, value in enumerate(values):
        if not isinstance(cast := value.owner, Operation) or not _is_cast(cast):
            continue
        source = cast.operands[0]
        if types.is_ref(source.type):
            continue
        try:
            best = facts.to_type(
                facts.meet(facts.of_type(value.type), facts.of_type(source.type)), value.type
            )
        except Contradiction:
            continue
        if best == value.type:
            continue
        casts[cast] = None
        if best == source.type:
            values[index] = source
        else:
            values[index] = edit.insert_before(returned, edit.with_results(cast, [best])).results[0]
    returned.operands = values
    edit.erase(cast for cast in casts if cast.results[0].first_use is None)
