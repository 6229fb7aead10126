"""Models that TensorFlow makes pass through the translator, load, and give the same results."""

import numpy as np
import pytest

import tfdialect
from support.commands import tf_opt
from support.graphs import assert_same_graph
from support.tensorflow import SHARED, needs_shared, session, tf, v1
from tfdialect.ir import arrays
from tfdialect.translate import protos
from tfdialect.translate.graphdef import tensors
from tfdialect.translate.models import read_model

X = np.array([[1.0, 2.0]], np.float32)
FLATTEN = ["-tf-executor-to-functional-conversion", "-canonicalize"]


@pytest.fixture(scope="module")
def v1_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("v1") / "model"
    with tf.Graph().as_default(), v1.Session() as running:
        x = v1.placeholder(tf.float32, [None, 2], name="x")
        weights = v1.Variable([[1.0], [2.0]], use_resource=False, name="w")
        bias = v1.Variable([0.0], use_resource=True, name="b")
        y = tf.add(x @ weights, bias, name="y")
        running.run(v1.global_variables_initializer())
        running.run(bias.assign([10.0]))
        v1.saved_model.simple_save(running, str(folder), {"x": x}, {"y": y})
    return folder


@pytest.mark.parametrize("passes", [[], FLATTEN])
def test_v1_model_with_variables(v1_model, tmp_path, passes):
    tf_opt(v1_model, *passes, "-o", tmp_path / "out")
    with v1.Session(graph=tf.Graph()) as running:
        v1.saved_model.load(running, ["serve"], str(tmp_path / "out"))
        assert running.run("y:0", {"x:0": X}).tolist() == [[15.0]]
        assert len(v1.global_variables()) == 2


class Looping(tf.Module):
    def __init__(self):
        self.scale = tf.Variable(2.0)

    @tf.function(input_signature=[tf.TensorSpec([None, 2]), tf.TensorSpec([], tf.int32)])
    def __call__(self, x, steps):
        for _ in tf.range(steps):
            x = x * self.scale if tf.reduce_sum(x) < 10 else x + 1
        return x


@pytest.mark.parametrize("passes", [[], FLATTEN])
def test_tf_function_with_a_loop(tmp_path, passes):
    original = Looping()
    tf.saved_model.save(original, str(tmp_path / "in"))
    tf_opt(tmp_path / "in", *passes, "-o", tmp_path / "out")
    if not passes:
        assert_same_graph(read_model(tmp_path / "in").graph, read_model(tmp_path / "out").graph)
    loaded, expected = tf.saved_model.load(str(tmp_path / "out")), original(X, 4).numpy()
    np.testing.assert_array_equal(loaded(X, 4), expected)
    (served,) = loaded.signatures["serving_default"](x=tf.constant(X), steps=tf.constant(4)).values()
    np.testing.assert_array_equal(served, expected)


def test_ops_with_no_attributes_load_and_run(tmp_path):
    module = tfdialect.parse(
        """func.func @main(%p: tensor<i1>, %x: tensor<2xf32>) -> (tensor<4xf32>, tensor<2xf32>)
            attributes {tf.entry_function = {inputs = "p,x", outputs = "joined,pair:1"}} {
          %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
          %y = "tf.IfRegion"(%p) ({
            %parts:2 = "tf.Split"(%axis, %x) : (tensor<i32>, tensor<2xf32>) -> (tensor<1xf32>, tensor<1xf32>)
            %swapped = "tf.ConcatV2"(%parts#1, %parts#0, %axis)
              : (tensor<1xf32>, tensor<1xf32>, tensor<i32>) -> tensor<2xf32>
            "tf.Yield"(%swapped) : (tensor<2xf32>) -> ()
          }, {
            "tf.Yield"(%x) : (tensor<2xf32>) -> ()
          }) {is_stateless = true} : (tensor<i1>) -> tensor<2xf32>
          %z = "tf.ConcatV2"(%x, %y, %axis) : (tensor<2xf32>, tensor<2xf32>, tensor<i32>) -> tensor<4xf32>
          return %z, %y : tensor<4xf32>, tensor<2xf32>
        }"""
    )
    tfdialect.save(module, tmp_path / "g.pb")
    running = session(v1.GraphDef.FromString((tmp_path / "g.pb").read_bytes()))
    joined, pair = running.run(["joined:0", "pair:1"], {"p:0": True, "x:0": [1, 2]})
    assert (joined.tolist(), pair.tolist()) == ([1, 2, 2, 1], [2, 1])


