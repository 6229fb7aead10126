"""File kinds, what is carried over between them, and the flags for people."""

import gzip
from pathlib import Path

import pytest
from google.protobuf import text_format

import tfdialect
from support.commands import command, refusal, tf_opt
from support.graphs import assert_same_graph, graph_def, node
from tfdialect.dialects.executor.interface import kept_names
from tfdialect.ir.diagnostics import handling_warnings
from tfdialect.ir.symbols import SymbolTable
from tfdialect.passes.transforms.entry import make_entry_function
from tfdialect.passes.transforms.select import keep_only
from tfdialect.translate import protos
from tfdialect.translate.graphdef.exporter import export_graph
from tfdialect.translate.graphdef.importer import import_graph
from tfdialect.translate.models import read_model

FLOAT = "type: DT_FLOAT"
GRAPH = (
    node("x", "Placeholder", dtype=FLOAT, shape="shape { dim { size: -1 } dim { size: 2 } }")
    + node("v", "VariableV2", dtype=FLOAT, shape="shape { dim { size: 2 } dim { size: 2 } }")
    + node("y", "MatMul", "x", "v", T=FLOAT, transpose_a="b: false")
    + node("z", "Neg", "x", T=FLOAT, _class="list { s: 'loc:@y' }")
    + node("file", "Const", dtype="type: DT_STRING", value="tensor { dtype: DT_STRING string_val: 'model' }")
    + node("restore", "NoOp", "^file", "^v")
)
META = f"""
meta_info_def {{ tags: "serve" }}
graph_def {{ {GRAPH} }}
saver_def {{ filename_tensor_name: "file:0" restore_op_name: "restore" }}
collection_def {{ key: "mine" value {{ node_list {{ value: "y:0" value: "z:0" }} }} }}
signature_def {{ key: "a" value {{ inputs {{ key: "x" value {{ name: "x:0" }} }}
                                   outputs {{ key: "y" value {{ name: "y:0" }} }} }} }}
"""


@pytest.fixture
def model(tmp_path):
    folder = tmp_path / "my model"
    (folder / "variables").mkdir(parents=True)
    (folder / "variables/variables.index").write_bytes(b"index")
    (folder / "fingerprint.pb").write_bytes(b"hash")
    message = text_format.Parse(f"meta_graphs {{ {META} }}", protos.new("SavedModel"))
    (folder / "saved_model.pb").write_bytes(message.SerializeToString())
    return folder


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def names(path):
    return [each.name for each in read_model(path).graph.node]


@pytest.mark.parametrize(
    "name", ["g.pb", "MODEL.PB", "g.pbtxt", "g.pbtxt.gz", "g.meta", "g.mlir", "m/", "m/saved_model.pbtxt"]
)
def test_each_kind_is_written_and_read(tmp_path, name):
    tfdialect.save(import_graph(graph_def(GRAPH)), f"{tmp_path}/{name}")
    assert_same_graph(graph_def(GRAPH), export_graph(tfdialect.load(tmp_path / name)))


def test_text_as_windows_saves_it(tmp_path):
    data = b"\xef\xbb\xbf" + GRAPH.strip().replace("\n", "\r\n").encode()
    (tmp_path / "g.pbtxt").write_bytes(data)
    (tmp_path / "G.PBTXT.GZ").write_bytes(gzip.compress(data))
    for name in "g.pbtxt", "G.PBTXT.GZ":
        assert_same_graph(graph_def(GRAPH), export_graph(tfdialect.load(tmp_path / name)))


def test_a_saved_model_is_carried_over(model, tmp_path):
    tf_opt(model, "-o", tmp_path / "copy")
    assert contents(tmp_path / "copy").keys() == contents(model).keys() - {"fingerprint.pb"}
    before, after = read_model(model), read_model(tmp_path / "copy")
    assert_same_graph(before.graph, after.graph)
    assert before.take_surroundings().model == after.take_surroundings().model


def test_a_saved_model_is_replaced_only_when_complete(model, tmp_path, monkeypatch):
    module, target = tfdialect.load(model), tmp_path / "target"
    tfdialect.save(module, target, like=model)
    (target / "notes.txt").write_text("mine")
    (target / "variables/variables.index").write_bytes(b"older")
    before, replace = contents(target), Path.replace

    def interrupted(source, destination):
        if source.name == "saved_model.pb":
            raise KeyboardInterrupt
        return replace(source, destination)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(Path, "replace", interrupted)
        tfdialect.save(module, target, like=model)
    assert contents(target) == before
    tfdialect.save(module, target, like=model)
    assert contents(target) == before | {"variables/variables.index": b"index"}


def test_the_output_may_be_the_input(model):
    tfdialect.save(tfdialect.load(model), model, like=model)
    assert contents(model).keys() == {"saved_model.pb", "variables", "variables/variables.index"}
    assert "a" in read_model(model).meta.signature_def


def test_text_does_not_overwrite_a_saved_model_unasked(model, tmp_path):
    tfdialect.save(tfdialect.load(model), tmp_path / "t.mlir")
    assert "--like" in refusal(tmp_path / "t.mlir", "-o", model)
    tf_opt(tmp_path / "t.mlir", "--like", model, "-o", model)
    assert "a" in read_model(model).meta.signature_def


def test_files_that_are_not_the_models_are_never_replaced(model, tmp_path):
    module, before = tfdialect.load(model), contents(model)
    (tmp_path / "project/variables").mkdir(parents=True)
    with pytest.raises(tfdialect.CompileError, match="would replace its variables"):
        tfdialect.save(module, tmp_path / "project/saved_model.pb", like=model)
    tfdialect.save(module, model / "saved_model.pbtxt", like=model)
    assert before.items() < contents(model).items()


