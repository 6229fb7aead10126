"""Programs for the ops that have no kernel to compare their lowerings with: control flow and state."""

import re

from .commands import ROOT

PROGRAMS = sorted((ROOT / "test/lowering/programs").glob("*.mlir"))
KINDS_IN_PROGRAMS = {kind for path in PROGRAMS for kind in re.findall(r'"tf\.(\w+)"', path.read_text())}
