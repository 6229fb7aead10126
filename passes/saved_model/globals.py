"""Passes that make global tensors, and that tidy them."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp, SymbolRefAttr
from xdsl.ir import Attribute, BlockArgument, SSAValue

from tfdialect.dialects import saved_model, tf
from tfdialect.dialects.saved_model import BOUND_INPUT, RESOURCE_NAME, Bindable, GlobalTensorOp
from tfdialect.ir import arrays, attrs, functions, types
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.elements import Elements
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type
from tfdialect.rewrite import edit
from tfdialect.runtime.saved_state import NotSaved, SavedState, resource_of, saved_state_of

from ..analysis.webs import Web, find_webs
from ..base import Pass
from ..transforms.bound_inputs import drop_arguments
from ..transforms.by_value import blocking_use


def all_bound_inputs(symbols: SymbolTable) -> dict[SSAValue, Bindable]:
    known = saved_model.bindables(symbols.module)
    return {
        argument: op
        for each in symbols.functions()
        for argument, op in saved_model.bound_inputs(each, known).items()
    }


@dataclass(frozen=True)
class LiftVariables(Pass):
    """Bind each argument that has a `tf.resource_name` to a global tensor with that variable's saved value.

    Run `-tf-promote-var-handles-to-args` first, on a module that is `tf_saved_model.under_construction`.
    """

    name = "tf-saved-model-lift-variables"

    def run(self, module: ModuleOp) -> None:
        symbols, state = SymbolTable(module), saved_state_of(module)
        known, made = saved_model.bindables(module), dict[str, GlobalTensorOp]()

        def lifted(name: str, handle: Attribute) -> GlobalTensorOp:
            if name not in made:
                made[name] = (
                    found
                    if isinstance(found := known.get(name), GlobalTensorOp)
                    else _global(name, handle, state)
                )
                made[name].sym_name = attrs.string(symbols.unique_name(name))
            return made[name]

        for function in filter(saved_model.exported_names, symbols.functions()):
            entries = functions.argument_attributes(function)
            for argument, entry in zip(function.args, entries, strict=True):
                if (name := attrs.as_str(entry.pop(RESOURCE_NAME, None))) is not None:
                    entry[BOUND_INPUT] = SymbolRefAttr((op := lifted(name, argument.type)).symbol)
                    edit.set_type(argument, op.bound_type)
            functions.refresh_type(function)
            functions.set_argument_attributes(function, entries)
        for op in ops_of_type(module, tf.VarHandleOp):  # One in a branch or a loop finds its tensor by name.
            if _saved(resource_of(op), op.resource.type, state) is not None:
                lifted(resource_of(op), op.resource.type)
        if (first := module.body.block.first_op) is not None:
            edit.move_before(first, [made[name] for name in sorted(made) if made[name].parent is None])
        attrs.remove(module, saved_model.UNDER_CONSTRUCTION)


def _saved(name: str, handle: Attribute, state: SavedState) -> Elements | None:
    try:
        return arrays.from_array(state.read_variable(name), types.element_type(types.subtypes(handle)[0]))
    except NotSaved:
        return None


def _global(name: str, handle: Attribute, state: SavedState) -> GlobalTensorOp:
    if not types.subtypes(handle):
        raise CompileError(f"the type of the variable '{name}' is not stated")
    return GlobalTensorOp.of(name, types.subtypes(handle)[0], _saved(name, handle, state))


@dataclass(frozen=True)
class DedupBoundInputBinding(Pass):
    """Where a function binds several arguments to one global tensor or asset, keep the first."""

    name = "tf-saved-model-dedup-bound-input-binding-pass"

    def run(self, module: ModuleOp) -> None:
        known = saved_model.bindables(module)
        for function in SymbolTable(module).functions():
            first: dict[Bindable, BlockArgument] = {}
            repeats = {
                argument: first[op]
                for argument, op in saved_model.bound_inputs(function, known).items()
                if first.setdefault(op, argument) is not argument
            }
            if repeats:
                edit.replace_values(dict[SSAValue, SSAValue](repeats.items()))
                drop_arguments(function, {argument.index for argument in repeats})


@dataclass(frozen=True)
class OptimizeGlobalTensors(Pass):
    """Make immutable the global tensors that nothing can write, and erase those that nothing uses.

    One that is exported stays as it is, since a user may read or write it.
    """

    name = "tf-saved-model-optimize-global-tensors"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        known = saved_model.bindables(module)
        for function in symbols.functions():
            bound = saved_model.bound_inputs(function, known)
            if unused := {
                each.index for each, op in bound.items() if not each.uses and isinstance(op, GlobalTensorOp)
            }:
                drop_arguments(function, unused)
        bound_to = all_bound_inputs(symbols)
        changing = {
            bound_to.get(source)
            for web in find_webs(symbols, types.is_resource)
            if blocking_use(web) is not None or _enters_unknown_op(web)
            for source in web.sources
        }
        opened, used = {resource_of(op) for op in ops_of_type(module, tf.VarHandleOp)}, set(bound_to.values())
        for op in known.values():
            if not isinstance(op, GlobalTensorOp) or saved_model.exported_names(op) or op.symbol in opened:
                continue
            if op not in used:
                edit.erase([op])
            elif op not in changing and op.value is not None and types.static_shape(op.held_type) is not None:
                attrs.remove(op, "is_mutable")


def _enters_unknown_op(web: Web) -> bool:
    return any(
        isinstance(owner := use.operation.parent_op(), tf.TFOp) and owner.is_unknown for use in web.uses
    )
