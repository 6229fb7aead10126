"""What the manual shows is true: its `sh` and `python` blocks run, in order, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys

import pytest

import tfdialect
from support.commands import ROOT, SCRIPTS
from tfdialect.tools.pass_help import markdown

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, *languages):
    return re.findall(rf"^```({'|'.join(languages)})\n(.*?)^```", page.read_text(), re.M | re.S)


@each_page
def test_commands_run(page, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    for language, code in blocks(page, "sh", "python"):
        if ".svg" in code and not shutil.which("dot"):
            continue
        argv = ["bash", "-euo", "pipefail", "-c", code] if language == "sh" else [sys.executable, "-c", code]
        done = subprocess.run(argv, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{code}\n{done.stderr}"


@each_page
def test_links(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\(([^)\s:]+)\)", text)):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def test_the_page_of_passes_is_current():
    assert (ROOT / "docs/passes.md").read_text() == markdown(), "run scripts/generate_pass_docs.py"


def test_the_api_page_lists_every_public_name():
    listed = re.findall(r"^\| `(\w+)[(`]", (ROOT / "docs/api.md").read_text(), re.M)
    assert sorted(listed) == sorted(tfdialect.__all__)


def test_the_pass_in_the_tutorial_passes_its_test(tmp_path):
    (_, source), (_, test) = blocks(ROOT / "docs/writing-a-pass.md", "python", "mlir")
    (tmp_path / "drop_checks.py").write_text(source)
    (tmp_path / "test.mlir").write_text(test)
    line = re.search("RUN: (.*)", test)[1].replace("%s", "test.mlir").replace("%S", ".")
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["bash", "-o", "pipefail", "-c", line], cwd=tmp_path, env=environment, check=True)
