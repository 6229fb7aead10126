"""Whole models, training steps and the bridge's functions as StableHLO, run by jaxlib and IREE."""

import json
import os

import numpy as np
import pytest
from xdsl.dialects.builtin import ModuleOp

import tfdialect
from support import traced_programs as programs
from support.jaxlib import compiled
from support.tensorflow import SHARED, needs_shared, session, tf, v1
from tfdialect.ir import arrays, attrs, functions
from tfdialect.ir.node_names import EntryNames
from tfdialect.ir.symbols import SymbolTable
from tfdialect.passes.transforms.select import keep_only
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


@pytest.mark.parametrize(
    ("make", "passes"),
    [
        (lambda each: programs.jit_compiled(each, jit_compile=True), "tf-xla-bridge"),
        (lambda each: programs.one_replica(each, on_tpu=True), "tf-replicated-clustering-bridge-v2"),
        (
            lambda each: programs.jit_compiled(each, jit_compile=False),
            "inline,tf-xla-mark-for-compilation{min-cluster-size=1},tf-xla-encapsulate-clusters",
        ),
    ],
    ids=["xla", "tpu", "clusters"],
)
def test_functions_for_xla(make, passes, tmp_path):
    def computation(x, v, on_host):
        return programs.loop_writes(tf.tanh(x), v, lambda function, *arguments: function(*arguments))

    module = bridged(make(computation), passes, tmp_path)
    every = module.clone()
    tfdialect.run_passes(every, "tf-shape-inference,tf-to-stablehlo{clusters}")
    assert all(op.dialect_name() in ("builtin", "func", "stablehlo") for op in every.walk())
    assert '"stablehlo.tanh"' in tfdialect.to_text(every)
    for function in SymbolTable(every).functions():
        attrs.put(alone := function.clone(), "sym_name", "main")
        inputs = [np.ones(each.get_shape(), arrays.numpy_type(each)) for each in functions.input_types(alone)]
        assert len(compiled(tfdialect.to_text(ModuleOp([alone])))(inputs)) == len(
            functions.output_types(alone)
        )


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
