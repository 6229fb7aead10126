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
import openvino  # noqa: E402
import tensorflow as tf  # noqa: E402
from tensorflow.python.framework.op_def_library import apply_op  # noqa: E402

from tfdialect.dialects import op_table  # noqa: E402

v1 = tf.compat.v1
KINDS = sorted(kind for kind in op_table.known_ops() if op_table.signature(kind))
STRUCTURE = "Const Placeholder Identity"
TF2ONNX_REWRITES = """RandomUniform RandomStandardNormal QuantizeAndDequantizeV2 QuantizeAndDequantizeV3
    QuantizeAndDequantizeV4"""
# OpenCV cannot be asked: an op that it lacks becomes a layer of that name, which a user may register.
OPENCV = """Abs Acos Acosh Add AddN AddV2 ArgMax ArgMin Asin Asinh Atan Atanh AvgPool BatchMatMul
    BatchToSpaceND BiasAdd BlockLSTM Ceil ClipByValue Concat ConcatV2 Conv2D Conv2DBackpropInput Cos Cosh
    DepthwiseConv2dNative Elu Erf Exp Floor FusedBatchNorm FusedBatchNormV3 FusedResizeAndPadConv2D LRN
    LeakyRelu Log MatMul Max MaxPool MaxPoolGrad Maximum Mean Minimum MirrorPad Mul Pad RealDiv Reciprocal
    Relu Relu6 Reshape ResizeBilinear ResizeNearestNeighbor Round Rsqrt Selu Sigmoid Sign Sin Sinh Slice
    Softmax Softplus Softsign SpaceToBatchND Sqrt Square Squeeze Sub Sum Tan Tanh Transpose"""
# These have no case, or none in the form that TFLite takes.
TFLITE_UNTRIED = """If While RandomUniform RandomStandardNormal Multinomial MatrixDiagV2 MatrixDiagV3
    FakeQuantWithMinMaxVarsPerChannel"""
# They convert these, and give other numbers.
MISREAD = {
    "tf2onnx": {"AdjustSaturation", "ResizeArea", "ScatterNd"},
    "tflite": {"QuantizeAndDequantizeV2", "QuantizeAndDequantizeV4"},
    "openvino": {"ScatterNd", "SparseReshape", "UnsortedSegmentMax"},
}


def tf2onnx_ops():
    import_module("tf2onnx.onnx_opset")
    versions = import_module("tf2onnx.handler").tf_op.get_opsets()
    return {kind for table in versions[""] for kind in table} | set(TF2ONNX_REWRITES.split())


def openvino_lacks(kind):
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
        signature = op_table.signature(case.kind)
        operands = {
            each.name: operand(value) for each, value in zip(signature.inputs, case.inputs, strict=True)
        }
        implied = {name for each in signature.inputs for name in (each.type_attr, each.number_attr)}
        defaults = {
            name: None
            for name, each in signature.attrs.items()
            if each.default is not None and name not in implied
        }
        results = apply_op(case.kind, **operands, **defaults | case.attributes)
        output = tf.identity(tf.nest.flatten(results)[0])
    return graph.as_graph_def(), fed, [output]


def tflite_takes(cases):
    """An op on an empty tensor would be folded away."""
    for case in sorted((each for each in cases if all(map(np.size, operands_of(each)))), key=rarity)[:4]:
        for feeds_all in False, True:
            try:
                v1.lite.TFLiteConverter(*graph_of(case, feeds_all)).convert()
                return True
            except Exception:
                if len(case.inputs) < 2:
                    break
    return False


def operands_of(case):
    return [item for each in case.inputs for item in (each if isinstance(each, list) else [each])]


def rarity(case):
    """Cases of float32 tensors, with few attributes, come first."""
    names = [isinstance(each, np.ndarray) and each.dtype.name for each in operands_of(case)]
    others = sum(name not in ("float32", "int32", "bool") for name in names)
    return others, "float32" not in names, len(case.attributes)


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
        "tf2onnx": tf2onnx_ops(),
        "openvino": survivors(lambda kind: not openvino_lacks(kind), KINDS),
        "tflite": tflite_ops(),
        "opencv": set(OPENCV.split()),
    }
    for name, kinds in MISREAD.items():
        taken[name] -= kinds
    lines = [
        f"{name}\t{' '.join(sorted(kinds.intersection(KINDS).union(STRUCTURE.split())))}\n"
        for name, kinds in taken.items()
    ]
    (ROOT / "tfdialect/data/converter_ops.tsv").write_text("".join(lines))


if __name__ == "__main__":
    main()
