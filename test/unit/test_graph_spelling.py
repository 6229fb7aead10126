"""What TensorFlow reads, we read, and a round trip through text keeps how it was spelt."""

import pytest
from google.protobuf import text_format

import tfdialect
from tfdialect.translate import protos


def constant(dtype, dims, values):
    shape = " ".join(f"dim {{ {dim} }}" for dim in dims)
    tensor = f"dtype: {dtype} tensor_shape {{ {shape} }} {values}"
    return f"""node {{ name: "c" op: "Const" attr {{ key: "dtype" value {{ type: {dtype} }} }}
        attr {{ key: "value" value {{ tensor {{ {tensor} }} }} }} }}"""


def round_trip(text, folder):
    (folder / "in.pbtxt").write_text(text)
    tfdialect.save(tfdialect.load(folder / "in.pbtxt"), folder / "text.mlir")
    tfdialect.save(tfdialect.load(folder / "text.mlir"), folder / "out.pb")
    graph = protos.message_class("GraphDef").FromString((folder / "out.pb").read_bytes())
    graph.ClearField("versions")
    return graph


@pytest.mark.parametrize(
    "text",
    [
        constant("DT_FLOAT", ["size: 3"], "float_val: [1, 2, 3]"),
        constant("DT_FLOAT", ["size: 200"], f"float_val: {list(range(100))}"),
        constant("DT_FLOAT", ["size: 3"], "float_val: 7"),
        constant("DT_INT32", ["size: 3"], ""),
        constant("DT_INT8", [], r'tensor_content: "\005"'),
        constant("DT_INT8", ["size: 2000"], 'tensor_content: "' + "a" * 2000 + '"'),
        constant("DT_STRING", ["size: 4"], 'string_val: ["a", "b"]'),
        constant("DT_BOOL", ['size: 2 name: "pair"'], "bool_val: [true, false]"),
        """node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_STRING } }
           attr { key: "shape" value { shape { dim { size: -1 name: "batch" } dim { size: 2 } } } }
           attr { key: "_note" value { s: "tfshape$" } } }
           node { name: "y" op: "StringJoin" input: "x" attr { key: "N" value { i: 1 } }
           attr { key: "separator" value { s: "tfdtype$DT_INT8" } } }""",
        """node { name: "n" op: "NoOp" } library { function {
           signature { name: "f" control_output: ["a", "b"] } node_def { name: "m" op: "NoOp" }
           control_ret { key: "a" value: "m" } control_ret { key: "b" value: "m" } } }""",
        """node { name: "n" op: "NoOp" } library { function {
           signature { name: "unused" } node_def { name: "m" op: "Neg" input: "nowhere" } } }""",
    ],
)
def test_the_graph_comes_back_as_it_was(text, tmp_path):
    assert round_trip(text, tmp_path) == text_format.Parse(text, protos.new("GraphDef"))


def test_values_past_the_shape_are_ignored(tmp_path):
    graph = round_trip(constant("DT_INT32", ["size: 2"], "int_val: [4, 5, 6]"), tmp_path)
    assert graph.node[0].attr["value"].tensor.int_val == [4, 5]
