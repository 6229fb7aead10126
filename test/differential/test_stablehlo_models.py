"""Whole models, training steps and the bridge's functions as StableHLO, run by jaxlib and IREE."""

import json
import os
import re
import shlex
import subprocess

import numpy as np
import pytest

import tfdialect
from support import traced_programs as programs
from support.commands import ROOT, SCRIPTS
from support.jaxlib import compiled
from support.tensorflow import SHARED, needs_shared, session, tf, v1
from tfdialect.ir import arrays, attrs, functions
from tfdialect.ir.node_names import EntryNames
from tfdialect.ir.symbols import SymbolTable
from tfdialect.passes.transforms.select import keep_only
from tfdialect.text.printer import print_op
from tfdialect.tools.features.devices import device_names

X = programs.FEEDS["x0"]


def saved(graph, tmp_path):
    (path := tmp_path / "in.pb").write_bytes(graph.as_graph_def().SerializeToString())
    return path


def stepped(graph, count):
    """The variables by name at the start, and then `step` and the variables after each run of it."""
    variables = {each.op.name: each for each in graph.get_collection("variables")}
    with v1.Session(graph=graph) as running:
        running.run("init")
        start = running.run(variables)
        return start, [(running.run("step:0", {"x0:0": X}), running.run(variables)) for _ in range(count)]


def assert_steps(module, graph):
    """`module` takes x0 and variables, and gives `step` and variables."""
    (state, expected), run = stepped(graph, 2), compiled(tfdialect.to_text(module))
    names = EntryNames.of(SymbolTable(module).get("main"))
    for step, variables in expected:
        loss, *written = run([X, *(state[name] for name in names.inputs[1:])])
        state |= dict(zip(names.outputs[1:], written, strict=True))
        np.testing.assert_allclose(loss, step, rtol=1e-4, atol=1e-6)
        for name, value in variables.items():
            np.testing.assert_allclose(state[name], value, rtol=1e-4, atol=1e-6, err_msg=name)


def training(optimizer_name, *, jit_compile, resources=True):
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, X.shape, "x0")
        weights = v1.Variable([[0.5], [-0.25]], name="weights", use_resource=resources)
        optimizer = programs.OPTIMIZERS[optimizer_name]()
        optimizer._create_slots([weights])

        def step(x):
            loss = tf.reduce_mean(tf.square(tf.nn.relu(x @ weights) - 1))
            with tf.control_dependencies([loss, *(gradients := tf.gradients(loss, [weights]))]):
                update = optimizer.apply_gradients([(gradients[0], weights)])
            with tf.control_dependencies([update]):
                return tf.identity(loss)

        tf.identity(
            (tf.function(step, jit_compile=True, autograph=False) if jit_compile else step)(x), "step"
        )
        v1.variables_initializer(v1.global_variables(), "init")
    return graph


def bridged(graph, passes, tmp_path):
    module = tfdialect.load(saved(graph, tmp_path))
    attrs.put(module, "tf.devices", device_names("TPU:2"))
    keep_only(module, ["step"])
    tfdialect.run_passes(module, passes)
    return module


@pytest.mark.parametrize("optimizer", programs.OPTIMIZERS)
def test_a_training_step_after_the_bridge(optimizer, tmp_path):
    module = bridged(training(optimizer, jit_compile=True), "tf-xla-bridge", tmp_path)
    assert '"tf.XlaLaunch"' in tfdialect.to_text(module)
    tfdialect.run_passes(module, "tf-to-stablehlo")
    assert_steps(module, training(optimizer, jit_compile=False))


@pytest.mark.parametrize("resources", [True, False])
def test_a_rescue_keeps_the_variables_that_are_written(resources, tmp_path):
    graph = training("adam", jit_compile=False, resources=resources)
    assert_steps(tfdialect.rescue(saved(graph, tmp_path), outputs=["step"], target="stablehlo"), graph)


def plain(computation):
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, X.shape, "x0")
        tf.reduce_sum(tf.tanh(x) @ tf.transpose(x), 1, name="step")
    return graph


