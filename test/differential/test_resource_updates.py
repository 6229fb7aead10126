"""Each decomposed resource op leaves its variables as TensorFlow's own kernel does."""

import numpy as np
import pytest

import tfdialect
from support.tensorflow import read_graph_def, session, tf, v1
from tfdialect.dialects import op_table
from tfdialect.dialects.definitions import all_definitions

FLAGS = ("use_nesterov", "update_slots", "multiply_linear_by_lr")
OPTIMIZERS = [
    (kind, {name: value for name in FLAGS if name in op_table.signature(kind).attrs})
    for kind, defined in all_definitions().items()
    if kind.startswith("ResourceApply") and defined.decompose
    for value in ((False, True) if op_table.signature(kind).attrs.keys() & set(FLAGS) else (None,))
]


def compare(tmp_path, kind, inputs, variables):
    """`variables` has the initial values, and `inputs` the other arguments."""
    with tf.Graph().as_default() as graph:
        handles = {
            name: tf.raw_ops.VarHandleOp(dtype=v.dtype, shape=v.shape, shared_name=name)
            for name, v in variables.items()
        }
        tf.group(
            [tf.raw_ops.AssignVariableOp(resource=handles[n], value=v) for n, v in variables.items()],
            name="start",
        )
        result = getattr(tf.raw_ops, kind)(**handles, **inputs, name="update")
        for name, value in variables.items():
            tf.raw_ops.ReadVariableOp(resource=handles[name], dtype=value.dtype, name=f"read_{name}")
    (tmp_path / "in.pb").write_bytes(graph.as_graph_def().SerializeToString())
    module = tfdialect.load(tmp_path / "in.pb")
    tfdialect.run_passes(module, "tf-device-decompose-resource-ops")
    tfdialect.save(module, tmp_path / "out.pb")
    decomposed = read_graph_def(tmp_path / "out.pb")
    assert kind not in {node.op for node in decomposed.node}
    outcomes = []
    for runner in v1.Session(graph=graph), session(decomposed):
        runner.run("start")
        outcomes.append([runner.run(result.name), *runner.run([f"read_{name}:0" for name in variables])])
    for expected, found in zip(*outcomes, strict=True):
        if expected is not None:
            np.testing.assert_allclose(found, expected, rtol=1e-5 if expected.dtype.kind == "f" else 0)


@pytest.mark.parametrize(("kind", "flags"), OPTIMIZERS, ids=str)
def test_optimizers(tmp_path, kind, flags):
    generator = np.random.default_rng(0)
    inputs, variables = dict(flags), {}
    for arg in op_table.signature(kind).inputs:
        if arg.type is not None:
            variables[arg.name] = np.float32(generator.uniform(0.1, 0.5, 8) + (arg.name == "ms"))
        else:
            value = generator.normal(size=8) if arg.name in ("grad", "delta") else generator.uniform(0.1, 0.9)
            inputs[arg.name] = np.float32(-value if arg.name == "lr_power" else value)
    compare(tmp_path, kind, inputs, variables)


@pytest.mark.parametrize(
    ("kind", "inputs"),
    [
        ("AssignAddVariableOp", {"value": np.ones((3, 2), np.float32)}),
        ("AssignSubVariableOp", {"value": np.ones((3, 2), np.float32)}),
        ("ResourceGather", {"indices": [[2, 0]], "dtype": tf.float32}),
        ("ResourceGather", {"indices": [[1], [0], [1]], "dtype": tf.float32, "batch_dims": 1}),
        ("ResourceScatterAdd", {"indices": [[2, 2]], "updates": np.ones((1, 2, 2), np.float32)}),
        ("ResourceScatterUpdate", {"indices": [1], "updates": np.zeros((1, 2), np.float32)}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_updates(tmp_path, kind, inputs):
    compare(tmp_path, kind, inputs, {"resource": np.arange(6, dtype=np.float32).reshape(3, 2)})


def test_random_state_carries_into_the_high_word(tmp_path):
    compare(tmp_path, "RngReadAndSkip", {"alg": 1, "delta": np.uint64(3)}, {"resource": np.array([-5, 7, 9])})
