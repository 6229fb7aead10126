"""The programs that `tf-rescue --for` shapes a graph for."""

from collections.abc import Sequence
from dataclasses import dataclass

from tfdialect.ir.diagnostics import CompileError

from ..base import Pass
from ..inference.loop_counters import CountLoopIterations
from ..inference.spelling import SpellOut
from ..lists.lower_lists import LowerLists
from ..lowering.to_stablehlo import ToStableHlo
from ..registry import suggestion


@dataclass(frozen=True, kw_only=True)
class Target:
    title: str
    next_step: str
    """A command. Each of {file}, {stem}, {inputs}, {outputs}, {input_tensors} and {output_tensors} is a word."""
    next_step_for_folder: str = ""
    """The same for a SavedModel."""
    writes_text: bool = False
    """It reads MLIR text, and no GraphDef."""
    keeps_checks: bool = False
    """It can fail on an Assert, and print."""
    has_optional_inputs: bool = False
    """It takes a PlaceholderWithDefault."""
    needs_static_shapes: bool = False
    needs_ranks: bool = False
    """It cannot take an input of unknown rank."""
    keeps_state: bool = False
    """A variable that is written becomes an input and an output."""
    lists: LowerLists = LowerLists()
    """How far lists become plain tensors."""
    lowerings: Sequence[Pass] = ()
    """What it needs changed. The graph is simplified after each."""
    finishing: Sequence[Pass] = (SpellOut(),)
    """The last passes, whose work a simplification would undo."""


_NO_LISTS = LowerLists(dynamic=True, strict=True)
_WITH_COUNTERS = (CountLoopIterations(), SpellOut())

TARGETS = {
    "tensorflow": Target(
        title="TensorFlow",
        next_step="tf-run {file} {run}",
        next_step_for_folder="saved_model_cli show --dir {file} --all",
        keeps_checks=True,
        has_optional_inputs=True,
        finishing=_WITH_COUNTERS,  # A graph for TensorFlow is often handed to tf2onnx next.
    ),
    "tf2onnx": Target(
        title="tf2onnx",
        next_step="python -m tf2onnx.convert --graphdef {file} --inputs {input_tensors} --outputs {output_tensors}"
        " --opset 17 --output {stem}.onnx",
        next_step_for_folder="python -m tf2onnx.convert --saved-model {file} --opset 17 --output {stem}.onnx",
        lists=_NO_LISTS,
        finishing=_WITH_COUNTERS,
    ),
    "tflite": Target(
        title="TFLite",
        next_step="tflite_convert --enable_v1_converter --graph_def_file {file} --input_arrays {inputs}"
        " --output_arrays {outputs} --output_file {stem}.tflite",
        next_step_for_folder="tflite_convert --saved_model_dir {file} --output_file {stem}.tflite",
        needs_static_shapes=True,
        lists=_NO_LISTS,
    ),
    "openvino": Target(
        title="OpenVINO",
        next_step="ovc {file} --output_model {stem}.xml",
        next_step_for_folder="ovc {file} --output_model {stem}.xml",
        lists=_NO_LISTS,
    ),
    "opencv": Target(
        title="OpenCV",
        next_step="python -c 'import cv2, sys; cv2.dnn.readNetFromTensorflow(sys.argv[1])' {file}",
        finishing=(SpellOut(pack_constants=True),),
    ),
    "stablehlo": Target(
        title="StableHLO",
        next_step="iree-compile {file} --iree-hal-target-backends=llvm-cpu --iree-llvmcpu-target-cpu=host"
        " -o {stem}.vmfb",
        writes_text=True,
        needs_ranks=True,
        keeps_state=True,
        needs_static_shapes=True,
        finishing=(ToStableHlo(),),
    ),
}


def target_named(name: str) -> Target:
    if (found := TARGETS.get(name.lower())) is None:
        error = CompileError(f"unknown target '{name}'{suggestion(name.lower(), list(TARGETS))}")
        raise error.note(f"the targets are {', '.join(TARGETS)}")
    return found
