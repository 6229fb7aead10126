"""TensorFlow writes random checkpoints, and we read them bit for bit."""

import os
from itertools import pairwise

import numpy as np
import pytest

from support.tensorflow import tf
from tfdialect.translate.checkpoint.opening import open_checkpoint
from tfdialect.translate.checkpoint.slices import Slice

SEEDS = range(int(os.environ.get("TFDIALECT_CHECKPOINT_SEEDS", "4")))
V1_TYPES = [
    "float16",
    "float32",
    "float64",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "bool",
    "complex64",
    "complex128",
    "string",
    "qint8",
    "quint8",
    "qint32",
]
SLICED_TYPES = [*V1_TYPES, "bfloat16"]
V2_TYPES = [
    *SLICED_TYPES,
    *["uint32", "uint64", "qint16", "quint16", "float8_e5m2", "float8_e4m3fn", "int4", "uint4"],
]


def random_tensor(rng, kind, shape):
    """Any bits at all, NaNs' payloads included. Gives the array as it is stored, and its dtype."""
    dtype, count = tf.as_dtype(kind), int(np.prod(shape))
    if kind == "string":
        return np.array([rng.bytes(rng.choice([0, 3, 300])) for _ in range(count)], object).reshape(
            shape
        ), dtype
    numpy_type = np.dtype(kind.removeprefix("q"))
    if kind in ("bool", "int4", "uint4"):
        return rng.integers(-8, 8, shape).astype(numpy_type), dtype
    return np.frombuffer(rng.bytes(count * numpy_type.itemsize), numpy_type).reshape(shape), dtype


def as_tensor(array, dtype):
    return tf.bitcast(tf.constant(array), dtype) if dtype.is_quantized else tf.constant(array, dtype)


def bits(array):
    return array.dtype, array.shape, array.tolist() if array.dtype.hasobject else array.tobytes()


def pieces_of(rng, name, array, dtype, is_sliced):
    """For SaveV2 and SaveSlices: a name, a slice and a tensor."""
    if not is_sliced:
        return [(name, "", as_tensor(array, dtype))]
    axis = rng.integers(array.ndim)
    cuts = sorted({0, array.shape[axis], *rng.integers(0, array.shape[axis], 2).tolist()})
    pieces = []
    for start, end in pairwise(cuts):
        extents = [
            f"{start},{end - start}" if at == axis else rng.choice(["-", f"0,{size}"])
            for at, size in enumerate(array.shape)
        ]
        spec = f"{' '.join(map(str, array.shape))} {':'.join(extents)}"
        pieces.append((name, spec, as_tensor(array.take(range(start, end), axis), dtype)))
    return pieces


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("seed", SEEDS)
def test_random_checkpoint(seed, version, tmp_path):
    rng, tensors, pieces = np.random.default_rng([seed, version]), {}, []
    for kind in V1_TYPES if version == 1 else V2_TYPES:
        shape = rng.choice([0, 1, 2, 3, 5], rng.integers(4), p=[0.08, 0.12, 0.3, 0.3, 0.2]).tolist()
        shape = [rng.choice([70, 9000, 70000])] if rng.random() < 0.1 and kind != "string" else shape
        array, dtype = random_tensor(rng, kind, shape)
        name = rng.choice(["", "layer/", "слой/", "a b/"]) + kind
        is_sliced = array.ndim and array.size and kind in SLICED_TYPES and rng.random() < 0.5
        tensors[name], pieces = array, pieces + pieces_of(rng, name, array, dtype, is_sliced)
    prefix, count = str(tmp_path / "model"), int(rng.integers(1, 4))
    shards = [f"{prefix}-{number:05}-of-{count:05}" if count > 1 else prefix for number in range(count)]
    for number, shard in enumerate(shards):
        names, specs, values = map(list, zip(*pieces[number::count], strict=True))
        if version == 1:
            tf.raw_ops.SaveSlices(filename=shard, tensor_names=names, shapes_and_slices=specs, data=values)
        else:
            tf.raw_ops.SaveV2(prefix=shard, tensor_names=names, shape_and_slices=specs, tensors=values)
    if version == 2 and count > 1:
        tf.raw_ops.MergeV2Checkpoints(
            checkpoint_prefixes=shards, destination_prefix=prefix, delete_old_dirs=False
        )
    checkpoint = open_checkpoint(tmp_path / "model")
    assert checkpoint.entries.keys() == tensors.keys()
    for name, array in tensors.items():
        assert bits(checkpoint.read(name)) == bits(array), name
        starts = [int(rng.integers(size + 1)) for size in array.shape]
        part = Slice(tuple((start, size - start) for start, size in zip(starts, array.shape, strict=True)))
        assert bits(checkpoint.read(name, part)) == bits(
            array[(*(slice(each, None) for each in starts), ...)]
        ), name


def test_object_based_checkpoint(tmp_path):
    values = np.random.default_rng(0).normal(size=(3000, 2)).astype(np.float32)
    root = tf.train.Checkpoint(
        layers={"a/b.c": [tf.Variable(row) for row in values[:300]]}, table=tf.Variable(values)
    )
    policy = tf.train.experimental.MaxShardSizePolicy(max_shard_size=8000)
    root.save(tmp_path / "model", tf.train.CheckpointOptions(experimental_sharding_callback=policy))
    ours, theirs = open_checkpoint(tmp_path), tf.train.load_checkpoint(str(tmp_path))
    assert ours.entries.keys() == theirs.get_variable_to_shape_map().keys()
    assert len(ours.entries["table/.ATTRIBUTES/VARIABLE_VALUE"].slices) > 1
    for name in ours.entries:
        assert np.array_equal(ours.read(name), np.array(theirs.get_tensor(name), ours.read(name).dtype))
