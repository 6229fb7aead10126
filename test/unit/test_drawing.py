"""`-o FILE.dot` and `-o FILE.svg`. What a picture shows is read back from Graphviz's own output."""

import html
import os
import random
import re
import shutil
from itertools import pairwise
from xml.etree import ElementTree

import pytest

import tfdialect
from support.commands import ROOT, SCRIPTS, refusal, tf_opt
from tfdialect.dialects.tf import TFOp
from tfdialect.ir import attrs, locations
from tfdialect.ir.traversal import ops_of_type
from tfdialect.tools.drawing import dot
from tfdialect.tools.drawing.folding import DEFAULT_BOXES, fold
from tfdialect.tools.drawing.nodes import DrawnEdge, DrawnNode, Graph, read_graph
from tfdialect.tools.drawing.scopes import scope_tree

EXAMPLE = ROOT / "examples/old_model.pbtxt"
needs_graphviz = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


def module_of(*nodes):
    """A chain of `(name, attributes)` nodes."""
    lines = ["func.func @main(%v0: tensor<f32>) -> tensor<f32> {", "%r = tf_executor.graph {"]
    for index, (name, attributes) in enumerate(nodes):
        lines.append(
            f'%v{index + 1}, %c{index} = tf_executor.island wraps "tf.Neg"(%v{index}) {{{attributes}}}'
            f' : (tensor<f32>) -> tensor<f32> loc("{name}")'
        )
    lines += [f"tf_executor.fetch %v{len(nodes)} : tensor<f32>", "}", "return %r : tensor<f32>", "}"]
    return tfdialect.parse("\n".join(lines))


def layers(count, size):
    return module_of(
        *(
            (f"net/layer_{layer}/op{index}", f'_XlaCluster = "cluster_{layer // 2}"' if index else "")
            for layer in range(count)
            for index in range(size)
        )
    )


def boxes(source):
    """The lines of text in each box of a DOT file."""
    labels = re.findall(r"^\s*n\d+ \[label=<(.*)> ", source.decode(), re.M)
    return [[html.unescape(text) for text in re.findall(r">([^<]+)</font>", label)] for label in labels]


def svg_texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def named_edges(module, kind):
    graph = read_graph(module)
    places = [node.name if node.function is None else f"@{node.function}" for node in graph.nodes]
    return {(places[e.source], places[e.target], e.label) for e in graph.edges if e.kind == kind}


def test_each_kind_of_edge():
    module = tfdialect.load(EXAMPLE)
    assert len(read_graph(module).nodes) == 31
    assert named_edges(module, "back") == {("shrink/NextIteration", "shrink/Merge", "")}
    assert ("dropout/switch_t", "dropout/mul/y", "") in named_edges(module, "control")
    assert {("shrink/Switch", "shrink/Exit", "F"), ("shrink/Switch", "shrink/Identity", "T")} <= named_edges(
        module, "data"
    )
    source = dot.to_dot(module).decode()
    assert source.count("style=dashed") == len(named_edges(module, "control")) == 6
    assert source.count("dir=back") == 1
    tfdialect.run_passes(module, "tf-functionalize-control-flow")
    roles = sorted(label for _, _, label in named_edges(module, "call"))
    assert roles == ["body", "cond", "else_branch", "then_branch"]
    assert dot.to_dot(module).count(b"lhead=") == 4


def test_regions_are_scopes_and_islands_are_their_ops():
    module = tfdialect.parse("""
    func.func @main(%x: tensor<i1>) -> tensor<i1> {
      %r = tf_executor.graph {
        %start = tf_executor.island { tf_executor.yield }
        %y, %done = tf_executor.island(%start) {
          %a = "tf.LogicalNot"(%x) : (tensor<i1>) -> tensor<i1> loc("a")
          %b = "tf_device.launch"() ({
            %c = "tf.LogicalNot"(%a) : (tensor<i1>) -> tensor<i1> loc("c")
            tf_device.return %c : tensor<i1>
          }) {device = "GPU:0"} : () -> tensor<i1> loc("b")
          tf_executor.yield %b : tensor<i1>
        }
        %end = tf_executor.ControlTrigger %done loc("end")
        tf_executor.fetch %y : tensor<i1>
      }
      return %r : tensor<i1>
    }""")
    chain = ["arg0", "a", "b/c", "b", "result0"]
    assert named_edges(module, "data") == {(*pair, "") for pair in pairwise(chain)}
    assert named_edges(module, "control") == {("", "a", ""), ("b", "end", "")}
    assert [node.name for node in read_graph(module).nodes if node.device] == ["b/c", "b"]


