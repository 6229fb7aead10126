"""Every canonicalization pattern applies somewhere in the lit tests that run `-canonicalize`."""

from contextlib import suppress

import tfdialect
from support.commands import ROOT
from tfdialect.ir.diagnostics import handling_warnings
from tfdialect.passes.generic import structure_patterns
from tfdialect.rewrite.canonical import all_patterns
from tfdialect.rewrite.pattern import listening


def canonicalized_cases():
    for path in sorted(ROOT.glob("test/*/*.mlir")):
        text = path.read_text()
        if any("RUN:" in line and " -canonicalize" in line for line in text.splitlines()):
            yield from text.split("// -----\n")


def test_every_pattern_fires():
    fired = set()
    with (
        listening(lambda each, op, rejection: rejection or fired.add(each)),
        handling_warnings(lambda _: None),
    ):
        for case in canonicalized_cases():
            with suppress(tfdialect.CompileError):
                tfdialect.run_passes(tfdialect.parse(case), "canonicalize")
    idle = [each.name for each in (*all_patterns(), *structure_patterns.PATTERNS) if each not in fired]
    assert not idle, " ".join(idle)
