"""Runs `tf` ops on `Tensor`s. Shapes and constants are found on the way, and calls are inlined."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import takewhile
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
from ..rewrite.builder import Builder
from ..rewrite.decomposition import decomposed
from ..rewrite.pattern import Rewriter
from ..runtime import kernels
from .bounding import Bounding
from .emitter import several, storage_type
from .folds import folded, with_entries
from .rows import follow
from .sizes import identity
from .tensor import Blocked, DependsOnData, Operand, Tensor

_FAILURES = (*kernels.FAILURES, CompileError)
_SMALL_FOLD, _LARGE_FOLD = 1 << 12, 1 << 22
"""The elements that a fold may add, where the op could be lowered and where it could not."""

_Way = Callable[[tf.TFOp, Sequence[Tensor], Sequence[Fact]], list[Tensor]]


class TooLarge(Exception):
    """It ends the whole conversion, where any other failure is that of one op."""


def reason_of(error: Exception) -> str:
    return error.diagnostics[0].message if isinstance(error, CompileError) else str(error)


class Hlo(Bounding):
    """The builder that a definition's `lower` gets."""

    def __init__(self, block: Block, symbols: SymbolTable):
        super().__init__(block)
        self.symbols = symbols
        self.dropped: dict[Operation, None] = {}
        """The checks and prints that were left out."""
        self.is_invariant: dict[SSAValue, bool] = {}
        """Whether a loop only hands on this argument of its body. Nested loops ask again and again."""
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
        if op.definition.lower is None and op.definition.forwards:
            if own_effects(op).effect & Effect.MUST_RUN:
                self.drop(op)
            return self._finish(op, operands[: len(op.results)], found)
        if (constants := folded(op, operands, found, _SMALL_FOLD)) is not None:
            return self._finish(op, constants, found)
        failure: Exception | None = None
        for way in self._ways(op, operands):
            try:
                with self.attempt():
                    return list(with_entries(op, operands, way(op, operands, found)))
            except _FAILURES as error:
                failure = failure or error
        if (constants := folded(op, operands, found, _LARGE_FOLD)) is not None:
            return self._finish(op, constants, found)
        if failure and any(x.value is not None and types.static_shape(x.type) is None for x in operands):
            raise Blocked(reason_of(failure))
        raise failure or Contradiction(self._why_not(op))

    def _ways(self, op: tf.TFOp, operands: Sequence[Tensor]) -> list[_Way]:
        """In the order in which they are tried. The first one's reason is the one that is reported."""
        defined, is_bounded = op.definition, any(x.bounded for x in operands)
        ways: list[tuple[object, _Way]] = [
            (defined.lower, self.lower),
            (defined.decompose and not is_bounded, self.decompose),
            (defined.lower_bounded, self._lower_bounded),
            (is_bounded and not defined.lower_bounded and is_pure_kind(op.kind), self.by_rows),
            (defined.decompose and is_bounded, self.decompose),
        ]
        return [way for applies, way in ways if applies]

    def _convert_wrapper(self, op: Operation, operands: Sequence[Tensor]) -> list[Tensor]:
        """The nodes of a graph are in the order of their dependencies, so their tokens can be ignored."""
        if callees := called_functions(op, self.symbols):
            return self.call(callees[0], operands)
        if isinstance(op, device.ClusterOp | device.LaunchOp | executor.IslandOp | executor.GraphOp):
            given = self.inline(op.block)[: len(op.results)]
            return [*given, *(Tensor(self, token) for token in op.result_types[len(given) :])]
        raise Contradiction("it has no lowering")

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
        if any(map(types.is_variant, foreign)) or op.kind.startswith(("TensorArray", "Stack")):
            return "StableHLO has no lists; -tf-lists-pipeline makes tensors of those whose shapes are static"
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

    def lower(self, op: tf.TFOp, operands: Sequence[Tensor], found: Sequence[Fact]) -> list[Tensor]:
        """Apply the op's `lower`."""
        if isinstance(hook := op.definition.lower, str):
            return self._finish(op, getattr(self, hook)(*operands), found)
        return self._apply(hook, op, operands, found)

    def _lower_bounded(self, op: tf.TFOp, operands: Sequence[Tensor], found: Sequence[Fact]) -> list[Tensor]:
        return self._apply(op.definition.lower_bounded, op, operands, found)

    def _apply(
        self, hook: Hook | None, op: tf.TFOp, operands: Sequence[Tensor], found: Sequence[Fact]
    ) -> list[Tensor]:
        assert hook is not None
        keywords = hooks.keywords(op, hook, 1, kernels.python_value)
        if "result_shapes" in keywords:
            keywords["result_shapes"] = [fact.shape for fact in found]
        return self._finish(op, hook(self, *operands, **keywords), found)

    def lower_as_static(self, op: tf.TFOp, operands: Sequence[Tensor]) -> list[Tensor]:
        """The op on other operands, such as padded ones, whatever its own types say."""
        found = infer_results(op, [x.fact for x in operands])
        require(op.definition.lower or op.definition.decompose, "it has no lowering")
        return (self.lower if op.definition.lower else self.decompose)(op, operands, found)

    def by_rows(self, op: tf.TFOp, operands: Sequence[Tensor], found: Sequence[Fact] = ()) -> list[Tensor]:
        """Lower the op on its padded operands, if that turns out to treat each of their rows by itself."""
        bounded = [x.bounded for x in operands if x.bounded is not None]
        if not bounded:
            return self.lower_as_static(op, operands)
        (first, axis, size), block = bounded[0], self.scopes[-1].block
        axes, last = {self.value_of(each.padded): each.axis for each in bounded}, block.last_op
        results = self.lower_as_static(op, [*map(self.padded, operands)])
        made = list(takewhile(lambda each: each is not last, reversed(block.ops)))
        if len({identity(each.size) for each in bounded}) > 1 or not follow(
            made[::-1], axes, first.shape[axis]
        ):
            raise DependsOnData(size)
        for index, (x, fact) in enumerate(zip(results, found or self.infer(op, operands), strict=True)):
            open_axes = [at for at, n in enumerate(fact.shape or dims.unknown(x.rank) or ()) if n is None]
            if x.value is not None and x.value in axes:
                open_axes = [at for at in open_axes if at == axes[x.value]]
            elif x.constant is None or any(x.constant.strides):
                open_axes = []
            if len(open_axes) != 1 or x.shape[open_axes[0]] != first.shape[axis]:
                raise DependsOnData(size)
            results[index] = self.prefix(x, open_axes[0], size)
        return results

    def _finish(self, op: tf.TFOp, returned: Any, found: Sequence[Fact]) -> list[Tensor]:
        """As for a kernel, each result is converted to the element type that the op states."""
        results: list[Tensor] = []
        for each, type_, fact in zip(several(returned), op.result_types, found, strict=True):
            x = self.constant(each, dtype := arrays.known_numpy_type(type_))
            if x.bounded is not None:
                padded, axis, size = x.bounded
                stated = fact.size(axis)
                x = self.prefix(
                    padded.astype(dtype or padded.dtype), axis, size if stated is None else stated
                )
            elif x.variable is None and not x.is_opaque:
                dims.merge(fact.shape, x.shape)
                if dtype is not None and dtype != x.dtype:
                    x = replace(x.astype(dtype), sizes=x.sizes if dtype.kind == "i" else None)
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
            if isinstance(x, Tensor):
                return values[x]
            return builder.constant(arrays.from_array(x)) if hasattr(x, "dtype") else x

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
            except (Blocked, DependsOnData):
                raise
            except _FAILURES as error:
                kind = type(error) if isinstance(error, Contradiction) else Contradiction
                raise kind(f"it needs a '{op.name}', and {reason_of(error)}") from error
            self._values.update(zip(op.results, results, strict=True))
        return [self._values[value] for value in end.operands]
