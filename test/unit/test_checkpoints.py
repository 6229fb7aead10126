"""Finding and reading checkpoints, whole and damaged."""

import os
import random
import tracemalloc

import numpy as np
import pytest

import tfdialect
from support.checkpoints import bundle_parts, scaler, single_file_block, table_of, write_bundle, write_meta
from support.commands import command, refusal, tf_opt
from tfdialect import CompileError
from tfdialect.translate.checkpoint.opening import open_checkpoint
from tfdialect.translate.checkpoint.slices import Slice

W = np.array([2, 3], np.float32)
GRID = np.arange(12, dtype=np.float32).reshape(4, 3)
HALVES = [Slice(((0, 2), (0, 3))), Slice(((2, 2), (0, 3)))]
TEXTS = np.array([b"", b"a\0", b"\xff" * 200], object)
DATA = "model-7.data-00000-of-00001"


@pytest.fixture
def folder(tmp_path):
    write_meta(tmp_path / "model-7.meta", scaler("average"))
    write_bundle(tmp_path / "model-7", {"w": -W, "average": W, "unused": GRID})
    return tmp_path


def scaled(path, **options):
    return tfdialect.run(tfdialect.load(path, **options), {"x": 10}, "y")["y"].tolist()


@pytest.mark.parametrize("name", ["model-7", "model-7.meta", "model-7.index", DATA, "."])
def test_any_file_leads_to_the_rest_and_the_saver_chooses_the_key(folder, name):
    assert scaled(folder / name) == [20, 30]


@pytest.mark.parametrize(
    "written", ["model-7", "/home/other/run/model-7", "C:\\\\run\\\\model-7", "./old/model-7"]
)
def test_checkpoint_file(folder, written):
    write_bundle(folder / "model-8", {"average": W * 2})
    (folder / "checkpoint").write_bytes(f'\ufeffmodel_checkpoint_path: "{written}"\r\n'.encode())
    assert scaled(folder) == scaled(folder / "checkpoint") == [20, 30]
    assert scaled(folder / "model-8") == scaled(folder, checkpoint=folder / "model-8.index") == [40, 60]


def test_letter_case(folder):
    for path in list(folder.iterdir()):
        path.rename(path.with_suffix(path.suffix.upper()))
    assert scaled(folder / "model-7") == scaled(folder / "model-7.META") == [20, 30]


def test_a_graph_with_no_saver_goes_by_names(folder):
    (folder / "graph.pbtxt").write_text(scaler().partition('node { name: "save/file"')[0])
    assert scaled(folder / "graph.pbtxt", checkpoint=folder / "model-7") == [-20, -30]
    with pytest.raises(CompileError, match=r"variable 'w' has no value.*--checkpoint"):
        scaled(folder / "graph.pbtxt")


def test_a_checkpoint_for_text_is_not_ignored(folder):
    tfdialect.save(tfdialect.load(folder), folder / "graph.mlir")
    with pytest.raises(CompileError, match="can go only with a graph file"):
        tfdialect.load(folder / "graph.mlir", checkpoint=folder)


def test_a_folder_with_two_checkpoints_is_not_guessed_at(folder):
    write_bundle(folder / "model-8", {"average": W})
    with pytest.raises(CompileError, match="name one of them: model-7, model-8"):
        scaled(folder)


def test_only_what_is_needed_is_read(folder):
    os.truncate(folder / DATA, 16)
    assert scaled(folder) == [20, 30]


