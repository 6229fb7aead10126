"""`--devices`, and what `-tf-tpu-rewrite` makes of good and bad devices, topologies and shardings."""

import random

import numpy as np
import pytest

import tfdialect
from support.commands import refusal, tf_opt
from tfdialect.dialects import tf
from tfdialect.ir import arrays, attrs, tpu_protos
from tfdialect.ir.traversal import walk
from tfdialect.runtime import kernels
from tfdialect.tools.features.devices import device_names

HOST = "/job:localhost/replica:0/task:0/device"


def topology(cores, **changes):
    fields = {
        "mesh_shape": [cores, 1, 1, 1],
        "num_tasks": 1,
        "num_tpu_devices_per_task": cores,
        "device_coordinates": [n for core in range(cores) for n in (core, 0, 0, 0)],
    }
    return tpu_protos.new(tpu_protos.TOPOLOGY, **fields | changes).SerializeToString()


def cluster_module(shape="4", cores=2, devices=None, sharding="", **changes):
    """An identity on `cores` cores. An attribute that is changed to None is left out."""
    t = f"tensor<{shape}xf32>"
    module = tfdialect.parse(
        f"""module attributes {{tf.versions = {{}}}} {{
        func.func @main(%x: {t}) -> {t} {{
          %r = "tf_device.cluster_func"(%x) {{func = @f}} : ({t}) -> {t}
          return %r : {t}
        }}
        func.func private @f(%x: {t}) -> {t} {{ return %x : {t} }} }}"""
    )
    attrs.put(module, "tf.devices", device_names(f"TPU:{cores}") if devices is None else devices)
    attributes = {
        "_xla_compile_device_type": "TPU",
        "_replication_info": "c",
        "num_cores_per_replica": cores,
        "topology": topology(cores),
        "device_assignment": [n for core in reversed(range(cores)) for n in (core, 0, 0, 0)],
        "step_marker_location": "",
        "use_spmd_for_xla_partitioning": True,
        "input_sharding_configuration": [sharding],
        "output_sharding_configuration": [sharding],
    }
    (cluster,) = (op for op in walk(module) if op.name == "tf_device.cluster_func")
    for name, value in (attributes | changes).items():
        if value is not None:
            attrs.put(cluster, name, value)
    return module


def test_devices_flag():
    assert device_names(" tpu:1") == [f"{HOST}:{name}:0" for name in ("CPU", "TPU_SYSTEM", "TPU")]
    assert device_names("GPU:2") == [f"{HOST}:{name}" for name in ("CPU:0", "GPU:0", "GPU:1")]
    listed = tf_opt(f"--devices={HOST}:TPU:3,/job:a/replica:0/task:1/cpu:0", stdin="module {}").stdout
    assert f'tf.devices = ["{HOST}:TPU:3", "/job:a/replica:0/task:1/device:CPU:0"]' in listed
    assert "neither a count" in refusal("--devices=/gpu:0", stdin="module {}")
    for text in "", "TPU", "TPU:0", "TPU:4097", "TPU:" + "9" * 5000, "TPU:1,":
        with pytest.raises(tfdialect.CompileError, match="--devices"):
            device_names(text)


def test_metadata_is_binary_and_the_embedded_module_parses():
    module = cluster_module()
    tfdialect.run_passes(module, "tf-tpu-rewrite")
    (op,) = (op for op in walk(module) if tf.kind_of(op) == "_TPUCompileMlir")
    metadata = tpu_protos.decode(tpu_protos.COMPILE_METADATA, attrs.get_bytes(op, "metadata"))
    assert [each.replica_device_ids for each in metadata.device_assignment.computation_devices] == [[1], [0]]
    assert metadata.args[0].shape.dim[0].size == 4 and metadata.mlir_fingerprint
    assert "func.func @main(" in tfdialect.to_text(tfdialect.parse(attrs.get_str(op, "mlir_module")))


