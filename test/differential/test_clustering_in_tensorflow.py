"""Clustered graphs give the same values in TensorFlow, and XLA computes them. TFDIALECT_SEEDS runs more."""

import io
import os
import wave

import numpy as np
import pytest

import tfdialect
from support import clustering
from support.cluster_checker import clusters_of, faults
from support.clustering import FEEDS, random_graph
from support.commands import ROOT
from support.random_programs import differences, random_program, random_switches
from support.tensorflow import SHARED, needs_shared, read_graph_def
from support.xla_sessions import Traced

MORE_SEEDS = int(os.environ.get("TFDIALECT_SEEDS", 0))
slow = pytest.mark.skipif(not MORE_SEEDS, reason="slow; set TFDIALECT_SEEDS")


def clustered(source, folder, options=""):
    """As TensorFlow's own messages."""
    clustering.clustered(source, folder, options)
    return [read_graph_def(folder / name) for name in ("marked.pb", "called.pb")]


def without_marks_before(graph_def, *names):
    """A session must need each marked cluster for one set of fetches only, so unmark what the others need."""
    nodes, pending = {node.name: node for node in graph_def.node}, list(names)
    while pending:
        if (node := nodes.pop(pending.pop().lstrip("^").split(":")[0], None)) is not None:
            pending += node.input
            node.attr.pop("_XlaCluster", None)
    return graph_def


def public(name):
    return next((SHARED / "graphs/public").glob(f"*/{name}"))


@pytest.mark.parametrize("generate", [random_program, random_switches])
@pytest.mark.parametrize("seed", range(MORE_SEEDS or 4))
def test_random_program(seed, generate, tmp_path):
    program = generate(seed)
    marked, called = clustered(program.graph_def, tmp_path, f"min-cluster-size={2 + seed % 3}")
    assert faults(marked) == []
    if MORE_SEEDS or seed == 0:
        assert (
            differences(program, without_marks_before(marked, "init", *program.variables), alone=False) == []
        )
        assert differences(program, called) == []


@pytest.mark.parametrize("seed", range(MORE_SEEDS or 2))
def test_random_graph_with_variables(seed, tmp_path):
    marked, called = clustered(random_graph(seed, 25), tmp_path, "min-cluster-size=2")
    graphs = without_marks_before(marked, "init"), called
    sessions = [Traced(each) for each in (read_graph_def(tmp_path / "in.pb"), *graphs)]
    for each in sessions:
        each.run("init")
    for feeds in FEEDS:
        expected, *found = (each.run("out:0", feeds) for each in sessions)
        np.testing.assert_allclose(found, [expected] * 2, rtol=1e-4, atol=1e-4)
    assert [bool(each.compiled) for each in sessions] == [False, True, True]


def test_the_trace_shows_a_call_that_is_not_compiled(tmp_path):
    _, called = clustered(ROOT / "examples/old_model.pbtxt", tmp_path, "min-cluster-size=1")
    for each in [*called.node, *called.library.function]:
        if "_XlaMustCompile" in each.attr:
            del each.attr["_XlaMustCompile"]
    traced = Traced(called)
    traced.calls = {node.name for node in called.node if node.op == "PartitionedCall"}
    traced.run("out:0", {"x:0": [1, 2, 9], "is_training:0": False})
    assert traced.calls and not traced.compiled


def sound():
    with wave.open(data := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(np.random.default_rng(0).integers(-9000, 9000, 16000, dtype="<i2").tobytes())
    return {"wav_data:0": data.getvalue()}


def noise(*shape):
    return np.random.default_rng(0).uniform(0, 1, shape)


def face():
    return {
        "input:0": 255 * noise(64, 64, 3),
        "min_size:0": 30,
        "thresholds:0": [1e-3, 1e-4, 1e-5],
        "factor:0": 0.5,
    }


@needs_shared
@pytest.mark.parametrize(
    ("name", "make_feeds", "fetches"),
    [
        ("GRU_S.pb", sound, ["labels_softmax:0"]),
        ("DS_CNN_S.pb", sound, ["labels_softmax:0"]),
        ("primitive_gru_dynamic.pb", lambda: {"input:0": noise(3, 2, 6)}, ["output:0"]),
        pytest.param("mtcnn.pb", face, ["prob:0", "landmarks:0", "box:0"], marks=slow),
        pytest.param(
            "mobilenet_v2_small_graph_opt.pb",
            lambda: {"image:0": 255 * noise(1, 64, 64, 3)},
            ["Openpose/concat_stage7:0"],
            marks=slow,
        ),
    ],
)
def test_public_model(name, make_feeds, fetches, tmp_path):
    feeds, (marked, called) = make_feeds(), clustered(public(name), tmp_path)
    original = Traced(read_graph_def(public(name)))
    expected = original.run(fetches, feeds)
    assert faults(marked) == [] and all(value.size for value in expected)
    sessions = Traced(marked), Traced(called)
    results = [each.run(fetches, feeds) for each in sessions]
    assert [len(each.compiled) for each in sessions] == [len(set(clusters_of(marked).values()))] * 2
    if make_feeds is sound:  # The interpreter has no kernels for audio.
        feeds = {"Mfcc:0": original.run("Mfcc:0", feeds)}
    results.append(tfdialect.run(tfdialect.load(tmp_path / "called.pb"), feeds, fetches).values())
    for values in results:
        for found, value in zip(values, expected, strict=True):
            np.testing.assert_allclose(found, value, rtol=1e-3, atol=1e-4)


@needs_shared
@pytest.mark.parametrize(
    ("name", "nodes_in_tensorflow", "clusters_in_tensorflow"),
    [
        ("GRU_S.pb", 31, 2),
        ("DS_CNN_S.pb", 148, 1),
        ("primitive_gru_dynamic.pb", 170, 3),
        ("mtcnn.pb", 425, 10),
        pytest.param("mobilenet_v2_small_graph_opt.pb", 915, 1, marks=slow),
        pytest.param("keras_imagenet_main.pbtxt", 2247, 2, marks=slow),
        pytest.param("keras_imagenet_main_graph_mode.pbtxt", 1914, 1, marks=slow),
        pytest.param("opens2s_gnmt_mixed_precision.pbtxt.gz", 2345, 32, marks=slow),
    ],
)
def test_as_much_is_clustered_as_in_tensorflow(name, nodes_in_tensorflow, clusters_in_tensorflow, tmp_path):
    marked, _ = clustered(public(name), tmp_path)
    clusters = clusters_of(marked)
    assert len(clusters) >= 0.98 * nodes_in_tensorflow
    assert len(set(clusters.values())) <= 1.1 * clusters_in_tensorflow
    assert faults(marked) == []