@pytest.mark.parametrize(
    ("make", "passes"),
    [
        (lambda each: programs.jit_compiled(each, jit_compile=True), "tf-xla-bridge"),
        (lambda each: programs.one_replica(each, on_tpu=True), "tf-replicated-clustering-bridge-v2"),
        (
            plain,
            "tf-xla-mark-for-compilation{min-cluster-size=2},tf-xla-encapsulate-clusters,tf-shape-inference",
        ),
    ],
    ids=["xla", "tpu", "clusters"],
)
def test_functions_for_xla(make, passes, tmp_path):
    def computation(x, v, on_host):
        return programs.loop_writes(tf.tanh(x), v, lambda function, *arguments: function(*arguments))

    module, random = bridged(make(computation), passes, tmp_path), np.random.default_rng(0)
    (name,) = (
        each.sym_name.data for each in SymbolTable(module).functions() if '"tf.Tanh"' in print_op(each)
    )
    tfdialect.run_passes(lowered := module.clone(), "tf-to-stablehlo{clusters}")
    kinds = functions.input_types(SymbolTable(lowered).get("main"))
    inputs = [random.uniform(size=each.get_shape()).astype(arrays.numpy_type(each)) for each in kinds]
    expected = tfdialect.run(module, {f"arg{at}": value for at, value in enumerate(inputs)}, function=name)
    for ours, theirs in zip(compiled(tfdialect.to_text(lowered))(inputs), expected.values(), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-6, strict=True)


RANDOM_KINDS = {"RandomUniform", "RandomUniformInt", "RandomStandardNormal"}
KINDS_IN_MODELS = RANDOM_KINDS | {
    "OptionalFromValue",
    "OptionalNone",
    "OptionalGetValue",
    "FakeParam",
    "RngReadAndSkip",
}


def test_random_ops_keep_their_distributions(tmp_path, capsys):
    with tf.Graph().as_default() as graph:
        drawn = [tf.random.uniform([4000]), tf.random.uniform([4000]), tf.random.normal([4000])]
        drawn += [tf.random.uniform([4000], 3, 6, tf.int32), tf.random.uniform([2], seed=1)]
    *names, seeded = (each.op.name for each in drawn)
    assert {op.type for op in graph.get_operations()} >= RANDOM_KINDS
    module = tfdialect.rescue(saved(graph, tmp_path), outputs=names, target="stablehlo")
    assert "the consumer's generator" in capsys.readouterr().err
    uniform, other, normal, integers = compiled(tfdialect.to_text(module))([])
    assert 0 <= uniform.min() < 0.01 and 0.99 < uniform.max() < 1 and (uniform != other).any()
    assert abs(normal.mean()) < 0.15 and abs(normal.std() - 1) < 0.15 and set(integers) == {3, 4, 5}
    with pytest.raises(tfdialect.CompileError, match="it has a seed"):
        tfdialect.rescue(saved(graph, tmp_path), outputs=[seeded], target="stablehlo")


@pytest.mark.parametrize(("jit_compile", "kind"), [(False, b"OptionalNone"), (True, b"FakeParam")])
def test_the_gradient_of_a_branch(jit_compile, kind, tmp_path):
    def gradient(x):
        y = tf.cond(tf.reduce_sum(x) > 0, lambda: tf.sin(tf.exp(x[0])) * x, lambda: tf.tanh(x * x))
        return tf.gradients(y, x)[0]

    function = tf.function(gradient, jit_compile=jit_compile, autograph=False)
    with tf.Graph().as_default() as graph:
        tf.identity(function(v1.placeholder(tf.float32, X.shape, "x0")), "step")
    path = saved(graph, tmp_path)
    assert kind in path.read_bytes()
    run = compiled(tfdialect.to_text(tfdialect.rescue(path, outputs=["step"], target="stablehlo")))
    for given in X, -X:
        np.testing.assert_allclose(run([given])[0], function(tf.constant(given)), rtol=1e-4, atol=1e-5)


