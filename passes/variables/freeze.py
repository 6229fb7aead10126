"""`-tf-freeze-variables`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.saved_model import is_saved_model
from tfdialect.ir import arrays, attrs, types
from tfdialect.ir.arrays import Array
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.elements import Elements
from tfdialect.ir.limits import MAX_GRAPHDEF_BYTES, TOO_LARGE_ADVICE
from tfdialect.ir.locations import node_name
from tfdialect.ir.marks import ANONYMOUS_NAME
from tfdialect.ir.node_names import FROZEN, INIT_ALL_TABLES, MAIN, THAWED
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import defining_op, ops_of_type, walk
from tfdialect.rewrite.values import origin
from tfdialect.runtime.exported import exported_state
from tfdialect.runtime.saved_state import NotSaved, SavedState, resource_of, saved_state_of

from ..analysis.aliases import is_handle
from ..analysis.webs import Web, find_webs
from ..base import Pass
from ..transforms.by_value import constant_ops, is_written, obstacle, pass_by_value
from ..transforms.nodes import NodeRewriter, erase_if_unused
from .embedding import embed_assets, fill_tables, is_table, name_assets
from .exported import add_initializer, declare_remaining_variables, open_bound_inputs
from .outputs import prune_functions, prune_graph

if TYPE_CHECKING:
    from tfdialect.runtime.startup import LoadedState

_MOST_ERRORS = 5
_Contents = tuple[Array, Array]


@dataclass(frozen=True)
class Frozen:
    """The names of what has gone into the graph."""

    variables: Sequence[str]
    tables: Sequence[str]
    assets: Sequence[str]


@dataclass(frozen=True)
class FreezeVariables(Pass):
    """Make a constant of each variable that the outputs only read, with its value from the checkpoint.

    The outputs are those of `--outputs`, or else of the model's signatures, or else the unused nodes. Savers
    and initializers go. The contents of tables and of asset files go into the graph, where the node
    `init_all_tables` fills the tables. A variable that is still written is an error, unless `keep-written`
    leaves it as it is.

    In a module of the `tf_saved_model` dialect, the variables are the global tensors, mutable or not.
    """

    name = "tf-freeze-variables"
    keep_written: bool = False
    state: SavedState | None = field(default=None, metadata={"option": False})
    """By default, that of the file that the module was read from."""

    def run(self, module: ModuleOp) -> None:
        freeze(module, self.state or saved_state_of(module), keep_written=self.keep_written)


def freeze(module: ModuleOp, state: SavedState, *, keep_written: bool = False) -> Frozen:
    symbols, runtime = SymbolTable(module), None
    if is_exported := is_saved_model(module):
        (runtime := _new_runtime(exported_state(module))).run_session_initializers(module)
        state = SavedState(assets=open_bound_inputs(symbols))
    prune_graph(module, symbols, state.initializers)
    prune_functions(symbols)
    webs = _freezable_webs(symbols, keep_written)
    variables = [op for web in webs for source in web.sources if (op := _variable(source))]
    _check_size(variables)
    thawed = _thawed(webs)
    values, tables = _load(
        state, runtime, variables, [op for op in ops_of_type(module, tf.TFOp) if is_table(op)], thawed
    )
    _make_constants(webs, values)
    for constant in dict.fromkeys(thawed.values()):
        erase_if_unused(constant)
    if is_exported and tables:
        fill_tables(add_initializer(module, symbols), tables)
    elif not is_exported and (main := symbols.get(MAIN)) is not None:
        if tables and not any(node_name(op) == INIT_ALL_TABLES for op in walk(main)):
            fill_tables(main, tables)
        name_assets(main, state.assets)
    assets = embed_assets(symbols, state.assets) if state.assets else []
    if runtime is not None:
        declare_remaining_variables(module, runtime.saved_value)
    attrs.put(module, FROZEN, attrs.UNIT)
    return Frozen(list(dict.fromkeys(map(resource_of, variables))), list(map(resource_of, tables)), assets)


def _variable(source: SSAValue) -> tf.TFOp | None:
    op = source.owner
    is_variable = isinstance(op, tf.VarHandleOp | tf.VariableV2Op | tf.VariableOp)
    return op if is_variable and attrs.get_str(op, "shared_name") != ANONYMOUS_NAME else None


def _is_value_already(source: SSAValue) -> bool:
    """Another freezer has left a RefSwitch, or the like, on a constant."""
    op = defining_op(source)
    is_routing = op is not None and (not isinstance(op, tf.TFOp) or isinstance(op, tf.RefIdentityOp))
    return types.is_ref(source.type) and is_routing


def _held_type(variable: Operation) -> Attribute:
    type_ = variable.results[0].type
    if types.is_ref(type_):
        return types.without_ref(type_)
    if not types.subtypes(type_):
        raise CompileError("cannot freeze this variable, whose type is not stated", variable)
    return types.subtypes(type_)[0]


def _freezable_webs(symbols: SymbolTable, keep_written: bool) -> list[Web]:
    """Those of the variables. It is an error if any of them is not."""
    webs: list[Web] = []
    errors: dict[str, CompileError] = {}
    found = find_webs(symbols, is_handle)
    kept = {resource_of(op) for web in found if keep_written and is_written(web) for op in web.makers}
    for web in found:
        variables = [op for source in web.sources if (op := _variable(source))]
        others = [source for source in web.sources if not _variable(source) and not _is_value_already(source)]
        if (others and not variables) or (variables and kept.issuperset(map(resource_of, variables))):
            continue
        webs.append(web)
        first = variables[0] if variables else _frozen_by_others(web.sources[0])
        name = resource_of(first)
        if others or len({types.element_type(_held_type(op)) for op in variables}) > 1:
            cause = "which shares a function or a branch with a handle of another kind"
            errors[name] = CompileError(f"cannot freeze the variable '{name}', {cause}", first).note(
                "run -inline first"
            )
        elif error := obstacle(web, name, first):
            errors.setdefault(name, error)
    for op in ops_of_type(symbols.module, tf.TFOp):
        if (constant := _written_constant(op)) is not None:
            error = CompileError(
                "another freezer made a constant of this variable, which is still written", constant
            )
            errors.setdefault(resource_of(constant), error.note(f"this {op.kind} writes it", op))
    _raise_any(list(errors.values()))
    return webs


def _written_constant(op: tf.TFOp) -> tf.ConstOp | None:
    inputs = op.signature.inputs if op.signature and op.operands else ()
    if not inputs or not inputs[0].is_ref or isinstance(op, tf.RefIdentityOp):
        return None
    return constant if isinstance(constant := origin(op.operands[0]).owner, tf.ConstOp) else None


def _frozen_by_others(source: SSAValue) -> Operation:
    node = defining_op(source)
    assert node is not None
    return defining_op(origin(node.operands[0])) or node


def _raise_any(errors: Sequence[CompileError]) -> None:
    if not errors:
        return
    for other in errors[1:_MOST_ERRORS]:
        errors[0].also(other)
    if len(errors) > _MOST_ERRORS:
        errors[0].note(f"{len(errors) - _MOST_ERRORS} more variables cannot be frozen either")
    raise errors[0].note(
        "if the model does not need that node, choose what it does need with --outputs or --signature; "
        "if a training flag decides it, add --pin NAME=false"
    )


def _check_size(variables: Sequence[tf.TFOp], sizes: Iterable[int] | None = None) -> None:
    """With no `sizes`, as far as the types say, so that nothing is read in vain."""
    held = map(_held_type, variables)
    sizes = list(
        sizes or ((types.element_count(each) or 0) * arrays.numpy_type(each).itemsize for each in held)
    )
    if sum(sizes) > MAX_GRAPHDEF_BYTES:
        error = CompileError(
            f"the variables take {sum(sizes) / 2**30:.1f} GB, and the limit for a GraphDef is 2 GB"
        )
        largest = variables[sizes.index(max(sizes))]
        raise error.note(f"the largest is this one, with {max(sizes) / 2**30:.1f} GB", largest).note(
            TOO_LARGE_ADVICE
        )


def _thawed(webs: Sequence[Web]) -> dict[object, tf.ConstOp]:
    """The constant that the importer has made each of these variables from."""
    assignments = (use.operation for web in webs for use in web.uses if THAWED in use.operation.attributes)
    owners = ([origin(value).owner for value in op.operands] for op in assignments)
    return {variable: constant for variable, constant in owners if isinstance(constant, tf.ConstOp)}


def _new_runtime(state: SavedState) -> "LoadedState":
    from tfdialect.runtime.startup import LoadedState  # The interpreter is slow to import.

    return LoadedState(state)


def _load(
    state: SavedState,
    runtime: "LoadedState | None",
    variables: Sequence[tf.TFOp],
    tables: Sequence[tf.TFOp],
    thawed: Mapping[object, tf.ConstOp],
) -> tuple[dict[tf.TFOp, Array | Elements], dict[tf.TFOp, _Contents]]:
    """The values that the variables and the tables have once a loader has done its work."""
    if not variables and not (tables and (runtime or state.steps or state.table_restorers)):
        return {}, {}
    saved = [op for op in variables if op not in thawed]
    (runtime := runtime or _new_runtime(state)).initialize([*saved, *tables])
    loaded: dict[tf.TFOp, Array] = {}
    for op in saved:
        try:
            loaded[op] = runtime.value_of(runtime.variable(resource_of(op)))
        except NotSaved as reason:
            why = str(reason) or "the module was not read from a model's files"
            raise CompileError(f"cannot freeze this variable, which has no saved value: {why}", op) from None
    _check_size(saved, [value.nbytes for value in loaded.values()])
    values = {op: thawed[op].value if op in thawed else loaded[op] for op in variables}
    named = {resource_of(op): op for op in reversed(tables)}
    contents = {op: runtime.table_contents(op) for op in tables if named[resource_of(op)] is op}
    return values, {op: found for op, found in contents.items() if found is not None}


def _make_constants(webs: Sequence[Web], values: Mapping[tf.TFOp, Array | Elements]) -> None:
    rewriter = NodeRewriter()
    made = {
        op: constant_ops(rewriter.at(op), value, types.element_type(_held_type(op)))
        for op, value in values.items()
    }
    tensors = {source: source for web in webs for source in web.sources}
    tensors.update({op.results[0]: new.results[0] for op, new in made.items()})
    pass_by_value(webs, tensors, rewriter)
    for op, new in made.items():
        rewriter.replace(op, new)
    rewriter.finish()
