"""A GraphDef goes to MLIR text and back with nothing lost."""

import random
import struct
from math import prod

import pytest

import tfdialect
from support.graphs import assert_same_graph, graph_def, node
from tfdialect.ir import dtypes, elements
from tfdialect.ir.diagnostics import handling_warnings
from tfdialect.translate import protos
from tfdialect.translate.graphdef import tensors
from tfdialect.translate.graphdef.conventions import UPSTREAM
from tfdialect.translate.graphdef.export_nodes import ExportOptions
from tfdialect.translate.graphdef.exporter import export_graph
from tfdialect.translate.graphdef.import_nodes import ImportOptions
from tfdialect.translate.graphdef.importer import import_graph

FLOAT = "type: DT_FLOAT"
X = node("x", "Placeholder", dtype=FLOAT)
SIZES = {"complex128": 16, "complex64": 8, "bool": 1, "bfloat16": 2}
NARROW = {"bool": 1, "int2": 2, "uint2": 2, "int4": 4, "uint4": 4, "float4_e2m1fn": 4}
NUMBER_TYPES = [dtype for dtype in dtypes.ALL if dtype.number < 100 and dtype.numpy_name != "object"]


def through_text(graph, **options):
    text = tfdialect.to_text(import_graph(graph, options=ImportOptions(**options)), debug_info=True)
    return export_graph(tfdialect.parse(text), ExportOptions(**options))


def assert_survives(text):
    graph = graph_def(text)
    assert_same_graph(graph, through_text(graph))


def item_size(dtype):
    name = dtype.numpy_name
    if name in SIZES or name in NARROW or name.startswith("float8"):
        return SIZES.get(name, 1)
    return int(name.lstrip("uintfloa")) // 8


