"""`tf-rescue` and `tfdialect.rescue`, with no TensorFlow."""

import shlex
import shutil

import numpy as np
import pytest

import tfdialect
from support.commands import ROOT, command, refusal, tf_opt
from support.graphs import node
from tfdialect.tools.rescue import check, job
from tfdialect.tools.rescue.request import Request
from tfdialect.translate.models import read_model

EXAMPLE, OLD_MODEL = ROOT / "examples/checkpoint", ROOT / "examples/old_model.pbtxt"
SERIES = np.array([[0.1, 0.4, 0.5, 0.9], [0.8, 0.7, 0.3, 0.2]], np.float32)
FLOAT, INT, BOOL = "type: DT_FLOAT", "type: DT_INT32", "type: DT_BOOL"


def rescue(*arguments, **options):
    return command("tf-rescue", *arguments, **options)


def refused(*arguments, **options):
    return refusal(*arguments, name="tf-rescue", **options)


def suggested(error):
    """The arguments of each command that an error offers."""
    return [shlex.split(line)[1:] for line in error.splitlines() if line.startswith("  tf-rescue ")]


def shape(*sizes):
    return "shape {" + " ".join(f"dim {{ size: {size} }}" for size in sizes) + "}"


def placeholder(name, *sizes, dtype=FLOAT):
    return node(name, "Placeholder", dtype=dtype, shape=shape(*sizes))


def scalar(name, value):
    dtype, field = {float: (FLOAT, "float"), int: (INT, "int"), bool: (BOOL, "bool")}[type(value)]
    return node(name, "Const", dtype=dtype, value=f"tensor {{ d{dtype} {field}_val: {str(value).lower()} }}")


def op(name, kind, *inputs, **attributes):
    return node(name, kind, *inputs, T=FLOAT, **attributes)


def halves(name, source):
    return scalar("axis", 0) + op(name, "Split", "axis", source, num_split="i: 2")


@pytest.fixture
def graph(tmp_path):
    def write(*nodes):
        (path := tmp_path / "graph.pbtxt").write_text("".join(nodes) + "versions { producer: 27 }")
        return path

    return write


def nodes_of(path):
    return {each.name: each for each in read_model(path, None, None).graph.node}


def probabilities(module):
    return tfdialect.run(module, {"series": SERIES}, ["probabilities"])["probabilities"]


@pytest.fixture(scope="module")
def expected():
    return probabilities(tfdialect.load(EXAMPLE))


def test_with_no_flags(tmp_path, expected):
    done = rescue(EXAMPLE, "-o", "out.pb", "--check", cwd=tmp_path)
    assert not done.stderr
    for line in (
        "took probabilities for the output",
        "pinned is_training to its default, false",
        "froze 8 variables; converted 1 v1 loop, 1 TensorArray",
        "series: float32 [?, ?]",
        "probabilities: float32 [?, 2]",
        "Check: on 2 seeded inputs, the largest difference from the original is",
    ):
        assert line in done.stdout
    nodes = nodes_of(tmp_path / "out.pb")
    assert [name for name, each in nodes.items() if "Placeholder" in each.op] == ["series"]
    assert not {each.op for each in nodes.values()} & {"Switch", "If", "VariableV2", "RandomUniform"}
    assert not any(each.device or "^" in "".join(each.input) for each in nodes.values())
    np.testing.assert_allclose(probabilities(tfdialect.load(tmp_path / "out.pb")), expected, atol=1e-6)
    np.save(tmp_path / "series.npy", SERIES)
    assert "probabilities" in command(*shlex.split(done.stdout.splitlines()[-1]), cwd=tmp_path).stdout


@pytest.mark.parametrize("name", ["out.pbtxt", "OUT.MLIR", "served"])
def test_kinds_of_output(name, tmp_path, expected):
    rescue(EXAMPLE, "-o", tmp_path / name)
    module = tfdialect.load(tmp_path / name)
    np.testing.assert_allclose(probabilities(module), expected, atol=1e-6)
    if name == "served":
        assert list(tfdialect.run(module, {"series": SERIES}, [], signature="serving_default"))


def test_the_report_stays_out_of_piped_text():
    done = rescue(EXAMPLE, "-o", "-")
    assert "Inputs:" in done.stderr
    assert tfdialect.parse(done.stdout)


def test_the_same_bytes_from_each_name_of_the_model_and_from_python(tmp_path):
    rescue(EXAMPLE / "model.meta", "-o", tmp_path / "command.pb")
    for path in EXAMPLE, EXAMPLE / "model", EXAMPLE / "model.index":
        tfdialect.save(tfdialect.rescue(path), tmp_path / "python.pb")
        assert (tmp_path / "python.pb").read_bytes() == (tmp_path / "command.pb").read_bytes()


@pytest.mark.parametrize("target", ["tensorflow", "tf2onnx", "TFLite", "openvino", "opencv"])
def test_each_target_keeps_the_numbers(target, expected):
    module = tfdialect.rescue(EXAMPLE, target=target, input_shapes={"series": SERIES.shape})
    np.testing.assert_allclose(probabilities(module), expected, atol=1e-6)


