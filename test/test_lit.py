"""Makes `pytest` run the lit tests too."""

import pytest

from support.commands import ROOT, command

FOLDERS = sorted(
    {path.relative_to(ROOT).parts[1] for path in ROOT.glob("test/*/**/*.mlir")} - {"unit", "differential"}
)


@pytest.mark.parametrize("folder", FOLDERS)
def test_lit(folder):
    done = command("lit", "-v", "-j1", ROOT / "test" / folder, check=False)
    assert done.returncode == 0, done.stdout
