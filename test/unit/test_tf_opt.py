"""The command line of tf-opt, and what it does with bad input."""

import os
import pty
import resource
import select
import signal
import subprocess

import pytest

import tfdialect
from support.commands import SCRIPTS, refusal, tf_opt
from tfdialect.ir.limits import MAX_NESTING

TWICE = """func.func @main(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %a = "tf.Sin"(%x) : (tensor<f32>) -> tensor<f32>
  %b = "tf.Sin"(%x) : (tensor<f32>) -> tensor<f32>
  return %a, %b : tensor<f32>, tensor<f32>
}
"""


def nested(depth):
    opening, closing = '"tf_device.cluster"() ({\n', "tf_device.return\n}) : () -> ()\n"
    body = f'{opening * depth}"tf.A"() : () -> ()\n{closing * depth}'
    return f"module {{ func.func @main() {{\n{body}return\n}} }}\n"


def test_empty_input_is_an_empty_module():
    assert tf_opt().stdout == "module {\n}\n\n"


def test_version():
    assert tfdialect.__version__ in tf_opt("--version").stdout


@pytest.mark.parametrize(
    "flags",
    [["-cse"], ["--cse"], ["-pass-pipeline=builtin.module(func.func(cse))"], ["--pass-pipeline", "cse"]],
)
def test_ways_to_name_a_pass(flags):
    assert tf_opt(*flags, stdin=TWICE).stdout.count("tf.Sin") == 1


def test_passes_run_in_the_order_given():
    dumps = tf_opt("-symbol-dce", "-cse", "-symbol-dce", "-mlir-print-ir-after-all", stdin=TWICE).stderr
    assert [dump.count("tf.Sin") for dump in dumps.split("IR Dump After ")[1:]] == [2, 1, 1]


def test_timing_lists_each_pass():
    assert "cse" in tf_opt("-cse", "-mlir-timing", stdin=TWICE).stderr


def test_passes_are_listed_by_family():
    text = tf_opt("--list-passes").stdout
    assert (
        text.index("Control flow:") < text.index("  -tf-functionalize-control-flow") < text.index("Shapes:")
    )


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("-tf-functionalise-control-flow", "did you mean 'tf-functionalize-control-flow'"),
        ("-pass-pipeline=builtin.module(csee)", "did you mean 'cse'"),
        ("-pass-pipeline=builtin.module(cse", "cannot read the pass pipeline"),
        ("-pass-pipeline=builtin.module(tf.If(cse))", "not in tf.If(...)"),
        ("-cse=depth=1", "has no option 'depth'"),
        ("-tf-replicate-to-island=legacy-graph-export=maybe", "expected true or false"),
    ],
)
def test_bad_flags(flag, message):
    assert message in refusal(flag)


def test_syntax_error_shows_its_line_and_keeps_the_output(tmp_path):
    source, output = tmp_path / "bad.mlir", tmp_path / "out.mlir"
    source.write_text(TWICE.replace("(%x) :", "(%x) ;", 1))
    output.write_text("old")
    first, line, caret = refusal(source, "-o", output).splitlines()
    assert first.startswith(f"{source}:2:21: error: ")
    assert line[caret.index("^")] == ";"
    assert output.read_text() == "old"


def test_missing_file(tmp_path):
    assert refusal(tmp_path / "gone.mlir") == f"error: {tmp_path / 'gone.mlir'}: No such file or directory\n"


def test_verify_diagnostics_fails_on_a_missing_one():
    assert "was not produced" in refusal(
        "-verify-diagnostics", stdin=f"// expected-error {{{{no}}}}\n{TWICE}"
    )


def test_verify_diagnostics_fails_on_an_unexpected_one():
    assert "unexpected error" in refusal("-verify-diagnostics", stdin=TWICE.replace("%x)", "%y)"))


def test_split_input_goes_on_after_an_error():
    done = tf_opt("-split-input-file", stdin=f"{TWICE}// -----\n?\n// -----\n{TWICE}", check=False)
    assert (done.returncode, done.stdout.count("func.func @main")) == (1, 2)
    assert done.stderr.startswith("<stdin>:7:1: error")