def random_items(rng, dtype, count):
    """Any bits at all, with more than their share of NaNs and of negative zeros."""
    size = item_size(dtype)
    if dtype.numpy_name in NARROW:
        return [bytes([rng.getrandbits(NARROW[dtype.numpy_name])]) for _ in range(count)]
    special = [b"\x01" + b"\x00" * (size - 3) + b"\xf0\x7f", b"\xff" * size, b"\x00" * (size - 1) + b"\x80"]
    special += [b"\x01\x00\x80\x7f" * (size // 4)]
    choices = [each for each in special if len(each) == size]
    return [rng.choice(choices) if rng.random() < 0.3 else rng.randbytes(size) for _ in range(count)]


def constant_node(graph, name, dtype, shape):
    made = graph.node.add(name=name, op="Const")
    made.attr["dtype"].type = made.attr["value"].tensor.dtype = dtype
    tensors.write_shape(shape, made.attr["value"].tensor.tensor_shape)
    return made.attr["value"].tensor


def wire_content(tensor, dtype, count):
    """A tensor's bytes, worked out apart from the importer."""
    if tensor.tensor_content or not count:
        return tensor.tensor_content
    size = item_size(dtype)
    ((field, values),) = [(f, v) for f, v in tensor.ListFields() if f.name.endswith("_val")]
    if field.name == "float8_val":
        return values * count
    if isinstance(values[0], float):
        return tensor.SerializeToString()[-size:] * count
    mask = (1 << NARROW.get(dtype.numpy_name, 8 * size)) - 1
    return (values[0] & mask).to_bytes(size, "little") * count


@pytest.mark.parametrize("dtype", NUMBER_TYPES, ids=lambda dtype: dtype.name)
def test_random_tensors_keep_every_bit(dtype):
    rng, graph, expected = random.Random(dtype.number), protos.new("GraphDef"), {}
    for index in range(30):
        shape = rng.choice([(), (1,), (0,), (2, 0), (3,), (2, 3), (5, 30), (40, 30)])
        count = prod(shape)
        items = random_items(rng, dtype, 1) * count if rng.random() < 0.4 else random_items(rng, dtype, count)
        expected[f"c{index}"] = count, b"".join(items)
        constant_node(graph, f"c{index}", dtype.number, shape).tensor_content = b"".join(items)
    result = through_text(graph)
    for made in result.node:
        count, content = expected[made.name]
        assert wire_content(made.attr["value"].tensor, dtype, count) == content
    assert_same_graph(result, through_text(result))  # This time from the typed fields.


def random_value(rng, value, depth=0):
    def fill(field):
        match field:
            case "s":
                return rng.choice([b"", b'"\n\\', rng.randbytes(6), "né".encode()])
            case "i":
                return rng.choice([0, -(2**63), 2**63 - 1, rng.randint(-999, 999)])
            case "f":
                return rng.choice([-0.0, float("inf"), float("nan"), struct.unpack("f", rng.randbytes(4))[0]])
            case "b":
                return rng.random() < 0.5
            case "type":
                return rng.choice([0, *dtypes.by_number])
        item = getattr(protos.new("AttrValue"), field)
        if field == "shape":
            tensors.write_shape(rng.choice([None, (), (0,), (None, 3), (2**40,)]), item)
        elif field == "tensor":
            item.dtype = 7
            item.tensor_shape.dim.add(size=2)
            item.string_val.extend([fill("s"), fill("s")])
        else:
            item.name = rng.choice(["f", "odd name"])
            for key in range(rng.randint(0, 2 - depth)):
                random_value(rng, item.attr[f"k{key}"], depth + 1)
        return item

    field = rng.choice(["s", "i", "f", "b", "type", "shape", "tensor", "func"])
    if rng.random() < 0.4:
        value.list.SetInParent()
        getattr(value.list, field).extend([fill(field) for _ in range(rng.randint(0, 3))])
    elif rng.random() < 0.1:
        value.placeholder = "T"
    elif rng.random() < 0.95:
        value.MergeFrom(protos.new("AttrValue", **{field: fill(field)}))


@pytest.mark.parametrize("seed", range(5))
def test_random_attributes(seed):
    rng, graph = random.Random(seed), protos.new("GraphDef")
    for index in range(60):
        made = graph.node.add(name=f"n{index}", op=rng.choice(["NoOp", "Custom"]))
        for key in rng.sample(
            ["a", "_b", "name", "device", "tf.x", "c.d", "odd key", "operandSegmentSizes"], 4
        ):
            random_value(rng, made.attr[key])
    assert_same_graph(graph, through_text(graph))


@pytest.mark.parametrize(
    ("tensor", "printed"),
    [
        ("dtype: DT_INT32 tensor_shape { dim { size: 4 } } int_val: [1, -2]", "dense<[1, -2, -2, -2]>"),
        ("dtype: DT_HALF tensor_shape { dim { size: 2 } } half_val: 15360", "dense<1.000000e+00>"),
        ("dtype: DT_BOOL tensor_shape { dim { size: 2 } } bool_val: [true, false]", "dense<[true, false]>"),
        ("dtype: DT_INT4 tensor_shape { dim { size: 2 } } int_val: [-8, 7]", "dense<[-8, 7]>"),
        ("dtype: DT_UINT64 uint64_val: 18446744073709551615", "dense<18446744073709551615>"),
        ("dtype: DT_COMPLEX64 scomplex_val: [1, 2]", "dense<(1.000000e+00,2.000000e+00)>"),
        (
            "dtype: DT_STRING tensor_shape { dim { size: 3 } } string_val: ['a', 'b']",
            'dense<["a", "b", "b"]>',
        ),
        (r"dtype: DT_STRING tensor_shape { dim { size: 2 } } tensor_content: '\001\002abc'", '["a", "bc"]'),
        ("dtype: DT_VARIANT variant_val { type_name: 'tensorflow::TensorList' }", "tensor_proto"),
    ],
)
def test_tensor_encodings(tensor, printed):
    text = node("c", "Const", dtype=f"type: {tensor.split()[1]}", value=f"tensor {{ {tensor} }}")
    assert printed in tfdialect.to_text(import_graph(graph_def(text)))
    assert_survives(text)


def test_a_huge_splat_stays_small():
    huge = (
        "tensor { dtype: DT_FLOAT tensor_shape { dim { size: 1000000 } dim { size: 1000000 } } float_val: 0 }"
    )
    graph = graph_def(node("c", "Const", dtype=FLOAT, value=huge))
    assert isinstance(tensors.read_tensor(graph.node[0].attr["value"].tensor), elements.SplatElementsAttr)
    assert through_text(graph).node[0] == graph.node[0]


def test_defaults_stay_omitted_or_stated():
    assert_survives(
        X
        + node("omits", "MatMul", "x", "x", T=FLOAT)
        + node("states", "MatMul", "x", "x", T=FLOAT, transpose_a="b: false", transpose_b="b: true")
        + node("shape", "Shape", "x", T=FLOAT)
    )


def test_what_surrounds_a_node():
    assert_survives(
        X
        + """node { name: "y" op: "Neg" input: "x" device: "/gpu:0" attr { key: "T" value { type: DT_FLOAT } }
              attr { key: "from_the_future" value { i: 1 } }
              attr { key: "_class" value { list { s: "loc:@x" } } }
              attr { key: "_output_shapes" value { list { shape { dim { size: 2 } } } } }
              experimental_debug_info { original_node_names: ["a", "b"] original_func_names: ["f", "g"] }
              experimental_type { type_id: TFT_PRODUCT args { type_id: TFT_TENSOR } } }
            versions { producer: 27 bad_consumers: 3 }"""
    )


LIBRARY = """
node { name: "call" op: "main" input: "x" }
library {
  function {
    signature { name: "main" input_arg { name: "a" type: DT_FLOAT description: "first" }
                output_arg { name: "b" type: DT_FLOAT } control_output: "must" summary: "A function." }
    node_def { name: "n" op: "Neg" input: "a" input: "^a" attr { key: "T" value { type: DT_FLOAT } } }
    node_def { name: "c" op: "Custom" input: "n:y:0" }
    ret { key: "b" value: "c:second:1" }
    control_ret { key: "must" value: "n" }
    attr { key: "_noinline" value { b: true } }
    arg_attr { key: 0 value { attr { key: "_user_specified_name" value { s: "A" } } } }
  }
  function {
    signature { name: "unused" is_stateful: true
                input_arg { name: "v" type: DT_RESOURCE handle_data { dtype: DT_FLOAT shape { } } } }
  }
  gradient { function_name: "main" gradient_func: "unused" }
}"""


def test_functions():
    assert_survives(X + LIBRARY)


def test_upstream_form_keeps_the_names_of_nodes_and_functions():
    graph = graph_def(X + LIBRARY)
    graph.node[0].experimental_debug_info.original_node_names.append("inlined/x")
    result = through_text(graph, conventions=UPSTREAM)
    assert [(each.name, each.op) for each in result.node] == [("x", "Placeholder"), ("call", "main")]
    assert {function.signature.name for function in result.library.function} == {"main", "unused"}


def test_polymorphic_function():
    reference = 'func { name: "twice" attr { key: "T" value { type: DT_FLOAT } } }'
    listed = f"list {{ {FLOAT} }}"
    assert_survives(
        X
        + node("direct", "twice", "x", T=FLOAT)
        + node(
            "if",
            "If",
            "x",
            "direct",
            Tcond=FLOAT,
            Tin=listed,
            Tout=listed,
            then_branch=reference,
            else_branch=reference,
        )
        + """library { function {
          signature { name: "twice" input_arg { name: "a" type_attr: "T" }
                      output_arg { name: "b" type_attr: "T" } attr { name: "T" type: "type" } }
          node_def { name: "s" op: "Add" input: "a" input: "a" attr { key: "T" value { placeholder: "T" } } }
          ret { key: "b" value: "s:z:0" } } }"""
    )


def test_an_unknown_op_gets_only_the_types_that_its_users_state():
    text = X + node("c", "Custom", "x", T=FLOAT) + node("y", "Neg", "c:1", T="type: DT_INT32")
    warnings = []
    with handling_warnings(warnings.append):
        module = import_graph(graph_def(text))
    assert "-> (tensor<*xnone>, tensor<*xi32>)" in tfdialect.to_text(module)
    assert "Custom" in warnings[0].message and "node 'c'" in warnings[1].render()
    assert_survives(text)


def test_a_dead_branch_may_assign_to_a_constant():
    assert_survives(
        node("c", "Const", dtype=FLOAT, value="tensor { dtype: DT_FLOAT }")
        + node("p", "Placeholder", dtype="type: DT_BOOL")
        + node("s", "RefSwitch", "c", "p", T=FLOAT)
        + node("a", "AssignSub", "s:1", "c", T=FLOAT)
    )


def test_a_long_chain_in_reverse_order():
    chain = [node(f"n{i + 1}", "NoOp", f"^n{i}") for i in reversed(range(3000))]
    result = export_graph(import_graph(graph_def("".join(chain) + node("n0", "NoOp"))))
    assert [each.name for each in result.node] == [f"n{i}" for i in range(3001)]
