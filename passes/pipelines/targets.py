"""The programs that `tf-rescue --for` shapes a graph for."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tfdialect.ir.diagnostics import CompileError, suggestion

from ..base import Pass
from ..inference.dead import RemoveDeadOps
from ..inference.dilations import FuseDilatedConvolutions
from ..inference.doubles import NarrowDoubles
from ..inference.integers import AvoidNegativeIntegers
from ..inference.loop_counters import CountLoopIterations
from ..inference.misread import AvoidMisreadOps
from ..inference.opencv import FitOpenCV
from ..inference.spelling import SpellOut
from ..inference.subscripts import SplitSubscripts
from ..inference.support import DecomposeUnsupportedOps
from ..inference.workarounds import (
    BatchVariableMatMuls,
    ClampSizes,
    EndResults,
    NameNodesApart,
    RecountEmptyRows,
    ResizeFloats,
    RestateImageSizes,
    RestateLoopShapes,
    SeparateResults,
    TrimSuppression,
    VaryConstantMasks,
)
from ..lowering.to_stablehlo import ToStableHlo
from .simplify import SimplifyForInference


@dataclass(frozen=True, kw_only=True)
class Target:
    title: str
    next_step: str
    """A command, with the words that tools/rescue/report.py fills in."""
    next_step_for_folder: str = ""
    """The same for a SavedModel."""
    writes_text: bool = False
    """It reads MLIR text, and no GraphDef."""
    keeps_checks: bool = False
    """It can fail on an Assert, and print."""
    has_optional_inputs: bool = False
    """It takes a PlaceholderWithDefault."""
    needs_static_shapes: bool = False
    """It takes 1 for a size that is open."""
    needs_ranks: bool = False
    """It cannot take an input of unknown rank."""
    keeps_state: bool = False
    """A variable that is written becomes an input and an output."""
    takes_lists: bool = False
    """Otherwise each becomes a tensor, even one whose sizes are known only when it runs."""
    most_unrolled_trips: int = 1
    converter: str | None = ""
    """Its row in the table of supported ops. An op that is not there is decomposed, or else refused.
    TensorFlow has no row, and a compiler that says by itself what it cannot take has None."""
    decomposes: tuple[str, ...] = ()
    """Ops in that row that it takes only in some forms or places."""
    workarounds: Sequence[Pass] = ()
    """They come after the last simplification, which would undo them."""
    last: Pass = field(default_factory=SpellOut)


TARGETS = {
    "tensorflow": Target(
        title="TensorFlow",
        next_step="tf-run {file} {run}",
        next_step_for_folder="saved_model_cli show --dir {file} --all",
        keeps_checks=True,
        has_optional_inputs=True,
        takes_lists=True,
        workarounds=[CountLoopIterations()],  # It is often handed to tf2onnx next.
    ),
    "tf2onnx": Target(
        title="tf2onnx",
        next_step="python -m tf2onnx.convert --graphdef {file} --inputs {input_tensors}"
        " --outputs {output_tensors} --opset 17 --output {stem}.onnx",
        next_step_for_folder="python -m tf2onnx.convert --saved-model {file} --opset 17 --output {stem}.onnx",
        converter="tf2onnx",
        decomposes=(
            "CropAndResize",
            "ResizeBicubic",
            "Select",
            "SegmentMean",
            "SparseSegmentMean",
            "SparseSegmentSqrtN",
        ),
        workarounds=[
            AvoidMisreadOps("tf2onnx"),
            AvoidNegativeIntegers(),
            ResizeFloats(),
            RestateImageSizes(),
            SeparateResults(),
            CountLoopIterations(),
            NameNodesApart(),
        ],
    ),
    "tflite": Target(
        title="TFLite",
        next_step="tflite_convert --enable_v1_converter --graph_def_file {file} --input_arrays {inputs}"
        " --output_arrays {outputs} --output_file {stem}.tflite",
        next_step_for_folder="tflite_convert --saved_model_dir {file} --output_file {stem}.tflite",
        needs_static_shapes=True,
        converter="tflite",
        workarounds=[
            AvoidMisreadOps("tflite"),
            NarrowDoubles(),
            SplitSubscripts(),
            ResizeFloats(),
            TrimSuppression(),
            BatchVariableMatMuls(),
        ],
    ),
    "openvino": Target(
        title="OpenVINO",
        next_step="ovc {file} --output_model {stem}.xml --compress_to_fp16=False",
        next_step_for_folder="ovc {file} --output_model {stem}.xml --compress_to_fp16=False",
        converter="openvino",
        decomposes=("BlockLSTM", "GRUBlockCell", "SparseSegmentSum"),
        workarounds=[
            FuseDilatedConvolutions(),  # It moves a Transpose through a SpaceToBatchND, and not its pads.
            AvoidMisreadOps("openvino"),
            NarrowDoubles(),
            SplitSubscripts(),
            RestateLoopShapes(),
            RecountEmptyRows(),
            ClampSizes(),
            VaryConstantMasks(),
            EndResults(),
        ],
    ),
    "opencv": Target(
        title="OpenCV",
        next_step="python -c 'import cv2, sys; cv2.dnn.readNetFromTensorflow(sys.argv[1])' {file}",
        most_unrolled_trips=256,
        converter="opencv",
        decomposes=("BlockLSTM",),
        workarounds=[
            FuseDilatedConvolutions(),
            DecomposeUnsupportedOps("opencv", also=("SpaceToBatchND", "BatchToSpaceND")),
            SimplifyForInference(),
            DecomposeUnsupportedOps("opencv"),
            FitOpenCV(),
            RemoveDeadOps(),
        ],
        last=SpellOut(pack_constants=True),
    ),
    "stablehlo": Target(
        title="StableHLO",
        next_step="iree-compile {file} --iree-hal-target-backends=llvm-cpu --iree-llvmcpu-target-cpu=host"
        " -o {stem}.vmfb",
        writes_text=True,
        needs_ranks=True,
        converter=None,
        keeps_state=True,
        takes_lists=True,
        last=ToStableHlo(),
    ),
}


def target_named(name: str) -> Target:
    if (found := TARGETS.get(name.lower())) is None:
        error = CompileError(f"unknown target '{name}'{suggestion(name.lower(), list(TARGETS))}")
        raise error.note(f"the targets are {', '.join(TARGETS)}")
    return found
