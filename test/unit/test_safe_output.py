"""No command loses a file, reports success after a short write, or ends in a traceback."""

import os
import resource
import signal
import subprocess
import sys
import threading

import pytest

import tfdialect
from support.commands import ROOT, SCRIPTS, refusal, tf_opt
from tfdialect.translate import file_kinds, protos

MODEL = ROOT / "examples/old_model.pbtxt"


def shell(line, folder, **options):
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}", "PYTHONUNBUFFERED": "1"}
    done = subprocess.run(
        line, shell=True, cwd=folder, env=environment, capture_output=True, text=True, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


@pytest.mark.parametrize("has_empty_folder", [False, True])
def test_variables_that_nothing_replaces_stay(tmp_path, has_empty_folder):
    for name in "src", "dst":
        tf_opt(MODEL, "-o", f"{tmp_path / name}/")
    if has_empty_folder:
        (tmp_path / "src/variables").mkdir()
    (tmp_path / "dst/variables").mkdir()
    (tmp_path / "dst/variables/variables.index").write_text("weights")
    assert "is left from the old model" in tf_opt(tmp_path / "src", "-o", tmp_path / "dst").stderr
    assert (tmp_path / "dst/variables/variables.index").read_text() == "weights"


def test_results_do_not_replace_a_model(tmp_path):
    (model := tmp_path / "m.pbtxt").write_bytes(MODEL.read_bytes())
    feeds = "--feed", "x=[1,2,8]", "--feed", "is_training=false", "--fetch", "out"
    assert "names a model" in refusal(model, *feeds, "-o", model, name="tf-run")
    assert model.read_bytes() == MODEL.read_bytes()


def test_a_redirection_is_appended_to(tmp_path):
    shell("echo first > log; echo | tf-opt -o /dev/stdout >> log", tmp_path)
    assert (tmp_path / "log").read_text().startswith("first\nmodule {")


def test_a_short_write_fails(tmp_path):
    done = shell(
        f"tf-opt {MODEL} > out",
        tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)),
    )
    assert done.returncode == 1 and "too large" in done.stderr


@pytest.mark.parametrize(
    ("line", "status"),
    [("tf-opt <&-", 1), ("echo | tf-opt >&-", 1), ("echo | tf-opt 2>&-", 0), ("echo x | tf-opt 2>&-", 1)],
)
def test_closed_streams(tmp_path, line, status):
    assert shell(line, tmp_path).returncode == status


@pytest.mark.parametrize("output", ["loop.mlir", "loop.mlir/model/"])
def test_a_symlink_loop_is_an_error(tmp_path, output):
    (tmp_path / "loop.mlir").symlink_to("loop.mlir")
    assert "symbolic links" in refusal(MODEL, "-o", f"{tmp_path}/{output}")


def test_termination_leaves_no_partial_file(tmp_path):
    script = (
        "import os, pathlib, signal, sys; from tfdialect.tools import start;"
        "pathlib.Path.replace = lambda *_: os.kill(os.getpid(), signal.SIGTERM);"
        f"sys.argv[1:] = [{str(MODEL)!r}, '-o', 'out.pb']; start.tf_opt()"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 128 + signal.SIGTERM
    assert not list(tmp_path.iterdir())


def test_an_interrupt_during_start_up_is_quiet(tmp_path):
    script = (
        "import os, signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "sys.addaudithook(lambda event, args: event == 'import' and args[0] == 'xdsl'"
        " and os.kill(os.getpid(), signal.SIGINT));"
        "from tfdialect.tools import start; start.tf_opt()"
    )
    done = subprocess.run([sys.executable, "-c", script], input="", capture_output=True, text=True)
    assert done.returncode == -signal.SIGINT and not done.stderr


def test_a_value_used_in_its_own_region_header():
    text = """func.func @f(%a: tensor<f32>) {
      tf_device.replicate([%a, %b] as %b: tensor<f32>) {n = 2 : i32} {}
      return
    }"""
    assert "operand #1 is used before it is defined" in refusal(stdin=text)


def test_threads_share_the_recursion_limit():
    from tfdialect.ir.limits import room_for_nesting

    before, inside, leave = sys.getrecursionlimit(), threading.Event(), threading.Event()

    def stay():
        with room_for_nesting():
            inside.set()
            leave.wait()

    thread = threading.Thread(target=stay)
    thread.start()
    inside.wait()
    with room_for_nesting():
        raised = sys.getrecursionlimit()
        leave.set()
        thread.join()
        assert sys.getrecursionlimit() == raised
    assert sys.getrecursionlimit() == before


def test_a_graph_that_proves_too_large_as_it_is_written_leaves_the_old_file(tmp_path, monkeypatch):
    module = tfdialect.load(MODEL)
    (tmp_path / "out.pb").write_text("old")
    monkeypatch.setattr(file_kinds, "MAX_GRAPHDEF_BYTES", 300)
    for name in "out.pb", "folder/":
        with pytest.raises(tfdialect.CompileError, match="larger than 2 GB"):
            tfdialect.save(module, f"{tmp_path}/{name}")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out.pb", "old")]


def test_the_parts_of_a_graph_are_its_bytes():
    sizes = [0, 1, *range(120, 130), *range(16375, 16390), 1 << 21]
    graph = protos.new("GraphDef", node=[{"name": "n" * size} for size in sizes], versions={"producer": 7})
    assert file_kinds.encode(graph, file_kinds.FileKind(is_text=False)) == graph.SerializeToString()