def test_clusters_and_devices():
    source = dot.to_dot(
        module_of(
            ("a", '_XlaCluster = "one", device = "/job:w/task:0/device:GPU:0"'),
            ("b", '_XlaCluster = "one", device = "/job:w/task:1/device:GPU:0"'),
            ("c", '_XlaCluster = "two", device = "/job:w/task:1/device:CPU:0"'),
            ("d", ""),
        )
    )
    fills = dict(
        re.findall(r'fillcolor="?([#\w]+).* tooltip=(\w)\]', source.decode())[i][::-1] for i in range(4)
    )
    assert fills["a"] == fills["b"] != fills["c"] != fills["d"] == "white"
    shown = {lines[0]: lines[2:] for lines in boxes(source)}
    assert [shown[name] for name in "abcd"] == [
        ["task:0/device:GPU:0"],
        ["task:1/device:GPU:0"],
        ["CPU:0"],
        [],
    ]
    assert b"6 nodes, 3 in 2 clusters" in source


def test_a_folded_box_gives_its_size_and_clusters():
    module = layers(6, 40)
    assert ["layer_3/", "40 nodes", "cluster_1: 39"] in boxes(dot.to_dot(module, most_boxes=8))
    assert len(boxes(dot.to_dot(module, most_boxes=242))) == 242
    inside = [lines[0] for lines in boxes(dot.to_dot(module, "net/layer_3/"))]
    assert sorted(inside) == sorted([*(f"op{index}" for index in range(40)), "net/layer_2", "net/layer_4"])


def random_graph(seed):
    choose = random.Random(seed)
    words = [
        f"{stem}_{index}" for stem in ("conv", "save", "") for index in range(choose.choice([1, 4, 200]))
    ]
    graph = Graph()
    for function in [None, *(f"f_{index}" for index in range(choose.choice([0, 1, 40])))]:
        first = len(graph.nodes)
        for _ in range(choose.choice([1, 30, 1500] if function is None else [1, 9])):
            name = "/".join(choose.choices(words, k=choose.randint(0, 4)))
            number = graph.add(DrawnNode(function, name, "Add", cluster=choose.choice(["", *words[:20]])))
            for source in choose.choices(range(first, number), k=2) if number > first else ():
                graph.edges.append(DrawnEdge(source, number, choose.choice(["data", "data", "control"])))
    return graph


@pytest.mark.parametrize("seed", range(15))
def test_folding_loses_no_node_and_every_box_can_be_opened(seed):
    graph = random_graph(seed)
    folding = fold(graph, None, DEFAULT_BOXES)
    assert sorted(n for scope in folding.boxes for n in scope.nodes) == list(range(len(graph.nodes)))
    assert len(folding.boxes) <= DEFAULT_BOXES
    assert max(len(scope.children) for scope in scope_tree(graph).walk()) <= 30
    for scope in [scope for scope in folding.boxes if scope.children][:4]:
        opened = fold(graph, scope.address, DEFAULT_BOXES)
        assert opened.top.nodes == scope.nodes
        assert len(opened.boxes) > 1 or len(scope.nodes) == 1


def test_arrows_that_are_left_out_are_counted():
    graph = Graph([DrawnNode(None, f"s{n // 30}/n{n}", "Neg") for n in range(300)])
    graph.edges += [DrawnEdge(n - 1, n, "data") for n in range(1, 300)]
    for n in range(300):
        graph.edges.append(DrawnEdge(n, graph.add(DrawnNode(None, f"save/n{n}", "Neg")), "data"))
    folding = fold(graph, None, 11)
    (saver,) = [box for box in folding.boxes.values() if box.scope.address == "save"]
    assert saver.hidden_in == 9
    assert len(folding.arrows) == 10


