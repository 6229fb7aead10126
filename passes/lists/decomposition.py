"""What upstream's three decompositions share: their ops on a buffer, and which functions they change."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from xdsl.dialects import tensor
from xdsl.dialects.builtin import ModuleOp, StringAttr, i1, i32
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.tf_type import ResourceType
from tfdialect.ir import attrs, types
from tfdialect.ir.diagnostics import OpError
from tfdialect.ir.node_names import MAIN
from tfdialect.ir.symbols import SymbolTable, is_private, rename_references
from tfdialect.ir.traversal import walk
from tfdialect.rewrite import edit, values
from tfdialect.rewrite.builder import Builder

from ..transforms.bodies import Bodies, calls_reaching, erasing_orphans
from .expansion import Expansion

_OpT = TypeVar("_OpT", bound=Operation)
_ORIGINAL = "tf._copy_of"
"""While a decomposition runs, each function and each copy of it has its first name here."""


def shape_of(buffer: SSAValue) -> tuple[int, ...]:
    shape = values.static_shape(buffer)
    assert shape
    return shape


class BufferOps(Builder):
    """A buffer has a static shape, and a row for each element. An index is a vector of one number."""

    def add(self, new: _OpT) -> _OpT:
        if attrs.get_str(super().add(new), "device") == "":
            attrs.remove(new, "device")
        return new

    def sizes(self, sizes: Sequence[int]) -> SSAValue:
        return self.constant(values.vector(sizes))

    def plain(self, kind: str, operands: Sequence[SSAValue], *result_types: Attribute) -> Operation:
        """With no attribute written out, not even at its default."""
        made = self.add(tf.create(kind, operands, result_types))
        made.properties.clear()
        return made

    def max_count(self, size: SSAValue) -> int:
        if (count := values.one_int(size)) is None or count < 0:
            raise OpError(self.op, "unknown max element count")
        return count

    def zeros(self, shape: Sequence[int], element: Attribute) -> SSAValue:
        if not values.is_number(element):
            raise OpError(self.op, f"has elements of type '{element}', of which no buffer can be made")
        zero = self.constant(0)
        if element != i32:
            zero = self.plain("Cast", [zero], types.scalar_type(element)).results[0]
        return self.reshaped(zero, shape, "BroadcastTo")

    def reshaped(self, value: SSAValue, shape: Sequence[int], kind: str = "Reshape") -> SSAValue:
        return self.build(kind, value, self.sizes(shape), result_type=types.with_shape(value.type, shape))

    def _starts(self, index: SSAValue, buffer: SSAValue) -> SSAValue:
        rest = [0] * (len(shape_of(buffer)) - 1)
        return self.ConcatV2([index, self.sizes(rest)], self.constant(0)) if rest else index

    def row(self, buffer: SSAValue, index: SSAValue) -> SSAValue:
        sizes = self.sizes(shape := (1, *shape_of(buffer)[1:]))
        return self.Slice(
            buffer, self._starts(index, buffer), sizes, result_type=types.with_shape(buffer.type, shape)
        )

    def element(self, buffer: SSAValue, index: SSAValue) -> SSAValue:
        return self.reshaped(self.row(buffer, index), shape_of(buffer)[1:])

    def as_row(self, buffer: SSAValue, element: SSAValue) -> SSAValue:
        shape = shape_of(buffer)
        if not types.shapes_compatible(values.shape(element), shape[1:]):
            raise OpError(self.op, f"writes a '{element.type}' into a buffer of type '{buffer.type}'")
        return self.reshaped(element, (1, *shape[1:]))

    def with_row(self, buffer: SSAValue, index: SSAValue, row: SSAValue) -> SSAValue:
        return self.XlaDynamicUpdateSlice(buffer, row, self._starts(index, buffer), result_type=buffer.type)

    def with_element(self, buffer: SSAValue, index: SSAValue, element: SSAValue) -> SSAValue:
        return self.with_row(buffer, index, self.as_row(buffer, element))

    def sum(self, a: SSAValue, b: SSAValue) -> SSAValue:
        return self.build(
            "LogicalOr" if types.element_type(a.type) == i1 else "AddV2", a, b, result_type=a.type
        )

    def gathered(self, buffer: SSAValue, indices: SSAValue) -> SSAValue:
        known, (_, *rest) = values.ints(indices), shape_of(buffer)
        type_ = types.with_shape(buffer.type, ((values.shape(indices) or (None,))[0], *rest))
        if known and known == list(range(known[0], known[0] + len(known))):
            starts = self.sizes([known[0], *(0 for _ in rest)])
            return self.Slice(buffer, starts, self.sizes([len(known), *rest]), result_type=type_)
        return self.plain("GatherV2", [buffer, indices, self.constant(0)], type_).results[0]

    def variable(self, held: Attribute) -> SSAValue:
        return self.plain("MlirLocalVarOp", [], types.scalar_type(ResourceType((held,)))).results[0]

    def read(self, variable: SSAValue) -> SSAValue:
        return self.plain("ReadVariableOp", [variable], *types.subtypes(variable.type)).results[0]

    def assign(self, variable: SSAValue, value: SSAValue) -> None:
        self.plain("AssignVariableOp", [variable, value])

    def finish(self, *results: SSAValue) -> None:
        """Replace the op. A `tf` op takes a value of any shape, and another gets a cast to the old type."""
        for old, new in zip(self.op.results, results, strict=True):
            is_handle = values.is_handle(old.type)
            others = [use.operation for use in old.uses if use.operation.dialect_name() != "tf"]
            if others and old.type != new.type and not is_handle:
                cast = edit.insert_before(
                    self.op, tensor.CastOp.create(operands=[new], result_types=[old.type])
                )
                edit.remap_operands(others, {old: cast.results[0]})
        edit.replace_op(self.op, results)


def decompose(
    module: ModuleOp,
    make: Callable[[Bodies], Expansion[Any]],
    is_sought: Callable[[Operation], object],
    suffix: str,
    *,
    hides_callees: bool = True,
) -> None:
    """Change `@main` and what it calls. A public callee stays, and gets a copy named with `suffix`."""
    symbols = SymbolTable(module)
    if (main := symbols.get(MAIN)) is None or len(main.body.blocks) != 1:
        return
    control_flow = (op for op in walk(module) if isinstance(op, tf.IfOp | tf.CaseOp | tf.WhileOp))
    in_place = {
        each: each.sym_visibility for op in control_flow for each in symbols.callees(op) if each is not main
    }
    with erasing_orphans(module):
        for function in symbols.functions():
            function.attributes[_ORIGINAL] = function.sym_name
            function.sym_visibility = (
                StringAttr("private") if function in in_place else function.sym_visibility
            )
        try:
            bodies = Bodies(module, calls_reaching(module, is_sought, values.is_handle), [main])
            callees = [
                owned[0]
                for op, owned in bodies.owners.items()
                if len(owned) == 1 and not isinstance(op, tf.CaseOp)
            ]
            make(bodies).run_roots()
            _merge_copies(bodies.symbols, callees[::-1], suffix, hides_callees)
        finally:
            for function in SymbolTable(module).functions():
                del function.attributes[_ORIGINAL]
                function.sym_visibility = in_place.get(function, function.sym_visibility)


def _merge_copies(symbols: SymbolTable, callees: Sequence[FuncOp], suffix: str, hides_callees: bool) -> None:
    """Each call has had a callee of its own. Those that came out the same become one again."""
    names: dict[str, str] = {}
    kept: dict[str, list[FuncOp]] = {}
    for callee in callees:
        for op in walk(callee.body):
            rename_references(op, lambda name: names.get(name, name))
        name, first = callee.sym_name.data, attrs.get_str(callee, _ORIGINAL) or ""
        original, alike = symbols.get(first), kept.setdefault(first, [])
        same = next((each for each in alike if each.body.is_structurally_equivalent(callee.body)), None)
        if same is None:
            alike.append(same := callee)
        if same is callee and original is not None and original is not callee:
            is_unchanged = original.function_type == callee.function_type and len(alike) == 1
            if is_unchanged and not is_private(original):
                callee.sym_visibility = callee.sym_visibility if hides_callees else original.sym_visibility
                symbols.erase(original)
            callee.sym_name = StringAttr(first if first not in symbols else f"{first}_{suffix}_decomposed")
            callee.detach()
            symbols.insert(callee)
        names[name] = same.sym_name.data
    for op in walk(symbols.module):
        rename_references(op, lambda name: names.get(name, name))
