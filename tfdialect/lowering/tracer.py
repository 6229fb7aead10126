"""Runs `tf` ops on `Tensor`s. Shapes and constants are found on the way, and calls are inlined."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from xdsl.dialects import func
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from ..dialects import device, executor, hooks, op_table, tf
from ..dialects.base import terminator_of
from ..dialects.definitions import Hook
from ..dialects.effects import Effect
from ..dialects.inference import infer_results
from ..dialects.op_effects import is_pure_kind, own_effects
from ..dialects.tf_type import ResourceType
from ..dialects.value_flow import called_functions
from ..ir import arrays, dims, facts, types
from ..ir.diagnostics import CompileError
from ..ir.dims import Contradiction, require
from ..ir.facts import Fact
from ..ir.limits import MAX_LOWERED_OPS, MAX_NESTING
from ..ir.symbols import SymbolTable, references
from ..rewrite import folding
from ..rewrite.builder import Builder
from ..rewrite.decomposition import decomposed
from ..rewrite.pattern import Rewriter
from ..runtime import kernels
from .control import ControlFlow
from .emitter import several, storage_type
from .tensor import Blocked, Operand, Tensor

_FAILURES = (*kernels.FAILURES, CompileError)
_SMALL_FOLD, _LARGE_FOLD = 1 << 12, 1 << 22
"""The elements that a fold may add, where the op could be lowered and where it could not."""


class TooLarge(Exception):
    """It ends the whole conversion, where any other failure is that of one op."""


def reason_of(error: Exception) -> str:
    return error.diagnostics[0].message if isinstance(error, CompileError) else str(error)


class Hlo(ControlFlow):
    """The builder that a definition's `lower` gets."""

    def __init__(self, block: Block, symbols: SymbolTable):
        super().__init__(block)
        self.symbols = symbols
        self.dropped: dict[Operation, None] = {}
        """The checks and prints that were left out."""
        self._values: dict[SSAValue, Tensor] = {}
        self._active: list[FuncOp] = []
        self._count = 0

    def call(self, function: FuncOp, arguments: Sequence[Tensor]) -> list[Tensor]:
        name = function.sym_name.data
        require(len(function.body.blocks) == 1, f"@{name} does not have a body of one block")
        require(function not in self._active, f"@{name} is recursive")
        require(len(self._active) < MAX_NESTING // 2, f"calls nest deeper than {MAX_NESTING // 2}")
        self._active.append(function)
        try:
            return self.inline(function.body.block, arguments)
        finally:
            self._active.pop()

    def inline(self, block: Block, arguments: Sequence[Tensor] = ()) -> list[Tensor]:
        """Lower the ops of a block, and give what its terminator does."""
        self._values.update(zip(block.args, arguments, strict=True))
        *ops, end = block.ops
        outer = self.source
        try:
            for self.source in ops:
                self._trace(self.source)
        finally:
            self.source = outer
        return [self._values[value] for value in end.operands]

    def _trace(self, op: Operation) -> None:
        self._count += 1
        if self._count > MAX_LOWERED_OPS:
            raise TooLarge
        operands, known = [self._values[value] for value in op.operands], list(op.result_types)
        try:
            with self.attempt():
                results = self._convert(op, operands, known)
        except _FAILURES as cause:
            is_flow = bool(op.regions or references(op))
            stays = is_flow or bool(own_effects(op).effect & (Effect.WRITES | Effect.MUST_RUN))
            results = self.give_up(cause, operands, known, has_effects=stays)
        self._values.update(zip(op.results, results, strict=True))

    def _convert(self, op: Operation, operands: Sequence[Tensor], known: list[Attribute]) -> list[Tensor]:
        """`known` gets the result types, which are of use even if this fails."""
        if len(op.results) == 1 and (held := tf.constant_value(op.results[0])) is not None:
            return [self.constant(arrays.to_array(held))]
        if not isinstance(op, tf.TFOp):
            return self._convert_wrapper(op, operands)
        if isinstance(op, tf.CastOp) and types.elements_compatible(op.x.type, op.y.type):
            return list(operands)  # It only states another shape, and may be that of a handle.
        operands = self._dereferenced(op, operands)
        found = self.infer(op, operands)
        known[:] = map(facts.to_type, found, op.result_types)
        defined, steps = op.definition, list[Callable[[], list[Tensor]]]()
        if defined.lower is None and defined.forwards:
            if own_effects(op).effect & Effect.MUST_RUN:
                self.drop(op)
            return self._finish(op, operands[: len(op.results)], found)
        if is_pure_kind(op.kind) and (folded := self._fold(op, operands, found, _SMALL_FOLD)) is not None:
            return folded
        steps += [partial(self.lower, op, operands, found)] if defined.lower else []
        steps += [partial(self.decompose, op, operands, found)] if defined.decompose else []
        failure: Exception | None = None
        for step in steps:
            try:
                with self.attempt():
                    return step()
            except _FAILURES as error:
                failure = failure or error
        if (folded := self._fold(op, operands, found, _LARGE_FOLD)) is not None:
            return folded
        raise failure or Contradiction(self._why_not(op))

    def _convert_wrapper(self, op: Operation, operands: Sequence[Tensor]) -> list[Tensor]:
        """The nodes of a graph are in the order of their dependencies, so their tokens can be ignored."""
        if callees := called_functions(op, self.symbols):
            return self.call(callees[0], operands)
        if isinstance(op, device.ClusterOp | device.LaunchOp | executor.IslandOp | executor.GraphOp):
            given = self.inline(op.block)[: len(op.results)]
            return [*given, *(Tensor(self, token) for token in op.result_types[len(given) :])]
        is_node = isinstance(op, executor.NodeOp)
        raise Contradiction("run -tf-functionalize-control-flow first" if is_node else "it has no lowering")

    def drop(self, op: Operation) -> None:
        """Note that a check or a print is left out."""
        self.dropped[op] = None

    def _why_not(self, op: tf.TFOp) -> str:
        foreign = [
            each
            for each in (*op.operand_types, *op.result_types)
            if Tensor(self, storage_type(each)).kind == "O"
        ]
        if op.is_unknown:
            return "it is not an op of TensorFlow's"
        if foreign:
            return f"StableHLO has no values of type '{types.plain_element(foreign[0])}'"
        if op.definition.selects:
            return "the shapes of its results depend on the data"
        return "it has no lowering" if is_pure_kind(op.kind) else "it has state, and no lowering"

    def _dereferenced(self, op: tf.TFOp, operands: Sequence[Tensor]) -> Sequence[Tensor]:
        """An op reads a ref variable when it runs, unless it updates that or gives a view of it."""
        if op.definition.forwards or not any(types.is_ref(x.type) for x in operands):
            return operands
        inputs = () if op.signature is None else op.signature.inputs
        kept = {at for at, arg in enumerate(inputs) if arg.is_ref}
        return [x if at in kept else self.dereference(x) for at, x in enumerate(operands)]

    def dereference(self, x: Tensor) -> Tensor:
        return self.read(x) if x.variable is not None and types.is_ref(x.type) else x

    def as_resource(self, x: Tensor) -> Tensor:
        """A ref as a handle of the same variable. Any other tensor stays as it is."""
        if x.variable is None or not types.is_ref(x.type):
            return x
        return Tensor(self, types.scalar_type(ResourceType([self.read(x).type])), variable=x.variable)

    def infer(self, op: tf.TFOp, operands: Sequence[Tensor]) -> list[Fact]:
        found = infer_results(op, [x.fact for x in operands])
        return [
            facts.meet(facts.of_type(type_), fact) for type_, fact in zip(op.result_types, found, strict=True)
        ]

    def _fold(
        self, op: tf.TFOp, operands: Sequence[Tensor], found: Sequence[Fact], room: int
    ) -> list[Tensor] | None:
        if not op.results or not folding.is_foldable(type(op)):
            return None
        kinds = [arrays.known_numpy_type(type_) for type_ in op.result_types]
        items = [() if dims.product(fact.shape) == 0 else facts.known_items(fact) for fact in found]
        if all(each is not None for each in (*items, *kinds)) and all(
            None not in (f.shape or ()) for f in found
        ):
            listed = zip(items, kinds, found, strict=True)
            return [self.constant(each or (), kind).reshape(fact.shape or ()) for each, kind, fact in listed]
        if any(x.constant is None for x in operands) or not kernels.has_kernel(op.kind):
            return None
        inputs, defined = [x.array for x in operands], op.definition
        room += sum(each.size for each in inputs if any(each.strides))
        sizes = [*(dims.product(fact.shape) for fact in found), *(each.size for each in inputs)]
        if any(not defined.selects if size is None else size > room for size in sizes):
            return None
        try:
            if folding.ask(defined.cost, op, inputs) > folding.FREE_WORK + room:
                return None
            return self._finish(op, kernels.evaluate(op, inputs), found)
        except CompileError:
            return None  # It may be in a branch that never runs.

    def lower(self, op: tf.TFOp, operands: Sequence[Tensor], found: Sequence[Fact]) -> list[Tensor]:
        """Apply the op's `lower`."""
        hook = op.definition.lower
        if isinstance(hook, str):
            return self._finish(op, getattr(self, hook)(*operands), found)
        assert hook is not None
        keywords = hooks.keywords(op, hook, 1, kernels.python_value)
        if "result_shapes" in keywords:
            keywords["result_shapes"] = [fact.shape for fact in found]
        return self._finish(op, hook(self, *operands, **keywords), found)

    def _finish(self, op: tf.TFOp, returned: Any, found: Sequence[Fact]) -> list[Tensor]:
        """As for a kernel, each result is converted to the element type that the op states."""
        results: list[Tensor] = []
        for each, type_, fact in zip(several(returned), op.result_types, found, strict=True):
            x = self.constant(each, dtype := arrays.known_numpy_type(type_))
            if x.variable is None and not x.is_opaque:
                dims.merge(fact.shape, x.shape)
                x = x if dtype is None else x.astype(dtype)
            results.append(x)
        return results

    def decompose(
        self, op: tf.TFOp, operands: Sequence[Tensor], found: Sequence[Fact], hook: Hook | None = None
    ) -> list[Tensor]:
        """Apply the op's `decompose` to a copy of it that has the static types, and lower what that gives."""
        block = self._scratch(operands, op.operand_types)
        end = terminator_of(block)
        copy = type(op).create(
            operands=tuple(end.operands),
            result_types=[*map(facts.to_type, found, op.result_types)],
            properties=op.properties,
            attributes=op.attributes,
            location=op.location,
        )
        block.insert_op_before(copy, end)
        end.operands = copy.results
        rw = Rewriter(copy, PatternRewriter(copy))
        if (outcome := decomposed(copy, rw, hook)) is not None:
            rw.replace(outcome)
        require(copy.parent is None, "its decomposition does not apply")
        return self._finish(op, self._lower_scratch(block, operands), found)

    def op(self, kind: str, *operands: Operand | Sequence[Operand], **attributes: Any) -> Any:
        """Lower another `tf` op: `hlo.op("Softmax", x)`. It gives a tensor, or a list if there are several.

        Operands are as for a `Rewriter`: a list where the op takes one, and numbers for constants.
        """
        tensors = [x for run in operands for x in several(run) if isinstance(x, Tensor)]
        block = self._scratch(tensors, [x.type for x in tensors])
        end = terminator_of(block)
        values, builder = dict(zip(tensors, end.operands, strict=True)), Builder(end)

        def value(x: Any) -> Any:
            if isinstance(x, tuple | list):
                return [value(each) for each in several(x)]
            is_array = not isinstance(x, Tensor) and hasattr(x, "dtype")
            return builder.constant(arrays.from_array(x)) if is_array else values.get(x, x)

        require(kind in op_table.known_ops(), f"no op is called '{kind}'")
        made = builder.add(tf.op_class(kind)(*builder.as_values(kind, value(operands)), **attributes))
        end.operands = made.results
        results = self._lower_scratch(block, tensors)
        return results[0] if len(results) == 1 else results

    def _scratch(self, operands: Sequence[Tensor], stated: Sequence[Attribute]) -> Block:
        """A block that ends with a value for each operand: its own argument, or a `tf.Const`."""
        pairs = list(zip(operands, stated, strict=True))
        kinds = [
            x.type if x.variable else types.with_element(x.type, types.plain_element(t)) for x, t in pairs
        ]
        block, values = Block(arg_types=kinds), list[SSAValue]()
        for x, argument in zip(operands, block.args, strict=True):
            if x.constant is not None:
                block.add_op(constant := tf.ConstOp(x.constant, types.element_type(argument.type)))
                values.append(constant.output)
            else:
                values.append(argument)
        block.add_op(func.ReturnOp.create(operands=values, location=self.location))
        return block

    def _lower_scratch(self, block: Block, operands: Sequence[Tensor]) -> list[Tensor]:
        """As `inline`, but a failure is that of the op which these ops stand for."""
        self._values.update(zip(block.args, operands, strict=True))
        *ops, end = block.ops
        for op in ops:
            try:
                results = self._convert(op, [self._values[value] for value in op.operands], [])
            except Blocked:
                raise
            except _FAILURES as error:
                kind = type(error) if isinstance(error, Contradiction) else Contradiction
                raise kind(f"it needs a '{op.name}', and {reason_of(error)}") from error
            self._values.update(zip(op.results, results, strict=True))
        return [self._values[value] for value in end.operands]