def test_a_name_with_thousands_of_scopes():
    assert len(boxes(dot.to_dot(module_of(("a/" * 5000 + "x", ""), ("a/" * 5000 + "y", ""))))) == 4


@needs_graphviz
@pytest.mark.parametrize(
    ("text", "shown"),
    [
        *((text, text) for text in ('a"b', "a\\", "\\N\\G\\l\\\\", '\\"', "a:b:n", "<b>x", "<html>", "]]>")),
        *((text, text) for text in ("&amp;&x;&#0;", "node", '"]; x -> y [', "{a|b}", "héllo", "'")),
        ("a\nb\r\0", "a\\nb\\r\\x00"),
        ("a\udcffb\ufffe", "a\\xffb\\xef\\xbf\\xbe"),
        ("x" * 20000, "x" * 16 + "…" + "x" * 32),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_any_text_stays_text(text, shown):
    module = module_of(*[("", "")] * 9)
    first, *others = ops_of_type(module, TFOp)
    first.location = locations.name_location(text)
    for index, op in enumerate(others):
        op.location = locations.name_location(f"{text}/{'ab'[index % 2]}/{index}")
        for key in "device", "_XlaCluster":
            attrs.put(op, key, attrs.string(text.encode(errors="surrogateescape")))
    for most_boxes, times in (50, 12), (3, 3):
        texts = svg_texts(dot.to_svg(dot.to_dot(module, most_boxes=most_boxes)))
        assert sum(shown[:17] in each for each in texts) >= times
        assert shown in texts


@needs_graphviz
@pytest.mark.parametrize(
    ("text", "summary"),
    [
        ("", "0 nodes"),
        ("func.func private @f()", "1 node"),
        ('func.func @f() {\n"tf.LegacyCall"() {f = @f} : () -> ()\nreturn\n}', "1 node"),
    ],
)
def test_odd_modules(text, summary, tmp_path):
    tfdialect.save(tfdialect.parse(text), tmp_path / "odd.svg")
    assert summary in svg_texts((tmp_path / "odd.svg").read_bytes())


def test_save_draws_plain_ops(tmp_path):
    module = tfdialect.load(EXAMPLE)
    tfdialect.run_passes(module, "tf-functionalize-control-flow,tf-standard-pipeline")
    before = tfdialect.to_text(module)
    tfdialect.save(module, tmp_path / "plain.DOT")
    assert "tf_executor" not in before
    assert tfdialect.to_text(module) == before
    assert ["x", "argument"] in boxes((tmp_path / "plain.DOT").read_bytes())


@needs_graphviz
def test_the_command_gives_the_same_bytes_each_time(tmp_path):
    for seed in "12":
        flags = "-tf-xla-mark-for-compilation", "--draw-boxes=12", "-o", tmp_path / f"{seed}.Svg"
        tf_opt(EXAMPLE, *flags, env=os.environ | {"PYTHONHASHSEED": seed})
    assert (tmp_path / "1.Svg").read_bytes() == (tmp_path / "2.Svg").read_bytes()
    assert "dropout/" in svg_texts((tmp_path / "1.Svg").read_bytes())


def test_refusals_leave_the_old_file(tmp_path):
    (old := tmp_path / "old.svg").write_text("old")
    assert "needs Graphviz" in refusal(EXAMPLE, "-o", old, env={"PATH": str(SCRIPTS)})
    assert "no scope 'shrnk' to draw; try 'shrink'" in refusal(EXAMPLE, "--draw-scope=shrnk", "-o", old)
    assert "need -o FILE.dot" in refusal(EXAMPLE, "--draw-scope=shrink")
    assert "not a number above 0" in refusal(EXAMPLE, "--draw-boxes=0", "-o", old)
    assert "cannot be read" in refusal(old)
    assert "tf-opt" in refusal("-graphdef-to-mlir", EXAMPLE, "-o", old, name="tf-mlir-translate")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
