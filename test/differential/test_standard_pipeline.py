"""A graph gives the same results in TensorFlow, under the same names, after `-tf-standard-pipeline`."""

import numpy as np
import pytest

import tfdialect
from support.commands import ROOT
from support.tensorflow import SHARED, needs_shared, read_graph_def, session, tf, v1
from tfdialect.ir.node_names import MAIN, EntryNames
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk

PUBLIC = SHARED / "graphs/public"
FROZEN = [*PUBLIC.glob("deeplearning4j*/*.pb"), *PUBLIC.glob("ARM*/*.pb"), *PUBLIC.glob("onnx*/*.pb")]
FROZEN += [*PUBLIC.glob("blaueck*/*.pb"), *PUBLIC.glob("ildoonet*/*.pb")]
FROZEN = [path for path in FROZEN if path.stem != "max_lstm"]  # Its variables have no values.
FEEDS = {
    "input": np.random.default_rng(0).uniform(0, 255, (48, 48, 3)),
    "keep_prob": 1.0,
    "min_size": 20,
    "factor": 0.7,
    "thresholds": [0.0, 0.0, 0.0],
    "wav_data": tf.audio.encode_wav(np.sin(np.arange(16000, dtype=np.float32) / 9)[:, None], 16000).numpy(),
}


def cleaned(source, tmp_path, options=""):
    """The new graph, and the names of its outputs."""
    module = tfdialect.load(source)
    tfdialect.run_passes(module, ["tf-functionalize-control-flow", f"tf-standard-pipeline{options}"])
    assert not any(op.name.startswith("tf_executor.") for op in walk(module))
    tfdialect.save(module, tmp_path / "out.pb")
    return read_graph_def(tmp_path / "out.pb"), list(EntryNames.of(SymbolTable(module).get(MAIN)).outputs)


def feeds_of(graph, mtcnn):
    rng, feeds = np.random.default_rng(1), {}
    for op in graph.get_operations():
        if op.type == "Placeholder":
            (tensor,) = op.outputs
            dims = [32 if size is None else size for size in tensor.shape.as_list()] if tensor.shape else []
            is_given = op.name in FEEDS and (mtcnn or op.name != "input")
            feeds[tensor.name] = (
                FEEDS[op.name] if is_given else rng.uniform(1, 4, dims).astype(tensor.dtype.name)
            )
    return feeds


@needs_shared
@pytest.mark.parametrize("path", sorted(FROZEN), ids=lambda path: path.name)
def test_public_graph(path, tmp_path):
    graph_def, outputs = cleaned(path, tmp_path)
    with session(read_graph_def(path)) as before, session(graph_def) as after:
        feeds = feeds_of(before.graph, mtcnn=path.stem == "mtcnn")
        assert outputs
        for found, wanted in zip(after.run(outputs, feeds), before.run(outputs, feeds), strict=True):
            np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-4, strict=True)


@pytest.mark.parametrize("first", [[], ["tf-functionalize-control-flow"]], ids=["alone", "functionalized"])
@pytest.mark.parametrize("name", ["old_model", "mtcnn", "GRU_S"])
def test_v1_control_flow(name, first, tmp_path):
    path = (
        ROOT / "examples/old_model.pbtxt" if name == "old_model" else next(PUBLIC.glob(f"*/{name}.pb"), None)
    )
    if path is None:
        pytest.skip("needs ../shared")
    module = tfdialect.load(path)
    tfdialect.run_passes(module, [*first, "tf-standard-pipeline"])
    tfdialect.save(module, tmp_path / "out.pb")
    outputs = {"old_model": ["out:0"], "mtcnn": ["prob:0", "box:0"], "GRU_S": ["labels_softmax:0"]}[name]
    with session(read_graph_def(path)) as before, session(read_graph_def(tmp_path / "out.pb")) as after:
        feeds = feeds_of(before.graph, mtcnn=name == "mtcnn")
        if name == "old_model":
            feeds = {"x:0": [1, 2, 8], "is_training:0": False}
        for found, wanted in zip(after.run(outputs, feeds), before.run(outputs, feeds), strict=True):
            assert wanted.size
            np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-4, strict=True)


