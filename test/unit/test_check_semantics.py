"""`--check-semantics` catches faulty passes, lets sound ones through, and says what it could not run."""

from dataclasses import dataclass

import pytest

import tfdialect
from support.commands import tf_opt
from tfdialect.passes.base import Pass
from tfdialect.passes.manager import run_passes
from tfdialect.tools.features.check_semantics import checking

TYPES = "!f = tensor<f32>\n!i = tensor<i32>\n!b = tensor<i1>\n!r = tensor<!tf_type.resource<tensor<f32>>>\n"


@dataclass(frozen=True)
class Become(Pass):
    """Stands for a pass that turns its input into `text`."""

    name = "planted"
    text: str = ""

    def run(self, module):
        module.body.erase_block(0, safe_erase=False)
        tfdialect.parse(TYPES + self.text).body.move_blocks(module.body)


def check(text, old, new):
    assert old in text
    run_passes(tfdialect.parse(TYPES + text), [Become(text.replace(old, new))], [checking])


BRANCH = """func.func @main(%p: !b, %x: !f) -> !f {
  %0 = "tf.If"(%p, %x) {then_branch = @a, else_branch = @b, is_stateless = true} : (!b, !f) -> !f
  return %0 : !f
}
func.func private @a(%x: !f) -> !f {
  %0 = "tf.A"(%x) : (!f) -> !f
  return %0 : !f
}
func.func private @b(%x: !f) -> !f {
  return %x : !f
}"""
LOOP = """func.func @main(%n: !i) -> !i {
  %one = "tf.Const"() {value = dense<1> : !i} : () -> !i
  %0 = "tf.WhileRegion"(%one) ({
  ^bb0(%i: !i):
    %go = "tf.Less"(%i, %n) : (!i, !i) -> !b
    "tf.Yield"(%go) : (!b) -> ()
  }, {
  ^bb0(%i: !i):
    %next = "tf.AddV2"(%i, %one) : (!i, !i) -> !i
    "tf.Yield"(%next) : (!i) -> ()
  }) {is_stateless = true} : (!i) -> !i
  return %0 : !i
}"""
A, B = '"tf.A"(%x) : (!f) -> ()\n', '"tf.B"(%x) : (!f) -> ()\n'
SET_X, SET_Y, SET_OTHER = (
    f'"tf.AssignVariableOp"({each}) : (!r, !f) -> ()\n' for each in ("%v, %x", "%v, %y", "%w, %x")
)
EFFECTS = f"func.func @main(%v: !r, %w: !r, %x: !f, %y: !f) {{\n{A}{B}{SET_X}{SET_Y}{SET_OTHER} return\n}}"
GRAPH = f"""func.func @main(%v: !r, %x: !f, %y: !f) {{
  tf_executor.graph {{
    %a = tf_executor.island wraps {A} %b = tf_executor.island(%a) wraps {B}
    %c = tf_executor.island wraps {SET_X} %d = tf_executor.island(%c) wraps {SET_Y}
    tf_executor.fetch %a, %b, %c, %d : {", ".join(["!tf_executor.control"] * 4)}
  }}
  return
}}"""
DRAW = '"tf.RandomUniform"(%shape) : (tensor<1xi32>) -> tensor<?xf32> loc("noise")\n'
RANDOM = f"""func.func @main() -> (tensor<?xf32>, tensor<?xf32>) {{
  %shape = "tf.Const"() {{value = dense<3> : tensor<1xi32>}} : () -> tensor<1xi32>
  %0 = {DRAW} return %0, %0 : tensor<?xf32>, tensor<?xf32>
}}"""
OPEN = """func.func @main() {
  tf_executor.graph {
    %x, %c = tf_executor.island wraps "tf.Placeholder"() : () -> !f loc("x")
    %y, %d = tf_executor.island wraps "tf.Sin"(%x) : (!f) -> !f loc("y")
    tf_executor.fetch
  }
  return
}"""
CLOSED = """func.func @main(%x: !f) -> !f attributes {tf.entry_function = {inputs = "x", outputs = "y:0"}} {
  %y = "tf.Sin"(%x) : (!f) -> !f
  return %y : !f
}"""

REF = "tensor<!tf_type.f32ref>"
VIEW = f"""func.func @main(%x: !f) -> (!f, !f) {{
  %v = "tf.VariableV2"() {{shape = #tf_type.shape<>}} : () -> {REF} loc("v")
  %view = "tf.Identity"(%v) : ({REF}) -> !f
  %a = "tf.Neg"(%view) : (!f) -> !f
  %0 = "tf.AssignAdd"(%v, %x) : ({REF}, !f) -> {REF}
  %b = "tf.Neg"(%view) : (!f) -> !f
  return %a, %b : !f, !f
}}"""
CHECKS = {
    "EnsureShape": '%0 = "tf.EnsureShape"(%x) {shape = #tf_type.shape<5>} : (tensor<?xf32>) -> tensor<5xf32>',
    "Abort": '"tf.Abort"() : () -> ()',
}
CHECKED = "func.func @main(%x: tensor<?xf32>) {{\n {}\n return }}"
FETCHES = """func.func @main(%x: !f) -> (!f, !f) attributes {
    tf.entry_function = {inputs = "x", outputs = "a:0,b:0"}, tf.separate_fetches} {
  %a = "tf.Sin"(%x) : (!f) -> !f loc("a")
  %b = "tf.Cos"(%x) : (!f) -> !f loc("b")
  "tf.PrintV2"(%text) {_fetched_by = "a"} : (tensor<!tf_type.string>) -> () loc("print")
  return %a, %b : !f, !f
}""".replace("  %a =", '  %text = "tf.AsString"(%x) : (!f) -> tensor<!tf_type.string>\n  %a =')

