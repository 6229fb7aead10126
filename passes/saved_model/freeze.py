"""`-tf-saved-model-freeze-global-tensors` and `-tf-saved-model-freeze-assets`."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from tfdialect.dialects import saved_model, tf, tf_type
from tfdialect.dialects.executor import IslandOp, NodeOp
from tfdialect.dialects.saved_model import AssetOp, GlobalTensorOp
from tfdialect.ir import attrs, elements, functions, types
from tfdialect.ir.diagnostics import CompileError, OpError
from tfdialect.ir.elements import Elements
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import users
from tfdialect.rewrite import edit
from tfdialect.runtime.exported import asset_path

from ..analysis.webs import Web, find_webs
from ..base import Pass
from ..transforms.bound_inputs import define_at_start, drop_arguments, unbind
from ..transforms.by_value import blocking_use, on_value, pass_by_value
from ..transforms.islands import fill_if_empty
from ..transforms.nodes import NodeRewriter
from ..transforms.signatures import drop_per_value_attributes, without
from .globals import all_bound_inputs


@dataclass(frozen=True)
class FreezeGlobalTensors(Pass):
    """Put a constant where an immutable global tensor is read, and stop passing its handle around.

    A global tensor that is mutable, or that is left over, is an error without `allow-mutable-tensors`. Run
    `-tf-saved-model-optimize-global-tensors` first, or use `-tf-freeze-variables`, which does all of it.
    """

    name = "tf-saved-model-freeze-global-tensors"
    allow_mutable_tensors: bool = False

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        tensors = [op for op in module.ops if isinstance(op, GlobalTensorOp)]
        bound = all_bound_inputs(symbols)
        values: dict[SSAValue, Elements] = {}
        for argument, op in bound.items():
            if isinstance(op, GlobalTensorOp) and op.is_mutable is None and op.value is not None:
                values[argument] = op.value
            elif (
                isinstance(op, GlobalTensorOp)
                and op.is_mutable is not None
                and not self.allow_mutable_tensors
            ):
                raise OpError(
                    op, "is not immutable; -tf-saved-model-optimize-global-tensors marks those that are"
                )
        webs = [
            web
            for web in find_webs(symbols, types.is_resource)
            if all(each in values for each in web.sources) and web.sources
        ]
        for web in webs:
            if (use := blocking_use(web)) is not None:
                raise CompileError("could not rewrite use of immutable bound input", use.operation)
        frozen = {source for web in webs for source in web.sources}
        still_bound = {op for argument, op in bound.items() if argument not in frozen}
        gone = {bound[source] for source in frozen} - still_bound
        if not self.allow_mutable_tensors and (left := [op for op in tensors if op not in gone]):
            raise CompileError(
                f"could not freeze all global tensors in the module: @{left[0].symbol} is left", module
            )
        direct = {
            web for web in webs if len({bound[each] for each in web.sources}) == 1 and not _is_routed(web)
        }
        _pass_values([web for web in webs if web not in direct], values)
        _read_constants([web for web in webs if web in direct], values)
        edit.erase(
            op
            for op in tensors
            if op in gone and not (self.allow_mutable_tensors and saved_model.exported_names(op))
        )


def _is_routed(web: Web) -> bool:
    """A Switch or an Enter also says when its users run."""
    return any(isinstance(op := value.owner, NodeOp) and not isinstance(op, IslandOp) for value in web.values)


def _pass_values(webs: Sequence[Web], values: Mapping[SSAValue, Elements]) -> None:
    """For a function that gets several tensors."""
    made: dict[SSAValue, SSAValue] = {}
    arguments: dict[FuncOp, list[BlockArgument]] = {}
    for source in (source for web in webs for source in web.sources):
        function = source.owner.parent_op()
        assert isinstance(source, BlockArgument) and isinstance(function, FuncOp)
        arguments.setdefault(function, []).append(source)
        made[source] = define_at_start(function, tf.ConstOp(values[source]))
    pass_by_value(webs, made, rewriter := NodeRewriter())
    rewriter.finish()
    for function, dropped in arguments.items():
        drop_arguments(function, {argument.index for argument in dropped})


def _read_constants(webs: Sequence[Web], values: Mapping[SSAValue, Elements]) -> None:
    rewriter = NodeRewriter()
    held = {value: values[web.sources[0]] for web in webs for value in web.values}
    for op in dict.fromkeys(use.operation for web in webs for use in web.uses):
        builder = rewriter.at(op)
        if isinstance(op, tf.ReadVariableOp):
            edit.set_type((constant := tf.ConstOp(held[op.resource])).output, op.value.type)
            attrs.remove(op, "device")
            rewriter.replace(op, constant)
        else:
            op.operands = [builder.constant(held[value]) if value in held else value for value in op.operands]
            rewriter.replace(op, on_value(op, builder))
    rewriter.finish()
    _erase_values(held)


def _erase_values(values: Collection[SSAValue]) -> None:
    """They are passed only to each other, so each list of operands, results and arguments shrinks alike."""
    for op in dict.fromkeys(user for value in values for user in users(value)):
        _drop_operands(op, {index for index, value in enumerate(op.operands) if value in values})
    for owner in dict.fromkeys(value.owner for value in values):
        if isinstance(owner, Block):
            indices = {argument.index for argument in owner.args if argument in values}
            drop_arguments(function, indices) if isinstance(
                function := owner.parent_op(), FuncOp
            ) else edit.erase_arguments(owner, indices)
    owners = dict.fromkeys(op for value in values if isinstance(op := value.owner, Operation))
    for op in sorted(owners, key=lambda op: isinstance(op, IslandOp)):
        kept = [result for result in op.results if result not in values]
        if (
            kept
            or op.regions
            or op.operands
            or not isinstance(op, tf.IdentityOp | tf.IdentityNOp | tf.CastOp)
        ):
            smaller = edit.with_results(op, [result.type for result in kept])
            drop_per_value_attributes(smaller)
            edit.replace_values(dict(zip(kept, smaller.results, strict=True)))
            if isinstance(smaller, IslandOp):
                fill_if_empty(smaller)
        edit.erase([op])


def _drop_operands(op: Operation, indices: Collection[int]) -> None:
    if (sizes := attrs.get_ints(op, "operandSegmentSizes")) is not None:
        groups = without([group for group, size in enumerate(sizes) for _ in range(size)], indices)
        attrs.put(
            op, "operandSegmentSizes", attrs.segment_sizes([groups.count(each) for each in range(len(sizes))])
        )
    op.operands = without(op.operands, indices)
    drop_per_value_attributes(op)
    if isinstance(op, ReturnOp) and isinstance(function := op.parent_op(), FuncOp):
        entries = without(functions.result_attributes(function), indices)
        functions.refresh_type(function)
        functions.set_result_attributes(function, entries)


@dataclass(frozen=True)
class FreezeAssets(Pass):
    """Make a constant of an asset's path, where only table initializers take it.

    The path starts with `saved-model-dir`, or else with the folder that the module was imported from.
    """

    name = "tf-saved-model-freeze-assets"
    saved_model_dir: str = ""

    def run(self, module: ModuleOp) -> None:
        known = saved_model.bindables(module)
        for function in SymbolTable(module).functions():
            paths = {
                argument: tf.ConstOp(
                    elements.from_strings(types.tensor_type([1], tf_type.string), [self._path(op)])
                )
                for argument, op in saved_model.bound_inputs(function, known).items()
                if isinstance(op, AssetOp)
                and all(isinstance(user, tf.InitializeTableFromTextFileV2Op) for user in users(argument))
            }
            unbind(function, paths)

    def _path(self, asset: AssetOp) -> bytes:
        given = self.saved_model_dir and os.path.join(
            self.saved_model_dir, attrs.get_str(asset, "filename") or ""
        )
        return os.fsencode(given or asset_path(asset))
