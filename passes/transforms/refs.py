"""Turns ref variables, and the other old ops that hand out a ref, into resources."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, reduce

from xdsl.dialects.builtin import f32
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, SSAValue

from tfdialect.dialects import op_table, tf, tf_type
from tfdialect.dialects.executor import IslandOp, node_of
from tfdialect.dialects.executor.interface import fetched_names, is_open_graph
from tfdialect.ir import attrs, types
from tfdialect.ir.diagnostics import CompileError, try_each
from tfdialect.ir.locations import node_location, node_name
from tfdialect.ir.node_names import MAIN
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import enclosing
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import Builder, helper_location, inherited_attributes
from tfdialect.runtime.saved_state import resource_of

from ..analysis.ref_reads import WriteOrder
from ..analysis.webs import Web, find_webs, takes_value, updates_ref
from .explicit_reads import ExplicitReads, read_for
from .nodes import NodeRewriter, add_before, retype

RefVariable = tf.VariableOp | tf.VariableV2Op
_WHOLE_ARRAY_OPS = {"TensorArrayPack": "TensorArrayGatherV3", "TensorArrayUnpack": "TensorArrayScatterV3"}
"""Their successors take indices."""


@cache
def resource_kind(kind: str) -> str | None:
    """The op that does with a resource what this one does with a ref."""
    if (old := op_table.signature(kind)) is None:
        return None
    if kind in ("IsVariableInitialized", "Stack"):
        return "StackV2" if kind == "Stack" else "VarIsInitializedOp"
    if kind in _WHOLE_ARRAY_OPS or kind == "TensorArrayGrad":  # That takes its array by name.
        return _WHOLE_ARRAY_OPS.get(kind)
    for candidate in f"Resource{kind}", f"{kind}VariableOp", f"{kind}V2", f"{kind}V3":
        new = op_table.signature(candidate)
        if new is not None and len(new.inputs) == len(old.inputs):
            pairs = [*zip(old.inputs, new.inputs, strict=True), *zip(old.outputs, new.outputs, strict=False)]
            if all(after.type == tf_type.resource for before, after in pairs if before.is_ref):
                return candidate
    return None


def ref_users(web: Web) -> list[tf.TFOp]:
    """The ops that need the ref itself."""
    users = (use.operation for use in web.uses if not takes_value(use))
    return [op for op in dict.fromkeys(users) if isinstance(op, tf.TFOp)]


def choose_webs(symbols: SymbolTable, wanted: Callable[[Web], bool]) -> list[Web]:
    """The wanted ones, and those that must change with them: an optimizer's slots, or the same variable."""
    webs = find_webs(symbols, types.is_ref)
    ties = {
        web: [*ref_users(web), *(resource_of(op) for op in web.makers if isinstance(op, RefVariable))]
        for web in webs
    }
    tied: dict[object, list[Web]] = {}
    for web in webs:
        for tie in ties[web]:
            tied.setdefault(tie, []).append(web)
    chosen = dict.fromkeys(filter(wanted, webs))
    for web in (pending := list(chosen)):
        pending += (
            more := [other for tie in ties[web] for other in tied.pop(tie, ()) if other not in chosen]
        )
        chosen.update(dict.fromkeys(more))
    return [web for web in webs if web in chosen]


def has_resource_form(source: SSAValue) -> bool:
    op = source.owner
    return isinstance(op, RefVariable) or (isinstance(op, tf.TFOp) and resource_kind(op.kind) is not None)


def _check_convertible(web: Web) -> None:
    for source in web.sources:
        if not has_resource_form(source):
            place = source.owner if isinstance(source.owner, Operation) else source.owner.parent_op()
            raise CompileError(
                "this ref cannot become a resource, since no variable, stack, table or queue makes it", place
            )
    is_array = any(isinstance(op, tf.TensorArrayOp) for op in web.makers)
    for use in filter(takes_value, web.uses if is_array else ()):
        error = CompileError("this array cannot become a resource, since its name is used", web.makers[0])
        raise error.note("it is used here", use.operation)
    for op in ref_users(web):
        if resource_kind(op.kind) is None:
            error = CompileError(
                f"this ref cannot become a resource, since {op.kind} has no form that takes one",
                web.makers[0],
            )
            raise error.note("it is used here", op)