@pytest.mark.parametrize("seed", range(25))
def test_each_core_gets_its_tile_and_the_tiles_make_the_whole(seed):
    rng = random.Random(seed)
    shape, splits = [rng.randint(1, 7) for _ in range(2)], [rng.randint(1, 3), rng.randint(2, 3)]
    copies = rng.randint(1, 2)
    cores = rng.sample(range(count := splits[0] * splits[1] * copies), count)
    sharding = f"{{devices={[*splits, copies]}{','.join(map(str, cores))} last_tile_dim_replicate}}"
    module = cluster_module("x".join(map(str, shape)), count, sharding=sharding)
    tfdialect.run_passes(module, "tf-tpu-rewrite")

    main, whole = module.ops.first, np.arange(1, np.prod(shape) + 1, dtype=np.float32).reshape(shape)
    values, tiles = {main.args[0]: whole}, []
    for op in main.body.block.ops:
        if isinstance(op, tf.ConstOp):
            values[op.results[0]] = arrays.to_array(op.value)
        elif isinstance(op, tf.TFOp):
            values.update(
                zip(op.results, kernels.evaluate(op, [values[v] for v in op.operands]), strict=True)
            )
        elif op.name == "tf_device.parallel_execute":
            tiles = [values[each.operands[0]] for each in walk(op) if tf.kind_of(each) == "TPUExecute"]
            values.update(zip(op.results, tiles, strict=True))
    np.testing.assert_array_equal(values[main.get_return_op().operands[0]], whole)
    padded = np.pad(whole, [(0, -size % parts) for size, parts in zip(shape, splits, strict=True)])
    expected = [tile for row in np.split(padded, splits[0]) for tile in np.split(row, splits[1], axis=1)]
    for at, core in enumerate(cores):
        np.testing.assert_array_equal(tiles[core], expected[at // copies])


OTHER_TASK = "/job:localhost/replica:0/task:1/device"
TWO = device_names("TPU:2")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"devices": []}, "--devices=TPU:N"),
        ({"devices": TWO[2:]}, "no TPU_SYSTEM devices found"),
        ({"devices": TWO[:2]}, "no TPU devices found"),
        ({"devices": [*TWO, "/job:b/replica:0/task:0/device:TPU_SYSTEM:0"]}, "conflicting jobs"),
        ({"devices": [*TWO, f"{OTHER_TASK}:TPU_SYSTEM:0"]}, "TPU devices per host to be 2, got 0"),
        ({"topology": None}, "requires attribute 'topology'"),
        ({"topology": ""}, "must not be set when 'topology' is not set"),
        ({"topology": "", "device_assignment": []}, "'num_cores_per_replica' must be equal to 1, got 2"),
        ({"topology": "junk"}, "failed to parse 'topology'"),
        ({"topology": topology(2, mesh_shape=[2, 1, 1])}, "must be rank 4, got rank 3"),
        ({"topology": topology(2, mesh_shape=[2, 0, 1, 1])}, "dimension 1 must be positive"),
        ({"topology": topology(2, num_tasks=2)}, "must be 'num_tasks' in 'topology' (2), got 1"),
        ({"topology": topology(2, device_coordinates=[0])}, "length of 'device_coordinates'"),
        ({"topology": topology(2, device_coordinates=[0] * 8)}, "duplicate device coordinate (0, 0, 0, 0)"),
        ({"device_assignment": [0]}, "length of 'device_assignment'"),
        ({"device_assignment": [0] * 7 + [-1]}, "outside of mesh shape (2, 1, 1, 1)"),
        (
            {"topology": topology(2, mesh_shape=[2, 2, 1, 1]), "device_assignment": [0, 1] + [0] * 6},
            "no TPU device found",
        ),
        ({"num_cores_per_replica": 0, "device_assignment": []}, "length of 'device_assignment'"),
        ({"_replication_info": None}, "either both or none"),
        ({"step_marker_location": "soon"}, "bad 'step_marker_location'"),
        ({"tpu_compile_options_proto": "junk"}, "bad 'tpu_compile_options_proto'"),
        ({"input_sharding_configuration": None}, "run -tf-tpu-sharding-identification first"),
        ({"sharding": "{devices=[0]0}"}, "failed to parse to xla::OpSharding"),
        ({"sharding": "{devices=[2]<=[999999999]}"}, "failed to parse to xla::OpSharding"),
        ({"sharding": "{devices=[2]<=[2]T(1)}"}, "failed to parse to xla::OpSharding"),
        ({"sharding": "{devices=[2]0,0}"}, "one tile to each device"),
        ({"sharding": "{devices=[4]<=[4]}"}, "Number of tiled outputs(4)"),
        ({"sharding": "{devices=[1,2]0,1}"}, "has no 1-th dimension"),
        ({"sharding": "{devices=[1,2]0,1}", "shape": "?x3"}, "must be evenly divisible by 2"),
        ({"input_sharding_configuration": ["{maximal device=2}"]}, "Currently assigned to 2"),
        ({"input_sharding_configuration": ["{manual}"]}, "unsupported input sharding type MANUAL"),
    ],
)
def test_refusals_leave_the_module_as_it_was(changes, message):
    module = cluster_module(**changes)
    before = tfdialect.to_text(module)
    with pytest.raises(tfdialect.CompileError) as caught:
        tfdialect.run_passes(module, "tf-tpu-rewrite")
    assert message in str(caught.value)
    assert tfdialect.to_text(module) == before
