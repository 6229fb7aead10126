"""Every list, array, stack and optional op in a Session, in our interpreter, and after lowering."""

from itertools import product

import numpy as np
import pytest

import tfdialect
from support.conversion import converted, op_kinds
from support.kernel_cases import COVERED, assert_same
from support.list_programs import FLATTEN
from support.random_programs import v1_graph
from support.tensorflow import read_graph_def, session, tf, v1

raw, F = tf.raw_ops, tf.float32
X = np.arange(12, dtype=np.float32).reshape(4, 3) - 5
OPTIONS = "{tensors=false}", "", "{dynamic=true}"
WHOLE = {"TensorArrayGather": "TensorArrayPack", "TensorArrayScatter": "TensorArrayUnpack"}
NO_SIZES = np.zeros(0, np.int64)


def whole(items):
    return raw.TensorListStack(input_handle=items, element_shape=-1, element_dtype=F)


def rows_of(x):
    return raw.TensorListFromTensor(tensor=x, element_shape=[3])


def pushes_and_pops(x, n):
    items = raw.EmptyTensorList(element_shape=-1, max_num_elements=-1, element_dtype=F)
    for row in x[0], x[1], x[2]:
        items = raw.TensorListPushBack(input_handle=items, tensor=row)
    items = raw.TensorListSetItem(input_handle=items, index=n, item=x[3])
    items, last = raw.TensorListPopBack(input_handle=items, element_shape=-1, element_dtype=F)
    # The popped row must not come back.
    return [
        last,
        raw.TensorListLength(input_handle=items),
        whole(raw.TensorListResize(input_handle=items, size=4)),
    ]


def resizes(x, n):
    short = raw.TensorListResize(input_handle=rows_of(x), size=tf.minimum(n, 3))
    grown = raw.TensorListSetItem(input_handle=short, index=3, item=x[0], resize_if_index_out_of_bounds=True)
    return [whole(short), whole(grown), raw.TensorListElementShape(input_handle=grown, shape_type=tf.int64)]


def scatters(x, n):
    first = raw.TensorListScatter(tensor=x[:2], indices=[2, n], element_shape=[3])
    second = raw.TensorListScatterV2(tensor=x[:2], indices=[0, 2], element_shape=[3], num_elements=5)
    third = raw.TensorListScatterIntoExistingList(input_handle=second, tensor=x[2:], indices=[5, 1])
    picked = raw.TensorListGather(input_handle=third, indices=[5, 3, n], element_shape=-1, element_dtype=F)
    return [whole(first), whole(second), whole(third), picked]


def unwritten(x, n):
    items = raw.TensorListReserve(element_shape=-1, num_elements=3, element_dtype=F)
    items = raw.TensorListSetItem(input_handle=items, index=n, item=x)
    total = tf.add_n([items, items, raw.ZerosLike(x=items)])
    return [
        raw.TensorListGetItem(input_handle=items, index=0, element_shape=-1, element_dtype=F),
        whole(total),
    ]


def splits(x, n):
    even, uneven = (
        raw.TensorListSplit(tensor=x, element_shape=[-1, 3], lengths=each) for each in ([2, 2], [1, 3])
    )
    joined = raw.TensorListConcatV2(
        input_handle=even, element_shape=-1, leading_dims=NO_SIZES, element_dtype=F
    )
    return [whole(even), *joined, *raw.TensorListConcat(input_handle=uneven, element_dtype=F)]


def strings(x, n):
    return [tf.TensorArray(tf.string, 2, element_shape=[]).write(n, tf.as_string(n)).write(0, "a").stack()]


def optionals(x, n):
    some, none = raw.OptionalFromValue(components=[x, n]), raw.OptionalNone()
    held = raw.OptionalGetValue(optional=some, output_types=[F, tf.int32], output_shapes=[[4, 3], []])
    return [*held, raw.OptionalHasValue(optional=some), raw.OptionalHasValue(optional=none)]


def gradient_with_shape(x, n):
    handle, flow = raw.TensorArrayV3(size=2, dtype=F, element_shape=[3])
    handle, flow = raw.TensorArrayGradWithShape(handle=handle, flow_in=flow, shape_to_prepend=[4], source="g")
    for _ in range(2):
        flow = raw.TensorArrayWriteV3(handle=handle, index=n, value=x, flow_in=flow)
    return [raw.TensorArrayGatherV3(handle=handle, indices=[0, 1], flow_in=flow, dtype=F)]