def test_a_signature_names_the_inputs_and_outputs(tmp_path):
    rescue(EXAMPLE, "-o", tmp_path / "served", "--outputs", "probabilities,Relu")
    report = rescue(tmp_path / "served", "-o", tmp_path / "again.pb").stdout
    assert "Relu: float32 [?, 8]" in report and "took" not in report
    assert "serving_default" in refused(tmp_path / "served", "-o", tmp_path / "a.pb", "--signature", "other")


def test_cutting_after_the_loop():
    module = tfdialect.rescue(EXAMPLE, inputs=["Relu"], outputs="probabilities")
    assert "While" not in tfdialect.to_text(module)
    assert tfdialect.run(module, {"Relu": np.ones((3, 8))}, ["probabilities"])["probabilities"].shape == (
        3,
        2,
    )


def test_a_later_tensor_becomes_a_node_and_its_namesake_gives_way(graph, tmp_path):
    path = graph(placeholder("x", 4), halves("n", "x"), op("n_1", "Neg", "n:1"), op("y", "Exp", "n_1"))
    for flags, feeds, want in (
        (["--outputs", "n:1,y"], {"x": [0, 0, 1, 2]}, {"n_1": [1, 2], "y": np.exp([-1, -2])}),
        (["--inputs", "n:1", "--outputs", "y"], {"n_1": [1, 2]}, {"y": np.exp([-1, -2])}),
    ):
        rescue(path, "-o", tmp_path / "out.pb", "--check", *flags)
        got = tfdialect.run(tfdialect.load(tmp_path / "out.pb"), feeds, list(want))
        np.testing.assert_allclose(list(got.values()), list(want.values()), rtol=1e-6)


def test_an_input_that_is_not_needed_stays(graph, tmp_path):
    path = graph(placeholder("x", -1, 2), placeholder("spare"), op("y", "Neg", "x"))
    done = rescue(path, "-o", tmp_path / "out.pb", "--inputs", "spare,x", "--outputs", "y")
    assert "'spare': stays an input" in done.stderr
    assert "Inputs:\n  spare: float32 []\n  x: float32 [?, 2]\n" in done.stdout
    assert nodes_of(tmp_path / "out.pb").keys() == {"spare", "x", "y"}


def test_a_flag_with_no_default_is_not_guessed(tmp_path):
    error = refused(OLD_MODEL, "-o", tmp_path / "out.pb")
    assert "'is_training': seems to be a training flag" in error
    assert not (tmp_path / "out.pb").exists()
    assert "pinned is_training=false" in rescue(*suggested(error)[0]).stdout


def test_a_default_that_is_for_training_is_not_taken_in_silence(graph):
    flag = node("is_training", "PlaceholderWithDefault", "yes", dtype=BOOL, shape=shape())
    choice = op("y", "SelectV2", "is_training", "minus", "x")
    path = graph(placeholder("x", 2), scalar("yes", True), flag, op("minus", "Neg", "x"), choice)
    with pytest.raises(
        tfdialect.CompileError, match=r"(?s)default, true, is for training.*is_training=false"
    ):
        tfdialect.rescue(path)
    module = tfdialect.rescue(path, pins={"is_training": np.False_})
    assert tfdialect.run(module, {"x": [1, 2]}, ["y"])["y"].tolist() == [1, 2]


def test_a_queue_is_cut_off_by_the_suggested_command(graph, tmp_path):
    types = "list { type: [DT_INT32, DT_FLOAT] }"
    queue = node("queue", "FIFOQueueV2", component_types=types, shapes=f"list {{ {shape()} {shape(2)} }}")
    path = graph(
        queue, node("next", "QueueDequeueV2", "queue", component_types=types), op("y", "Neg", "next:1")
    )
    error = refused(path, "-o", tmp_path / "out.pb", "--outputs", "y")
    assert "'next': reads a queue" in error
    assert "next_1: float32" in rescue(*suggested(error)[0]).stdout


def test_an_op_that_the_target_lacks_comes_with_ways_round_it(graph, tmp_path):
    steps = op("a", "Exp", "x"), op("root", "Cholesky", "a"), op("y", "Tanh", "root")
    path = graph(placeholder("x", 2, 2), *steps)
    error = refused(path, "-o", tmp_path / "it's here.pb", "--for", "tflite")
    assert "cannot take Cholesky" in error and "'root'" in error
    reports = sorted(rescue(*arguments).stdout.partition("Inputs:")[2] for arguments in suggested(error))
    assert reports[0].startswith("\n  root: float32 [2, 2]\nOutputs:\n  y:")
    assert reports[1].startswith("\n  x: float32 [2, 2]\nOutputs:\n  a:")


def test_asserts_go_only_where_they_must(graph, tmp_path):
    test = node("assert", "Assert", "ok", "x", T=f"list {{ {FLOAT} }}")
    path = graph(
        placeholder("x"),
        scalar("zero", 0.0),
        op("ok", "Less", "zero", "x"),
        test,
        op("y", "Log", "x", "^assert"),
    )
    with pytest.raises(tfdialect.CompileError):
        tfdialect.run(tfdialect.rescue(path), {"x": -1}, ["y"])
    done = rescue(path, "-o", tmp_path / "out.pb", "--for", "tflite")
    assert "'assert': this Assert is removed" in done.stderr
    assert nodes_of(tmp_path / "out.pb").keys() == {"x", "y"}


