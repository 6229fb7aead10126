"""A meta graph's `stripped_op_list`: the signatures of the ops that its graph has."""

from tfdialect.dialects import op_table
from tfdialect.dialects.op_table import Arg, Signature
from tfdialect.ir import attrs, dtypes

from .. import protos
from ..graphdef.attributes import AttributeWriter
from ..graphdef.conventions import OURS
from ..protos import Message


def _arg_def(arg: Arg) -> dict[str, object]:
    dtype = arg.type and dtypes.dtype_of(arg.type)
    return {**vars(arg), "type": dtype.number if dtype else 0}


def _op_def(kind: str, signature: Signature) -> Message:
    inputs, outputs = (list(map(_arg_def, args)) for args in (signature.inputs, signature.outputs))
    op_def = protos.new(
        "OpDef", name=kind, input_arg=inputs, output_arg=outputs, is_stateful=signature.stateful
    )
    for each in signature.attrs.values():
        made = op_def.attr.add(name=each.name, type=each.kind)
        made.has_minimum, made.minimum = each.minimum is not None, each.minimum or 0
        stated = {
            "default_value": each.default,
            "allowed_values": attrs.array(each.allowed) if each.allowed else None,
        }
        given = {field: value for field, value in stated.items() if value is not None}
        AttributeWriter({}, OURS).write_all(given, {field: getattr(made, field) for field in given})
    return op_def


def update_op_list(meta: Message) -> None:
    """An entry that is there stays as it is, since it says which defaults the graph was written with."""
    graph, listed = meta.graph_def, meta.meta_info_def.stripped_op_list.op
    nodes = [*graph.node, *(node for function in graph.library.function for node in function.node_def)]
    kinds = {node.op for node in nodes} - {function.signature.name for function in graph.library.function}
    old = {each.name: protos.copy(each) for each in listed}
    if kinds != old.keys():
        del listed[:]
        for kind in sorted(kinds):
            if kind in old:
                listed.append(old[kind])
            elif (signature := op_table.signature(kind)) is not None:
                listed.append(_op_def(kind, signature))
