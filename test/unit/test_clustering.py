"""Auto-clustering on random graphs, its mechanism, its reports, and the checker that judges it."""

import json
import os
import random

import numpy as np
import pytest

import tfdialect
from support.cluster_checker import clusters_of, faults
from support.clustering import FEEDS, FLOAT, MARK, clustered, random_graph
from support.commands import ROOT, refusal, tf_opt
from support.graphs import graph_def, node
from tfdialect.passes.clustering.candidates import MAX_CALL_DEPTH
from tfdialect.passes.clustering.contraction import ContractibleGraph

SEEDS = range(int(os.environ.get("TFDIALECT_SEEDS", 20)))
MODEL = ROOT / "examples/old_model.pbtxt"
ALL_SIZES = f"-{MARK}=min-cluster-size=1"


@pytest.mark.parametrize("seed", SEEDS)
def test_random_graph(seed, tmp_path):
    options = ["min-cluster-size=1", "", "max-cluster-size=6 min-cluster-size=2"][seed % 3]
    marked, called = clustered(random_graph(seed), tmp_path, options)
    assert clusters_of(marked) and not clusters_of(called)
    assert faults(marked) == []
    before, after = (tfdialect.load(tmp_path / name) for name in ("in.pb", "called.pb"))
    for feeds in FEEDS:
        expected, found = (tfdialect.run(each, feeds, ["out:0"], init=["init"]) for each in (before, after))
        np.testing.assert_allclose(found["out:0"], expected["out:0"], rtol=1e-6)


@pytest.mark.parametrize("seed", range(30))
def test_an_edge_contracts_exactly_when_no_other_path_joins_its_ends(seed):
    dice = random.Random(seed)
    edges = [(a, b) for b in range(30) for a in range(b) if dice.random() < 0.12]
    graph = ContractibleGraph([[a for a, b in edges if b == vertex] for vertex in range(30)])
    for edge in dice.sample(edges, len(edges)):
        source, target = map(graph.find, edge)
        if source != target:
            others = {(graph.find(a), graph.find(b)) for a, b in edges} - {(source, target)}
            reached = [source]
            for vertex in reached:
                reached += {b for a, b in others if a == vertex and b not in reached}
            assert graph.contract(source, target) == (target not in reached)


def planted(*members):
    """A graph with something for each rule to catch, and one cluster of `members`."""
    graph = graph_def(
        node("x", "Placeholder")
        + node("a", "Neg", "x")
        + node("b", "Neg", "a")
        + node("c", "Neg", "b")
        + node("gpu", "Neg", "a").replace("op:", 'device: "/gpu:0" op:')
        + node("switch", "Switch", "a", "x")
        + node("no", "Neg", "switch")
        + node("yes", "Neg", "switch:1")
        + node("either", "Merge", "no", "yes")
        + node("after", "Neg", "either")
        + node("beside", "Neg", "x")
        + node("read", "ReadVariableOp", "x")
        + node("write", "AssignVariableOp", "x", "read")
        + node("wait", "NoOp", "^write")
        + node("reread", "ReadVariableOp", "x", "^wait")
        + node("enter", "Enter", "x", frame_name='s: "loop"')
        + node("late", "Enter", "c", frame_name='s: "loop"')
        + node("inner", "Neg", "enter")
        + node("exit", "Exit", "inner")
        + node("result", "Neg", "exit")
    )
    for each in graph.node:
        if each.name in members:
            each.attr["_XlaCluster"].s = b"cluster"
    return graph


@pytest.mark.parametrize(
    ("members", "kinds"),
    [
        ("a b c", []),
        ("after beside", []),
        ("read write wait", []),
        ("a c", ["cycle"]),
        ("c result", ["cycle"]),
        ("a gpu", ["device"]),
        ("yes no", ["deadness"]),
        ("yes beside", ["deadness"]),
        ("inner beside", ["frame"]),
        ("write wait reread", ["resource order"]),
        ("a switch", ["control flow"]),
    ],
)
def test_the_checker_finds_planted_faults(members, kinds):
    assert [fault.split(":")[0] for fault in faults(planted(*members.split()))] == kinds


