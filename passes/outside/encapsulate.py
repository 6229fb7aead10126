"""Turns the nodes that share a `_tpu_replicate` attribute into a function and a `_TPUReplicate` node."""

from collections.abc import Sequence

from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, SSAValue

from tfdialect.dialects import op_table, tf
from tfdialect.dialects.executor import FetchOp, GraphOp, IslandOp, NodeOp, is_control
from tfdialect.dialects.executor.interface import fed_names, fetched_names
from tfdialect.ir import attrs, types
from tfdialect.ir.diagnostics import CompileError, OpError
from tfdialect.ir.locations import node_location, node_name
from tfdialect.ir.marks import LEGACY_REPLICATION
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import captured_values, defining_op, enclosing, is_unused, reachable, users, walk
from tfdialect.rewrite import edit

from ..transforms.islands import graph_function, set_controls

# In the order of the node's inputs and of the function's arguments.
_PER_REPLICA, _DISTRIBUTED, _BROADCAST, _VARIABLE, _CONSTANT = range(5)


def op_of(node: Operation | None) -> Operation | None:
    """The op that a node is, in a graph of single ops."""
    return node.wrapped_op() if isinstance(node, IslandOp) else node


def replica_inputs(call: Operation, arguments: int, replica: int) -> list[SSAValue]:
    """What a `_TPUReplicate` passes for one replica to its function, which has that many `arguments`."""
    count, inputs = attrs.get_int(call, "num_replicas") or 1, list(call.operands)
    own = (len(inputs) - arguments) // (count - 1) if count > 1 else 0
    passed = inputs[replica * own : (replica + 1) * own] + inputs[count * own :]
    if own < 0 or len(passed) != arguments:
        raise OpError(call, f"has {len(inputs)} inputs, which do not fit {count} replicas of its computation")
    return passed


def encapsulate_clusters(graph: GraphOp, symbols: SymbolTable) -> None:
    function = enclosing(graph, FuncOp)
    named = set[str]() if function is None else {*fed_names(function), *fetched_names(function)}
    members: dict[str, list[Operation]] = {}
    metadata: dict[str, IslandOp] = {}
    for node in graph.body_ops():
        op = op_of(node)
        if op is None or (name := attrs.get_str(op, LEGACY_REPLICATION)) is None:
            continue
        if isinstance(node, IslandOp) and isinstance(op, tf.TPUReplicateMetadataOp):
            if metadata.setdefault(name, node) is not node:
                raise CompileError(f"cluster '{name}' has a second TPUReplicateMetadata node", op)
        elif not isinstance(op, tf.TPUReplicatedInputOp | tf.TPUReplicatedOutputOp):
            if node_name(op) in named:
                raise CompileError(f"is fed or fetched by name, but is inside TPU computation '{name}'", op)
            members.setdefault(name, []).append(node)
    calls = {
        name: _encapsulate(name, node, members.get(name, []), symbols) for name, node in metadata.items()
    }
    try:
        if calls:
            edit.sort_block(graph.block)
    except OpError:
        for name, call in calls.items():
            _refuse_cycle(name, call)
        raise


def _refuse_cycle(name: str, call: IslandOp) -> None:
    def following(node: Operation) -> list[Operation]:
        found = (user for value in node.results for user in users(value))
        nodes = (user if isinstance(user, NodeOp) else user.parent_op() for user in found)
        return [each for each in nodes if isinstance(each, NodeOp)]

    for node in reachable([call], following):
        if call in following(node):
            message = f"is outside TPU computation '{name}', but must run both before and after it"
            raise CompileError(message, op_of(node) or node)


def _role(value: SSAValue) -> int:
    producer = op_of(defining_op(value))
    if isinstance(producer, tf.TPUReplicatedInputOp):
        return _DISTRIBUTED if producer.is_packed else _PER_REPLICA
    if types.is_resource(value.type):
        return _VARIABLE
    return _CONSTANT if isinstance(producer, tf.GuaranteeConstOp) else _BROADCAST


def _replicated(value: SSAValue, count: int) -> Sequence[SSAValue]:
    producer = op_of(defining_op(value))
    assert producer is not None
    if len(producer.operands) != count:
        raise OpError(producer, f"requires {count} operands")
    return producer.operands


def _elements(values: Sequence[SSAValue]) -> list[Attribute]:
    return [types.plain_element(value.type) for value in values]