def to_resources(symbols: SymbolTable, webs: Sequence[Web], names: Mapping[Operation, str] = {}) -> None:
    """Each node keeps its name and what it gives, but that a variable's own node gives a handle.

    `names` overrules the shared names of variables.
    """
    try_each(webs, _check_convertible)
    writes = {
        web: [op for op in ref_users(web) if not isinstance(op, tf.IsVariableInitializedOp)] for web in webs
    }
    order = WriteOrder(symbols.module, [op for each in writes.values() for op in each])
    reads = ExplicitReads(order)
    for web in webs:
        reads.plan(web, order.bits(writes[web]))
    new_types = {value: type_ for web in webs for type_ in [_handle_type(web)] for value in web.values}
    updates: dict[Operation, Attribute] = {
        op: types.without_ref(op.results[0].type) for web in webs for op in writes[web] if updates_ref(op)
    }
    replaced = dict.fromkeys(
        op for web in webs for op in (*web.makers, *ref_users(web), *_ref_identities(web))
    )
    retype(new_types | reads.returned)
    reads.insert()
    rewriter, main = NodeRewriter(), symbols.get(MAIN)
    fetchable = main if main is not None and is_open_graph(main) else None
    fetched = set(fetched_names(fetchable)) if fetchable else set[str]()
    for op in replaced:
        if op in updates:
            _replace_update(op, updates[op], enclosing(op, FuncOp) is fetchable)
        elif isinstance(op, RefVariable):
            _replace_variable(op, names.get(op), node_name(op) in fetched, rewriter)
        elif isinstance(op, tf.RefIdentityOp):
            rewriter.replace(op, tf.create("Identity", op.operands, op.result_types))
        else:
            flow = [types.scalar_type(f32)] if isinstance(op, tf.TensorArrayOp) else []
            operands = _resource_operands(op, rewriter.at(op))
            rewriter.replace(op, _on_resource(op, operands, [*op.result_types, *flow]))
    rewriter.finish()


def _resource_operands(op: Operation, builder: Builder) -> Sequence[SSAValue]:
    if isinstance(op, tf.TensorArrayPackOp):
        count = builder.TensorArraySizeV3(op.handle, op.flow_in)
    elif isinstance(op, tf.TensorArrayUnpackOp):
        shape, (begin, end) = builder.Shape(op.value), map(builder.constant, ([0], [1]))
        count = builder.StridedSlice(shape, begin, end, end, shrink_axis_mask=1)
    else:
        return [builder.constant(-1)] if isinstance(op, tf.StackOp) else op.operands
    return [op.operands[0], builder.Range(0, count, 1), *op.operands[1:]]


def _ref_identities(web: Web) -> Iterable[Operation]:
    return (op for value in web.values if isinstance(op := value.owner, tf.RefIdentityOp))


def _handle_type(web: Web) -> Attribute:
    variables = [op for op in web.makers if isinstance(op, RefVariable)]
    if not variables:
        is_pair = any(isinstance(op, tf.StackOp | tf.TensorArrayOp) for op in web.makers)
        return types.tensor_type([2] if is_pair else [], tf_type.resource)
    held = [types.without_ref(op.results[0].type) for op in variables]
    held += [
        types.without_ref(op.value.type)
        for op in ref_users(web)
        if isinstance(op, tf.AssignOp) and not op.validate_shape
    ]
    return types.scalar_type(tf_type.ResourceType([reduce(types.join_types, held)]))


def _on_resource(op: Operation, operands: Sequence[SSAValue], results: Sequence[Attribute]) -> Operation:
    assert isinstance(op, tf.TFOp) and op.signature is not None
    kind = resource_kind(op.kind) or ""
    signature = op_table.signature(kind)
    assert signature is not None
    derived = declaration.derived if (declaration := op_table.declaration(kind)) else ()
    shared = [name for name in op.signature.attrs if name in signature.attrs and name not in derived]
    given = {name: value for name in shared if (value := op.attribute_or_default(name)) is not None}
    return tf.create(kind, operands, results, given | inherited_attributes(op), helper_location(op, kind))


def _named(new: Operation, like: Operation) -> Operation:
    name, kind = node_name(like), tf.kind_of(new)
    new.location = like.location if name is None or kind is None else node_location(kind, name)
    return new


def _replace_variable(op: Operation, name: str | None, is_output: bool, rewriter: NodeRewriter) -> None:
    container = attrs.get_str(op, "container") or ""
    shared_name = name or resource_of(op).removeprefix(f"{container}/" if container else "")
    handle = tf.create(
        "VarHandleOp", [], op.result_types, {"container": container, "shared_name": shared_name}
    )
    if not is_output or not isinstance(island := node_of(op), IslandOp):
        rewriter.replace(op, handle)
        return
    # A signature asks for its value by this name.
    handle.attributes.update(inherited_attributes(op))
    handle.location = helper_location(op, "VarHandleOp")
    holder = add_before(op, handle, island.operands)
    add_before(op, _named(read_for(holder.results[0], types.subtypes(op.results[0].type)[0], op), op))
    edit.replace_op(island, holder.results)


def _replace_update(op: Operation, value_type: Attribute, is_fetchable: bool) -> None:
    """The op gave its variable back. Now the handle follows the write, and so does a read for a Session."""
    node, handle = node_of(op), op.operands[0]
    write = _on_resource(op, op.operands, [])
    controls = node.operands if isinstance(node, IslandOp) else ()
    last = add_before(op, write if is_fetchable else _named(write, op), controls)
    if isinstance(node, IslandOp) and node.results[0].first_use is not None:
        identity = tf.create(
            "Identity", [handle], [handle.type], inherited_attributes(op), helper_location(op, "Identity")
        )
        handle = add_before(op, identity, last.results).results[0]
    if is_fetchable:
        last = add_before(op, _named(read_for(op.operands[0], value_type, op), op), last.results)
    edit.replace_op(node, [handle, last.results[-1]] if isinstance(node, IslandOp) else [handle])
