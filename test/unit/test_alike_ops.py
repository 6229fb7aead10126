"""Alike ops are imported, verified and exported once. What differs between them stays apart."""

import pytest
from google.protobuf import text_format

import tfdialect
from tfdialect.translate import protos

FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }'


def placeholder(name):
    return f'node {{ name: "{name}" op: "Placeholder" attr {{ key: "dtype" value {{ type: DT_FLOAT }} }} }}'


def beside(name):
    return f'attr {{ key: "_class" value {{ list {{ s: "loc:@{name}" }} }} }}'


def test_each_node_keeps_what_is_its_own(tmp_path):
    extras = [
        f'input: "x" {beside("x")} experimental_debug_info {{ original_node_names: "old" }}',
        f'input: "y" {beside("y")}',
        f'input: ["x", "^y"] {beside("x")}',
        'input: "x"',
        'input: "y" experimental_debug_info { original_node_names: "older" }',
        'input: "x" device: "/cpu:0"',
        'input: "x" experimental_type { type_id: TFT_PRODUCT }',
        'input: "y"',
    ]
    nodes = (f'node {{ name: "n{at}" op: "Neg" {FLOAT} {extra} }}' for at, extra in enumerate(extras))
    text = " ".join([placeholder("x"), placeholder("y"), *nodes])
    (tmp_path / "in.pbtxt").write_text(text)
    tfdialect.save(tfdialect.load(tmp_path / "in.pbtxt"), tmp_path / "out.pb")
    written = protos.message_class("GraphDef").FromString((tmp_path / "out.pb").read_bytes())
    assert list(written.node) == list(text_format.Parse(text, protos.new("GraphDef")).node)


def test_the_second_of_two_alike_ops_is_verified_against_its_own_constants():
    text = """func.func @f(%x: tensor<2x3xf32>) {
      %good = "tf.Const"() {value = dense<[1, 0]> : tensor<2xi32>} : () -> tensor<2xi32>
      %bad = "tf.Const"() {value = dense<[0, 1]> : tensor<2xi32>} : () -> tensor<2xi32>
      %a = "tf.Transpose"(%x, %good) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
      %b = "tf.Transpose"(%x, %SECOND) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
      return
    }"""
    tfdialect.parse(text.replace("SECOND", "good"))
    with pytest.raises(tfdialect.CompileError, match=r":5:\d+: error: 'tf.Transpose'"):
        tfdialect.parse(text.replace("SECOND", "bad"))
