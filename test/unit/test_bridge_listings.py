"""The listings of docs/bridge.md are what the commands print."""

import re
import shlex

from support.commands import ROOT, command


def pattern_of(listing):
    """A line of `...` stands for any lines, and within a line it stands for any text."""
    return "".join(
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in listing.splitlines()
    )


def test_each_listing_is_true(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    page = (ROOT / "docs/bridge.md").read_text().replace("\\\n", "")
    blocks = re.findall(r"^```console\n(.*?)^```", page, re.M | re.S)
    steps = [step.partition("\n") for block in blocks for step in re.split(r"^\$ ", block, flags=re.M)[1:]]
    assert len(steps) == page.count("\n$ ") > 0
    for line, _, listing in steps:
        printed = command(*shlex.split(line), cwd=tmp_path).stdout
        assert re.fullmatch(pattern_of(listing), printed), f"{line}\n{printed}"