DAMAGE = {
    f"the shard .*{DATA} is missing": lambda folder: (folder / DATA).unlink(),
    r"model-7\.index is missing": lambda folder: (folder / "model-7.index").unlink(),
    f"{DATA} is truncated": lambda folder: os.truncate(folder / DATA, 9),
    r"model-7\.index is truncated": lambda folder: os.truncate(folder / "model-7.index", 60),
    f"{DATA} .* checksum": lambda folder: (folder / DATA).write_bytes(bytes(64)),
    f"{DATA} is a Git LFS pointer": lambda folder: (folder / DATA).write_text("version https://git-lfs.x\n"),
    r"index has no tensor 'average' \(it has 'averages'\)": lambda folder: write_bundle(
        folder / "model-7", {"averages": W}
    ),
    "index is a 'tensor<4x3xf32>', but the graph needs a 'tensor<2xf32>'": lambda folder: write_bundle(
        folder / "model-7", {"average": GRID}
    ),
    "index is a 'tensor<2xi64>'": lambda folder: write_bundle(folder / "model-7", {"average": [1, 2]}),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_an_error_names_the_variable_and_the_file(folder, message):
    DAMAGE[message](folder)
    module = tfdialect.load(folder / "model-7.meta")
    with pytest.raises(CompileError, match=f"node 'w': .*{message}"):
        tfdialect.run(module, {"x": 1}, "y")


@pytest.mark.parametrize("options", [{}, {"compress": True}, {"order": "big"}], ids=str)
def test_slices_and_strings(tmp_path, options):
    write_bundle(tmp_path / "c", {"grid": GRID, "texts": TEXTS}, slices={"grid": HALVES}, **options)
    checkpoint = open_checkpoint(tmp_path / "c")
    assert checkpoint.read("texts").tolist() == TEXTS.tolist()
    assert checkpoint.read("grid").tolist() == GRID.tolist()
    assert checkpoint.read("grid", Slice(((1, 2), (0, -1)))).tolist() == GRID[1:3].tolist()


def test_a_missing_v1_shard(tmp_path):
    for number, part in enumerate(HALVES):
        (tmp_path / f"c-0000{number}-of-00002").write_bytes(table_of(single_file_block("grid", GRID, [part])))
    assert open_checkpoint(tmp_path / "c").read("grid").tolist() == GRID.tolist()
    (tmp_path / "c-00000-of-00002").unlink()
    with pytest.raises(CompileError, match=r"cannot read 'grid': the shard .*c-00000-of-00002 is missing"):
        open_checkpoint(tmp_path / "c").read("grid")


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randrange(len(data))
        new = rng.choice([rng.randbytes(1), b"\0", b"\x7f", b"\xff" * rng.randrange(1, 10) + b"\1", b""])
        data[at : at + rng.choice([len(new), 1])] = new
    return bytes(data)


@pytest.mark.parametrize("version", [1, 2])
def test_fuzz(tmp_path, version):
    """Most mutants get right checksums, or else they would all stop at the first."""
    block, data = bundle_parts({"grid": GRID, "texts": TEXTS, "empty": np.zeros([0, 5])}, {"grid": HALVES})
    block = block if version == 2 else single_file_block("grid", GRID, HALVES)
    rng, outcomes = random.Random(version), set()
    tracemalloc.start()
    for _ in range(int(os.environ.get("TFDIALECT_FUZZ_CHECKPOINTS", "300"))):
        target = rng.choice(["block"] * 4 + ["table", "data"])
        table = table_of(mutated(block, rng) if target == "block" else block, rng.random() < 0.3)
        (tmp_path / ("c.index" if version == 2 else "c")).write_bytes(
            mutated(table, rng) if target == "table" else table
        )
        (tmp_path / "c.data-00000-of-00001").write_bytes(mutated(data, rng) if target == "data" else data)
        try:
            checkpoint = open_checkpoint(tmp_path / "c")
            for name, entry in checkpoint.entries.items():
                assert checkpoint.read(name).shape == entry.shape
            outcomes.add("read")
        except CompileError:
            outcomes.add("refused")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert outcomes == {"read", "refused"} and peak < 20_000_000


def test_commands(folder):
    assert "unused   float     [4, 3]" in tf_opt(folder / "model-7", "--summarize").stdout
    ran = command("tf-run", folder, "--signature", "train", "--feed", "input=[1,1]")
    assert ran.stdout == "output = [3.0, 4.0]\n"
    assert "names a model" in refusal(folder, "--feed", "input=1", "-o", folder / DATA, name="tf-run")
    tf_opt(folder, "--signature", "serving_default", "--freeze", "-o", folder / "frozen.pb")
    assert "variable 'w', which is still written" in refusal(folder, "--freeze")
    (folder / DATA).unlink()
    assert scaled(folder / "frozen.pb") == [20, 30]


def test_signatures(folder):
    module = tfdialect.load(folder)
    assert tfdialect.run(module, {"input": 1})["output"].tolist() == [2, 3]
    with pytest.raises(CompileError, match="are: serving_default, train"):
        tfdialect.run(module, signature="predict")
    with pytest.raises(CompileError, match="no input 'image'; it has: input"):
        tfdialect.run(module, {"image": 1}, signature="train")


def test_a_check_runs_with_the_real_weights(folder):
    from tfdialect.tools.check.snapshot import Snapshot

    module = tfdialect.load(folder)
    snapshot = Snapshot(module)
    product = next(op for op in module.walk() if op.name == "tf.Mul")
    product.operands[0] = product.operands[1]
    with pytest.raises(CompileError, match=r"\[4\.0?, 9\.0?\]"):
        snapshot.compare(module, "square")


def test_too_large_to_freeze(tmp_path):
    (tmp_path / "graph.pbtxt").write_text(scaler(size=2**30).replace("AssignAdd", "Add"))
    with pytest.raises(CompileError, match=r"(?s)take 4\.0 GB.*node 'w'.*--inputs and --outputs"):
        tfdialect.run_passes(tfdialect.load(tmp_path / "graph.pbtxt"), "tf-freeze-variables")


def test_signatures_as_exported_functions(folder):
    flags = "-savedmodel-signaturedefs-to-mlir", "-tf-savedmodel-exported-names=train"
    text = command("tf-mlir-translate", *flags, folder).stdout
    assert 'sym_name = "w"' in text and "serving_default" not in text
    assert tfdialect.run(tfdialect.parse(text), {"input": [1, 1]})["output"].tolist() == [3, 4]
    assert "has no objects" in refusal("-savedmodel-objectgraph-to-mlir", folder, name="tf-mlir-translate")
