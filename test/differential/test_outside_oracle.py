"""The graph form of outside compilation, against TensorFlow's pass and on graphs that TensorFlow writes."""

import csv
import importlib.util
from functools import cache

import numpy as np
import pytest

import tfdialect
from support.commands import command, tf_opt
from support.tensorflow import SHARED, needs_shared, tf, v1

EXTRACT, VERIFY = "tf-graph-extract-outside-compilation", "tf-verify-host-transfers"
TRANSFERS = {"XlaHostCompute", "XlaSendToHost", "_XlaRecvAtHost", "_XlaSendFromHost"}
COMPARED = ["key", "Tinputs", "Toutputs", "Tinput", "ancestors", "tpu_core", "_xla_original_oc_node_name"]


@cache
def oracle():
    spec = importlib.util.spec_from_file_location("oracle", SHARED / "oracle/oracle.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def host(group, function, *arguments):
    marked = {"_xla_outside_compilation": v1.AttrValue(s=str(group).encode())}
    with v1.get_default_graph()._attr_scope(marked):
        return function(*arguments)


def flat(x):
    return tf.tanh(host(1, tf.cos, tf.sin(host(0, tf.cos, tf.sin(x)))))


def host_to_host(x):
    first = host(0, tf.cos, tf.sin(x))
    return host(2, tf.negative, host(1, tf.add, first, tf.tanh(x)))


def no_inputs(x):
    return x + host(0, lambda: tf.sin(tf.constant([1.0, 2.0])))


def no_outputs(x):
    host(0, tf.print, tf.sin(x))
    return x


def several_types(x):
    count = tf.cast(x, tf.int32)
    a, b = host(0, lambda: (tf.cast(count, tf.float32) + x, tf.greater(x, 0.0)))
    return tf.where(b, a, x)


def shared_constant(x):
    two = host(0, tf.constant, 2.0)
    return host(0, tf.multiply, x, two) + two


def branch(x):
    return tf.cond(x[0] > 0, lambda: flat(x), lambda: -x)


def loop(x):
    return tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, host(0, tf.cos, y)), [0, x])[1]


def host_in_condition(x):
    return tf.while_loop(lambda i, _: host(0, tf.less, i, 3), lambda i, y: (i + 1, tf.sin(y)), [0, x])[1]


def branch_in_loop(x):
    return tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, branch(y)), [0, x])[1]


def call(x):
    return tf.sin(tf.function(flat, autograph=False)(x))


def dynamic(x):
    return tf.reduce_sum(tf.sin(host(1, tf.cos, host(0, lambda: tf.unique(x).y)))) + x


COMPUTATIONS = [flat, host_to_host, several_types, shared_constant, branch, loop, host_in_condition]
COMPUTATIONS += [branch_in_loop, call, dynamic, no_inputs, no_outputs]


def library_of(computation):
    """A GraphDef whose function `cluster` is the computation, with the shapes that TensorFlow infers."""
    function = tf.function(computation, autograph=False).get_concrete_function(tf.TensorSpec([2]))
    graph_def = v1.GraphDef(library=function.graph.as_graph_def(add_shapes=True).library)
    graph_def.library.function.add().CopyFrom(function.function_def)
    graph_def.library.function[-1].signature.name = "cluster"
    shapes = {
        op.name: [each.shape.as_proto() for each in op.outputs] for op in function.graph.get_operations()
    }
    for node in graph_def.library.function[-1].node_def:
        node.attr["_xla_inferred_shapes"].list.shape.extend(shapes[node.name])
    graph_def.versions.producer = tf.version.GRAPH_DEF_VERSION
    return graph_def


def transfers(graph_def, root):
    """Each node that transfers or holds a token in `root` and in what it calls, in a form to compare."""
    functions = {function.signature.name: function for function in graph_def.library.function}
    found, pending = {}, [root]
    while pending:
        for node in functions[pending.pop()].node_def:
            if node.op in TRANSFERS or "_xla_token_input_nodes" in node.attr:
                facts = {
                    key: str(node.attr[key]) for key in COMPARED if key in node.attr and str(node.attr[key])
                }
                facts["tokens"] = sorted(node.attr["_xla_token_input_nodes"].list.s)
                found[node.op in TRANSFERS and node.op, facts.get("key", node.name)] = facts
            names = [
                node.op,
                *(node.attr[key].func.name for key in ("then_branch", "else_branch", "cond", "body")),
            ]
            pending += [name for name in names if name in functions]
    return found


