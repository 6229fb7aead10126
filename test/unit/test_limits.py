"""Below the stated limits everything works. Past them, refusal is quick, under a cap on memory and time."""

import gzip
import os
import resource

import pytest

from support.commands import command, refusal, tf_opt
from tfdialect.translate import protos

FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }'


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


UNDER_A_CAP = {"preexec_fn": capped, "env": os.environ | {"OPENBLAS_NUM_THREADS": "1"}}


def node(name, op, *inputs, more=FLOAT):
    listed = "".join(f' input: "{each}"' for each in inputs)
    return f'node {{ name: "{name}" op: "{op}"{listed} {more} }}\n'


def placeholder(name, dtype):
    return node(name, "Placeholder", more=f'attr {{ key: "dtype" value {{ type: {dtype} }} }}')


def test_a_chain_of_100_000_nodes(tmp_path):
    graph = protos.new("GraphDef")
    graph.node.add(name="n0", op="Placeholder").attr["dtype"].type = 1
    for index in range(1, 100_000):
        graph.node.add(name=f"n{index}", op="Neg", input=[f"n{index - 1}"]).attr["T"].type = 1
    (tmp_path / "chain.pb").write_bytes(graph.SerializeToString())
    tf_opt(tmp_path / "chain.pb", "-tf-functionalize-control-flow", "-o", tmp_path / "out.pb")
    written = type(graph).FromString((tmp_path / "out.pb").read_bytes())
    assert [(each.name, each.input) for each in written.node] == [
        (each.name, each.input) for each in graph.node
    ]


def test_a_case_of_200_branches(tmp_path):
    """As `tf.case` builds it: each cond is in the else branch of the one before. Branch n gives x + n."""
    count, integer = 200, 'attr { key: "T" value { type: DT_INT32 } }'
    text, x = placeholder("x", "DT_INT32"), "x"
    for n in range(count):
        value = f'attr {{ key: "value" value {{ tensor {{ dtype: DT_INT32 int_val: {n} }} }} }}'
        text += node(f"n{n}", "Const", more=f'attr {{ key: "dtype" value {{ type: DT_INT32 }} }} {value}')
        text += node(f"is{n}", "Equal", x, f"n{n}", more=integer)
        text += node(f"switch{n}", "Switch", x, f"is{n}", more=integer)
        text += node(f"then{n}", "AddV2", f"switch{n}:1", f"n{n}", more=integer)
        x = f"switch{n}"
    for n in reversed(range(count)):
        text += node(
            f"merge{n}", "Merge", x, f"then{n}", more=f'{integer} attr {{ key: "N" value {{ i: 2 }} }}'
        )
        x = f"merge{n}"
    (tmp_path / "case.pbtxt").write_text(text)
    passes = "-tf-functionalize-control-flow", "-tf-standard-pipeline=enable-inliner"
    regions = "-tf-functional-control-flow-to-regions", "-inline", "-mlir-print-debuginfo"
    tf_opt(tmp_path / "case.pbtxt", *passes, *regions, "-o", tmp_path / "case.mlir")
    assert (tmp_path / "case.mlir").read_text().count("tf.IfRegion") == count
    tf_opt(tmp_path / "case.mlir", "-o", tmp_path / "case.pb")
    for name in "case.mlir", "case.pb":
        assert "398" in command("tf-run", tmp_path / name, "--feed", "x=199", "--fetch", "merge0").stdout


def test_a_file_over_2_gb(tmp_path):
    with (tmp_path / "huge.pb").open("wb") as file:
        file.truncate(2**31)
    assert "2 GB" in refusal(tmp_path / "huge.pb", **UNDER_A_CAP)


def test_a_file_that_decompresses_to_over_2_gb(tmp_path):
    (tmp_path / "bomb.pbtxt.gz").write_bytes(gzip.compress(b" " * 2**24) * 130)
    assert "2 GB" in refusal(tmp_path / "bomb.pbtxt.gz", **UNDER_A_CAP)


HUGE = "tensor<100000x100000x1000xf32>"
SPLAT = f"""func.func @main() -> {HUGE} {{
  %ones = "tf.Const"() {{value = dense<1.0> : {HUGE}}} : () -> {HUGE}
  %sines = "tf.Sin"(%ones) : ({HUGE}) -> {HUGE}
  return %sines : {HUGE}
}}"""


@pytest.mark.parametrize("output", ["out.mlir", "out.pb"])
def test_a_huge_splat_stays_small(tmp_path, output):
    tf_opt("-tf-standard-pipeline", "-o", tmp_path / output, stdin=SPLAT, **UNDER_A_CAP)
    assert (tmp_path / output).stat().st_size < 2000
    assert HUGE in tf_opt(tmp_path / output, **UNDER_A_CAP).stdout


def test_expanding_a_huge_splat_is_refused(tmp_path):
    (tmp_path / "splat.mlir").write_text(SPLAT)
    assert "limit" in refusal(
        tmp_path / "splat.mlir", "-o", tmp_path / "out.npz", name="tf-run", **UNDER_A_CAP
    )
    assert not (tmp_path / "out.npz").exists()