def test_an_inlined_or_helper_op_does_not_take_a_nodes_name():
    def neg(result, operand, location):
        return (
            f'%{result}:2 = tf_executor.island wraps "tf.Neg"(%{operand}) : (!t) -> !t loc(fused[{location}])'
        )

    islands = [
        neg("inlined", "x", '"Neg:", "a@f"'),
        neg("original", "inlined", '"Neg:", "a"'),
        neg("helper", "original", '"Identity:", "b"'),
        neg("value", "helper", '"Identity:", "b"'),
    ]
    body = f"tf_executor.graph {{ {' '.join(islands)} }} return"
    module = tfdialect.parse(f"!t = tensor<f32> func.func @main(%x: !t) {{ {body} }}")
    assert [each.name for each in export_graph(module).node] == ["input_0", "a__1", "a", "b__1", "b"]


def test_tags(model):
    message = read_model(model).saved_model
    message.meta_graphs.add(graph_def=graph_def(node("other", "NoOp"))).meta_info_def.tags[:] = [
        "train",
        "gpu",
    ]
    (model / "saved_model.pb").write_bytes(message.SerializeToString())
    with pytest.raises(tfdialect.CompileError, match="choose with --tags from: serve; train,gpu"):
        tfdialect.load(model)
    tf_opt(model, "--tags=gpu,train", "-o", model)
    assert read_model(model, ["serve"]).meta == message.meta_graphs[0]
    assert read_model(model, ["train", "gpu"]).graph.node[0].name == "other"


def test_stale_entries_are_dropped_with_a_warning(model, tmp_path):
    module, warnings = tfdialect.load(model), []
    keep_only(module, ["z"])
    with handling_warnings(warnings.append):
        tfdialect.save(module, tmp_path / "z.meta", like=model)
    meta = read_model(tmp_path / "z.meta").meta
    assert [each.name for each in meta.graph_def.node] == ["x", "z"]
    assert "_class" not in meta.graph_def.node[1].attr
    assert not meta.signature_def and not meta.HasField("saver_def")
    assert meta.collection_def["mine"].node_list.value == ["z:0"]
    assert len(warnings) == 3


def test_a_saved_model_that_could_not_load_is_refused(model):
    before = contents(model)
    assert "node 'restore': is gone" in refusal(model, "--outputs=y", "-o", model)
    assert contents(model) == before


def test_outputs(model, tmp_path):
    tf_opt(model, "--outputs", "y:0", "-o", tmp_path / "y.pb")
    assert names(tmp_path / "y.pb") == ["x", "v", "y"]
    for wrong, message in ("restor", "did you mean 'restore'"), ("y:1", "out of range"):
        with pytest.raises(tfdialect.CompileError, match=message):
            keep_only(tfdialect.load(model), [wrong])


def test_summarize(model):
    summary = tf_opt(model, "--summarize").stdout
    for line in "x: float32 [?, 2]", "y:0: float32", "1  MatMul", "with 4 values in 16 bytes", "flow: none":
        assert line in summary


def test_strip_default_attrs(model, tmp_path):
    tfdialect.save(tfdialect.load(model), tmp_path / "g.pb", strip_default_attrs=True)
    assert list(read_model(tmp_path / "g.pb").graph.node[2].attr) == ["T"]


def test_text_warns_of_lost_names_and_elided_weights_are_refused(tmp_path):
    weights = "tensor { dtype: DT_FLOAT tensor_shape { dim { size: 3 } } float_val: [1, 2, 3] }"
    (tmp_path / "g.pbtxt").write_text(node("w", "Const", dtype=FLOAT, value=weights))
    done = tf_opt(tmp_path / "g.pbtxt", "-mlir-elide-elementsattrs-if-larger=2", "-o", tmp_path / "t.mlir")
    assert "add -mlir-print-debuginfo" in done.stderr
    with pytest.raises(tfdialect.CompileError, match="elided"):
        tfdialect.save(tfdialect.load(tmp_path / "t.mlir"), tmp_path / "g.pb")


def test_an_entry_function_is_written_under_the_original_names(model):
    module = tfdialect.load(model)
    main = SymbolTable(module).get("main")
    assert kept_names(main) == {"x", "y", "z", "file", "restore"}
    assert make_entry_function(main) and not make_entry_function(main)
    text = tfdialect.to_text(module, debug_info=True)
    assert 'control_outputs = "restore", inputs = "x", outputs = "y:0,z:0,file:0"' in text
    kinds = {each.name: each.op for each in export_graph(tfdialect.parse(text)).node}
    original = {each.name: each.op for each in graph_def(GRAPH).node}
    assert kinds == original | {"file": "PlaceholderWithDefault", "file/default": "Const"}


def test_save_leaves_the_module_as_it_is(tmp_path):
    module = tfdialect.parse(
        """func.func @main(%x: tensor<f32>) -> tensor<f32> {
          %y = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32> loc("neg")
          return %y : tensor<f32>
        }"""
    )
    before = tfdialect.to_text(module)
    tfdialect.save(module, tmp_path / "g.pb")
    assert tfdialect.to_text(module) == before
    assert names(tmp_path / "g.pb") == ["input_0", "neg", "output_0"]


def test_translate_reads_and_writes_every_kind(model, tmp_path):
    text = tmp_path / "t.mlir"
    command("tf-mlir-translate", "-graphdef-to-mlir", model, "-mlir-print-debuginfo", "-o", text)
    command("tf-mlir-translate", "-mlir-to-graphdef", text, "--like", model, "-o", tmp_path / "copy")
    assert sorted(names(tmp_path / "copy")) == sorted(names(model))
