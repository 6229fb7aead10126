"""`tf-run` and `run`: values in and out, errors, concurrency and depth."""

import runpy

import numpy as np
import pytest

import tfdialect
from support.commands import ROOT, command, refusal
from tfdialect import register_kernel, run
from tfdialect.ops.list_values import TensorList

SCALE = """func.func @f(%x: tensor<?xi32>, %k: tensor<i32>) -> tensor<?xi32> {
  %0 = "tf.Mul"(%x, %k) : (tensor<?xi32>, tensor<i32>) -> tensor<?xi32> loc("file")
  return %0 : tensor<?xi32>
}"""


def fails(text, message, *arguments, **options):
    with pytest.raises(tfdialect.CompileError, match=message):
        run(tfdialect.parse(text), *arguments, **options)


def test_files_in_and_out(tmp_path):
    np.save(tmp_path / "x.npy", [1.0, 2.0])
    flags = "--feed", f"arg0={tmp_path / 'x.npy'}", "--feed", "arg1=3"
    assert command("tf-run", *flags, stdin=SCALE).stdout == "result0 = [3, 6]\n"
    command("tf-run", *flags, "--fetch", "file", "-o", tmp_path / "out.npz", stdin=SCALE)
    assert np.load(tmp_path / "out.npz")["file"].tolist() == [3, 6]
    assert "cannot read the value" in refusal("--feed", "arg0=[1,", name="tf-run", stdin=SCALE)


@pytest.mark.parametrize(
    ("feeds", "message"),
    [
        ({"arg0": [1]}, "--feed arg1=VALUE"),
        ({"arg0": [1.5]}, "int32 cannot hold"),
        ({"arg0": [2**40]}, "int32 cannot hold"),
        ({"arg0": 1}, r"has shape \[\]"),
        ({"arg0": ["a"]}, "not made of int32"),
        ({"File": 1}, "did you mean 'file'"),
    ],
)
def test_bad_feed(feeds, message):
    fails(SCALE, message, feeds)


def test_feeding_a_node_cuts_off_what_it_needs():
    assert run(tfdialect.parse(SCALE), {"file": [4]}, "result0")["result0"].tolist() == [4]


def test_missing_kernels_are_listed_until_they_are_registered():
    text = """func.func @main() -> tensor<f32> {
      %0 = "tf.TestSource"() : () -> tensor<f32>
      %1 = "tf.TestScale"(%0) {by = 4 : i64} : (tensor<f32>) -> tensor<f32>
      return %1 : tensor<f32>
    }"""
    fails(text, "no kernel for tf.TestScale, tf.TestSource")
    register_kernel("TestSource", lambda: 0.5)
    register_kernel("TestScale", lambda x, *, by: x * by)
    assert run(tfdialect.parse(text)) == {"result0": 2}


def transfers(host_key):
    return f"""func.func @main(%x: tensor<f32>) -> tensor<f32> {{
      %key = "tf._XlaCompileMlirPlaceholderProgramKey"() : () -> tensor<3x!tf_type.string>
      %0 = "tf_device.parallel_execute"() ({{
        %a = "tf._XlaRecvAtHost"(%key) {{key = "{host_key}", device_ordinal = 0}}
          : (tensor<3x!tf_type.string>) -> tensor<f32>
        %b = "tf.Neg"(%a) : (tensor<f32>) -> tensor<f32>
        "tf._XlaSendFromHost"(%b, %key) {{key = "back", device_ordinal = 0}}
          : (tensor<f32>, tensor<3x!tf_type.string>) -> ()
        tf_device.return
      }}, {{
        %c = "tf._XlaHostComputeMlir"(%x) {{send_key = "out", recv_key = "back"}}
          : (tensor<f32>) -> tensor<f32>
        tf_device.return %c : tensor<f32>
      }}) : () -> tensor<f32>
      return %0 : tensor<f32>
    }}"""


def test_host_transfer_and_deadlock():
    assert run(tfdialect.parse(transfers("out")), {"arg0": 2}) == {"result0": -2}
    waits = (
        "(?s)deadlock.*_XlaRecvAtHost' waits for key 'typo_dtoh_0'.*_XlaHostComputeMlir' waits for key 'back"
    )
    fails(transfers("typo"), waits, {"arg0": 2})


def test_replicas_sum_across_each_other():
    text = """func.func @main(%a: tensor<i32>, %b: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
      %0:2 = tf_device.replicate([%a, %b] as %x: tensor<i32>) {n = 2 : i32} {
        %groups = "tf.Const"() {value = dense<[[0, 1]]> : tensor<1x2xi32>} : () -> tensor<1x2xi32>
        %sum = "tf.CrossReplicaSum"(%x, %groups) : (tensor<i32>, tensor<1x2xi32>) -> tensor<i32>
        %y = "tf.Mul"(%sum, %x) : (tensor<i32>, tensor<i32>) -> tensor<i32>
        tf_device.return %y : tensor<i32>
      }
      return %0#0, %0#1 : tensor<i32>, tensor<i32>
    }"""
    assert run(tfdialect.parse(text), {"arg0": 2, "arg1": 3}) == {"result0": 10, "result1": 15}


def test_old_versions_of_a_list_keep_their_elements():
    first = TensorList(None, 2, {0: "a"})
    second, third = first.with_item(1, "b", 2), first.with_item(0, "c", 2)
    assert [each.items() for each in (second, first, third)] == [["a", "b"], ["a", None], ["c", None]]


@pytest.fixture
def shapes(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return runpy.run_path(ROOT / "benchmarks/cases/interpreter.py")


@pytest.mark.parametrize(("shape", "size"), [("island_chain", 2000), ("calls", 1500), ("nesting", 250)])
def test_depth_needs_no_stack(shapes, shape, size):
    result = run(tfdialect.parse(shapes[shape](size)), {"arg0": [1, 1, 1, 1]})["result0"]
    assert result.tolist() == [size + 1 if shape == "island_chain" else 1] * 4


def test_loop_and_step_limit(shapes):
    assert run(tfdialect.parse(shapes["v1_loop"](50)), {"arg0": [0] * 4})["result0"].tolist() == [50] * 4
    fails(shapes["v1_loop"](50), "raise --max-steps", {"arg0": [0] * 4}, max_steps=100)
