"""Graphs go to plain functions, to regions and back to a GraphDef, and give the same results in TensorFlow.

TFDIALECT_SEEDS sets how many random programs are tried.
"""

import os

import numpy as np
import pytest

import tfdialect
from support.random_programs import differences, random_program
from support.tensorflow import SHARED, needs_shared, read_graph_def, session, tf
from tfdialect.ir.node_names import MAIN, EntryNames
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk

THROUGH_REGIONS = (
    "tf-functionalize-control-flow,tf-executor-to-functional-conversion,"
    "tf-functional-control-flow-to-regions,inline{default-pipeline=''},cse"
)
MODELS = [path for name in ("mtcnn", "GRU_S", "CRNN_S") for path in SHARED.glob(f"graphs/public/*/{name}.pb")]
FEEDS = {
    "input:0": np.random.default_rng(0).uniform(0, 255, (48, 48, 3)),
    "min_size:0": 20,
    "factor:0": 0.7,
    "thresholds:0": [0.0, 0.0, 0.0],
    "wav_data:0": tf.audio.encode_wav(np.sin(np.arange(16000, dtype=np.float32) / 9)[:, None], 16000).numpy(),
}


def round_trip(source, passes, tmp_path):
    """The names of the inputs and outputs, the ops that there were on the way, and the new graph."""
    module = tfdialect.load(source)
    tfdialect.run_passes(module, passes)
    names, kinds = EntryNames.of(SymbolTable(module).get(MAIN)), {op.name for op in walk(module)}
    tfdialect.save(module, tmp_path / "out.pb")
    return names, kinds, read_graph_def(tmp_path / "out.pb")


@needs_shared
@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_model(path, tmp_path):
    names, kinds, graph_def = round_trip(path, THROUGH_REGIONS, tmp_path)
    assert "tf.WhileRegion" in kinds and "tf_executor.graph" not in kinds and names.outputs
    feeds = {f"{name}:0": FEEDS[f"{name}:0"] for name in names.inputs}
    with session(read_graph_def(path)) as before, session(graph_def) as after:
        for found, wanted in zip(
            after.run(names.outputs, feeds), before.run(names.outputs, feeds), strict=True
        ):
            np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=1e-5, strict=True)


@pytest.mark.parametrize("seed", range(int(os.environ.get("TFDIALECT_SEEDS", "3"))))
def test_random_program(seed, tmp_path):
    program = random_program(seed)
    (tmp_path / "in.pb").write_bytes(program.graph_def.SerializeToString())
    for passes in THROUGH_REGIONS, "tf-functionalize-control-flow,tf-executor-island-coarsening":
        assert not differences(program, round_trip(tmp_path / "in.pb", passes, tmp_path)[2])
