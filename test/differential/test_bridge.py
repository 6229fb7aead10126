"""The bridge on graphs that TensorFlow traces, against a Session with no TPU and TensorFlow's bridge."""

import csv
import re
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

import tfdialect
from support import traced_programs as programs
from support.commands import command, tf_opt
from support.tensorflow import SHARED, needs_shared, read_graph_def, session
from support.traced_programs import COMPUTATIONS, FEEDS, OPTIMIZERS
from tfdialect.ir import attrs
from tfdialect.ir.traversal import walk
from tfdialect.passes.transforms.select import keep_only
from tfdialect.tools.features.devices import device_names

UPSTREAM_PIPELINES = ["tf-replicated-clustering-bridge-v2", "tfrt-lower-cluster-to-runtime-ops-tpu"]
STEPS = ["init", "step", "step"]


def imported(graph, tmp_path):
    (tmp_path / "in.pb").write_bytes(graph.as_graph_def().SerializeToString())
    module = tfdialect.load(tmp_path / "in.pb")
    attrs.put(module, "tf.devices", device_names("TPU:2"))
    return module


def bridged(graph, pipeline, tmp_path):
    """The file that the pipeline writes, once TensorFlow has checked its nodes."""
    module = imported(graph, tmp_path)
    tfdialect.run_passes(module, pipeline)
    tfdialect.save(module, tmp_path / "out.pb")
    session(read_graph_def(tmp_path / "out.pb")).close()
    return tmp_path / "out.pb"


def in_session(graph_def, before, names):
    feeds = {f"{name}:0": value for name, value in FEEDS.items()}
    with session(graph_def) as running:
        for target in before:
            running.run(target, feeds)
        return running.run({name: f"{name}:0" for name in names}, feeds)


def observations(graph):
    """What to run first and what to fetch then. No fetch may set off the effects of another."""
    states = [op.name for op in graph.get_operations() if re.fullmatch(r"value\d+|evaluate", op.name)]
    return [(STEPS[:1], states), (STEPS[:2], ["step"]), (STEPS, states)]


def assert_close(found, expected):
    for name, value in expected.items():
        np.testing.assert_allclose(found[name], value, rtol=1e-4, atol=1e-6, err_msg=name)


def assert_same_on_tpu(make, tmp_path):
    plain, module = make(on_tpu=False), tfdialect.load(bridged(make(on_tpu=True), "tf-tpu-bridge", tmp_path))
    for before, names in observations(plain):
        found = tfdialect.run(module, FEEDS, names, init=before)
        assert_close(found, in_session(plain.as_graph_def(), before, names))
    return Counter(op.name for op in walk(module))


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_a_training_step_on_two_replicas(optimizer, tmp_path):
    kinds = assert_same_on_tpu(lambda on_tpu: programs.training_step(optimizer, on_tpu=on_tpu), tmp_path)
    assert kinds["tf._TPUCompileMlir"] == 1
    assert kinds["tf.TPUExecute"] == kinds["tf._XlaRecvAtHostV2"] == kinds["tf._XlaSendFromHostV2"] == 2


def assert_same_before_and_after(graph, tmp_path):
    unbridged, module = imported(graph, tmp_path), tfdialect.load(bridged(graph, "tf-tpu-bridge", tmp_path))
    for before, names in observations(graph):
        assert_close(*(tfdialect.run(each, FEEDS, names, init=before) for each in (unbridged, module)))


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_a_training_step_is_the_same_before_the_bridge(optimizer, tmp_path):
    assert_same_before_and_after(programs.training_step(optimizer, on_tpu=True), tmp_path)


def test_mirrored_variables_are_the_same_before_the_bridge(tmp_path):
    assert_same_before_and_after(programs.mirrored_variables(on_tpu=True), tmp_path)


@pytest.mark.parametrize(
    ("computation", "caller", "v1_control_flow"),
    [
        (programs.call_writes, programs.once, False),
        (programs.branch_writes, programs.once, False),
        (programs.loop_writes, programs.once, False),
        (programs.loop_writes, programs.once, True),
        (programs.host_at_both_ends, programs.in_host_loop, False),
        (programs.host_at_both_ends, programs.in_host_loop, True),
    ],
)
def test_each_replica_has_a_copy_of_a_shared_variable(computation, caller, v1_control_flow, tmp_path):
    graph = programs.shared_variable(computation, caller, v1_control_flow=v1_control_flow)
    assert_same_before_and_after(graph, tmp_path)


def test_the_host_prints(tmp_path, capsys):
    graph = programs.printing()
    for module in imported(graph, tmp_path), tfdialect.load(bridged(graph, "tf-tpu-bridge", tmp_path)):
        capsys.readouterr()
        tfdialect.run(module, FEEDS, "step")
        assert capsys.readouterr().err == "y is [[0.25 0.5]\n [0.125 -0.25]\n [0 0.75]]\n"


def test_mirrored_variables_are_updated_in_place(tmp_path):
    assert assert_same_on_tpu(programs.mirrored_variables, tmp_path)["tf.TPUExecuteAndUpdateVariables"] == 2


@pytest.mark.parametrize("computation", COMPUTATIONS)
def test_computations_on_one_replica(computation, tmp_path):
    assert_same_on_tpu(lambda on_tpu: programs.one_replica(computation, on_tpu=on_tpu), tmp_path)


