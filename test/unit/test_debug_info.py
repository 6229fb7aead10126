"""`tf-mlir-translate -tf-debug-info`."""

import pytest

from support.commands import command
from support.graphs import node

GRAPH = node("x", "Placeholder", dtype="type: DT_FLOAT") + node("y", "Neg", "x", T="type: DT_FLOAT")
FRAMES = "file_line_cols { line: 2 col: 5 } file_line_cols { line: 3 col: 1 }"


@pytest.fixture
def translate(tmp_path):
    (tmp_path / "model.py").write_text("def build():\n    return -x\nbuild()\n")

    def run(graph, info):
        (tmp_path / "info").write_text(info)
        flags = "-graphdef-to-mlir -tf-debug-info=info -mlir-print-debuginfo -mlir-print-local-scope"
        return command("tf-mlir-translate", *flags.split(), stdin=graph, cwd=tmp_path, check=False)

    return run


def test_stacks_are_in_locations_and_errors(translate):
    info = f'files: "model.py" traces {{ key: "y@" value {{ {FRAMES} }} }}'
    assert '"y"(callsite("model.py":2:5 at "model.py":3:1))' in translate(GRAPH, info).stdout
    assert translate(GRAPH.replace('input: "x"', 'input: "z"'), info).stderr.splitlines()[-2:] == [
        "model.py:2:5: note: made here: return -x",
        "model.py:3:1: note: called from here: build()",
    ]


def test_damaged_information(translate):
    assert "does not list" in translate(GRAPH, f'traces {{ key: "y" value {{ {FRAMES} }} }}').stderr
    assert "not the text of a GraphDebugInfo" in translate(GRAPH, "node {}").stderr
