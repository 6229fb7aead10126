"""A bad graph or file gets a message that names the node and the cause."""

import gzip
import os
import random

import pytest

import tfdialect
from support.commands import refusal
from support.graphs import graph_def, node
from tfdialect.ir.diagnostics import handling_warnings
from tfdialect.translate import file_kinds, protos
from tfdialect.translate.graphdef.exporter import export_graph
from tfdialect.translate.graphdef.importer import import_graph

FLOAT = "type: DT_FLOAT"
X = node("x", "Placeholder", dtype=FLOAT)
GOOD = X + node("y", "Neg", "x", T=FLOAT)
BINARY = graph_def(GOOD).SerializeToString()


def constant(tensor):
    return node("c", "Const", dtype=FLOAT, value=f"tensor {{ dtype: DT_FLOAT {tensor} }}")


def function(body):
    signature = f'signature {{ name: "f" output_arg {{ name: "r" {FLOAT} }} }}'
    return node("call", "f") + f"library {{ function {{ {signature} {body} }} }}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (node("y", "Neg", "gone", T=FLOAT), "node 'y': dangling input 'gone'"),
        (node("y", "NoOp", "^gone"), "node 'y': dangling input '^gone'"),
        (X + X, "node 'x': duplicate name"),
        (X + node("y", "Neg", "x:1", T=FLOAT), "node 'y': input 'x:1' is out of range"),
        (node("c", "Custom") + node("y", "Neg", "c:999999999", T=FLOAT), "is out of range"),
        (
            node("z", "NoOp", "^a") + node("a", "Neg", "b", T=FLOAT) + node("b", "Neg", "a", T=FLOAT),
            "node 'a': is on a cycle with no NextIteration: a <- b <- a",
        ),
        (
            node("p", "PartitionedCall", Tin="list {}", Tout="list {}", f='func { name: "f" }'),
            "node 'p': missing function: 'f'",
        ),
        (
            constant("tensor_shape { dim { size: 2 } } tensor_content: 'abcd'"),
            "node 'c': attribute 'value': 4 bytes",
        ),
        (constant("tensor_shape { dim { size: -1 } }"), "a constant cannot have the shape"),
        (constant("tensor_shape { dim { size: 9000000000 } } float_val: [1, 2]"), "would expand"),
        (X + node("y", "Neg", "x", "x", T=FLOAT), "node 'y': this Neg takes 1 inputs, but has 2"),
        (X + node("y", "Neg", "x", T="type: DT_INT32"), "node 'y': input 0 ('x') is f32"),
        (X + node("y", "AddN", "x", T=FLOAT), "node 'y': attribute 'N' must give the length"),
        (function('ret { key: "r" value: "gone:y:0" }'), "note: in function 'f'"),
        (function(""), "nothing is returned as the output 'r'"),
    ],
)
def test_bad_graph(text, message):
    with pytest.raises(tfdialect.CompileError) as raised:
        import_graph(graph_def(text))
    assert message in str(raised.value)