@pytest.mark.parametrize("depth", [MAX_CALL_DEPTH, MAX_CALL_DEPTH + 1])
def test_calls_are_followed_to_a_limit(depth, tmp_path):
    graph = graph_def(node("x", "Placeholder", dtype=FLOAT) + node("call", "f0", "x"))
    for index in range(depth):
        function = graph.library.function.add(ret={"y": "inner:y:0"})
        function.signature.name = f"f{index}"
        function.signature.input_arg.add(name="x", type=1)
        function.signature.output_arg.add(name="y", type=1)
        inner = (
            node("inner", f"f{index + 1}", "x") if index + 1 < depth else node("inner", "Neg", "x", T=FLOAT)
        )
        function.node_def.extend(graph_def(inner).node)
    marked, _ = clustered(graph, tmp_path, "min-cluster-size=1")
    assert ("call" in clusters_of(marked)) == (depth <= MAX_CALL_DEPTH)


def test_an_initializer_does_not_come_to_need_its_own_variable(tmp_path):
    graph = graph_def(
        node("v", "VarHandleOp", dtype=FLOAT, shape="shape {}")
        + node("one", "Const", dtype=FLOAT, value="tensor { dtype: DT_FLOAT float_val: 1 }")
        + node("start", "Neg", "one", T=FLOAT)
        + node("init", "AssignVariableOp", "v", "start", dtype=FLOAT)
        + node("read", "ReadVariableOp", "v", dtype=FLOAT)
        + node("out", "Mul", "read", "start", T=FLOAT)
    )
    marked, _ = clustered(graph, tmp_path)
    assert len(clusters_of(marked)) == 5
    assert tfdialect.run(tfdialect.load(tmp_path / "called.pb"), {}, ["out:0"], init=["init"])["out:0"] == 1


def test_the_same_graph_gives_the_same_bytes(tmp_path):
    (tmp_path / "in.pb").write_bytes(random_graph(1, 80).SerializeToString())
    flags = tmp_path / "in.pb", ALL_SIZES, "-tf-xla-encapsulate-clusters"
    assert len({tf_opt(*flags, env=os.environ | {"PYTHONHASHSEED": seed}).stdout for seed in "12"}) == 1


def test_the_json_report_has_every_node_once_and_agrees_with_the_marks(tmp_path):
    done = tf_opt("--cluster-report=json", MODEL, ALL_SIZES, "--explain", "x", "-o", tmp_path / "out.pbtxt")
    report, marked = json.loads(done.stdout), graph_def((tmp_path / "out.pbtxt").read_text())
    groups = [*report["clusters"].values(), *report["unclustered"].values()]
    assert sorted(name for group in groups for name in group["nodes"]) == sorted(n.name for n in marked.node)
    assert all(group["size"] == len(group["nodes"]) == sum(group["ops"].values()) for group in groups)
    assert {n: name for name, group in report["clusters"].items() for n in group["nodes"]} == clusters_of(
        marked
    )
    assert report["explanations"] == ["'x' (Placeholder) is in no cluster: an input, which may be fed"]


def test_saving_marks_warns_of_several_outputs(tmp_path):
    (source := tmp_path / "in.pb").write_bytes(random_graph(0).SerializeToString())
    assert "different sets of fetches" in tf_opt(source, ALL_SIZES, "-o", tmp_path / "out.pb").stderr
    assert not tf_opt(source, ALL_SIZES, "-tf-xla-encapsulate-clusters", "-o", tmp_path / "out.pb").stderr


def test_the_report_flag_does_not_take_the_file_for_its_value():
    assert tf_opt("--cluster-report", MODEL).stdout.startswith("Clustered: 0 of 31 nodes, in 0 clusters\n")


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--explain=dropout/Flor", "there is no node 'dropout/Flor'"),
        ("--explain=x,x,x", "one node, or of two"),
        ("--cluster-report=xml", "'xml'"),
        (f"-{MARK}=exclude-ops=Tanhh", "TensorFlow has no op 'Tanhh'"),
        (f"-{MARK}=jit-level=3", "jit-level must be -1, 0, 1 or 2"),
        (f"-{MARK}=max-cluster-size=0", "max-cluster-size must be at least 1"),
    ],
)
def test_refusals(flag, message):
    assert message in refusal(MODEL, flag)
