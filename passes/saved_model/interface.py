"""Passes that change how a module is started and called."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp, StringAttr, SymbolRefAttr
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from tfdialect.dialects import saved_model, tf
from tfdialect.dialects.saved_model import EXPORTED_NAMES, SessionInitializerOp
from tfdialect.ir import attrs, functions
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.symbols import SymbolTable, rename_references
from tfdialect.ir.traversal import captured_values, walk
from tfdialect.rewrite import edit

from ..analysis.effects import Effects
from ..base import Pass

_SESSION_INITIALIZER = "session_initializer"


def _call(function: FuncOp, arguments: Sequence[SSAValue]) -> Operation:
    return CallOp(SymbolRefAttr(function.sym_name), arguments, functions.output_types(function))


def _hide(function: FuncOp) -> None:
    saved_model.strip(function)
    function.sym_visibility = StringAttr("private")


@dataclass(frozen=True)
class RemoveVarsInSessionInitializer(Pass):
    """Erase each VarHandleOp of the session initializers, with all that depends on it or only serves that.

    It is for a model whose variables get their values elsewhere.
    """

    name = "tf-saved-model-remove-vars-in-session-initializer"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        effects = Effects(symbols)
        for function in saved_model.initializers(symbols):
            if len(function.body.blocks) != 1:
                raise CompileError("expects exactly one block in the MLIR function", function)
            ops, gone = list(function.body.block.ops)[:-1], set[object]()
            for op in ops:
                if isinstance(op, tf.VarHandleOp) or any(
                    value.owner in gone for value in captured_values(op)
                ):
                    gone.add(op)
            inside = {inner for op in ops if op in gone for inner in walk(op)}
            for op in reversed(ops):
                takers = [use.operation for result in op.results for use in result.uses]
                if takers and inside.issuperset(takers) and effects.is_removable(op):
                    gone.add(op)
                    inside.update(walk(op))
            edit.erase(op for op in ops if op in gone)


@dataclass(frozen=True)
class ConvertSessionInitializerToFunction(Pass):
    """Replace `tf_saved_model.session_initializer` by an exported function of that name, which calls each."""

    name = "tf-saved-model-convert-session-initializer-to-function"

    def run(self, module: ModuleOp) -> None:
        symbols, known = SymbolTable(module), saved_model.bindables(module)
        if (
            op := next((each for each in module.ops if isinstance(each, SessionInitializerOp)), None)
        ) is None:
            return
        if _SESSION_INITIALIZER in symbols or _SESSION_INITIALIZER in known:
            raise CompileError("session_initializer function already exists", op)
        called = saved_model.initializers(symbols)
        bound = {function: saved_model.bound_inputs(function, known) for function in called}
        if unbound := [
            function for function in called if len(bound[function]) < len(functions.input_types(function))
        ]:
            raise CompileError("an initializer can take only bound inputs", unbound[0])
        needed = list(dict.fromkeys(each for inputs in bound.values() for each in inputs.values()))
        block = Block(arg_types=[each.bound_type for each in needed])
        arguments = dict(zip(needed, block.args, strict=True))
        block.add_ops(
            _call(function, [arguments[each] for each in bound[function].values()]) for function in called
        )
        block.add_op(functions.make_return([]))
        type_ = functions.function_type(block.arg_types, [])
        starter = functions.make_function(
            _SESSION_INITIALIZER, type_, Region(block), private=False, location=op.location
        )
        functions.set_argument_attributes(
            starter, [{saved_model.BOUND_INPUT: SymbolRefAttr(each.symbol)} for each in needed]
        )
        if saved_model.is_saved_model(module):
            attrs.put(starter, EXPORTED_NAMES, [_SESSION_INITIALIZER])
        for function in called:
            _hide(function)
        symbols.insert(starter, after=op)
        edit.erase([op])


@dataclass(frozen=True)
class AddFunctionsForExportedNames(Pass):
    """Give each exported name a function of that very name, which calls the one that had it."""

    name = "tf-saved-model-add-functions-for-exported-names"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        started = saved_model.initializers(symbols)
        exported = {
            function: saved_model.exported_names(function)
            for function in symbols.functions()
            if function not in started
        }
        exported = {
            function: names
            for function, names in exported.items()
            if names and names != [function.sym_name.data]
        }
        wanted = {name for names in exported.values() for name in names}
        if taken := wanted & saved_model.bindables(module).keys():
            raise CompileError(
                f"the exported name '{min(taken)}' is the symbol of a global tensor or an asset"
            )
        renamed = {
            name: symbols.unique_name(f"{name}_internal") for name in sorted(wanted) if name in symbols
        }
        for op in walk(module) if renamed else ():
            rename_references(op, lambda name: renamed.get(name, name))
            if isinstance(op, FuncOp) and op.parent_op() is module:
                op.sym_name = StringAttr(renamed.get(op.sym_name.data, op.sym_name.data))
        for function, names in exported.items():
            for name in names:
                edit.insert_before(function, _wrapper(function, name))
            _hide(function)


def _wrapper(function: FuncOp, name: str) -> FuncOp:
    block = Block(arg_types=functions.input_types(function))
    block.add_ops([call := _call(function, block.args), functions.make_return(call.results)])
    attributes: dict[str, Attribute] = {**function.attributes, EXPORTED_NAMES: attrs.to_attribute([name])}
    wrapper = functions.make_function(
        name,
        function.function_type,
        Region(block),
        private=False,
        attributes=attributes,
        location=function.location,
    )
    functions.set_argument_attributes(wrapper, functions.argument_attributes(function))
    functions.set_result_attributes(wrapper, functions.result_attributes(function))
    return wrapper


@dataclass(frozen=True)
class StripSavedModuleMetadata(Pass):
    """Remove every `tf_saved_model` attribute. The dialect's ops stay."""

    name = "tf-strip-saved-module-metadata"

    def run(self, module: ModuleOp) -> None:
        for op in (module, *module.ops):
            if isinstance(op, FuncOp):
                saved_model.strip(op)
            for name in [name for name in op.attributes if name.startswith(saved_model.PREFIX)]:
                del op.attributes[name]