@pytest.mark.parametrize(
    "dtype", [tf.bool, tf.int8, tf.uint16, tf.uint64, tf.half, tf.bfloat16, tf.float64, tf.complex128]
)
def test_tensorflow_reads_the_tensors_that_we_write(dtype):
    for values in [1], [0, 1, 100], [1] * 50:
        expected = np.array(values).astype(dtype.as_numpy_dtype)
        theirs = tf.make_tensor_proto(expected).SerializeToString()
        constant = tensors.read_tensor(protos.message_class("TensorProto").FromString(theirs))
        assert arrays.to_array(constant).tobytes() == expected.tobytes()
        tensors.write_tensor(constant, ours := protos.new("TensorProto"))
        assert tf.io.parse_tensor(ours.SerializeToString(), dtype).numpy().tobytes() == expected.tobytes()


@needs_shared
@pytest.mark.parametrize("name", ["GRU_S.pb", "kmeans.meta", "custom_op_math.pb", "half_plus_two_trt"])
def test_public_graphs_survive_text(tmp_path, name):
    (path,) = (SHARED / "graphs/public").rglob(name)
    tfdialect.save(tfdialect.load(path), tmp_path / "t.mlir")
    tfdialect.save(tfdialect.load(tmp_path / "t.mlir"), tmp_path / "out.pb")
    assert_same_graph(read_model(path).graph, read_model(tmp_path / "out.pb").graph)


class Holding(tf.Module):
    """Its object graph names constants of the main graph, two of which are equal, and counts two assets."""

    def __init__(self, folder):
        self.offset, self.same, self.scale = (
            tf.constant(each) for each in ([100.0] * 200, [100.0] * 200, 3.0)
        )
        self.files = []
        for name in "ab":
            (folder / name).write_text(name)
            self.files.append(tf.saved_model.Asset(str(folder / name)))

    @tf.function(input_signature=[tf.TensorSpec([None])])
    def serve(self, x):
        return self.count(x) + self.offset[:1] + self.same[:1] * self.scale

    @tf.function(input_signature=[tf.TensorSpec(None)])
    def count(self, x):
        return tf.cast(tf.rank(x), tf.float32)

    @tf.function(input_signature=[])
    def second(self):
        return tf.io.read_file(self.files[1])


@pytest.mark.parametrize(
    "flags",
    [["-tf-standard-pipeline"], ["-tf-standard-pipeline=enable-inliner"], ["--outputs=PartitionedCall"]],
)
def test_objects_keep_their_constants_assets_and_functions(tmp_path, flags):
    model = Holding(tmp_path)
    tf.saved_model.save(model, str(tmp_path / "in"), signatures=model.serve)
    tf_opt(tmp_path / "in", *flags, "-o", tmp_path / "out")
    loaded = tf.saved_model.load(str(tmp_path / "out"))
    assert loaded.serve([1.0]).numpy().tolist() == [401]
    assert (loaded.count(X).numpy(), loaded.second().numpy()) == (2, b"b")


def test_a_bare_graph_of_a_checkpointed_model_gets_a_warning(v1_model, tmp_path):
    assert "but not their values" in tf_opt(v1_model, "-o", tmp_path / "out.pb").stderr
    assert "but not their values" not in tf_opt(v1_model, "--outputs=x", "-o", tmp_path / "x.pb").stderr
