"""Making and comparing GraphDefs, with no TensorFlow."""

from google.protobuf import text_format

from tfdialect.translate import protos
from tfdialect.translate.graphdef import tensors


def graph_def(text):
    return text_format.Parse(text, protos.new("GraphDef"))


def node(name, op, *inputs, **attributes):
    """The text of a NodeDef. Each attribute is the text of an AttrValue."""
    edges = "".join(f' input: "{edge}"' for edge in inputs)
    values = "".join(f' attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attributes.items())
    return f'node {{ name: "{name}" op: "{op}"{edges}{values} }}\n'


def _normalized(node_def):
    """One spelling for each edge and for each tensor."""
    result = protos.copy(node_def)
    edges = [edge if edge.count(":") > 1 else edge.removesuffix(":0") for edge in node_def.input]
    result.input[:] = [e for e in edges if e[0] != "^"] + sorted(e for e in edges if e[0] == "^")
    for value in result.attr.values():
        for tensor in [value.tensor] if value.HasField("tensor") else value.list.tensor:
            constant = tensors.read_tensor(tensor)
            tensor.Clear()
            tensors.write_tensor(constant, tensor)
    if not result.experimental_debug_info.ByteSize():
        result.ClearField("experimental_debug_info")
    return result


def _assert_same_nodes(first, second):
    before, after = ({each.name: _normalized(each) for each in nodes} for nodes in (first, second))
    assert before.keys() == after.keys(), sorted(before.keys() ^ after.keys())[:5]
    for name, each in before.items():
        same = each.SerializeToString(deterministic=True) == after[name].SerializeToString(deterministic=True)
        assert same, f"{str(each)[:1500]}\nbecame\n{str(after[name])[:1500]}"


def _without_nodes(function):
    rest = protos.copy(function)
    rest.ClearField("node_def")
    for index in [index for index, entry in rest.arg_attr.items() if not entry.attr]:
        del rest.arg_attr[index]
    return rest


def assert_same_graph(first, second):
    _assert_same_nodes(first.node, second.node)
    before, after = ({f.signature.name: f for f in graph.library.function} for graph in (first, second))
    assert before.keys() == after.keys()
    for name, function in before.items():
        _assert_same_nodes(function.node_def, after[name].node_def)
        a, b = _without_nodes(function), _without_nodes(after[name])
        assert a == b, f"{str(a)[:3000]}\nbecame\n{str(b)[:3000]}"
    assert sorted(map(str, first.library.gradient)) == sorted(map(str, second.library.gradient))
    assert first.versions == second.versions