FAULTS = {
    "two reads of a view merged": (VIEW, "%a, %b :", "%a, %a :", "'result #1' is"),
    **{f"a dropped {kind}": (CHECKED.format(op), op, "", "fails before") for kind, op in CHECKS.items()},
    "an effect added to a fetch": (FETCHES, 'by = "a"', 'by = "a,b"', "runs 0 times before, and 1 after"),
    "swapped branches": (BRANCH, "@a, else_branch = @b", "@b, else_branch = @a", "'result #0' is .* before"),
    "a dropped effect": (EFFECTS, B, "", r"tf.B\(.*\) runs 1 times before, and 0 after"),
    "two writes reordered": (EFFECTS, SET_X + SET_Y, SET_Y + SET_X, "variable 'input arg0' is"),
    "two effects reordered": (EFFECTS, A + B, B + A, "tf.A ran before tf.B, and now runs after it"),
    "one iteration too many": (LOOP, "tf.Less", "tf.LessEqual", "'result #0' is"),
    "an endless loop": (LOOP, "tf.AddV2", "tf.Mul", "fails after.*steps"),
    "a lost edge between effects": (GRAPH, "island(%a)", "island", "in no order"),
    "a lost edge between writes": (GRAPH, "island(%c)", "island", "no longer ordered"),
    "a copied random op": (RANDOM, "return %0, %0", f"%1 = {DRAW} return %0, %1", "'result #1' is"),
    "a wrong shape": (RANDOM, "tensor<?xf32>", "tensor<4xf32>", r"gives shape \[3\]"),
    "a named node": (OPEN, "tf.Sin", "tf.Cos", "'y' is"),
    "a named result": (OPEN, OPEN, CLOSED.replace("Sin", "Cos"), "'y:0' is"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_fault_is_caught(fault):
    *edit, message = FAULTS[fault]
    with pytest.raises(
        tfdialect.CompileError, match=f"(?s)pass 'planted' changed what @main .*{message}.*with "
    ):
        check(*edit)


EMPTY = '"tf.Empty"(%i) {init = true} : (tensor<1xi32>) -> tensor<1xf32>'
IN_PLACE = f"""func.func @main(%i: tensor<1xi32>, %x: tensor<1xf32>) -> tensor<1xf32> {{
  %0 = {EMPTY}
  %1 = "tf.InplaceAdd"(%0, %i, %x) : (tensor<1xf32>, tensor<1xi32>, tensor<1xf32>) -> tensor<1xf32>
  return %1 : tensor<1xf32>
}}"""
ARRAY = """!a = tensor<2x!tf_type.resource>
func.func @main(%n: !i) -> !a {
  %0 = "tf.LegacyCall"(%n) {f = @make} : (!i) -> !a
  return %0 : !a
}
func.func private @make(%n: !i) -> !a {
  %0:2 = "tf.TensorArrayV3"(%n) {dtype = f32} : (!i) -> (!a, !f)
  return %0#0 : !a
}"""
FRAME = """func.func @main(%x: !f) {
  tf_executor.graph {
    %in, %c = tf_executor.Enter %x frame "loop" : !f
    %one, %d = tf_executor.island(%c) wraps "tf.Const"() {value = dense<1.0> : !f} : () -> !f
    %sum, %e = tf_executor.island wraps "tf.AddV2"(%in, %one) : (!f, !f) -> !f
    tf_executor.fetch
  }
  return
}"""
HAZARDS = {
    "writes into a constant": (
        IN_PLACE,
        EMPTY,
        '"tf.Const"() {value = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>',
    ),
    "dies on return": (ARRAY, "LegacyCall", "StatefulPartitionedCall"),
    "frame 'loop'": (FRAME, "island(%c)", "island"),
}


@pytest.mark.parametrize("message", HAZARDS)
def test_what_only_tensorflow_would_show_is_caught(message):
    with pytest.raises(tfdialect.CompileError, match=f"(?s)TensorFlow would not run.*{message}"):
        check(*HAZARDS[message])


SIDE_BY_SIDE = (
    f'"tf_device.parallel_execute"() ({{ {B} tf_device.return }}, {{ {A} tf_device.return }}) : () -> ()\n'
)


@pytest.mark.parametrize(
    "edit",
    [
        (EFFECTS, SET_Y + SET_OTHER, SET_OTHER + SET_Y),
        (EFFECTS, SET_X, ""),
        (EFFECTS, A + B, SIDE_BY_SIDE),
        (BRANCH, "@a", "@renamed"),
        (RANDOM, "%0 =", '"tf.NoOp"() : () -> ()\n%0 ='),
        (OPEN, OPEN, CLOSED),
    ],
)
def test_sound_change_passes(edit, capsys):
    check(*edit)
    assert " 0 not checked" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (
            (LOOP.replace("tf.Less", "tf.Equal").replace("(%i, %n)", "(%i, %i)"), "AddV2", "Add"),
            "does not end",
        ),
        ((LOOP, "%n: !i", "%n: !i, %more: !i"), "changed its signature"),
        ((CLOSED.replace("Sin", "RiscCos"), "RiscCos", "RiscExp"), "tf.RiscCos, which has no kernel"),
    ],
)
def test_what_cannot_be_run_is_not_counted(edit, reason, capsys):
    check(*edit)
    report = capsys.readouterr().err
    assert reason in report and "0 checked, 1 not checked" in report


def test_flag():
    done = tf_opt("-tf-functional-control-flow-to-regions", "--check-semantics", stdin=TYPES + BRANCH)
    assert "tf.IfRegion" in done.stdout and " 0 not checked" in done.stderr
