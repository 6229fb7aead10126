"""TensorFlow's side of versus_tensorflow.py, and the makers of its inputs.

    python benchmarks/tensorflow_side.py FUNCTION ARGUMENT ...

It prints the CPU seconds of the function, which leave out importing TensorFlow.
"""

import sys
import time
from pathlib import Path

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1


def make_checkpoint(prefix):
    """16 dense layers, with 1 GiB of float32 in their matrices."""
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None, 4096], name="input")
        for layer in range(16):
            matrix = v1.Variable(tf.random.uniform([4096, 4096], -0.02, 0.02, seed=layer), use_resource=False)
            bias = v1.Variable(tf.random.uniform([4096], seed=layer), use_resource=False)
            x = tf.nn.relu(tf.nn.bias_add(x @ matrix, bias))
        tf.identity(x, name="output")
        session.run(v1.global_variables_initializer())
        v1.train.Saver().save(session, prefix)


def make_image(target):
    np.save(target, np.random.default_rng(0).uniform(0, 255, (1, 368, 368, 3)).astype(np.float32))


def make_resnet(target):
    import keras
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    keras.utils.set_random_seed(0)
    model = keras.applications.ResNet50(weights=None)
    traced = tf.function(model).get_concrete_function(tf.TensorSpec([1, 224, 224, 3]))
    frozen = convert_variables_to_constants_v2(traced)
    Path(target).write_bytes(frozen.graph.as_graph_def().SerializeToString())


def freeze(meta_graph, outputs, target):
    with tf.Graph().as_default() as graph, v1.Session() as session:
        saver = v1.train.import_meta_graph(meta_graph, clear_devices=True)
        saver.restore(session, meta_graph.removesuffix(".meta"))
        frozen = v1.graph_util.convert_variables_to_constants(
            session, graph.as_graph_def(), outputs.split(",")
        )
    Path(target).write_bytes(frozen.SerializeToString())


def imported(source):
    with tf.Graph().as_default() as graph:
        tf.graph_util.import_graph_def(v1.GraphDef.FromString(Path(source).read_bytes()), name="")
    return graph


def run(source, feed, value, fetch, target):
    with v1.Session(graph=imported(source)) as session:
        np.savez(target, session.run(f"{fetch}:0", {f"{feed}:0": np.load(value)}))


def round_trip(source, target):
    """Python cannot reach TensorFlow's MLIR exporter. Its graph importer and serializer do less work."""
    Path(target).write_bytes(imported(source).as_graph_def().SerializeToString())


def reprint(source, target):
    Path(target).write_text(tf.mlir.experimental.run_pass_pipeline(Path(source).read_text(), ""))


if __name__ == "__main__":
    start = time.process_time()
    globals()[sys.argv[1]](*sys.argv[2:])
    print(time.process_time() - start)
