"""TensorFlow and the optional ../shared folder, for differential tests. Without the former, they skip."""

import os

import pytest
from google.protobuf import text_format

from .commands import ROOT

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
os.environ.setdefault("TF_XLA_FLAGS", "--tf_xla_cpu_global_jit")
tf = pytest.importorskip("tensorflow")
v1 = tf.compat.v1

SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the graphs in ../shared")


def session(graph_def, config=None):
    graph = tf.Graph()
    with graph.as_default():
        v1.import_graph_def(graph_def, name="")
    return v1.Session(graph=graph, config=config)


def read_graph_def(path):
    if path.suffix == ".pbtxt":
        return text_format.Parse(path.read_text(), v1.GraphDef())
    return v1.GraphDef.FromString(path.read_bytes())
