"""The growth benchmark covers every pass. Nothing here is timed."""

from pathlib import Path

import pytest

from tfdialect.ir.limits import room_for_nesting
from tfdialect.ir.verifier import verify
from tfdialect.passes.registry import all_passes
from tfdialect.text.printer import PrintOptions, print_op

ONLY_CHECK = {
    "tf-require-supported-ops",
    "tf-verify-for-export",
    "tf-verify-host-transfers",
    "tf-xla-validate-inputs",
}


@pytest.fixture
def growth(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return __import__("growth")


def test_every_pass_has_a_case_in_which_it_has_work_to_do(growth):
    missing = set(all_passes())
    for case in growth.all_cases():
        if not any(name in case.name for name in missing):
            continue
        with room_for_nesting():
            work = case.prepare_tiny()
            for step in work.steps if isinstance(work, growth.PassRun) else ():
                before = print_op(work.module, PrintOptions(debug_info=True))
                growth.PassRun([step], work.module)()
                verify(work.module)
                if step.name in ONLY_CHECK or print_op(work.module, PrintOptions(debug_info=True)) != before:
                    missing.discard(step.name)
    assert not missing, "add a case to benchmarks/cases/ for each of these"
