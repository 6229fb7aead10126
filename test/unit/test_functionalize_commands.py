"""Refusals, deep nesting and `--pin`, with no TensorFlow."""

import pytest

import tfdialect
from support.commands import ROOT, refusal, tf_opt
from tfdialect.passes.control_flow.pin import pin

EXAMPLE = ROOT / "examples/old_model.pbtxt"
PASS = "tf-functionalize-control-flow"


def function(lines, fetched):
    return tfdialect.parse(f"""
        func.func @f(%x: tensor<f32>, %p: tensor<i1>, %q: tensor<i1>) -> tensor<f32> {{
          %result = tf_executor.graph {{
            {chr(10).join(lines)}
            tf_executor.fetch {fetched} : tensor<f32>
          }}
          func.return %result : tensor<f32>
        }}""")


def nested_conds(depth):
    lines, value = [], "%x"
    for level in range(depth):
        lines += [
            f'%t{level}:2 = tf_executor.island wraps "tf.IsNan"({value}) : (tensor<f32>) -> tensor<i1>',
            f"%s{level}:3 = tf_executor.Switch {value}, %t{level}#0 : tensor<f32>",
            f'%v{level}:2 = tf_executor.island wraps "tf.Sin"(%s{level}#0) : (tensor<f32>) -> tensor<f32>',
        ]
        value = f"%v{level}#0"
    for level in reversed(range(depth)):
        lines.append(f"%m{level}:3 = tf_executor.Merge {value}, %s{level}#1 : tensor<f32>")
        value = f"%m{level}#0"
    return function(lines, value)


def test_conds_nest_two_hundred_deep():
    tfdialect.run_passes(module := nested_conds(200), PASS)
    assert tfdialect.to_text(module).count('"tf.If"') == 200


def test_nesting_past_the_limit_is_refused():
    with pytest.raises(tfdialect.CompileError, match="nested more than 256 deep"):
        tfdialect.run_passes(nested_conds(300), PASS)


@pytest.mark.parametrize(
    ("line", "fetched", "message"),
    [
        (
            '%m:3 = tf_executor.Merge %a#1, %b#0 : tensor<f32> loc("m")',
            "%m#0",
            "node 'm': two inputs.*then.*else",
        ),
        ("", "%a#1", "node 'a': .* alive only under"),
        ('%e:2 = tf_executor.Exit %x : tensor<f32> loc("e")', "%e#0", "node 'e': this Exit is in no loop"),
    ],
)
def test_a_refusal_names_the_node_and_changes_nothing(line, fetched, message):
    switches = [
        f'%{name}:3 = tf_executor.Switch %x, %{flag} : tensor<f32> loc("{name}")'
        for name, flag in ("ap", "bq")
    ]
    module = function([*switches, line], fetched)
    before = tfdialect.to_text(module)
    with pytest.raises(tfdialect.CompileError, match=message):
        tfdialect.run_passes(module, PASS)
    assert tfdialect.to_text(module) == before


def test_pin_removes_the_branch_that_is_not_taken():
    text = tf_opt(EXAMPLE, "--pin", "is_training:0=False", f"-{PASS}").stdout
    assert '"tf.While"' in text
    assert not [word for word in ("RandomUniform", '"tf.If"', "Switch") if word in text]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"is_trainin": "true"}, "did you mean 'is_training'"),
        ({"is_training": "maybe"}, "'maybe' is not true or false"),
        ({"is_training": "2"}, "'2' is not true or false"),
        ({"x": "[1, 2]"}, r"shape \[2\] does not fit"),
        ({"out": "1"}, "this node is Identity"),
    ],
)
def test_bad_pins(values, message):
    with pytest.raises(tfdialect.CompileError, match=message):
        pin(tfdialect.load(EXAMPLE), values)


def test_a_pin_needs_a_value():
    assert "NAME=VALUE" in refusal(EXAMPLE, "--pin", "is_training")