def host_computes(graph_def):
    (function,) = (each for each in graph_def.library.function if each.signature.name == "cluster_rewritten")
    return {
        node.name: (str(node.attr["shapes"].list), node.attr["shape_inference_graph"].func.name)
        for node in function.node_def
        if node.op == "XlaHostCompute"
    }


def transformed(graph_def, tmp_path, *passes):
    source, target = tmp_path / "in.pb", tmp_path / "out.pb"
    source.write_bytes(graph_def.SerializeToString())
    module = tfdialect.load(source)
    tfdialect.run_passes(module, passes)
    tfdialect.save(module, target)
    return v1.GraphDef.FromString(target.read_bytes())


@needs_shared
@pytest.mark.parametrize("computation", COMPUTATIONS)
def test_transfers_are_tensorflows(computation, tmp_path):
    source = library_of(computation)
    theirs, _ = oracle().run_pass("extract", source.SerializeToString())
    ours = transformed(source, tmp_path, EXTRACT, VERIFY)
    for root in "cluster_rewritten", "host_graph":
        assert transfers(ours, root) == transfers(theirs, root) != {}
    assert host_computes(ours) == host_computes(theirs)


@needs_shared
@pytest.mark.parametrize("computation", COMPUTATIONS)
def test_the_verifier_takes_tensorflows_output(computation, tmp_path):
    theirs, _ = oracle().run_pass("extract", library_of(computation).SerializeToString())
    transformed(theirs, tmp_path, VERIFY)
    for function in theirs.library.function:
        for node in function.node_def:
            if node.op in ("_XlaRecvAtHost", "_XlaSendFromHost"):
                node.attr["key"].s += b"_lost"
    with pytest.raises(tfdialect.CompileError, match=r"has no (receive|send) on the host"):
        transformed(theirs, tmp_path, VERIFY)


def on_tpu(x):
    outside = v1.tpu.outside_compilation
    y = tf.cond(x[0] > 0, lambda: outside(tf.cos, x), lambda: tf.sin(x))
    y = tf.function(lambda z: outside(tf.identity, z), autograph=False)(y)
    y = tf.switch_case(tf.cast(x[1], tf.int32), [lambda: outside(tf.tanh, y), lambda: -y])
    return tf.while_loop(lambda i, _: i < 2, lambda i, z: (i + 1, outside(tf.sin, z)), [0, y])[1]


@pytest.mark.parametrize("replicas", [1, 2])
@pytest.mark.parametrize("v2", [True, False], ids=["functional", "switch and merge"])
def test_replicated_graphs_run_as_they_do_with_no_tpu(v2, replicas, tmp_path):
    feeds = np.float32([[0.75, 0.5], [-1, 1.5]])[:replicas]
    (v1.enable_control_flow_v2 if v2 else v1.disable_control_flow_v2)()
    try:
        with tf.Graph().as_default() as graph:
            inputs = [[v1.placeholder(tf.float32, [2], f"x{replica}")] for replica in range(replicas)]
            tf.stack([each[0] for each in v1.tpu.replicate(on_tpu, inputs)], name="out")
    finally:
        v1.enable_control_flow_v2()
    split = transformed(graph.as_graph_def(), tmp_path, EXTRACT, VERIFY)
    with tf.Graph().as_default():
        v1.import_graph_def(split, name="")
    module = tfdialect.load(tmp_path / "out.pb")
    found = tfdialect.run(module, {f"x{replica}": value for replica, value in enumerate(feeds)}, "out")["out"]
    expected = [np.sin(np.sin(each)) for each in (np.tanh(np.cos(feeds[0])), -np.sin(feeds[-1]))]
    np.testing.assert_allclose(found, expected[:replicas], rtol=1e-5)


@needs_shared
@pytest.mark.parametrize("name", ["tpu_flat", "tpu_if", "tpu_while"])
def test_made_graphs_give_their_expected_values(name, tmp_path):
    made, target = SHARED / "graphs/made", tmp_path / "out.pb"
    tf_opt(made / f"{name}.pbtxt", f"-{EXTRACT}", f"-{VERIFY}", "-o", target)
    assert b"XlaHostCompute" in target.read_bytes()
    rows = csv.reader((made / "expected.tsv").read_text().splitlines(), delimiter="\t")
    expected = next(row for row in rows if row[0] == f"{name}.pbtxt")
    for x, value in (0.75, expected[1]), (-0.5, expected[3]):
        assert tfdialect.run(tfdialect.load(target), {"x": x}, "out")["out"] == pytest.approx(
            float(value), 1e-5
        )
    assert expected[1][:6] in command("tf-run", target, "--feed", "x=0.75", "--fetch", "out").stdout
