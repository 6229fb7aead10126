"""Models that TensorFlow saves give its numbers when we run them, and when it runs what we froze."""

import json

import numpy as np
import pytest

import tfdialect
from support.commands import tf_opt
from support.conversion import op_kinds
from support.public_models import assert_recorded, public_models, recorded_feeds
from support.random_programs import v1_graph
from support.tensorflow import read_graph_def, session, tf, v1
from tfdialect.passes.control_flow.pin import pin
from tfdialect.passes.transforms.select import keep_only

STATEFUL = {"VariableV2", "Variable", "VarHandleOp", "ReadVariableOp", "RestoreV2", "ReadFile"}
FEEDS = [{"x:0": np.array([1, 0], np.int32), "p:0": p} for p in (True, False)]


def frozen(path, outputs, folder, pins=None, **options):
    module = tfdialect.load(path, **options)
    if pins:
        pin(module, pins)
    keep_only(module, outputs)
    tfdialect.run_passes(module, "tf-freeze-variables")
    tfdialect.save(module, folder / "frozen.pb")
    graph_def = read_graph_def(folder / "frozen.pb")
    assert not STATEFUL.intersection(op_kinds(graph_def))
    running = session(graph_def)
    if any(node.name == "init_all_tables" for node in graph_def.node):
        running.run("init_all_tables")
    return running


def weights(name="w", shape=(4, 3), **options):
    return v1.get_variable(name, shape, initializer=v1.random_normal_initializer(seed=len(name)), **options)


def in_cond_and_loop(x, p, folder, use_resource=True):
    w, u = weights(use_resource=use_resource), weights("other", use_resource=use_resource)

    def body(n, total):
        return n + 1, total + v1.cond(p, lambda: tf.gather(w, x), lambda: tf.gather_nd(u, x[:, None]))

    ready = v1.cond(
        p, lambda: tf.cast(v1.is_variable_initialized(w), tf.float32), lambda: tf.cast(tf.size(u), tf.float32)
    )
    return v1.while_loop(lambda n, _: n < 3, body, [0, tf.zeros([2, 3])])[1] + ready


def refs(x, p, folder):
    return in_cond_and_loop(x, p, folder, use_resource=False)


def in_functions(x, p, folder):
    w, u = weights(use_resource=True), weights("other", use_resource=True)
    v1.enable_control_flow_v2()

    @tf.function(autograph=False)
    def call(x):
        rows = tf.cond(
            p, lambda: tf.gather(w, x), lambda: tf.gather(u, [x] * 4, batch_dims=1)[:2, :1] + u[:2]
        )
        return tf.while_loop(lambda n, _: n < 2, lambda n, y: (n + 1, y * w[0]), [0, rows])[1]

    return call(x)


def partitioned(x, p, folder):
    return tf.nn.embedding_lookup(weights(shape=(7, 3), partitioner=v1.fixed_size_partitioner(3)), x * 5)


def moving_average(x, p, folder):
    w = weights()
    average = tf.train.ExponentialMovingAverage(0.5)
    with tf.control_dependencies([w.assign(w * 3)]):
        v1.add_to_collection("warm up", average.apply([w]))
    v1.add_to_collection("saver", v1.train.Saver())
    v1.add_to_collection("restorer", v1.train.Saver(average.variables_to_restore()))
    return tf.gather(w, x)


def tables(x, p, folder):
    (folder / "words.txt").write_text("zero\none\n")
    words = v1.lookup.StaticHashTable(
        v1.lookup.TextFileInitializer(str(folder / "words.txt"), tf.int64, -1, tf.string, -2), ""
    )
    counts = tf.lookup.experimental.MutableHashTable(tf.string, tf.float32, -1.0)
    dense = tf.lookup.experimental.DenseHashTable(tf.int64, tf.float32, -1.0, empty_key=-1, deleted_key=-2)
    old = tf.raw_ops.HashTable(key_dtype=tf.int64, value_dtype=tf.float32)
    keys, ids = tf.constant([1, 7], tf.int64), tf.cast(x, tf.int64)
    v1.add_to_collection(
        "table_initializer", tf.raw_ops.InitializeTable(table_handle=old, keys=keys, values=[0.5, 2])
    )
    v1.add_to_collection(
        "warm up", tf.group(counts.insert(["one"], [20.0]), dense.insert(keys - 1, [300.0, 1]))
    )
    found = tf.raw_ops.LookupTableFind(table_handle=old, keys=ids, default_value=9.0)
    return counts.lookup(words.lookup(ids)) + dense.lookup(ids) + found


def other_types(x, p, folder):
    text, scale = v1.Variable(["a", "bcd"]), v1.Variable(2.0, collections=["local_variables"])
    codes = v1.Variable(tf.bitcast(tf.constant([3, -4], tf.int8), tf.qint8), use_resource=False)
    return (
        tf.cast(tf.strings.length(text) + tf.cast(tf.bitcast(codes, tf.int8), tf.int32) + x, tf.float32)
        * scale
    )


CASES = [
    (make, 2)
    for make in (in_cond_and_loop, refs, in_functions, partitioned, moving_average, tables, other_types)
]


