"""Random computations give the same results and effects once they are split, and never deadlock.

TFDIALECT_SEEDS=500 pytest test/unit/test_outside_random.py
"""

import os

import pytest

import tfdialect
from support.random_computations import cluster_form, graph_form
from tfdialect.tools.check.snapshot import Snapshot

SEEDS = range(int(os.environ.get("TFDIALECT_SEEDS", "8")))
GRAPH = "tf-graph-extract-outside-compilation"
FORMS = {
    "cluster": (cluster_form, "tf-extract-outside-compilation"),
    "head and tail": (
        cluster_form,
        "tf-extract-head-tail-outside-compilation,tf-extract-outside-compilation",
    ),
    "graph": (graph_form, GRAPH),
}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("form", FORMS)
def test_splitting_keeps_results_and_effects(form, seed):
    make, passes = FORMS[form]
    module = tfdialect.parse(make(seed))
    snapshot = Snapshot(module)
    tfdialect.run_passes(module, [passes, "tf-verify-host-transfers"])
    verdict = snapshot.compare(module, passes)
    assert "main" not in verdict.unchecked
    assert "main" in verdict.checked or "_xla_outside_compilation" not in make(seed)