def test_a_generator_is_advanced(tmp_path):
    def skip(state):
        return tf.raw_ops.RngReadAndSkip(resource=state.handle, alg=1, delta=tf.constant(3, tf.uint64))

    start = np.int64([-100, 5, 7])  # The low word carries.
    with tf.Graph().as_default() as graph:
        tf.identity(skip(tf.Variable(start)), "step")
    module, state = (
        tfdialect.rescue(saved(graph, tmp_path), outputs=["step"], target="stablehlo"),
        tf.Variable(start),
    )
    np.testing.assert_array_equal(compiled(tfdialect.to_text(module))([start]), [skip(state), state.numpy()])


def test_an_old_graph_may_mean_a_scalar(tmp_path, capsys):
    with tf.Graph().as_default() as graph:
        tf.negative(v1.placeholder(tf.float32, [], "x"), "out")
    (graph_def := graph.as_graph_def()).ClearField("versions")
    (path := tmp_path / "old.pb").write_bytes(graph_def.SerializeToString())
    assert "%arg0: tensor<f32>" in tfdialect.to_text(tfdialect.rescue(path, target="stablehlo"))
    assert "is taken for a scalar" in capsys.readouterr().err
    shaped = tfdialect.rescue(path, input_shapes={"x": [2]}, target="stablehlo")
    assert "%arg0: tensor<2xf32>" in tfdialect.to_text(shaped) and not capsys.readouterr().err


def in_iree(module, inputs):
    compiler, runtime = pytest.importorskip("iree.compiler"), pytest.importorskip("iree.runtime")
    flags = ["--iree-llvmcpu-target-cpu=generic"]
    binary = compiler.compile_str(
        tfdialect.to_text(module, debug_info=True), target_backends=["llvm-cpu"], extra_args=flags
    )
    return runtime.load_vm_flatbuffer(binary, driver="local-sync").main(*inputs).to_host()


def test_iree_runs_a_recurrent_loop(tmp_path):
    random = np.random.default_rng(0)
    with tf.Graph().as_default() as graph:
        ids = v1.placeholder(tf.int32, [5, 2], "ids")
        table, weights = (tf.constant(random.normal(size=(rows, 4)), tf.float32) for rows in (9, 4))
        states = tf.scan(
            lambda state, x: tf.tanh(state @ weights + x), tf.gather(table, ids), tf.zeros([2, 4])
        )
        tf.nn.softmax(states, name="out")
    given = random.integers(0, 9, (5, 2)).astype(np.int32)
    module = tfdialect.rescue(saved(graph, tmp_path), outputs=["out"], target="stablehlo")
    expected = session(graph.as_graph_def()).run("out:0", {"ids:0": given})
    np.testing.assert_allclose(in_iree(module, [given]), expected, atol=1e-5)


@needs_shared
@pytest.mark.skipif("TFDIALECT_IREE_MODELS" not in os.environ, reason="it takes a minute")
@pytest.mark.parametrize("name", ["kws_gru", "classifier", "bilstm"])
def test_iree_runs_real_models(name):
    folder = SHARED / "models"
    model = next(each for each in json.loads((folder / "models.json").read_text()) if each["name"] == name)
    data = np.load(folder / "expected" / f"{name}.npz")
    feeds, (output,) = {each: data[f"0/in/{each}"] for each in model["inputs"]}, model["outputs"]
    module = tfdialect.rescue(
        folder / model["path"],
        inputs=list(feeds),
        outputs=[output],
        pins=model.get("pin", {}),
        input_shapes={each: value.shape for each, value in feeds.items()},
        target="stablehlo",
    )
    np.testing.assert_allclose(in_iree(module, feeds.values()), data[f"0/out/{output}"], atol=1e-5)


def test_the_manual(tmp_path, monkeypatch):
    """The manual's own test runs its `sh` and `python` blocks. Those marked `py` need the consumers."""
    pytest.importorskip("iree.compiler")
    page = (ROOT / "docs/stablehlo.md").read_text()
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    name, *arguments = shlex.split(re.search(r"```sh\n(.*?)```", page, re.S)[1])
    subprocess.run([SCRIPTS / name, *arguments], check=True)
    exec("".join(re.findall(r"```py\n(.*?)```", page, re.S)), names := {})
    assert names["by_iree"].any()
