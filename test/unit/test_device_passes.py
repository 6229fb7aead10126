"""Random placed programs with variables keep their meaning through the passes that form and undo launches."""

import random

import pytest

import tfdialect
from tfdialect.passes.manager import run_passes
from tfdialect.passes.pipeline_text import parse_pipeline
from tfdialect.tools.features.check_semantics import checking

T = "tensor<2xi32>"
V = f"tensor<!tf_type.resource<{T}>>"


def random_program(rng):
    values, lines = ["%x"], []
    for index in range(25):
        device = rng.choice(["", '{device = "/gpu:0"}', '{device = "/gpu:1"}'])
        variable, a, b = rng.choice(["%u", "%v"]), rng.choice(values), rng.choice(values)
        kind = rng.choice(["Sub", "AddV2", "ReadVariableOp", "AssignVariableOp"])
        if kind == "AssignVariableOp":
            lines.append(f'"tf.{kind}"({variable}, {a}) {device} : ({V}, {T}) -> ()')
            continue
        operands, operand_types = (variable, V) if kind == "ReadVariableOp" else (f"{a}, {b}", f"{T}, {T}")
        lines.append(f'%r{index} = "tf.{kind}"({operands}) {device} : ({operand_types}) -> {T}')
        values.append(f"%r{index}")
    results = ", ".join([T] * len(values))
    lines.append(f"return {', '.join(values)} : {results}")
    return f"func.func @main(%x: {T}, %u: {V}, %v: {V}) -> ({results}) {{\n" + "\n".join(lines) + "\n}"


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize(
    "then",
    ["tf-launch-to-device-attribute", "tf-device-launch-outlining,tf-device-convert-launch-func-to-tf-call"],
)
def test_launches_keep_results_and_effects(seed, then, capsys):
    module = tfdialect.parse(random_program(random.Random(seed)))
    steps = parse_pipeline(f"tf-device-cluster-formation,{then}")
    run_passes(module, steps, [checking])
    assert capsys.readouterr().err.count("1 checked, 0 not checked") == len(steps)
    assert "tf_device" not in tfdialect.to_text(module)
