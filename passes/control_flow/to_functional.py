"""`-tf-region-control-flow-to-functional`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp, SymbolRefAttr
from xdsl.ir import Attribute, Operation, OpResult, Region, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.base import terminator_of
from tfdialect.dialects.op_effects import own_effects
from tfdialect.ir import attrs, types
from tfdialect.ir.diagnostics import OpError
from tfdialect.ir.locations import node_name
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import captured_values, is_unused, walk, walk_inner_first
from tfdialect.rewrite import edit

from ..base import Pass
from ..transforms import signatures
from ..transforms.outline import outline_region
from .to_common import GENERATOR_FUNCTIONS, carried_attributes


class _Call(NamedTuple):
    callee: Attribute
    arguments: tuple[SSAValue, ...]


def _is_shape_cast(op: Operation) -> bool:
    return isinstance(op, tf.CastOp) and types.cast_compatible(op.x.type, op.y.type)


def _only_call(region: Region, *, is_condition: bool = False) -> _Call | None:
    """The call, if all that the region does is to make one and to yield its results."""
    *ops, end = region.block.ops
    yielded = tuple(end.operands)
    if is_condition and ops and isinstance(ops[-1], tf.ToBoolOp) and yielded == ops[-1].results:
        yielded = tuple(ops.pop().operands)
    call = ops.pop() if ops else None
    if not isinstance(call, func.CallOp) or call.results != yielded or call.attributes:
        return None
    if not all(map(_is_shape_cast, ops)):
        return None
    uncast = edit.resolved({op.results[0]: op.operands[0] for op in ops})
    return _Call(call.callee, tuple(uncast.get(value, value) for value in call.operands))


def _callee_on_own_arguments(region: Region, *, is_condition: bool = False) -> Attribute | None:
    call = _only_call(region, is_condition=is_condition)
    return call.callee if call is not None and call.arguments == region.block.args else None


def _sink_constants(regions: Sequence[Region]) -> list[SSAValue]:
    """Give each region copies of the constants that it captures, and return what else the regions capture."""
    captured: dict[SSAValue, None] = {}
    for region in regions:
        copies: dict[SSAValue, SSAValue] = {}
        for value in captured_values(region):
            if isinstance(value, OpResult) and value.op.name in ("tf.Const", "arith.constant"):
                edit.move_to_start(region.block, [value.op.clone(copies)])
            else:
                captured[value] = None
        edit.remap_operands(walk(region) if copies else (), copies)
    return list(captured)


def _require_convertible(op: tf.RegionOp) -> None:
    if isinstance(op, tf.WhileRegionOp) and tuple(op.yielded(0))[1:] not in ((), op.regions[0].block.args):
        raise OpError(op, "has a condition that changes the loop's values, which 'tf.While' cannot express")


def _require_no_ref_writes(op: tf.RegionOp, captured: Sequence[SSAValue]) -> None:
    refs = {value for value in captured if types.is_ref(value.type)}
    for inner in walk(op) if refs else ():
        if any(writes and target in refs for target, writes in own_effects(inner).accesses.items()):
            error = OpError(op, "changes a reference variable, which cannot be passed to a function")
            raise error.note("it is changed here; use a resource variable", inner)


class _Converter:
    def __init__(self, module: ModuleOp):
        self.symbols = SymbolTable(module)
        self.stems = Counter[str]()
        self.suffixes = count()

    def convert(self, op: tf.RegionOp) -> None:
        if isinstance(op, tf.WhileRegionOp):
            self._convert_loop(op)
        elif isinstance(op, tf.GeneratorDatasetRegionOp):
            self._convert_generator(op)
        else:
            self._convert_branches(op)

    def _stem(self, op: Operation) -> str:
        name = node_name(op) or op.name
        self.stems[name] += 1
        return name if self.stems[name] == 1 else f"{name}{self.stems[name] - 1}"

    def _outline(
        self, region: Region, name: str, captured: Sequence[SSAValue], *, carry: bool = False
    ) -> Attribute:
        """With `carry`, the function also returns what it captured, as a loop's body must."""
        free = name
        while free in self.symbols:
            free = f"{name}_{next(self.suffixes)}"
        function, _ = outline_region(region, free, captured)
        added = function.args[len(function.args) - len(captured) :]
        for argument in added:
            edit.set_type(argument, types.without_ref(argument.type))
        signatures.add_results(function, added if carry else ())
        self.symbols.insert(function)
        edit.move_to_start(self.symbols.module.body.block, [function])
        return SymbolRefAttr(function.sym_name)

    def _captured(self, op: tf.RegionOp, regions: Sequence[Region]) -> list[SSAValue]:
        captured = _sink_constants(regions)
        _require_no_ref_writes(op, captured)
        return captured

    def _replace(
        self,
        op: tf.RegionOp,
        operands: Sequence[SSAValue],
        references: Mapping[str, attrs.Value],
        more_results: Sequence[Attribute] = (),
    ) -> None:
        kind = op.kind.removesuffix("Region")
        attributes = {
            **carried_attributes(op, kind),
            "_xla_propagate_compile_time_consts": True,
            **references,
        }
        edit.replace_by(
            op, tf.create(kind, operands, [*op.result_types, *more_results], attributes, op.location)
        )

    def _convert_branches(self, op: tf.RegionOp) -> None:
        if isinstance(op, tf.CaseRegionOp):
            captured, stem = self._captured(op, op.regions), self._stem(op)
            branches = [
                self._outline(each, f"{stem}_branch{i}", captured) for i, each in enumerate(op.regions)
            ]
            return self._replace(op, [op.operands[0], *captured], {"branches": branches})
        first, second = map(_only_call, op.regions)
        if first is not None and second is not None and first.arguments == second.arguments:
            captured, branches = first.arguments, [first.callee, second.callee]
        else:
            captured = self._captured(op, op.regions)
            given = [attrs.get_str(op, f"_{role}_func_name") for role in ("then", "else")]
            stem = "" if all(given) else self._stem(op)
            branches = [
                self._outline(region, name or f"{stem}_{role}", captured)
                for region, name, role in zip(op.regions, given, ("then", "else"), strict=True)
            ]
        # An If takes any tensor for its predicate.
        to_bool = op.operands[0].owner
        predicate = to_bool.input if isinstance(to_bool, tf.ToBoolOp) else op.operands[0]
        self._replace(op, [predicate, *captured], {"then_branch": branches[0], "else_branch": branches[1]})
        if isinstance(to_bool, tf.ToBoolOp) and is_unused(to_bool):
            edit.erase([to_bool])
        return None

    def _convert_loop(self, op: tf.WhileRegionOp) -> None:
        end = terminator_of(op.regions[0])
        end.operands = end.operands[:1]
        condition = _callee_on_own_arguments(op.regions[0], is_condition=True)
        body = _callee_on_own_arguments(op.regions[1])
        captured: list[SSAValue] = []
        if condition is None or body is None:
            captured, stem = self._captured(op, op.regions), self._stem(op)
            condition = self._outline(op.regions[0], f"{stem}_cond", captured)
            body = self._outline(op.regions[1], f"{stem}_body", captured, carry=True)
        carried = [types.without_ref(value.type) for value in captured]
        if carried:
            op.attributes.pop("_output_shapes", None)
        self._replace(op, [*op.operands, *captured], {"cond": condition, "body": body}, carried)

    def _convert_generator(self, op: tf.GeneratorDatasetRegionOp) -> None:
        groups = [list(getattr(op, f"{role}_func_other_args")) for role in GENERATOR_FUNCTIONS]
        stem = self._stem(op)
        references: dict[str, attrs.Value] = {}
        for role, region, group in zip(GENERATOR_FUNCTIONS, op.regions, groups, strict=True):
            if (callee := _callee_on_own_arguments(region)) is None:
                group += (captured := self._captured(op, [region]))
                callee = self._outline(region, f"{stem}_{role}", captured)
            references[f"{role}_func"] = callee
        references["operandSegmentSizes"] = attrs.segment_sizes([len(group) for group in groups])
        self._replace(op, [value for group in groups for value in group], references)


@dataclass(frozen=True)
class RegionControlFlowToFunctional(Pass):
    """Turn IfRegion, CaseRegion, WhileRegion and GeneratorDatasetRegion into ops that name functions.

    What a region captures becomes an argument, except constants, which are copied in. Where the regions of
    an If or a While only call functions, those functions are used as they are.
    """

    name = "tf-region-control-flow-to-functional"

    def run(self, module: ModuleOp) -> None:
        ops = [op for op in walk_inner_first(module) if isinstance(op, tf.RegionOp)]
        for op in ops:
            _require_convertible(op)
        converter = _Converter(module)
        for op in ops:
            converter.convert(op)