@pytest.mark.parametrize("saved", [TWICE.replace("\n", "\r\n"), "\ufeff" + TWICE, TWICE.rstrip()])
def test_text_as_editors_save_it(tmp_path, saved):
    source = tmp_path / "my model.MLIR"
    source.write_bytes(saved.encode())
    assert tf_opt(source).stdout == tf_opt(stdin=TWICE).stdout


def test_utf16_is_named_as_the_cause(tmp_path):
    source = tmp_path / "wide.mlir"
    source.write_text(TWICE, encoding="utf-16")
    assert "UTF-8" in refusal(source)


def test_nesting_up_to_the_limit():
    assert tf_opt("-cse", stdin=nested(MAX_NESTING)).stdout.count("tf_device.cluster") == MAX_NESTING


@pytest.mark.parametrize(
    "text",
    [
        nested(MAX_NESTING + 1),
        "module attributes {a = " + "[" * 100_000,
        "func.func private @f(" + "tuple<" * 9999,
    ],
    ids=["regions", "attributes", "types"],
)
def test_nesting_past_the_limit(text):
    assert f"limit of {MAX_NESTING}" in refusal(stdin=text)


def test_full_disk_keeps_the_input_that_was_also_the_output(tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))

    source = tmp_path / "model.mlir"
    source.write_text(TWICE)
    assert str(source) in refusal(source, "-o", source, preexec_fn=limit_file_size)
    assert (source.read_text(), os.listdir(tmp_path)) == (TWICE, ["model.mlir"])


def test_interrupt_keeps_the_output(tmp_path):
    source, output = tmp_path / "pipe.mlir", tmp_path / "out.mlir"
    os.mkfifo(source)
    output.write_text("old")
    process = subprocess.Popen(
        [SCRIPTS / "tf-opt", source, "-o", output],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores it.
    )
    with source.open("w"):  # Returns once the command is reading.
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
    assert (process.returncode, errors, output.read_text()) == (130, b"", "old")


def test_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([SCRIPTS / "tf-opt"], input=TWICE.encode(), stdout=writer, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (141, b"")


def test_progress_shows_on_a_terminal_only(tmp_path):
    """Reading a pipe lasts as long as we like: until the terminal has shown the line."""
    processes, (terminal, device) = [], pty.openpty()
    for name, stderr in ("piped", subprocess.PIPE), ("watched", device):
        os.mkfifo(tmp_path / name)
        process = subprocess.Popen(
            [SCRIPTS / "tf-opt", name, "-o", f"{name}.mlir"], stderr=stderr, cwd=tmp_path
        )
        processes.append((process, (tmp_path / name).open("w")))
    assert select.select([terminal], [], [], 60)[0]
    assert b"reading watched" in os.read(terminal, 1000)
    for _, source in processes:
        source.close()
    assert [process.communicate()[1] for process, _ in processes] == [b"", None]


@pytest.mark.parametrize(
    "text",
    [
        'func.func @main() { "tf.\\FF"() : () -> () return }',
        'func.func @main() { return } func.func @"\\FF"() { return }',
    ],
)
def test_a_graph_cannot_have_names_that_are_not_utf8(tmp_path, text):
    assert 'name "\\FF" is not UTF-8' in refusal("-o", tmp_path / "out.pb", stdin=text)


def test_text_alone_loads_neither_numpy_nor_protobuf(tmp_path):
    (source := tmp_path / "in.mlir").write_text("""func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
      %out = tf_executor.graph {
        %c, %done = tf_executor.island wraps "tf.Const"() {value = dense<[1.0, 2.0]> : tensor<2xf32>}
            : () -> tensor<2xf32>
        %y, %after = tf_executor.island wraps "tf.AddV2"(%x, %c)
            : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
        tf_executor.fetch %y : tensor<2xf32>
      }
      return %out : tensor<2xf32>
    }""")
    passes = ["-tf-executor-graph-pruning", "-tf-executor-island-coarsening", "-cse"]
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run(
        [SCRIPTS / "tf-opt", source, *passes], env=environment, capture_output=True, text=True, check=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "xdsl.ir" in loaded and not loaded & {"numpy", "google.protobuf"}
