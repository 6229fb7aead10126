"""Our dialects and passes inside other xDSL programs."""

import subprocess
import sys

import pytest
from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.parser import Parser
from xdsl.transforms import get_all_passes

import tfdialect
from support.commands import ROOT, command
from tfdialect.tools.universe import UNIVERSE

ALL_THREE = """func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %result = tf_executor.graph {
    %one, %done = tf_executor.island wraps "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
    %sum:2 = tf_executor.island(%done) {
      %placed = "tf_device.launch"() ({
        %inner = "tf.AddV2"(%x, %one) : (tensor<f32>, tensor<f32>) -> tensor<f32>
        tf_device.return %inner : tensor<f32>
      }) {device = "/CPU:0"} : () -> tensor<f32>
      tf_executor.yield %placed : tensor<f32>
    }
    tf_executor.fetch %sum#0 : tensor<f32>
  }
  func.return %result : tensor<f32>
}
"""


def test_no_name_of_ours_is_one_of_xdsls():
    assert not UNIVERSE.all_dialects.keys() & get_all_dialects().keys()
    assert not UNIVERSE.all_passes.keys() & get_all_passes().keys()


def test_xdsl_opt_prints_what_both_tools_read():
    printed = command("xdsl-opt", stdin=ALL_THREE).stdout
    assert command("xdsl-opt", stdin=printed).stdout == printed
    ours, theirs = (
        command("tf-opt", "-mlir-print-op-generic", stdin=text).stdout for text in (ALL_THREE, printed)
    )
    assert ours == theirs


def test_xdsl_opt_runs_our_passes():
    printed = command("xdsl-opt", "-p", "tf-executor-to-functional-conversion,tf-cse", stdin=ALL_THREE).stdout
    assert "tf_device.launch" in printed
    assert "tf_executor" not in printed


def test_the_example_project():
    printed = subprocess.check_output([sys.executable, ROOT / "examples/embedding/fuse_square.py"], text=True)
    assert [printed.count(name) for name in ("tf.Sin", "tf.Square", "tf.Mul", "tf.AddV2", "scf.if")] == [
        1,
        1,
        0,
        0,
        1,
    ]
    assert "dense<[2.000000e+00, 4.000000e+00]>" in printed


AWKWARD = r"""
func.func private @declared(tensor<f32> {tf._user_specified_name = "x"})
func.func @main(%x: tensor<!quant.uniform<i8:f32, 1.0>> loc("x")) {
  %0 = "tf.Mine"() {
    infinite = dense<0xFF800000> : tensor<f32>,
    mixed = dense<[0x7FC00001, -0.0, 1.0e-45]> : tensor<3xf32>,
    half = dense<[0xFF80, 0.1]> : tensor<2xbf16>,
    complex = dense<[(0x7F800000, 1.0), (2.0, 3.0)]> : tensor<2xcomplex<f32>>,
    number = 0x7F800000 : f32,
    bools = dense<"0xA5A5A5A5A5A5A5A5A5A5A5A5A5"> : tensor<104xi1>,
    huge = dense<1.0> : tensor<100000x100000xf32>,
    strings = dense<["a>", "\FF\22"]> : tensor<2x!tf_type.string>,
    text = "\C3\A9", bytes = "\FF",
    sparse = sparse<[[1]], [2]> : tensor<3xi32>,
    proto = #tf_type<tensor_proto : "0x7466"> : tensor<0x!tf_type.variant>,
    full = #tf_type.full_type<product<tensor<float>>>
  } : () -> tensor<f32> loc("mine")
  tf_executor.graph {
    %done = tf_executor.island wraps "tf.Yours"() : () -> ()
    tf_executor.fetch
  }
  return
}"""


def stock_parse(text):
    context = Context()
    for name, load in (get_all_dialects() | UNIVERSE.all_dialects).items():
        context.register_dialect(name, load)
    return Parser(context, text).parse_module()


@pytest.mark.parametrize("debug_info", [False, True])
def test_xdsl_reads_exactly_what_is_printed_for_it(debug_info):
    module = tfdialect.parse(AWKWARD)
    text = tfdialect.to_text(module, for_xdsl=True, debug_info=debug_info)
    for read in tfdialect.parse(text), tfdialect.parse(tfdialect.to_text(stock_parse(text))):
        assert tfdialect.to_text(read) == tfdialect.to_text(module)


def test_xdsl_reads_a_tensor_proto_as_upstream_prints_it():
    text = 'module attributes {tf.a = #tf_type<tensor_proto : "0x7466"> : tensor<2x!tf_type.variant>} {\n}\n'
    assert tfdialect.to_text(stock_parse(text)) == text


def test_xdsl_opt_takes_our_parser_and_printer():
    expected = command("tf-opt", stdin=AWKWARD).stdout
    assert command("xdsl-opt", "-f", "tf", "-t", "tf", stdin=AWKWARD).stdout == expected
    script = "import tfdialect; type('Mine', (tfdialect.OptMain,), {})().run()"
    assert subprocess.check_output([sys.executable, "-c", script], input=AWKWARD, text=True) == expected
