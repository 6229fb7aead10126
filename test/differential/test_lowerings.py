"""Each op's lowering and decomposition against its kernel, through jaxlib. `-k Conv2D` checks one op."""

from importlib import import_module
from pathlib import Path

import pytest
from differential.test_xla_op_lowerings import XLA_KINDS

from support.kernel_cases import CASES
from support.lowering_cases import Batch
from support.lowering_programs import KINDS_IN_PROGRAMS
from tfdialect.dialects.definitions import all_definitions

for path in sorted(Path(__file__).parent.glob("test_*kernels*.py")):
    import_module(f"differential.{path.stem}")

HOOKS = {
    kind: hooks
    for kind, defined in sorted(all_definitions().items())
    if (hooks := [hook for hook in ("lower", "decompose") if getattr(defined, hook)])
}


def test_every_lowering_has_a_case():
    assert not sorted(HOOKS.keys() - CASES.keys() - KINDS_IN_PROGRAMS - XLA_KINDS)


@pytest.mark.parametrize("kind", [kind for kind in HOOKS if kind in CASES])
def test_lowering(kind):
    batch = Batch()
    for hook in HOOKS[kind]:
        taken = 0
        for case in CASES[kind]:
            try:
                taken += batch.add(case, hook)
            except Exception as error:
                error.add_note(f"in the `{hook}` of {kind}{case.inputs} with {case.attributes}"[:1500])
                raise
        assert taken, f"`{hook}` takes no case: {sorted(set(batch.rejections))}"
    batch.check()