def first_stack(x, n):
    handle = raw.Stack(elem_type=F)
    with tf.control_dependencies([raw.StackPush(handle=handle, elem=x)]):
        return [raw.StackPop(handle=handle, elem_type=F)]


def arrays(x, n):
    grown = (
        tf.TensorArray(F, 1, dynamic_size=True, clear_after_read=False, element_shape=[3])
        .unstack(x)
        .write(5, x[n])
    )
    parts = tf.TensorArray(F, 2, infer_shape=False).split(x, [1, 3])
    grown = grown.scatter([9, 7], x[:2])
    read = grown.read(n) + grown.read(4)
    return [grown.stack(), grown.size(), parts.concat(), read]


def scan(x, n):
    return [tf.scan(lambda total, row: total * row, x)]


def graph_of(make):
    with v1_graph() as graph:
        results = make(v1.placeholder(F, [4, 3], "x"), v1.placeholder(tf.int32, [], "n"))
        names = [tf.identity(result, "out").op.name for result in results]
    return v1.graph_util.extract_sub_graph(graph.as_graph_def(), [*names, "x", "n"]), names


def with_version(graph_def, version):
    """Before V3 a handle is two strings, which are a ref in the first version, and no flow comes with it."""
    old = v1.GraphDef()
    old.CopyFrom(graph_def)
    old.versions.producer = 12
    makers = {f"{node.name}:1" for node in old.node if node.op == "TensorArrayV3"}
    for node in old.node:
        node.input[:] = ["no_flow" if each in makers else each for each in node.input]
        if node.op.startswith("TensorArray"):
            node.op = node.op.replace("V3", version)
            node.attr.pop("identical_element_shapes", None)
        if node.op in WHOLE and node.name.startswith("scan/"):
            node.op = WHOLE[node.op]
            del node.input[1]
        elif node.op == "Enter" and node.attr["T"].type == tf.resource.as_datatype_enum:
            node.op, node.attr["T"].type = "Enter" if version else "RefEnter", tf.string.as_datatype_enum
    with tf.Graph().as_default():
        old.node.append(tf.constant(0.0, name="no_flow").op.node_def)
    return old


def in_session(graph_def, names, feeds):
    with session(graph_def) as running:
        return running.run([f"{name}:0" for name in names], {f"{name}:0": feeds[name] for name in feeds})


PROGRAMS = [
    pushes_and_pops,
    resizes,
    scatters,
    unwritten,
    splits,
    strings,
    optionals,
    gradient_with_shape,
    first_stack,
    arrays,
]
COVERED.update(
    kind for make in PROGRAMS for kind in op_kinds(graph_of(make)[0]) if "List" in kind or "Optional" in kind
)


@pytest.mark.parametrize(
    ("make", "version"), [*((make, "V3") for make in PROGRAMS), *product([arrays, scan], ["V2", ""])]
)
def test_ops(make, version, tmp_path):
    graph_def, names = graph_of(make)
    feeds = {"x": X, "n": np.int32(1)}
    expected = in_session(graph_def, names, feeds)
    graph_def = graph_def if version == "V3" else with_version(graph_def, version)
    lowerings = [f"{FLATTEN},tf-decompose-optionals,tf-lists-pipeline{options}" for options in OPTIONS]
    for passes in ("", *lowerings):
        left = set(op_kinds(converted(graph_def, tmp_path, passes)))
        found = tfdialect.run(tfdialect.load(tmp_path / "out.pb"), feeds, names)
        if passes:
            np.testing.assert_equal(in_session(read_graph_def(tmp_path / "out.pb"), names, feeds), expected)
        for name, value in zip(names, expected, strict=True):
            assert_same(found[name], np.asarray(value, found[name].dtype if make is strings else None))
    stays = {"TensorListSplit", "TensorListConcat", "TensorListConcatV2"}  # Their elements differ in size.
    assert {
        kind for kind in left if any(word in kind for word in ("List", "Array", "Stack", "Optional"))
    } <= stays