META = protos.new("MetaGraphDef", graph_def=graph_def(GOOD))
MODEL = protos.new("SavedModel", saved_model_schema_version=1, meta_graphs=[META])


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("g.pb", BINARY[:-3], "g.pb is truncated"),
        ("g.pb", b"", "g.pb is empty"),
        ("g.pbtxt.gz", gzip.compress(GOOD.encode())[:-9], "g.pbtxt.gz is truncated"),
        ("g.pb", b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "a Git LFS pointer"),
        ("g.pbtxt", b"version https://git-lfs.github.com/spec/v1\n", "a Git LFS pointer"),
        ("g.pb", GOOD.encode(), "a GraphDef as text; name it *.pbtxt"),
        ("g.pbtxt", BINARY, "a binary GraphDef; name it *.pb"),
        ("g.meta", BINARY, "a binary GraphDef"),
        ("g.pb", META.SerializeToString(), "a binary MetaGraphDef; name it *.meta"),
        ("g.pb", MODEL.SerializeToString(), "a binary SavedModel; name it saved_model.pb"),
        ("g.pbtxt", str(MODEL).encode(), "a SavedModel as text"),
        ("saved_model.pb", BINARY, "a binary GraphDef"),
        ("g.pb", gzip.compress(BINARY), "compressed with gzip"),
        ("g.pbtxt", f"{X}\nnode {{ nmae: 'y' }}".encode(), "g.pbtxt:3:8: error: "),
        ("g.pbtxt", f"{X}node {{ name: 'y'".encode(), "g.pbtxt:2:"),
        ("g.pbtxt", b"node { attr { key: 'a' value { " + b"func { attr { value { " * 5000, "Error parsing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_file(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(tfdialect.CompileError) as raised:
        tfdialect.load(tmp_path / name)
    assert message in str(raised.value)


def test_a_failure_leaves_the_output_as_it_was(tmp_path):
    (tmp_path / "g.pb").write_bytes(BINARY[:-3])
    (tmp_path / "out.pb").write_bytes(b"old")
    assert refusal(tmp_path / "g.pb", "-o", tmp_path / "out.pb").count("\n") == 1
    assert (tmp_path / "out.pb").read_bytes() == b"old"


def test_size_limit(tmp_path, monkeypatch):
    (tmp_path / "big.pb").touch()
    os.truncate(tmp_path / "big.pb", 2**31)
    with pytest.raises(tfdialect.CompileError, match="larger than 2 GB"):
        tfdialect.load(tmp_path / "big.pb")
    monkeypatch.setattr(file_kinds, "MAX_GRAPHDEF_BYTES", 10_000)
    for data in gzip.compress(b" " * 20_000), gzip.compress(b" " * 5_000) * 4:
        (tmp_path / "big.pbtxt.gz").write_bytes(data)
        with pytest.raises(tfdialect.CompileError, match="once decompressed, is larger than 2 GB"):
            tfdialect.load(tmp_path / "big.pbtxt.gz")


def mutate(rng, nodes):
    """Spoil one field of one node, often with a piece of another."""
    victim, other = rng.choice(nodes), rng.choice(nodes)
    kinds = [
        "If",
        "While",
        "Case",
        "Const",
        "Merge",
        "RefMerge",
        "NextIteration",
        "_SwitchN",
        "Enter",
        "Custom",
    ]
    kinds += [
        "LegacyCall",
        "IfRegion",
        "Yield",
        "VarHandleOp",
        "_Arg",
        "f",
        "Split",
        "ParseExample",
        other.op,
    ]
    match rng.randrange(6):
        case 0:
            victim.op = rng.choice(kinds)
        case 1:
            victim.input.append(
                rng.choice(["^", ""]) + other.name + rng.choice(["", ":1", ":y:0", ":", ":-1"])
            )
        case 2 if victim.input:
            del victim.input[rng.randrange(len(victim.input))]
        case 3 if victim.attr:
            del victim.attr[rng.choice(sorted(victim.attr))]
        case 4 if other.attr:
            key = rng.choice([*sorted(victim.attr), "_class", "_output_shapes", "N", "is_stateless", "f"])
            victim.attr[key].CopyFrom(protos.copy(other.attr[rng.choice(sorted(other.attr))]))
        case _:
            victim.name = rng.choice(["", "a b", "x:0", "^x", other.name, "a@b", "a:"])


def test_mutated_graphs_give_a_result_or_a_diagnostic():
    one, call = f"list {{ {FLOAT} }}", 'func { name: "f" }'
    seed = graph_def(
        GOOD
        + constant("float_val: 1")
        + node("p", "Placeholder", dtype="type: DT_BOOL", shape="shape { }")
        + node("v", "VarHandleOp", dtype=FLOAT, shape="shape { dim { size: 2 } }")
        + node("enter", "Enter", "y", T=FLOAT, frame_name="s: 'loop'")
        + node("merge", "Merge", "enter", "next", T=FLOAT, N="i: 2")
        + node("switch", "Switch", "merge", "p", T=FLOAT)
        + node("next", "NextIteration", "switch:1", T=FLOAT)
        + node(
            "if",
            "If",
            "p",
            Tcond="type: DT_BOOL",
            Tin="list {}",
            Tout=one,
            then_branch=call,
            else_branch=call,
        )
        + node("last", "f", "^if")
        + function(constant("").replace("node", "node_def") + 'ret { key: "r" value: "c:output:0" }')
    )
    imported, seeds = 0, int(os.environ.get("TFDIALECT_SEEDS", "600"))
    for number in range(seeds):
        rng, graph = random.Random(number), protos.copy(seed)
        for _ in range(rng.randint(1, 3)):
            mutate(rng, [*graph.node, *graph.library.function[0].node_def])
        data = bytearray(graph.SerializeToString(deterministic=True))
        if number % 4 == 0:
            data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            with handling_warnings(lambda warning: None):
                module = import_graph(
                    file_kinds.decode(bytes(data), file_kinds.FileKind(is_text=False), "g.pb")
                )
                tfdialect.to_text(module, debug_info=True)
                export_graph(module)
            imported += 1
        except tfdialect.CompileError:
            pass
    assert imported >= seeds // 30
