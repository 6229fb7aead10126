"""Configuration for lit, which runs the RUN lines of the files under test/."""

import os
import sysconfig
import tempfile
from pathlib import Path

import lit.formats

config.name = "tfdialect"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".pbtxt"]
config.excludes = ["Inputs", "examples", ".venv"]
config.test_source_root = str(Path(__file__).parent)
config.test_exec_root = tempfile.mkdtemp(prefix="tfdialect-lit-")
config.environment["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
