"""`run` against a Session, before and after functionalization, and against what a TPU would compute."""

import numpy as np
import pytest

import tfdialect
from support.commands import tf_opt
from support.tensorflow import SHARED, needs_shared, read_graph_def, session, tf, v1
from tfdialect.runtime.session import run

MADE, PUBLIC = SHARED / "graphs/made", SHARED / "graphs/public"
ROWS = (MADE / "expected.tsv").read_text().splitlines()[1:] if SHARED.is_dir() else []
FUNCTIONALIZE = "tf-functionalize-control-flow"


def load(graph, folder):
    (folder / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    return tfdialect.load(folder / "graph.pb")


def assert_row(module, row):
    name, *cells = row.split("\t")
    for (x, p), cell in zip([(0.75, True), (0.75, False), (-0.5, True), (-0.5, False)], cells, strict=True):
        out, _, v = cell.partition(" v=")
        options = {"init": ["v/Assign"] * bool(v), "targets": ["effect"] * name.startswith("effect_without")}
        if out == "-":
            with pytest.raises(tfdialect.CompileError, match="not a variable"):
                run(module, {"x": x, "p": p}, "out")
            continue
        results = run(module, {"x": x, "p": p}, ["out", "v"] if v else ["out"], **options)
        np.testing.assert_allclose(list(results.values()), [float(n) for n in (out, v) if n], 1e-5, 1e-6)


@needs_shared
@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.split()[0])
def test_made_graph(row):
    module = tfdialect.load(MADE / row.split()[0])
    assert_row(module, row)
    if not row.startswith("badly_frozen"):  # That one cannot be functionalized.
        tfdialect.run_passes(module, FUNCTIONALIZE)
        assert_row(module, row)


@needs_shared
def test_mtcnn():
    path = PUBLIC / "blaueck+tf-mtcnn/mtcnn.pb"
    # Thresholds this low find faces in noise, so that all three stages have work to do.
    image = tf.image.resize(np.random.default_rng(0).uniform(0, 255, (8, 8, 3)), (60, 60)).numpy()
    feeds = {"input:0": image, "min_size:0": 20, "thresholds:0": [0.01, 0, 0], "factor:0": 0.7}
    fetches = ["prob:0", "landmarks:0", "box:0"]
    expected, module = session(read_graph_def(path)).run(fetches, feeds), tfdialect.load(path)
    assert len(expected[0])
    for passes in [], [FUNCTIONALIZE]:
        tfdialect.run_passes(module, passes)
        for ours, theirs in zip(run(module, feeds, fetches).values(), expected, strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-4)


@pytest.mark.parametrize("version", [1, 2])
def test_gradient_of_a_scan(version, tmp_path):
    """Version 1 uses TensorArrays and stacks, and version 2 TensorLists and optionals."""
    (v1.disable_control_flow_v2 if version == 1 else v1.enable_control_flow_v2)()
    try:
        with tf.Graph().as_default() as graph:
            x = v1.placeholder(tf.float32, [None, 2], "x")
            states = tf.scan(lambda a, b: tf.cond(b[0] > 0, lambda: tf.sin(a) * b, lambda: a + b * b), x)
            fetches = [states.name, tf.gradients(states, x)[0].name]
    finally:
        v1.enable_control_flow_v2()
    feeds = {"x:0": np.random.default_rng(1).uniform(-1, 1, (5, 2))}
    expected = session(graph.as_graph_def()).run(fetches, feeds)
    np.testing.assert_allclose(list(run(load(graph, tmp_path), feeds, fetches).values()), expected, atol=1e-5)


def test_two_replicas_before_and_after_outside_compilation(tmp_path):
    def step(x):
        on_host = v1.tpu.outside_compilation(tf.sin, x)
        return tf.raw_ops.CrossReplicaSum(input=on_host, group_assignment=[[0, 1]]) * x

    with tf.Graph().as_default() as graph:
        inputs = [[v1.placeholder(tf.float32, [2], name)] for name in "ab"]
        fetches = [
            tf.identity(each[0], f"out{n}").name for n, each in enumerate(v1.tpu.replicate(step, inputs))
        ]
    a, b = np.float32([[1, 2], [3, 5]])
    expected = [(np.sin(a) + np.sin(b)) * each for each in (a, b)]
    load(graph, tmp_path)
    for flags in [], ["-tf-graph-extract-outside-compilation"]:
        tf_opt(tmp_path / "graph.pb", *flags, "--check-semantics", "-o", tmp_path / "out.pb")
        results = run(tfdialect.load(tmp_path / "out.pb"), {"a": a, "b": b}, fetches)
        np.testing.assert_allclose(list(results.values()), expected, atol=1e-5)