@pytest.mark.parametrize("options", ["", "{enable-inliner}"])
def test_fetches_keep_their_own_effects(options, tmp_path):
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [], name="x")
        total = tf.Variable(1.0, name="total")
        v1.global_variables_initializer()
        step = tf.cond(tf.constant(2) > 1, lambda: total.assign_add(x * 1.0), lambda: total.assign(0.0))
        tf.group(step, name="step")
        tf.add(total, 0.0, name="read")
        tf.multiply(tf.constant(3), 4, name="folded")
    (tmp_path / "in.pb").write_bytes(graph.as_graph_def().SerializeToString())
    with session(cleaned(tmp_path / "in.pb", tmp_path, options)[0]) as after:
        assert after.run("folded:0") == 12
        assert after.graph.get_operation_by_name("folded").type == "Const"
        after.run("init")
        after.run("step", {"x:0": 2.0})
        assert [after.run("read:0") for _ in range(2)] == [3.0, 3.0]


def old_ops(x):
    """Ops that are replaced by others, on a 4x2x2x2 input."""
    raw, row, square = tf.raw_ops, x[0, 0, 0], x[0, 0]
    boxes = tf.reshape(x, [8, 4])
    table = raw.HashTable(key_dtype=tf.int64, value_dtype=tf.float32)
    return [
        raw.BatchMatMul(x=x, y=x, adj_y=True),
        raw.BatchMatMulV2(x=square, y=square, adj_x=True),
        raw.BatchToSpace(input=x, crops=[[0, 1], [1, 0]], block_size=2),
        raw.BiasAddV1(value=x, bias=row),
        raw.Concat(concat_dim=1, values=[-x, -x]),
        raw.FusedBatchNorm(x=x, scale=row, offset=row, mean=row, variance=row, is_training=False)[0],
        raw.Gather(params=x, indices=[3, 0]),
        raw.LookupTableSize(table_handle=table),
        raw.MatrixDiag(diagonal=x),
        raw.MatrixSetDiag(input=square, diagonal=row),
        raw.MatrixSetDiagV2(input=square, diagonal=square, k=[-1, 0]),
        raw.NonMaxSuppressionV3(
            boxes=boxes, scores=boxes[:, 0], max_output_size=5, iou_threshold=0.1, score_threshold=0
        ),
        raw.QuantizeAndDequantizeV2(input=x, input_min=0.0, input_max=2.0, num_bits=3, range_given=True),
        raw.Xdivy(x=x, y=tf.sqrt(row)),
        tf.maximum(tf.minimum(x * 3, 6), 0),
        tf.math.log(tf.nn.softmax(x)) + tf.math.log(x + 1),
        tf.square(x - row),
    ]


def test_replaced_ops(tmp_path):
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [4, 2, 2, 2], name="x")
        outputs = [tf.identity(value).name for value in old_ops(x)]
    (tmp_path / "in.pb").write_bytes(graph.as_graph_def().SerializeToString())
    graph_def, _ = cleaned(tmp_path / "in.pb", tmp_path)
    kinds = {node.op for node in graph_def.node}
    assert kinds >= {
        "BatchToSpaceND",
        "FusedBatchNormV3",
        "HashTableV2",
        "NonMaxSuppressionV4",
        "Log1p",
    }
    assert "Relu6" not in kinds  # Its gradient at 0 and 6 is another.
    feeds = {"x:0": np.random.default_rng(0).uniform(0.5, 3, x.shape)}
    with v1.Session(graph=graph) as before, session(graph_def) as after:
        for found, wanted in zip(after.run(outputs, feeds), before.run(outputs, feeds), strict=True):
            np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=1e-6, strict=True)