def test_the_summary_ranks_the_real_output_first():
    summary = tf_opt(EXAMPLE / "model.meta", "--summarize").stdout
    assert (
        summary.partition("Likely outputs")[2].splitlines()[1].startswith("  probabilities: float32 [?, 2]")
    )


def test_an_input_may_be_an_output(graph, tmp_path):
    rescue(
        graph(placeholder("x", 2), op("y", "Neg", "x")),
        "-o",
        tmp_path / "out.pb",
        "--outputs",
        "x",
        "--check",
    )
    assert tfdialect.run(tfdialect.load(tmp_path / "out.pb"), {"x": [1, 2]}, ["x"])["x"].tolist() == [1, 2]


def test_a_folder_with_a_frozen_graph_names_it(tmp_path):
    shutil.copy(OLD_MODEL, tmp_path / "frozen.pbtxt")
    with pytest.raises(tfdialect.CompileError, match=r"frozen\.pbtxt"):
        tfdialect.rescue(tmp_path)


def test_a_check_on_given_inputs(tmp_path):
    np.save(tmp_path / "series.npy", SERIES)
    done = rescue(EXAMPLE, "-o", "out.pb", "--feed", "series=series.npy", cwd=tmp_path)
    assert "Check: on the given input" in done.stdout


@pytest.mark.parametrize(
    ("result", "reason"),
    [
        (op("y", "RandomUniform", "size", dtype=FLOAT).replace(FLOAT, INT, 1), "draws random numbers"),
        (op("y", "MyOwn", "x"), "the original does not run"),
    ],
)
def test_a_check_that_cannot_be_done_says_so(result, reason, graph, tmp_path):
    path = graph(placeholder("x", 2), op("size", "Shape", "x"), result, op("z", "Neg", "y"))
    done = rescue(path, "-o", tmp_path / "out.pb", "--outputs", "z", "--check")
    assert "could not check the result" in done.stderr and reason in done.stderr
    assert "Check: not done" in done.stdout


def test_a_check_fails_on_another_result(graph):
    path = graph(placeholder("x", 2), op("y", "Exp", "x"))
    wrong = read_model(path, None, None).graph
    wrong.node[1].op = "Expm1"
    with pytest.raises(tfdialect.CompileError, match=r"'y': the check failed: .* differ by 1$"):
        check.check(job.rescue(Request(path=str(path))), wrong, {})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outputs": ["probabilites"]}, "did you mean 'probabilities'"),
        ({"outputs": ["probabilities:3"]}, "probabilities"),
        ({"inputs": ["rnn/while/Tanh"]}, "inside a branch or a loop"),
        ({"inputs": ["labels"]}, "'series': is needed for the outputs"),
        ({"inputs": ["series"], "pins": {"series": [[1.0]]}}, "both an input and pinned"),
        ({"pins": {"is_training": "maybe"}}, "maybe"),
        ({"pins": {"is_training": object}}, "cannot pin 'is_training'"),
        ({"pins": {"is_trainig": False}}, "did you mean 'is_training'"),
        ({"input_shapes": {"series": [1, 2, 3]}}, "series"),
        ({"input_shapes": {"seres": [1, 2]}}, "seres"),
        ({"signature": "serving_default"}, "signature"),
        ({"target": "onnx"}, "the targets are"),
        ({"target": "opencv"}, "--input-shapes"),
    ],
    ids=str,
)
def test_bad_requests(options, message):
    with pytest.raises(tfdialect.CompileError, match=message):
        tfdialect.rescue(EXAMPLE, **options)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.pb", "-o", "out.pb"], "missing.pb"),
        (["noise.pb", "-o", "out.pb"], "noise.pb"),
        (["alone.meta", "-o", "out.pb"], "--checkpoint"),
        ([EXAMPLE, "-o", "out.onnx"], "cannot tell what to write"),
        ([EXAMPLE, "-o", "out.pb", "--for", "stablehlo"], "must name an .mlir"),
        ([EXAMPLE, "-o", "nowhere/out.pb"], "nowhere"),
        ([EXAMPLE, "-o", "out.pb", "--pin", "is_training"], "NAME=VALUE"),
        ([EXAMPLE, "-o", "out.pb", "--feed", "labels=[1]"], "'labels' is not an input"),
        (["old.pbtxt", "-o", "./old.pbtxt", "--pin", "is_training=false"], "write over the model"),
    ],
)
def test_bad_commands_write_nothing(arguments, message, tmp_path):
    (tmp_path / "noise.pb").write_bytes(bytes(range(7, 250)))
    shutil.copy(EXAMPLE / "model.meta", tmp_path / "alone.meta")
    shutil.copy(OLD_MODEL, tmp_path / "old.pbtxt")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert message in refused(*arguments, cwd=tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
