"""Our dialects and passes inside other xDSL programs."""

import subprocess
import sys

from xdsl.dialects import get_all_dialects
from xdsl.transforms import get_all_passes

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
