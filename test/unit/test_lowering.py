"""What `-tf-to-stablehlo` promises that needs no consumer to check."""

import re
import subprocess
import sys

import pytest

import tfdialect
from support.commands import ROOT
from tfdialect.lowering import lowered_kinds, tracer
from tfdialect.tools.universe import UNIVERSE

HALVES = """
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %0 = "tf.Tanh"(%x) : (tensor<f32>) -> tensor<f32>
  %1 = "tf.OP"(%0) : (tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}
"""
GROWING = (ROOT / "test/lowering/programs/unrolling.mlir").read_text()


def test_the_manual_lists_the_ops_that_lower():
    listed = (ROOT / "docs/stablehlo.md").read_text().partition("## The ops that lower")[2]
    assert re.findall(r"`(\S+)`", listed) == lowered_kinds(), "run scripts/generate_lowered_ops.py"


def test_a_refusal_leaves_the_module_as_it_was():
    module = tfdialect.parse(HALVES.replace("OP", "Custom"))
    before = tfdialect.to_text(module)
    with pytest.raises(tfdialect.CompileError, match=r"'tf.Custom' op cannot be lowered"):
        tfdialect.run_passes(module, "tf-to-stablehlo")
    assert tfdialect.to_text(module) == before


def test_names_become_locations():
    module = tfdialect.rescue(
        ROOT / "examples/old_model.pbtxt",
        outputs=["out"],
        pins={"is_training": False},
        input_shapes={"x": [3]},
        target="stablehlo",
    )
    text = tfdialect.to_text(module, debug_info=True)
    assert re.search(r'@main\(%arg0: tensor<3xf32> loc\("x"\)\)', text) and '"shrink/Max' in text
    assert "stablehlo.while" in tfdialect.to_text(tfdialect.parse(text))


def test_the_limit_on_ops(monkeypatch):
    monkeypatch.setattr(tracer, "MAX_LOWERED_OPS", 1)
    with pytest.raises(tfdialect.CompileError, match="once its calls are inlined"):
        tfdialect.run_passes(tfdialect.parse(HALVES.replace("OP", "Neg")), "tf-to-stablehlo")


def test_the_limit_on_unrolling():
    endless = GROWING.replace("dense<2>", "dense<2000>").replace("(%grown, %grown,", "(%grown, %x,")
    endless = endless.replace("(tensor<?xf32>, tensor<?xf32>,", "(tensor<?xf32>, tensor<1xf32>,")
    with pytest.raises(tfdialect.CompileError, match="at most 1000 steps are unrolled"):
        tfdialect.run_passes(tfdialect.parse(endless), "tf-to-stablehlo")


def test_the_name_of_the_dialect_is_left_to_other_packages():
    assert "stablehlo" not in UNIVERSE.all_dialects


def test_text_alone_loads_neither_the_dialect_nor_the_builder():
    code = f"import sys, tfdialect; tfdialect.parse({HALVES.replace('OP', 'Neg')!r}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not re.search("stablehlo|tfdialect.lowering|numpy", loaded)
