"""Functionalization of the hard cases and public models in ../shared."""

import io
import wave

import numpy as np
import pytest

from support.commands import tf_opt
from support.conversion import converted, op_kinds, v1_ops
from support.tensorflow import SHARED, needs_shared, read_graph_def, session

pytestmark = needs_shared
MADE = SHARED / "graphs/made"
FEEDS = [{"x:0": x, "p:0": p} for x in (0.75, -0.5) for p in (True, False)]


def hard_cases():
    lines = (MADE / "expected.tsv").read_text().splitlines()[1:] if MADE.is_dir() else []
    rows = [line.split("\t") for line in lines if not line.startswith(("tpu_", "badly_frozen"))]
    return [pytest.param(name, cells, id=name) for name, *cells in rows]


def public(name):
    return next((SHARED / "graphs/public").glob(f"*/{name}"))


@pytest.mark.parametrize(("name", "cells"), hard_cases())
def test_hard_case(name, cells, tmp_path):
    graph_def = converted(MADE / name, tmp_path)
    assert not v1_ops(graph_def)
    read = "v/read:0" if "VariableV2" in op_kinds(graph_def) else "v/Read/ReadVariableOp:0"
    with session(graph_def) as running:
        for feeds, cell in zip(FEEDS, cells, strict=True):
            out, _, variable = cell.partition(" v=")
            if variable:
                running.run("v/Assign")
            assert running.run("out:0", feeds) == pytest.approx(float(out), abs=1e-5, rel=1e-5)
            assert not variable or running.run(read) == float(variable)


def test_badly_frozen_graph(tmp_path):
    tf_opt(MADE / "badly_frozen.pbtxt", "--pin", "p=false", "--outputs", "out", "-o", tmp_path / "out.pb")
    with session(read_graph_def(tmp_path / "out.pb")) as running:
        assert [running.run("out:0", {"x:0": x}) for x in (0.75, -0.5)] == [3.75, -2.5]


@pytest.mark.parametrize(
    ("name", "flag"), [("vd_cnn.meta", "is_training"), ("dropout/saved_model.pbtxt", "training")]
)
def test_pinned_flag_leaves_no_control_flow(name, flag, tmp_path):
    graph_def = converted(public(name), tmp_path, None, {flag: "false"})
    assert not v1_ops(graph_def) and not {"If", "StatelessIf"}.intersection(op_kinds(graph_def))
    session(graph_def).close()


def same_results(path, folder, fetches, feeds):
    changed = converted(path, folder)
    assert not v1_ops(changed)
    with session(read_graph_def(path)) as before, session(changed) as after:
        expected = before.run(fetches, feeds)
        for found, value in zip(after.run(fetches, feeds), expected, strict=True):
            np.testing.assert_allclose(found, value, rtol=1e-4, atol=1e-4)
    return expected


def test_mtcnn(tmp_path):
    feeds = {
        "input:0": np.random.default_rng(0).uniform(0, 255, (64, 64, 3)),
        "min_size:0": 20,
        "thresholds:0": [0.001, 0.0001, 0.00001],
        "factor:0": 0.7,
    }
    *_, boxes = same_results(public("mtcnn.pb"), tmp_path, ["prob:0", "landmarks:0", "box:0"], feeds)
    assert len(boxes)


@pytest.mark.parametrize("name", ["GRU_S.pb", "CRNN_S.pb"])
def test_keyword_spotter(name, tmp_path):
    samples = np.random.default_rng(0).integers(-9000, 9000, 16000, dtype="<i2")
    with wave.open(sound := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    (scores,) = same_results(public(name), tmp_path, ["labels_softmax:0"], {"wav_data:0": sound.getvalue()})
    assert scores.sum() == pytest.approx(1)