def _encapsulate(name: str, metadata: IslandOp, nodes: Sequence[Operation], symbols: SymbolTable) -> IslandOp:
    settings = op_of(metadata)
    assert settings is not None
    if (count := attrs.get_int(settings, "num_replicas") or 0) < 1:
        raise CompileError("requires 'num_replicas' int attribute to be at least 1", settings)
    inside = {inner for node in (metadata, *nodes) for inner in walk(node)}
    captured = captured_values(metadata, *nodes)
    inputs = sorted((value for value in captured if not is_control(value)), key=_role)
    for value in inputs:
        if types.is_ref(value.type):
            message = (
                f"is a ref variable, which TPU computation '{name}' cannot take; use a resource variable"
            )
            raise CompileError(message, op_of(defining_op(value)) or settings)
    by_role = [[value for value in inputs if _role(value) == role] for role in range(5)]
    per_replica = [_replicated(value, count) for value in by_role[_PER_REPLICA]]
    replicated = [values[replica] for replica in range(count) for values in per_replica]
    replicated += [_replicated(value, 1)[0] for value in by_role[_DISTRIBUTED]]
    adapters = [
        node for value in inputs if _role(value) <= _DISTRIBUTED and isinstance(node := value.owner, NodeOp)
    ]
    leaving = edit.values_used_outside([metadata, *nodes])
    outputs = [value for value in leaving if not is_control(value)]

    signature = op_table.signature("_TPUReplicate")
    assert signature is not None
    attributes: dict[str, attrs.Value] = {
        key: value for key, value in attrs.all_of(settings).items() if key in signature.attrs
    }
    attributes |= {
        LEGACY_REPLICATION: name,
        "Tinputs": _elements(replicated),
        "Tbroadcast_inputs": _elements(by_role[_BROADCAST]),
        "NumVariables": len(by_role[_VARIABLE]),
        "Tguaranteed_constants": _elements(by_role[_CONSTANT]),
        "num_distributed_variables": len(by_role[_DISTRIBUTED]),
    }
    operands = [*replicated, *by_role[_BROADCAST], *by_role[_VARIABLE], *by_role[_CONSTANT]]
    result_types = [value.type for value in outputs] * count
    op = tf.create("_TPUReplicate", operands, result_types, attributes, node_location("_TPUReplicate", name))
    controls = [*filter(is_control, captured), *(value for node in adapters for value in node.control_inputs)]
    call = edit.insert_before(metadata, IslandOp.wrap(op, list(dict.fromkeys(controls))))
    _use_results(call, leaving, inside, count)

    body = Block(arg_types=[value.type for value in inputs])
    for node in nodes:
        waits = (each for each in node.operands if is_control(each) and each.owner is not metadata)
        set_controls(node, (each for each in waits if each.owner in inside))
    block = Block()
    edit.move_to_end(block, nodes)
    edit.remap_operands(walk(block), dict(zip(inputs, body.args, strict=True)))
    # As on a TPU, the whole computation runs, whichever of its results are fetched.
    unused = [node.results[-1] for node in nodes if is_unused(node)]
    awaited = [value for value in leaving if is_control(value) and value.owner is not metadata]
    block.add_op(FetchOp([*outputs, *dict.fromkeys(awaited + unused)]))
    for inner in walk(block):
        inner.attributes.pop(LEGACY_REPLICATION, None)
    attrs.put(op, "computation", symbols.insert(graph_function(name, body, GraphOp(block))))
    edit.erase([metadata, *filter(is_unused, adapters)])
    return call


def _use_results(call: IslandOp, leaving: Sequence[SSAValue], inside: set[Operation], count: int) -> None:
    """Users outside the cluster get the node's outputs. Those of one replica come together."""
    outputs = [value for value in leaving if not is_control(value)]
    replacements: dict[SSAValue, SSAValue] = dict.fromkeys(leaving, call.control)
    replacements.update(zip(outputs, call.outputs, strict=False))
    for index, value in enumerate(outputs):
        for user in users(value):
            if isinstance(user, tf.TPUReplicatedOutputOp):
                if len(user.results) != count:
                    raise OpError(user, f"requires {count} results")
                kind, values = "Identity" if count == 1 else "IdentityN", call.outputs[index :: len(outputs)]
                identity = tf.create(kind, values, user.result_types, location=user.location)
                edit.replace_by(user, identity)
    outside = dict.fromkeys(user for value in leaving for user in users(value) if user not in inside)
    edit.remap_operands(outside, replacements)
    for user in outside:
        if isinstance(user, NodeOp | FetchOp):
            set_controls(user, filter(is_control, user.operands))
