"""We print what TensorFlow's MLIR prints."""

import numpy as np
import pytest

import tfdialect
from support.commands import ROOT
from support.tensorflow import tf, v1
from tfdialect.text.parser import parse_module
from tfdialect.text.printer import PrintOptions, print_op


def upstream(text, debug_info=False):
    return tf.mlir.experimental.run_pass_pipeline(text, "", debug_info)


@pytest.mark.parametrize("debug_info", [False, True])
@pytest.mark.parametrize("name", ["syntax", "locations", "constants"])
def test_our_samples(name, debug_info):
    # The wheel has no quant dialect.
    text = (ROOT / f"test/ir/{name}.mlir").read_text().replace(", !quant.any<i8>", "")
    assert print_op(parse_module(text, "-"), PrintOptions(debug_info)) == upstream(text, debug_info)


@pytest.mark.parametrize(
    ("element", "size"), [("f16", 2), ("bf16", 2), ("f32", 4), ("f64", 8), ("f8E5M2", 1)]
)
def test_random_floats(element, size):
    generator = np.random.default_rng(size)
    rows = [generator.bytes(100 * size) for _ in range(10)]
    if element in ("f32", "f64"):
        rows += [
            (generator.normal(size=100) * 10.0**power).round(3).astype(f"f{size}").tobytes()
            for power in range(8)
        ]
    values = ", ".join(f'dense<"0x{row.hex()}"> : tensor<100x{element}>' for row in rows)
    text = f"module attributes {{tf.values = [{values}]}} {{}}"
    assert tfdialect.to_text(tfdialect.parse(text)) == upstream(text)


def test_an_imported_loop():
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [None, 3], name="x")
        tf.while_loop(
            lambda i, _: i < 3, lambda i, y: (i + 1, tf.cond(i > 1, lambda: y * 0.1, lambda: -y)), (0, x)
        )
    text = tf.mlir.experimental.convert_graph_def(graph.as_graph_def(), "", show_debug_info=True)
    assert tfdialect.to_text(tfdialect.parse(text), debug_info=True) == text
