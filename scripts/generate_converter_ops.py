"""Writes tfdialect/data/converter_ops.tsv: the ops that each converter takes in at least one form.

It needs the `converters` extra, OpenVINO and a few minutes. tf2onnx has a table. OpenVINO names the ops that
it has no rule for. TFLite is tried on the cases of the kernels' differential tests.
"""

import multiprocessing
import os
import re
import sys
import tempfile
from importlib import import_module
from pathlib import Path

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
sys.modules["openvino_telemetry"] = None  # OpenVINO then sends nothing.
ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "test"))

import numpy as np  # noqa: E402
import tensorflow as tf  # noqa: E402
from tensorflow.python.framework.op_def_library import apply_op  # noqa: E402

from tfdialect.dialects import op_table  # noqa: E402

v1 = tf.compat.v1
KINDS = sorted(kind for kind in op_table.known_ops() if op_table.signature(kind))
STRUCTURE = "Const Placeholder Identity IdentityN NoOp If While"
TF2ONNX_REWRITES = """RandomUniform RandomStandardNormal QuantizeAndDequantizeV2 QuantizeAndDequantizeV3
    QuantizeAndDequantizeV4"""
TFLITE_UNTRIED = "RandomUniform RandomStandardNormal Multinomial"


def tf2onnx_ops():
    import tf2onnx

    versions = tf2onnx.handler.tf_op.get_opsets()
    return {kind for table in versions[""] for kind in table} | set(TF2ONNX_REWRITES.split())


def openvino_lacks(kind):
    import openvino

    graph = v1.GraphDef()
    source = graph.node.add(name="x", op="Placeholder")
    source.attr["dtype"].type = tf.float32.as_datatype_enum
    graph.node.add(name="y", op=kind, input=["x"])
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "graph.pb")).write_bytes(graph.SerializeToString())
        frontend = openvino.frontend.FrontEndManager().load_by_framework("tf")
        try:
            frontend.convert(frontend.load(str(path)))
        except Exception as error:
            return bool(
                re.search(
                    rf"No (translator found for|conversion rule found for operations:) {kind}\b", str(error)
                )
            )
    return False


def graph_of(case, feeds_all):
    """The first operand is fed, and with `feeds_all` every other that holds floats."""
    fed = []

    def operand(value):
        if isinstance(value, list):
            return list(map(operand, value))
        value = np.asarray(value)
        if fed and not (feeds_all and value.dtype.kind == "f"):
            return tf.constant(value, tf.string if value.dtype.hasobject else None)
        fed.append(v1.placeholder(tf.string if value.dtype.hasobject else value.dtype, value.shape))
        return fed[-1]

    with tf.Graph().as_default() as graph:
        names = [each.name for each in op_table.signature(case.kind).inputs]
        results = apply_op(
            case.kind, **dict(zip(names, map(operand, case.inputs), strict=True)), **case.attributes
        )
        output = tf.identity(tf.nest.flatten(results)[0])
    return graph.as_graph_def(), fed, [output]


def tflite_takes(cases):
    for case in sorted(cases, key=rarity)[:4]:
        for feeds_all in False, True:
            try:
                v1.lite.TFLiteConverter(*graph_of(case, feeds_all)).convert()
                return True
            except Exception:
                if len(case.inputs) < 2:
                    break
    return False


def rarity(case):
    """Cases of float32 and int32 tensors that have elements come first."""
    arrays = [item for each in case.inputs for item in (each if isinstance(each, list) else [each])]
    plain = [isinstance(each, np.ndarray) and each.size and each.dtype.name for each in arrays]
    return sum(name not in ("float32", "int32", "bool") for name in plain), "float32" not in plain


def survivors(test, kinds):
    """The kinds for which `test` is true. Each batch runs in a child, as a converter may crash."""
    found, pending = set(), list(kinds)
    while pending:
        receiver, sender = multiprocessing.Pipe(False)
        if not (child := os.fork()):
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            for kind in pending:
                sender.send(test(kind))
            os._exit(0)
        sender.close()
        try:
            while pending:
                found.update(pending[:1] if receiver.recv() else ())
                del pending[0]
        except EOFError:
            found.add(pending.pop(0))  # It got as far as the op's own code.
        os.waitpid(child, 0)
    return found


def tflite_ops():
    from support.kernel_cases import CASES

    for path in sorted((ROOT / "test/differential").glob("test_*kernels*.py")):
        import_module(f"differential.{path.stem}")
    return survivors(lambda kind: tflite_takes(CASES[kind]), sorted(CASES)) | set(TFLITE_UNTRIED.split())


def main():
    taken = {
        "openvino": survivors(lambda kind: not openvino_lacks(kind), KINDS),
        "tf2onnx": tf2onnx_ops(),
        "tflite": tflite_ops(),
    }
    lines = [
        f"{name}\t{' '.join(sorted(kinds.intersection(KINDS).union(STRUCTURE.split())))}\n"
        for name, kinds in taken.items()
    ]
    (ROOT / "tfdialect/data/converter_ops.tsv").write_text("".join(lines))


if __name__ == "__main__":
    main()
