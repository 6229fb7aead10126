"""Device names and TPU placement against TensorFlow's Python classes."""

import itertools
import random

import numpy as np
import pytest

from support.tensorflow import tf
from tfdialect.dialects.tf import create
from tfdialect.ir.devices import parse_device
from tfdialect.passes.analysis.topology import place


@pytest.mark.parametrize(
    "text",
    ["", "/cpu:0", "/GPU:1", "/job:a/device:TPU:*", "/task:3/job:b", "/job:w/replica:1/task:2/device:TPU:7"],
)
def test_names(text):
    assert str(parse_device(text)) == tf.DeviceSpec.from_string(text).to_string()


@pytest.mark.parametrize(
    ("computation_shape", "replicas"), [([1, 1, 1, 1], 8), ([1, 1, 1, 2], 4), ([1, 2, 1, 2], 2)]
)
def test_cores_and_hosts(computation_shape, replicas):
    mesh = [2, 2, 1, 2]
    points = list(itertools.product(*map(range, mesh)))
    random.Random(replicas).shuffle(points)
    topology = tf.tpu.experimental.Topology(mesh_shape=mesh, device_coordinates=np.reshape(points, (2, 4, 4)))
    expected = tf.tpu.experimental.DeviceAssignment.build(topology, computation_shape, num_replicas=replicas)
    cores = int(expected.num_cores_per_replica)
    cluster = create(
        "Cluster",
        attributes={
            "topology": topology.serialized(),
            "device_assignment": expected.core_assignment.ravel().tolist(),
            "num_cores_per_replica": cores,
        },
    )
    names = ["TPU_SYSTEM:0", *(f"TPU:{n}" for n in (3, 1, 0, 2))]
    devices = [parse_device(f"/job:w/task:{task}/device:{name}") for task in (1, 0) for name in names]
    assert place(cluster, devices, replicas).cores == [
        [
            (expected.tpu_device(replica, core, "w"), expected.host_device(replica, core, "w"))
            for core in range(cores)
        ]
        for replica in range(replicas)
    ]