@pytest.mark.parametrize("computation", [programs.branch_writes, programs.loop_writes, programs.scan])
def test_switches_and_merges_are_functionalized(computation, tmp_path):
    assert_same_on_tpu(
        lambda on_tpu: programs.one_replica(computation, on_tpu=on_tpu, v1_control_flow=on_tpu), tmp_path
    )


@pytest.mark.parametrize("caller", [programs.in_function, programs.in_host_loop, programs.in_constant_branch])
def test_replicas_inside_the_hosts_functions(caller, tmp_path):
    assert_same_on_tpu(lambda on_tpu: programs.two_replicas(caller, on_tpu=on_tpu), tmp_path)


def test_one_replica_on_two_cores(tmp_path):
    assert assert_same_on_tpu(programs.two_cores, tmp_path)["tf.TPUExecute"] == 2


def test_asking_for_the_compilation_result_runs_no_step(tmp_path):
    graph = programs.training_step("descent", on_tpu=True)
    module = tfdialect.load(bridged(graph, "tf-tpu-bridge", tmp_path))
    assert tfdialect.run(module, {}, "value1", init=["init", "TPUCompilationResult"])["value1"] == [0.125]


@pytest.mark.parametrize("computation", programs.JIT_COMPUTATIONS)
def test_tensorflow_runs_the_xla_launch(computation, tmp_path):
    target = bridged(programs.jit_compiled(computation, jit_compile=True), "tf-xla-bridge", tmp_path)
    launching, plain = read_graph_def(target), programs.jit_compiled(computation, jit_compile=False)
    kinds = Counter(node.op for node in launching.node)
    assert kinds["XlaLaunch"] == 1 and not kinds["StatefulPartitionedCall"]
    for before, names in observations(plain):
        expected = in_session(plain.as_graph_def(), before, names)
        assert_close(in_session(launching, before, names), expected)
        assert_close(tfdialect.run(tfdialect.load(target), FEEDS, names, init=before), expected)


def ops_and_channels(module):
    """The ops of the host and of each compiled program, by what holds them, with their channels and types."""
    found = Counter()
    for op in walk(module):
        keys = tuple(filter(None, (attrs.get_str(op, name) for name in ("key", "send_key", "recv_key"))))
        holder = op.parent_op() or op
        carried = tuple(map(str, (*op.operand_types, *op.result_types))) if keys else ()
        found[op.name, holder.name, attrs.get_str(holder, "device") or "", keys, carried] += 1
        if op.name == "tf._TPUCompileMlir":
            program = ops_and_channels(tfdialect.parse(attrs.get_str(op, "mlir_module")))
            found.update({("on the TPU", *key): count for key, count in program.items()})
    return found


@needs_shared
def test_ops_and_channels_are_those_of_tensorflows_bridge(tmp_path):
    graphs = [programs.training_step(name, on_tpu=True) for name in OPTIMIZERS]
    graphs += [programs.mirrored_variables(on_tpu=True), programs.two_cores(on_tpu=True)]
    graphs.append(programs.two_replicas(programs.in_host_loop, on_tpu=True))
    # Upstream forgets that an update was for the host when it decomposes it.
    alike = [each for each in COMPUTATIONS if each is not programs.host_writes_last]
    graphs += [programs.one_replica(each, on_tpu=True) for each in alike]
    modules = [imported(graph, tmp_path) for graph in graphs]
    for module in modules:
        keep_only(module, ["step"])
        tfdialect.run_passes(module, "tf-executor-to-functional-conversion")
    flags = ["-split-input-file", *(f"-{name}" for name in UPSTREAM_PIPELINES)]
    theirs = subprocess.run(
        [sys.executable, SHARED / "oracle/oracle.py", "opt", *flags],
        input="\n// -----\n".join(map(tfdialect.to_text, modules)),
        capture_output=True,
        text=True,
        check=True,
    )
    for module, text in zip(modules, theirs.stdout.split("\n// -----\n"), strict=True):
        tfdialect.run_passes(module, UPSTREAM_PIPELINES)
        assert ops_and_channels(module) == ops_and_channels(tfdialect.parse(text))


@needs_shared
@pytest.mark.parametrize("name", ["tpu_flat", "tpu_if", "tpu_while"])
def test_made_graphs_give_their_expected_values(name, tmp_path):
    made, target = SHARED / "graphs/made", tmp_path / "out.pb"
    tf_opt(made / f"{name}.pbtxt", "--devices=TPU:1", "-tf-tpu-bridge", "-o", target)
    for kind in b"_XlaHostComputeMlir", b"_XlaRecvAtHost", b"_XlaSendFromHost":
        assert kind in target.read_bytes()
    rows = csv.reader((made / "expected.tsv").read_text().splitlines(), delimiter="\t")
    expected = next(row[1:] for row in rows if row[0] == f"{name}.pbtxt")
    inputs = [{"x": x, "p": p} for x in (0.75, -0.5) for p in (True, False)]
    for feeds, value in zip(inputs, expected, strict=True):
        assert tfdialect.run(tfdialect.load(target), feeds, "out")["out"] == pytest.approx(float(value), 1e-5)
    printed = command("tf-run", target, "--feed", "x=0.75", "--feed", "p=true", "--fetch", "out").stdout
    assert float(printed.removeprefix("out = ")) == pytest.approx(float(expected[0]), 1e-5)