@pytest.mark.parametrize(("make", "version"), [*CASES, (partitioned, 1)])
def test_checkpoint(make, version, tmp_path):
    with v1_graph():
        x, p = v1.placeholder(tf.int32, [2], "x"), v1.placeholder(tf.bool, [], "p")
        tf.add(make(x, p, tmp_path), tf.cast(p, tf.float32), "out")
        saver = (v1.get_collection("saver") or [v1.train.Saver(write_version=version, sharded=True)])[0]
        restorer = (v1.get_collection("restorer") or [saver])[0]
        with v1.Session() as running:
            running.run(
                [v1.global_variables_initializer(), v1.local_variables_initializer(), v1.tables_initializer()]
            )
            running.run(v1.get_collection("warm up"))
            restorer.restore(running, saver.save(running, str(tmp_path / "model"), write_meta_graph=False))
            restorer.export_meta_graph(str(tmp_path / "model.meta"))
            expected = [running.run("out:0", feeds) for feeds in FEEDS]
    moved = tmp_path.rename(tmp_path.with_name(f"{tmp_path.name}-moved"))
    module = tfdialect.load(moved)
    np.testing.assert_allclose(
        [tfdialect.run(module, feeds, "out")["out"] for feeds in FEEDS], expected, rtol=1e-5
    )
    with frozen(moved, ["out"], moved) as running:
        np.testing.assert_array_equal([running.run("out:0", feeds) for feeds in FEEDS], expected)


@pytest.mark.parametrize("is_object_based", [False, True])
def test_graph_written_before_its_saver(is_object_based, tmp_path):
    with v1_graph() as graph:
        w = weights(use_resource=True, partitioner=None if is_object_based else v1.fixed_size_partitioner(2))
        tf.identity(w, "out")
        v1.train.write_graph(graph, str(tmp_path), "graph.pbtxt")
        with v1.Session() as running:
            expected = running.run([v1.global_variables_initializer()]) and running.run("out:0")
            prefix = str(tmp_path / "model")
            tf.train.Checkpoint(kernel=w).save(prefix) if is_object_based else v1.train.Saver().save(
                running, prefix
            )
    with frozen(tmp_path / "graph.pbtxt", ["out"], tmp_path) as running:
        np.testing.assert_array_equal(running.run("out:0"), expected)


def test_a_frozen_saved_model_needs_no_other_file(tmp_path):
    (tmp_path / "words.txt").write_text("a\nb\n")
    (tmp_path / "note.txt").write_text("12345")
    model = tf.Module()
    model.w, model.note = tf.Variable([3.0, 4.0]), tf.saved_model.Asset(tmp_path / "note.txt")
    model.table = tf.lookup.StaticHashTable(
        tf.lookup.TextFileInitializer(str(tmp_path / "words.txt"), tf.string, -2, tf.int64, -1), 0
    )

    @tf.function(input_signature=[tf.TensorSpec([], tf.string)], autograph=False)
    def serve(word):
        return {"y": model.w[model.table.lookup(word)] + tf.strings.to_number(tf.io.read_file(model.note))}

    model.serve = serve
    tf.saved_model.save(model, tmp_path / "in", serve)
    assert tfdialect.run(tfdialect.load(tmp_path / "in"), {"word": "b"}) == {"y": 12349}
    tf_opt(tmp_path / "in", "--freeze", "-o", tmp_path / "out")
    for name in "words.txt", "note.txt", "in":
        (tmp_path / name).rename(tmp_path / f"{name}.gone")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["saved_model.pb"]
    loaded = tf.saved_model.load(tmp_path / "out")
    assert loaded.signatures["serving_default"](word=tf.constant("b"))["y"] == 12349


def test_what_another_freezer_left(tmp_path):
    """It made a Const of the handle and an Identity of each read, and left the Enters and the gather."""
    with v1_graph() as graph:
        w, x = v1.Variable([2.0, 3.0], name="w", use_resource=True), v1.placeholder(tf.float32, [], "x")
        tf.identity(
            v1.while_loop(lambda y: y < 50, lambda y: y * w.read_value()[0] + tf.gather(w, 1), [x]), "out"
        )
    graph_def = v1.graph_util.extract_sub_graph(graph.as_graph_def(), ["out"])
    for node in graph_def.node:
        if node.op in ("VarHandleOp", "ReadVariableOp"):
            node.attr.clear()
            node.op = "Const" if node.op == "VarHandleOp" else "Identity"
            node.attr["dtype" if node.op == "Const" else "T"].type = tf.float32.as_datatype_enum
        if node.name == "w":
            node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto([2.0, 3.0]))
    (tmp_path / "bad.pb").write_bytes(graph_def.SerializeToString())
    with frozen(tmp_path / "bad.pb", ["out"], tmp_path) as running:
        assert running.run("out:0", {"x:0": 1}) == 61


@pytest.mark.parametrize("model", public_models(lambda path: "graphs" not in path.parts))
def test_public_model(model, tmp_path):
    if model["name"] == "gpu_classifier":
        pytest.skip("its devices and its NCHW layout need a GPU, frozen or not")
    pins = {name: json.dumps(value) for name, value in model.get("pin", {}).items()}
    with frozen(model["path"], model["outputs"], tmp_path, pins) as running:
        assert_recorded(model, running.run(model["outputs"], recorded_feeds(model)))
