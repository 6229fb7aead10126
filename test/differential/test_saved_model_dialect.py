"""SavedModels in the `tf_saved_model` dialect, beside TensorFlow's own import and its numbers."""

import numpy as np
import pytest

import tfdialect
from support.public_models import assert_recorded, public_models, recorded_feeds
from support.tensorflow import tf
from tfdialect import CompileError
from tfdialect.dialects import saved_model
from tfdialect.ir import attrs, functions
from tfdialect.ir.symbols import SymbolTable
from tfdialect.tools.saved_model_import import import_saved_model

X, SERVED = np.array([1, 2], np.float32), [7, 20]


def imported(path, *names, by_objects=False):
    """Through text, which must hold all of it."""
    return tfdialect.parse(
        tfdialect.to_text(import_saved_model(path, None, None, names, by_objects=by_objects))
    )


class Model(tf.Module):
    def __init__(self):
        self.w, self.offset, self.child = tf.Variable([1.0, 2.0]), tf.constant([3.0, 4.0]), tf.Module()
        self.child.total = self.alias = tf.Variable(5.0)
        self.unused = [tf.Variable(1)]

    @tf.function(
        input_signature=[{"x": tf.TensorSpec([None], tf.float32)}, tf.TensorSpec([], tf.float32)],
        autograph=False,
    )
    def update(self, given, step):
        self.alias.assign_add(step)
        return {"y": given["x"] * self.w + self.offset, "z": [step, self.alias + 0]}

    @tf.function(input_signature=[tf.TensorSpec([2], tf.float32)], autograph=False)
    def serve(self, x):
        return tf.while_loop(lambda n, _: n < 2, lambda n, y: (n + 1, y * self.w + self.offset), [0, x])[1]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    tf.saved_model.save(model := Model(), path := tmp_path_factory.mktemp("model"), model.serve)
    return path


def interface(module):
    """All that the dialect says, with no names of functions."""
    known = saved_model.bindables(module)
    tensors = {name: (str(op.properties), saved_model.exported_names(op)) for name, op in known.items()}
    calls = {
        tuple(names): [
            [
                (
                    str(type_),
                    {key: str(value) for key, value in entry.items() if key.startswith(saved_model.PREFIX)},
                )
                for type_, entry in zip(*side, strict=True)
            ]
            for side in (
                (functions.input_types(each), functions.argument_attributes(each)),
                (functions.output_types(each), functions.result_attributes(each)),
            )
        ]
        for each in SymbolTable(module).functions()
        if (names := saved_model.exported_names(each))
    }
    return tensors, calls


def test_objects_as_tensorflow_imports_them(folder):
    theirs = tfdialect.parse(tf.mlir.experimental.convert_saved_model(str(folder), "", False))
    assert interface(imported(folder, by_objects=True)) == interface(theirs)


def test_signatures_as_tensorflow_imports_them(folder):
    text = tf.mlir.experimental.convert_saved_model_v1(str(folder), "", "serve", True, True, True, False)
    assert interface(imported(folder)) == interface(tfdialect.parse(text))


def test_running_and_freezing(folder):
    module, expected = imported(folder, by_objects=True), SERVED
    results = tfdialect.run(module, {"0/x": X, "1": 2}, function="update")
    assert {key: value.tolist() for key, value in results.items()} == {"y": [4, 8], "z/0": 2, "z/1": 7}
    with pytest.raises(CompileError, match="alias', which is still written"):
        tfdialect.run_passes(module, "tf-freeze-variables")
    upstream = "tf-saved-model-optimize-global-tensors,tf-saved-model-freeze-global-tensors"
    for name, by_objects in ("serving_default", False), ("serve", True), ("signatures.serving_default", True):
        for passes in "tf-freeze-variables", upstream:
            tfdialect.run_passes(module := imported(folder, name, by_objects=by_objects), passes)
            assert "resource<" not in tfdialect.to_text(module)
            assert [each.tolist() for each in tfdialect.run(module, {"arg0": X}).values()] == [expected]


def test_stablehlo(folder):
    jax = pytest.importorskip("jax")
    from jax.extend import backend

    tfdialect.run_passes(module := imported(folder), "tf-freeze-variables,tf-to-stablehlo")
    cpu = backend.get_backend("cpu")
    compiled = cpu.compile_and_load(tfdialect.to_text(module), cpu.devices()[:1])
    assert compiled.execute([jax.device_put(X)])[0].tolist() == SERVED


@pytest.mark.parametrize("by_objects", [False, True])
def test_tables_and_assets(by_objects, tmp_path):
    (tmp_path / "words.txt").write_text("a\nb\n")
    model = tf.Module()
    model.ids = tf.lookup.StaticHashTable(
        tf.lookup.TextFileInitializer(str(tmp_path / "words.txt"), tf.string, -2, tf.int64, -1), 0
    )
    model.scores = tf.lookup.experimental.MutableHashTable(tf.int64, tf.float32, 0.0)
    model.scores.insert(tf.constant([1], tf.int64), [0.5])
    model.serve = tf.function(
        lambda word: model.scores.lookup(model.ids.lookup(word)),
        [tf.TensorSpec([], tf.string)],
        autograph=False,
    )
    tf.saved_model.save(model, tmp_path / "model", model.serve)
    module = imported(tmp_path / "model", "serve" if by_objects else "serving_default", by_objects=by_objects)
    assert {attrs.get_str(op, "filename") for op in saved_model.bindables(module).values()} >= {
        "assets/words.txt"
    }
    assert list(tfdialect.run(module, {"arg0": "b"}).values()) == [0.5]
    tfdialect.run_passes(module, "tf-freeze-variables")
    (tmp_path / "model/assets/words.txt").unlink()
    assert not saved_model.bindables(module) and list(tfdialect.run(module, {"arg0": "b"}).values()) == [0.5]


@pytest.mark.parametrize("model", public_models(lambda path: path.is_dir()))
def test_public_model(model):
    module = import_saved_model(model["path"], None, None, ["serving_default"], by_objects=False)
    feeds = recorded_feeds(model) | model.get("pin", {})
    assert_recorded(model, tfdialect.run(module, feeds, model["outputs"]).values())
