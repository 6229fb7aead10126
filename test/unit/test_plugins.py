"""Passes, dialects and ops from outside, in an installed package or in one file."""

import os
import shutil
import tomllib

import numpy as np
import pytest

import tfdialect
from support.commands import ROOT, command, refusal, tf_opt

EXAMPLE = ROOT / "examples/plugin"
GATED = (EXAMPLE / "gated.mlir").read_text()
CONSTANT = """func.func @main() -> tensor<*xf32> {
  %0 = "tf.Const"() {value = dense<[0.0, 100.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %1 = "tf.Swish"(%0) {beta = 2.0 : f32} : (tensor<2xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}"""
DIALECT = """
from xdsl.interfaces import HasCanonicalizationPatternsInterface, HasFolderInterface
from xdsl.ir import Dialect
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def
from xdsl.pattern_rewriter import RewritePattern

class Drop(RewritePattern):
    def match_and_rewrite(self, op, rewriter):
        rewriter.replace(op, [], op.operands)

@irdl_op_definition
class CopyOp(IRDLOperation, HasCanonicalizationPatternsInterface):
    name = "toy.copy"
    x, y = operand_def(), result_def()
    get_canonicalization_patterns = classmethod(lambda cls: (Drop(),))

@irdl_op_definition
class ViewOp(IRDLOperation, HasFolderInterface):
    name = "toy.view"
    x, y = operand_def(), result_def()
    def fold(self):
        return [self.x]

TOY = Dialect("toy", [CopyOp, ViewOp])
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The options that run a command outside the checkout, with the example laid out as pip would."""
    site = tmp_path_factory.mktemp("site")
    shutil.copy(EXAMPLE / "tfdialect_swish.py", site)
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    (info := site / "tfdialect_swish-1.0.dist-info").mkdir()
    (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: 1.0\n")
    ((group, entries),) = project["entry-points"].items()
    lines = [f"[{group}]", *(f"{name} = {target}" for name, target in entries.items())]
    (info / "entry_points.txt").write_text("\n".join(lines))
    return {"cwd": tmp_path_factory.mktemp("work"), "env": os.environ | {"PYTHONPATH": str(site)}}


def test_an_installed_op_is_made_inferred_exported_and_run(installed):
    tf_opt("-fuse-swish", "-tf-shape-inference", "-o", "fused.pbtxt", stdin=GATED, **installed)
    saved = (installed["cwd"] / "fused.pbtxt").read_text()
    assert '"Swish"' in saved and "Sigmoid" not in saved and saved.count("DT_FLOAT") == 2
    text = tf_opt("-pass-pipeline=fuse-swish,tf-shape-inference", stdin=GATED, **installed).stdout
    assert '"tf.Swish"(%arg0) : (tensor<2xf32>) -> tensor<2xf32>' in text
    assert "[0.0, 100.0]" in command("tf-run", "--feed", "arg0=[0,100]", stdin=text, **installed).stdout


def test_an_installed_op_verifies_and_folds(installed):
    assert "tf.Swish" not in tf_opt("-canonicalize", stdin=CONSTANT, **installed).stdout
    assert "needs a positive beta" in refusal(stdin=CONSTANT.replace("2.0 :", "-2.0 :"), **installed)


def test_xdsl_opt_finds_it_too(installed):
    assert "tf.Swish" in command("xdsl-opt", "-p", "fuse-swish", stdin=GATED, **installed).stdout


def test_a_file_needs_no_packaging():
    plugin = f"--load-plugin={EXAMPLE / 'tfdialect_swish.py'}"
    done = tf_opt("-fuse-swish", plugin, "--trace-patterns", "--check-semantics", stdin=GATED)
    assert "<stdin>:3:8: remark: fuse-swish: MulByOwnSigmoid rewrote 'tf.Mul'" in done.stderr
    assert "[0.0, 100.0]" in command("tf-run", plugin, "--feed", "arg0=[0,100]", stdin=done.stdout).stdout


def test_the_ops_of_another_dialect_canonicalize(tmp_path):
    (tmp_path / "toy.py").write_text(DIALECT)
    text = """func.func @main(%x: f32) -> f32 {
      %0 = "toy.copy"(%x) : (f32) -> f32
      %1 = "toy.view"(%0) : (f32) -> f32
      return %1 : f32
    }"""
    assert "return %arg0" in tf_opt("--load-plugin", tmp_path / "toy.py", "-canonicalize", stdin=text).stdout


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\n\n1 / 0", r"bad.py:3:0: error: cannot load the plug-in: ZeroDivisionError"),
        ("\ndef", r"bad.py:2:0: error: cannot load the plug-in: SyntaxError"),
        ("import tfdialect\ntfdialect.define('Mfcc')", r"bad.py:2:0: .* op 'Mfcc' is defined twice"),
    ],
)
def test_a_broken_file_gets_a_located_error(tmp_path, source, message):
    (tmp_path / "bad.py").write_text(source)
    with pytest.raises(tfdialect.CompileError, match=message):
        tfdialect.load_plugin(tmp_path / "bad.py")


def test_xdsls_own_passes_run_by_name():
    module = tfdialect.parse(GATED.replace("(%x, %0)", "(%x, %x)"))
    tfdialect.run_passes(module, "xdsl-cse,dce")
    assert "Sigmoid" not in tfdialect.to_text(module)
    with pytest.raises(tfdialect.CompileError, match="needs the option"):
        tfdialect.run_passes(module, "function-persist-arg-names,distribute-stencil")


def test_a_registered_kernel_folds():
    tfdialect.register_kernel("Tripled", lambda x: np.multiply(x, 3))
    module = tfdialect.parse(CONSTANT.replace("Swish", "Tripled"))
    tfdialect.run_passes(module, "canonicalize")
    assert "dense<[0.000000e+00, 3.000000e+02]>" in tfdialect.to_text(module)
