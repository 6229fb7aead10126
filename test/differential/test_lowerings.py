"""Each op's lowering and decomposition against its kernel, through jaxlib.

A few of each op's cases are taken. `TFDIALECT_ALL_CASES=1 pytest -k Conv2D` takes all of one op's.
"""

import os
import random
from importlib import import_module
from pathlib import Path

import pytest
from differential.test_retired_kernels import CONTRIB
from differential.test_stablehlo_models import KINDS_IN_MODELS
from differential.test_xla_op_lowerings import XLA_KINDS

from support.kernel_cases import CASES
from support.lowering_cases import Batch
from support.lowering_programs import KINDS_IN_PROGRAMS
from tfdialect.dialects.definitions import all_definitions

for path in sorted(Path(__file__).parent.glob("test_*kernels*.py")):
    import_module(f"differential.{path.stem}")

MOST_CASES = None if "TFDIALECT_ALL_CASES" in os.environ else 2
HOOKS = {
    kind: hooks
    for kind, defined in sorted(all_definitions().items())
    if (hooks := [hook for hook in ("lower", "decompose") if getattr(defined, hook)])
}


def test_every_lowering_has_a_case():
    missing = HOOKS.keys() - CASES.keys() - KINDS_IN_PROGRAMS - XLA_KINDS - KINDS_IN_MODELS - CONTRIB.keys()
    assert not missing, " ".join(sorted(missing))


@pytest.mark.parametrize("kind", [kind for kind in HOOKS if kind in CASES])
def test_lowering(kind):
    batch = Batch()
    for hook in HOOKS[kind]:
        taken = 0
        for case in random.Random(kind).sample(CASES[kind], len(CASES[kind])):
            if taken == MOST_CASES:
                break
            try:
                taken += batch.add(case, hook)
            except Exception as error:
                error.add_note(f"in the `{hook}` of {kind}{case.inputs} with {case.attributes}"[:1500])
                raise
        assert taken, f"`{hook}` takes no case: {sorted(set(batch.rejections))}"
    batch.check()
