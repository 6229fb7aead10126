"""Random TPU computations give the same results, variables and effects after the whole bridge.

TFDIALECT_SEEDS=500 pytest test/unit/test_bridge_random.py
"""

import os

import pytest

import tfdialect
from support.random_computations import graph_form
from tfdialect.ir import attrs
from tfdialect.tools.check.snapshot import Snapshot
from tfdialect.tools.features.devices import device_names

METADATA = (
    'num_replicas = 1, num_cores_per_replica = 1, topology = "", device_assignment = [], '
    'step_marker_location = "", use_spmd_for_xla_partitioning = false'
)


@pytest.mark.parametrize("seed", range(int(os.environ.get("TFDIALECT_SEEDS", "8"))))
def test_the_bridge_keeps_results_and_effects(seed):
    functions = graph_form(seed).replace("num_replicas = 1", METADATA)
    module = tfdialect.parse(f"module attributes {{tf.versions = {{}}}} {{\n{functions}\n}}")
    attrs.put(module, "tf.devices", device_names("TPU:1"))
    snapshot = Snapshot(module)
    try:
        tfdialect.run_passes(module, "tf-tpu-bridge")
    except tfdialect.CompileError as error:
        assert "found resource write in loop condition" in str(error)
    else:
        assert "main" in snapshot.compare(module, "tf-tpu-bridge").checked
